package quota

import "slices"

// PoolDeleted is the rule of a pool that has been deleted.
const PoolDeleted Rule = "pool-deleted"

// PoolDiagnosis says what keeps a pool from starting another machine.
type PoolDiagnosis struct {
	Verdict  Verdict
	Blockers []Blocker
	Ceiling  Ceiling
	Quota    SharedQuota // the one that is in the way, or else the one that sets the ceiling
}

// Diagnose goes by the pool's counters and by the metrics that it has lately been refused for. With neither, only a
// pool that can never start a machine has a verdict.
func (c Cloud) Diagnose(p Pool) PoolDiagnosis {
	d := PoolDiagnosis{Verdict: Unknown, Ceiling: c.Ceiling(p)}
	d.Quota = c.Quota(p.Project, d.Ceiling.Metric)
	wanting := p.Load != nil && p.Load.Pending > 0
	if p.Deleted {
		hasMachines := p.Load != nil && p.Load.Running+p.Load.Starting > 0
		check := Check{Cause: NoEligibleMachine, Rule: PoolDeleted, Test: Never}
		d.Blockers = append(d.Blockers, Blocker{Check: check, Lasting: !hasMachines})
	} else if p.heldByCap(wanting) {
		most := p.Most()
		check := Check{Cause: PoolAtMax, Asked: p.Slots(), Limit: most}
		if p.Load != nil {
			check.Used = max(p.Load.Running.Times(p.Slots()), p.Load.Slots)
		}
		d.Blockers = append(d.Blockers, Blocker{Check: check, Lasting: most == 0})
	}
	// A pool on another cloud has no metrics but those that its errors name.
	metrics := slices.Concat(p.Metrics(), p.RefusedFor)
	slices.Sort(metrics)
	for _, metric := range slices.Compact(metrics) {
		q := c.Quota(p.Project, metric)
		check := Check{Cause: OverQuota, Resource: metric, Asked: p.PerMachine(metric), Limit: q.Total, Used: q.Used}
		never := d.Ceiling.Known && d.Ceiling.Slots == 0 && metric == d.Ceiling.Metric
		if never || slices.Contains(p.RefusedFor, metric) || wanting && q.full(p) {
			if !d.OverQuota() {
				d.Quota = q
			}
			d.Blockers = append(d.Blockers, Blocker{Check: check, Lasting: never})
		}
	}
	if len(p.OutOfStock) > 0 {
		d.Blockers = append(d.Blockers, Blocker{Check: Check{Cause: StockOut, Test: NotNow}})
	}
	queueKnown := p.Load != nil && !p.Load.QueueUnknown
	hasAllItNeeds := queueKnown && !wanting && p.Load.Slots > 0 && (p.Deleted || p.Load.Running >= p.MachinesFor(p.Min))
	switch {
	case hasAllItNeeds && VerdictOf(d.Blockers) != Blocked:
		d.Verdict = Running
		d.Blockers = nil // its errors are of a need that has passed
	case len(d.Blockers) > 0 || wanting:
		d.Verdict = VerdictOf(d.Blockers)
	case queueKnown:
		d.Verdict = Running
	}
	return d
}

// heldByCap reports whether the pool's own cap keeps it from growing. wanting says that it has tasks pending.
func (p Pool) heldByCap(wanting bool) bool {
	most := p.Most()
	if most == 0 {
		return p.Off || len(p.Launches) > 0
	}
	if !wanting || most < 0 {
		return false
	}
	return p.Load.Running >= p.MachinesFor(most) || p.Load.Slots >= most
}

// OverQuota reports whether a cloud quota is among the blockers.
func (d PoolDiagnosis) OverQuota() bool {
	return slices.ContainsFunc(d.Blockers, func(b Blocker) bool { return b.Cause == OverQuota })
}
