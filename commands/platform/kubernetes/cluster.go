package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// cluster is one cluster at one moment.
type cluster struct {
	*kube.Cluster
	source  platform.Source
	endings *endings
	finder  *kube.Finder
	live    *Live // nil for a dump
}

var (
	_ platform.State        = cluster{}
	_ platform.Hinter       = cluster{}
	_ platform.ScopeLister  = cluster{}
	_ platform.ScopeFinder  = cluster{}
	_ platform.Checker      = cluster{}
	_ platform.Queue        = cluster{}
	_ platform.Watcher      = cluster{}
	_ platform.Sampler      = cluster{}
	_ platform.TicketWriter = cluster{}
	_ platform.Comparer     = cluster{}
	_ platform.Prober       = cluster{}
	_ platform.Editor       = cluster{}
)

// Subjects implements platform.State.
func (c cluster) Subjects(name string) []platform.Subject {
	var subjects []platform.Subject
	for _, ref := range c.refs(name) {
		subjects = append(subjects, job{c, ref})
	}
	if len(subjects) > 0 {
		return subjects
	}
	if q, exists := c.queueNamed(name); exists {
		subjects = append(subjects, q)
	}
	return subjects
}

// refs adds the deleted jobs that are on record. One that has only just gone counts even if another namespace has a job
// of its name, or its owner would be told about that one.
func (c cluster) refs(name string) []kube.Ref {
	const recent = 24 * time.Hour
	found := c.Find(name)
	isNamespace := len(found) == 1 && found[0].Kind == kube.Namespace
	isPresent := strings.Contains(name, "/") && len(found) > 0 && c.Has(found[0])
	if isNamespace || isPresent {
		return found
	}
	refs := found
	withoutPrefix := name[strings.LastIndex(name, "/")+1:]
	ownName := strings.ToLower(withoutPrefix)
	for _, ended := range c.endings.named(ownName) {
		ref := kube.Ref{Kind: kube.Kind(ended.Kind), Namespace: ended.Scope, Name: ended.Name}
		isNew := !slices.ContainsFunc(found, func(r kube.Ref) bool { return r.Namespace == ref.Namespace })
		counts := len(found) == 0 || c.AsOf.Sub(ended.LastAt) < recent
		if ref.GoesBy(name) && isNew && counts {
			refs = append(refs, ref)
		}
	}
	return refs
}

// NamesFor implements platform.State.
func (c cluster) NamesFor(v platform.Viewer) []string {
	var names []string
	for _, namespace := range c.Scopes() {
		if v.MayBrowse(namespace) {
			names = append(names, string(namespace))
		}
	}
	for _, ref := range c.Jobs() {
		if v.MayBrowse(ref.Namespace) {
			names = append(names, ref.String())
		}
	}
	return names
}

// StatusFor implements platform.State.
func (c cluster) StatusFor(v platform.Viewer) prose.Message {
	ofNamespaces := slices.DeleteFunc(c.Cluster.Gauges(), func(g quota.Gauge) bool {
		_, isQueue := kube.QueueOfScope(g.Scope)
		return isQueue
	})
	return clusterAnswer(c.Status(), quota.FullestOfEach(ofNamespaces), c.source.Near, v.Sees)
}

// Scopes implements platform.ScopeLister.
func (c cluster) Scopes() []quota.Scope { return append(c.Namespaces(), c.QueueScopes()...) }

// NameOfScope implements platform.ScopeFinder.
func (cluster) NameOfScope(scope quota.Scope) string {
	if _, isQueue := kube.QueueOfScope(scope); isQueue {
		return string(scope)
	}
	return "namespace/" + string(scope)
}

// Observe implements platform.State.
func (c cluster) Observe(change quota.Change) platform.Observation {
	var o platform.Observation
	o.Amount, o.Known = c.Current(change)
	o.Met = o.Known && change.MetBy(o.Amount)
	o.Running = c.IsRunning()
	seesAll := c.Lost == "" && c.Only == ""
	o.ScopeGone = change.Kind != quota.MachineSize && seesAll && !c.HasScope(change.Scope)
	return o
}

// SavedAt implements platform.State.
func (c cluster) SavedAt() time.Time {
	if c.Live {
		return time.Time{}
	}
	return c.AsOf
}

// HistorySample implements platform.Sampler.
func (c cluster) HistorySample() (quota.Sample, bool) { return c.Sample() }

// TopicOf implements platform.State.
func (c cluster) TopicOf(r platform.Report, f quota.Finding) (quota.Scope, quota.Resource) {
	refs := c.finder.Find(r.About())
	if len(refs) == 1 {
		return refs[0].Namespace, f.Resource.Base()
	}
	// The job may be newer than the dump.
	namespace, _, qualified := strings.Cut(r.About(), "/")
	if !qualified {
		return "", f.Resource.Base()
	}
	return quota.Scope(namespace), f.Resource.Base()
}

// Assess diagnoses the job that needs the highest raise which would start it, or else the one with the most errors.
func (c cluster) Assess(incident storage.Incident) platform.Assessment {
	const mostJobs = 10
	mostErrorsFirst := func(a, b storage.Line) int { return cmp.Compare(b.Errors, a.Errors) }
	lines := slices.SortedStableFunc(slices.Values(incident.Waiting()), mostErrorsFirst)
	var a platform.Assessment
	var highest quota.Amount
	tried := 0
	for _, line := range lines {
		refs := c.finder.Find(line.Subject)
		if len(refs) != 1 || refs[0].Kind == kube.Namespace {
			continue
		}
		tried++
		if tried > mostJobs {
			break
		}
		j := job{c, refs[0]}
		d, err := c.Diagnose(j.question())
		if err != nil {
			continue
		}
		raise, offered := raiseIn(d)
		helps := offered && len(raise.Left) == 0 && c.Lost == ""
		needs := d.Trial.Demand[incident.Resource] + 1 // above zero, so that the first job counts
		winsTie := helps && needs == highest && j.Name() < a.About.Name()
		higher := helps && needs > highest || winsTie
		if higher || !a.OfJob {
			a.Analysis = prose.Message{Blocks: jobAnswer(jobView{Diagnosis: d, Name: j.Name()}).Blocks}
			a.Sums = jobSums(d)
			a.OfJob = true
		}
		if higher {
			a.About = j
			highest = needs
		}
	}
	if !a.OfJob && c.HasNamespace(incident.Scope) {
		a.Analysis = c.namespaceStatus(incident.Scope, true)
	}
	return a
}

func (c cluster) namespaceStatus(namespace quota.Scope, named bool) prose.Message {
	return namespaceAnswer(c.NamespaceStatus(namespace), c.source.Near, named)
}

func raiseIn(d kube.Diagnosis) (kube.Remedy, bool) {
	i := slices.IndexFunc(d.Remedies, func(r kube.Remedy) bool { return r.Kind == kube.RaiseLimits })
	if i < 0 {
		return kube.Remedy{}, false
	}
	return d.Remedies[i], true
}

// NotFound says what, apart from a typo, may keep a job from being found in a running cluster.
func (c cluster) NotFound(string, platform.Viewer) platform.NotFound {
	if err := cmp.Or(c.endings.unread(), c.endings.unstored); err != nil {
		return platform.NotFound{Err: fmt.Errorf("no such job is in the cluster now, and I cannot tell whether one was: %w", err), OwnKind: true}
	}
	var hint string
	switch {
	case !c.Live:
	case c.Lost != "":
		hint = "my view of the cluster is stale (" + c.Lost + "), so a new job would be missing from it"
	case c.Only != "":
		hint = "I may read only the namespace " + string(c.Only) + ", so check that it is the job's"
	case c.source.Store == nil:
		hint = `check the spelling and the namespace; a job that has been deleted can be explained only by a bot that was serving when it ended`
	default:
		hint = `check the spelling; "status" lists the jobs that have not started`
	}
	return platform.NotFound{Hint: hint}
}
