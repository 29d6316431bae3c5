package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const mostApprovals = 10

type ruleConfig struct {
	Scope     *string           `yaml:"scope"`
	Above     map[string]string `yaml:"above"`
	Reviewers []storage.Person  `yaml:"reviewers"`
	Approvals *int              `yaml:"approvals"`
	Propose   *bool             `yaml:"propose"`
}

// addPolicy gives a source its viewers and its rules.
func (c configuration) addPolicy(sc sourceConfig, s *commands.Source) error {
	if err := c.checkListed(sc.Viewers); err != nil {
		return config.Under("viewers", err)
	}
	s.Viewers = sc.Viewers
	for i, rc := range sc.Policy {
		rule, err := c.policyRule(rc)
		if err != nil {
			return config.Under("policy", config.At(err, strconv.Itoa(i)))
		}
		s.Policy = append(s.Policy, rule)
	}
	return nil
}

func (c configuration) policyRule(rc ruleConfig) (commands.PolicyRule, error) {
	rule := commands.PolicyRule{SetsReviewers: rc.Reviewers != nil, Reviewers: rc.Reviewers, Propose: rc.Propose}
	if rc.Reviewers == nil && rc.Approvals == nil && rc.Propose == nil {
		return rule, errors.New(`a rule needs reviewers, approvals or propose, as in {scope: "sweep-*", propose: false}`)
	}
	if rc.Scope != nil {
		rule.Scope = *rc.Scope
		if rule.Scope == "" {
			return rule, config.At(errors.New("scope is empty; write a name or a pattern, or leave it out for every scope"), "scope")
		}
	}
	if err := checkPattern(rule.Scope); err != nil {
		return rule, config.At(err, "scope")
	}
	if err := c.checkListed(rc.Reviewers); err != nil {
		return rule, config.At(err, "reviewers")
	}
	if rc.Approvals != nil {
		rule.Approvals = *rc.Approvals
		if rule.Approvals < 1 || rule.Approvals > mostApprovals {
			err := fmt.Errorf("approvals is %d, and a person always approves; write a number from 1 to %d", rule.Approvals, mostApprovals)
			return rule, config.At(err, "approvals")
		}
	}
	var err error
	rule.Above, err = thresholds(rc.Above)
	return rule, config.Under("above", err)
}

func thresholds(above map[string]string) ([]quota.Threshold, error) {
	if above != nil && len(above) == 0 {
		return nil, errors.New("it names no size; write one, as in {memory: 128Gi}, or leave it out")
	}
	var all []quota.Threshold
	for _, name := range slices.Sorted(maps.Keys(above)) {
		t, err := quota.ParseThreshold(name, above[name])
		if err != nil && t.Resource.Unit() == quota.Count {
			err = fmt.Errorf("%w, or check the name, as only memory and storage have sizes such as 128Gi", err)
		}
		if err != nil {
			return nil, config.Under(name, err)
		}
		all = append(all, t)
	}
	return all, nil
}
