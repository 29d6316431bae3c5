package commands

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/storage"
)

// cluster is the platform for Kubernetes.
type cluster struct {
	*kube.Cluster
	source  Source
	history quota.History
	endings endings
}

func (c cluster) find(name string) []subject {
	var subjects []subject
	for _, ref := range c.refs(name) {
		subjects = append(subjects, job{c, ref})
	}
	return subjects
}

// refs adds the deleted jobs that are on record. One that has only just gone counts even if another namespace has a job
// of its name, or its owner would be told about that one.
func (c cluster) refs(name string) []kube.Ref {
	const recent = 24 * time.Hour
	found := c.Find(name)
	if len(found) == 1 && found[0].Kind == kube.Namespace || strings.Contains(name, "/") && len(found) > 0 && c.Has(found[0]) {
		return found
	}
	refs := found
	for _, ended := range c.endings.named(strings.ToLower(name[strings.LastIndex(name, "/")+1:])) {
		isNew := !slices.ContainsFunc(found, func(r kube.Ref) bool { return r.Namespace == ended.Namespace })
		if ended.GoesBy(name) && isNew && (len(found) == 0 || c.AsOf.Sub(ended.LastAt) < recent) {
			refs = append(refs, ended.Ref)
		}
	}
	return refs
}

func (c cluster) namesFor(v viewer) []string {
	var names []string
	for _, namespace := range c.Namespaces() {
		if v.mayBrowse(namespace) {
			names = append(names, string(namespace))
		}
	}
	for _, ref := range c.Jobs() {
		if v.mayBrowse(ref.Namespace) {
			names = append(names, ref.String())
		}
	}
	return names
}

func (c cluster) status(v viewer) notify.Message { return notify.Cluster(c.Status(), v.sees) }

func (c cluster) current(change quota.Change) (quota.Amount, bool) { return c.Current(change) }

func (c cluster) sample() (quota.Sample, bool) { return c.Sample() }

func (c cluster) topic(subject string, f quota.Finding) (quota.Scope, quota.Resource) {
	// The job may be newer than the dump.
	namespace, _, qualified := strings.Cut(subject, "/")
	if refs := c.Find(subject); len(refs) == 1 {
		return refs[0].Namespace, f.Resource.Base()
	} else if !qualified {
		namespace = ""
	}
	return quota.Scope(namespace), f.Resource.Base()
}

// assess diagnoses the job that needs the highest raise which would start it, or else the one with the most errors.
func (c cluster) assess(incident storage.Incident) assessment {
	const mostJobs = 10
	lines := slices.SortedStableFunc(slices.Values(incident.Waiting()), func(a, b storage.Line) int { return cmp.Compare(b.Errors, a.Errors) })
	var analysis, sums notify.Message
	var neediest subject
	var highest quota.Amount
	for _, line := range lines[:min(len(lines), mostJobs)] {
		refs := c.Find(line.Subject)
		if len(refs) != 1 || refs[0].Kind == kube.Namespace {
			continue
		}
		j := job{c, refs[0]}
		d, err := c.Diagnose(j.question())
		if err != nil {
			continue
		}
		raise, offered := raiseIn(d)
		helps := offered && len(raise.Left) == 0 && c.Lost == ""
		needs := d.Trial.Demand[incident.Resource] + 1
		higher := helps && (needs > highest || needs == highest && j.name() < neediest.name())
		if higher || analysis.Blocks == nil {
			analysis, sums = notify.Message{Blocks: notify.Job(notify.JobView{Diagnosis: d, Name: j.name()}).Blocks}, notify.JobSums(d)
		}
		if higher {
			neediest, highest = j, needs
		}
	}
	ofJob := analysis.Blocks != nil
	if !ofJob && c.HasNamespace(incident.Scope) {
		analysis = c.namespaceStatus(incident.Scope, true)
	}
	return assessment{analysis: analysis, sums: sums, ofJob: ofJob, about: neediest}
}

func (c cluster) namespaceStatus(namespace quota.Scope, named bool) notify.Message {
	return notify.Namespace(c.NamespaceStatus(namespace), named)
}

func raiseIn(d kube.Diagnosis) (kube.Remedy, bool) {
	i := slices.IndexFunc(d.Remedies, func(r kube.Remedy) bool { return r.Kind == kube.RaiseLimits })
	if i < 0 {
		return kube.Remedy{}, false
	}
	return d.Remedies[i], true
}
