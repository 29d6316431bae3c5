package commands

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// checkPolicy warns of rules that cannot do what they say. The state is nil if the source could not be read.
func (d *Desk) checkPolicy(s Source, state platform.State, scopes scopeNames) (checks notify.Checks) {
	for i, rule := range s.Policy {
		doubts := slices.Concat(s.overruledKeys(i), s.tooFewReviewers(rule, scopes), d.reviewersWithoutCards(s, rule, scopes))
		if state != nil {
			doubts = append(doubts, unknownResources(rule, limitedResources(state))...)
		}
		for _, doubt := range doubts {
			checks.Add(notify.Doubted, "rule %d under policy: %s", i+1, doubt)
		}
	}
	return checks
}

// overruledKeys finds the keys of a rule that an earlier one always settles first.
func (s Source) overruledKeys(position int) (doubts []string) {
	rule := s.Policy[position]
	for _, key := range []struct {
		name string
		isIn func(PolicyRule) bool
	}{{"reviewers", PolicyRule.hasReviewers}, {"approvals", PolicyRule.hasApprovals}, {"propose", PolicyRule.hasPropose}} {
		i := slices.IndexFunc(s.Policy[:position], func(earlier PolicyRule) bool { return key.isIn(earlier) && earlier.includes(rule) })
		if key.isIn(rule) && i >= 0 {
			doubts = append(doubts, fmt.Sprintf("its %s never counts, as rule %d matches first; move it up, or take it out", key.name, i+1))
		}
	}
	return doubts
}

// includes reports whether a rule matches all that another does.
func (r PolicyRule) includes(other PolicyRule) bool {
	hasScopes := r.Scope == "" || r.Scope == "*" || other.Scope != "" && r.isFor(quota.Scope(other.Scope))
	isLeftOver := func(t quota.Threshold) bool {
		return !slices.ContainsFunc(r.Above, func(own quota.Threshold) bool { return own.Resource == t.Resource && own.Amount <= t.Amount })
	}
	hasSizes := len(r.Above) == 0 || len(other.Above) > 0 && !slices.ContainsFunc(other.Above, isLeftOver)
	return hasScopes && hasSizes
}

// samples are the smallest requests that a rule matches, in each of its scopes.
func (r PolicyRule) samples(scopes scopeNames) (parts []part) {
	own := slices.DeleteFunc(slices.Clone(scopes.All), func(scope quota.Scope) bool { return !r.isFor(scope) })
	if len(own) == 0 {
		own = []quota.Scope{quota.Scope(r.Scope)}
	}
	for _, scope := range own {
		if len(r.Above) == 0 {
			parts = append(parts, part{scope: scope})
		}
		for _, t := range r.Above {
			parts = append(parts, part{scope: scope, values: []quota.NewValue{{Resource: t.Resource, Amount: t.Amount + 1}}})
		}
	}
	return parts
}

func (s Source) tooFewReviewers(rule PolicyRule, scopes scopeNames) []string {
	if !rule.hasReviewers() && !rule.hasApprovals() {
		return nil
	}
	for _, p := range rule.samples(scopes) {
		reviewers, needed := len(withPeople(nil, s.reviewersFor(p))), s.approvalsFor(p)
		if reviewers < needed {
			return []string{fmt.Sprintf("%s has fewer reviewers (%d) than it needs approvals (%d), so such a request can never pass; name more reviewers",
				scopeOrAny(p.scope), reviewers, needed)}
		}
	}
	return nil
}

func scopeOrAny(scope quota.Scope) string {
	if scope == "" {
		return "a scope"
	}
	return string(scope)
}

// reviewersWithoutCards finds those who have no account in any chat that gets the cards of one of their scopes.
func (d *Desk) reviewersWithoutCards(s Source, rule PolicyRule, scopes scopeNames) (doubts []string) {
	samples := rule.samples(scopes)
	for _, reviewer := range rule.Reviewers {
		i := slices.IndexFunc(samples, func(p part) bool {
			return d.missesCards(reviewer, Union(s.Alerts, s.routed(p.scope)))
		})
		if i >= 0 {
			doubts = append(doubts, fmt.Sprintf("%s gets no card for %s, as those go to no chat where they have an account; add its id under people, or a route for the scope",
				reviewer, scopeOrAny(samples[i].scope)))
		}
	}
	return doubts
}

// missesCards is false for someone who is in no chat at all, where the cards go to none either.
func (d *Desk) missesCards(p storage.Person, destinations []storage.Destination) bool {
	usesChats := false
	for _, chat := range []storage.ChatName{storage.Slack, storage.Matrix} {
		id, _ := d.People.ID(p, chat)
		getsCards := slices.ContainsFunc(destinations, func(to storage.Destination) bool { return to.Chat() == chat })
		if id != "" && getsCards {
			return false
		}
		usesChats = usesChats || id != "" || getsCards
	}
	return usesChats
}

func limitedResources(state platform.State) []quota.Resource {
	var resources []quota.Resource
	for _, use := range quotasOf(state) {
		resources = append(resources, use.Resource)
	}
	if lister, lists := state.(platform.ResourceLister); lists {
		resources = append(resources, lister.LimitedResources()...)
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}

func unknownResources(rule PolicyRule, limited []quota.Resource) (doubts []string) {
	const mostListed = 8
	names := input.Strings(limited)
	otherwise := "check its spelling"
	if len(names) > 0 {
		otherwise = "it has limits on " + strings.Join(names[:min(len(names), mostListed)], ", ")
	}
	for _, t := range rule.Above {
		if !slices.ContainsFunc(limited, t.Covers) {
			doubts = append(doubts, fmt.Sprintf("above names %s, on which the source has no limit now; %s", t.Resource, input.Hint(string(t.Resource), names, otherwise)))
		}
	}
	return doubts
}
