package kube

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
)

func isOverQuota(b quota.Blocker) bool { return b.Cause == quota.OverQuota }

func isNamespaceQuota(b quota.Blocker) bool { return isOverQuota(b) && !IsQueueQuota(b.Check) }

func isNotPlacement(b quota.Blocker) bool { return !b.Placement() }

// placementBlockers keeps those that are about the nodes.
func placementBlockers(blockers []quota.Blocker) []quota.Blocker {
	return slices.DeleteFunc(slices.Clone(blockers), isNotPlacement)
}

func anyFails(checks []quota.Check) bool {
	return slices.ContainsFunc(checks, func(c quota.Check) bool { return !c.Passes() })
}
