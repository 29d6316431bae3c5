package slurm

import (
	"cmp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// binding lists the limits that count for a request in a partition, each with the use that it is held against.
//
// For each limit, the first place that sets it wins, even if a later one is stricter: the partition's QOS, the job's, and
// then the associations. Among those, every level's Grp limits count, and only the user's Max limits.
func (c *Cluster) binding(r Request, p *Partition) []Limit {
	sets := slices.Compact(slices.DeleteFunc([]*qos{c.qos[p.qos], c.qos[r.QOS]}, func(q *qos) bool { return q == nil }))
	own := cmp.Or(c.qos[r.QOS], &qos{})
	if hasWord(own.flags, "OverPartQOS") {
		slices.Reverse(sets)
	}
	found := slices.DeleteFunc(c.LimitsOf(Holder{Kind: OfPartition, Name: p.Name}), func(l Limit) bool { return hasWord(own.flags, waivers[l.Rule]) })
	if !c.Enforces {
		return found
	}
	isTaken := map[Key]bool{}
	for _, q := range sets {
		for _, key := range q.limits.keys() {
			isPercentage := hasWord(q.flags, "Relative") && KindOf(key.Rule).only == ""
			if !isTaken[key] && !isPercentage {
				used := cmp.Or(q.used[key], q.byUser[c.uids[r.User]][key], q.byAccount[string(r.Account)][key])
				found = append(found, Limit{Holder{Kind: OfQOS, Name: q.name}, key, q.limits[key], used})
			}
			isTaken[key], isTaken[Key{KindOf(key.Rule).cancels, key.Resource}] = true, true
		}
	}
	for _, a := range c.chain(c.associationOf(r, p.Name)) {
		for _, l := range c.LimitsOf(a.Holder) {
			k := KindOf(l.Rule)
			if !isTaken[l.Key] && (a.Kind == OfUser || k.Reach == Everyone) && (!own.hasFactor || k.only != "") {
				found = append(found, l)
			}
		}
	}
	return found
}

// waivers are the flags by which a QOS lifts a partition's limit.
var waivers = map[quota.Rule]string{MaxTime: "PartitionTimeLimit", MaxNodes: "PartitionMaxNodes", MinNodes: "PartitionMinNodes"}

func (t trial) limitWalls(p *Partition, n need) (walls []Wall) {
	for _, l := range t.binding(t.job.Request, p) {
		for _, change := range t.changes {
			if change.Target() == l.To(0).Target() {
				l.Amount = change.New
			}
		}
		if w := t.measure(l, n); !w.Passes() && !t.isPassedOver(w) {
			walls = append(walls, w)
		}
	}
	return walls
}

// measure holds a job against one limit.
func (t trial) measure(l Limit, n need) Wall {
	k := KindOf(l.Rule)
	check := quota.Check{Cause: quota.OverQuota, Rule: l.Rule, Name: l.Holder.String(), Resource: l.Resource, Limit: l.Amount, Used: l.Used}
	switch base := quota.Resource(strings.TrimSuffix(string(l.Resource), minutesOf)); {
	case k.countsMinutes():
		check.Asked = (n.total[base] / unitOf(base)).Times(t.charged(n.minutes))
	case l.Resource == Minutes:
		check.Asked = n.minutes
	case l.Resource == Jobs:
		check.Asked = 1
	case k.Reach == EachNode:
		check.Asked = max(n.perNode[base], (n.total[base] / n.maxNodes).RoundUp(unitOf(base)))
	default:
		check.Asked = n.total[base]
	}
	isLasting := check.Asked > check.Limit
	switch {
	case k.Measure == Least:
		check.Cause, check.Test, isLasting = quota.InvalidRequest, quota.AtLeast, true
	case k.IsCap():
		check.Cause = quota.OverJobCap
	case k.Measure == Queued: // the job is refused, and so does not wait
		isLasting = true
	case k.Measure == Spent:
		if !t.isSafe { // a job then starts on the last minute, and is killed when that is gone
			check.Asked = min(check.Asked, 1)
		}
		isLasting = !check.Passes()
		if t.isSafe && l.Rule == GrpTRESMins {
			check.Used = check.Used.Plus(t.Limit(l.Holder, Key{GrpTRESRunMins, l.Resource}).Used)
		}
	}
	if k.countsMinutes() && check.Used > 0 && t.slack > 0 {
		check.Used += 2 // Slurm shows what is spent, and what is left to run, each rounded down
	}
	return Wall{Blocker: quota.Blocker{Check: check, Lasting: isLasting}, Holder: l.Holder, IsInherited: t.isInherited(l)}
}

// charged scales minutes by the job's QOS, where Slurm does so beforehand.
func (t trial) charged(minutes quota.Amount) quota.Amount {
	if q := t.qos[t.job.QOS]; q != nil && (q.usageFactor < 1 || hasWord(q.flags, "UsageFactorSafe")) {
		return quota.Amount(min(float64(minutes)*max(q.usageFactor, 0), float64(quota.MaxAmount)))
	}
	return minutes
}

// isPassedOver tells a limit that does not hold this job, although the figures say so.
func (t trial) isPassedOver(w Wall) bool {
	k, said := KindOf(w.Rule), readReason(t.job.Reason)
	switch {
	case k.Measure == Queued:
		return !t.isNew
	case w.Resource == Nodes && !k.IsCap() && !w.Lasting: // a node that is in use already does not count twice
		return said.Resource != Nodes && !t.isNew
	case w.Rule == MaxWall: // a time limit that an admin has set is exempt, which shows only in that Slurm has got further
		return t.job.Reason == "Resources" || KindOf(said.Rule).Rule != "" && KindOf(said.Rule).only == ""
	default:
		return false
	}
}

// raise is the change that lets a job through a limit. It rounds up to whole GiB, and leaves a little over in a
// budget that other jobs draw on meanwhile.
func (w Wall) raise() quota.Change {
	l := Limit{Holder: w.Holder, Key: Key{w.Rule, w.Resource}, Amount: w.Limit}
	needed := w.Used.Plus(w.Asked)
	if KindOf(w.Rule).countsMinutes() && w.Used > 0 {
		needed = needed.Plus(needed/100 + 2).RoundUp(10)
	}
	return l.To(min(needed.RoundUp(w.Resource.Unit().Whole()), quota.NoLimit))
}
