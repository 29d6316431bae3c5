package kubernetes

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube"
)

// Live reads a running cluster.
type Live struct {
	Cluster    Follower
	Prometheus Prometheus // nil if there is none

	mu       sync.Mutex    // guards unstored
	unstored []kube.Record // without a database, they stay here
}

var (
	_ platform.Reader     = &Live{}
	_ platform.Recorder   = &Live{}
	_ platform.Backfiller = &Live{}
)

// Follower keeps a view of a running cluster up to date.
type Follower interface {
	// Start follows the cluster until ctx ends. The function that it returns waits for that.
	Start(ctx context.Context) (wait func())
	Read(context.Context) (*kube.Cluster, error)
	// Endings returns those that have been seen since the last call.
	Endings() []kube.Record
}

// Prometheus knows a cluster's free room from before the bot did.
type Prometheus interface {
	Samples(
		ctx context.Context,
		from,
		to time.Time,
		step time.Duration,
		present []*quota.Profile,
		resources []quota.Resource,
	) ([]quota.Sample, error)
}

// Start follows the cluster until ctx ends. The function that it returns waits for that.
func (l *Live) Start(ctx context.Context) (wait func()) { return l.Cluster.Start(ctx) }

// Read implements platform.Reader.
func (l *Live) Read(ctx context.Context) (platform.Snapshot, error) {
	cluster, err := l.Cluster.Read(ctx)
	if err != nil {
		return nil, err
	}
	return &Snapshot{Cluster: cluster, live: l}, nil
}

// Past implements platform.Backfiller.
func (l *Live) Past(ctx context.Context) (*platform.Past, error) {
	if l.Prometheus == nil {
		return nil, nil
	}
	c, err := l.Cluster.Read(ctx)
	if err != nil {
		return nil, err
	}
	present := Snapshot{Cluster: c}
	if err := present.Stale(); err != nil {
		return nil, err
	}
	profiles := c.Profiles()
	if len(profiles) == 0 { // without the nodes' labels, a replay would say little
		return nil, nil
	}
	samples := func(ctx context.Context, from, to time.Time, step time.Duration) ([]quota.Sample, error) {
		return l.Prometheus.Samples(ctx, from, to, step, profiles, c.Offered())
	}
	return &platform.Past{Machines: len(profiles), Samples: samples}, nil
}

// Check says what the rights leave out, and whether Prometheus has the cluster.
func (c cluster) Check(ctx context.Context) notify.Checks {
	if c.live == nil {
		return nil
	}
	var checks notify.Checks
	if c.Only != "" {
		checks.Add(notify.Doubted, "only the namespace %s may be read, so free room is unknown and no history is kept", c.Only)
	}
	if len(c.Refused) > 0 {
		checks.Add(notify.Doubted,
			"these kinds may not be read: %s; docs/kubernetes-rbac.yaml grants them",
			strings.Join(input.Strings(c.Refused), ", "))
	}
	if c.live.Prometheus == nil {
		return checks
	}
	samples, err := c.live.Prometheus.Samples(ctx, c.AsOf.Add(-time.Hour), c.AsOf, time.Hour/4, c.Profiles(), c.Offered())
	switch {
	case err != nil:
		checks.Add(notify.Broken, "%v", err)
	case len(samples) == 0:
		checks.Add(notify.Broken,
			"Prometheus has no nodes and pods from the last hour; it needs kube-state-metrics v2, and labels must match this cluster's series")
	default:
		checks.Add(notify.Passed, "Prometheus has its nodes and pods")
	}
	return checks
}
