package htcondor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// outright is the offer for cores= or limit= where no waiting job is needed to judge it: a lowering, or a raise while
// nothing waits. It has no changes in any other case.
func (q queued) outright(question condor.Question, s platform.Settings, waits bool) (platform.Offer, error) {
	fix, _ := s.Get(fixKey)
	goesWith := func(kind condor.RemedyKind) bool { return fix == "" || strings.EqualFold(fix, string(kind)) }
	var remedy condor.Remedy
	var err error
	switch {
	case question.Quota > 0 && question.Limit == 0 && goesWith(condor.MoveQuota):
		remedy, err = q.newQuota(question.Quota, waits)
	case question.Limit > 0 && question.Quota == 0 && goesWith(condor.RaiseLimit):
		remedy, err = q.newLimit(question.Limit, waits)
	}
	if err != nil || len(remedy.Changes) == 0 {
		return platform.Offer{}, err
	}
	advise := q.pool.raisedAdvice
	if own, _ := q.pool.ImpactOf(remedy.Changes[0]); own.New < own.Old {
		advise = q.pool.AdviceOn
	} else if waits {
		return platform.Offer{}, nil
	}
	return platform.Offer{
		Changes:  remedy.Changes,
		Advice:   func(v platform.Viewer) prose.Message { return advise(remedy.Changes, v) },
		Settings: s,
		Title:    q.pool.titleOf(remedy.Changes),
		Places:   hostWords,
		OfOthers: othersSettings(remedy),
	}, nil
}

// waitsFor reports whether the job in view can judge a raise. No quota holds back that of a group which may borrow.
func (q queued) waitsFor(view jobView, question condor.Question) bool {
	hasQuota := slices.ContainsFunc(view.Trial.Checks, func(c quota.Check) bool { return c.Rule == condor.GroupQuota })
	asksForOwnQuota := q.ref.Kind == condor.OneGroup && question.Quota > 0
	return view.Job.Status == condor.Idle && (hasQuota || !asksForOwnQuota)
}

func (q queued) newQuota(cores quota.Amount, waits bool) (condor.Remedy, error) {
	group := quota.Scope(q.ref.Name)
	if q.ref.Kind != condor.OneGroup {
		if waits {
			return condor.Remedy{}, nil
		}
		return condor.Remedy{}, fmt.Errorf("cores= is a group's quota, and %s is no group; name the group, which \"status %s\" shows", q.Name(), q.Name())
	}
	changes, err := q.pool.LowerQuota(group, cores)
	if err != nil || len(changes) > 0 || waits {
		return condor.Remedy{Changes: changes}, err
	}
	remedy, raises := q.pool.RaiseQuota(group, cores)
	if !raises {
		return condor.Remedy{}, fmt.Errorf("cores=%s is what %s has already, or more than the pool can give; \"status %s\" shows what there is",
			quota.Millicores.Literal(cores), group, q.Name())
	}
	return remedy, nil
}

func (q queued) newLimit(value quota.Amount, waits bool) (condor.Remedy, error) {
	names := q.pool.LimitsOf(q.pool.Jobs(q.ref))
	switch {
	case len(names) != 1 && waits:
		return condor.Remedy{}, nil
	case len(names) == 0:
		return condor.Remedy{}, fmt.Errorf("no job of %s names a concurrency limit that the pool sets; name a job that does", q.Name())
	case len(names) > 1:
		return condor.Remedy{}, fmt.Errorf("the jobs of %s name the concurrency limits %s; name a job that has only the one that you mean",
			q.Name(), strings.Join(names, " and "))
	}
	changes := q.pool.SetLimit(names[0], value)
	if len(changes) == 0 {
		return condor.Remedy{}, fmt.Errorf("the limit on %s is %d already; ask for another value", names[0], value)
	}
	return condor.Remedy{Changes: changes}, nil
}
