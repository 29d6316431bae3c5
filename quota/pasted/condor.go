package pasted

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/internal/clouds"
)

// Rules of HTCondor's messages.
const (
	HoldCode         quota.Rule = "hold-code" // Detail is the code
	ConcurrencyLimit quota.Rule = "concurrency-limit"
	NoPreemption     quota.Rule = "no-preemption"
	NoMatch          quota.Rule = "no-match" // said of every cause alike, so it has none
)

var (
	condorMemory      = input.Pattern(`gone over (?:cgroup )?memory limit of (\d+) megabytes(?:\. (?:Peak|Last measured) usage: (\d+) megabytes)?|memory usage exceeded request_memory`)
	condorHeld        = input.Pattern(`Job was held\.(?:.{0,500}?Code (\d+) Subcode)?`)
	condorConcurrency = input.Pattern(`concurrency limit ([\w.]+?) reached`)
	condorPreemption  = input.Pattern(`PREEMPTION_REQUIREMENTS == False`)
	condorNoMatch     = input.Pattern(`(?:LastRejMatchReason['"]? [=:] ['"]?|last match failure: |^)no match found(?:\W*$|\W{2})`)
)

func readCondor(text string) []quota.Finding {
	f := quota.Finding{Platform: quota.HTCondor}
	megabytes := func(digits string) *quota.Amount {
		if n := clouds.Amount(digits); n != nil {
			return new(*n * quota.MiB)
		}
		return nil
	}
	if m := condorMemory.FindStringSubmatch(text); m != nil {
		// The last sample goes in Detail, not Used: it says nothing of what the job needs.
		f.Cause, f.Lasting, f.Resource, f.Limit, f.Detail, f.Quote = quota.Held, true, quota.Memory, megabytes(m[1]), m[2], m[0]
	} else if m := condorHeld.FindStringSubmatch(text); m != nil {
		const spooling = "16" // passes by itself
		f.Cause, f.Lasting, f.Rule, f.Detail, f.Quote = quota.Held, m[1] != spooling, HoldCode, m[1], "Job was held"
	} else if m := condorConcurrency.FindStringSubmatch(text); m != nil {
		f.Cause, f.Rule, f.Resource, f.Quote = quota.OverQuota, ConcurrencyLimit, quota.Resource(m[1]), m[0]
	} else if f.Quote = condorPreemption.FindString(text); f.Quote != "" {
		f.Cause, f.Rule = quota.Policy, NoPreemption
	} else if f.Quote = condorNoMatch.FindString(text); f.Quote != "" {
		f.Rule = NoMatch
	} else {
		return nil
	}
	return []quota.Finding{f}
}
