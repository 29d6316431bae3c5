package commands

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// A reviewer who types every value of a counter-offer has agreed to them. A value that the bot worked out, or that an
// earlier revision left, is one that they have yet to see.

// spellsOut reports whether each change has its new value in one of the typed settings.
func spellsOut(about subject, typed settings, changes []quota.Change) bool {
	for _, change := range changes {
		spelt := slices.ContainsFunc(typed, func(s storage.Setting) bool {
			value, err := typed.amount(s.Key, change.Resource.Unit())
			return err == nil && value == change.New && about.sets(s.Key, change)
		})
		if !spelt {
			return false
		}
	}
	return true
}

func (j job) sets(key string, c quota.Change) bool {
	switch c.Kind {
	case quota.JobCap:
		return j.sizes()[key] == c.Resource.Base()
	case quota.TotalQuota:
		return j.lines()[key] == c.Resource || key == "total" && c.Resource.Base() == quota.Memory
	default:
		return workerKeys[key] == c.Resource
	}
}

func (pool) sets(_ string, c quota.Change) bool { return c.Kind == quota.PoolCap }

func (q sharedQuota) sets(key string, c quota.Change) bool {
	if c.Kind == quota.CloudQuota {
		return key == "limit"
	}
	return key == string(c.Scope) || key == shortName(quota.Pool{ID: c.Scope})
}

// sets is never so for a project, whose region may be left from an earlier revision.
func (project) sets(string, quota.Change) bool { return false }

// sets is never so for HTCondor, whose settings are always worked out.
func (queued) sets(string, quota.Change) bool { return false }
