package layout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// ValuePaths gives the path of a limit's key in Helm values or the like, or nil if none is configured.
type ValuePaths func(key string) []string

// Of is the path of a change's limit.
func (paths ValuePaths) Of(change quota.Change) []string { return paths(lineOf(change).key()) }

// in is Of for one file, in which a list is entered at the item that names the scope, wherever that has moved to.
func (paths ValuePaths) in(values *patch.Node, change quota.Change) []string {
	return byName(values, paths.Of(change), change.Scope)
}

func byName(values *patch.Node, steps []string, scope quota.Scope) []string {
	steps = slices.Clone(steps)
	for depth := range steps {
		isOwn := func(item *patch.Node) bool { return keyThatNames(item, string(scope)) != "" }
		items := values.Get(steps[:depth]...).Items()
		first := slices.IndexFunc(items, isOwn)
		if first >= 0 && !slices.ContainsFunc(items[first+1:], isOwn) {
			steps[depth] = strconv.Itoa(first)
		}
	}
	return steps
}

// Value is what a file of values has for a limit, if that is a quantity.
func (paths ValuePaths) Value(file *patch.File, change quota.Change) (quota.Amount, bool) {
	return kube.ParseAmount(change.Resource, file.Root().Get("0").Get(paths.in(file.Root().Get("0"), change)...).Text())
}

// EditValues sets limits in values that cannot be rendered, such as those of a chart that is kept elsewhere.
func EditValues(file *patch.File, plan Plan, paths ValuePaths) ([]patch.Edit, error) {
	// Highest first, since two limits may come from one value.
	changes := slices.SortedStableFunc(slices.Values(plan.All()), func(a, b quota.Change) int { return cmp.Compare(b.New, a.New) })
	var edits []patch.Edit
	setBy := map[string]quota.Change{}
	for _, change := range changes {
		steps := paths.in(file.Root().Get("0"), change)
		if steps == nil || !hasPlaceFor(file.Root().Get("0"), steps, change) {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: lineOf(change).key()}
		}
		name := strings.Join(steps, ".")
		value := append([]string{"0"}, steps...)
		itemNames, sure := listItemNames(file.Root(), value, change)
		if !sure {
			return nil, &patch.UnpatchableError{Obstacle: patch.Indexed, Name: name}
		}
		if other, isSet := setBy[name]; isSet {
			if !change.MetBy(other.New) {
				return nil, &patch.UnpatchableError{Obstacle: patch.Shared, Name: name}
			}
			continue
		}
		setBy[name] = change
		edit, err := plan.editFor(change, name, file.Root().Get(value...))
		if err != nil {
			return nil, err
		}
		if edit == nil {
			continue
		}
		edits = append(edits, *edit)
		if err := setOwnValue(file, value, edit.New, change.Scope); err != nil {
			return nil, err
		}
		for _, itemName := range itemNames {
			file.Tie(value, itemName)
		}
		owner := scopeNameAlong(file.Root(), value, change.Scope)
		if owner == nil {
			owner = value[:2] // any key of the path may be the one that stands for the scope
		}
		file.Tie(value, owner)
	}
	return edits, nil
}

// hasPlaceFor lets a missing key be added, and a scope's first entry. Any other missing parent more likely means that the
// path is wrong.
func hasPlaceFor(values *patch.Node, steps []string, change quota.Change) bool {
	parent := values.Get(steps[:len(steps)-1]...)
	own := slices.Index(steps, string(change.Scope))
	if own < 0 || parent.Mapping() {
		return parent.Mapping()
	}
	entries := values.Get(steps[:own]...)
	if change.Old == quota.NoLimit || change.New == quota.NoLimit {
		return entries.Mapping()
	}
	// Nothing can show that the chart reads a new entry, unless it is written like the others.
	hasSuchKeys := func(other string) bool { return entries.Get(other).Get(steps[own+1:]...) != nil }
	return own > 0 && entries != nil && !entries.Scalar() && !entries.List() && (len(entries.Keys()) == 0 || slices.ContainsFunc(entries.Keys(), hasSuchKeys))
}

// setOwnValue removes the key for an empty text, and the scope's entry if that leaves it empty.
func setOwnValue(file *patch.File, path []string, text string, scope quota.Scope) error {
	own := slices.Index(path, string(scope))
	if text != "" {
		return file.Set(path, patch.Literal(text), placeFor(file.Root(), path, own))
	}
	if err := file.Remove(path); err != nil || own <= 0 {
		return err
	}
	return removeEmpty(file, path[:len(path)-1], own+1)
}

// placeFor keeps the entries of scopes in order, if they are. own is the step of a path that is such an entry, or -1.
func placeFor(root *patch.Node, path []string, own int) patch.Place {
	if own > 0 && root.Get(path[:own+1]...) == nil && slices.IsSorted(root.Get(path[:own]...).Keys()) {
		return patch.Alphabetical
	}
	return patch.Last
}

// listItemNames gives the paths at which the list items along a path name the scope, or further down its object.
// It is false if an item does not, since a position alone is another's as soon as the list changes.
func listItemNames(root *patch.Node, value []string, change quota.Change) (names [][]string, sure bool) {
	for depth := 1; depth < len(value); depth++ {
		if root.Get(value[:depth]...).Items() == nil {
			continue
		}
		item := value[:depth+1]
		key := keyThatNames(root.Get(item...), string(change.Scope))
		if key == "" && scopeNameAlong(root, item, change.Scope) != nil {
			key = keyThatNames(root.Get(item...), change.Name)
		}
		if key == "" {
			return nil, false
		}
		names = append(names, slices.Concat(item, []string{key}))
	}
	return names, true
}

// scopeNameAlong gives the path of the innermost key that names the scope, on the way to a value or beside it, or nil.
func scopeNameAlong(root *patch.Node, value []string, scope quota.Scope) []string {
	for depth := len(value); depth > 1; depth-- {
		if standsFor(value[depth-1], scope) {
			return value[:depth]
		}
		parent := value[:depth-1]
		key := keyThatNames(root.Get(parent...), string(scope))
		if key != "" {
			return slices.Concat(parent, []string{key})
		}
	}
	return nil
}

// CheckValuesAreOwn refuses a path that nothing ties to the scope, such as that of a default or a tier, in a file that
// also serves some of the other namespaces.
func CheckValuesAreOwn(name string, file *patch.File, change quota.Change, paths ValuePaths, others []quota.Scope) error {
	steps := paths.in(file.Root().Get("0"), change)
	namesOther := slices.ContainsFunc(steps, func(step string) bool {
		return strings.HasPrefix(step, string(change.Scope)) && slices.Contains(others, quota.Scope(step))
	})
	namesOwn := scopeNameAlong(file.Root(), append([]string{"0"}, steps...), change.Scope) != nil
	if !namesOther && (namesOwn || mentions(name, change.Scope)) {
		return nil
	}
	words := map[string]bool{}
	collectWords(file.Root(), words)
	for _, other := range others {
		if other != "default" && words[string(other)] {
			return &patch.UnpatchableError{Obstacle: patch.Shared, Name: strings.Join(steps, ".")}
		}
	}
	return nil
}

func collectWords(n *patch.Node, words map[string]bool) {
	words[n.Text()] = true
	for _, key := range n.Keys() {
		words[key] = true
		collectWords(n.Get(key), words)
	}
	for _, item := range n.Items() {
		collectWords(item, words)
	}
}

// SplitPath cuts a dotted path at its dots, except those written "\.", as Helm's --set does.
func SplitPath(dotted string) []string {
	const escapedDot = "\x00"
	keys := strings.Split(strings.ReplaceAll(dotted, `\.`, escapedDot), ".")
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(key, escapedDot, ".")
	}
	return keys
}
