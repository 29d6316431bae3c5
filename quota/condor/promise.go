package condor

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Promises holds the top groups' quotas against the pool's weight, as they would be after some changes. It is empty
// unless the negotiator was read.
func (p *Pool) Promises(changes []quota.Change) []quota.Promise {
	if p.NoNegotiator {
		return nil
	}
	size, free := p.weight()
	promise := quota.Promise{Resource: quota.CPU, Size: size, Used: size - free}
	changed := map[quota.Scope]quota.Amount{}
	for _, c := range changes {
		impact, isLimit := p.ImpactOf(c)
		if isLimit && impact.Group != "" && impact.Old != quota.NoLimit {
			changed[impact.Group] = impact.New
		}
	}
	for _, g := range p.groups {
		if p.groupOf(g.Name) != "" { // its parent's quota includes it
			continue
		}
		cores, isChanged := changed[g.Name]
		if !isChanged {
			cores = p.configured(g)
		}
		promise.Promised = promise.Promised.Plus(cores)
	}
	for name, a := range p.accounts {
		if a.used > 0 && p.groupOf(name) == "" && p.group(name) == nil {
			promise.Unlimited = append(promise.Unlimited, name)
		}
	}
	slices.Sort(promise.Unlimited)
	return []quota.Promise{promise}
}

// configured is the quota that a group was given. The negotiator reports less where it has scaled all of them down to
// fit the pool.
func (p *Pool) configured(g Group) quota.Amount {
	if !p.config.has(staticQuota.of(g.Name)) {
		return g.Subtree
	}
	cores, _ := p.config.number(staticQuota.of(g.Name))
	return max(amountOf(quota.CPU, cores), g.Subtree)
}
