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
	if len(j.Stated) == 0 && j.Replicas == 0 && (len(j.Blockers) == 0 || unsized) {
		return j.safeSizes(v.Name)
	}
	raise := slices.IndexFunc(j.Remedies, func(r kube.Remedy) bool { return r.Kind == kube.RaiseLimits })
	var changes []quota.Change
	if raise >= 0 {
		changes = j.Remedies[raise].Changes
	}
	raised := j.TrialWith(changes)
	left := raised.Blockers()
	m := prose.New(prose.Sayf("%s in %s %s.", j.planned(), j.Job.Namespace, j.planVerdict(raised, raise >= 0)))
	m.Image = j.chart()
	m.Say(stale(j.Sight))
	m.Say(j.throughQueue(), j.queueShortage(), prose.When(j.PodSet != "", j.whichPart()), prose.When(j.Replicas > 1 || j.Trial.Count > 1, j.crowd()))
	m.Say(j.inLine()...)
	m.Say(j.judgement(left, true)...)
	remedies := j.remedies(v.Name)
	if raise >= 0 {
		howMany := prose.Sayf("How many such jobs will run at once? If more than %s, add `concurrent=%d` or so.",
			prose.Number(j.jobsAtOnce()), j.jobsAtOnce()+1)
		howMany = prose.Shorter(prose.Sayf("How many at once? Add `concurrent=%d`.", j.jobsAtOnce()+1), howMany)
		reasons := prose.Joined([]prose.Text{j.totalInShort(changes), forRivals(j.Remedies[raise]), prose.When(!v.Concurrent, howMany)}, " ")
		remedies[raise] = j.askForRaise(changes, v.Name, reasons)
	}
	m.Steps(remedies...)
	if len(j.Stated) > 0 && !slices.ContainsFunc(j.Remedies, func(r kube.Remedy) bool { return r.Kind == kube.OtherDevice }) {
		s := j.Settings[j.Focus]
		m.Say(prose.Sayf("%s %s %s.", prose.Shorter("Write", "For the size that you asked about, write"), written(s), place(s)))
	}
	m.Say(append(j.caveats(), answer.AsOf(j.AsOf))...)
	return m
}

// planned echoes the sizes as they were understood.
func (j jobWords) planned() prose.Text {
	s := j.Settings[j.Focus]
	sizes := prose.Each(j.Stated.Resources(), func(r quota.Resource) prose.Text { return prose.SizeOf(r, j.Stated[r]) })
	if len(sizes) == 0 && s.Size == 0 {
		devices := slices.DeleteFunc(j.Trial.Demand.Resources(), func(r quota.Resource) bool { return !kube.IsDevice(r) })
		sizes = prose.Each(devices, func(r quota.Resource) prose.Text { return prose.SizeOf(r, j.Trial.Demand[r]) })
	}
	if len(sizes) == 0 {
		if s.Size == 0 {
			return prose.Sayf("A job that states no %s", j.Focus)
		}
		sizes = []prose.Text{prose.SizeOf(j.Focus, s.Size)}
	}
	container := prose.When(!s.Only && s.Container != "", prose.Sayf(" for its container %s", s.Container))
	if pods := max(j.Replicas, j.Trial.Count); pods > 1 {
		jobs := prose.When(j.jobsAtOnce() > 1, prose.Sayf(", %s at once,", prose.Number(j.jobsAtOnce())))
		return prose.Sayf("A job of %s pods of %s%s%s", prose.Number(pods), prose.Listed(sizes, "and"), container, jobs)
	}
	atOnce := prose.When(j.Copies > 1, prose.Sayf(", %s at once,", prose.Number(j.Copies)))
	return prose.Sayf("A job of %s%s%s", prose.Listed(sizes, "and"), container, atOnce)
}

// planVerdict says whether a size is allowed, and whether it would start once any raise is made.
func (j jobWords) planVerdict(raised quota.Trial, needsRaise bool) prose.Text {
	verdict := prose.Either(needsRaise, "needs higher limits", "is within your limits")
	trouble := j.trouble(raised)
	switch {
	case trouble != "":
		return verdict + prose.Either(needsRaise, ", and even with them ", ", but ") + trouble
	case j.Trial.KnowsRoom():
		return verdict + prose.Either(needsRaise, "; with them it would start now", ", and would start now")
	default:
		return verdict
	}
}

// trouble is a clause on why a job that is allowed may still not start.
func (j jobWords) trouble(t quota.Trial) prose.Text {
	after := j
	after.Blockers = t.Blockers()
	lasting := slices.IndexFunc(after.Blockers, func(b quota.Blocker) bool { return b.Lasting })
	limit := slices.IndexFunc(after.Blockers, isLimit)
	seldom := j.seldomFits()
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
		return prose.Sayf("it will often wait: a worker has room now, but one had it only %s of %s",
			prose.Percent(j.Outlook.Fitted), answer.OnRecord(*j.Outlook))
	case seldom && j.Outlook.Fitted == 0:
		return prose.Sayf("it may never start: no worker has had room for it in %s", answer.OnRecord(*j.Outlook))
	case seldom:
		return prose.Sayf("it may not start: a worker had room for it only %s of %s",
			prose.Percent(j.Outlook.Fitted), answer.OnRecord(*j.Outlook))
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

func (j jobWords) seldomFits() bool {
	return j.Outlook != nil && !j.Scaling.Adds() && j.Outlook.Fitted < 50*quota.Percent
}

// judgement holds a size against the room now and in the past.
func (j jobWords) judgement(left []quota.Blocker, forBeginner bool) []prose.Text {
	after := j
	after.Blockers = left
	sentences := []prose.Text{j.halving()}
	i := slices.IndexFunc(left, quota.Blocker.Placement)
	lacksWorker := i >= 0
	if lacksWorker {
		sentences = append(sentences,
			prose.When(forBeginner, prose.Detail(whatAWorkerIs)),
			after.background(left[i]),
			prose.When(left[i].Cause == quota.NoEligibleMachine, j.outOfBounds(true)))
	}
	if j.Outlook == nil {
		sentences = append(sentences, prose.When(j.Trial.KnowsRoom() && !j.IsBeyondHistory(), j.noPast()+prose.Detail(", so I cannot say how often there is room")+"."))
	} else {
		past := j.past(false)
		if j.seldomFits() && !slices.ContainsFunc(left, func(b quota.Blocker) bool { return b.Lasting || isLimit(b) }) && !j.Trial.Undecided {
			// The verdict has said how often.
			longest := prose.When(j.Outlook.Fitted > 0, prose.Sayf("The longest wait was %s.", prose.Duration(j.Outlook.LongestWait)))
			past[0] = prose.ShorterOrNone(longest, past[0])
		}
		sentences = append(sentences, past...)
	}
	if lacksWorker {
		sentences = append(sentences, j.scaling()...)
	}
	return sentences
}

// alsoWaiting guards against counting one job twice: as the new one, and among the others.
func (j jobWords) alsoWaiting() prose.Text {
	if len(j.AlsoWaiting) == 0 || j.Job.Kind != kube.Namespace {
		return ""
	}
	names := prose.Each(j.AlsoWaiting, func(r kube.Ref) prose.Text { return prose.Plainly(r.Name) })
	return prose.Shorter(prose.Sayf("This counts %s too; if you mean that job, name it.", prose.FirstFew(names, 1)),
		prose.Sayf("This counts %s, still waiting, among the other jobs. If that is the job you mean, name it in place of the namespace.",
			prose.Listed(names, "and")))
}

// safeSizes answers where no size was asked about.
func (j jobWords) safeSizes(subject string) prose.Message {
	s := j.Settings[quota.Memory]
	s.Size = j.LargestNow[quota.Memory]
	if s.Size == 0 {
		m := prose.New(prose.Sayf("I cannot tell what size would start in %s.", j.Job.Namespace))
		m.Say(j.caveats()...)
		return m
	}
	instead := prose.When(j.Job.Kind != kube.Namespace && !j.Deleted, prose.Sayf(", in place of %s and all its pods,", j.Job.Name))
	m := prose.New(prose.Sayf("The largest job that would start now in %s%s has %s.", j.Job.Namespace, instead, written(s)))
	m.Say(stale(j.Sight))
	m.Say(j.earlierKill(), prose.When(j.Killed != nil, prose.Sayf("For the size to try: `/why %s`", prose.QuoteName(subject))))
	steady := prose.When(!j.IsBeyondHistory(), j.noPast()+", so I cannot say how often there is room.")
	if j.Steady != nil {
		steady = prose.Sayf("%s had room %s%s of %s.",
			written(j.Steady.Setting), prose.When(j.Outlook.Overstated > 0, "at most "), prose.Percent(j.Steady.Fitted), answer.OnRecord(*j.Outlook))
	} else if j.Outlook != nil {
		steady = "No size has had room all the time."
	}
	m.Say(
		j.throughQueue(),
		steady,
		j.alsoWaiting(),
		prose.Sayf("To try a size against every limit: `/suggest %s memory=8Gi concurrent=1`", prose.QuoteName(subject)),
	)
	m.Say(append(j.caveats(), answer.AsOf(j.AsOf))...)
	return m
}

func isLimit(b quota.Blocker) bool { return !b.Placement() }

// afterRaise tells a requester, once a raise is live, what to write and whether the job can start.
func afterRaise(d kube.Diagnosis) prose.Message {
	j := jobWords{d}
	s := d.Settings[d.Focus]
	trouble := j.trouble(d.Trial)
	return prose.New(prose.Sayf("Write %s %s.", written(s), place(s)), prose.When(trouble != "", prose.Sayf("Mind that %s.", trouble)))
}
