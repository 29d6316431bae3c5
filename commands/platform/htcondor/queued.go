package htcondor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// queued is an HTCondor job or cluster, or the jobs of a user or a group. The one that has waited longest speaks for all.
type queued struct {
	pool pool
	ref  condor.Ref
}

var (
	_ platform.Starter   = queued{}
	_ platform.Watchable = queued{}
)

const fixKey = "fix"

var sizeKeys = map[string]quota.Resource{"memory": quota.Memory, "cpu": quota.CPU, "disk": condor.Disk, "gpu": "gpus"}

// Name implements platform.Subject.
func (q queued) Name() string {
	for _, name := range []string{q.ref.ID(), q.ref.Name} {
		refs := q.pool.Find(name)
		if len(refs) == 1 && refs[0].Kind == q.ref.Kind {
			return name
		}
	}
	return string(q.ref.Kind) + "/" + q.ref.Name
}

// Scope implements platform.Subject.
func (q queued) Scope() quota.Scope { return q.ref.Scope }

// Keys implements platform.Subject.
func (queued) Keys(platform.Viewer) platform.Keys {
	return platform.Keys{
		All:    []string{fixKey, "cores", "limit", "memory", "cpu", "disk", "gpu"},
		Afresh: []string{fixKey, "cores", "limit"},
	}
}

// view is false for a user or a group that has nothing waiting.
func (q queued) view(v platform.Viewer, question condor.Question) (jobView, bool) {
	jobs := q.pool.Jobs(q.ref)
	stuck := q.pool.Stuck(jobs)
	if q.ref.Kind == condor.OneGroup {
		stuck = q.pool.StarvedFirst(stuck)
	}
	var others []*condor.Job
	switch {
	case len(stuck) > 0:
		question.Job = stuck[0]
		others = stuck[1:]
	case q.ref.Kind == condor.OneJob && len(jobs) > 0:
		question.Job = jobs[0]
	default:
		return jobView{}, false
	}
	question.History = q.pool.source.History
	question.Tuning = q.pool.tuning
	view := jobView{
		Diagnosis: q.pool.Diagnose(question),
		Subject:   cmp.Or(v.Typed, q.Name()),
		Planned:   len(question.Sizes) > 0,
		Alike:     q.pool.Alike(question.Job),
		Sees:      q.visibleTo(v),
	}
	for _, other := range others {
		view.Others = append(view.Others, other.ID)
	}
	return view, true
}

func (q queued) visibleTo(v platform.Viewer) func(account quota.Scope) bool {
	return func(account quota.Scope) bool { return v.Sees(account) || v.Sees(q.pool.ScopeOf(account)) }
}

// mayDiagnose lets in whoever may request for a user or a group, since the answer has its jobs only by their numbers.
func (q queued) mayDiagnose(v platform.Viewer) bool {
	return q.ref.Kind == condor.OneJob || v.Reviewer || v.MayRequestFor(q.Scope())
}

// Why implements platform.Subject.
func (q queued) Why(_ context.Context, v platform.Viewer, details bool) (platform.Answer, error) {
	if !q.mayDiagnose(v) {
		return platform.Answer{Message: q.StatusFor(v)}, nil
	}
	view, found := q.view(v, condor.Question{})
	if !found {
		m := nothingWaitsAnswer(q.ref.Name, condor.Count(q.pool.Jobs(q.ref)))
		return platform.Answer{Message: m.Then(q.StatusFor(v)), Report: answer.TextReport(m)}, nil
	}
	view.Details = details
	return platform.Answer{Message: jobAnswer(view), Report: jobReport(view)}, nil
}

// StatusFor shows a group's own figures to anyone who names it, but its users only to its owners.
func (q queued) StatusFor(v platform.Viewer) prose.Message {
	o := q.pool.Overview()
	if !v.MayLookInto(q.Scope()) {
		o.Users = nil
	} else if q.ref.Kind != condor.OneGroup {
		jobs := q.pool.Jobs(q.ref)
		o.Users = slices.DeleteFunc(o.Users, func(u condor.User) bool {
			return !slices.ContainsFunc(jobs, func(j *condor.Job) bool { return j.Account == u.Name })
		})
	}
	isShown := func(scope quota.Scope) bool {
		isSubgroup := strings.HasPrefix(string(scope), string(q.Scope())+".")
		if scope == q.Scope() || isSubgroup {
			return true
		}
		return q.ref.Kind != condor.OneGroup && slices.ContainsFunc(o.Users, func(u condor.User) bool { return u.Scope == scope })
	}
	return statusAnswer(o, q.Scope(), q.pool.source.Near, isShown)
}

// Suggest implements platform.Subject.
func (q queued) Suggest(v platform.Viewer, s platform.Settings) (prose.Message, error) {
	question, err := questionOf(s)
	if err != nil {
		return prose.Message{}, err
	}
	if !q.mayDiagnose(v) {
		return q.StatusFor(v), nil
	}
	view, found := q.view(v, question)
	if !found {
		return prose.Message{}, q.nothingWaits()
	}
	noSettingToShow := len(s) == 0 && len(view.ForAdmins()) == 0
	if view.Planned || noSettingToShow {
		return jobAnswer(view), nil
	}
	remedies, err := q.chosen(view, s)
	for i, remedy := range remedies {
		remedies[i].Changes = withoutUnseen(remedy, v)
	}
	return settingsAnswer(view, remedies), err
}

// Fate implements platform.Starter.
func (q queued) Fate() *answer.Fate {
	view, found := q.view(platform.Viewer{}, condor.Question{})
	return fateOf(view, found, q.ref.Name)
}

var _ platform.Measured = queued{}

// Totals implements platform.Measured.
func (q queued) Totals() []platform.Total {
	total := platform.Total{Resource: quota.CPU, Keys: []string{"cores"}}
	for _, g := range q.pool.Overview().Groups {
		if g.Name == q.Scope() {
			total.Now = g.Quota
		}
	}
	return []platform.Total{total}
}

// Size implements platform.Measured.
func (queued) Size() quota.Amounts { return nil }
