package kubernetes

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// The words for a ClusterQueue as a whole.

// queueAnswer shows a queue's use against its quotas. named says whose waiting jobs the reader may see.
func queueAnswer(s kube.QueueStatus, sight kube.Sight, near quota.Share, named func(quota.Scope) bool) prose.Message {
	m := prose.New(queueSummary(s))
	m.Say(stale(sight))
	queueTable(&m, s, near)
	m.Say(stuckJobs(s.First, named))
	m.Say(answer.AsOf(sight.AsOf))
	return m
}

// fullestFirst sorts a queue's quotas by how little is left of what the queue could have.
func fullestFirst(rooms []kueue.Room) []kueue.Room {
	gauge := func(r kueue.Room) quota.Gauge {
		return quota.Gauge{Limit: r.Most, Used: r.Most - r.Available, UseKnown: true}
	}
	return slices.SortedStableFunc(slices.Values(rooms), func(a, b kueue.Room) int { return quota.ByFullness(gauge(a), gauge(b)) })
}

func queueSummary(s kube.QueueStatus) prose.Text {
	name := prose.Plainly(s.Name)
	if len(s.Local) > 0 && s.Local[0] != string(s.Name) {
		name += prose.Sayf(" (here %s)", prose.Listed(prose.Each(s.Local, prose.Plainly), "and"))
	}
	waiting := prose.Either(s.Waiting == 0, "no job waits", prose.Counted(s.Waiting, "job")+prose.Either(s.Waiting == 1, " waits", " wait"))
	if s.Stopped || len(s.Rooms) == 0 {
		return prose.Sayf("The queue %s admits nothing now, and %s in it.", name, waiting)
	}
	fullest := fullestFirst(s.Rooms)[0]
	return prose.Sayf("The queue %s uses %s of its %s, and %s in it.",
		name, prose.Size(fullest.Resource, fullest.Used), prose.SizeOf(fullest.Resource, fullest.Nominal), waiting)
}

func queueTable(m *prose.Message, s kube.QueueStatus, near quota.Share) {
	const mostInShort = 3
	var rows [][]prose.Text
	for _, r := range fullestFirst(s.Rooms) {
		size := func(a quota.Amount) prose.Text { return prose.Size(r.Resource, a) }
		mark := answer.Mark(quota.Gauge{Limit: r.Nominal, Used: r.Used, UseKnown: true}, near)
		var sharing prose.Text
		switch {
		case r.Used > r.Nominal && s.Cohort != "":
			sharing = "borrows " + size(r.Used-r.Nominal)
			mark = ""
		case r.Lent() > 0:
			sharing = "has lent " + size(r.Lent())
		case r.Borrowed > 0:
			sharing = "others borrow " + size(r.Borrowed)
		}
		rows = append(rows, []prose.Text{
			prose.Plainly(r.Flavor), prose.Plainly(r.Resource), size(r.Used), prose.Joined([]prose.Text{size(r.Nominal), mark}, " "), size(max(r.Available, 0)), sharing,
		})
	}
	m.Table([]prose.Text{"Flavor", "Of", "Used", "Quota", "Free now", ""}, prose.FirstRows(rows, mostInShort))
}

// queuesTable has the fullest quota of each queue that the reader may see, those with the most waiting first.
func queuesTable(m *prose.Message, queues []kube.QueueStatus, named func(quota.Scope) bool) {
	const most, mostInShort = 10, 3
	queues = slices.DeleteFunc(slices.Clone(queues), func(s kube.QueueStatus) bool { return !named(s.Scope) || len(s.Rooms) == 0 })
	slices.SortStableFunc(queues, func(a, b kube.QueueStatus) int { return cmp.Compare(b.Waiting, a.Waiting) })
	var rows [][]prose.Text
	for _, s := range queues[:min(len(queues), most)] {
		r := fullestFirst(s.Rooms)[0]
		use := prose.Sayf("%s of %s", prose.Size(r.Resource, r.Used), prose.SizeOf(r.Resource, r.Nominal))
		rows = append(rows, []prose.Text{prose.Plainly(s.Name) + prose.When(s.Stopped, " (stopped)"), use, prose.Number(s.Waiting)})
	}
	m.Table([]prose.Text{"Queue", "Uses", "Waiting"}, prose.FirstRows(rows, mostInShort))
}

// queueAdvice says what changes to a queue take from the others of its cohort, and from the queue itself.
func (c cluster) queueAdvice(changes []quota.Change, v platform.Viewer) prose.Message {
	var m prose.Message
	for _, impact := range c.ImpactsOnQueues(changes) {
		m.Warn(queueExcess(impact))
		m.Warn(overbooking(impact))
		m.SayVital(whoLoses(impact, v))
	}
	return m
}

func queueExcess(i kube.QueueImpact) prose.Text {
	r := i.After.Resource
	return prose.When(i.After.Most < i.Before.Most && i.Before.Used > i.After.Most,
		prose.Sayf("the queue uses %s, and could then have only %s; Kueue stops nothing for that, but admits nothing more until the use has fallen",
			prose.SizeOf(r, i.Before.Used), prose.Size(r, i.After.Most)))
}

func overbooking(i kube.QueueImpact) prose.Text {
	r := i.After.Resource
	return prose.When(i.After.Nominal > i.Before.Nominal && i.Size > 0 && i.Promised > i.Size,
		prose.Sayf("the queues would own %s on %s workers, which have %s, so any queue's admitted jobs may find no worker",
			prose.SizeOf(r, i.Promised), i.After.Flavor, prose.Size(r, i.Size)))
}

// whoLoses names the other queues only to those who may see them.
func whoLoses(i kube.QueueImpact, v platform.Viewer) prose.Text {
	if !i.InCohort {
		return ""
	}
	if len(i.Losers) == 0 {
		return prose.Sayf("No other queue of its cohort loses quota of %s by this.", prose.Noun(i.After.Resource))
	}
	var losses []prose.Text
	var most quota.Amount
	for _, loss := range i.Losers {
		name, _ := kube.QueueOfScope(loss.Scope)
		most = max(most, loss.Before-loss.After)
		if v.Sees(loss.Scope) {
			losses = append(losses, prose.Sayf("%s (from %s)", name, prose.Range(i.After.Resource, loss.Before, loss.After, " to ")))
		}
	}
	if hidden := len(i.Losers) - len(losses); hidden > 0 {
		losses = append(losses, prose.Counted(hidden, "other queue"))
	}
	when := prose.When(i.Grows(), " while this one uses all that it may")
	return prose.Sayf("In its cohort, %s could have up to %s less%s.", prose.Listed(losses, "and"), prose.SizeOf(i.After.Resource, most), when)
}

// rivalsNote says why a raise is larger than the job's own shortage.
func rivalsNote(raise kube.Remedy) prose.Message {
	var m prose.Message
	m.Say(forRivals(raise))
	return m
}

func forRivals(raise kube.Remedy) prose.Text {
	return prose.When(raise.Rivals > 0, prose.Sayf("That includes room for %s, which Kueue would admit first.", prose.Counted(raise.Rivals, "other waiting job")))
}
