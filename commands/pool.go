package commands

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// pool is one worker pool.
type pool struct {
	pools pools
	quota.Pool
	failures int // lately, for no quota, stock-out or rate limit
}

func (p pool) name() string                     { return string(p.ID) }
func (p pool) scope() quota.Scope               { return p.ID }
func (pool) exists() bool                       { return true }
func (pool) keys() []string                     { return []string{"max", "machines", "maxCapacity"} }
func (pool) afterwards(settings) notify.Message { return notify.Message{} }

func (p pool) why(v viewer, _ bool) (Reply, error) {
	view := p.view(v)
	return Reply{Message: notify.Pool(view), Report: notify.PoolReport(view)}, nil
}

func (p pool) view(v viewer) notify.PoolView {
	d := p.pools.cloud.Diagnose(p.Pool)
	view := notify.PoolView{PoolDiagnosis: d, Facts: p.pools.facts(d.Quota), Reviewer: v.reviewer, Failures: p.failures, Raised: p.pools.raised[d.Quota.Metric]}
	view.Throttled = slices.Contains(p.pools.throttled, p.ID)
	loaded := []quota.Pool{p.Pool}
	if d.OverQuota() && len(d.Quota.Pools) > 0 {
		loaded, view.Elsewhere = d.Quota.Pools, p.pools.elsewhere(p.Pool, d.Quota.Metric)
	}
	view.Trend = taskcluster.TrendOf(loaded, p.pools.history)
	return view
}

func (p pool) status(v viewer) notify.Message {
	quotas := p.pools.quotasOf(p.Pool)
	return notify.Quotas(quotas, p.pools.facts(quotas...), v.reviewer)
}

// wishes reads the number of machines and the cap that were asked for. Each is 0 if it was not.
func (p pool) wishes(s settings) (machines, capacity quota.Amount, err error) {
	machines, machinesErr := s.amount("machines", quota.Count)
	short, shortErr := s.amount("max", quota.Count)
	long, longErr := s.amount("maxCapacity", quota.Count)
	if err = errors.Join(machinesErr, shortErr, longErr); err == nil && len(s) > 1 {
		err = errors.New("give either max= for a cap, or machines= for the quota that they need")
	}
	if err == nil && machines > 0 && len(p.Launches) == 0 {
		err = fmt.Errorf("what a machine of %s takes of any quota is unknown; only Google machine types are covered", p.ID)
	}
	return machines, max(short, long), err
}

func (p pool) suggest(_ viewer, s settings) (notify.Message, error) {
	machines, capacity, err := p.wishes(s)
	if capacity > 0 {
		return notify.Message{}, errors.New(`max belongs to "request"; "suggest" works the cap out, or takes machines=N`)
	}
	if err != nil || machines == 0 {
		return notify.Cap(p.pools.cloud.Ceiling(p.Pool), p.pools.facts(p.pools.quotasOf(p.Pool)...)), err
	}
	needs := p.pools.cloud.Needs(p.Pool, machines)
	m := notify.Machines(p.Pool, machines, needs, true)
	if i := slices.IndexFunc(needs, quota.Increase.Short); i >= 0 {
		m = m.Then(notify.Elsewhere(p.Pool, p.pools.elsewhere(p.Pool, needs[i].Limit.Metric)))
	}
	return m.Then(notify.Caveats(p.pools.facts(p.pools.quotasOf(p.Pool)...))), nil
}

func capChange(p quota.Pool, capacity quota.Amount) (quota.Change, error) {
	if capacity < p.Min {
		return quota.Change{}, fmt.Errorf("%s has a minCapacity of %d, which beats any lower cap; ask for %d or more", p.ID, p.Min, p.Min)
	}
	return quota.Change{Kind: quota.PoolCap, Scope: p.ID, Old: p.Max, New: capacity}, nil
}

func (p pool) propose(s settings) (offer, error) {
	machines, capacity, err := p.wishes(s)
	if err != nil {
		return offer{}, err
	} else if machines > 0 {
		return p.proposeMachines(machines, s)
	}
	if ceiling := p.pools.cloud.Ceiling(p.Pool); capacity == 0 {
		lowering, lower := ceiling.Lowering()
		if !lower {
			return offer{}, fmt.Errorf("there is no lower cap to suggest for %s; \"suggest %s\" says why, and max=N sets one outright", p.ID, p.ID)
		}
		capacity = lowering.New
	}
	if capacity == p.Max {
		return offer{}, fmt.Errorf("the maxCapacity of %s is %d already; ask for another value", p.ID, p.Max)
	}
	change, err := capChange(p.Pool, capacity)
	changes := []quota.Change{change}
	advice := func(v viewer) notify.Message { return notify.CapsAdvice(p.pools.cloud, changes, false, v.reviewer) }
	return offer{changes: changes, advice: advice, settings: settings{{Key: "max", Value: quota.Count.Literal(capacity)}}}, err
}

// proposeMachines asks for every quota that is short, and a higher cap if that is in the way too.
func (p pool) proposeMachines(machines quota.Amount, s settings) (offer, error) {
	needs := p.pools.cloud.Needs(p.Pool, machines)
	var changes []quota.Change
	for _, n := range needs {
		if n.Short() && n.Limit.Fixed {
			return offer{}, refusedAlready(n.Limit)
		} else if n.Short() {
			changes = append(changes, n.Change())
		}
	}
	if machines > p.MachinesFor(p.Max) {
		changes = append(changes, quota.Change{Kind: quota.PoolCap, Scope: p.ID, Old: p.Max, New: machines.Times(p.Slots())})
	}
	if len(changes) == 0 {
		return offer{}, fmt.Errorf("no limit that I know is in the way of that, so there is nothing to ask for; \"suggest %s machines=%d\" has the sums", p.ID, machines)
	}
	advice := func(viewer) notify.Message { return notify.Machines(p.Pool, machines, needs, false) }
	return offer{changes: changes, advice: advice, settings: s}, nil
}

func refusedAlready(l quota.CloudLimit) error {
	return fmt.Errorf("the provider has refused more %s in %s (it is marked fixed), so I do not ask again; \"suggest %s/%s\" shares out what there is", l.Metric, l.Region, l.Project, l.Metric)
}
