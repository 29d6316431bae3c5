package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// planView is the diagnosis of a job or size that does not exist yet.
type planView struct {
	kube.Diagnosis
	Name       string
	Concurrent bool // whether the asker said how many run at once
}

// planAnswer answers "what is a safe size, and what would this one need?".
func planAnswer(v planView) prose.Message {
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
	verdict := prose.Either(raise >= 0, "needs higher limits", "is within your limits")
	if trouble := j.trouble(raised); trouble != "" {
		verdict += prose.Either(raise >= 0, ", and even with them ", ", but ") + trouble
	} else if j.Trial.KnowsRoom() {
		verdict += prose.Either(raise >= 0, "; with them it would start now", ", and would start now")
	}
	m := prose.New(prose.Sayf("%s in %s %s.", j.planned(), j.Job.Namespace, verdict))
	m.Image = j.chart()
	m.Say(stale(j.Sight))
	m.Say(j.judgement(left, true)...)
	remedies := j.remedies(v.Name)
	if raise >= 0 {
		remedies[raise] = prose.Sayf("Ask for higher limits (%s): `/request %s`\n%s", prose.Listed(prose.Each(answer.WithoutTwins(changes), answer.ChangeText), "and"), j.requestWords(v.Name),
			prose.Joined([]prose.Text{j.total(changes, j.measured), prose.When(!v.Concurrent, prose.Sayf("How many such jobs will run at once? If more than %s, add `concurrent=%d` or so.", prose.Number(j.Copies), j.Copies+1))}, " "))
	}
	m.Steps(remedies...)
	if s := j.Settings[j.Focus]; len(j.Stated) > 0 {
		m.Say(prose.Sayf("For the size that you asked about, write %s %s.", written(s), place(s)))
	}
	m.Say(append(j.caveats(), answer.AsOf(j.AsOf))...)
	return m
}

// planned echoes the sizes as they were understood.
func (j jobWords) planned() prose.Text {
	sizes := prose.Each(j.Stated.Resources(), func(r quota.Resource) prose.Text { return prose.SizeOf(r, j.Stated[r]) })
	if len(sizes) == 0 && j.Settings[j.Focus].Size == 0 {
		return prose.Sayf("A job that states no %s", j.Focus)
	} else if len(sizes) == 0 {
		sizes = []prose.Text{prose.SizeOf(j.Focus, j.Settings[j.Focus].Size)}
	}
	s := j.Settings[j.Focus]
	return prose.Sayf("A job of %s%s%s", prose.Listed(sizes, "and"), prose.When(!s.Only && s.Container != "", prose.Sayf(" for its container %s", s.Container)), prose.When(j.Copies > 1, prose.Sayf(", %s at once,", prose.Number(j.Copies))))
}

// trouble is a clause on why a job that is allowed may still not start.
func (j jobWords) trouble(t quota.Trial) prose.Text {
	after := j
	after.Blockers = t.Blockers()
	lasting, limit := slices.IndexFunc(after.Blockers, func(b quota.Blocker) bool { return b.Lasting }), slices.IndexFunc(after.Blockers, isLimit)
	seldom := j.Outlook != nil && !j.Scaling.Adds() && j.Outlook.Fitted < 50*quota.Percent
	switch {
	case j.BelowKnownUse():
		return prose.Sayf("it would not be enough: the job has been killed for using more than %s", prose.Size(quota.Memory, j.Killed.Limit))
	case lasting >= 0:
		return "it could not start: " + after.wall(after.Blockers[lasting])
	case limit >= 0:
		return "it would have to wait: " + after.wall(after.Blockers[limit])
	case t.Undecided:
		return "I cannot tell whether it would start, as something that I do not check has a say"
	case seldom && len(after.Blockers) == 0:
		return prose.Sayf("it will often wait: a worker has room now, but one had it only %s of %s", prose.Percent(j.Outlook.Fitted), answer.OnRecord(*j.Outlook))
	case seldom && j.Outlook.Fitted == 0:
		return prose.Sayf("it may never start: no worker has had room for it in %s", answer.OnRecord(*j.Outlook))
	case seldom:
		return prose.Sayf("it may not start: a worker had room for it only %s of %s", prose.Percent(j.Outlook.Fitted), answer.OnRecord(*j.Outlook))
	case len(after.Blockers) > 0 && j.Scaling.Adds():
		return "it would need a new worker: " + after.wall(after.Blockers[0])
	case len(after.Blockers) > 0:
		return "it would have to wait: " + after.wall(after.Blockers[0])
	case t.KnowsRoom() && t.Copies() < j.Copies:
		return prose.Sayf("there is room for only %s now", prose.Number(t.Copies()))
	default:
		return ""
	}
}

// judgement holds a size against the room now and in the past.
func (j jobWords) judgement(left []quota.Blocker, forBeginner bool) []prose.Text {
	after := j
	after.Blockers = left
	sentences := []prose.Text{j.halving()}
	if i := slices.IndexFunc(left, quota.Blocker.Placement); i >= 0 {
		sentences = append(sentences, prose.When(forBeginner, whatAWorkerIs), after.background(left[i]), prose.When(left[i].Cause == quota.NoEligibleMachine, j.outOfBounds(true)))
	}
	if j.Outlook == nil {
		sentences = append(sentences, prose.When(j.Trial.KnowsRoom(), j.noPast()+", so I cannot say how often there is room."))
	} else {
		sentences = append(sentences, j.past(false)...)
	}
	if slices.ContainsFunc(left, quota.Blocker.Placement) {
		sentences = append(sentences, j.scaling()...)
	}
	return sentences
}

// total shows how a new total comes about, and measures it against the cluster.
func (j jobWords) total(changes []quota.Change, measure func(quota.Change) prose.Text) prose.Text {
	for _, c := range changes {
		for _, check := range j.Trial.Checks {
			if c.Kind != quota.TotalQuota || check.Cause != quota.OverQuota || check.Name != c.Name || check.Resource != c.Resource {
				continue
			}
			covers := prose.Sayf("%s covers %s of %s%s.", prose.Size(c.Resource, c.New), prose.Counted(j.Copies, "job"), prose.Size(c.Resource, check.Asked),
				prose.When(check.Used > 0, prose.Sayf(" beside the %s that other jobs hold now", prose.Size(c.Resource, check.Used))))
			return prose.Joined([]prose.Text{prose.When(check.Used.Plus(check.Asked.Times(j.Copies)) <= c.New && c.Resource.Unit() != quota.Count, covers), j.tie(c, check), j.alsoWaiting(), measure(c)}, " ")
		}
	}
	return ""
}

// tie says why a tool's total is above its sum, where the limit on requests has decided it.
func (j jobWords) tie(c quota.Change, own quota.Check) prose.Text {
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
	return prose.When(c.New == (2*least).RoundUp(quota.GiB),
		prose.Sayf("It is more than their sum because Toolforge lets a tool reserve half of its total, and that half must not be under %s.", prose.Size(c.Resource, least)))
}

// alsoWaiting guards against counting one job twice: as the new one, and among the others.
func (j jobWords) alsoWaiting() prose.Text {
	return prose.When(len(j.AlsoWaiting) > 0 && j.Job.Kind == kube.Namespace, prose.Sayf("This counts %s, still waiting, among the other jobs. If that is the job you mean, name it in place of the namespace.",
		prose.Listed(prose.Each(j.AlsoWaiting, func(r kube.Ref) prose.Text { return prose.Plainly(r.Name) }), "and")))
}

// measured holds a new total against the size of the cluster, whichever is larger.
func (j jobWords) measured(c quota.Change) prose.Text {
	return prose.Sentence(j.aboveCluster(c)) + j.shareOfCluster(c)
}

// safeSizes answers where no size was asked about.
func (j jobWords) safeSizes(subject string) prose.Message {
	s := j.Settings[quota.Memory]
	if s.Size = j.LargestNow[quota.Memory]; s.Size == 0 {
		m := prose.New(prose.Sayf("I cannot tell what size would start in %s.", j.Job.Namespace))
		m.Say(j.caveats()...)
		return m
	}
	m := prose.New(prose.Sayf("The largest job that would start now in %s%s has %s.", j.Job.Namespace,
		prose.When(j.Job.Kind != kube.Namespace && !j.Deleted, prose.Sayf(", in place of %s and all its pods,", j.Job.Name)), written(s)))
	m.Say(stale(j.Sight))
	m.Say(j.earlierKill(), prose.When(j.Killed != nil, prose.Sayf("For the size to try: `/why %s`", prose.QuoteName(subject))))
	steady := j.noPast() + ", so I cannot say how often there is room."
	if j.Steady != nil {
		steady = prose.Sayf("%s had room %s%s of %s.", written(j.Steady.Setting), prose.When(j.Outlook.Overstated > 0, "at most "), prose.Percent(j.Steady.Fitted), answer.OnRecord(*j.Outlook))
	} else if j.Outlook != nil {
		steady = "No size has had room all the time."
	}
	m.Say(steady, j.alsoWaiting(), prose.Sayf("To try a size against every limit: `/suggest %s memory=8Gi concurrent=1`", prose.QuoteName(subject)))
	m.Say(append(j.caveats(), answer.AsOf(j.AsOf))...)
	return m
}

func isLimit(b quota.Blocker) bool { return !b.Placement() }

// afterRaise tells a requester, once a raise is live, what to write and whether the job can start.
func afterRaise(d kube.Diagnosis) prose.Message {
	j := jobWords{d}
	s, trouble := d.Settings[d.Focus], j.trouble(d.Trial)
	return prose.New(prose.Sayf("Write %s %s.", written(s), place(s)), prose.When(trouble != "", prose.Sayf("Mind that %s.", trouble)))
}
