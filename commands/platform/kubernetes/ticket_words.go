package kubernetes

import (
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/storage"
)

// TicketWords implements platform.TicketWriter.
func (c cluster) TicketWords(rev storage.Revision) storage.TicketWords {
	limits := map[string]string{}
	for _, change := range rev.Ticket {
		switch {
		case kube.IsQueueChange(change):
			limits[change.Target()] = layout.LimitName(change)
		case change.Kind == quota.TotalQuota:
			limits[change.Target()] = fmt.Sprintf("namespace %s, ResourceQuota %s, %s", change.Scope, change.Name, change.Resource)
		case change.Kind == quota.JobCap:
			limits[change.Target()] = fmt.Sprintf("namespace %s, LimitRange %s, %s of %s", change.Scope, change.Name, change.Rule, change.Resource)
		default:
		}
	}
	return storage.TicketWords{Limits: limits, Whole: c.newManifest(rev.Ticket)}
}

// newManifest is the ResourceQuota that some changes need made, if they do.
func (c cluster) newManifest(changes []quota.Change) string {
	firsts := slices.DeleteFunc(slices.Clone(changes), func(change quota.Change) bool { return change.Old != quota.NoLimit || kube.IsQueueChange(change) })
	if len(firsts) == 0 || slices.Contains(quotaNames(c.NamespaceStatus(firsts[0].Scope).Quotas), firsts[0].Name) {
		return ""
	}
	return layout.QuotaManifest(firsts)
}
