package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// A LimitRange's defaults follow its max where they are not written, and may not be above it where they are.

var defaultKeys = []string{"default", "defaultRequest"}

func defaultName(change quota.Change, key string) string {
	return fmt.Sprintf("LimitRange %s: %s.%s ", change.Name, key, change.Resource)
}

// fitDefaults edits the defaults of a LimitRange's item, before its max gets a new value.
func (p Plan) fitDefaults(file *patch.File, item []string, change quota.Change) ([]patch.Edit, error) {
	r := string(change.Resource)
	node := file.Root().Get(item...)
	most, isQuantity := parseAmount(change.Resource, node.Get("max", r).Text())
	isCarried := !slices.Contains(p.Changes, change)
	if !isQuantity || most == change.New || isCarried && change.MetBy(most) {
		return nil, nil
	}
	least, hasMin := parseAmount(change.Resource, node.Get("min", r).Text())
	if hasMin && least > change.New {
		return nil, &patch.UnpatchableError{Obstacle: patch.Overridden, Name: limitName(change), Others: []string{"a min that is above the new value"}}
	}
	restores := p.Reverts && len(p.Earlier) > 0 && !isCarried
	if !restores && most < change.New {
		return pinDefault(file, item, change)
	}
	var edits []patch.Edit
	for _, key := range defaultKeys {
		path := slices.Concat(item, []string{key, r})
		edit, needed := p.defaultEdit(change, key, node.Get(key, r).Text())
		if !needed {
			continue
		}
		edits = append(edits, edit)
		if err := setOrRemove(file, path, edit.New); err != nil {
			return nil, err
		}
	}
	return edits, nil
}

// defaultEdit takes back what the earlier patch did to a default, or else keeps it within the new max.
func (p Plan) defaultEdit(change quota.Change, key, text string) (patch.Edit, bool) {
	name := defaultName(change, key)
	for _, e := range p.Earlier {
		if strings.HasPrefix(e.Name, name) && e.New == text {
			return patch.Edit{Name: name + "(as it was before)", Old: text, New: e.Old}, true
		}
	}
	value, isSet := parseAmount(change.Resource, text)
	edit := patch.Edit{Name: name + "(which may not be above max)", Old: text, New: change.Resource.Unit().Literal(change.New)}
	return edit, isSet && value > change.New
}

// setOrRemove removes the key for an empty text, and its mapping if it was the only one.
func setOrRemove(file *patch.File, path []string, text string) error {
	if text != "" {
		return file.Set(path, patch.Literal(text), patch.Last)
	}
	if err := file.Remove(path); err != nil {
		return err
	}
	return removeEmpty(file, path[:len(path)-1], len(path)-1)
}

// pinDefault writes out a default that a LimitRange takes from its max. Raising the max would otherwise also raise
// the size of every container that sets none.
func pinDefault(file *patch.File, item []string, change quota.Change) ([]patch.Edit, error) {
	r := string(change.Resource)
	node := file.Root().Get(item...)
	if change.Rule == PodMax || node.Get("default", r) != nil {
		return nil, nil
	}
	edit := patch.Edit{Name: defaultName(change, "default") + "(so that it does not follow max)", New: node.Get("max", r).Text()}
	pinned := slices.Concat(item, []string{"default", r})
	file.Tie(pinned, slices.Concat(item, []string{"max", r}))
	return []patch.Edit{edit}, file.Set(pinned, patch.Literal(edit.New), patch.Last)
}
