package condor

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
	"github.com/quotabot/quotabot/quota/secret"
)

// Hold is why a job is held.
type Hold struct {
	Code      int
	Reason    string
	ForMemory bool
	Usage     quota.Amount // when it was stopped, and so a lower bound
}

// Values of HoldReasonCode.
const (
	heldByUser         = 1
	heldByJobPolicy    = 3
	submittedOnHold    = 15
	spoolingInput      = 16
	heldByStartd       = 21
	heldBySystemPolicy = 26
	outOfResources     = 34
)

// Voluntary reports whether its owner held it, or it passes by itself.
func (h Hold) Voluntary() bool {
	return h.Code == heldByUser || h.Code == submittedOnHold || h.Code == spoolingInput
}

func (h Hold) blocker() quota.Blocker {
	check := quota.Check{Cause: quota.Held, Test: quota.Never, Rule: quota.Rule(fmt.Sprint("hold-code-", h.Code))}
	return quota.Blocker{Check: check, Lasting: h.Code != spoolingInput}
}

var (
	forMemory = regexp.MustCompile(`(?i)(?:\bover|exceed|too much|out of|above|more)[^.;:()]{0,30}memory|memory[^.;:()]{0,40}(?:exceed|\bover\b|above|too |greater|higher)`)
	// A transfer that fails is told of with its address, which may be signed.
	credentials = regexp.MustCompile(`(://)[^/\s@]*@|(://[^\s?]*)\?\S*`)
)

// withoutSecrets is for HTCondor's messages about a job. They may quote its arguments, which are masked whole.
func withoutSecrets(message string) string {
	for range 2 { // an address may have both
		message = credentials.ReplaceAllString(message, "$1$2")
	}
	return secret.Mask(message)
}

func (r *reading) holdOf(job *classad.Ad) *Hold {
	h := &Hold{Code: int(r.number("HoldReasonCode", job)), Reason: withoutSecrets(r.text("HoldReason", job))}
	byPolicy := slices.Contains([]int{heldByJobPolicy, heldByStartd, heldBySystemPolicy, outOfResources}, h.Code)
	h.ForMemory = byPolicy && forMemory.MatchString(h.Reason)
	if h.ForMemory {
		h.Usage = amountOf(quota.Memory, r.number("MemoryUsage", job))
	}
	return h
}
