package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// PlanView is the diagnosis of a job or size that does not exist yet.
type PlanView struct {
	kube.Diagnosis
	Name       string
	Concurrent bool // whether the asker said how many run at once
}

// Plan answers "what is a safe size, and what would this one need?".
func Plan(v PlanView) Message {
	j := jobWords{v.Diagnosis}
	unsized := j.Job.Kind == kube.Namespace && j.Settings[quota.Memory].Size == 0 && j.LargestNow[quota.Memory] > 0
	if len(j.Stated) == 0 && (len(j.Blockers) == 0 || unsized) {
		return j.safeSizes(v.Name)
	}
	raise := slices.IndexFunc(j.Remedies, func(r kube.Remedy) bool { return r.Kind == kube.RaiseLimits })
	var changes []quota.Change
	if raise >= 0 {
		changes = j.Remedies[raise].Changes
	}
	raised := j.Trial.With(changes)
	left := raised.Blockers()
	verdict := either(raise >= 0, "needs higher limits", "is within your limits")
	if trouble := j.trouble(raised); trouble != "" {
		verdict += either(raise >= 0, ", and even with them ", ", but ") + trouble
	} else if j.Trial.KnowsRoom() {
		verdict += either(raise >= 0, "; with them it would start now", ", and would start now")
	}
	m := message(sayf("%s in %s %s.", j.planned(), j.Job.Namespace, verdict))
	m.Image = j.chart()
	m.say(stale(j.Sight))
	m.say(j.judgement(left, true)...)
	remedies := j.remedies(v.Name)
	if raise >= 0 {
		remedies[raise] = sayf("Ask for higher limits (%s): `/request %s`\n%s", listed(each(shown(changes), change), "and"), j.requestWords(v.Name),
			joined([]Text{j.total(changes, j.measured), when(!v.Concurrent, sayf("How many such jobs will run at once? If more than %s, add `concurrent=%d` or so.", number(j.Copies), j.Copies+1))}, " "))
	}
	m.steps(remedies...)
	if s := j.Settings[j.Focus]; len(j.Stated) > 0 {
		m.say(sayf("For the size that you asked about, write %s %s.", written(s), place(s)))
	}
	m.say(append(j.caveats(), asOf(j.AsOf))...)
	return m
}

// planned echoes the sizes as they were understood.
func (j jobWords) planned() Text {
	sizes := each(j.Stated.Resources(), func(r quota.Resource) Text { return sizeOf(r, j.Stated[r]) })
	if len(sizes) == 0 && j.Settings[j.Focus].Size == 0 {
		return sayf("A job that states no %s", j.Focus)
	} else if len(sizes) == 0 {
		sizes = []Text{sizeOf(j.Focus, j.Settings[j.Focus].Size)}
	}
	s := j.Settings[j.Focus]
	return sayf("A job of %s%s%s", listed(sizes, "and"), when(!s.Only && s.Container != "", sayf(" for its container %s", s.Container)), when(j.Copies > 1, sayf(", %s at once,", number(j.Copies))))
}

// trouble is a clause on why a job that is allowed may still not start.
func (j jobWords) trouble(t quota.Trial) Text {
	after := j
	after.Blockers = t.Blockers()
	lasting, limit := slices.IndexFunc(after.Blockers, func(b quota.Blocker) bool { return b.Lasting }), slices.IndexFunc(after.Blockers, isLimit)
	seldom := j.Outlook != nil && !j.Scaling.Adds() && j.Outlook.Fitted < 50*quota.Percent
	switch {
	case j.BelowKnownUse():
		return sayf("it would not be enough: the job has been killed for using more than %s", size(quota.Memory, j.Killed.Limit))
	case lasting >= 0:
		return "it could not start: " + after.wall(after.Blockers[lasting])
	case limit >= 0:
		return "it would have to wait: " + after.wall(after.Blockers[limit])
	case t.Undecided:
		return "I cannot tell whether it would start, as something that I do not check has a say"
	case seldom && len(after.Blockers) == 0:
		return sayf("it will often wait: a worker has room now, but one had it only %s of %s", percent(j.Outlook.Fitted), onRecord(*j.Outlook))
	case seldom && j.Outlook.Fitted == 0:
		return sayf("it may never start: no worker has had room for it in %s", onRecord(*j.Outlook))
	case seldom:
		return sayf("it may not start: a worker had room for it only %s of %s", percent(j.Outlook.Fitted), onRecord(*j.Outlook))
	case len(after.Blockers) > 0 && j.Scaling.Adds():
		return "it would need a new worker: " + after.wall(after.Blockers[0])
	case len(after.Blockers) > 0:
		return "it would have to wait: " + after.wall(after.Blockers[0])
	case t.KnowsRoom() && t.Copies() < j.Copies:
		return sayf("there is room for only %s now", number(t.Copies()))
	default:
		return ""
	}
}

// judgement holds a size against the room now and in the past.
func (j jobWords) judgement(left []quota.Blocker, forBeginner bool) []Text {
	after := j
	after.Blockers = left
	sentences := []Text{j.halving()}
	if i := slices.IndexFunc(left, quota.Blocker.Placement); i >= 0 {
		sentences = append(sentences, when(forBeginner, whatAWorkerIs), after.background(left[i]), when(left[i].Cause == quota.NoEligibleMachine, j.outOfBounds(true)))
	}
	if j.Outlook == nil {
		sentences = append(sentences, when(j.Trial.KnowsRoom(), j.noPast()+", so I cannot say how often there is room."))
	} else {
		sentences = append(sentences, j.past(false)...)
	}
	if slices.ContainsFunc(left, quota.Blocker.Placement) {
		sentences = append(sentences, j.scaling()...)
	}
	return sentences
}

// total shows how a new total comes about, and measures it against the cluster.
func (j jobWords) total(changes []quota.Change, measure func(quota.Change) Text) Text {
	for _, c := range changes {
		for _, check := range j.Trial.Checks {
			if c.Kind != quota.TotalQuota || check.Cause != quota.OverQuota || check.Name != c.Name || check.Resource != c.Resource {
				continue
			}
			covers := sayf("%s covers %s of %s%s.", size(c.Resource, c.New), counted(j.Copies, "job"), size(c.Resource, check.Asked),
				when(check.Used > 0, sayf(" beside the %s that other jobs hold now", size(c.Resource, check.Used))))
			return joined([]Text{when(check.Used.Plus(check.Asked.Times(j.Copies)) <= c.New && c.Resource.Unit() != quota.Count, covers), j.tie(c, check), j.alsoWaiting(), measure(c)}, " ")
		}
	}
	return ""
}

// tie says why a tool's total is above its sum, where the limit on requests has decided it.
func (j jobWords) tie(c quota.Change, own quota.Check) Text {
	needed := func(check quota.Check) quota.Amount { return check.Used.Plus(check.Asked.Times(j.Copies)) }
	i := slices.IndexFunc(j.Trial.Checks, func(other quota.Check) bool {
		return other.Cause == quota.OverQuota && other.Name == c.Name && other.Resource == "requests.memory"
	})
	if !j.Toolforge || c.Resource != "limits.memory" || i < 0 || c.New <= needed(own).RoundUp(quota.GiB) {
		return ""
	}
	requests := j.Trial.Checks[i]
	least := requests.Limit
	if needed(requests) > least {
		least = needed(requests).RoundUp(quota.GiB)
	}
	return when(c.New == (2*least).RoundUp(quota.GiB),
		sayf("It is more than their sum because Toolforge lets a tool reserve half of its total, and that half must not be under %s.", size(c.Resource, least)))
}

// alsoWaiting guards against counting one job twice: as the new one, and among the others.
func (j jobWords) alsoWaiting() Text {
	return when(len(j.AlsoWaiting) > 0 && j.Job.Kind == kube.Namespace, sayf("This counts %s, still waiting, among the other jobs. If that is the job you mean, name it in place of the namespace.",
		listed(each(j.AlsoWaiting, func(r kube.Ref) Text { return name(r.Name) }), "and")))
}

// measured holds a new total against the size of the cluster, whichever is larger.
func (j jobWords) measured(c quota.Change) Text {
	return sentence(j.aboveCluster(c)) + j.shareOfCluster(c)
}

// safeSizes answers where no size was asked about.
func (j jobWords) safeSizes(subject string) Message {
	s := j.Settings[quota.Memory]
	if s.Size = j.LargestNow[quota.Memory]; s.Size == 0 {
		m := message(sayf("I cannot tell what size would start in %s.", j.Job.Namespace))
		m.say(j.caveats()...)
		return m
	}
	m := message(sayf("The largest job that would start now in %s%s has %s.", j.Job.Namespace,
		when(j.Job.Kind != kube.Namespace && !j.Deleted, sayf(", in place of %s and all its pods,", j.Job.Name)), written(s)))
	m.say(stale(j.Sight))
	m.say(j.earlierKill(), when(j.Killed != nil, sayf("For the size to try: `/why %s`", word(subject))))
	steady := j.noPast() + ", so I cannot say how often there is room."
	if j.Steady != nil {
		steady = sayf("%s had room %s%s of %s.", written(j.Steady.Setting), when(j.Outlook.Overstated > 0, "at most "), percent(j.Steady.Fitted), onRecord(*j.Outlook))
	} else if j.Outlook != nil {
		steady = "No size has had room all the time."
	}
	m.say(steady, j.alsoWaiting(), sayf("To try a size against every limit: `/suggest %s memory=8Gi concurrent=1`", word(subject)))
	m.say(append(j.caveats(), asOf(j.AsOf))...)
	return m
}

func isLimit(b quota.Blocker) bool { return !b.Placement() }

// AfterRaise tells a requester, once a raise is live, what to write and whether the job can start.
func AfterRaise(d kube.Diagnosis) Message {
	j := jobWords{d}
	s, trouble := d.Settings[d.Focus], j.trouble(d.Trial)
	return message(sayf("Write %s %s.", written(s), place(s)), when(trouble != "", sayf("Mind that %s.", trouble)))
}
