// Package terraform works out the Kubernetes objects that Terraform's files describe, and edits their values. It runs
// no provider and reads no state, so whatever only those know stays unknown.
package terraform

import (
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/quotabot/quotabot/quota/patch"
)

// Module is the files of one folder.
type Module struct {
	Folder string
	Files  []string
	Broken string // a file that cannot be read

	variables, calls, outputs map[string]block
	resources                 map[string]block // by TYPE.NAME
	bodies                    []*hclsyntax.Body
	locals                    map[string]hclsyntax.Expression
}

type block struct {
	*hclsyntax.Block
	file string
}

// inJSON matches the files that Terraform would load, and that are not read here.
var inJSON = regexp.MustCompile(`(\.tf|terraform\.tfvars|\.auto\.tfvars)\.json$`)

// Load is nil for a folder without such files.
func Load(files patch.Files, folder string) *Module {
	m := &Module{
		Folder: folder, variables: map[string]block{}, calls: map[string]block{}, outputs: map[string]block{},
		resources: map[string]block{}, locals: map[string]hclsyntax.Expression{},
	}
	for _, entry := range files.Below(folder) {
		if path.Dir(entry.Path) == folder && inJSON.MatchString(entry.Path) {
			m.Broken = entry.Path
		}
		if path.Dir(entry.Path) != folder || path.Ext(entry.Path) != ".tf" {
			continue
		}
		file := files.Resolve(entry.Path)
		m.Files = append(m.Files, file)
		text, _ := files.Text(file)
		body := parse(text)
		if body == nil || strings.HasSuffix(entry.Path, "override.tf") { // whose blocks are merged into others
			m.Broken = file
			continue
		}
		m.bodies = append(m.bodies, body)
		for _, b := range body.Blocks {
			m.add(block{b, file})
		}
	}
	if len(m.Files) == 0 {
		return nil
	}
	return m
}

func (m *Module) add(b block) {
	name := strings.Join(b.Labels, ".")
	if name == "" && b.Type != "locals" {
		return
	}
	switch b.Type {
	case "variable":
		m.variables[name] = b
	case "module":
		m.calls[name] = b
	case "output":
		m.outputs[name] = b
	case "resource":
		m.resources[name] = b
	case "locals":
		for key, attribute := range b.Body.Attributes {
			m.locals[key] = attribute.Expr
		}
	}
}

// Callees lists the folders of the modules that it calls, where those are in the repository.
func (m *Module) Callees() (folders []string) {
	for _, call := range m.calls {
		if folder, isLocal := m.sourceOf(call); isLocal {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (m *Module) sourceOf(call block) (folder string, isLocal bool) {
	attribute := call.Body.Attributes["source"]
	if attribute == nil {
		return "", false
	}
	source, _ := literalOf(attribute.Expr)
	return path.Join(m.Folder, source), strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

var manySigns = regexp.MustCompile(`(!\s*){50}|(- *){200}\w`)

// parse is nil for a text that is no HCL, or that would take the parser too deep.
func parse(text []byte) *hclsyntax.Body {
	const largest, deepest = 2 << 20, 200
	if len(text) > largest || manySigns.Match(text) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth--
		}
		if depth > deepest {
			return nil
		}
	}
	file, problems := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	if problems.HasErrors() {
		return nil
	}
	body, _ := file.Body.(*hclsyntax.Body)
	return body
}
