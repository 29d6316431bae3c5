package commands

import (
	"time"

	"github.com/quotabot/quotabot/quota"
)

// "Live" is said only of what the running system, or a dump of it, shows. A checkout or the configuration can show
// only that a change has been written down.

// sighting is what a source has to say of one change.
type sighting int

const (
	notKnown    sighting = iota
	notWritten           // the files or the configuration do not have it
	writtenDown          // they have it, and the running system cannot be seen
	notInEffect          // the running system has another value
	inEffect
)

func sightingOf(p platform, c quota.Change) sighting {
	value, known := p.current(c)
	met := known && c.MetBy(value)
	if c.Kind == quota.Setting {
		_, met, known = settingIn(p, c)
	}
	switch running := p.showsRunning(c); {
	case !known:
		return notKnown
	case running && met:
		return inEffect
	case running:
		return notInEffect
	case met:
		return writtenDown
	default:
		return notWritten
	}
}

func isLive(p platform, c quota.Change) bool { return sightingOf(p, c) == inEffect }

// showsRunning is not so for a folder of manifests, which has neither the times nor the nodes that a cluster adds.
func (c cluster) showsRunning(quota.Change) bool {
	return c.Live || !c.AsOf.IsZero() || c.Status().Nodes > 0
}

// showsRunning takes a quota on Google's word, from its API, its files or its errors, and a cap on the deployment's.
func (p pools) showsRunning(c quota.Change) bool {
	if c.Kind == quota.CloudQuota {
		limit, _ := p.known.Find(c.Scope, quota.Region(c.Name), c.Resource)
		return limit.Reported || limit.Learned
	}
	return p.snapshot.PoolsFile == ""
}

func (condorPool) showsRunning(quota.Change) bool { return true }

func (c cluster) savedAt() time.Time {
	if c.Live {
		return time.Time{}
	}
	return c.AsOf
}

func (p pools) savedAt() time.Time {
	if p.source.Deployment() != nil {
		return time.Time{}
	}
	return p.snapshot.CountedAt
}

func (p condorPool) savedAt() time.Time {
	if p.source.Live != nil {
		return time.Time{}
	}
	return p.AsOf
}
