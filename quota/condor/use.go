package condor

import "github.com/quotabot/quotabot/quota"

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
			Limit:   whole.Quota, Used: whole.Used, Waiting: whole.Waiting,
			Least: g.Subtree - g.Quota, // what its subgroups have been given
		})
	}
	return uses
}
