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
	Trend    *taskcluster.Trend
	Reviewer bool
}

func (v PoolView) headline() Text {
	p := v.Ceiling.Pool
	switch {
	case len(v.Blockers) > 0:
		return sayf("%s %s: %s.", p.ID, either(v.Verdict == quota.Blocked, "cannot start a machine", "is waiting"), joined(each(v.Blockers, func(b quota.Blocker) Text {
			switch {
			case b.Cause == quota.PoolAtMax:
				return sayf("it is at its maxCapacity of %s", number(b.Limit))
			case b.Lasting:
				return sayf("one needs %s %s, more than any of its regions allows", number(b.Asked), b.Resource)
			default:
				return sayf("the cloud quota %s is used up", b.Resource)
			}
		}), ", and "))
	case v.Verdict == quota.Running:
		return sayf("%s is not stuck: it runs %s, and no task is waiting.", p.ID, counted(p.Load.Running, "machine"))
	case v.Verdict == quota.Waiting:
		return sayf("%s has %s waiting, but neither its cap nor a quota that I know of is in the way.", p.ID, counted(p.Load.Pending, "task"))
	case v.Ceiling.Over():
		return sayf("I cannot tell whether %s is stuck now, but its maxCapacity of %s is above the %s that its quota can ever run.", p.ID, number(p.Max), number(v.Ceiling.Slots))
	default:
		return sayf("I cannot tell whether %s is stuck: I have no counters for it, and no errors from it.", p.ID)
	}
}

func (v PoolView) remedies() []Text {
	lowering, lower := v.Ceiling.Lowering()
	overQuota := slices.ContainsFunc(v.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.OverQuota })
	p := v.Ceiling.Pool
	return []Text{
		when(overQuota && v.Verdict != quota.Blocked && v.Quota.Complete(), sayf("Cap the pools that share the quota, so that none can take it all: `/suggest %s`", quotaName(v.Quota))),
		when(!overQuota && lower && v.Ceiling.Over(), sayf("Lower its cap to %s: `/request %s`", number(lowering.New), word(p.ID))),
		when(len(v.Blockers) > 0 && (!overQuota || !v.Quota.Fixed()), sayf("If it should run more, see what that takes: `/suggest %s machines=%d`", word(p.ID), v.wanted())),
	}
}

func (v PoolView) wanted() quota.Amount {
	p := v.Ceiling.Pool
	if p.Load == nil {
		return p.MachinesFor(v.Ceiling.Slots) + 1
	}
	return max(p.Load.Running+p.MachinesFor(p.Load.Pending), 1)
}

// Pool answers "why is this pool not growing?".
func Pool(v PoolView) Message {
	m := message(v.headline())
	m.say(ceilingWords(v.Ceiling)...)
	if len(v.Quota.Pools) > 0 && len(v.Blockers) > 0 {
		m.say(append(holdings(v.Quota, v.Reviewer), trend(v.Trend))...)
	}
	m.steps(v.remedies()...)
	m.say(v.caveats()...)
	return m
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
