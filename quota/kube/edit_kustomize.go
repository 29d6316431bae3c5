package kube

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// kustomization is one kustomization.yaml.
type kustomization struct {
	file      string
	namespace string
	parts     []part // in the order in which kustomize applies them
}

type partKind int

const (
	resourcePart partKind = iota
	componentPart
	patchPart // also a transformer, or a replacement
)

// part is one item of a kustomization's lists.
type part struct {
	kind   partKind
	path   string      // in the repository; empty if it is written inline
	inline *patch.Node // its documents
	target *patch.Node
}

// inclusion is one step from a file towards what is deployed: a kustomization, and the part of it that leads to the file.
type inclusion struct {
	in   *kustomization
	part int
}

// use is one way from a file to a kustomization that no other includes, innermost first.
type use []inclusion

// namespace is the one that the outermost kustomization to set any gives the file's objects.
func (u use) namespace() string {
	for _, l := range slices.Backward(u) {
		if l.in.namespace != "" {
			return l.in.namespace
		}
	}
	return ""
}

// kustomizations are those of one repository.
type kustomizations struct {
	repository patch.Repository
	byFolder   map[string]*kustomization
	includers  map[string][]inclusion // by the path of a file or folder
	documents  map[string]*patch.Node // of the patch files that have been read
}

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// readKustomizations also reports whether it has read them all.
func readKustomizations(repository patch.Repository, near string, scope quota.Scope) (*kustomizations, bool, error) {
	entries := slices.DeleteFunc(slices.Clone(repository.Entries), func(e patch.Entry) bool {
		return e.Link || !slices.Contains(kustomizationNames, path.Base(e.Path))
	})
	entries, whole := nearest(entries, near, scope, repository.MostRead)
	texts, err := repository.Read(entries)
	if err != nil {
		return nil, false, err
	}
	k := &kustomizations{repository, map[string]*kustomization{}, map[string][]inclusion{}, map[string]*patch.Node{}}
	for i, text := range texts {
		root, err := patch.Parse(text)
		if err != nil {
			continue // kustomize could not build it either
		}
		plan := parseKustomization(entries[i].Path, root.Get("0"))
		k.byFolder[path.Dir(plan.file)] = plan
		for position, p := range plan.parts {
			k.includers[p.path] = append(k.includers[p.path], inclusion{plan, position})
		}
	}
	return k, whole && !repository.Partial, nil
}

func parseKustomization(file string, root *patch.Node) *kustomization {
	plan := &kustomization{file: file, namespace: root.Get("namespace").Text()}
	add := func(kind partKind, keys ...string) {
		for _, key := range keys {
			for _, item := range root.Get(key).Items() {
				plan.parts = append(plan.parts, parsePart(kind, path.Dir(file), item))
			}
		}
	}
	add(resourcePart, "resources", "bases")
	add(componentPart, "components")
	add(patchPart, "patchesStrategicMerge", "patches", "patchesJson6902", "replacements", "transformers")
	return plan
}

// parsePart takes each form that an item has: a path, a patch's text, a mapping with one of those, or a replacement.
func parsePart(kind partKind, folder string, item *patch.Node) part {
	p := part{kind: kind, target: item.Get("target")}
	switch {
	case item.Get("path").Scalar():
		p.path = path.Join(folder, item.Get("path").Text())
	case item.Get("patch").Scalar():
		p.inline = documentsOf([]byte(item.Get("patch").Text()))
	case strings.Contains(item.Text(), "\n"):
		p.inline = documentsOf([]byte(item.Text()))
	case item.Scalar():
		p.path = path.Join(folder, item.Text())
	default:
		p.inline = item
	}
	return p
}

// documentsOf is nil for a text that is not YAML, with which kustomize builds nothing.
func documentsOf(text []byte) *patch.Node {
	documents, _ := patch.Parse(text)
	return documents
}

// usesOf also reports whether it has found them all.
func (k *kustomizations) usesOf(file string) (uses []use, whole bool) {
	const mostSteps = 10_000
	steps := 0
	var climb func(from string, below use)
	climb = func(from string, below use) {
		if len(k.includers[from]) == 0 && len(below) > 0 {
			uses = append(uses, below)
		}
		for _, l := range k.includers[from] {
			steps++
			isLoop := slices.ContainsFunc(below, func(b inclusion) bool { return b.in == l.in })
			if !isLoop && steps <= mostSteps {
				climb(path.Dir(l.in.file), append(slices.Clip(below), l))
			}
		}
	}
	climb(file, nil)
	return uses, steps <= mostSteps
}

// override is a patch that sets a limit.
type override struct {
	file  string
	value string // empty if it is not plain to see
}

// overrideIn returns the last patch that sets a limit after the file has, or nil.
func (k *kustomizations) overrideIn(u use, change quota.Change, namespace string) (*override, error) {
	search := overrideSearch{kustomizations: k, change: change, namespace: namespace, seen: map[*kustomization]bool{}}
	for _, l := range u {
		if err := search.through(l.in, l.part+1); err != nil {
			return nil, err
		}
	}
	return search.last, nil
}

type overrideSearch struct {
	*kustomizations
	change    quota.Change
	namespace string
	seen      map[*kustomization]bool
	last      *override
}

func (s *overrideSearch) through(plan *kustomization, firstPart int) error {
	if plan == nil || s.seen[plan] {
		return nil
	}
	s.seen[plan] = true
	for _, p := range plan.parts[firstPart:] {
		var err error
		switch p.kind {
		case componentPart:
			err = s.through(s.byFolder[p.path], 0)
		case patchPart:
			err = s.inPart(plan, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *overrideSearch) inPart(plan *kustomization, p part) error {
	if !s.selects(p.target) {
		return nil
	}
	if p.path == "" {
		s.inNode(plan.file, p.inline, p.target != nil)
		return nil
	}
	documents, err := s.read(p.path)
	s.inNode(p.path, documents, p.target != nil)
	return err
}

func (k *kustomizations) read(file string) (*patch.Node, error) {
	documents, isRead := k.documents[file]
	i := slices.IndexFunc(k.repository.Entries, func(e patch.Entry) bool { return e.Path == file })
	if isRead || i < 0 {
		return documents, nil
	}
	texts, err := k.repository.Read(k.repository.Entries[i : i+1])
	if err != nil {
		return nil, err
	}
	k.documents[file] = documentsOf(texts[0])
	return k.documents[file], nil
}

// selects takes a target's labels and annotations to match, since it does not know them.
func (s *overrideSearch) selects(target *patch.Node) bool {
	fits := func(key, value string) bool {
		pattern := target.Get(key).Text()
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", value)
		return pattern == "" || matched
	}
	// A patch may name the namespace that the object had before an overlay moved it.
	inNamespace := fits("namespace", s.namespace) || fits("namespace", string(s.change.Scope)) || fits("namespace", "default")
	return fits("kind", objectKind(s.change)) && fits("name", s.change.Name) && inNamespace
}

// inNode looks at documents, operations, replacements and transformers alike. targeted says that the object is
// known to be meant, whatever name the patch itself has.
func (s *overrideSearch) inNode(file string, n *patch.Node, targeted bool) {
	for _, item := range n.Items() {
		s.inNode(file, item, targeted)
	}
	switch {
	case n.Get("op").Scalar():
		s.inOperation(file, n)
	case n.Get("kind").Text() == objectKind(s.change):
		if targeted || s.selects(n.Get("metadata")) {
			s.inMerge(file, n)
		}
	case n.Get("patch").Scalar(): // a PatchTransformer
		if s.selects(n.Get("target")) {
			s.inNode(file, documentsOf([]byte(n.Get("patch").Text())), n.Get("target") != nil)
		}
	case n.Get("targets") != nil:
		s.inReplacement(file, n)
	case targeted && n.Get("spec") != nil: // with a target, a merge may have any kind
		s.inMerge(file, n)
	}
}

func (s *overrideSearch) inMerge(file string, object *patch.Node) {
	value := valueInObject(object, s.change)
	// A LimitRange's list has no key to merge by, so a patch replaces it whole.
	replacesList := s.change.Kind == quota.JobCap && object.Get("spec", "limits") != nil
	replacesAll := object.Get("$patch") != nil || object.Get("spec", "$patch") != nil || object.Get("spec", "hard", "$patch") != nil
	switch {
	case value != nil:
		s.last = &override{file, object.Get(value...).Text()}
	case replacesList || replacesAll:
		s.last = &override{file: file}
	}
}

// limitPath is the path of the limit in its object, where * stands for any item of a list.
func (s *overrideSearch) limitPath() []string {
	if s.change.Kind == quota.JobCap {
		return []string{"spec", "limits", "*", "max", string(s.change.Resource)}
	}
	return []string{"spec", "hard", string(s.change.Resource)}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (s *overrideSearch) inOperation(file string, operation *patch.Node) {
	limit := s.limitPath()
	steps := strings.Split(operation.Get("path").Text(), "/")[1:]
	if operation.Get("op").Text() == "test" || len(steps) > len(limit) {
		return
	}
	for i, step := range steps {
		isAnyItem := limit[i] == "*" && step != "-"
		if !isAnyItem && pointerEscapes.Replace(step) != limit[i] {
			return
		}
	}
	s.last = &override{file, operation.Get("value").Get(limit[len(steps):]...).Text()}
}

func (s *overrideSearch) inReplacement(file string, replacement *patch.Node) {
	whole := strings.Join(s.limitPath()[:2], ".")
	reaches := func(field string) bool {
		return field == "spec" || field == whole || strings.HasPrefix(field, whole) && strings.Contains(field, string(s.change.Resource))
	}
	for _, target := range replacement.Get("targets").Items() {
		if s.selects(target.Get("select")) && slices.ContainsFunc(target.Get("fieldPaths").Texts(), reaches) {
			s.last = &override{file: file}
		}
	}
}
