package notify

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// The evidence on a card: a line each for the use, the earlier requests and the sum of all quotas, and the warnings that
// follow from them.

// mostUses is how many limits a short card gives the use of.
const mostUses = 3

// evidenceLines is empty once a request has been decided, unless all is wanted. Nobody has seen the use that a return
// meets, so its card keeps that.
func evidenceLines(r storage.Request, all bool) prose.Message {
	var m prose.Message
	e := r.Revision.Evidence
	switch {
	case r.Revision.Sequel.Kind == storage.Return:
		m.Say(useLine(r.Revision))
	case all || r.State == storage.Proposed:
		m.List(prose.Bullets, append([]prose.Text{useLine(r.Revision), earlierLine(e)}, prose.Each(e.Sums, sumLine)...)...)
	}
	return m
}

// evidenceWarnings is empty once a request has been decided.
func evidenceWarnings(r storage.Request) prose.Message {
	var m prose.Message
	if r.State != storage.Proposed {
		return m
	}
	e := r.Revision.Evidence
	if p := e.Denial; p != nil {
		what := prose.Either(p.Same, "the same request", prose.Sayf("a request for %s", answer.NewValue(*p.Value)))
		reason := prose.When(p.Reason != "", ", saying "+prose.Quoted(p.Reason))
		m.Warn(prose.Sayf("%s denied %s on %s (%s)%s", person(p.By), what, dayOf(p.At), p.ID, reason))
	}
	m.Warn(objection(e), thinHistory(e), instead(r))
	return m
}

// publishedEvidence is for a patch or a ticket, which anyone may read. It has no other tenant and no earlier request.
func publishedEvidence(rev storage.Revision) prose.Message {
	rev.Evidence = rev.Evidence.ForTenant()
	var m prose.Message
	m.Warn(objection(rev.Evidence), thinHistory(rev.Evidence))
	m.List(prose.Bullets, append([]prose.Text{useLine(rev)}, prose.Each(rev.Evidence.Sums, sumLine)...)...)
	return m
}

func dayOf(t time.Time) prose.Text { return prose.Plainly(t.UTC().Format(time.DateOnly)) }

// distinctLimits drops a quota's requests line where its limits line has the same figures.
func distinctLimits(limits []quota.Weighing) []quota.Weighing {
	return slices.DeleteFunc(slices.Clone(limits), func(w quota.Weighing) bool {
		return slices.ContainsFunc(limits, func(twin quota.Weighing) bool {
			isTwin := twin.Name == w.Name && twin.Resource != w.Resource && twin.Resource == "limits."+w.Resource.Base()
			return isTwin && twin.Limit == w.Limit && twin.Used == w.Used && twin.Past.Peak == w.Past.Peak
		})
	})
}

// useLine gives each limit's use and peak, and then the period that the peaks are of.
func useLine(rev storage.Revision) prose.Text {
	e := rev.Evidence
	limits := distinctLimits(e.Limits)
	known := slices.DeleteFunc(slices.Clone(limits), func(w quota.Weighing) bool { return w.Unknown })
	switch {
	case len(limits) == 0:
		return ""
	case len(known) == 0:
		return "Use: unknown, since the data does not show it."
	}
	parts := prose.Each(limits, func(w quota.Weighing) prose.Text { return useOf(w, limits, rev.Scope) })
	if len(parts) > mostUses {
		rest := prose.Shorter(prose.Sayf("and %d more", len(parts)-mostUses), prose.Joined(parts[mostUses:], "; "))
		parts = append(parts[:mostUses], rest)
	}
	refused := slices.ContainsFunc(known, func(w quota.Weighing) bool { return w.Refused && w.New > w.Limit })
	return prose.Joined([]prose.Text{
		prose.Sayf("Use %s: %s.", momentOf(rev), prose.Joined(parts, "; ")),
		prose.When(!e.WithoutHistory, period(known)),
		prose.When(refused, "Jobs have been refused, so the need may be higher."),
		prose.When(quota.RestsOnAWish(e.Limits), "Only the planned job calls for more, not the use so far."),
	}, " ")
}

// momentOf says when the evidence was gathered, in words that stay true.
func momentOf(rev storage.Revision) prose.Text {
	switch {
	case rev.Evidence.Fresh:
		return "now"
	case rev.Sequel.Kind == storage.Return:
		return "at that end"
	case rev.Number > 1:
		return "when revised"
	default:
		return "when asked"
	}
}

// hasPeak is false where the history is little more than this moment.
func hasPeak(w quota.Weighing) bool {
	return w.Past.Seen >= time.Hour || w.Past.Peak > w.Used.Plus(w.Waiting)
}

// useOf says which limit it is of only as far as that tells it from the others.
func useOf(w quota.Weighing, all []quota.Weighing, scope quota.Scope) prose.Text {
	hasOtherSide := slices.ContainsFunc(all, func(o quota.Weighing) bool {
		return o.Resource != w.Resource && o.Resource == "limits."+w.Resource.Base()
	})
	hasNamesake := slices.ContainsFunc(all, func(o quota.Weighing) bool { return o.Resource == w.Resource && o.Name != w.Name })
	where := prose.When(hasOtherSide, " reserved") + prose.When(hasNamesake, prose.Sayf(" in %s", w.Name))
	isOtherPool := w.Scope != scope && w.Name == "" && w.Scope != ""
	where += prose.When(isOtherPool, prose.Sayf(" in %s", w.Scope))
	if w.Unknown {
		return prose.Sayf("unknown for %s%s", prose.Noun(w.Resource), where)
	}
	amounts := answer.UseAgainst(w.Resource, w.Used, w.Limit)
	if isOtherPool { // the table has named the limit
		amounts = prose.Range(w.Resource, w.Used, w.Limit, " of ")
	}
	return prose.Joined([]prose.Text{
		amounts + where,
		prose.When(w.Waiting > 0, prose.Sayf("%s more waiting", prose.Size(w.Resource, w.Waiting))),
		prose.When(hasPeak(w), prose.Sayf("peak %s", prose.Size(w.Resource, w.Past.Peak))),
	}, ", ")
}

// period is that of the limit with the least history, so that it claims none too much.
func period(limits []quota.Weighing) prose.Text {
	limits = slices.DeleteFunc(slices.Clone(limits), func(w quota.Weighing) bool { return !hasPeak(w) })
	if len(limits) == 0 {
		return "I have no history yet, so the peak is unknown."
	}
	past := slices.MinFunc(limits, func(a, b quota.Weighing) int { return cmp.Compare(a.Past.Seen, b.Past.Seen) }).Past
	seen := past.Seen
	if seen >= 2*prose.Day {
		seen = seen.Truncate(prose.Day)
	}
	if past.HasGaps() {
		return prose.Sayf("The history covers only %s of the last %s.", prose.Duration(seen), prose.Duration(min(past.Seen+past.Missed, quota.IdlePeriod)))
	}
	return prose.Sayf("The history covers %s.", prose.Duration(seen))
}

// objection is a clause on each resource whose use speaks against its new value.
func objection(e storage.Evidence) prose.Text {
	return prose.Joined(prose.Each(quota.Objections(e.Limits), func(w quota.Weighing) prose.Text {
		size := func(a quota.Amount) prose.Text { return prose.Size(w.Resource, a) }
		asked := prose.Either(w.New == quota.NoLimit, prose.Sayf("unlimited %s", prose.Noun(w.Resource)), prose.SizeOf(w.Resource, w.New))
		rise := prose.When(w.Expected > 0, prose.Sayf(", and their steady rise leads to %s in %s", size(w.Expected), prose.Duration(quota.IdlePeriod)))
		need := prose.Sayf("jobs have needed %s%s", size(w.Past.Peak), rise)
		if w.Planned > w.Past.Peak && w.Objection != quota.Unproven {
			need += prose.Sayf(", and the job as asked for takes that to %s", size(w.Planned))
		}
		switch {
		case w.Objection == quota.Unproven:
			return prose.Sayf("the use so far does not call for %s: %s, and the job that it is for does not exist yet", asked, need)
		case w.Objection == quota.RoomEnough:
			return prose.Sayf("the use does not call for %s: %s, and the present %s covers that", asked, need, size(w.Limit))
		case w.Objection == quota.FarAbove:
			return prose.Sayf("the use does not call for %s: %s, which supports %s", asked, need, size(w.Supported))
		case w.Need > w.Used || w.Expected > 0:
			return prose.Sayf("%s is below the %s that jobs have needed%s, which supports %s", asked, size(w.Need), rise, size(w.Supported))
		default:
			return prose.Sayf("the use supports no less than %s", prose.SizeOf(w.Resource, w.Supported))
		}
	}), "; ")
}

// thinHistory qualifies an objection to a raise, which a peak that was missed would answer.
func thinHistory(e storage.Evidence) prose.Text {
	isThin := slices.ContainsFunc(quota.Objections(e.Limits), func(w quota.Weighing) bool { return w.New > w.Limit && !w.Past.Enough })
	return prose.When(isThin, "The history is too short to rule out higher peaks.")
}

// instead gives the line to type. A request that has no id yet can only be typed again.
func instead(r storage.Request) prose.Text {
	e := r.Revision.Evidence
	settings := strings.Join(settingWords(e.Instead), " ")
	changesNothing := !slices.ContainsFunc(quota.Objections(e.Limits), func(w quota.Weighing) bool { return w.Offered() != w.Limit })
	switch {
	case settings != "" && r.ID == 0:
		return prose.Sayf("For that, ask for `%s`.", settings)
	case settings != "":
		return prose.Sayf("For that: `/revise %s %s`", r.ID, settings)
	case changesNothing && r.ID != 0 && r.Revision.Partial:
		return prose.Sayf("To leave it as it is: `/cancel %s`", r.ID)
	case changesNothing && r.ID != 0:
		return prose.Sayf("To leave it as it is: `/deny %s`", r.ID)
	default:
		return ""
	}
}

func settingWords(settings []storage.Argument) []string {
	var words []string
	for _, s := range settings {
		words = append(words, prose.Quote(s.Key+"="+s.Value))
	}
	return words
}

// earlierLine leaves out a denial that has a warning of its own, unless there are others.
func earlierLine(e storage.Evidence) prose.Text {
	switch {
	case !e.HasRecord, len(e.Earlier) == 1 && e.Denial != nil:
		return ""
	case len(e.Earlier) == 0:
		return "Earlier requests: none."
	}
	parts := prose.Each(e.Earlier, func(p storage.Precedent) prose.Text {
		var value prose.Text
		if p.Value != nil && len(p.Value.To) <= 20 { // an expression is too long for this line
			value = prose.Sayf(" for %s", answer.NewValue(*p.Value))
		}
		return prose.Sayf("%s%s, %s %s", p.ID, value, p.State, dayOf(p.At))
	})
	return prose.Sayf("Earlier requests: %s%s.", prose.Joined(parts, "; "), prose.When(e.Older > 0, "; and older ones"))
}

// sumLine holds all the quotas on one resource against the workers.
func sumLine(s storage.PromiseSum) prose.Text {
	size := func(a quota.Amount) prose.Text { return prose.Size(s.Resource, a) }
	name := prose.Noun(s.Resource)
	line := prose.Either(s.Partial, prose.Sayf("The quotas on %s that I can see", name), prose.Sayf("All quotas on %s", name))
	switch {
	case s.After != s.Before:
		line += prose.Sayf(": %s before and %s after.", size(s.Before), size(s.After))
	case s.HeldBy != nil:
		line += prose.Sayf(": %s, with or without this, since %s (%s) still limits what can be reserved to %s.",
			size(s.Before), s.HeldBy.Resource, s.HeldBy.Name, size(s.HeldBy.Limit))
	default:
		line += prose.Sayf(": %s, with or without this.", size(s.Before))
	}
	unlimited := prose.Counted(s.Unlimited, prose.Plainly(cmp.Or(s.ScopeKind, "tenant"))) + prose.Either(s.Unlimited == 1, " has", " have")
	return prose.Joined([]prose.Text{
		line,
		sharesOfWorkers(s),
		prose.When(s.WithApproved != s.After, prose.Sayf("Approved requests that are not live yet make it %s.", size(s.WithApproved))),
		prose.When(s.Grows, "An autoscaler can add workers."),
		prose.When(s.Closed > 0, prose.Sayf("Another %s is on workers that take no jobs now.", size(s.Closed))),
		prose.When(s.Unlimited > 0, prose.Sayf("%s no %s quota.", unlimited, name)),
	}, " ")
}

// sharesOfWorkers gives a sum as a share of all the workers, and of the untainted ones where that is another matter.
func sharesOfWorkers(s storage.PromiseSum) prose.Text {
	shares := func(whole quota.Amount, whose prose.Text) prose.Text {
		before := prose.Sayf("%s%s of %s %s",
			prose.When(s.Before > whole, "already "), prose.Percent(quota.ShareOf(s.Before, whole)), whose, prose.Size(s.Resource, whole))
		return before + prose.When(s.After != s.Before, prose.Sayf(", and %s after", prose.Percent(quota.ShareOf(s.After, whole))))
	}
	switch {
	case s.Size == 0:
		return "I see no open worker that has any."
	case s.Untainted == 0:
		return prose.Sayf("That is %s.", shares(s.Size, "the workers'"))
	default:
		return prose.Sayf("That is %s. Only untainted workers take any job: it is %s.", shares(s.Size, "all the workers'"), shares(s.Untainted, "their"))
	}
}
