package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// job is a Kubernetes job, or a namespace whose job does not exist yet.
type job struct {
	cluster cluster
	ref     kube.Ref
}

var (
	_ platform.Remembered   = job{}
	_ platform.Holder       = job{}
	_ platform.DirectSetter = job{}
	_ platform.FollowUp     = job{}
	_ platform.Starter      = job{}
	_ platform.Watchable    = job{}
)

func (j job) HoldsJobs() bool { return j.ref.Kind == kube.Namespace }

var (
	sizeKeys = map[string]quota.Resource{
		"memory": quota.Memory, "mem": quota.Memory, "cpu": quota.CPU, "gpu": "nvidia.com/gpu", "ephemeral-storage": "ephemeral-storage",
	}
	workerKeys = map[string]quota.Resource{"workers": quota.Memory, "worker_cpu": quota.CPU}
	countKeys  = map[string]quota.Resource{"jobs": "count/jobs.batch", "cronjobs": "count/cronjobs.batch", "deployments": "count/deployments.apps"}
)

func (j job) Name() string {
	if len(j.cluster.refs(j.ref.String())) > 1 {
		return j.ref.Qualified()
	}
	return j.ref.String()
}

func (j job) Exists() bool {
	return j.ref.Kind == kube.Namespace || j.cluster.Has(j.ref)
}

func (j job) question() kube.Question {
	return kube.Question{Job: j.ref, History: j.cluster.source.History, Records: j.cluster.endings.of(j.ref)}
}

func (j job) Scope() quota.Scope { return j.ref.Namespace }

// sizes maps each key that sizes a job to its resource: the usual ones, and whatever the nodes offer.
func (j job) sizes() map[string]quota.Resource {
	keys := maps.Clone(sizeKeys)
	for _, r := range j.cluster.Offered() {
		keys[string(r)] = r
	}
	return keys
}

// lines maps each key that sets a line of the namespace's quotas outright to that line.
func (j job) lines() map[string]quota.Resource {
	keys, sizes := maps.Clone(countKeys), j.sizes()
	for _, q := range j.cluster.NamespaceStatus(j.ref.Namespace).Quotas {
		if sizes[string(q.Resource)] == "" {
			keys[string(q.Resource)] = q.Resource
		}
	}
	return keys
}

func (j job) Keys(platform.Viewer) platform.Keys {
	usual := []string{"memory", "cpu", "concurrent", "total", "workers", "task"}
	rest := slices.Concat(slices.Sorted(maps.Keys(j.sizes())), slices.Sorted(maps.Keys(j.lines())), []string{"worker_cpu"})
	rest = slices.DeleteFunc(rest, func(key string) bool { return slices.Contains(usual, key) })
	return platform.Keys{All: append(usual, rest...)}
}

func (j job) Why(_ context.Context, v platform.Viewer, details bool) (platform.Answer, error) {
	if j.ref.Kind == kube.Namespace {
		stuck := j.cluster.NamespaceStatus(j.ref.Namespace).Stuck
		if len(stuck) != 1 || !v.MayLookInto(j.Scope()) {
			return platform.Answer{Message: j.StatusFor(v)}, nil
		}
		j.ref = stuck[0]
		v.Typed = j.Name()
	}
	d, err := j.cluster.Diagnose(j.question())
	view := jobView{Diagnosis: j.seenBy(v, d), Name: v.Typed, Details: details, Reviewer: v.Reviewer}
	if err != nil {
		return platform.Answer{}, err
	}
	return platform.Answer{Message: jobAnswer(view), Report: jobReport(view)}, nil
}

// seenBy takes the namespace's other jobs out of a diagnosis, unless the viewer may look into it.
func (j job) seenBy(v platform.Viewer, d kube.Diagnosis) kube.Diagnosis {
	if v.MayLookInto(j.Scope()) {
		return d
	}
	d.Holders = nil
	if j.ref.Kind == kube.Namespace { // a CronJob's are its own runs
		d.AlsoWaiting = nil
	}
	return d
}

func (j job) StatusFor(v platform.Viewer) prose.Message {
	return j.cluster.namespaceStatus(j.ref.Namespace, v.MayLookInto(j.Scope()))
}

func (j job) diagnose(s platform.Settings, planned bool) (kube.Diagnosis, error) {
	sizes, sizesErr := s.Amounts(j.sizes())
	concurrent, concurrentErr := s.Amount("concurrent", quota.Count)
	if err := errors.Join(sizesErr, concurrentErr); err != nil {
		return kube.Diagnosis{}, err
	}
	q := j.question()
	q.Planned, q.Sizes, q.Concurrent = planned || concurrent > 0, sizes, concurrent
	return j.cluster.Diagnose(q)
}

func (j job) Suggest(v platform.Viewer, s platform.Settings) (prose.Message, error) {
	for _, setting := range s {
		if j.sizes()[setting.Key] == "" && setting.Key != "concurrent" {
			return prose.Message{}, fmt.Errorf(`%s belongs to "request"; "suggest" takes a size and a number, as in memory=12Gi concurrent=2`, setting.Key)
		}
	}
	d, err := j.diagnose(s, true)
	if err != nil {
		return prose.Message{}, err
	}
	_, concurrent := s.Get("concurrent")
	return planAnswer(planView{Diagnosis: j.seenBy(v, d), Name: v.Typed, Concurrent: concurrent}), nil
}

// Propose raises every limit that is in the job's way, and those that the settings name outright. Bigger workers are
// asked for alone, since they are another team's decision.
func (j job) Propose(s platform.Settings) (platform.Offer, error) {
	d, diagnosisErr := j.diagnose(s, false)
	workers, workersErr := s.Amounts(workerKeys)
	lines, linesErr := s.Amounts(j.lines())
	total, totalErr := s.Amount("total", quota.Bytes)
	if err := errors.Join(diagnosisErr, workersErr, linesErr, totalErr); err != nil {
		return platform.Offer{}, err
	}
	if d.Lacks(kube.UnreadKind) {
		return platform.Offer{}, fmt.Errorf("the kind %s is not one that I read, so I cannot size a raise for it; ask for its namespace, as in \"request %s memory=12Gi\"", j.ref.Kind, j.ref.Namespace)
	} else if d.Deleted { // a request must be able to find its subject again
		return platform.Offer{}, fmt.Errorf("%s has been deleted; ask for its namespace, as in \"request %s memory=12Gi\"", j.ref, j.ref.Namespace)
	}
	var changes []quota.Change
	if raise, offered := raiseIn(d); offered && len(workers) == 0 && (len(lines) == 0 || len(d.Stated) > 0) {
		changes = raise.Changes
	}
	if total > 0 {
		changes = slices.DeleteFunc(slices.Clone(changes), func(c quota.Change) bool {
			return c.Kind == quota.TotalQuota && c.Resource.Base() == quota.Memory
		})
		maps.Copy(lines, j.totalLines(d, total))
	}
	outright, err := j.raiseLines(lines)
	if err != nil {
		return platform.Offer{}, err
	}
	if changes = quota.Merge(slices.Concat(changes, outright)); d.Toolforge {
		changes = j.cluster.TieToolforge(changes)
	}
	for _, r := range workers.Resources() {
		change := d.BiggerMachines(r, workers[r])
		if len(d.Trial.Eligible()) == 0 {
			return platform.Offer{}, errors.New(`the data shows no worker that this job may use, so I cannot size a bigger one; "why" says more`)
		} else if change.New <= change.Old {
			return platform.Offer{}, fmt.Errorf("the largest worker offers %s already; ask for more than that", r.Unit().Literal(change.Old))
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return platform.Offer{}, j.nothingToRaise(d)
	}
	_, concurrent := s.Get("concurrent")
	advice := func(v platform.Viewer) prose.Message {
		return raiseAdvice(j.seenBy(v, d), changes, concurrent || total > 0)
	}
	return platform.Offer{Changes: changes, Advice: advice, Settings: s}, nil
}

// totalLines names the quota lines that "total" sets. On Toolforge the other one follows.
func (j job) totalLines(d kube.Diagnosis, total quota.Amount) quota.Amounts {
	lines, tooLow := quota.Amounts{}, quota.Memory
	for _, q := range j.cluster.NamespaceStatus(j.ref.Namespace).Quotas {
		if q.Resource.Base() == quota.Memory && (!d.Toolforge || q.Resource == "limits.memory") && q.Limit <= total {
			lines[q.Resource] = total
		} else if q.Resource.Base() == quota.Memory && q.Limit > total {
			tooLow = q.Resource
		}
	}
	if len(lines) == 0 {
		lines[tooLow] = total // for raiseLines to refuse
	}
	return lines
}

// raiseLines sets lines of the namespace's quotas. Where several quotas have one, those that are high enough stay.
func (j job) raiseLines(lines quota.Amounts) ([]quota.Change, error) {
	quotas := j.cluster.NamespaceStatus(j.ref.Namespace).Quotas
	var changes []quota.Change
	for _, r := range lines.Resources() {
		lowest := quota.MaxAmount
		for _, q := range quotas {
			if q.Resource != r {
				continue
			}
			if lowest = min(lowest, q.Limit); lines[r] > q.Limit {
				changes = append(changes, quota.Change{Kind: quota.TotalQuota, Scope: j.ref.Namespace, Name: q.Quota, Resource: r, Old: q.Limit, New: lines[r]})
			}
		}
		if lowest == quota.MaxAmount {
			return nil, fmt.Errorf("%s has no quota on %s, so there is nothing to raise; \"status %s\" lists its quotas", j.ref.Namespace, r, j.ref.Namespace)
		} else if lines[r] < lowest {
			return nil, fmt.Errorf("the quota on %s is %s already, and a request lowers nothing; ask for more than that, or leave it out", r, r.Unit().Literal(lowest))
		}
	}
	return changes, nil
}

func (j job) nothingToRaise(d kube.Diagnosis) error {
	switch {
	case len(d.Stated) == 0 && len(d.Blockers) == 0 && len(d.Reported) == 0:
		return fmt.Errorf("no limit is in the way now, so say what you need, as in \"request %s memory=12Gi\"", j.Name())
	case d.Live && d.Lacks(kube.NoLimits):
		return fmt.Errorf("the limits of %s may not be read; ask an admin for the right to list its resourcequotas and limitranges", j.ref.Namespace)
	case !d.Live && (len(d.Reported) > 0 || d.Lacks(kube.NoLimits)):
		return fmt.Errorf("the data does not hold the limits of %s; save the dump again with: %s", j.ref.Namespace, kube.DumpCommand)
	case len(d.Stated) > 0:
		return fmt.Errorf("the limits of %s %w; \"suggest\" with the same words says whether it would start", j.ref.Namespace, platform.ErrAllowed)
	default:
		return fmt.Errorf("no quota or cap is in its way, so more quota would not help; \"why %s\" says what would", j.Name())
	}
}

func (j job) Afterwards(s platform.Settings) prose.Message {
	d, err := j.diagnose(s, false)
	if err != nil || len(d.Stated) == 0 {
		return prose.Message{}
	}
	return afterRaise(d)
}

// Fate is nil for a namespace.
func (j job) Fate() *answer.Fate {
	d, err := j.diagnose(nil, false)
	if err != nil || j.ref.Kind == kube.Namespace {
		return nil
	}
	return fateOf(d)
}

func (j job) Sets(key string, c quota.Change) bool {
	switch c.Kind {
	case quota.JobCap:
		return j.sizes()[key] == c.Resource.Base()
	case quota.TotalQuota:
		return j.lines()[key] == c.Resource || key == "total" && c.Resource.Base() == quota.Memory
	default:
		return workerKeys[key] == c.Resource
	}
}
