package condor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// The limits that the negotiator keeps. A Check's Name is the group, the user or the limit.
const (
	GroupQuota  quota.Rule = "group-quota"
	UserCeiling quota.Rule = "ceiling"
	Concurrency quota.Rule = "concurrency-limit"
)

const noGroup quota.Scope = "<none>"

// Surplus is what a group may have beyond its quota.
type Surplus string

// The policies.
const (
	NoSurplus Surplus = "no"
	Borrows   Surplus = "borrows" // what its siblings and its parent leave unused
	Regroups  Surplus = "regroup" // whatever is left after all groups have been served
)

func surplusOf(policy string) Surplus {
	switch strings.ToLower(policy) {
	case "regroup":
		return Regroups
	case "byquota", "yes":
		return Borrows
	default:
		return NoSurplus
	}
}

// Group is an accounting group. Its amounts are in cores, or whatever SLOT_WEIGHT counts.
type Group struct {
	Name           quota.Scope
	Quota, Subtree quota.Amount // its own, and with its subgroups'
	Used, Waiting  quota.Amount // by its own jobs
	Surplus        Surplus
}

// Starving reports whether it has jobs waiting while it uses under half of its quota.
func (g Group) Starving() bool { return g.Waiting > 0 && 2*g.Used < g.Quota }

// AsksWithinQuota reports whether all that it runs and has waiting is within its quota, so that more could not help.
func (g Group) AsksWithinQuota() bool { return g.Used+g.Waiting <= g.Quota }

func (p *Pool) group(name quota.Scope) *Group {
	i := slices.IndexFunc(p.groups, func(g Group) bool { return strings.EqualFold(string(g.Name), string(name)) })
	if i >= 0 {
		return &p.groups[i]
	}
	return nil
}

// HasAccounts reports whether the negotiator's accounts were seen. Without them, no job has a Group.
func (p *Pool) HasAccounts() bool { return len(p.ads.accounts) > 0 }

// ScopeOf is an account's group, or else the account.
func (p *Pool) ScopeOf(account quota.Scope) quota.Scope { return cmp.Or(p.groupOf(account), account) }

// groupOf is the innermost group that a dotted name is in. For a group's name, that is its parent.
func (p *Pool) groupOf(name quota.Scope) quota.Scope {
	for dot := strings.LastIndex(string(name), "."); dot > 0; dot = strings.LastIndex(string(name[:dot]), ".") {
		g := p.group(name[:dot])
		if g != nil {
			return g.Name
		}
	}
	return ""
}

// subtree adds up a group with its subgroups.
func (p *Pool) subtree(g Group) Group {
	whole := g
	for _, other := range p.groups {
		if strings.HasPrefix(strings.ToLower(string(other.Name)), strings.ToLower(string(g.Name))+".") {
			whole.Used += other.Used
			whole.Waiting += other.Waiting
		}
	}
	whole.Quota = g.Subtree
	return whole
}

// groupChecks has the quota of the first group, from the job's own upwards, that may not borrow. The negotiator makes a
// match of any size while a whole core of that is left.
func (r *reading) groupChecks(j *Job) (checks []quota.Check) {
	a := r.accounts[j.Account]
	if a.ceiling > 0 {
		checks = append(checks, coresCheck(UserCeiling, j.Account, amountOf(quota.CPU, a.ceiling), a.used))
	}
	own := r.group(j.Group)
	if own == nil || own.Surplus == Regroups {
		return checks
	}
	check := coresCheck(GroupQuota, own.Name, own.Quota, own.Used)
	for g := own; !check.Passes(); g = r.group(r.groupOf(g.Name)) {
		if g == nil { // at the top, only room is lacking
			return checks
		}
		whole := r.subtree(*g)
		check.Name = string(g.Name)
		check.Limit = whole.Quota
		check.Used = whole.Used
		if g.Surplus == NoSurplus {
			break
		}
	}
	return append(checks, check)
}

// coresCheck asks whether a user or a group has one more core left.
func coresCheck(rule quota.Rule, name quota.Scope, limit, used quota.Amount) quota.Check {
	return quota.Check{Cause: quota.OverQuota, Rule: rule, Name: string(name), Resource: quota.CPU, Asked: quota.Core, Limit: limit, Used: used}
}

// priorityOf is lower for a better one. Someone whom the negotiator has not met has that of a newcomer.
func (p *Pool) priorityOf(name quota.Scope) float64 {
	a, known := p.accounts[name]
	if known {
		return a.priority
	}
	factor, _ := p.config.number(defaultFactor)
	return factor / 2
}

// servedBefore goes by each group's use against its quota, and within a group by priority.
func (p *Pool) servedBefore(a, b quota.Scope) bool {
	fullness := func(name quota.Scope) float64 {
		g := p.group(p.groupOf(name))
		if g != nil && g.Quota > 0 {
			return float64(g.Used) / float64(g.Quota)
		}
		return 1e38
	}
	return cmp.Or(cmp.Compare(fullness(a), fullness(b)), cmp.Compare(p.priorityOf(a), p.priorityOf(b))) < 0
}
