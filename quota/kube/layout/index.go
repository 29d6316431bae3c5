package layout

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// Site is what is known of a repository from outside it.
type Site struct {
	Cluster    Cluster
	Namespaces []quota.Scope
	// Named has, for each file that the configuration names, the scopes or patterns that it does so for.
	Named map[string][]quota.Scope
	// Near and Scope say which files to read, if there are too many for all.
	Near  string
	Scope quota.Scope
}

// Cluster has the live limits.
type Cluster interface {
	Current(quota.Change) (quota.Amount, bool)
	HasObjectOf(quota.Change) bool
}

// Index is all the deployments of a repository. Making it renders none of them.
type Index struct {
	*patch.Repository
	site        Site
	isNamespace map[quota.Scope]bool
	files       []string // that have been read, and may matter
	isWhole     bool     // those are all that may
	installers  []installer
	graph       *kustomize.Graph
	deployments []*deployment
	readers     map[string][]*deployment // by file
}

// How many files are read: as a rule, and where that fails.
const (
	mostRead = 20_000
	fewRead  = 100
)

// Open reads a repository.
func Open(repository *patch.Repository, site Site) (*Index, error) {
	x := &Index{Repository: repository, site: site, isNamespace: map[quota.Scope]bool{}, graph: kustomize.NewGraph(repository), readers: map[string][]*deployment{}}
	for _, namespace := range site.Namespaces {
		x.isNamespace[namespace] = true
	}
	if err := x.load(); err != nil {
		return nil, err
	}
	deployers := x.deployers()
	x.findInstallers()
	x.findOverlays(deployers)
	x.findCharts(deployers)
	x.findModules()
	x.findManifests()
	return x, x.Err()
}

func (x *Index) load() error {
	wanted := slices.DeleteFunc(slices.Clone(x.Entries), func(e patch.Entry) bool { return !e.Link && !mayMatter(e.Path) && x.site.Named[e.Path] == nil })
	entries, err := loadNearest(x.Repository, wanted, x.site.Near, x.site.Scope)
	x.isWhole = !x.Partial && len(entries) == len(wanted)
	for _, entry := range entries {
		x.files = append(x.files, entry.Path)
	}
	slices.Sort(x.files)
	return err
}

func mayMatter(name string) bool {
	language := patch.LanguageOfName(name)
	isTemplate := path.Ext(name) == ".tpl" || path.Ext(name) == ".gotmpl"
	return isData(name) || language == patch.Terraform || isTemplate || isParameterFile(name) || path.Ext(name) == ".tofu" || path.Base(name) == "Kustomization"
}

func isData(name string) bool {
	language := patch.LanguageOfName(name)
	return language == patch.YAML || language == patch.JSON
}

// loadNearest reads as many of some entries as it can, and returns those.
func loadNearest(repository *patch.Repository, wanted []patch.Entry, name string, scope quota.Scope) ([]patch.Entry, error) {
	entries := nearest(wanted, name, scope, mostRead)
	err := repository.Load(entries)
	if errors.Is(err, patch.ErrTooMany) {
		entries = nearest(wanted, name, scope, fewRead)
		err = repository.Load(entries)
	}
	return entries, err
}

// nearest keeps at most some entries: first the file itself and those whose path names the scope, then those closest to it.
func nearest(entries []patch.Entry, name string, scope quota.Scope, most int) []patch.Entry {
	if len(entries) <= most {
		return entries
	}
	closeness := make(map[string]int, len(entries))
	for _, e := range entries {
		folder := path.Dir(name)
		for !patch.Within(e.Path, folder) {
			folder = path.Dir(folder)
		}
		closeness[e.Path] = len(folder) - strings.Count(e.Path, "/")
		if e.Path == name || mentions(e.Path, scope) || deployerPath.MatchString(path.Base(e.Path)) {
			closeness[e.Path] = len(name) + 1
		}
	}
	closestFirst := func(a, b patch.Entry) int { return cmp.Compare(closeness[b.Path], closeness[a.Path]) }
	return slices.SortedStableFunc(slices.Values(entries), closestFirst)[:most]
}

func (x *Index) add(d *deployment) {
	x.deployments = append(x.deployments, d)
	for _, file := range d.reads {
		x.readers[file] = append(x.readers[file], d)
	}
}

// has reports whether a file has one of some words.
func (x *Index) has(name string, words ...string) bool {
	text, _ := x.Text(name)
	return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func (x *Index) hasLimits(name string) bool { return x.has(name, quotaKind, rangeKind, queueKind) }

// ownerOf is the namespace that a file or folder is for, by the configuration or else by its path. It is empty if that
// is none, or several.
func (x *Index) ownerOf(name string) quota.Scope {
	named := x.site.Named[name]
	switch {
	case len(named) == 0:
		return x.namespaceIn(name)
	case len(named) == 1 && !strings.ContainsAny(string(named[0]), "*?[/"):
		return named[0]
	default:
		return ""
	}
}

// isOwn reports whether a file is plainly a scope's: by the configuration, its path, or what it says.
func (j job) isOwn(name string) bool {
	return j.ownerOf(name) == j.Scope || mentions(name, quota.Scope(j.subject().Name)) || j.isNamedIn(name)
}

// isNamedIn reports whether a file has the scope as a namespace, or as the name of a queue.
func (j job) isNamedIn(name string) bool {
	text, _ := j.Text(name)
	if !kustomize.HasWord(text, j.subject().Name) {
		return false
	}
	return !j.subject().IsNamespace || regexp.MustCompile(`namespace\W+`+regexp.QuoteMeta(string(j.Scope))+`([^\w-]|$)`).Match(text)
}
