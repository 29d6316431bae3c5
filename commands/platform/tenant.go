package platform

import (
	"context"

	"github.com/quotabot/quotabot/quota"
)

// TenantReader asks a running source whom its scopes belong to.
type TenantReader interface {
	// Tenants lists every scope, in a fixed order.
	Tenants(context.Context) ([]Tenant, error)
}

// Tenant is a scope with its owners and its channel, by the names that the source has for them.
type Tenant struct {
	Scope         quota.Scope
	Users, Groups []string
	Channel       string
}
