package kube

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// ValuePaths gives the path of a limit's key in Helm values or the like, or nil if none is configured.
type ValuePaths func(key string) []string

// Of is the path of a change's limit.
func (paths ValuePaths) Of(change quota.Change) []string { return paths(valueKey(change)) }

// Value is what a file of values has for a limit, if that is a quantity.
func (paths ValuePaths) Value(file *patch.File, change quota.Change) (quota.Amount, bool) {
	return parseAmount(change.Resource, file.Root().Get("0").Get(paths.Of(change)...).Text())
}

// EditValues sets limits in Helm values or the like.
func EditValues(file *patch.File, plan Plan, paths ValuePaths) ([]patch.Edit, error) {
	// Highest first, since two limits may come from one value.
	changes := slices.SortedStableFunc(slices.Values(plan.All()), func(a, b quota.Change) int { return cmp.Compare(b.New, a.New) })
	var edits []patch.Edit
	setBy := map[string]quota.Change{}
	for _, change := range changes {
		steps := paths.Of(change)
		if steps == nil || !hasPlaceFor(file.Root().Get("0"), steps, change) {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: valueKey(change)}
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
		more, err := plan.setValue(file, value, name, change)
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
		if own := slices.Index(value, string(change.Scope)); change.New == quota.NoLimit && own > 0 && len(more) > 0 {
			if err := removeEmpty(file, value[:len(value)-1], own+1); err != nil {
				return nil, err
			}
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

// hasPlaceFor lets a missing key be added. A missing parent more likely means that the path is wrong, unless it is in
// the entry of a scope that has no such limit before or after.
func hasPlaceFor(values *patch.Node, steps []string, change quota.Change) bool {
	parent := steps[:len(steps)-1]
	own := slices.Index(steps, string(change.Scope))
	if own >= 0 && (change.Old == quota.NoLimit || change.New == quota.NoLimit) {
		parent = steps[:own]
	}
	return values.Get(parent...).Mapping()
}

// namingKeys are those by which a mapping says whose it is.
var namingKeys = []string{"namespace", "name", "tenant", "project", "team", "id"}

// keyThatNames returns the key by which a mapping says that it is name's, or "". A namespace outranks the other keys.
func keyThatNames(mapping *patch.Node, name string) string {
	for _, key := range namingKeys {
		if mapping.Get(key).Text() == name {
			return key
		}
		if key == "namespace" && mapping.Get(key).Scalar() {
			break
		}
	}
	return ""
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

var punctuation = strings.NewReplacer("-", "", "_", "", ".", "")

// standsFor takes team-a, team_a, teamA, team-a-quota and a for the namespace team-a.
func standsFor(key string, scope quota.Scope) bool {
	_, err := strconv.Atoi(key)
	if err == nil {
		return key == string(scope)
	}
	sameLetters := strings.EqualFold(punctuation.Replace(key), punctuation.Replace(string(scope)))
	return sameLetters || mentions(key, scope) || strings.HasSuffix(string(scope), "-"+key)
}

// mentions reports whether a key or a file's path has a namespace's name in it as a whole word.
func mentions(text string, scope quota.Scope) bool {
	words := "-" + separators.Replace(text) + "-"
	return strings.Contains(words, "-"+string(scope)+"-")
}

var separators = strings.NewReplacer("/", "-", ".", "-", "_", "-")

// CheckValuesAreOwn refuses a path that nothing ties to the scope, such as that of a default or a tier, in a file that
// also serves some of the other namespaces.
func CheckValuesAreOwn(name string, file *patch.File, change quota.Change, paths ValuePaths, others []quota.Scope) error {
	steps := paths.Of(change)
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
