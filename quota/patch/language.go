package patch

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"
)

// Language is what a file is written in, by the name that people know it by.
type Language string

// The languages. Only YAML and JSON can be edited as a tree.
const (
	Unrecognised Language = ""
	YAML         Language = "YAML"
	JSON         Language = "JSON"
	Puppet       Language = "Puppet"
	Jinja        Language = "Jinja"
	ERB          Language = "ERB"
	GoTemplate   Language = "Go's template language"
	Terraform    Language = "Terraform"
	Jsonnet      Language = "Jsonnet"
	CUE          Language = "CUE"
	TOML         Language = "TOML"
	Shell        Language = "a shell's language"
)

var languagesByExtension = map[string]Language{
	".yaml": YAML, ".yml": YAML, ".eyaml": YAML, ".sls": YAML, ".json": JSON,
	".pp": Puppet, ".epp": Puppet, ".j2": Jinja, ".jinja": Jinja, ".jinja2": Jinja, ".erb": ERB,
	".tpl": GoTemplate, ".tmpl": GoTemplate, ".gotmpl": GoTemplate,
	".tf": Terraform, ".tfvars": Terraform, ".tftpl": Terraform, ".hcl": Terraform,
	".jsonnet": Jsonnet, ".libsonnet": Jsonnet, ".cue": CUE, ".toml": TOML, ".sh": Shell,
}

// LanguageOfName goes by a file's extension.
func LanguageOfName(name string) Language {
	return languagesByExtension[strings.ToLower(path.Ext(name))]
}

// signs are tried in order, since a template of YAML has the signs of both.
var signs = []struct {
	language Language
	pattern  *regexp.Regexp
}{
	{ERB, regexp.MustCompile(`<%`)},
	{Jinja, regexp.MustCompile(`\{%`)},
	{Terraform, regexp.MustCompile(`(?m)^(resource|module|variable|provider) "|^(locals|terraform) \{`)},
	{Puppet, regexp.MustCompile(`(?m)^\s*(class|node|define) .*[{(]|^\s*\w+\s+=> `)},
	{YAML, regexp.MustCompile(`(?m)^(---\s*$|[\w:.-]+:(\s|$))`)},
}

// LanguageOfText guesses at a text that is known not to be in the language that was expected.
func LanguageOfText(text []byte) Language {
	if json.Valid(text) {
		return JSON
	}
	for _, sign := range signs {
		if sign.pattern.Match(text) {
			return sign.language
		}
	}
	return Unrecognised
}

// hasTree reports whether Open may try a file of this language.
func (l Language) hasTree() bool { return l == YAML || l == JSON || l == Unrecognised }

// IsGenerated reports whether a file's path or its opening comments say that a program writes it.
func IsGenerated(name string, text []byte) bool {
	return outputFolder.MatchString(name) || isGenerated(text)
}
