package condor

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// A group's quota or a concurrency limit that is set outright, whether or not a job waits.

// Impact is how a setting's new value compares with the use of what it limits.
type Impact struct {
	Group         quota.Scope // empty for a concurrency limit
	Limit         string      // the name of that
	Old, New      quota.Amount
	Used, Waiting quota.Amount
	Borrows       bool // the group may go above its quota where others leave room
}

// ImpactOf is false for a setting that is no quota or limit, and for a group that the pool does not show.
func (p *Pool) ImpactOf(change quota.Change) (Impact, bool) {
	knob := Knob(change.Name).key()
	from, _ := numberIn(change.From)
	to, isNumber := numberIn(change.To)
	for _, g := range p.groups {
		whole := p.subtree(g)
		impact := Impact{Group: g.Name, Used: whole.Used, Waiting: whole.Waiting, Borrows: g.Surplus != NoSurplus}
		perUnit := float64(quota.Core)
		switch knob {
		case staticQuota.of(g.Name).key():
		case dynamicQuota.of(g.Name).key():
			perUnit = float64(p.parentCores(g.Name))
		case acceptSurplus.of(g.Name).key():
			// Without surplus, its quota is what holds it.
			impact.Old, impact.New, impact.Borrows = quota.NoLimit, whole.Quota, false
			return impact, to == 0 && g.Surplus != Regroups && (isNumber || !p.config.isOn(acceptSurplus))
		default:
			continue
		}
		impact.Old, impact.New = quota.Amount(math.Round(from*perUnit)), quota.Amount(math.Round(to*perUnit))
		return impact, isNumber || change.To == ""
	}
	name, isLimit := strings.CutSuffix(strings.ToLower(string(knob)), "_limit")
	if !isLimit || !isNumber {
		return Impact{}, false
	}
	used, waiting := p.read().demandFor(name)
	return Impact{Limit: name, Old: amountOf("", from), New: amountOf("", to), Used: used, Waiting: waiting}, true
}

// parentCores is what a group's dynamic quota is a share of.
func (p *Pool) parentCores(name quota.Scope) quota.Amount {
	if parent := p.group(p.groupOf(name)); parent != nil {
		return parent.Subtree
	}
	total, _ := p.weight()
	return total
}

// LowerQuota is empty unless the cores are below the group's quota. What it gives up goes to nobody in particular.
func (p *Pool) LowerQuota(name quota.Scope, cores quota.Amount) ([]quota.Change, error) {
	g := p.group(name)
	if g == nil || cores >= g.Subtree || !isPlainName(string(name)) {
		return nil, nil
	}
	if cores%quota.Core != 0 {
		return nil, fmt.Errorf("a group's quota is in whole cores; write cores=%d", cores.RoundUp(quota.Core)/quota.Core)
	}
	var promised float64
	for _, child := range p.groups {
		if p.groupOf(child.Name) == g.Name {
			own, _ := p.config.number(staticQuota.of(child.Name))
			promised += own
		}
	}
	switch {
	case promised > float64(cores/quota.Core):
		return nil, fmt.Errorf("the subgroups of %s have %g cores between them, which HTCondor would scale down; lower theirs first", name, promised)
	case p.config.has(staticQuota.of(g.Name)):
		return p.config.setNumber(staticQuota.of(g.Name), float64(cores/quota.Core)), nil
	case p.config.has(dynamicQuota.of(g.Name)) && p.parentCores(g.Name) > 0:
		const parts = 10_000
		share := math.Ceil(parts*float64(cores)/float64(p.parentCores(g.Name))-1e-9) / parts
		return p.config.setNumber(dynamicQuota.of(g.Name), share), nil
	default:
		return nil, fmt.Errorf("the data does not show the setting that gives %s its quota; save the pool again with its configuration", name)
	}
}

// RaiseQuota gives a group more cores, from what nobody has been given and then from its siblings. It is false if that
// is no raise, or cannot be done.
func (p *Pool) RaiseQuota(name quota.Scope, cores quota.Amount) (Remedy, bool) {
	if p.group(name) == nil {
		return Remedy{}, false
	}
	return p.read().moveQuota(name, name, cores)
}

// LimitsOf lists the concurrency limits that some jobs name, and that the site has given a setting of their own.
func (p *Pool) LimitsOf(jobs []*Job) []string {
	r := p.read()
	var names []string
	for _, j := range jobs {
		for name := range limitsIn(r.text("ConcurrencyLimits", j.ad)) {
			knob := limitKnobs(name)[0]
			if p.config.has(knob) && !ownLimit.MatchString(string(knob)) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// SetLimit is empty if the concurrency limit has that value already.
func (p *Pool) SetLimit(name string, value quota.Amount) []quota.Change {
	return p.config.setNumber(limitKnobs(name)[0], float64(value))
}

// LimitNames lists the concurrency limits that the configuration sets.
func (c Config) LimitNames() []string {
	var names []string
	for knob := range c.knobs {
		name, isLimit := strings.CutSuffix(strings.ToLower(string(knob)), "_limit")
		if isLimit && !ownLimit.MatchString(string(knob)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
