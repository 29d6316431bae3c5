package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// surface collects the lines of one file's package.
type surface struct {
	folder string
	lines  []string
}

func (s *surface) add(name *ast.Ident, within, is string) {
	if name.IsExported() && s.folder != "cmd/quotabot" && (within == "" || ast.IsExported(within)) {
		s.lines = append(s.lines, strings.TrimSpace(fmt.Sprintf("go %s.%s %s", s.folder, strings.TrimPrefix(within+"."+name.Name, "."), is)))
	}
}

// typeOf leaves out the names of parameters, which may change.
func typeOf(e ast.Expr) string {
	if e == nil {
		return ""
	}
	ast.Inspect(e, func(n ast.Node) bool {
		if f, isFunc := n.(*ast.FuncType); isFunc {
			for _, list := range []*ast.FieldList{f.Params, f.Results} {
				for i := 0; list != nil && i < len(list.List); i++ {
					field := list.List[i]
					list.List = slices.Replace(list.List, i, i+1, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(len(field.Names), 1))...)
				}
			}
		}
		return true
	})
	return types.ExprString(e)
}

// ours are the types whose tags we define. The rest read what other systems write.
var ours = regexp.MustCompile(`^(?:cmd/quotabot|bot/matrix|commands|notify|storage|quota)\.|^quota/kube\.[A-Z]|^bot/webhook\.(?:event|receipt|refusal)$|^quota/taskcluster/rest\.(?:cursor|position)$`)

func (s *surface) addType(t *ast.TypeSpec) {
	var fields []*ast.Field
	switch shape := t.Type.(type) {
	case *ast.StructType:
		s.add(t.Name, "", "struct")
		fields = shape.Fields.List
	default: // an interface counts whole, since a new method would break those who implement it
		s.add(t.Name, "", typeOf(shape))
	}
	for _, field := range fields {
		for _, name := range field.Names {
			s.add(name, t.Name.Name, typeOf(field.Type))
		}
		if field.Names == nil {
			s.add(t.Name, "", "embeds "+typeOf(field.Type))
		}
		for _, format := range []string{"json", "yaml"} {
			if field.Tag != nil && ours.MatchString(s.folder+"."+t.Name.Name) {
				if key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get(format), ","); key != "" && key != "-" {
					s.lines = append(s.lines, fmt.Sprintf("%s %s.%s %s", format, s.folder, t.Name, key))
				}
			}
		}
	}
}

func (s *surface) visit(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.FuncDecl:
		receiver := ""
		if n.Recv != nil {
			receiver = strings.TrimPrefix(typeOf(n.Recv.List[0].Type), "*")
		}
		s.add(n.Name, receiver, typeOf(n.Type))
	case *ast.TypeSpec:
		s.addType(n)
	case *ast.ValueSpec:
		for i, name := range n.Names {
			is := typeOf(n.Type)
			if is != "" && i < len(n.Values) { // a named constant's value is shown and stored
				is += " = " + typeOf(n.Values[i])
			}
			s.add(name, "", is)
		}
	default:
		return true
	}
	return false
}

var product = regexp.MustCompile(`^(?:\.|cmd|bot|commands|notify|storage|quota)(?:/|$)`)

func TestWhatWasPromisedIsStillThere(t *testing.T) {
	const list = "testdata/promised.list"
	var s surface
	must(t, fs.WalkDir(os.DirFS("../.."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (!product.MatchString(name) || entry.Name() == "internal") {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.SkipObjectResolution)
		if s.folder = path.Dir(name); err == nil {
			ast.Inspect(file, s.visit)
		}
		return err
	}))
	for _, c := range rootCommand(streams{}).Commands() {
		s.lines = append(s.lines, "command "+c.Name())
		c.Flags().VisitAll(func(f *pflag.Flag) {
			s.lines = append(s.lines, strings.TrimSuffix(fmt.Sprintf("command %s --%s -%s", c.Name(), f.Name, f.Shorthand), " -"))
		})
	}
	text, err := os.ReadFile(list)
	must(t, err)
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	slices.Sort(s.lines)
	for _, line := range promised {
		if _, kept := slices.BinarySearch(s.lines, line); !kept {
			t.Errorf("this was promised: %s", line)
		}
	}
	if s.lines = slices.Compact(s.lines); *update && !t.Failed() {
		must(t, os.WriteFile(list, []byte(strings.Join(s.lines, "\n")+"\n"), 0o600))
	} else if len(s.lines) > len(promised) {
		t.Errorf("%d things are new; if they are meant to last, add them with -update", len(s.lines)-len(promised))
	}
}
