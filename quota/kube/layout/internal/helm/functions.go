package helm

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// unsteady matches the functions that would give another result each time, look outside, or take long.
var unsteady = regexp.MustCompile(`^(rand|gen|uuid|shuffle|bcrypt|htpasswd|derivePassword|encryptAES|env$|expandenv|getHostByName|ago$)`)

// functions are Helm's. Those that are unsteady all give one word, so that two runs can be compared.
func (r *rendering) functions() template.FuncMap {
	all := sprig.TxtFuncMap()
	for name := range all {
		if unsteady.MatchString(name) {
			all[name] = func(...any) string { return "unknown" }
		}
	}
	maps.Copy(all, template.FuncMap{
		"now":           func() time.Time { return time.Time{} },
		"lookup":        func(...string) table { return table{} },
		"include":       func(name string, scope any) (string, error) { return r.execute(r.templates, name, scope) },
		"tpl":           r.fillTemplate,
		"required":      required,
		"toYaml":        toYAML,
		"mustToYaml":    toYAML,
		"toYamlPretty":  toYAML,
		"toToml":        toYAML,
		"fromYaml":      fromYAML[table],
		"fromYamlArray": fromYAML[[]any],
		"fromJson":      fromYAML[table],
		"fromJsonArray": fromYAML[[]any],
		// These are built in, and are named here so that they are metered too.
		"print": fmt.Sprint, "println": fmt.Sprintln, "printf": fmt.Sprintf,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	})
	for name, function := range all {
		all[name] = r.metered(name, function)
	}
	all[tickName] = r.tick
	return all
}

func (r *rendering) fillTemplate(text string, scope any) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	const name = "tpl"
	templates, err := r.templates.Clone()
	if err != nil {
		return "", err
	}
	if _, err := templates.New(name).Parse(text); err != nil {
		return "", err
	}
	meterAll(templates)
	filled, err := r.execute(templates, name, scope)
	return strings.ReplaceAll(filled, "<no value>", ""), err
}

func required(message string, value any) (any, error) {
	if value == nil || value == "" {
		return nil, errors.New(message)
	}
	return value, nil
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return strings.TrimSuffix(string(text), "\n"), err
}

func fromYAML[T any](text string) (value T, err error) {
	if err := patch.CheckAliases([]byte(text)); err != nil {
		return value, err
	}
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}
