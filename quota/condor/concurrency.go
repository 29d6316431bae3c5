package condor

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Concurrency limits, which cap how many running jobs name one thing, such as a licence.

// limitsIn reads a job's ConcurrencyLimits, such as "matlab, db.main:2".
func limitsIn(text string) iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for item := range strings.FieldsFuncSeq(strings.ToLower(text), isSeparator) {
			name, count, _ := strings.Cut(item, ":")
			units, err := strconv.ParseFloat(count, 64)
			if err != nil || !(units > 0) {
				units = 1
			}
			if !yield(name, units) {
				return
			}
		}
	}
}

// limitKnobs lists where a limit may be set, the first that counts first.
func limitKnobs(name string) []Knob {
	knobs := []Knob{Knob(name + "_LIMIT").key()}
	set, _, dotted := strings.Cut(name, ".")
	if dotted {
		knobs = append(knobs, defaultLimit.of(quota.Scope(set)).key())
	}
	return append(knobs, defaultLimit)
}

// unitsOf adds up what the jobs of a status take of a concurrency limit.
func (r *reading) unitsOf(name string, counts func(*Job) bool) (units float64) {
	for _, j := range r.jobs {
		if counts(j) {
			units += maps.Collect(limitsIn(r.text("ConcurrencyLimits", j.ad)))[name]
		}
	}
	return units
}

func (r *reading) limitChecks(job *classad.Ad) (checks []quota.Check) {
	for name, units := range limitsIn(r.text("ConcurrencyLimits", job)) {
		resource := quota.Resource(name)
		knobs := limitKnobs(name)
		inForce := slices.IndexFunc(knobs, func(k Knob) bool { return r.config.has(k) || k == defaultLimit })
		limit, _ := r.config.number(knobs[inForce])
		used := max(r.limitUse[strings.ReplaceAll(name, ".", "_")], r.unitsOf(name, (*Job).Placed))
		check := quota.Check{
			Cause:    quota.OverQuota,
			Rule:     Concurrency,
			Name:     name,
			Resource: resource,
			Asked:    max(amountOf("", units), 1),
			Limit:    amountOf("", limit),
			Used:     amountOf("", used),
		}
		// Without the setting, the negotiator's word must do.
		isSet := slices.ContainsFunc(knobs, r.config.has)
		if !isSet && used > 0 && r.refusedForLimit(name) {
			check.Test = quota.NotNow
		}
		checks = append(checks, check)
	}
	return checks
}

// refusedForLimit looks at every idle job: of like jobs, only the one that was tried has the negotiator's reason.
func (r *reading) refusedForLimit(name string) bool {
	return slices.ContainsFunc(r.jobs, func(j *Job) bool {
		return j.Status == Idle && strings.Contains(r.text("LastRejMatchReason", j.ad), "concurrency limit "+name+" reached")
	})
}
