package answer

import (
	"math"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// The answers to narrower questions than "why". Each begins with its own, and has only what bears on that.

// Diagnosed is the whole answer to "why", from which the narrower ones are taken.
type Diagnosed struct {
	Name      string
	Message   prose.Message
	Diagnosis Diagnosis
	Remedies  []prose.Remedy
}

// then follows a lead with the cause, the warnings and the remedies, whose numbers stay as they were.
func (d Diagnosed) then(lead prose.Text) prose.Message {
	m := prose.New(lead)
	m.Say(d.Message.Headline())
	m = m.Then(d.doubts())
	m.Steps(prose.Each(d.Remedies, func(r prose.Remedy) prose.Text { return r.Text })...)
	return m.Then(d.footer())
}

func (d Diagnosed) doubts() prose.Message {
	m := prose.New(prose.Each(d.Diagnosis.Caveats, prose.Plainly)...)
	m.Say(prose.When(d.Diagnosis.Stale, "My view of it is out of date."))
	return m
}

func (d Diagnosed) footer() prose.Message {
	return prose.New(AsOf(d.Diagnosis.AsOf), prose.Sayf("For more: `/why %s details`", prose.Quote(d.Name)))
}

// WouldQuotaHelp begins with yes or no.
func (d Diagnosed) WouldQuotaHelp() prose.Message {
	isLimit := func(b Blocker) bool {
		return b.Cause == quota.OverQuota || b.Cause == quota.OverJobCap || b.Cause == quota.PoolAtMax
	}
	blockers := d.Diagnosis.Blockers
	others := slices.DeleteFunc(slices.Clone(blockers), isLimit)
	switch {
	case d.Diagnosis.Verdict == quota.Unknown:
		return d.then(prose.Sayf("I cannot tell whether more quota would help %s.", d.Name))
	case len(others) == len(blockers):
		return d.then(prose.Sayf("No, more quota would not help %s.", d.Name) +
			prose.When(len(blockers) > 0, " A quota only permits a job, and sets no room aside for it."))
	case d.Diagnosis.RaiseRefused:
		return d.then(prose.Sayf("Yes, it would help %s, but the provider has refused more.", d.Name))
	case len(others) > 0:
		return d.then(prose.Sayf("No, not by itself: %s needs a higher limit, but something else is in its way too.", d.Name))
	default:
		return d.then(prose.Sayf("Yes, only a limit is known to be in the way of %s.", d.Name))
	}
}

// When begins with the wait to expect, as far as the history shows it.
func (d Diagnosed) When() prose.Message {
	past := d.Diagnosis.History
	onlyRoom := !slices.ContainsFunc(d.Diagnosis.Blockers, func(b Blocker) bool { return b.Cause != quota.NoRoomNow })
	switch {
	case d.Diagnosis.Verdict == quota.Blocked:
		return d.then(prose.Sayf("As it is, %s will never start.", d.Name))
	case d.Diagnosis.Verdict != quota.Waiting:
		return d.Message
	case past == nil || !onlyRoom || d.Diagnosis.Autoscaler != "" || len(d.Diagnosis.Blockers) == 0:
		return d.then(prose.Sayf("I cannot say when %s will start, as that depends on what else ends or changes.", d.Name))
	}
	covered := prose.Duration(time.Duration(past.Covered) * time.Second)
	if past.Fitted == 0 {
		return d.then(prose.Sayf("%s may never start: there was no room for it in the %s that I have on record.", d.Name, covered))
	}
	longest := time.Duration(past.LongestWait) * time.Second
	expected := prose.Either(longest >= prose.Day, "days", prose.Either(longest >= time.Hour, "hours", "minutes"))
	return d.then(prose.Sayf("%s may wait %s. In the %s on record there was room for it %s%s of the time, and the longest wait was %s.", d.Name, expected,
		covered, prose.When(past.UpperBound, "at most "), prose.Percent(quota.Share(math.Round(past.Fitted*float64(100*quota.Percent)))), prose.Duration(longest)))
}

// WhatToDo gives the remedies alone.
func (d Diagnosed) WhatToDo() prose.Message {
	if len(d.Remedies) == 0 {
		return prose.New(prose.Sayf("I have nothing for you to do about %s.", d.Name), d.Message.Headline())
	}
	m := prose.New(prose.Sayf("Here is what you can do about %s%s.", d.Name, prose.When(len(d.Remedies) > 1, ", best first")))
	m.Steps(prose.Each(d.Remedies, func(r prose.Remedy) prose.Text { return r.Text })...)
	return m.Then(d.doubts())
}

// InShort gives the cause, and the best remedy.
func (d Diagnosed) InShort() prose.Message {
	m := prose.New("In short, " + d.Message.Headline())
	if slices.ContainsFunc(d.Diagnosis.Blockers, func(b Blocker) bool { return b.Cause == quota.NoRoomNow }) {
		m.Say("A job must fit on one machine, and other jobs have filled each of them too far. More quota frees no room.")
	}
	if len(d.Remedies) > 0 {
		m.Say(d.Remedies[0].Text)
	}
	m.Say(prose.Sayf(`Ask me about any word that is unclear, as in "what is a worker?".`))
	return m
}

// Largest begins with the largest size that would start now. It is false if none is known to.
func (d Diagnosed) Largest(r quota.Resource) (prose.Message, bool) {
	figure, err := d.Diagnosis.LargestNow[r].Float64()
	if err != nil || figure == 0 {
		return prose.Message{}, false
	}
	if r.Unit() == quota.Millicores {
		figure *= float64(quota.Core)
	}
	size := prose.SizeOf(r, quota.Amount(math.Round(figure)))
	return d.then(prose.Sayf("The most that would start now for %s is %s%s.", d.Name, prose.When(d.Diagnosis.UpperBound, "at best "), size)), true
}

// Holding is a scope's use of its fullest quota.
type Holding struct {
	Scope       quota.Scope
	Resource    quota.Resource
	Used, Limit quota.Amount
}

// WhatIsLeft is empty if no quota is known.
func WhatIsLeft(holdings []Holding) prose.Message {
	return prose.New(prose.Sentence(prose.When(len(holdings) > 0, "what is left: "+prose.Listed(prose.Each(holdings, func(h Holding) prose.Text {
		return prose.Sayf("%s in %s", prose.SizeOf(h.Resource, max(h.Limit-h.Used, 0)), h.Scope)
	}), "and"))))
}

// IsOverLimit begins with yes or no. It is empty if no quota is known.
func IsOverLimit(holdings []Holding) prose.Message {
	full := slices.DeleteFunc(slices.Clone(holdings), func(h Holding) bool { return h.Used < h.Limit })
	scopes := func(some []Holding) prose.Text {
		return prose.Listed(prose.Each(some, func(h Holding) prose.Text { return prose.Plainly(h.Scope) }), "and")
	}
	switch {
	case len(holdings) == 0:
		return prose.Message{}
	case len(full) == 0:
		return prose.New(prose.Sayf("No, there is quota left in %s.", scopes(holdings)))
	default:
		return prose.New(prose.Sayf("Yes, a quota is used up in %s.", scopes(full)))
	}
}
