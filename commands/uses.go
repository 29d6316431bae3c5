package commands

import (
	"context"

	"github.com/quotabot/quotabot/quota"
)

// Use is how much of one quota is taken.
type Use struct {
	Scope       quota.Scope
	Name        string // the object or the region that holds it; empty for all of a project's regions together
	Resource    quota.Resource
	Used, Limit quota.Amount
}

// Uses lists a source's quotas whose use and limit are both known. It fails while the view of the source is stale.
func (d *Desk) Uses(ctx context.Context, s Source) ([]Use, error) {
	if _, err := s.current(ctx); err != nil {
		return nil, err
	}
	p, err := d.open(ctx, s, false)
	if err != nil {
		return nil, err
	}
	return p.uses(), nil
}

func (c cluster) uses() (uses []Use) {
	for _, namespace := range c.Namespaces() {
		for _, q := range c.NamespaceStatus(namespace).Quotas {
			uses = append(uses, Use{namespace, q.Quota, q.Resource, q.Used, q.Limit})
		}
	}
	return uses
}

func (p condorPool) uses() (uses []Use) {
	for _, g := range p.Overview().Groups {
		uses = append(uses, Use{g.Name, "", quota.CPU, g.Used, g.Quota})
	}
	return uses
}

// uses goes by the provider's own figures, and without those by the pools' counters, which name no region.
func (p pools) uses() (uses []Use) {
	reported := map[Use]bool{}
	for _, l := range p.known {
		if l.UseKnown {
			uses, reported[Use{Scope: l.Project, Resource: l.Metric}] = append(uses, Use{l.Project, string(l.Region), l.Metric, l.Used, l.Value}), true
		}
	}
	for _, q := range p.cloud.Quotas() {
		if q.LoadKnown && q.Complete() && !reported[Use{Scope: q.Project, Resource: q.Metric}] {
			uses = append(uses, Use{q.Project, "", q.Metric, q.Used, q.Total})
		}
	}
	return uses
}
