package taskcluster

import (
	"slices"
	"strconv"
	"strings"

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
	isAskedFor := map[quota.Scope]bool{}
	for _, change := range changes {
		isAskedFor[change.Scope] = true
	}
	wanted := map[quota.Scope]quota.Amount{}
	for _, p := range before {
		wanted[p.id] = p.max
		if isAskedFor[p.id] && p.hasUnsureCap() {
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
	pools, err := c.writeCaps(file, before, wanted)
	if err != nil {
		return nil, err
	}
	var changed []pool
	for i, p := range pools {
		if p.max != before[i].max {
			changed = append(changed, p)
		}
	}
	tieToIDs(file, changed)
	return edits, nil
}

// writeCaps edits the file until every pool resolves to its wanted cap, and returns them as they then are. A round
// edits all of the shared numbers at once. A pool that it puts under a new switch may need another.
func (c *Config) writeCaps(file *patch.File, before []pool, wanted map[quota.Scope]quota.Amount) ([]pool, error) {
	shared := &patch.UnpatchableError{Obstacle: patch.Shared, Name: "maxCapacity"}
	pools := before
	// Each round settles one more pool at least, and may upset none.
	for range len(before) + 1 {
		for i, p := range pools {
			isUpset := p.max != wanted[p.id] && before[i].max == wanted[p.id]
			if isUpset {
				return nil, shared
			}
		}
		var writes []patch.Write
		for _, sharers := range bySharedNumber(pools) {
			more, err := capWrites(file, sharers, wanted)
			if err != nil {
				return nil, err
			}
			writes = append(writes, more...)
		}
		if len(writes) == 0 {
			return pools, nil
		}
		if err := file.SetAll(writes); err != nil {
			return nil, err
		}
		var err error
		pools, err = expand(file.Root(), c.environment)
		if err != nil {
			return nil, shared
		}
	}
	return nil, shared
}

// bySharedNumber groups the pools whose cap is at one path, in the file's order.
func bySharedNumber(pools []pool) [][]pool {
	var groups [][]pool
	index := map[string]int{}
	for _, p := range pools {
		path := strings.Join(p.capPath, "\x00")
		i, seen := index[path]
		if !seen {
			i = len(groups)
			index[path] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], p)
	}
	return groups
}

// tieToIDs has each pool's hunk reach its pool_id, and the variants that fill that in.
func tieToIDs(file *patch.File, pools []pool) {
	type given struct {
		entry, attribute string
		value            *patch.Node
	}
	givenBy := map[given][]int{}
	for i, entry := range file.Root().Get("0", "pools").Items() {
		for j, variant := range entry.Get("variants").Items() {
			for _, attribute := range variant.Keys() {
				key := given{strconv.Itoa(i), attribute, variant.Get(attribute)}
				givenBy[key] = append(givenBy[key], j)
			}
		}
	}
	tied := map[given]bool{}
	for _, p := range pools {
		entry := slices.Clip(p.capPath[:3])
		file.Tie(p.capPath, append(entry, "pool_id"))
		for _, attribute := range p.named {
			key := given{entry[2], attribute, p.attributes[attribute]}
			if tied[key] { // the hunk reaches from there to the pool_id already
				continue
			}
			tied[key] = true
			for _, variant := range givenBy[key] {
				file.Tie(p.capPath, append(entry, "variants", strconv.Itoa(variant), attribute))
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

// capWrites changes the number that some pools share. Those that want another value than the rest are taken out first.
func capWrites(file *patch.File, sharers []pool, wanted map[quota.Scope]quota.Amount) ([]patch.Write, error) {
	wanting := map[quota.Amount]int{} // how many of those that still read the number want each value
	for _, p := range sharers {
		wanting[wanted[p.id]]++
	}
	left := len(sharers)
	path := sharers[0].capPath
	cases := path[:max(len(path)-1, 0)]
	attribute := switchAbove(file, cases)
	byValue := map[string][]pool{}
	for _, p := range sharers {
		value := p.attributes[attribute]
		if value.Scalar() {
			byValue[value.Text()] = append(byValue[value.Text()], p)
		}
	}
	var writes []patch.Write
	hasNewKey := map[string]bool{}
	for _, p := range sharers {
		own := p.attributes[attribute]
		if p.max == wanted[p.id] || own.Scalar() && hasNewKey[own.Text()] {
			continue
		}
		if path == nil {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: string(p.id)}
		}
		if wanting[wanted[p.id]] == left {
			return append(writes, patch.Write{Path: path, Value: capValue(wanted[p.id])}), nil
		}
		canAddKey := attribute != "" && own.Scalar() && file.Root().Get(cases...).Get(own.Text()) == nil
		if !canAddKey && len(writes) > 0 { // the next round sees who is left
			return writes, nil
		}
		if !canAddKey {
			value, err := ownValue(p, sharers, wanted)
			return []patch.Write{{Path: path, Value: value}}, err
		}
		// An exact key beats patterns and the default, so one added to the innermost switch takes its pools out of them.
		taken := byValue[own.Text()]
		value, err := ownValue(p, taken, wanted)
		if err != nil {
			return nil, err
		}
		writes = append(writes, patch.Write{Path: append(slices.Clone(cases), own.Text()), Value: value, Place: patch.First})
		hasNewKey[own.Text()] = true
		left -= len(taken)
		for _, other := range taken {
			wanting[wanted[other.id]]--
		}
	}
	return writes, nil
}

func capValue(a quota.Amount) patch.Value { return patch.Literal(quota.Count.Literal(a)) }

// ownValue gives a pool its new cap, and leaves the old one to those of the sharers that must not get it.
func ownValue(p pool, sharers []pool, wanted map[quota.Scope]quota.Amount) (patch.Value, error) {
	others := slices.DeleteFunc(slices.Clone(sharers), func(o pool) bool { return wanted[o.id] == wanted[p.id] })
	value, ok := singleOut(p, others, capValue(wanted[p.id]), capValue(p.max))
	if !ok {
		return value, &patch.UnpatchableError{Obstacle: patch.Shared, Name: string(p.id)}
	}
	return value, nil
}

// switchAbove gives the attribute of the switch whose cases a path leads to, or "" if it leads to none.
func switchAbove(file *patch.File, cases []string) string {
	if len(cases) <= 2 {
		return ""
	}
	attribute, isSwitch := switchOn(file.Root().Get(cases[:len(cases)-1]...))
	if !isSwitch {
		return ""
	}
	return attribute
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
