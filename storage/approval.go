package storage

import "slices"

// PartlyApproved is the step of a reviewer whose approval is not the last that a revision needs. The last is Approved.
const PartlyApproved Action = "partly approved"

// Approval is one reviewer's word for a revision. Whether it counts is for the policy to say, at each decision.
type Approval struct {
	Person Person `json:"person"`
	// Accounts are those that they had then. Holders are whose they are today, and are not stored.
	Accounts []Account `json:"accounts,omitempty"`
	Holders  []Person  `json:"-"`
}

// IsBy goes by accounts too, so that no change of names turns an approver into someone else.
func (a Approval) IsBy(p Person) bool {
	return p != "" && (p == a.Person || slices.Contains(a.Holders, p))
}

// ApprovedByAll lists the reviewers who have approved the latest revision, in that order. While it is Proposed, they are
// not enough yet.
func (r Request) ApprovedByAll() []Person {
	var people []Person
	for _, a := range r.Revision.Approvals {
		people = append(people, a.Person)
	}
	if len(people) > 0 {
		return people
	}
	// A return is covered by an earlier approval, and format 1 has only the step.
	step, approved := r.Last(Action(Approved))
	if approved && r.State != Proposed && step.Revision == r.Revision.Number && r.ApprovedBy() != "" {
		return []Person{r.ApprovedBy()}
	}
	return nil
}
