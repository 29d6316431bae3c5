package htcondor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// pool is one HTCondor pool at one moment.
type pool struct {
	*condor.Pool
	source   platform.Source
	tuning   condor.Tuning
	live     bool
	progress *condor.Progress // which jobs have started between one look and the next
}

var (
	_ platform.State          = pool{}
	_ platform.Hinter         = pool{}
	_ platform.ScopeFinder    = pool{}
	_ platform.ConflictFinder = pool{}
	_ platform.Checker        = pool{}
	_ platform.Queue          = pool{}
	_ platform.Watcher        = pool{}
	_ platform.Sampler        = pool{}
	_ platform.Prober         = pool{}
	_ platform.Editor         = pool{}
)

// Subjects implements platform.State.
func (p pool) Subjects(name string) (subjects []platform.Subject) {
	for _, ref := range p.Find(name) {
		subjects = append(subjects, queued{p, ref})
	}
	return subjects
}

// NotFound implements platform.Hinter.
func (p pool) NotFound(name string, v platform.Viewer) platform.NotFound {
	return platform.NotFound{Err: p.whyNotFound(name, v), OwnKind: condor.IsJobName(name)}
}

func (p pool) whyNotFound(name string, v platform.Viewer) error {
	switch {
	case p.Lost != "":
		return fmt.Errorf("%q is not in my view of the pool, but that is stale (%s); ask again later", name, p.Lost)
	case p.QueueMissing:
		return fmt.Errorf("%q is in no queue that I could read, but %s", name, p.Troubles[0])
	case condor.IsJobName(name):
		return fmt.Errorf("none of the queues that are running has a job %s; check its number with condor_q, or with condor_history if it may have ended, and ask again in a minute if it is new", name)
	default:
		return fmt.Errorf("no group, and no user with jobs, is named %q; %s",
			name, input.Hint(name, p.NamesFor(v), "name a job by its number, as in 12.0"))
	}
}

// NamesFor implements platform.State.
func (p pool) NamesFor(v platform.Viewer) []string {
	return slices.DeleteFunc(p.Names(), func(name string) bool {
		return !v.MayBrowse(quota.Scope(name)) && !v.MayBrowse(p.ScopeOf(quota.Scope(name)))
	})
}

// StatusFor implements platform.State.
func (p pool) StatusFor(v platform.Viewer) prose.Message {
	return statusAnswer(p.Overview(), "", p.source.Near, v.Sees)
}

// NameOfScope implements platform.ScopeFinder.
func (pool) NameOfScope(group quota.Scope) string { return "group/" + string(group) }

// Observe knows of no amount, since this platform's changes are settings. A dump has the running pool's too.
func (p pool) Observe(c quota.Change) platform.Observation {
	o := platform.Observation{Running: true}
	if c.Kind == quota.Setting && p.Config().Known() {
		o.Known = true
		o.Text, o.Met = p.Config().Present(c)
	}
	return o
}

// SavedAt implements platform.State.
func (p pool) SavedAt() time.Time {
	if p.live {
		return time.Time{}
	}
	return p.AsOf
}

// Check names the daemons of a running pool that did not answer.
func (p pool) Check(context.Context) notify.Checks {
	if !p.live {
		return nil
	}
	var checks notify.Checks
	for _, trouble := range p.Troubles {
		checks.Add(notify.Broken, "%s; check that it is running, and that the bot's user may read the pool", trouble)
	}
	return checks
}

// HistorySample implements platform.Sampler.
func (p pool) HistorySample() (quota.Sample, bool) { return p.Sample() }

// TopicOf implements platform.State.
func (p pool) TopicOf(r platform.Report, f quota.Finding) (quota.Scope, quota.Resource) {
	refs := p.Find(r.About())
	if len(refs) == 1 {
		return refs[0].Scope, f.Resource.Base()
	}
	return "", f.Resource.Base()
}

// Assess asks for a setting by itself only where the pool fails someone: a group starves, or preemption is broken.
// Whether a group deserves more quota, or there are more licences, is for people to say.
func (p pool) Assess(incident storage.Incident) platform.Assessment {
	for _, line := range incident.Waiting() {
		refs := p.Find(line.Subject)
		if len(refs) != 1 {
			continue
		}
		q := queued{p, refs[0]}
		view, found := q.view(platform.Viewer{}, condor.Question{})
		if !found {
			continue
		}
		a := platform.Assessment{Analysis: prose.Message{Blocks: jobAnswer(view).Blocks}, Sums: jobSums(view), OfJob: true}
		i := slices.IndexFunc(view.Remedies, func(r condor.Remedy) bool { return q.mendsPool(view, r) })
		if i >= 0 && len(view.Remedies[i].Left) == 0 && p.Lost == "" {
			a.About = q
			a.Settings = platform.Settings{{Key: fixKey, Value: string(view.Remedies[i].Kind)}}
		}
		return a
	}
	return platform.Assessment{}
}

// mendsPool reports whether a remedy is for a group that starves, or for a broken preemption rule.
func (q queued) mendsPool(view jobView, r condor.Remedy) bool {
	switch r.Kind {
	case condor.DrainMachines:
		return q.ref.Kind == condor.OneGroup && !view.Contest.Preemption.Intended
	case condor.Preempt:
		return view.Contest.Has(condor.BrokenRule)
	default:
		return false
	}
}

// Defeats finds the time for retirement that a drain sets, which holds back the preemption that the other asks for.
func (pool) Defeats(rev, other storage.Revision) (quota.Change, bool) {
	fix, _ := platform.Settings(other.Settings).Get(fixKey)
	if !strings.EqualFold(fix, string(condor.Preempt)) {
		return quota.Change{}, false
	}
	i := slices.IndexFunc(rev.Changes, func(c quota.Change) bool { return condor.Remedy{Changes: []quota.Change{c}}.Retires() })
	if i < 0 {
		return quota.Change{}, false
	}
	return rev.Changes[i], true
}
