package kubernetes

import (
	"context"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/kube"
)

// Tenants reads the owners and the channels of a running cluster's namespaces.
type Tenants struct {
	Cluster interface {
		Ownership(ctx context.Context, withBindings bool) (kube.Ownership, error)
	}
	Rules kube.TenantRules
}

var _ platform.TenantReader = Tenants{}

// Tenants implements platform.TenantReader.
func (t Tenants) Tenants(ctx context.Context) ([]platform.Tenant, error) {
	ownership, err := t.Cluster.Ownership(ctx, len(t.Rules.Roles) > 0)
	if err != nil {
		return nil, err
	}
	var tenants []platform.Tenant
	for _, tenant := range ownership.Tenants(t.Rules) {
		tenants = append(tenants, platform.Tenant(tenant))
	}
	return tenants, nil
}
