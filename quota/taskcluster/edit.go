package taskcluster

import (
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// SetCaps edits maxCapacity in worker-pools.yml. Where pools share the number, the ones that change get a key or a
// switch of their own. The result is resolved again, to check that no other pool changed.
func (c *Config) SetCaps(file *patch.File, changes []quota.Change) ([]patch.Edit, error) {
	before, err := expand(file.Root(), c.environment)
	if err != nil {
		return nil, err
	}
	wanted := map[quota.Scope]quota.Amount{}
	for _, p := range before {
		wanted[p.id] = p.max
		isAskedFor := slices.ContainsFunc(changes, func(change quota.Change) bool { return change.Scope == p.id })
		if isAskedFor && p.hasUnsureCap() {
			return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: "maxCapacity of " + string(p.id)}
		}
	}
	var edits []patch.Edit
	for _, change := range changes {
		old, exists := wanted[change.Scope]
		if !exists {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: string(change.Scope)}
		}
		wanted[change.Scope] = change.New
		if old != change.New {
			edits = append(edits, patch.Edit{Name: string(change.Scope), Old: quota.Count.Literal(old), New: quota.Count.Literal(change.New)})
		}
	}
	// Each round settles one more pool at least, and may upset none.
	for range len(edits) + 1 {
		pools, err := expand(file.Root(), c.environment)
		if err != nil {
			break
		}
		next := slices.IndexFunc(pools, func(p pool) bool { return p.max != wanted[p.id] })
		if next < 0 {
			for i, p := range pools {
				if p.max != before[i].max {
					tieToID(file, p)
				}
			}
			return edits, nil
		}
		if before[next].max == wanted[pools[next].id] {
			break
		}
		if err := setCap(file, pools[next], pools, wanted); err != nil {
			return nil, err
		}
	}
	return nil, &patch.UnpatchableError{Obstacle: patch.Shared, Name: "maxCapacity"}
}

// tieToID has a pool's hunk reach its pool_id, and the variants that fill that in.
func tieToID(file *patch.File, p pool) {
	entry := slices.Clip(p.capPath[:3])
	file.Tie(p.capPath, append(entry, "pool_id"))
	for _, attribute := range p.named {
		for i, variant := range file.Root().Get(entry...).Get("variants").Items() {
			if variant.Get(attribute) == p.attributes[attribute] {
				file.Tie(p.capPath, append(entry, "variants", strconv.Itoa(i), attribute))
			}
		}
	}
}

// CapsIn gives the maxCapacity of every pool of a file, except those that depend on the environment.
func CapsIn(file *patch.File) (map[quota.Scope]quota.Amount, error) {
	pools, err := expand(file.Root(), "")
	caps := map[quota.Scope]quota.Amount{}
	for _, p := range pools {
		if !p.hasUnsureCap() {
			caps[p.id] = p.max
		}
	}
	return caps, err
}

func setCap(file *patch.File, p pool, pools []pool, wanted map[quota.Scope]quota.Amount) error {
	if p.capPath == nil {
		return &patch.UnpatchableError{Obstacle: patch.Absent, Name: string(p.id)}
	}
	value := patch.Literal(quota.Count.Literal(wanted[p.id]))
	// Those that read the same scalar, and must not get the new value.
	others := slices.DeleteFunc(slices.Clone(pools), func(o pool) bool {
		return !slices.Equal(o.capPath, p.capPath) || wanted[o.id] == wanted[p.id]
	})
	if len(others) == 0 {
		return file.Set(p.capPath, value, patch.Last)
	}
	path := p.capPath
	place := patch.Last
	// An exact key beats patterns and the default, so one added to the innermost switch takes its pools out of them.
	cases := path[:len(path)-1]
	attribute, canAdd := canAddKey(file, p, cases)
	if canAdd {
		path = append(slices.Clone(cases), p.attributes[attribute].Text())
		place = patch.First
		others = alike(p, others, attribute)
	}
	value, ok := singleOut(p, others, value, patch.Literal(quota.Count.Literal(p.max)))
	if !ok {
		return &patch.UnpatchableError{Obstacle: patch.Shared, Name: string(p.id)}
	}
	return file.Set(path, value, place)
}

// canAddKey reports whether a path leads to the cases of a switch that has no key for the pool's own value.
func canAddKey(file *patch.File, p pool, cases []string) (attribute string, can bool) {
	if len(cases) <= 2 {
		return "", false
	}
	attribute, isSwitch := switchOn(file.Root().Get(cases[:len(cases)-1]...))
	if !isSwitch {
		return "", false
	}
	own := p.attributes[attribute]
	return attribute, own.Scalar() && file.Root().Get(cases...).Get(own.Text()) == nil
}

// alike keeps the pools that a switch on the attribute would send the same way as p.
func alike(p pool, others []pool, attribute string) []pool {
	return slices.DeleteFunc(slices.Clone(others), func(o pool) bool {
		value := o.attributes[attribute]
		return !value.Scalar() || value.Text() != p.attributes[attribute].Text()
	})
}

// singleOut nests switches until only p reaches the new value, and all the others the old one.
func singleOut(p pool, others []pool, value, old patch.Value) (patch.Value, bool) {
	if len(others) == 0 {
		return value, true
	}
	best := ""
	left := others
	for _, attribute := range p.named {
		own := p.attributes[attribute]
		rest := alike(p, others, attribute)
		if own.Scalar() && own.Text() != defaultKey && len(rest) < len(left) {
			best = attribute
			left = rest
		}
	}
	if best == "" {
		return value, false
	}
	inner, ok := singleOut(p, left, value, old)
	cases := patch.Mapping(patch.Field{Key: p.attributes[best].Text(), Value: inner}, patch.Field{Key: defaultKey, Value: old})
	return patch.Mapping(patch.Field{Key: "by-" + best, Value: cases}), ok
}
