package platform

import "github.com/quotabot/quotabot/quota"

// Promiser is a State whose quotas are all served by one set of machines.
type Promiser interface {
	// Promises holds the sum of the quotas against the machines, for each resource. The most usual comes first.
	Promises() []quota.Promise
	// PromisesAfter is the same, once some changes have been made. Of two changes to one limit, the later counts.
	PromisesAfter([]quota.Change) []quota.Promise
}
