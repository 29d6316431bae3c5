package provider

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider/arm"
)

// Naming tells one cloud's names by their form, so that nobody has to say which cloud they mean.
type Naming struct {
	IsMetric, IsType func(name string) bool
	// IsProject is for a project, an account or a subscription.
	IsProject     func(quota.Scope) bool
	IsRegion      func(quota.Region) bool
	ExampleRegion quota.Region
}

// counters has Google last. Its names have no fixed form, so it takes those that the others leave.
var counters = []Counter{aws{}, azure{}, google{}}

func counterWith(fits func(Naming) bool) Counter {
	return counters[slices.IndexFunc(counters, func(c Counter) bool { return fits(c.Naming()) })]
}

func counterOf(metric quota.Resource) Counter {
	return counterWith(func(n Naming) bool { return n.IsMetric(string(metric)) })
}

// CloudOf tells by the form of a quota's name.
func CloudOf(metric quota.Resource) quota.Platform { return counterOf(metric).Name() }

// CloudOfType is CloudOf for a type of machine.
func CloudOfType(name string) quota.Platform {
	return counterWith(func(n Naming) bool { return n.IsType(name) }).Name()
}

// CloudOfProject is CloudOf for a project, an account or a subscription.
func CloudOfProject(id quota.Scope) quota.Platform {
	return counterWith(func(n Naming) bool { return n.IsProject(id) }).Name()
}

// CloudOfRegion is empty for a name that has the form of no cloud's region.
func CloudOfRegion(region quota.Region) quota.Platform {
	for _, c := range counters {
		if c.Naming().IsRegion(region) {
			return c.Name()
		}
	}
	return ""
}

// ExampleRegion is one of a cloud's, for a message.
func ExampleRegion(cloud quota.Platform) quota.Region {
	for _, c := range counters {
		if c.Name() == cloud {
			return c.Naming().ExampleRegion
		}
	}
	return google{}.Naming().ExampleRegion
}

// SpelledProject gives a subscription's id in the lower case that Azure's replies have, and any other as it is.
func SpelledProject(id quota.Scope) quota.Scope {
	if arm.IsSubscription(id) {
		return quota.Scope(strings.ToLower(string(id)))
	}
	return id
}
