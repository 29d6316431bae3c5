package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// raiseAdvice is the reasoning for a request's changes, with a warning for each way in which they may not help.
func raiseAdvice(d kube.Diagnosis, changes []quota.Change, concurrent bool) prose.Message {
	j := jobWords{d}
	i := slices.IndexFunc(changes, func(c quota.Change) bool { return c.Kind == quota.MachineSize })
	if i >= 0 {
		return j.biggerWorkers(changes, changes[i])
	}
	var m prose.Message
	for _, c := range answer.WithoutTwins(changes) {
		m.Warn(j.aboveCluster(c))
	}
	if len(j.Stated) == 0 && j.Job.Kind == kube.Namespace && j.Copies <= 1 && j.Replicas == 0 {
		return m
	}
	trial := j.TrialWith(changes)
	left := trial.Blockers()
	trouble := j.trouble(trial)
	tooFew := j.tooFewAtOnce(trial)
	m.Warn(tooFew)
	if trouble != "" && (tooFew == "" || len(left) > 0) { // or both would tell of the same total
		m.Warn("even with this, "+trouble, j.meantAsTotal(left, changes))
	}
	var passes prose.Text
	if tooFew == "" && !slices.ContainsFunc(left, isLimit) {
		passes = prose.Sayf("%s would pass every limit%s.", j.planned(), prose.When(trouble == "" && trial.KnowsRoom(), " and start now"))
	}
	m.Say(passes, prose.Shorter(j.alsoWaiting(), j.total(changes, unmeasured)))
	if !concurrent && j.Copies == 1 && (j.Queue == nil || j.State == kube.Planned) {
		m.List(
			prose.Hint,
			prose.Sayf("How many such jobs will run at once? If more than %s, revise this with `concurrent=%d` or so.",
				prose.Number(j.Copies), j.Copies+1),
		)
	}
	m.Say(prose.Shorter(prose.When(trouble != "" && j.steadierSize() != "", "With less, "+j.steadierSize()), prose.Joined(j.judgement(left, false), " ")))
	m.Say(append(j.caveats(), stale(j.Sight), prose.When(j.Live, answer.AsOf(j.AsOf)))...)
	return m
}

// unmeasured is for a card, whose evidence holds all the quotas against the cluster.
func unmeasured(quota.Change) prose.Text { return "" }

func (j jobWords) biggerWorkers(changes []quota.Change, bigger quota.Change) prose.Message {
	raised := j.Diagnosis
	raised.Trial = j.Trial.With(changes)
	withWorker := raised.WithMachine(bigger)
	m := prose.New(prose.Sayf("%s in %s needs %s free on one worker.",
		j.planned(), j.Job.Namespace, prose.SizeOf(j.Focus, j.Trial.Demand[j.Focus])))
	m.Say(prose.Details(j.judgement(raised.Trial.Blockers(), false)...)...)
	outcome := j.outcome(withWorker.Blockers(), withWorker.Copies())
	m.Say(prose.Sayf("I tried it with one more worker, empty, that offers %s to jobs. %s",
		prose.SizeOf(bigger.Resource, bigger.New), outcome))
	return m
}

// tooFewAtOnce is a clause on a quota that has room for one of the jobs, but not for as many as are to run together.
func (j jobWords) tooFewAtOnce(t quota.Trial) prose.Text {
	for _, c := range t.Checks {
		if c.Cause != quota.OverQuota || c.Test != quota.AtMost || c.Asked == 0 || j.Copies <= 1 {
			continue
		}
		together := c.Asked.Times(j.Copies)
		if c.PerPool && t.Elsewhere > 0 { // no one quota tells how many run
			continue
		}
		if c.Used.Plus(together) <= c.Limit {
			continue
		}
		others := prose.When(c.Used > 0, prose.Sayf(" beside the %s that other jobs hold", prose.Size(c.Resource, c.Used)))
		return prose.Sayf("%s such jobs need %s%s, so a total of %s lets only %s run at once",
			prose.Number(j.Copies), prose.SizeOf(c.Resource, together), others, prose.Size(c.Resource, c.Limit), prose.Number(max(c.Limit-c.Used, 0)/c.Asked))
	}
	return ""
}
