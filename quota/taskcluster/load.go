package taskcluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// demand is the resource under which samples record a pool's running and waiting machines.
const demand quota.Resource = "machines"

// counters is a reply of worker-manager's /worker-pools/stats, or of the queue's /task-queues/ID/counts.
type counters struct {
	Pools []struct {
		ID      quota.Scope `json:"workerPoolId"`
		Running uint32      `json:"runningCount"` // "requested" also counts machines that went on to fail
	} `json:"workerPoolsStats"`
	Queue   quota.Scope `json:"taskQueueId"`
	Pending uint32      `json:"pendingTasks"`
}

// AddCounters takes saved replies, one after another, that say what the pools are doing.
func (c *Config) AddCounters(data []byte) error {
	if c.loads == nil {
		c.loads = map[quota.Scope]quota.Load{}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var reply counters
		err := decoder.Decode(&reply)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("not a whole reply from Taskcluster; save it again: %w", err)
		}
		for _, p := range reply.Pools {
			c.loads[p.ID] = quota.Load{Running: quota.Amount(p.Running), Pending: c.loads[p.ID].Pending}
		}
		if reply.Queue != "" {
			c.loads[reply.Queue] = quota.Load{Running: c.loads[reply.Queue].Running, Pending: quota.Amount(reply.Pending)}
		}
	}
}

// Sample records the demand on each pool, to tell later whether a load is unusual. It fails without counters.
func (c *Config) Sample(at time.Time) (quota.Sample, bool) {
	sample := quota.Sample{At: at, Fleet: &quota.Fleet{Resources: []quota.Resource{demand}}}
	for _, p := range c.Cloud(Options{}).Pools {
		if p.Load != nil {
			sample.Fleet.Machines = append(sample.Fleet.Machines, &quota.Profile{ID: quota.MachineID(p.ID)})
			sample.Amounts = append(sample.Amounts, demandOn(p))
		}
	}
	return sample, len(sample.Amounts) > 0
}

func demandOn(p quota.Pool) quota.Amount { return p.Load.Running + p.MachinesFor(p.Load.Pending) }

// Trend holds the machines that some pools want now against what they usually want.
type Trend struct {
	Now, UsualLow, UsualHigh quota.Amount
	Covered                  time.Duration
}

// TrendOf is nil if there are no counters or too little history.
func TrendOf(pools []quota.Pool, history quota.History) *Trend {
	var trend Trend
	counted := map[quota.MachineID]bool{}
	for _, p := range pools {
		if p.Load != nil {
			counted[quota.MachineID(p.ID)] = true
			trend.Now += demandOn(p)
		}
	}
	series := history.Total(demand, func(p quota.Profile) bool { return counted[p.ID] })
	if len(counted) == 0 || !series.Enough() {
		return nil
	}
	trend.UsualLow, trend.UsualHigh = series.Usual()
	trend.Covered = series.Covered()
	return &trend
}
