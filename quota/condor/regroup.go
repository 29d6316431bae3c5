package condor

import "github.com/quotabot/quotabot/quota"

// The remedy for groups that take more than their quotas.

// IdleWithoutRegroup is the cores in use beyond their groups' quotas that no other group's queue would take.
func IdleWithoutRegroup(groups []Group) quota.Amount {
	var idle quota.Amount
	for _, g := range groups {
		idle += g.Used - min(g.Used+g.Waiting, g.Quota)
	}
	return max(idle, 0)
}

// stopRegrouping is for a job of a group within its quota, whose room others hold beyond theirs.
func (r *reading) stopRegrouping(j *Job, c *Contest) (Remedy, bool) {
	remedy := Remedy{Kind: StopRegrouping, Idle: IdleWithoutRegroup(r.groups)}
	helps := false
	if r.config.isOn(autoregroup) {
		remedy.Changes = r.config.set(autoregroup, "false")
	}
	for _, g := range r.groups {
		if r.config.isOn(autoregroup.of(g.Name)) {
			remedy.Changes = append(remedy.Changes, r.config.set(autoregroup.of(g.Name), "false")...)
		}
		borrows := r.config.isOn(acceptSurplus.of(g.Name)) || r.config.isOn(acceptSurplus) && !r.config.has(acceptSurplus.of(g.Name))
		isLargestHolder := len(c.Holders) > 0 && c.Holders[0].Holder == g.Name
		if isLargestHolder && g.Surplus == Regroups && !borrows && g.Used > g.Quota {
			helps = true
		}
	}
	own := r.group(j.Group)
	withinQuota := own != nil && own.Used < own.Quota
	return remedy, helps && withinQuota && len(remedy.Changes) > 0
}
