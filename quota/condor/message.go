package condor

import (
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/internal/pattern"
)

// What HTCondor's messages can say.
const (
	SaidHoldCode         quota.Rule = "hold-code" // Detail is the code
	SaidConcurrencyLimit quota.Rule = "concurrency-limit"
	SaidNoPreemption     quota.Rule = "no-preemption"
	SaidNoMatch          quota.Rule = "no-match" // said of every cause alike, so it has none
)

// reasons has every pattern that ReadMessage goes by.
var reasons pattern.Set

var (
	memoryMessage      = reasons.New(`gone over (?:cgroup )?memory limit of (\d+) megabytes(?:\. (?:Peak|Last measured) usage: (\d+) megabytes)?|memory usage exceeded request_memory`)
	heldMessage        = reasons.New(`Job was held\.(?:.{0,500}?Code (\d+) Subcode)?`)
	concurrencyMessage = reasons.New(`concurrency limit ([\w.]+?) reached`)
	preemptionMessage  = reasons.New(`PREEMPTION_REQUIREMENTS == False`)
	noMatchMessage     = reasons.New(`(?:LastRejMatchReason['"]? [=:] ['"]?|last match failure: |^)no match found(?:\W*$|\W{2})`)
)

// ReadMessage finds a hold's or a rejection's reason anywhere in one line of text.
func ReadMessage(line string) []quota.Finding {
	if !reasons.MayMatch(line) {
		return nil
	}
	f, found := findingIn(line)
	if !found {
		return nil
	}
	f.Platform = quota.HTCondor
	return []quota.Finding{f}
}

func findingIn(line string) (quota.Finding, bool) {
	if m := memoryMessage.Groups(line); m != nil {
		// The last sample goes in Detail, not Used: it says nothing of what the job needs.
		f := quota.Finding{Cause: quota.Held, Lasting: true, Resource: quota.Memory, Detail: m[2], Quote: m[0]}
		if megabytes := quota.ParseCount(m[1]); megabytes != nil {
			f.Limit = new(*megabytes * quota.MiB)
		}
		return f, true
	}
	if m := heldMessage.Groups(line); m != nil {
		const spooling = "16" // passes by itself
		return quota.Finding{Cause: quota.Held, Lasting: m[1] != spooling, Rule: SaidHoldCode, Detail: m[1], Quote: "Job was held"}, true
	}
	if m := concurrencyMessage.Groups(line); m != nil {
		return quota.Finding{Cause: quota.OverQuota, Rule: SaidConcurrencyLimit, Resource: quota.Resource(m[1]), Quote: m[0]}, true
	}
	if quote := preemptionMessage.Find(line); quote != "" {
		return quota.Finding{Cause: quota.Policy, Rule: SaidNoPreemption, Quote: quote}, true
	}
	quote := noMatchMessage.Find(line)
	return quota.Finding{Rule: SaidNoMatch, Quote: quote}, quote != ""
}
