package condor

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// The remedies for the limits that the negotiator keeps.

const (
	staticQuota  Knob = "GROUP_QUOTA"
	dynamicQuota Knob = "GROUP_QUOTA_DYNAMIC"
)

// Grant is a group's quota before and after a move.
type Grant struct {
	Group            quota.Scope
	Old, New, Wanted quota.Amount
}

// moveQuota gives a group what it asks for, or a number of cores: from what nobody has been given, from what
// nobody above its parent has been given, and then from what its siblings leave unused, up to half of each one's, as they may be idle only today. Only a number that was asked for
// takes more. The sum never ends above their parent's, although HTCondor would allow that.
func (r *reading) moveQuota(name, asker quota.Scope, cores quota.Amount) (Remedy, bool) {
	group := r.group(name)
	total, _ := r.weight()
	var kept quota.Amount
	parent := r.group(r.groupOf(name))
	if parent != nil {
		total = parent.Subtree
		kept = min(parent.Used+parent.Waiting, parent.Quota)
	}
	// Whole cores, or ten-thousandths of the parent.
	knob := staticQuota
	parts := 1.0
	perCore := 1.0
	if !r.config.has(staticQuota.of(group.Name)) && r.config.has(dynamicQuota.of(group.Name)) {
		knob = dynamicQuota
		parts = 10_000
		perCore = parts / (float64(total) / float64(quota.Core))
	}
	units := func(a quota.Amount) float64 { return math.Ceil(float64(a)/float64(quota.Core)*perCore - 1e-9) }
	type part struct {
		Group
		old, now float64
	}
	own := part{Group: r.subtree(*group)}
	free := math.Floor(float64(total)/float64(quota.Core)*perCore+1e-9) - units(kept)
	var others []part
	for _, g := range r.groups {
		if r.groupOf(g.Name) != r.groupOf(name) {
			continue
		}
		value, isSet := r.config.number(knob.of(g.Name))
		mixesKinds := !isSet && g.Subtree > 0 // static and dynamic quotas among siblings
		if mixesKinds || total == 0 || !isPlainName(string(g.Name)) {
			return Remedy{}, false
		}
		value = math.Round(value * parts)
		free -= value
		if g.Name == group.Name {
			own.old = value
		} else {
			others = append(others, part{r.subtree(g), value, value})
		}
	}
	wanted := cmp.Or(cores, max(own.Used+own.Waiting, own.Used+quota.Core))
	lack := units(wanted) - own.old - free
	var above []Grant
	if knob == staticQuota && parent != nil && lack > 0 {
		above = r.growth(*parent, amountOf(quota.CPU, lack))
	}
	if len(above) > 0 {
		gained := units(above[0].New - above[0].Old)
		lack -= gained
		free += gained
	}
	// Each floor is what a sibling keeps in one round of taking.
	useOrHalf := func(p part) float64 { return max(units(max(p.Used+p.Waiting, quota.Core)), math.Ceil(p.old/2)) }
	oneCore := func(part) float64 { return units(quota.Core) }
	floors := []func(part) float64{useOrHalf}
	if cores > 0 {
		floors = append(floors, oneCore)
	}
	for _, floor := range floors {
		slices.SortStableFunc(others, func(a, b part) int { return cmp.Compare(b.now-floor(b), a.now-floor(a)) })
		for i := range others {
			taken := max(min(lack, others[i].now-floor(others[i])), 0)
			others[i].now -= taken
			lack -= taken
			free += taken
		}
	}
	own.now = own.old + free + min(lack, 0)
	remedy := Remedy{Kind: MoveQuota}
	after := *r.Pool
	after.groups = slices.Clone(r.groups)
	for _, p := range append([]part{own}, others...) {
		if p.now != p.old {
			g := after.group(p.Name)
			grant := Grant{p.Name, p.Quota, amountOf(quota.CPU, p.now/perCore), p.Used + p.Waiting}
			g.Quota = max(g.Quota+grant.New-g.Subtree, 0)
			g.Subtree = grant.New
			remedy.Changes = append(remedy.Changes, r.config.setNumber(knob.of(p.Name), p.now/parts)...)
			remedy.Grants = append(remedy.Grants, grant)
		}
	}
	for _, grant := range above {
		after.group(grant.Group).Subtree = grant.New
		remedy.Changes = append(remedy.Changes, r.config.setNumber(staticQuota.of(grant.Group), units(grant.New))...)
		remedy.Grants = append(remedy.Grants, grant)
	}
	remedy.checks = after.read().groupChecks(&Job{Group: asker})
	return remedy, own.now > own.old && (cores == 0 || lack <= 0)
}

// growth raises a group's static quota by up to some cores that nobody has been given, and those of the groups above it
// as far as that needs. The group's own grant comes first, and there is none if it cannot grow.
func (r *reading) growth(group Group, wanted quota.Amount) []Grant {
	free, _ := r.weight()
	parent := r.group(r.groupOf(group.Name))
	if parent != nil {
		free = parent.Subtree - min(parent.Used+parent.Waiting, parent.Quota)
	}
	for _, g := range r.groups {
		if r.groupOf(g.Name) != r.groupOf(group.Name) {
			continue
		}
		// A quota that is dynamic, or has been scaled down, would move with the others.
		if value, _ := r.config.number(staticQuota.of(g.Name)); amountOf(quota.CPU, value) != g.Subtree || !isPlainName(string(g.Name)) {
			return nil
		}
		free -= g.Subtree
	}
	free = free / quota.Core * quota.Core
	var above []Grant
	if parent != nil && free < wanted {
		above = r.growth(*parent, wanted-free)
	}
	if len(above) > 0 {
		free += above[0].New - above[0].Old
	}
	if free <= 0 {
		return nil
	}
	whole := r.subtree(group)
	return append([]Grant{{group.Name, group.Subtree, group.Subtree + min(free, wanted), whole.Used + whole.Waiting}}, above...)
}

// SampleRaises has a small raise of each group's quota, with which a repository can be tried.
func (p *Pool) SampleRaises() (changes []quota.Change) {
	for _, g := range p.groups {
		for knob, step := range map[Knob]float64{staticQuota.of(g.Name): 1, dynamicQuota.of(g.Name): 0.01} {
			value, isSet := p.config.number(knob)
			for _, change := range p.config.setNumber(knob, math.Round(1e4*(value+step))/1e4) {
				change.Scope = g.Name
				if isSet {
					changes = append(changes, change)
				}
			}
		}
	}
	return quota.Merge(changes)
}

// lend lets a group borrow what others leave unused.
func (r *reading) lend(name, asker quota.Scope) (Remedy, bool) {
	after := *r.Pool
	after.groups = slices.Clone(r.groups)
	after.group(name).Surplus = Borrows
	knob := acceptSurplus.of(name)
	remedy := Remedy{Kind: Lend, Changes: r.config.set(knob, "true"), checks: after.read().groupChecks(&Job{Group: asker})}
	stillFails := slices.ContainsFunc(remedy.checks, func(c quota.Check) bool { return !c.Passes() })
	return remedy, isPlainName(string(knob)) && len(remedy.Changes) > 0 && !stillFails
}

// ownLimit finds HTCondor's own settings whose names end as a concurrency limit's does.
var ownLimit = regexp.MustCompile(`CGROUP|MEMORY|(?:^|[._])(?:MAX|TIME|SIZE|RATE)_`)

// raiseLimit makes room for all the jobs that wait for a concurrency limit, unless it is given a value. A job's owner
// chooses the name, so it must be one that the site has set.
func (r *reading) raiseLimit(c quota.Check, value quota.Amount) (Remedy, bool) {
	knob := limitKnobs(c.Name)[0]
	waiting := amountOf("", r.unitsOf(c.Name, func(j *Job) bool { return j.Status == Idle }))
	value = cmp.Or(value, c.Used+max(waiting, c.Asked))
	raised := c
	raised.Limit = value
	remedy := Remedy{Kind: RaiseLimit, Changes: r.config.setNumber(knob, float64(value)), checks: []quota.Check{raised}}
	setBySite := r.config.has(knob) && !ownLimit.MatchString(string(knob))
	return remedy, setBySite && c.Test == quota.AtMost && value > c.Limit
}
