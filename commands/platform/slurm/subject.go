package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
)

// subject is a job, or the jobs of a user, an account, a QOS or a partition. The one that has waited longest speaks for all.
type subject struct {
	cluster cluster
	ref     slurm.Ref
}

var (
	_ platform.Subject = subject{}
	_ platform.Starter = subject{}
)

// Name implements platform.Subject.
func (s subject) Name() string {
	if slices.Equal(s.cluster.Find(s.ref.Name), []slurm.Ref{s.ref}) {
		return s.ref.Name
	}
	return s.ref.Qualified()
}

// Scope implements platform.Subject.
func (s subject) Scope() quota.Scope { return s.ref.Scope }

// view is false for anything but a job, unless it has one that waits.
func (s subject) view(v platform.Viewer) (jobView, bool) {
	jobs := s.cluster.Jobs(s.ref)
	if s.ref.Kind != slurm.OfJob {
		jobs = slices.DeleteFunc(jobs, func(j *slurm.Job) bool { return !j.Waits() || j.Account != s.Scope() && !v.MayRequestFor(j.Account) })
	}
	if len(jobs) == 0 {
		return jobView{}, false
	}
	view := s.cluster.viewOf(s.cluster.Diagnose(jobs[0], s.cluster.source.History), v)
	for _, other := range jobs[1:] {
		if other.Waits() {
			view.Others = append(view.Others, other.Subject())
		}
	}
	return view, true
}

func (c cluster) viewOf(d slurm.Diagnosis, v platform.Viewer) jobView {
	return jobView{Diagnosis: d, Sees: func(account quota.Scope) bool { return account == d.Job.Account || v.Sees(account) }}
}

// mayDiagnose lets in whoever may request for a user or an account, since the answer has its jobs only by their numbers.
func (s subject) mayDiagnose(v platform.Viewer) bool {
	return s.ref.Kind == slurm.OfJob || v.Reviewer || v.MayRequestFor(s.Scope())
}

// Why implements platform.Subject.
func (s subject) Why(_ context.Context, v platform.Viewer, details bool) (platform.Answer, error) {
	if !s.mayDiagnose(v) {
		return platform.Answer{Message: s.StatusFor(v)}, nil
	}
	view, isFound := s.view(v)
	if !isFound {
		m := prose.New(prose.Sayf("No job of %s is waiting.", s.words()))
		return platform.Answer{Message: m.Then(s.StatusFor(v)), Report: answer.TextReport(m)}, nil
	}
	view.Details = details
	return platform.Answer{Message: view.answer(), Report: view.report()}, nil
}

func (s subject) words() prose.Text {
	switch s.ref.Kind {
	case slurm.OfUser:
		return prose.Plainly(s.ref.Name)
	case slurm.OfJob:
		return prose.Sayf("job %s", s.ref.Name)
	default:
		return holderWords(slurm.Holder{Kind: s.ref.Kind, Name: s.ref.Name})
	}
}

// Suggest tries a job with other settings, or a user's next job.
func (s subject) Suggest(v platform.Viewer, settings platform.Settings) (prose.Message, error) {
	if !s.mayDiagnose(v) {
		return s.StatusFor(v), nil
	}
	if view, isFound := s.view(v); isFound && len(settings) == 0 {
		return view.answer(), nil
	}
	plan, err := planOf(settings)
	if err != nil {
		return prose.Message{}, err
	}
	base := &slurm.Job{Request: slurm.Request{User: slurm.User(s.ref.Name)}}
	switch s.ref.Kind {
	case slurm.OfUser:
	case slurm.OfJob:
		base = s.cluster.Jobs(s.ref)[0]
	default:
		return prose.Message{}, errors.New(`limits differ from user to user, so name the one who would submit the job, as in "suggest USER cpu=8 time=2:00:00"`)
	}
	d, err := s.cluster.Try(base, plan, s.cluster.source.History)
	if err != nil {
		return prose.Message{}, err
	}
	return s.cluster.viewOf(d, v).answer(), nil
}

func planOf(settings platform.Settings) (slurm.Plan, error) {
	plan := slurm.Plan{Sizes: quota.Amounts{}}
	for _, setting := range settings {
		r := amountKeys[setting.Key]
		switch {
		case setting.Key == accountKey:
			plan.Account = quota.Scope(setting.Value)
		case setting.Key == qosKey:
			plan.QOS = setting.Value
		case setting.Key == partitionKey:
			plan.Partition = setting.Value
		case r == "" || r == slurm.Jobs || r == slurm.Billing:
			return plan, fmt.Errorf("%s= is a limit, and no setting of a job; to change it, write request in place of suggest", setting.Key)
		default:
			amount, err := parseAmount(r, setting.Value)
			if err != nil || amount == quota.NoLimit {
				return plan, fmt.Errorf("%s: %w", setting.Key, cmp.Or(err, errors.New("a job needs a figure")))
			}
			plan.Sizes[r] = amount
		}
	}
	return plan, nil
}

// Fate implements platform.Starter.
func (s subject) Fate() *answer.Fate {
	if s.ref.Kind != slurm.OfJob {
		return nil
	}
	view, isFound := s.view(platform.Viewer{})
	if !isFound {
		return nil
	}
	return &answer.Fate{Verdict: view.Verdict, Words: prose.Either(view.Verdict == quota.Running, prose.Sayf("Job %s has started.", view.Job.ID), view.headline())}
}

// parseAmount reads time as Slurm does, or as 90m, 2h or 3d.
func parseAmount(r quota.Resource, text string) (quota.Amount, error) {
	switch {
	case strings.EqualFold(text, "none") || strings.EqualFold(text, "unlimited"):
		return quota.NoLimit, nil
	case r == slurm.Minutes:
		return parseMinutes(text)
	}
	amount, err := r.Unit().Parse(text)
	if r == quota.CPU && amount%quota.Core != 0 {
		return 0, fmt.Errorf("Slurm counts whole cores, and %q is not whole; write a number such as 8", text) //nolint:staticcheck // a name
	}
	return amount, err
}

func parseMinutes(text string) (quota.Amount, error) {
	minutes, isTime := slurm.ParseMinutes(text)
	number := strings.TrimRight(text, "abcdefghijklmnopqrstuvwxyz")
	for unit, length := range map[string]quota.Amount{"minutes": 1, "hours": 60, "days": 24 * 60} {
		if count, err := quota.Millicores.Parse(number); err == nil && number != text && strings.HasPrefix(unit, text[len(number):]) {
			minutes, isTime = count.Times(length).RoundUp(1000)/1000, true // the count is in thousandths
		}
	}
	if !isTime || minutes == 0 {
		return 0, fmt.Errorf("%q is no length of time; write 90 for minutes, 2:00:00 or 2h for hours, or 3-0 or 3d for days", text)
	}
	return minutes, nil
}
