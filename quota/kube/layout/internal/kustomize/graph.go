package kustomize

import (
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/patch"
)

// Graph is the kustomizations of a repository, each read when it is first needed.
type Graph struct {
	patch.Files
	plans   map[string]*Plan // by folder; nil where there is none
	earlier *Graph           // before some files were changed
	changed []string
}

// NewGraph reads nothing yet.
func NewGraph(files patch.Files) *Graph { return &Graph{Files: files, plans: map[string]*Plan{}} }

// After returns the graph as a patch leaves it.
func (g *Graph) After(draft *patch.Draft) *Graph {
	return &Graph{Files: draft, plans: map[string]*Plan{}, earlier: g, changed: draft.Changed()}
}

// At returns the kustomization of a folder, or nil.
func (g *Graph) At(folder string) *Plan {
	plan, isRead := g.plans[folder]
	if isRead {
		return plan
	}
	if g.earlier != nil {
		plan = g.earlier.At(folder)
		if plan == nil || !g.hasChanged(plan) {
			return plan
		}
	}
	g.plans[folder] = g.read(folder)
	return g.plans[folder]
}

func (g *Graph) hasChanged(p *Plan) bool {
	return slices.ContainsFunc(p.ownFiles(), func(file string) bool { return slices.Contains(g.changed, file) })
}

func (g *Graph) read(folder string) *Plan {
	for _, name := range FileNames {
		file := path.Join(folder, name)
		text, exists := g.Text(file)
		if !exists {
			continue
		}
		documents, err := patch.Parse(text)
		isFluxObject := strings.Contains(documents.Get("0", "apiVersion").Text(), "fluxcd.io")
		if err != nil || isFluxObject {
			return nil
		}
		return NewPlan(g, g.Resolve(file), []string{"0"}, folder, documents.Get("0"))
	}
	return nil
}

// Reads lists every file and folder that a build of a plan takes.
func (g *Graph) Reads(root *Plan) []string {
	var reads []string
	seen := map[string]bool{}
	var visit func(*Plan)
	visit = func(p *Plan) {
		reads = append(reads, p.ownFiles()...)
		for _, part := range p.Parts {
			if seen[part.Path] {
				continue
			}
			seen[part.Path] = true
			reads = append(reads, part.Path)
			if below := g.At(part.Path); below != nil {
				visit(below)
			}
		}
	}
	visit(root)
	slices.Sort(reads)
	return slices.Compact(reads)
}
