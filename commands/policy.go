package commands

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// PolicyRule is one of a source's rules. For each of reviewers, approvals and propose, the first rule that matches and
// has it counts.
type PolicyRule struct {
	Scope string            // a pattern; empty for every scope
	Above []quota.Threshold // if there are any, a new value must exceed one of them

	// SetsReviewers puts Reviewers in place of the source's, even if that leaves nobody.
	SetsReviewers bool
	Reviewers     []storage.Person
	Approvals     int   // 0 if the rule does not say
	Propose       *bool // nil if the rule does not say
}
