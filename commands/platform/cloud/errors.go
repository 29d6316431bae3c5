package cloud

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// recentErrors is how long an error is taken to describe a pool.
const recentErrors = 15 * time.Minute

// ErrorLog implements platform.Collector. It is called only for a source that reads a deployment, as is PollErrors.
func (p pools) ErrorLog() string { return p.deployment().Root() }

// PollErrors implements platform.Collector.
func (p pools) PollErrors(ctx context.Context, cursor string, keep func([]platform.Report, string) error) error {
	var ids []quota.Scope
	for _, pool := range p.cloud.Pools {
		ids = append(ids, pool.ID)
	}
	// The error of a new pool could not be told its project, so it is left where it is until the list has had time.
	patience := 5*time.Minute + 2*p.snapshot.services.Every
	return p.deployment().Poll(ctx, cursor, ids, func(found []taskcluster.Error, cursor string) error {
		i := slices.IndexFunc(found, func(e taskcluster.Error) bool { return !slices.Contains(ids, e.Pool) })
		if i >= 0 && time.Since(found[i].At) < patience {
			return fmt.Errorf("the pool %s has errors, and is not in the list of pools yet", found[i].Pool)
		}
		return keep(p.reportsOf(found), cursor)
	})
}

func (p pools) reportsOf(errors []taskcluster.Error) []platform.Report {
	reports := make([]platform.Report, len(errors))
	for i, e := range errors {
		reports[i] = platform.Report{
			ID: e.ID, Source: p.source.Name, Subject: string(e.Pool), Text: e.Text, Region: e.Region, At: e.At, Feed: storage.FromScheduler,
		}
	}
	return reports
}

// withRecent adds a pool's latest errors to what is stored, since no bot need have been collecting them.
func (p pool) withRecent(ctx context.Context) pool {
	deployment := p.pools.deployment()
	if deployment == nil || p.pools.snapshot.Lost != "" {
		return p
	}
	recent, err := deployment.Recent(ctx, p.ID, time.Now().Add(-recentErrors))
	if err != nil {
		p.pools.unread = err
		return p
	}
	slices.Reverse(recent)
	refusals := slices.DeleteFunc(slices.Clone(recent), func(e taskcluster.Error) bool { return e.Other })
	p.failures = len(recent) - len(refusals)

	classifier := platform.Classifier{Platforms: platform.List{Platform{}}, State: p.pools}
	known := p.pools.with(classifier.Events(p.pools.reportsOf(refusals)))
	p.pools, _ = newPools(p.pools.snapshot, p.pools.source, known) // it fails only where it did before
	p.Pool, _ = p.pools.cloud.Pool(p.ID)
	return p
}

// with is what would be stored after some events.
func (s stored) with(events []storage.Event) stored {
	s.incidents = slices.Clone(s.incidents)
	s.limits = slices.Clone(s.limits)
	for _, e := range events {
		s.incidents = append(s.incidents, storage.Incident{Topic: e.Topic, Lines: []storage.Line{{Region: e.Region, Subject: e.Subject}}})
		if e.Topic.Cause == quota.OverQuota && e.Limit != nil && e.Region != "" {
			limit := quota.CloudLimit{Project: e.Topic.Scope, Region: e.Region, Metric: e.Topic.Resource, Value: *e.Limit, StatedAt: e.At}
			s.limits = append(s.limits, storage.StatedLimit{CloudLimit: limit, Open: true})
		}
	}
	return s
}
