package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// wish is a value that one line of a rendered object is to have. How the repository comes to give it is for a layout to find.
type wish struct {
	line
	patch.Edit // its New is empty if the line is to go
	object     object
}

// path is where the object has the line.
func (w wish) path() []string { return w.pathIn(w.object.Node) }

// wishesFor works out what a change needs of its object. That has no Node if the change is to make it.
func (p Plan) wishesFor(change quota.Change, target object) ([]wish, error) {
	l := lineOf(change)
	value := l.valueIn(target.Node)
	mayBeUnset := change.Old == quota.NoLimit || change.New == quota.NoLimit
	switch {
	case value == nil && change.New == quota.NoLimit:
		return nil, nil
	case l.pathIn(target.Node) == nil || value == nil && !mayBeUnset:
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: LimitName(change)}
	}
	edit, err := p.editFor(change, LimitName(change), value)
	if edit == nil {
		return nil, err
	}
	own := wish{l, *edit, target}
	if change.Kind != quota.JobCap {
		return []wish{own}, nil
	}
	defaults, err := p.defaultsFor(change, own)
	// No step on the way may move a default, so one is written before the max moves, and taken out after.
	if len(defaults) > 0 && defaults[0].New == "" {
		return append([]wish{own}, defaults...), err
	}
	return append(defaults, own), err
}

// defaultsFor fits a LimitRange's defaults to a new max. They follow it where they are not written, and may not be
// above it where they are.
func (p Plan) defaultsFor(change quota.Change, most wish) ([]wish, error) {
	beside := func(field string) wish {
		w := wish{line: line{most.kind, most.group, field, most.resource}, object: most.object}
		w.Name = fmt.Sprintf("LimitRange %s: %s.%s ", change.Name, field, change.Resource)
		w.Old = w.valueIn(most.object.Node).Text()
		return w
	}
	if least, hasMin := kube.ParseAmount(change.Resource, beside("min").Old); hasMin && least > change.New {
		return nil, &patch.UnpatchableError{Obstacle: patch.Overridden, Name: most.Name, Others: []string{"a min that is above the new value"}}
	}
	restores := p.Reverts && len(p.Earlier) > 0 && slices.Contains(p.Changes, change)
	if present, _ := kube.ParseAmount(change.Resource, most.Old); !restores && present < change.New {
		pinned := beside("default")
		if change.Rule == kube.PodMax || pinned.Old != "" {
			return nil, nil
		}
		// Raising the max would otherwise also raise the size of every container that sets none.
		pinned.Name += "(so that it does not follow max)"
		pinned.New = most.Old
		return []wish{pinned}, nil
	}
	var wishes []wish
	for _, field := range []string{"default", "defaultRequest"} {
		if w, isNeeded := p.fitted(change, beside(field)); isNeeded {
			wishes = append(wishes, w)
		}
	}
	return wishes, nil
}

// fitted takes back what the earlier patch did to a default, or else keeps it within the new max.
func (p Plan) fitted(change quota.Change, w wish) (wish, bool) {
	for _, e := range p.Earlier {
		if strings.HasPrefix(e.Name, w.Name) && e.New == w.Old {
			w.Name += "(as it was before)"
			w.New = e.Old
			return w, true
		}
	}
	value, isSet := kube.ParseAmount(change.Resource, w.Old)
	w.Name += "(which may not be above max)"
	w.New = change.Resource.Unit().Literal(change.New)
	return w, isSet && value > change.New
}

// isSameAmount takes 8192Mi for 8Gi. Two texts that are no amounts must be equal.
func (l line) isSameAmount(a, b string) bool {
	x, isAmount := kube.ParseAmount(l.resource, a)
	y, isAmountToo := kube.ParseAmount(l.resource, b)
	return a == b || isAmount && isAmountToo && x == y
}

// quotaManifest is a ResourceQuota with the new values of some changes, which are all to that one.
func quotaManifest(changes []quota.Change) patch.Value {
	var hard []patch.Field
	for _, c := range changes {
		hard = append(hard, patch.Field{Key: string(c.Resource), Value: patch.Literal(c.Resource.Unit().Literal(c.New))})
	}
	return patch.Mapping(
		patch.Field{Key: "apiVersion", Value: patch.String("v1")},
		patch.Field{Key: "kind", Value: patch.String(quotaKind)},
		patch.Field{Key: "metadata", Value: patch.Mapping(
			patch.Field{Key: "name", Value: patch.String(changes[0].Name)},
			patch.Field{Key: "namespace", Value: patch.String(string(changes[0].Scope))},
		)},
		patch.Field{Key: "spec", Value: patch.Mapping(patch.Field{Key: "hard", Value: patch.Mapping(hard...)})},
	)
}

// QuotaManifest writes the ResourceQuota that some changes make, which are all to that one.
func QuotaManifest(changes []quota.Change) string { return patch.Document(quotaManifest(changes)) }
