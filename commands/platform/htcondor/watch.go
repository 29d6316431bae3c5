package htcondor

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

// WatchedAs implements platform.Watchable.
func (q queued) WatchedAs() (string, bool) {
	jobs := q.pool.Jobs(q.ref)
	if q.ref.Kind == condor.OneJob && len(jobs) > 0 {
		q.ref.Name = jobs[0].Schedd + "#" + q.ref.ID() // another schedd may come to have its number
	}
	return q.ref.Qualified(), q.ref.Kind == condor.OneJob
}

// IsService implements platform.Watchable.
func (queued) IsService() bool { return false }

// BeginWatch implements platform.Watchable.
func (q queued) BeginWatch(w *storage.Watch) (prose.Message, bool, error) {
	view, _ := q.view(platform.Viewer{}, condor.Question{})
	w.Started = view.Verdict == quota.Running
	if view.Hold != nil {
		w.Run = heldAlready
	}
	return watchAnswer(view, false), view.Verdict == quota.Ended, nil
}

// heldAlready marks a watch that began during a hold, which is then no news.
const heldAlready = "held"

// News of a cluster is that its first job has started, that one is held, or that all have left.
func (q queued) News(w *storage.Watch) (prose.Message, bool) {
	jobs := q.pool.Jobs(q.ref)
	count := condor.Count(jobs)
	switch {
	case q.pool.Lost != "" || len(jobs) == 0 && q.pool.MayMiss(q.ref):
	case count == condor.Counts{}:
		return leftQueue(q.ref), true
	case count.Running > 0 && !w.Started:
		w.Started = true
		if count.Held == 0 {
			w.Run = ""
		}
		running := jobs[slices.IndexFunc(jobs, (*condor.Job).Placed)]
		return watchAnswer(jobView{Diagnosis: q.pool.Judge(condor.Question{Job: running})}, true), false
	case count.Held > 0 && w.Run != heldAlready:
		held := jobs[slices.IndexFunc(jobs, func(j *condor.Job) bool { return j.Status == condor.Held })]
		q.ref.Name = held.Schedd + "#" + held.ID
		view, _ := q.view(platform.Viewer{}, condor.Question{})
		return watchAnswer(view, true), true
	}
	return prose.Message{}, false
}
