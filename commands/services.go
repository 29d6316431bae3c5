package commands

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// Services is what a running Taskcluster or a Google project has that files have not.
type Services struct {
	Deployment Deployment // nil if there is none
	// Types asks Google about machine types. It is nil if Google is not read.
	Types func(context.Context, []string) (known gce.Catalogue, lacking []string)
	Every time.Duration // between two polls

	sampledAt time.Time // it belongs to the one who holds the lease
}

// Deployment is a running Taskcluster.
type Deployment interface {
	Root() string
	// Task is nil if there is none of that id.
	Task(context.Context, taskcluster.TaskID) (*taskcluster.Task, error)
	Recent(ctx context.Context, pool quota.Scope, since time.Time) ([]taskcluster.Error, error)
	Poll(ctx context.Context, cursor string, pools []quota.Scope, keep func([]taskcluster.Error, string) error) error
}

// Deployment is nil unless the source reads one.
func (s Source) Deployment() Deployment {
	if s.Services == nil {
		return nil
	}
	return s.Services.Deployment
}

func (s Source) reportsOf(errors []taskcluster.Error) []Report {
	reports := make([]Report, len(errors))
	for i, e := range errors {
		reports[i] = Report{ID: e.ID, Source: s.Name, Subject: string(e.Pool), Text: e.Text, Region: e.Region, At: e.At}
	}
	return reports
}

// Collect stores the errors that a source's deployment has had since the last call. Each page commits with the cursor.
func (d *Desk) Collect(ctx context.Context, s Source) error {
	// Without the pools, an error could not be told its project, so it is better left where it is.
	p, err := d.open(ctx, s, false)
	known, isPools := p.(pools)
	if err != nil || !isPools {
		return err
	}
	var ids []quota.Scope
	for _, pool := range known.cloud.Pools {
		ids = append(ids, pool.ID)
	}
	name := fmt.Sprintf("errors/%s/%s", s.Name, s.Deployment().Root())
	cursor, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (string, error) { return tx.Cursor(name) })
	if err != nil {
		return err
	}
	return s.Deployment().Poll(ctx, cursor, ids, func(found []taskcluster.Error, cursor string) error {
		if i := slices.IndexFunc(found, func(e taskcluster.Error) bool { return !slices.Contains(ids, e.Pool) }); i >= 0 && time.Since(found[i].At) < 5*time.Minute+2*s.Services.Every {
			return fmt.Errorf("the pool %s has errors, and is not in the list of pools yet", found[i].Pool)
		}
		events := classifyAll(known, s.reportsOf(found))
		return d.Store.Update(ctx, func(tx *storage.Tx) error {
			if _, err := tx.AddEvents(events); err != nil {
				return err
			}
			return tx.SetCursor(name, cursor)
		})
	})
}

// lately is how long an error speaks for a pool.
const lately = 15 * time.Minute

// withRecent adds a pool's latest errors to what is remembered, since no bot need have been collecting them.
func (p pool) withRecent(ctx context.Context) pool {
	deployment := p.pools.source.Deployment()
	if deployment == nil || p.pools.snapshot.Lost != "" {
		return p
	}
	recent, err := deployment.Recent(ctx, p.ID, time.Now().Add(-lately))
	if err != nil {
		p.pools.unread = err
		return p
	}
	m := p.pools.memory
	slices.Reverse(recent)
	p.failures = len(recent)
	recent = slices.DeleteFunc(recent, func(e taskcluster.Error) bool { return e.Other })
	p.failures -= len(recent)
	for _, e := range classifyAll(p.pools, p.pools.source.reportsOf(recent)) {
		m.incidents = append(slices.Clip(m.incidents), storage.Incident{Topic: e.Topic, Lines: []storage.Line{{Region: e.Region, Subject: e.Subject}}})
		if e.Topic.Cause == quota.OverQuota && e.Limit != nil && e.Region != "" {
			limit := quota.CloudLimit{Project: e.Topic.Scope, Region: e.Region, Metric: e.Topic.Resource, Value: *e.Limit, StatedAt: e.At}
			m.limits = append(slices.Clip(m.limits), storage.StatedLimit{CloudLimit: limit, Open: true})
		}
	}
	p.pools, _ = newPools(p.pools.snapshot, p.pools.source, m) // it fails only where it did before
	p.Pool, _ = p.pools.cloud.Pool(p.ID)
	return p
}
