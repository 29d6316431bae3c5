package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// override is a patch that sets a limit.
type override struct {
	file  string
	value string // empty if it is not plain to see
}

// outcome is what becomes of a file's limit along one use.
type outcome struct {
	namespace string    // empty if nothing gives it one
	last      *override // the last patch that sets the limit after the file has, or nil
	copied    bool      // something takes the file's value to another place
	guessed   bool      // a selector that cannot be judged was taken to match
}

// trace follows one object through the parts of kustomizations, in the order in which kustomize applies them.
type trace struct {
	*kustomizations
	outcome
	change quota.Change
	object identity
	seen   map[*kustomization]bool
}

func (k *kustomizations) outcomeIn(u use, change quota.Change, object *patch.Node) (outcome, error) {
	t := trace{kustomizations: k, change: change, object: identityOf(object), seen: map[*kustomization]bool{}}
	t.namespace = object.Get("metadata", "namespace").Text()
	t.object.namespaces = append(t.object.namespaces, cmp.Or(u.namespace(), string(change.Scope)))
	if u[0].in.parts[u[0].part].kind == patchPart {
		t.object.labels = nil // they are in the file that this one patches
	}
	for _, step := range u {
		if err := t.through(step.in, step.part+1); err != nil {
			return outcome{}, err
		}
	}
	if IsQueueChange(change) {
		t.namespace = ""
	}
	return t.outcome, nil
}

func (t *trace) through(plan *kustomization, firstPart int) error {
	if plan == nil || t.seen[plan] {
		return nil
	}
	t.seen[plan] = true
	for _, p := range plan.parts[firstPart:] {
		var err error
		switch p.kind {
		case componentPart:
			err = t.through(t.byFolder[p.path], 0)
		case patchPart:
			err = t.inPart(plan, p)
		case namespacePart:
			t.moveTo(plan.namespace)
		case labelsPart:
			t.addLabels(p.inline)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trace) moveTo(namespace string) {
	t.namespace = namespace
	t.object.namespaces = append(t.object.namespaces, namespace)
}

func (t *trace) addLabels(pairs *patch.Node) {
	if t.object.labels != nil {
		maps.Copy(t.object.labels, labelsIn(pairs))
	}
}

func (t *trace) inPart(plan *kustomization, p part) error {
	if !t.selects(p.target) {
		return nil
	}
	if p.path == "" {
		t.inNode(plan.file, p.inline, p.target != nil)
		return nil
	}
	folder := t.byFolder[p.path]
	if folder != nil {
		return t.inTransformers(folder)
	}
	documents, err := t.read(p.path)
	t.inNode(p.path, documents, p.target != nil)
	return err
}

// inTransformers takes a kustomization whose resources are transformers.
func (t *trace) inTransformers(plan *kustomization) error {
	if t.seen[plan] {
		return nil
	}
	t.seen[plan] = true
	for _, p := range plan.parts {
		if p.kind != resourcePart {
			continue
		}
		if err := t.inPart(plan, p); err != nil {
			return err
		}
	}
	return nil
}

func (t *trace) selects(target *patch.Node) bool {
	selected, sure := t.object.selectedBy(target)
	t.guessed = t.guessed || !sure
	return selected
}

// inNode looks at documents, operations, replacements and transformers alike. targeted says that the object is
// known to be meant, whatever name the patch itself has.
func (t *trace) inNode(file string, n *patch.Node, targeted bool) {
	for _, item := range n.Items() {
		t.inNode(file, item, targeted)
	}
	kind := n.Get("kind").Text()
	switch {
	case n.Get("op").Scalar():
		t.inOperation(file, n)
	case kind == objectKind(t.change):
		if targeted || t.selects(n.Get("metadata")) {
			t.inMerge(file, n)
		}
	case kind == "NamespaceTransformer":
		if t.namespace == "" || n.Get("unsetOnly").Text() != "true" {
			t.moveTo(n.Get("metadata", "namespace").Text())
		}
	case kind == "LabelTransformer":
		t.object.labels = nil
	case kind == "ReplacementTransformer":
		t.inNode(file, n.Get("replacements"), false)
	case n.Get("patch").Scalar(): // a PatchTransformer
		if t.selects(n.Get("target")) {
			t.inNode(file, documentsOf([]byte(n.Get("patch").Text())), n.Get("target") != nil)
		}
	case n.Get("targets") != nil:
		t.inReplacement(file, n)
	case targeted && n.Mapping(): // with a target, a merge may have any kind
		t.inMerge(file, n)
	}
}

func (t *trace) inMerge(file string, object *patch.Node) {
	t.addLabels(object.Get("metadata", "labels"))
	value := valueInObject(object, t.change)
	// The list of a LimitRange or a ClusterQueue has no key to merge by, so a patch replaces it whole.
	isList := t.change.Kind == quota.JobCap || IsQueueChange(t.change)
	replacesList := isList && object.Get(t.limitPath()[:2]...) != nil
	replacesAll := object.Get("$patch") != nil || object.Get("spec", "$patch") != nil || object.Get("spec", "hard", "$patch") != nil
	switch {
	case value != nil:
		t.last = &override{file, object.Get(value...).Text()}
	case replacesList || replacesAll:
		t.last = &override{file: file}
	}
}

// limitPath is the path of the limit in its object, where * stands for any item of a list.
func (t *trace) limitPath() []string {
	if IsQueueChange(t.change) {
		return []string{"spec", "resourceGroups", "*", "flavors", "*", "resources", "*", queueField(t.change)}
	}
	if t.change.Kind == quota.JobCap {
		return []string{"spec", "limits", "*", "max", string(t.change.Resource)}
	}
	return []string{"spec", "hard", string(t.change.Resource)}
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// below gives the steps from where a JSON pointer ends to a path. It is false if the pointer leads elsewhere.
func below(pointer string, path []string) ([]string, bool) {
	steps := strings.Split(pointer, "/")[1:]
	if len(steps) > len(path) {
		return nil, false
	}
	for i, step := range steps {
		isAnyItem := path[i] == "*" && step != "-"
		if !isAnyItem && pointerEscapes.Replace(step) != path[i] {
			return nil, false
		}
	}
	return path[len(steps):], true
}

func (t *trace) inOperation(file string, operation *patch.Node) {
	if operation.Get("op").Text() == "test" {
		return
	}
	pointer := operation.Get("path").Text()
	value := operation.Get("value")
	from := operation.Get("from").Text()
	_, readsLimit := below(from, t.limitPath())
	if from != "" && readsLimit && t.last == nil {
		t.copied = true
	}
	rest, setsNamespace := below(pointer, []string{"metadata", "namespace"})
	if setsNamespace {
		t.moveTo(value.Get(rest...).Text())
	}
	if pointer == "/metadata" || strings.HasPrefix(pointer, "/metadata/labels") {
		t.object.labels = nil
	}
	rest, setsLimit := below(pointer, t.limitPath())
	switch {
	case setsLimit && IsQueueChange(t.change): // its numbers do not tell which flavor and resource it means
		t.last = &override{file: file}
	case setsLimit:
		t.last = &override{file, value.Get(rest...).Text()}
	}
}

func (t *trace) inReplacement(file string, replacement *patch.Node) {
	whole := strings.Join(t.limitPath()[:2], ".")
	reachesLimit := func(field string) bool {
		namesResource := strings.HasPrefix(field, whole) && (IsQueueChange(t.change) || strings.Contains(field, string(t.change.Resource)))
		return field == "spec" || field == whole || namesResource
	}
	reachesLabels := func(field string) bool { return strings.HasPrefix(field, "metadata.labels") }
	source := replacement.Get("source")
	if t.last == nil && reachesLimit(source.Get("fieldPath").Text()) && t.selects(source) {
		t.copied = true
	}
	for _, target := range replacement.Get("targets").Items() {
		if !t.selects(target.Get("select")) {
			continue
		}
		fields := target.Get("fieldPaths").Texts()
		if slices.ContainsFunc(fields, reachesLimit) {
			t.last = &override{file: file}
		}
		if slices.ContainsFunc(fields, reachesLabels) {
			t.object.labels = nil
		}
	}
}
