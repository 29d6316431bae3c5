package commands

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// What a source's rules say of a request. That is never stored, so a changed rule also binds the requests that are open.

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

func (r PolicyRule) hasReviewers() bool { return r.SetsReviewers || len(r.Reviewers) > 0 }
func (r PolicyRule) hasApprovals() bool { return r.Approvals > 0 }
func (r PolicyRule) hasPropose() bool   { return r.Propose != nil }

func (r PolicyRule) isFor(scope quota.Scope) bool {
	return r.Scope == "" || scope != "" && platform.Matches(r.Scope, scope)
}

func (r PolicyRule) matches(p part) bool {
	if !r.isFor(p.scope) && !r.isFor(p.filedUnder) {
		return false
	}
	isExceeded := func(t quota.Threshold) bool { return slices.ContainsFunc(p.values, t.ExceededBy) }
	return len(r.Above) == 0 || slices.ContainsFunc(r.Above, isExceeded)
}

// part is what a request changes in one scope. The rules are held against each part by itself.
type part struct {
	scope quota.Scope
	// filedUnder is the project of a pool's cap, or the pool that a project's quota is for. A rule may name either.
	filedUnder quota.Scope
	values     []quota.NewValue
}

// partsOf has at least one. What belongs to no scope, such as a worker's size, counts for the scope that asks.
func partsOf(rev storage.Revision) []part {
	var parts []part
	positions := map[quota.Scope]int{}
	partFor := func(scope, filedUnder quota.Scope) *part {
		if scope == "" {
			scope = rev.Scope
		}
		if _, known := positions[scope]; !known {
			positions[scope] = len(parts)
			parts = append(parts, part{scope: scope, filedUnder: filedUnder})
		}
		return &parts[positions[scope]]
	}
	for _, c := range rev.Changes {
		p := partFor(c.Scope, rev.Scope)
		if value, isAmount := c.NewValue(); isAmount {
			p.values = append(p.values, value)
		}
	}
	// A group that gives cores up is not the asker's, so the asker's rules do not speak for it.
	for _, value := range rev.SettingValues {
		p := partFor(value.Scope, "")
		p.values = append(p.values, value)
	}
	if len(parts) == 0 {
		return []part{{scope: rev.Scope}}
	}
	return parts
}

// ruleFor finds the rule that counts for one key.
func (s Source) ruleFor(p part, hasKey func(PolicyRule) bool) (PolicyRule, bool) {
	for _, rule := range s.Policy {
		if hasKey(rule) && rule.matches(p) {
			return rule, true
		}
	}
	return PolicyRule{}, false
}

func (s Source) reviewersFor(p part) []storage.Person {
	rule, found := s.ruleFor(p, PolicyRule.hasReviewers)
	if !found {
		return s.Reviewers
	}
	return rule.Reviewers
}

func (s Source) approvalsFor(p part) int {
	rule, _ := s.ruleFor(p, PolicyRule.hasApprovals)
	return max(rule.Approvals, 1)
}

func (s Source) proposesFor(p part) bool {
	rule, found := s.ruleFor(p, PolicyRule.hasPropose)
	return !found || *rule.Propose
}

// proposes reports whether the bot may ask for a revision by itself.
func (s Source) proposes(rev storage.Revision) bool {
	return !slices.ContainsFunc(partsOf(rev), func(p part) bool { return !s.proposesFor(p) })
}

// isMeantToQueue reports whether the bot proposes nothing for an incident's scope, or for any pool that has its errors.
func (s Source) isMeantToQueue(i storage.Incident) bool {
	if len(i.Lines) == 0 {
		return !s.proposesFor(part{scope: i.Scope})
	}
	return !slices.ContainsFunc(i.Lines, func(l storage.Line) bool {
		return s.proposesFor(part{scope: l.Pool(), filedUnder: i.Scope})
	})
}

// reviewersOf lists whoever reviews any part of a request, even if they made it.
func (s Source) reviewersOf(r storage.Request) []storage.Person {
	var people []storage.Person
	for _, p := range partsOf(r.Revision) {
		people = withPeople(people, s.reviewersFor(p))
	}
	return people
}

// reviewsByRule reports whether a rule gives a person a scope's requests, or those above some size.
func (s Source) reviewsByRule(p storage.Person, scope quota.Scope) bool {
	for _, rule := range s.Policy {
		if !rule.hasReviewers() || !rule.isFor(scope) {
			continue
		}
		if p != "" && slices.Contains(rule.Reviewers, p) {
			return true
		}
		if len(rule.Above) == 0 { // it leaves nothing to a later rule
			return false
		}
	}
	return false
}

// withPeople adds those who are not in a list yet.
func withPeople(list, more []storage.Person) []storage.Person {
	for _, p := range more {
		if p != "" && !slices.Contains(list, p) {
			list = append(list, p)
		}
	}
	return list
}
