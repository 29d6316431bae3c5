package htcondor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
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

func (q queued) Name() string {
	for _, name := range []string{q.ref.ID(), q.ref.Name} {
		if refs := q.pool.Find(name); len(refs) == 1 && refs[0].Kind == q.ref.Kind {
			return name
		}
	}
	return string(q.ref.Kind) + "/" + q.ref.Name
}

func (q queued) Scope() quota.Scope { return q.ref.Scope }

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
	if len(stuck) == 0 && (q.ref.Kind != condor.OneJob || len(jobs) == 0) {
		return jobView{}, false
	}
	question.Job, question.History, question.Tuning = append(stuck, jobs[0])[0], q.pool.source.History, q.pool.tuning
	view := jobView{Diagnosis: q.pool.Diagnose(question), Subject: cmp.Or(v.Typed, q.Name()), Planned: len(question.Sizes) > 0, Alike: q.pool.Alike(question.Job)}
	view.Sees = q.visibleTo(v)
	for _, other := range stuck[min(len(stuck), 1):] {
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
	return statusAnswer(o, q.Scope(), func(scope quota.Scope) bool {
		return q.ref.Kind != condor.OneGroup && slices.ContainsFunc(o.Users, func(u condor.User) bool { return u.Scope == scope }) ||
			scope == q.Scope() || strings.HasPrefix(string(scope), string(q.Scope())+".")
	})
}

// questionOf reads the settings. A bare number of memory is in MB, as in a submit file.
func questionOf(s platform.Settings) (condor.Question, error) {
	s = slices.Clone(s)
	for i, setting := range s {
		if setting.Key == "memory" && strings.Trim(setting.Value, "0123456789") == "" {
			s[i].Value += "Mi"
		}
	}
	sizes, err := s.Amounts(sizeKeys)
	if err != nil {
		return condor.Question{}, err
	}
	cores, err := s.Amount("cores", quota.Millicores)
	if err != nil {
		return condor.Question{}, err
	}
	limit, err := s.Amount("limit", quota.Count)
	if err != nil {
		return condor.Question{}, err
	}
	return condor.Question{Sizes: sizes, Quota: cores, Limit: limit}, nil
}

func (q queued) nothingWaits() error {
	return fmt.Errorf("%s has no job that is waiting, and I work a setting out from one; ask again when it has", q.ref.Name)
}

// chosen lists the remedies for an admin that the settings leave.
func (q queued) chosen(view jobView, s platform.Settings) ([]condor.Remedy, error) {
	all := view.ForAdmins()
	var kinds []string
	for _, r := range all {
		kinds = append(kinds, string(r.Kind))
	}
	fix, _ := s.Get(fixKey)
	for key, implied := range map[string]condor.RemedyKind{"cores": condor.MoveQuota, "limit": condor.RaiseLimit} {
		value, given := s.Get(key)
		if !given {
			continue
		}
		switch fix = cmp.Or(fix, string(implied)); {
		case !strings.EqualFold(fix, string(implied)):
			return nil, fmt.Errorf("%s= goes only with fix=%s; ask for one thing at a time", key, implied)
		case !slices.Contains(kinds, string(implied)):
			return nil, fmt.Errorf("%s=%s would be no raise for job %s, or more than the pool can give; \"status %s\" shows what there is", key, value, view.Name, q.Name())
		}
	}
	chosen := slices.DeleteFunc(all, func(r condor.Remedy) bool { return fix != "" && !strings.EqualFold(fix, string(r.Kind)) })
	switch {
	case len(kinds) == 0:
		return nil, fmt.Errorf("no setting that I can propose would help job %s now; \"why %s\" says what would", view.Name, q.Name())
	case len(chosen) == 0:
		return nil, fmt.Errorf("fix=%s is not among what would help job %s; %s", fix, view.Name, input.Hint(fix, kinds, "choose from "+strings.Join(kinds, ", ")))
	}
	return chosen, nil
}

func (q queued) Suggest(v platform.Viewer, s platform.Settings) (prose.Message, error) {
	question, err := questionOf(s)
	if err != nil {
		return prose.Message{}, err
	} else if !q.mayDiagnose(v) {
		return q.StatusFor(v), nil
	}
	view, found := q.view(v, question)
	if !found {
		return prose.Message{}, q.nothingWaits()
	} else if view.Planned || len(s) == 0 && len(view.ForAdmins()) == 0 {
		return jobAnswer(view), nil
	}
	remedies, err := q.chosen(view, s)
	for i, remedy := range remedies {
		remedies[i].Changes = withoutUnseen(remedy, v)
	}
	return settingsAnswer(view, remedies), err
}

// othersSettings lists the quotas of the groups that a remedy takes cores from.
func othersSettings(r condor.Remedy) []platform.OthersSetting {
	var others []platform.OthersSetting
	// The first grant, and the first change, are the asker's.
	for i := 1; i < min(len(r.Grants), len(r.Changes)); i++ {
		others = append(others, platform.OthersSetting{Name: r.Changes[i].Name, Tenant: r.Grants[i].Group})
	}
	return others
}

func withoutUnseen(r condor.Remedy, v platform.Viewer) []quota.Change {
	others := othersSettings(r)
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c quota.Change) bool {
		return slices.ContainsFunc(others, func(o platform.OthersSetting) bool { return o.Name == c.Name && !v.Sees(o.Tenant) })
	})
}

// Propose takes the first remedy unless one is named. Its advice tells the reviewers who would lose by it.
func (q queued) Propose(s platform.Settings) (platform.Offer, error) {
	question, err := questionOf(s)
	switch {
	case err != nil:
		return platform.Offer{}, err
	case len(question.Sizes) > 0:
		return platform.Offer{}, fmt.Errorf("a job's size takes no request, as its owner can change it with condor_qedit; \"suggest %s\" with the same size says whether it would start", q.Name())
	case q.pool.Lost != "":
		return platform.Offer{}, fmt.Errorf("my view of the pool is stale (%s); ask again when it can be read", q.pool.Lost)
	}
	view, found := q.view(platform.Viewer{Reviewer: true}, question)
	if !found {
		return platform.Offer{}, q.nothingWaits()
	}
	remedies, err := q.chosen(view, s)
	if err != nil {
		return platform.Offer{}, err
	}
	if _, named := s.Get(fixKey); !named {
		s = append(platform.Settings{{Key: fixKey, Value: string(remedies[0].Kind)}}, s...)
	}
	advice := func(v platform.Viewer) prose.Message {
		view.Sees = q.visibleTo(v)
		return remedyAdvice(view, remedies[0])
	}
	return platform.Offer{
		Changes:  remedies[0].Changes,
		Advice:   advice,
		Settings: s,
		Title:    titleOf(remedies[0].Changes),
		Places:   hostWords,
		OfOthers: othersSettings(remedies[0]),
	}, nil
}

func (q queued) Fate() *answer.Fate {
	view, found := q.view(platform.Viewer{}, condor.Question{})
	return fateOf(view, found, q.ref.Name)
}
