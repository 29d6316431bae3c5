// Package provider is the seam between quotabot and the clouds. A cloud is no platform of its own, since one cluster or
// one Taskcluster may have machines on several.
package provider

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/ec2"
	"github.com/quotabot/quotabot/quota/provider/gce"
	"github.com/quotabot/quotabot/quota/provider/vm"
)

// Provider is one cloud.
type Provider interface {
	Name() quota.Platform
	// Tenancy is the cloud's word for what has quotas of its own, such as "project".
	Tenancy() string
	// RegionOf gives the region of one of its zones. It returns any other location as it is.
	RegionOf(location quota.Region) quota.Region
	// ReadMessage finds the cloud's errors anywhere in one line of text.
	ReadMessage(line string) []quota.Finding
	// NameQuota fills in what the cloud's error leaves unsaid of its quota: a name, or that it spans all regions.
	// It returns any other finding as it is.
	NameQuota(quota.Finding) quota.Finding
}

// Counter is a Provider whose machines can be held against its quotas.
type Counter interface {
	Provider
	// Naming says what its names look like.
	Naming() Naming
	// Use says which quotas one machine draws on, and how much. An unknown type is an error.
	Use(vm.Machine, vm.Site) (vm.Use, error)
	// ParseMetric reads the name of a quota that machines are charged to, as a person writes it.
	ParseMetric(name string) (quota.Resource, error)
	// IsGlobal reports whether one of its quotas spans all regions.
	IsGlobal(quota.Resource) bool
	// IncreaseCommand gives the words with which the cloud's own program asks for a change.
	IncreaseCommand(quota.Change) []string
}

// all is in the order in which their findings are listed.
var all = []Provider{google{}, aws{}, azure{}, openStack{}}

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
	if !messages.MayMatch(line) {
		return gce.ReadMessage(line) // whose patterns are in no table
	}
	if findings := (openStack{}).ReadMessage(line); findings != nil { // it shares a code with AWS
		return findings
	}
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

// RegionOf gives the region of any cloud's zone. It returns any other location as it is.
func RegionOf(location quota.Region) quota.Region {
	for _, p := range all {
		location = p.RegionOf(location)
	}
	return location
}

// Use asks a machine's own cloud what it takes.
func Use(m vm.Machine, site vm.Site) (vm.Use, error) {
	cloud, _ := Named(m.Cloud)
	counter, counts := cloud.(Counter)
	if !counts {
		return vm.Use{}, fmt.Errorf("the quotas of machines on %s are not known", m.Cloud)
	}
	return counter.Use(m, site)
}

// ParseMetric reads the name of any cloud's quota that machines are charged to.
func ParseMetric(name string) (quota.Resource, error) {
	name = strings.TrimSpace(name)
	return counterOf(quota.Resource(name)).ParseMetric(name)
}

// Title is empty for a quota whose name says what it counts.
func Title(metric quota.Resource) string { return ec2.Titles()[metric] }

// IncreaseCommand asks a quota's own cloud.
func IncreaseCommand(change quota.Change) []string {
	return counterOf(change.Resource).IncreaseCommand(change)
}

// IsGlobal reports whether a quota spans all of its cloud's regions.
func IsGlobal(metric quota.Resource) bool { return counterOf(metric).IsGlobal(metric) }
