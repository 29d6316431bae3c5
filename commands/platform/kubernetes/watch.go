package kubernetes

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// WatchedAs implements platform.Watchable.
func (j job) WatchedAs() (string, bool) { return j.ref.Qualified(), j.ref.Kind != kube.Namespace }

// IsService reports whether the job is of a kind that never ends by itself.
func (j job) IsService() bool {
	return slices.Contains([]kube.Kind{kube.Deployment, kube.ReplicaSet, kube.StatefulSet}, j.ref.Kind)
}

// BeginWatch implements platform.Watchable.
func (j job) BeginWatch(w *storage.Watch) (m prose.Message, done bool, err error) {
	d, err := j.cluster.Judge(j.question())
	mayWantMore := d.Doubt != nil && d.Doubt.Kind == kube.MayWantMore
	w.Started = d.State == kube.Placed || mayWantMore
	w.Run = d.Run
	done = d.State == kube.Over || d.State == kube.Vanished || w.Started && j.IsService()
	return watchBegins(d, done), done, err
}

// News of a CronJob keeps to the first run that it meets.
func (j job) News(w *storage.Watch) (m prose.Message, done bool) {
	if w.Run != "" {
		j.ref.Kind = kube.Job
		j.ref.Name = w.Run
	}
	state := j.cluster.State(j.ref)
	stillWaits := state == kube.Pending || state == kube.NoPod
	stillRuns := state == kube.Placed && w.Started && !j.IsService()
	if j.cluster.Lost != "" || stillWaits || stillRuns {
		return m, false
	}
	q := j.question()
	since := w.Since.Truncate(time.Second)
	q.Records = slices.DeleteFunc(q.Records, func(r kube.Record) bool { return r.At.Before(since) }) // an earlier run's
	d, err := j.cluster.Judge(q)
	if err != nil || j.cluster.endings.unread() != nil {
		return m, false
	}
	endedSince := d.End != nil && d.End.At.After(w.Since)
	switch {
	case state == kube.NextRun && !w.Started && !endedSince:
		return m, false
	case state == kube.Unclear:
		return j.doubtfulNews(w, d)
	case state == kube.Placed:
		w.Started = true
		w.Run = cmp.Or(w.Run, d.Run)
		return startedAnswer(d, !j.IsService()), j.IsService()
	}
	d, _ = j.cluster.Diagnose(q) // it fails only where Judge does
	d = j.seenBy(platform.Viewer{}, d)
	return finishedAnswer(jobView{Diagnosis: d, Name: j.Name()}), true
}

// doubtfulNews tells once of a job that has got a worker during the watch and does not run there.
func (j job) doubtfulNews(w *storage.Watch, d kube.Diagnosis) (m prose.Message, done bool) {
	if d.Doubt == nil {
		return m, false
	}
	if d.Doubt.Kind == kube.MayGoOn && w.Started {
		return startedAnswer(d, false), true // its owner is not read, so its end cannot be seen
	}
	placedSince := d.Doubt.Kind == kube.MayWantMore || d.Doubt.PlacedAt.After(w.Since)
	if w.Started || !placedSince {
		return m, false
	}
	w.Started = true
	w.Run = cmp.Or(w.Run, d.Run)
	return startedAnswer(d, !j.IsService()), false
}
