package commands

import (
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// condorPool is the platform for HTCondor.
type condorPool struct {
	*condor.Pool
	source   Source
	history  quota.History
	progress *condor.Progress // only for alerts
}

func (p condorPool) find(name string) (subjects []subject) {
	for _, ref := range p.Find(name) {
		subjects = append(subjects, queued{p, ref})
	}
	return subjects
}

// unseen says why a name finds nothing.
func (p condorPool) unseen(name string, v viewer) error {
	switch {
	case p.Lost != "":
		return fmt.Errorf("%q is not in my view of the pool, but that is stale (%s); ask again later", name, p.Lost)
	case p.QueueMissing:
		return fmt.Errorf("%q is in no queue that I could read, but %s", name, p.Troubles[0])
	case condor.IsJobName(name):
		return fmt.Errorf("none of the queues that are running has a job %s; check its number with condor_q, or with condor_history if it may have ended, and ask again in a minute if it is new", name)
	default:
		return fmt.Errorf("no group, and no user with jobs, is named %q; %s", name, input.Hint(name, p.namesFor(v), "name a job by its number, as in 12.0"))
	}
}

func (p condorPool) namesFor(v viewer) []string {
	return slices.DeleteFunc(p.Names(), func(name string) bool {
		return !v.mayBrowse(quota.Scope(name)) && !v.mayBrowse(p.ScopeOf(quota.Scope(name)))
	})
}

func (p condorPool) status(v viewer) notify.Message {
	return notify.CondorStatus(p.Overview(), "", v.sees)
}

// current knows of no amount: this platform's changes are settings.
func (condorPool) current(quota.Change) (quota.Amount, bool) { return 0, false }

// settingIn gives the text that a setting has now, and whether its change has been made.
func settingIn(p platform, c quota.Change) (value string, met, known bool) {
	pool, isCondor := p.(condorPool)
	if !isCondor || c.Kind != quota.Setting || !pool.Config().Known() {
		return "", false, false
	}
	value, met = pool.Config().Present(c)
	return value, met, true
}

func (p condorPool) sample() (quota.Sample, bool) { return p.Sample() }

func (p condorPool) topic(subject string, f quota.Finding) (quota.Scope, quota.Resource) {
	if refs := p.Find(subject); len(refs) == 1 {
		return refs[0].Scope, f.Resource.Base()
	}
	return "", f.Resource.Base()
}

// assess asks for a setting by itself only where the pool fails someone: a group starves, or preemption is broken.
// Whether a group deserves more quota, or there are more licences, is for people to say.
func (p condorPool) assess(incident storage.Incident) assessment {
	for _, line := range incident.Waiting() {
		refs := p.Find(line.Subject)
		if len(refs) != 1 {
			continue
		}
		q := queued{p, refs[0]}
		view, found := q.view(viewer{source: p.source}, condor.Question{})
		if !found {
			continue
		}
		a := assessment{analysis: notify.Message{Blocks: notify.CondorJob(view).Blocks}, sums: notify.CondorSums(view), ofJob: true}
		if i := slices.IndexFunc(view.Remedies, func(r condor.Remedy) bool {
			return r.Kind == condor.DrainMachines && q.ref.Kind == condor.OneGroup && !view.Contest.Preemption.Intended || r.Kind == condor.Preempt && view.Contest.Has(condor.BrokenRule)
		}); i >= 0 && len(view.Remedies[i].Left) == 0 && p.Lost == "" {
			a.about, a.settings = q, settings{{Key: fixKey, Value: string(view.Remedies[i].Kind)}}
		}
		return a
	}
	return assessment{}
}

func (p condorPool) waiters(before time.Time) (waiters []waiter) {
	for _, w := range p.Waiters(before, p.progress) {
		waiters = append(waiters, waiter{subject: w.Qualified(), scope: w.Scope, since: w.Since, held: w.Job.Status == condor.Held, judge: func() verdict {
			d := p.Judge(condor.Question{Job: w.Job})
			v := verdict{}
			v.cause, v.resource = d.Cause()
			v.causes = []quota.Cause{v.cause}
			for _, b := range d.Blockers {
				v.causes, v.gist = append(v.causes, b.Cause), v.gist+string(b.Cause)+string(b.Rule)
			}
			return v
		}})
	}
	return waiters
}

func (p condorPool) outcome(subject string, told storage.Incident) storage.Outcome {
	ref := condor.ParseRef(subject)
	jobs := p.Jobs(ref)
	switch count := condor.Count(jobs); {
	case p.MayMiss(ref) && (len(jobs) == 0 || ref.Kind == condor.OneGroup), ref.Kind == condor.OneGroup && !p.HasAccounts():
		return ""
	case ref.Kind == condor.OneGroup && p.progress.Starves(ref.Scope) && count.Idle > 0:
		return ""
	case ref.Kind == condor.OneGroup:
		return storage.GroupServed
	case count == condor.Counts{}:
		return storage.JobLeft
	case p.progress.LastStart(ref).After(told.WaitingSince):
		return storage.JobStarted
	case told.Cause == quota.Held && count.Idle > 0:
		return storage.JobReleased
	case count.Idle == 0:
		return storage.JobWithdrawn
	case p.progress.Starves(ref.Scope):
		return storage.OtherCause
	default:
		return ""
	}
}

func (p condorPool) watched(subject string) watchable { return queued{p, condor.ParseRef(subject)} }

func (p condorPool) lost() string { return p.Lost }
