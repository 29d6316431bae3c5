package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// EditManifests raises ResourceQuotas and LimitRanges in a file of manifests. An object that names no namespace is
// taken to be the scope's only if the file is that scope's alone.
func EditManifests(file *patch.File, changes []quota.Change, ownFile bool) ([]patch.Edit, error) {
	var edits []patch.Edit
	for _, change := range changes {
		kind, limits := "ResourceQuota", []string{"spec", "hard"}
		if change.Kind == quota.JobCap {
			kind = "LimitRange"
		}
		name := fmt.Sprintf("%s %s: %s", kind, change.Name, valueKey(change))
		path, err := findObject(file, kind, change, ownFile)
		if err != nil {
			return nil, err
		}
		if change.Kind == quota.JobCap {
			items := file.Root().Get(append(path, "spec", "limits")...).Items()
			i := slices.IndexFunc(items, func(item *patch.Node) bool {
				return item.Get("type").Text() == string(limitTypeOf(change.Rule)) && item.Get("max", string(change.Resource)) != nil
			})
			if i < 0 {
				return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: name}
			}
			limits = []string{"spec", "limits", strconv.Itoa(i), "max"}
			pinned, err := pinDefault(file, slices.Concat(path, limits[:3]), change, kind)
			if err != nil {
				return nil, err
			}
			edits = append(edits, pinned...)
		}
		path = slices.Concat(path, limits, []string{string(change.Resource)})
		if file.Root().Get(path...) == nil {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: name}
		}
		if edits, err = raiseValue(file, path, name, change, edits); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// pinDefault writes out a default that a LimitRange takes from its max. Raising the max would otherwise also raise
// the size of every container that sets none.
func pinDefault(file *patch.File, item []string, change quota.Change, kind string) ([]patch.Edit, error) {
	r := string(change.Resource)
	node := file.Root().Get(item...)
	old := node.Get("max", r).Text()
	if most, ok := parseAmount(change.Resource, old); !ok || most >= change.New || change.Rule == PodMax || node.Get("default", r) != nil {
		return nil, nil
	}
	edit := patch.Edit{Name: fmt.Sprintf("%s %s: default.%s (so that it does not follow max)", kind, change.Name, r), New: old}
	return []patch.Edit{edit}, file.Set(append(item, "default", r), patch.Literal(old), patch.Last)
}

func findObject(file *patch.File, kind string, change quota.Change, ownFile bool) ([]string, error) {
	var exact, unscoped [][]string
	consider := func(path ...string) {
		object := file.Root().Get(path...)
		if object.Get("kind").Text() != kind || object.Get("metadata", "name").Text() != change.Name {
			return
		}
		switch object.Get("metadata", "namespace").Text() {
		case string(change.Scope):
			exact = append(exact, slices.Clip(path))
		case "":
			unscoped = append(unscoped, slices.Clip(path))
		}
	}
	for i, document := range file.Root().Items() {
		consider(strconv.Itoa(i))
		for j := range document.Get("items").Items() {
			consider(strconv.Itoa(i), "items", strconv.Itoa(j))
		}
	}
	name := kind + " " + change.Name
	switch {
	case len(exact) == 1:
		return exact[0], nil
	case len(exact) == 0 && len(unscoped) == 1 && ownFile:
		return unscoped[0], nil
	case len(exact)+len(unscoped) > 0:
		return nil, &patch.UnpatchableError{Obstacle: patch.Shared, Name: name}
	default:
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: name}
	}
}

// valueKey names a limit in the configuration's paths: a quota's own key, max.RESOURCE for each container, or
// pod-max.RESOURCE.
func valueKey(change quota.Change) string {
	switch {
	case change.Kind != quota.JobCap:
		return string(change.Resource)
	case change.Rule == PodMax:
		return "pod-max." + string(change.Resource)
	default:
		return "max." + string(change.Resource)
	}
}

// EditValues raises limits in Helm values or the like, at the path that pathOf gives for each limit's key. A path
// of nil means that none is configured.
func EditValues(file *patch.File, changes []quota.Change, pathOf func(key string) []string) ([]patch.Edit, error) {
	// Highest first, since two limits may come from one value.
	changes = slices.SortedStableFunc(slices.Values(changes), func(a, b quota.Change) int { return cmp.Compare(b.New, a.New) })
	var edits []patch.Edit
	for _, change := range changes {
		path := pathOf(valueKey(change))
		// A missing key can be added, but a missing parent more likely means that the path is wrong.
		if path == nil || !file.Root().Get("0").Get(path[:len(path)-1]...).Mapping() {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: valueKey(change)}
		}
		var err error
		if edits, err = raiseValue(file, append([]string{"0"}, path...), strings.Join(path, "."), change, edits); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// raiseValue leaves alone a value that is high enough already.
func raiseValue(file *patch.File, path []string, name string, change quota.Change, edits []patch.Edit) ([]patch.Edit, error) {
	node, unit := file.Root().Get(path...), change.Resource.Unit()
	old, isQuantity := parseAmount(change.Resource, node.Text())
	// A small bare number for memory is in some unit of the chart's own.
	if !node.Null() && (!isQuantity || unit == quota.Bytes && old > 0 && old < quota.MiB) {
		return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: name}
	}
	if old >= change.New {
		return edits, nil
	}
	literal := unit.Literal(change.New)
	return append(edits, patch.Edit{Name: name, Old: node.Text(), New: literal}), file.Set(path, patch.Literal(literal), patch.Last)
}
