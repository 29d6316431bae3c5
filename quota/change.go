package quota

import (
	"cmp"
	"slices"
	"strings"
)

// ChangeKind is the sort of limit that a Change moves.
type ChangeKind string

// The kinds of change.
const (
	PoolCap     ChangeKind = "pool-cap"     // the most that a pool may run
	TotalQuota  ChangeKind = "total-quota"  // what a scope's jobs may hold together
	JobCap      ChangeKind = "job-cap"      // the most for one job
	CloudQuota  ChangeKind = "cloud-quota"  // granted by a provider, so held in no file
	Setting     ChangeKind = "setting"      // of a scheduler, by its name
	NamedLimit  ChangeKind = "named-limit"  // one of a scheduler's many kinds, whose own name for it is the Rule
	MachineSize ChangeKind = "machine-size" // what the largest machine offers to jobs
)

// Change moves one limit.
type Change struct {
	Kind     ChangeKind `json:"kind"`
	Scope    Scope      `json:"scope"`
	Name     string     `json:"name,omitempty"` // the object or region that holds the limit
	Rule     Rule       `json:"rule,omitempty"`
	Resource Resource   `json:"resource,omitempty"`
	Old      Amount     `json:"old"`
	New      Amount     `json:"new"`
	// From and To are a Setting's text. From is empty if it is not set.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// NoLimit is the Old of a change that sets a limit where there was none, and the New of one that takes it away.
const NoLimit = MaxAmount

// Reversed is the change that takes this one back.
func (c Change) Reversed() Change {
	c.Old, c.New = c.New, c.Old
	c.From, c.To = c.To, c.From
	return c
}

// Raises reports whether the new amount is above the old one. Taking a limit away does.
func (c Change) Raises() bool { return c.New > c.Old }

// Lowers reports whether the new amount is below the old one. A first limit is.
func (c Change) Lowers() bool { return c.New < c.Old }

// LimitLiteral writes a limit exactly, as a setting, and NoLimit as "none".
func (r Resource) LimitLiteral(a Amount) string {
	if a == NoLimit {
		return "none"
	}
	return r.Unit().Literal(a)
}

// Target identifies the limit. Two changes with one target conflict.
func (c Change) Target() string {
	return strings.Join([]string{string(c.Kind), string(c.Scope), c.Name, string(c.Rule), string(c.Resource)}, "|")
}

// MetBy reports whether a limit of this value has gone at least as far as the change.
func (c Change) MetBy(value Amount) bool {
	if c.New < c.Old {
		return value <= c.New
	}
	return value >= c.New
}

// Raise returns the changes that let this many copies of a job through every cap and quota at once. It rounds up to
// whole GiB and cores, and lowers nothing.
func Raise(scope Scope, checks []Check, copies Amount) []Change {
	var changes []Change
	for _, c := range checks {
		change := Change{Scope: scope, Name: c.Name, Rule: c.Rule, Resource: c.Resource, Old: c.Limit}
		switch {
		case c.Test != AtMost || c.Asked == 0:
			continue
		case c.Cause == OverJobCap:
			change.Kind = JobCap
			change.New = c.Asked
		case c.Cause == OverQuota:
			change.Kind = TotalQuota
			change.New = c.Used.Plus(c.Asked.Times(copies))
		}
		if change.New > change.Old && change.Kind != "" {
			change.New = change.New.RoundUp(c.Resource.Unit().Whole())
			changes = append(changes, change)
		}
	}
	return Merge(changes)
}

// Merge sorts changes by their target, and keeps the highest for each.
func Merge(changes []Change) []Change {
	changes = slices.SortedFunc(slices.Values(changes), func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Target(), b.Target()), cmp.Compare(b.New, a.New))
	})
	return slices.CompactFunc(changes, func(a, b Change) bool { return a.Target() == b.Target() })
}

// Override is Merge, but where both lists have a change to one limit, that of the second counts.
func Override(changes, stronger []Change) []Change {
	replaced := ByTarget(stronger)
	kept := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool {
		_, isReplaced := replaced[c.Target()]
		return isReplaced
	})
	return Merge(append(kept, stronger...))
}

// Without returns the changes that are not among the others.
func Without(changes, others []Change) []Change {
	isOther := make(map[Change]bool, len(others))
	for _, c := range others {
		isOther[c] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return isOther[c] })
}

// ByTarget indexes changes by their Target.
func ByTarget(changes []Change) map[string]Change {
	index := make(map[string]Change, len(changes))
	for _, c := range changes {
		index[c.Target()] = c
	}
	return index
}

// With returns a copy of the trial in which the caps and quotas have changed, to try a remedy before offering it.
func (t Trial) With(changes []Change) Trial {
	t.Checks = slices.Clone(t.Checks)
	for i, c := range t.Checks {
		for _, change := range changes {
			if change.moves(c) {
				t.Checks[i].Limit = change.New
			}
		}
	}
	return t
}

// moves reports whether the change is to the limit of a check.
func (c Change) moves(check Check) bool {
	sameKind := check.Cause == OverJobCap && c.Kind == JobCap || check.Cause == OverQuota && c.Kind == TotalQuota
	sameLimit := check.Name == c.Name && check.Rule == c.Rule && check.Resource == c.Resource
	return sameKind && sameLimit && check.Test == AtMost
}

// Capacity adds up r over the machines that the job could ever use, to measure a raise against.
func (t Trial) Capacity(r Resource) Amount {
	var sum Amount
	for _, m := range t.Machines {
		if m.Bar == nil || !m.Bar.Lasting {
			sum = sum.Plus(m.Size[r])
		}
	}
	return sum
}
