package kubernetes

import (
	"fmt"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// TicketWords implements platform.TicketWriter.
func (cluster) TicketWords(rev storage.Revision) storage.TicketWords {
	limits := map[string]string{}
	for _, c := range rev.Ticket {
		switch c.Kind {
		case quota.TotalQuota:
			limits[c.Target()] = fmt.Sprintf("namespace %s, ResourceQuota %s, %s", c.Scope, c.Name, c.Resource)
		case quota.JobCap:
			limits[c.Target()] = fmt.Sprintf("namespace %s, LimitRange %s, %s of %s", c.Scope, c.Name, c.Rule, c.Resource)
		default:
		}
	}
	return storage.TicketWords{Limits: limits}
}
