package answer

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// DistinctWalls drops a quota's requests line where its limits line says the same, as it does when the two are set alike.
func DistinctWalls(blockers []quota.Blocker) []quota.Blocker {
	var kept []quota.Blocker
	for _, b := range blockers {
		repeats := func(k quota.Blocker) bool {
			same := b
			same.Resource = k.Resource
			twins := k == same && k.Resource.Base() == b.Resource.Base()
			return twins || k.Rule == quota.Combination && b.Rule == quota.Combination
		}
		if !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, b)
		}
	}
	return kept
}

// WaitingForWall says what a job waits for, in words that follow "waiting".
func WaitingForWall(cause quota.Cause, r quota.Resource) prose.Text {
	switch cause {
	case quota.OverQuota:
		return "for quota" + prose.When(r != "", " ("+prose.Noun(r)+")")
	case quota.OverJobCap:
		return prose.Sayf("for a higher limit on one job's %s", r)
	case quota.NoRoomNow:
		return prose.Sayf("for free %s on a worker", r)
	case quota.TooLarge:
		return "for a worker that is large enough"
	case quota.NoEligibleMachine:
		return "for a worker that is open to it"
	case quota.PoolAtMax:
		return "for a pool of workers that is at its maximum"
	case quota.StockOut:
		return "for a machine that the cloud has run out of"
	case quota.Storage:
		return "for its storage"
	case quota.InvalidRequest:
		return "for settings that the cluster accepts"
	case quota.Held, quota.Policy:
		return "for the cluster to let it through"
	default:
		return "for no reason that I can find"
	}
}
