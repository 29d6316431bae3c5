package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// RaiseAdvice is the reasoning for a request's changes, with a warning for each way in which they may not help.
func RaiseAdvice(d kube.Diagnosis, changes []quota.Change, concurrent bool) Message {
	j := jobWords{d}
	if i := slices.IndexFunc(changes, func(c quota.Change) bool { return c.Kind == quota.MachineSize }); i >= 0 {
		return j.biggerWorkers(changes, changes[i])
	}
	var m Message
	for _, c := range shown(changes) {
		m.warn(j.aboveCluster(c))
	}
	if len(j.Stated) == 0 && j.Job.Kind == kube.Namespace && j.Copies <= 1 {
		m.say(each(shown(changes), j.shareOfCluster)...)
		return m
	}
	trial := j.Trial.With(changes)
	left := trial.Blockers()
	trouble, tooFew := j.trouble(trial), j.tooFewAtOnce(trial)
	m.warn(tooFew)
	if trouble != "" && (tooFew == "" || len(left) > 0) { // or both would tell of the same total
		m.warn("even with this, " + trouble)
	}
	var passes Text
	if tooFew == "" && !slices.ContainsFunc(left, isLimit) {
		passes = sayf("%s would pass every limit%s.", j.planned(), when(trouble == "" && trial.KnowsRoom(), " and start now"))
	}
	m.say(passes, j.total(changes, j.shareOfCluster))
	m.list(Hint, when(!concurrent && j.Copies == 1, sayf("How many such jobs will run at once? If more than %s, revise this with `concurrent=%d` or so.", number(j.Copies), j.Copies+1)))
	m.say(j.judgement(left, false)...)
	m.say(append(j.caveats(), stale(j.Sight), when(j.Live, asOf(j.AsOf)))...)
	return m
}

func (j jobWords) biggerWorkers(changes []quota.Change, bigger quota.Change) Message {
	raised := j.Diagnosis
	raised.Trial = j.Trial.With(changes)
	withWorker := raised.WithMachine(bigger)
	m := message(sayf("%s in %s needs %s free on one worker.", j.planned(), j.Job.Namespace, sizeOf(j.Focus, j.Trial.Demand[j.Focus])))
	m.say(j.judgement(raised.Trial.Blockers(), false)...)
	m.say(sayf("I tried it with one more worker, empty, that offers %s to jobs. %s", sizeOf(bigger.Resource, bigger.New), j.outcome(withWorker.Blockers(), withWorker.Copies())))
	return m
}

// tooFewAtOnce is a clause on a quota that has room for one of the jobs, but not for as many as are to run together.
func (j jobWords) tooFewAtOnce(t quota.Trial) Text {
	for _, c := range t.Checks {
		if c.Cause != quota.OverQuota || c.Test != quota.AtMost || c.Asked == 0 || j.Copies <= 1 {
			continue
		}
		together := c.Asked.Times(j.Copies)
		if c.Used.Plus(together) <= c.Limit {
			continue
		}
		others := when(c.Used > 0, sayf(" beside the %s that other jobs hold", size(c.Resource, c.Used)))
		return sayf("%s such jobs need %s%s, so a total of %s lets only %s run at once",
			number(j.Copies), sizeOf(c.Resource, together), others, size(c.Resource, c.Limit), number(max(c.Limit-c.Used, 0)/c.Asked))
	}
	return ""
}

// aboveCluster is a clause on a total that all the workers together could not give.
func (j jobWords) aboveCluster(c quota.Change) Text {
	capacity := j.Trial.Capacity(c.Resource.Base())
	if c.Kind != quota.TotalQuota || capacity == 0 || c.New <= capacity {
		return ""
	}
	return sayf("a total of %s is more than the %s that the workers have together", size(c.Resource, c.New), sizeOf(c.Resource, capacity))
}

// shareOfCluster holds a new total against the size of the cluster, unless it is above that.
func (j jobWords) shareOfCluster(c quota.Change) Text {
	capacity := j.Trial.Capacity(c.Resource.Base())
	if c.Kind != quota.TotalQuota || c.New > capacity {
		return ""
	}
	return sayf("A total of %s is %s of the %s that the workers have together.", size(c.Resource, c.New), percent(quota.ShareOf(c.New, capacity)), sizeOf(c.Resource, capacity))
}
