package pasted

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/clouds"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

// Rules of HTCondor's messages.
const (
	HoldCode         quota.Rule = "hold-code" // Detail is the code
	ConcurrencyLimit quota.Rule = "concurrency-limit"
	NoPreemption     quota.Rule = "no-preemption"
	NoMatch          quota.Rule = "no-match" // said of every cause alike, so it has none
)

var (
	condorMemory      = pattern.New(`gone over (?:cgroup )?memory limit of (\d+) megabytes(?:\. (?:Peak|Last measured) usage: (\d+) megabytes)?|memory usage exceeded request_memory`)
	condorHeld        = pattern.New(`Job was held\.(?:.{0,500}?Code (\d+) Subcode)?`)
	condorConcurrency = pattern.New(`concurrency limit ([\w.]+?) reached`)
	condorPreemption  = pattern.New(`PREEMPTION_REQUIREMENTS == False`)
	condorNoMatch     = pattern.New(`(?:LastRejMatchReason['"]? [=:] ['"]?|last match failure: |^)no match found(?:\W*$|\W{2})`)
)

func readCondor(text string) []quota.Finding {
	f := quota.Finding{Platform: quota.HTCondor}
	megabytes := func(digits string) *quota.Amount {
		if n := clouds.Amount(digits); n != nil {
			return new(*n * quota.MiB)
		}
		return nil
	}
	if m := condorMemory.Groups(text); m != nil {
		// The last sample goes in Detail, not Used: it says nothing of what the job needs.
		f.Cause, f.Lasting, f.Resource, f.Limit, f.Detail, f.Quote = quota.Held, true, quota.Memory, megabytes(m[1]), m[2], m[0]
	} else if m := condorHeld.Groups(text); m != nil {
		const spooling = "16" // passes by itself
		f.Cause, f.Lasting, f.Rule, f.Detail, f.Quote = quota.Held, m[1] != spooling, HoldCode, m[1], "Job was held"
	} else if m := condorConcurrency.Groups(text); m != nil {
		f.Cause, f.Rule, f.Resource, f.Quote = quota.OverQuota, ConcurrencyLimit, quota.Resource(m[1]), m[0]
	} else if f.Quote = condorPreemption.Find(text); f.Quote != "" {
		f.Cause, f.Rule = quota.Policy, NoPreemption
	} else if f.Quote = condorNoMatch.Find(text); f.Quote != "" {
		f.Rule = NoMatch
	} else {
		return nil
	}
	return []quota.Finding{f}
}
