// Package provider is the seam between quotabot and the clouds. A cloud is no platform of its own, since one cluster or
// one Taskcluster may have machines on several.
package provider

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Provider is one cloud.
type Provider interface {
	Name() quota.Platform
	// Tenancy is the cloud's word for what has quotas of its own, such as "project".
	Tenancy() string
	// ReadMessage finds the cloud's errors anywhere in one line of text.
	ReadMessage(line string) []quota.Finding
	// NameQuota fills in what the cloud's error leaves unsaid of its quota: a name, or that it spans all regions.
	// It returns any other finding as it is.
	NameQuota(quota.Finding) quota.Finding
}

// all is in the order in which their findings are listed.
var all = []Provider{google{}, aws{}, azure{}}

// Named is false for a name that is no cloud's.
func Named(name quota.Platform) (Provider, bool) {
	i := slices.IndexFunc(all, func(p Provider) bool { return p.Name() == name })
	if i < 0 {
		return nil, false
	}
	return all[i], true
}

// ReadMessage finds every cloud's errors in one line of text.
func ReadMessage(line string) []quota.Finding {
	var findings []quota.Finding
	for _, p := range all {
		findings = append(findings, p.ReadMessage(line)...)
	}
	return findings
}

// NameQuota lets every cloud fill in what it knows of a finding's quota.
func NameQuota(f quota.Finding) quota.Finding {
	for _, p := range all {
		f = p.NameQuota(f)
	}
	return f
}
