package commands

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// job is a Kubernetes job, or a namespace whose job does not exist yet.
type job struct {
	cluster cluster
	ref     kube.Ref
}

var (
	sizeKeys = map[string]quota.Resource{
		"memory": quota.Memory, "mem": quota.Memory, "cpu": quota.CPU, "gpu": "nvidia.com/gpu", "ephemeral-storage": "ephemeral-storage",
	}
	workerKeys = map[string]quota.Resource{"workers": quota.Memory, "worker_cpu": quota.CPU}
	countKeys  = map[string]quota.Resource{"jobs": "count/jobs.batch", "cronjobs": "count/cronjobs.batch", "deployments": "count/deployments.apps"}
)

func (j job) name() string {
	if len(j.cluster.refs(j.ref.String())) > 1 {
		return j.ref.Qualified()
	}
	return j.ref.String()
}

func (j job) exists() bool {
	return j.ref.Kind == kube.Namespace || j.cluster.Has(j.ref)
}

func (j job) question() kube.Question {
	return kube.Question{Job: j.ref, History: j.cluster.history, Records: j.cluster.endings.of(j.ref)}
}

func (j job) scope() quota.Scope { return j.ref.Namespace }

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

func (j job) keys() []string {
	usual := []string{"memory", "cpu", "concurrent", "total", "workers", "task"}
	rest := slices.Concat(slices.Sorted(maps.Keys(j.sizes())), slices.Sorted(maps.Keys(j.lines())), []string{"worker_cpu"})
	return append(usual, slices.DeleteFunc(rest, func(key string) bool { return slices.Contains(usual, key) })...)
}

func (j job) why(v viewer, details bool) (Reply, error) {
	if j.ref.Kind == kube.Namespace {
		stuck := j.cluster.NamespaceStatus(j.ref.Namespace).Stuck
		if len(stuck) != 1 || !v.mayLookInto(j.scope()) {
			return Reply{Message: j.status(v)}, nil
		}
		j.ref = stuck[0]
		v.typed = j.name()
	}
	d, err := j.cluster.Diagnose(j.question())
	view := notify.JobView{Diagnosis: j.seenBy(v, d), Name: v.typed, Details: details, Reviewer: v.reviewer}
	if err != nil {
		return Reply{}, err
	}
	return Reply{Message: notify.Job(view), Report: notify.JobReport(view)}, nil
}

// seenBy takes the namespace's other jobs out of a diagnosis, unless the viewer may look into it.
func (j job) seenBy(v viewer, d kube.Diagnosis) kube.Diagnosis {
	if v.mayLookInto(j.scope()) {
		return d
	}
	d.Holders = nil
	if j.ref.Kind == kube.Namespace { // a CronJob's are its own runs
		d.AlsoWaiting = nil
	}
	return d
}

func (j job) status(v viewer) notify.Message {
	return j.cluster.namespaceStatus(j.ref.Namespace, v.mayLookInto(j.scope()))
}

// amounts reads the settings that some keys stand for.
func (s settings) amounts(keys map[string]quota.Resource) (quota.Amounts, error) {
	amounts := quota.Amounts{}
	for _, setting := range s {
		if r, known := keys[setting.Key]; known {
			amount, err := s.amount(setting.Key, r.Unit())
			if err != nil {
				return nil, err
			}
			if amounts[r] != 0 {
				return nil, fmt.Errorf("%s is given twice, under two names; give it once", r)
			}
			amounts[r] = amount
		}
	}
	return amounts, nil
}

func (j job) diagnose(s settings, planned bool) (kube.Diagnosis, error) {
	sizes, sizesErr := s.amounts(j.sizes())
	concurrent, concurrentErr := s.amount("concurrent", quota.Count)
	if err := errors.Join(sizesErr, concurrentErr); err != nil {
		return kube.Diagnosis{}, err
	}
	q := j.question()
	q.Planned, q.Sizes, q.Concurrent = planned || concurrent > 0, sizes, concurrent
	return j.cluster.Diagnose(q)
}

func (j job) suggest(v viewer, s settings) (notify.Message, error) {
	for _, setting := range s {
		if j.sizes()[setting.Key] == "" && setting.Key != "concurrent" {
			return notify.Message{}, fmt.Errorf(`%s belongs to "request"; "suggest" takes a size and a number, as in memory=12Gi concurrent=2`, setting.Key)
		}
	}
	d, err := j.diagnose(s, true)
	if err != nil {
		return notify.Message{}, err
	}
	_, concurrent := s.get("concurrent")
	return notify.Plan(notify.PlanView{Diagnosis: j.seenBy(v, d), Name: v.typed, Concurrent: concurrent}), nil
}

// propose raises every limit that is in the job's way, and those that the settings name outright. Bigger workers are
// asked for alone, since they are another team's decision.
func (j job) propose(s settings) (offer, error) {
	d, diagnosisErr := j.diagnose(s, false)
	workers, workersErr := s.amounts(workerKeys)
	lines, linesErr := s.amounts(j.lines())
	total, totalErr := s.amount("total", quota.Bytes)
	if err := errors.Join(diagnosisErr, workersErr, linesErr, totalErr); err != nil {
		return offer{}, err
	}
	if d.Lacks(kube.UnreadKind) {
		return offer{}, fmt.Errorf("the kind %s is not one that I read, so I cannot size a raise for it; ask for its namespace, as in \"request %s memory=12Gi\"", j.ref.Kind, j.ref.Namespace)
	} else if d.Deleted { // a request must be able to find its subject again
		return offer{}, fmt.Errorf("%s has been deleted; ask for its namespace, as in \"request %s memory=12Gi\"", j.ref, j.ref.Namespace)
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
		return offer{}, err
	}
	if changes = quota.Merge(slices.Concat(changes, outright)); d.Toolforge {
		changes = j.cluster.TieToolforge(changes)
	}
	for _, r := range workers.Resources() {
		change := d.BiggerMachines(r, workers[r])
		if len(d.Trial.Eligible()) == 0 {
			return offer{}, errors.New(`the data shows no worker that this job may use, so I cannot size a bigger one; "why" says more`)
		} else if change.New <= change.Old {
			return offer{}, fmt.Errorf("the largest worker offers %s already; ask for more than that", r.Unit().Literal(change.Old))
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return offer{}, j.nothingToRaise(d)
	}
	_, concurrent := s.get("concurrent")
	advice := func(v viewer) notify.Message {
		return notify.RaiseAdvice(j.seenBy(v, d), changes, concurrent || total > 0)
	}
	return offer{changes: changes, advice: advice, settings: s}, nil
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

var errAllowed = errors.New("allow that already, so there is nothing to raise")

func (j job) nothingToRaise(d kube.Diagnosis) error {
	switch {
	case len(d.Stated) == 0 && len(d.Blockers) == 0 && len(d.Reported) == 0:
		return fmt.Errorf("no limit is in the way now, so say what you need, as in \"request %s memory=12Gi\"", j.name())
	case d.Live && d.Lacks(kube.NoLimits):
		return fmt.Errorf("the limits of %s may not be read; ask an admin for the right to list its resourcequotas and limitranges", j.ref.Namespace)
	case !d.Live && (len(d.Reported) > 0 || d.Lacks(kube.NoLimits)):
		return fmt.Errorf("the data does not hold the limits of %s; save the dump again with: %s", j.ref.Namespace, kube.DumpCommand)
	case len(d.Stated) > 0:
		return fmt.Errorf("the limits of %s %w; \"suggest\" with the same words says whether it would start", j.ref.Namespace, errAllowed)
	default:
		return fmt.Errorf("no quota or cap is in its way, so more quota would not help; \"why %s\" says what would", j.name())
	}
}

func (j job) afterwards(s settings) notify.Message {
	d, err := j.diagnose(s, false)
	if err != nil || len(d.Stated) == 0 {
		return notify.Message{}
	}
	return notify.AfterRaise(d)
}

// fate is nil for a namespace.
func (j job) fate() *notify.Fate {
	d, err := j.diagnose(nil, false)
	if err != nil || j.ref.Kind == kube.Namespace {
		return nil
	}
	return notify.FateOf(d)
}
