package kubernetes

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// Propose raises every limit that is in the job's way, and those that the settings name outright. Bigger workers are
// asked for alone, since they are another team's decision.
func (j job) Propose(s platform.Settings) (platform.Offer, error) {
	d, diagnosisErr := j.diagnose(s, false)
	workers, workersErr := s.Amounts(workerKeys)
	lines, linesErr := s.Amounts(j.lines())
	total, totalErr := s.Amount("total", quota.Bytes)
	// Joined, so that one reply names every bad value.
	if err := errors.Join(diagnosisErr, workersErr, linesErr, totalErr); err != nil {
		return platform.Offer{}, err
	}
	if err := j.checkRequestable(d); err != nil {
		return platform.Offer{}, err
	}
	var needed []quota.Change
	onlyOutright := len(lines) > 0 && len(d.Stated) == 0
	raise, offered := raiseIn(d)
	if offered && len(workers) == 0 && !onlyOutright {
		needed = raise.Changes
	}
	if total > 0 {
		needed = slices.DeleteFunc(slices.Clone(needed), isMemoryTotal)
		maps.Copy(lines, j.totalLines(d, total))
	}
	outright, err := j.raiseLines(lines)
	if err != nil {
		return platform.Offer{}, err
	}
	changes := quota.Merge(slices.Concat(needed, outright))
	if d.Toolforge {
		changes = j.cluster.TieToolforge(changes)
	}
	bigger, err := workerChanges(d, workers)
	if err != nil {
		return platform.Offer{}, err
	}
	changes = append(changes, bigger...)
	if len(changes) == 0 {
		return platform.Offer{}, j.nothingToRaise(d)
	}
	_, concurrent := s.Get("concurrent")
	advice := func(v platform.Viewer) prose.Message {
		return raiseAdvice(j.seenBy(v, d), changes, concurrent || total > 0)
	}
	return platform.Offer{Changes: changes, Advice: advice, Settings: s}, nil
}

func (j job) checkRequestable(d kube.Diagnosis) error {
	if d.Lacks(kube.UnreadKind) {
		return fmt.Errorf("the kind %s is not one that I read, so I cannot size a raise for it; ask for its namespace, as in \"request %s memory=12Gi\"",
			j.ref.Kind, j.ref.Namespace)
	}
	if d.Deleted { // a request must be able to find its subject again
		return fmt.Errorf("%s has been deleted; ask for its namespace, as in \"request %s memory=12Gi\"", j.ref, j.ref.Namespace)
	}
	return nil
}

func isMemoryTotal(c quota.Change) bool {
	return c.Kind == quota.TotalQuota && c.Resource.Base() == quota.Memory
}

// workerChanges asks for workers of the given sizes.
func workerChanges(d kube.Diagnosis, sizes quota.Amounts) ([]quota.Change, error) {
	var changes []quota.Change
	for _, r := range sizes.Resources() {
		if len(d.Trial.Eligible()) == 0 {
			return nil, errors.New(`the data shows no worker that this job may use, so I cannot size a bigger one; "why" says more`)
		}
		change := d.BiggerMachines(r, sizes[r])
		if change.New <= change.Old {
			return nil, fmt.Errorf("the largest worker offers %s already; ask for more than that", r.Unit().Literal(change.Old))
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// totalLines names the quota lines that "total" sets. On Toolforge the other one follows.
func (j job) totalLines(d kube.Diagnosis, total quota.Amount) quota.Amounts {
	lines := quota.Amounts{}
	tooLow := quota.Memory
	for _, q := range j.cluster.NamespaceStatus(j.ref.Namespace).Quotas {
		if q.Resource.Base() != quota.Memory {
			continue
		}
		switch {
		case q.Limit > total:
			tooLow = q.Resource
		case !d.Toolforge || q.Resource == "limits.memory":
			lines[q.Resource] = total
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
			lowest = min(lowest, q.Limit)
			if lines[r] > q.Limit {
				change := quota.Change{Kind: quota.TotalQuota, Scope: j.ref.Namespace, Name: q.Quota, Resource: r, Old: q.Limit, New: lines[r]}
				changes = append(changes, change)
			}
		}
		if lowest == quota.MaxAmount {
			return nil, fmt.Errorf("%s has no quota on %s, so there is nothing to raise; \"status %s\" lists its quotas",
				j.ref.Namespace, r, j.ref.Namespace)
		}
		if lines[r] < lowest {
			return nil, fmt.Errorf("the quota on %s is %s already, and a request lowers nothing; ask for more than that, or leave it out",
				r, r.Unit().Literal(lowest))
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
		return fmt.Errorf("the data does not hold the limits of %s; save the dump again with %q", j.ref.Namespace, kube.DumpCommand)
	case len(d.Stated) > 0:
		return fmt.Errorf("the limits of %s %w; \"suggest\" with the same words says whether it would start",
			j.ref.Namespace, platform.ErrAllowed)
	default:
		return fmt.Errorf("no quota or cap is in its way, so more quota would not help; \"why %s\" says what would", j.Name())
	}
}

// Afterwards implements platform.FollowUp.
func (j job) Afterwards(s platform.Settings) prose.Message {
	d, err := j.diagnose(s, false)
	if err != nil || len(d.Stated) == 0 {
		return prose.Message{}
	}
	return afterRaise(d)
}
