package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// PoolView is one pool's diagnosis.
type PoolView struct {
	quota.PoolDiagnosis
	Facts
	Trend     *taskcluster.Trend
	Reviewer  bool
	Elsewhere []quota.Room
	Failures  int  // of machines lately, for some other reason
	Throttled bool // the cloud has lately refused it for too many calls
	Raised    bool // its quota has been, since its errors
}

// cause is a clause on what a pool with a queue is waiting for.
func (v PoolView) cause() Text {
	p := v.Ceiling.Pool
	clauses := each(v.Blockers, func(b quota.Blocker) Text {
		switch places := each(slices.DeleteFunc(slices.Clone(p.OutOfStock), func(r quota.Region) bool { return r == "" }), name); {
		case b.Cause == quota.PoolAtMax:
			return sayf("it is at %s of %s%s", either(b.Limit < p.Max, "the caps of its launch configurations, a total", "its maxCapacity"), number(b.Limit),
				when(p.Load != nil && p.Load.Stopping > 0, ", which also counts the machines that are stopping"))
		case slices.ContainsFunc(v.Ceiling.Sums, func(s quota.Sum) bool { return s.Limit.Value == 0 && s.Limit.Metric == b.Resource }) && !b.Lasting:
			return capless(v.Ceiling)
		case b.Cause == quota.StockOut:
			return sayf("the cloud has run out of its kind of machine%s", when(len(places) > 0, " in "+listed(places, "and")))
		case b.Lasting:
			return sayf("one needs %s %s, more than any of its regions allows", number(b.Asked), b.Resource)
		case b.Resource == "":
			return "a cloud quota is used up, which its errors do not name"
		default:
			return sayf("the cloud quota %s is used up", b.Resource)
		}
	})
	if l := p.Load; l != nil && v.Verdict == quota.Waiting {
		// A machine that the cloud goes on to refuse counts as starting too.
		starting := l.Starting > 0 && !v.OverQuota() && len(p.OutOfStock) == 0 && !v.failing()
		clauses = append(clauses, when(starting, sayf("%s still starting", either(l.Starting == 1, "1 machine is", number(l.Starting)+" machines are"))),
			when(v.Throttled, "the cloud is turning it away for making too many calls"),
			when(v.Failures > 0, sayf("%s to start in the last 15 minutes for a reason that is no quota", counted(v.Failures, "machine")+" failed")))
	}
	return joined(clauses, ", and ")
}

func (v PoolView) failing() bool { return v.Failures > 0 || v.Throttled }

func (v PoolView) headline() Text {
	p := v.Ceiling.Pool
	switch {
	case v.cause() != "":
		return sayf("%s %s: %s.", p.ID, either(v.Verdict == quota.Blocked, "cannot start a machine", "is waiting"), v.cause())
	case v.Verdict == quota.Running:
		return sayf("%s is not stuck: it runs %s, and no task is waiting.", p.ID, counted(p.Load.Running, "machine"))
	case v.Verdict == quota.Waiting && p.Most() == 0:
		return sayf("%s has %s waiting, and does not grow by itself: its workers are run by hand.", p.ID, counted(p.Load.Pending, "task"))
	case v.Verdict == quota.Waiting:
		return sayf("%s has %s waiting, but neither its cap nor a quota that I know of is in the way.", p.ID, counted(p.Load.Pending, "task"))
	case p.Load != nil:
		return sayf("I cannot tell whether %s is stuck: it runs %s, but I could not read its queue, which takes the scope queue:pending-count.", p.ID, counted(p.Load.Running, "machine"))
	case v.Ceiling.Over():
		return sayf("I cannot tell whether %s is stuck now, but its maxCapacity of %s is above the %s that its quota can ever run.", p.ID, number(p.Max), number(v.Ceiling.Slots))
	default:
		return sayf("I cannot tell whether %s is stuck: I have no counters for it, and no errors from it.", p.ID)
	}
}

func (v PoolView) remedies() []Text {
	lowering, lower := v.Ceiling.Lowering()
	p, overQuota := v.Ceiling.Pool, v.OverQuota()
	limited := slices.ContainsFunc(v.Blockers, func(b quota.Blocker) bool { return b.Cause != quota.StockOut })
	stockOut := slices.ContainsFunc(v.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.StockOut })
	return []Text{
		when(overQuota && v.Verdict != quota.Blocked && v.Quota.Complete(), sayf("Cap the pools that share the quota, so that none can take it all: `/suggest %s`", quotaName(v.Quota))),
		when(stockOut, "A stock-out is no quota, and passes by itself. More zones, or a second machine type, get a pool past one sooner."),
		when(!overQuota && !stockOut && lower && v.Ceiling.Over(), sayf("Lower its cap to %s: `/request %s`", number(lowering.New), word(p.ID))),
		when(limited && len(p.Launches) > 0 && (!overQuota || !v.Quota.Fixed()), sayf("If it should run more, see what that takes: `/suggest %s machines=%d`", word(p.ID), v.wanted())),
		when(limited && len(p.Launches) == 0 && !overQuota, sayf("If it should run more, ask for a higher cap: `/request %s max=%d`", word(p.ID), max(v.wanted(), p.Max+1))),
		when(len(p.Launches) == 0 && overQuota, "Wait for machines to stop, use another region, or ask the provider for more."),
		elsewhere(p, v.Elsewhere),
	}
}

func (v PoolView) wanted() quota.Amount {
	p := v.Ceiling.Pool
	if p.Load == nil {
		return p.MachinesFor(v.Ceiling.Slots) + 1
	}
	return max(p.Load.Running+p.Load.Stopping+p.MachinesFor(p.Load.Pending), 1)
}

// Pool answers "why is this pool not growing?".
func Pool(v PoolView) Message {
	m := message(v.headline())
	v.explain(&m)
	return m
}

func (v PoolView) explain(m *Message) {
	m.say(v.stale())
	l := v.Ceiling.Pool.Load
	if l != nil && v.Verdict == quota.Waiting && !v.OverQuota() {
		m.say(sayf("It runs %s, and %s waiting.", counted(l.Running, "machine"), either(l.Pending == 1, "1 task is", number(l.Pending)+" tasks are")),
			when(l.Stopping > 0, sayf("%s stopping.", either(l.Stopping == 1, "1 more is", number(l.Stopping)+" more are"))),
			when(v.Raised, sayf("The quota %s has been raised since it was last refused.", v.Quota.Metric)),
			when(v.Failures > 0, "The pool's page of errors in Taskcluster says why its machines fail; show that to its owner."),
			when(len(v.Blockers) == 0 && !v.failing() && v.Ceiling.Pool.Most() > 0, either(l.Starting > 0, "A machine usually takes a few minutes to start, and there is nothing for you to do.",
				"Machines for a queue are usually ordered within a minute or two. If none comes, the pool's page of errors may say why.")), trend(v.Trend))
	}
	m.say(ceilingWords(v.Ceiling)...)
	if len(v.Quota.Pools) > 0 && v.OverQuota() {
		m.say(append(holdings(v.Quota, v.Reviewer), trend(v.Trend))...)
	}
	m.steps(v.remedies()...)
	m.say(v.caveats()...)
}

func ceilingWords(c quota.Ceiling) []Text {
	switch {
	case len(c.Pool.Launches) == 0:
		return []Text{"I work out ceilings only for Google machine types that I know, and this pool has none."}
	case !c.Known:
		return []Text{sayf("Its ceiling is unknown: I have no limit for %s in all of its regions. Give one as `--limit METRIC=N`, or under `limits` in the configuration.",
			joined(each(c.Unchecked, name), ", "))}
	}
	return []Text{
		sayf("Each machine takes %s %s, so with the whole quota to itself it could run %s = %s.", number(c.Pool.PerMachine(c.Metric)), c.Metric, arithmetic(c, false), number(c.Slots)),
		when(len(c.Unchecked) > 0, sayf("A quota whose limit I lack (%s) could make that lower.", listed(each(c.Unchecked, name), "or"))),
	}
}
