package condor

import (
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// LimitUses lists each group's cores, with its subgroups counted in. It is empty unless the negotiator and every queue
// were read.
func (p *Pool) LimitUses() []quota.LimitUse {
	if p.NoNegotiator || p.QueueMissing {
		return nil
	}
	var uses []quota.LimitUse
	for _, g := range p.groups {
		whole := p.subtree(g)
		if whole.Quota == 0 {
			continue
		}
		uses = append(uses, quota.LimitUse{
			LimitID: quota.LimitID{Scope: g.Name, Resource: quota.CPU},
			Limit:   whole.Quota, Used: whole.Used, Waiting: whole.Waiting, Borrows: g.Surplus != NoSurplus,
			Least: g.Subtree - g.Quota, // what its subgroups have been given
		})
	}
	return uses
}

// LimitID names a concurrency limit by its setting. It is the whole pool's, and so has no scope.
func LimitID(name string) quota.LimitID {
	return quota.LimitID{Resource: quota.Resource(strings.ToUpper(name) + "_LIMIT")}
}

// ConcurrencyUses lists the concurrency limits that jobs name and that have a setting of their own. It is empty unless
// every queue was read.
func (p *Pool) ConcurrencyUses() []quota.LimitUse {
	if p.QueueMissing {
		return nil
	}
	r := p.read()
	var uses []quota.LimitUse
	for _, name := range p.LimitsOf(p.jobs) {
		limit, isNumber := p.config.number(limitKnobs(name)[0])
		if isNumber {
			used, waiting := r.demandFor(name)
			uses = append(uses, quota.LimitUse{LimitID: LimitID(name), Limit: amountOf("", limit), Used: used, Waiting: waiting})
		}
	}
	return uses
}

// demandFor is how much of a concurrency limit is in use, and how much more the idle jobs want.
func (r *reading) demandFor(name string) (used, waiting quota.Amount) {
	running := max(r.limitUse[strings.ReplaceAll(name, ".", "_")], r.unitsOf(name, (*Job).Placed))
	idle := r.unitsOf(name, func(j *Job) bool { return j.Status == Idle })
	return amountOf("", running), amountOf("", idle)
}
