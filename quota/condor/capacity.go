package condor

import (
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Capacity is how many more machines a pool needs.
type Capacity struct {
	quota.Shortage
	Counted bool // the machines and every queue were read
	// QuotasGrow says that jobs are over a group's quota, and that some quotas are shares of the pool.
	QuotasGrow bool
}

// jobBatch is idle jobs that are alike.
type jobBatch struct {
	job    *Job
	demand quota.Amounts
	count  quota.Amount
}

// Capacity tries the idle jobs, and then what some grants allow, on a copy of the machines' free room. It adds machines
// like the present ones until all are placed. Jobs that a quota or a limit keeps out are not tried.
func (p *Pool) Capacity(grants []quota.Grant) Capacity {
	if len(p.machines) == 0 || p.QueueMissing {
		return Capacity{}
	}
	r := p.read()
	var backlog quota.Backlog
	batches := r.idleBatches(&backlog)
	f := r.newFleet(batches)
	limits := &allowances{reading: r, taken: map[limitName]quota.Amount{}, raised: map[limitName]quota.Amount{}}
	for i, b := range batches {
		admitted := limits.admit(b)
		batches[i].count -= admitted
		backlog.Waiting = append(backlog.Waiting, f.batch(b, admitted)...)
	}
	impacts := limits.grant(grants, &backlog)
	for _, b := range batches {
		admitted := limits.admit(b)
		backlog.Admitted += admitted
		backlog.SetApart(quota.OverQuota, b.count-admitted)
		backlog.Raised = append(backlog.Raised, f.batch(b, admitted)...)
	}
	for _, impact := range impacts {
		used := impact.Used + limits.taken[limitName{GroupQuota, string(impact.Group)}]
		rest := p.coresIn(impact.New - max(impact.Old, used))
		if rest >= quota.Core {
			backlog.Raised = append(backlog.Raised, quota.InPieces(quota.CPU, rest, anywhere{}))
		}
	}
	capacity := Capacity{Shortage: quota.NewPacking(f.free, f.kinds).Shortage(backlog), Counted: true}
	capacity.Workers = len(slices.Compact(slices.Sorted(slices.Values(p.Hosts()))))
	capacity.QuotasGrow = backlog.Apart[quota.OverQuota] > 0 && slices.ContainsFunc(p.groups, func(g Group) bool { return p.config.has(dynamicQuota.of(g.Name)) })
	return capacity
}

// idleBatches sorts the jobs that wait, and sets apart those that wait for no slot.
func (r *reading) idleBatches(backlog *quota.Backlog) (batches []jobBatch) {
	type likeness struct {
		shape
		values string
	}
	places := map[likeness]int{}
	matchedBy := map[shape][]string{}
	for _, j := range r.jobs {
		switch {
		case j.Status == Held:
			backlog.SetApart(quota.Held, 1)
			continue
		case j.Status != Idle:
			continue
		case r.runsElsewhere(j.ad):
			backlog.SetApart(quota.Unknowable, 1)
			continue
		}
		key := likeness{shape: r.shapeOf(j)}
		if matchedBy[key.shape] == nil {
			ofJob, _ := r.attributesInMatch(j.ad, r.machines[0].ad)
			matchedBy[key.shape] = append(ofJob, "ConcurrencyLimits")
		}
		for _, name := range matchedBy[key.shape] {
			key.values += fmt.Sprint(r.Attribute(name, j.ad, nil), " ")
		}
		if _, known := places[key]; !known {
			places[key] = len(batches)
			batches = append(batches, jobBatch{job: j, demand: r.demandOf(j.ad)})
		}
		batches[places[key]].count++
	}
	return batches
}

type limitName struct {
	rule quota.Rule
	name string
}

// allowances keeps count of what the quotas and limits still let in.
type allowances struct {
	*reading
	taken  map[limitName]quota.Amount // by the jobs that have been let in
	raised map[limitName]quota.Amount // the new values
}

// admit lets in as many of a batch as every limit allows. The negotiator makes a match while a whole core is left.
func (a *allowances) admit(b jobBatch) quota.Amount {
	if b.count == 0 {
		return 0
	}
	charge := a.chargeFor(b.demand)
	checks := slices.Concat(a.coreLimits(b.job), a.limitChecks(b.job.ad))
	each := func(c quota.Check) quota.Amount {
		if c.Rule == Concurrency {
			return c.Asked
		}
		return charge
	}
	admitted := b.count
	for _, c := range checks {
		name := limitName{c.Rule, c.Name}
		left := max(c.Limit, a.raised[name]) - c.Used - a.taken[name]
		if left < c.Asked || c.Test == quota.NotNow {
			return 0
		}
		admitted = min(admitted, (left-c.Asked)/each(c)+1)
	}
	for _, c := range checks {
		a.taken[limitName{c.Rule, c.Name}] += each(c).Times(admitted)
	}
	return admitted
}

// coreLimits has a user's ceiling, and the quota of each group above a job that may not borrow. A quota that the
// negotiator has scaled down counts as it was given, since it would come back as the pool grew.
func (a *allowances) coreLimits(j *Job) (checks []quota.Check) {
	if account := a.accounts[j.Account]; account.ceiling > 0 {
		checks = append(checks, coresCheck(UserCeiling, j.Account, amountOf(quota.CPU, account.ceiling), account.used))
	}
	own := a.group(j.Group)
	if own == nil || own.Surplus == Regroups {
		return checks
	}
	for g := own; g != nil; g = a.group(a.groupOf(g.Name)) {
		limit := a.configured(*g)
		if g.Surplus != NoSurplus {
			limit = quota.NoLimit // its use is still counted, for a raise
		}
		checks = append(checks, coresCheck(GroupQuota, g.Name, limit, a.subtree(*g).Used))
	}
	return checks
}

// grant raises the limits, and returns the raises of groups' quotas. That of a subgroup is within its parent's.
func (a *allowances) grant(grants []quota.Grant, backlog *quota.Backlog) (ofGroups []Impact) {
	backlog.Granted = quota.Amounts{}
	for _, g := range grants {
		counts := false
		for _, change := range g.Changes {
			impact, isLimit := a.ImpactOf(change)
			_, isLive := a.config.Present(change)
			if !isLimit || isLive || impact.New <= impact.Old {
				continue
			}
			counts = true
			if impact.Group == "" {
				a.raised[limitName{Concurrency, impact.Limit}] = impact.New
				continue
			}
			a.raised[limitName{GroupQuota, string(impact.Group)}] = impact.New
			if a.groupOf(impact.Group) == "" {
				backlog.Granted[quota.CPU] += a.coresIn(impact.New - impact.Old)
				ofGroups = append(ofGroups, impact)
			}
		}
		if counts {
			backlog.Grants++
		}
	}
	return ofGroups
}

// Room adds up the machines' cores, memory and GPUs, and promises nothing. One that drains counts as used.
func (p *Pool) Room() (room []quota.Promise) {
	size, free := quota.Amounts{}, quota.Amounts{}
	for _, m := range p.machines {
		size.Add(m.size)
		free.Add(m.free())
	}
	for _, r := range size.Resources() {
		if r != Disk && r != "swap" {
			room = append(room, quota.Promise{Resource: r, Size: size[r], Used: size[r] - free[r]})
		}
	}
	return room
}
