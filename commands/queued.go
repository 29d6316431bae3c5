package commands

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// queued is an HTCondor job or cluster, or the jobs of a user or a group. The one that has waited longest speaks for all.
type queued struct {
	pool condorPool
	ref  condor.Ref
}

const fixKey = "fix"

var condorSizes = map[string]quota.Resource{"memory": quota.Memory, "cpu": quota.CPU, "disk": condor.Disk, "gpu": "gpus"}

func (q queued) name() string {
	for _, name := range []string{q.ref.ID(), q.ref.Name} {
		if refs := q.pool.Find(name); len(refs) == 1 && refs[0].Kind == q.ref.Kind {
			return name
		}
	}
	return string(q.ref.Kind) + "/" + q.ref.Name
}

func (q queued) scope() quota.Scope { return q.ref.Scope }

func (queued) exists() bool { return true }

func (queued) keys() []string {
	return []string{fixKey, "cores", "limit", "memory", "cpu", "disk", "gpu"}
}

// view is false for a user or a group that has nothing waiting.
func (q queued) view(v viewer, question condor.Question) (notify.CondorView, bool) {
	jobs := q.pool.Jobs(q.ref)
	stuck := q.pool.Stuck(jobs)
	if q.ref.Kind == condor.OneGroup {
		stuck = q.pool.StarvedFirst(stuck)
	}
	if len(stuck) == 0 && (q.ref.Kind != condor.OneJob || len(jobs) == 0) {
		return notify.CondorView{}, false
	}
	question.Job, question.History, question.Tuning = append(stuck, jobs[0])[0], q.pool.history, q.pool.source.Tuning
	view := notify.CondorView{Diagnosis: q.pool.Diagnose(question), Subject: cmp.Or(v.typed, q.name()), Planned: len(question.Sizes) > 0, Alike: q.pool.Alike(question.Job)}
	view.Sees = q.visibleTo(v)
	for _, other := range stuck[min(len(stuck), 1):] {
		view.Others = append(view.Others, other.ID)
	}
	return view, true
}

func (q queued) visibleTo(v viewer) func(account quota.Scope) bool {
	return func(account quota.Scope) bool { return v.sees(account) || v.sees(q.pool.ScopeOf(account)) }
}

// mayDiagnose lets in whoever may request for a user or a group, since the answer has its jobs only by their numbers.
func (q queued) mayDiagnose(v viewer) bool {
	return q.ref.Kind == condor.OneJob || v.reviewer || v.source.mayRequestFor(v.person, q.scope())
}

func (q queued) why(v viewer, details bool) (Reply, error) {
	if !q.mayDiagnose(v) {
		return Reply{Message: q.status(v)}, nil
	}
	view, found := q.view(v, condor.Question{})
	if !found {
		m := notify.NothingWaits(q.ref.Name, condor.Count(q.pool.Jobs(q.ref)))
		return Reply{Message: m.Then(q.status(v)), Report: notify.TermReport(m)}, nil
	}
	view.Details = details
	return Reply{Message: notify.CondorJob(view), Report: notify.CondorReport(view)}, nil
}

// status shows a group's own figures to anyone who names it, but its users only to its owners.
func (q queued) status(v viewer) notify.Message {
	o := q.pool.Overview()
	if !v.mayLookInto(q.scope()) {
		o.Users = nil
	} else if q.ref.Kind != condor.OneGroup {
		jobs := q.pool.Jobs(q.ref)
		o.Users = slices.DeleteFunc(o.Users, func(u condor.User) bool {
			return !slices.ContainsFunc(jobs, func(j *condor.Job) bool { return j.Account == u.Name })
		})
	}
	return notify.CondorStatus(o, q.scope(), func(scope quota.Scope) bool {
		return q.ref.Kind != condor.OneGroup && slices.ContainsFunc(o.Users, func(u condor.User) bool { return u.Scope == scope }) ||
			scope == q.scope() || strings.HasPrefix(string(scope), string(q.scope())+".")
	})
}

// question reads the settings. A bare number of memory is in MB, as in a submit file.
func (s settings) question() (q condor.Question, err error) {
	s = slices.Clone(s)
	for i, setting := range s {
		if setting.Key == "memory" && strings.Trim(setting.Value, "0123456789") == "" {
			s[i].Value += "Mi"
		}
	}
	var errs [3]error
	q.Sizes, errs[0] = s.amounts(condorSizes)
	q.Quota, errs[1] = s.amount("cores", quota.Millicores)
	q.Limit, errs[2] = s.amount("limit", quota.Count)
	return q, errors.Join(errs[:]...)
}

func (q queued) nothingWaits() error {
	return fmt.Errorf("%s has no job that is waiting, and I work a setting out from one; ask again when it has", q.ref.Name)
}

// chosen lists the remedies for an admin that the settings leave.
func (q queued) chosen(view notify.CondorView, s settings) ([]condor.Remedy, error) {
	all := view.ForAdmins()
	var kinds []string
	for _, r := range all {
		kinds = append(kinds, string(r.Kind))
	}
	fix, _ := s.get(fixKey)
	for key, implied := range map[string]condor.RemedyKind{"cores": condor.MoveQuota, "limit": condor.RaiseLimit} {
		value, given := s.get(key)
		if !given {
			continue
		}
		switch fix = cmp.Or(fix, string(implied)); {
		case !strings.EqualFold(fix, string(implied)):
			return nil, fmt.Errorf("%s= goes only with fix=%s; ask for one thing at a time", key, implied)
		case !slices.Contains(kinds, string(implied)):
			return nil, fmt.Errorf("%s=%s would be no raise for job %s, or more than the pool can give; \"status %s\" shows what there is", key, value, view.Name, q.name())
		}
	}
	chosen := slices.DeleteFunc(all, func(r condor.Remedy) bool { return fix != "" && !strings.EqualFold(fix, string(r.Kind)) })
	switch {
	case len(kinds) == 0:
		return nil, fmt.Errorf("no setting that I can propose would help job %s now; \"why %s\" says what would", view.Name, q.name())
	case len(chosen) == 0:
		return nil, fmt.Errorf("fix=%s is not among what would help job %s; %s", fix, view.Name, input.Hint(fix, kinds, "choose from "+strings.Join(kinds, ", ")))
	}
	return chosen, nil
}

func (q queued) suggest(v viewer, s settings) (notify.Message, error) {
	question, err := s.question()
	if err != nil {
		return notify.Message{}, err
	} else if !q.mayDiagnose(v) {
		return q.status(v), nil
	}
	view, found := q.view(v, question)
	if !found {
		return notify.Message{}, q.nothingWaits()
	} else if view.Planned || len(s) == 0 && len(view.ForAdmins()) == 0 {
		return notify.CondorJob(view), nil
	}
	remedies, err := q.chosen(view, s)
	for i, remedy := range remedies {
		remedies[i].Changes = withoutUnseen(remedy, v)
	}
	return notify.CondorSettings(view, remedies), err
}

// othersSettings lists the quotas of the groups that a remedy takes cores from.
func othersSettings(r condor.Remedy) []othersSetting {
	var others []othersSetting
	// The first grant, and the first change, are the asker's.
	for i := 1; i < min(len(r.Grants), len(r.Changes)); i++ {
		others = append(others, othersSetting{name: r.Changes[i].Name, tenant: r.Grants[i].Group})
	}
	return others
}

func withoutUnseen(r condor.Remedy, v viewer) []quota.Change {
	others := othersSettings(r)
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c quota.Change) bool {
		return slices.ContainsFunc(others, func(o othersSetting) bool { return o.name == c.Name && !v.sees(o.tenant) })
	})
}

// propose takes the first remedy unless one is named. Its advice tells the reviewers who would lose by it.
func (q queued) propose(s settings) (offer, error) {
	question, err := s.question()
	switch {
	case err != nil:
		return offer{}, err
	case len(question.Sizes) > 0:
		return offer{}, fmt.Errorf("a job's size takes no request, as its owner can change it with condor_qedit; \"suggest %s\" with the same size says whether it would start", q.name())
	case q.pool.Lost != "":
		return offer{}, fmt.Errorf("my view of the pool is stale (%s); ask again when it can be read", q.pool.Lost)
	}
	view, found := q.view(viewer{source: q.pool.source, reviewer: true}, question)
	if !found {
		return offer{}, q.nothingWaits()
	}
	remedies, err := q.chosen(view, s)
	if err != nil {
		return offer{}, err
	}
	if _, named := s.get(fixKey); !named {
		s = append(settings{{Key: fixKey, Value: string(remedies[0].Kind)}}, s...)
	}
	advice := func(v viewer) notify.Message {
		view.Sees = q.visibleTo(v)
		return notify.CondorAdvice(view, remedies[0])
	}
	return offer{changes: remedies[0].Changes, advice: advice, settings: s, ofOthers: othersSettings(remedies[0])}, nil
}

func (queued) afterwards(settings) notify.Message { return notify.Message{} }

func (q queued) fate() *notify.Fate {
	view, found := q.view(viewer{source: q.pool.source}, condor.Question{})
	return notify.CondorFate(view, found, q.ref.Name)
}

func (q queued) watchedAs() (string, bool) {
	if jobs := q.pool.Jobs(q.ref); q.ref.Kind == condor.OneJob && len(jobs) > 0 {
		q.ref.Name = jobs[0].Schedd + "#" + q.ref.ID() // another schedd may come to have its number
	}
	return q.ref.Qualified(), q.ref.Kind == condor.OneJob
}

func (queued) isService() bool { return false }

func (q queued) beginWatch(w *storage.Watch) (notify.Message, bool, error) {
	view, _ := q.view(viewer{source: q.pool.source}, condor.Question{})
	w.Started = view.Verdict == quota.Running
	if view.Hold != nil {
		w.Run = heldAlready
	}
	return notify.CondorWatch(view, false), view.Verdict == quota.Ended, nil
}

// heldAlready marks a watch that began during a hold, which is then no news.
const heldAlready = "held"

// news of a cluster is that its first job has started, that one is held, or that all have left.
func (q queued) news(w *storage.Watch) (notify.Message, bool) {
	jobs := q.pool.Jobs(q.ref)
	count := condor.Count(jobs)
	switch {
	case q.pool.Lost != "" || len(jobs) == 0 && q.pool.MayMiss(q.ref):
	case count == condor.Counts{}:
		return notify.LeftQueue(q.ref), true
	case count.Running > 0 && !w.Started:
		w.Started = true
		if count.Held == 0 {
			w.Run = ""
		}
		running := jobs[slices.IndexFunc(jobs, (*condor.Job).Placed)]
		return notify.CondorWatch(notify.CondorView{Diagnosis: q.pool.Judge(condor.Question{Job: running})}, true), false
	case count.Held > 0 && w.Run != heldAlready:
		held := jobs[slices.IndexFunc(jobs, func(j *condor.Job) bool { return j.Status == condor.Held })]
		q.ref.Name = held.Schedd + "#" + held.ID
		view, _ := q.view(viewer{source: q.pool.source}, condor.Question{})
		return notify.CondorWatch(view, true), true
	}
	return notify.Message{}, false
}
