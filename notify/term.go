package notify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// The words for a request that has an end, and for one that undoes, returns or extends another.

// withSequel makes a title say how long a revision lasts, or what it does to an earlier request.
func withSequel(title prose.Text, rev storage.Revision) prose.Text {
	if rev.Sequel.Reverts() && rev.Changes[0].Kind == quota.Setting {
		title = "put the earlier settings back"
	}
	switch rev.Sequel.Kind {
	case storage.Undo:
		return prose.Sayf("%s, to undo %s", title, rev.Sequel.Of)
	case storage.Return:
		return prose.Sayf("%s, as %s has ended", title, rev.Sequel.Of)
	case storage.Extension:
		return prose.Sayf("extend %s (%s)%s", rev.Sequel.Of, title, cmp.Or(termClause(rev.Term), " for good"))
	default:
		return title + termClause(rev.Term)
	}
}

// termClause is empty for good, and otherwise starts with a space.
func termClause(t storage.Term) prose.Text {
	if t.For > 0 {
		return " for " + exactLength(t.For)
	}
	return prose.When(!t.IsZero(), " until "+prose.Moment(t.Until))
}

// exactLength rounds nothing, since it is what an approval covers.
func exactLength(length time.Duration) prose.Text {
	var parts []prose.Text
	for _, unit := range []struct {
		size time.Duration
		noun prose.Text
	}{{prose.Day, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}} {
		parts = append(parts, prose.When(length >= unit.size, prose.Counted(length/unit.size, unit.noun)))
		length %= unit.size
	}
	return prose.Joined(parts, " ")
}

// termWords says when a request ends, and what happens then. It is empty for one that is for good.
func termWords(r storage.Request) prose.Text {
	rev := r.Revision
	if last, isOver := r.Last(storage.Ended, storage.Extended); isOver && !r.AwaitsEnd() {
		return afterEnd(r, last)
	}
	if rev.Term.IsZero() {
		return prose.When(rev.Sequel.Kind == storage.Extension, "It needs no patch, and the old values will not be put back.")
	}
	when := prose.Sayf("It ends %s after it is %s.", exactLength(rev.Term.For), prose.Either(rev.Unwatched, "merged", "live"))
	if end, known := r.EndsAt(); known {
		when = prose.Sayf("It ends at %s.", prose.Moment(end))
	}
	stays := len(rev.Changes) - len(rev.Reversible())
	return prose.Joined([]prose.Text{
		when, "quotabot then puts the old values back, which the approval covers too.",
		prose.When(stays > 0, "A provider's quota and new workers stay."),
	}, " ")
}

func afterEnd(r storage.Request, last storage.Step) prose.Text {
	extended, isExtended := r.Last(storage.Extended)
	_, begun := r.TookEffectAt()
	switch {
	case isExtended:
		return prose.Sayf("It has been extended %s.", extended.Note)
	case last.Caveat == storage.ValuesChanged:
		return prose.Sayf("It ended at %s, when someone had set another value: %s.", prose.Moment(last.At), last.Note)
	case last.Caveat == storage.ValuesGone:
		return prose.When(begun, prose.Sayf("It ended at %s, with nothing left to put back.", prose.Moment(last.At)))
	default:
		return prose.Sayf("It ended at %s, and %s.", prose.Moment(last.At), last.Note)
	}
}

// coveredBy says whose approval a return has.
func coveredBy(s storage.Sequel) prose.Text {
	return prose.Sayf("%s approved this along with %s, whose values were only for a time.", person(s.ApprovedBy), s.Of)
}

// termProgress is false for a step that is told as for any other request. to addresses the requester.
func (v RequestView) termProgress(step storage.Step, to prose.Text) (prose.Message, bool) {
	tookEffect := step.Action == storage.Action(storage.Live) || step.Action == storage.WrittenDown
	sequel := v.Revision.Sequel
	var m prose.Message
	switch {
	case tookEffect && sequel.Kind == storage.Extension:
		m.Say(prose.Sayf("%s%s is approved, so the values of %s stay%s.", to, v.ID, sequel.Of, cmp.Or(termClause(v.Revision.Term), " for good")))
	case step.Action == storage.WrittenDown && !v.Revision.Term.IsZero():
		m.Say(prose.Sayf("%sThe files that I read have the values of %s. They cannot show me whether those are live.", to, v.ID), termWords(v.Request))
	case step.Caveat == storage.OnlyToDeploy:
		m.Say(prose.Sayf("%s%s needs no patch, as %s has the old values already. They come back once an admin deploys it, and I will say when I see them live.",
			to, v.ID, filesOf(*v.Revision.Patch)))
	case step.Caveat == storage.ValuesChanged:
		m.Say(prose.Sayf("%s%s has ended, but I overwrite nothing that someone else has set: %s.", to, cmp.Or(v.returned(), v.ID), step.Note))
		m.Say(prose.When(len(v.Approvers) > 0, prose.Sayf("It stays so, unless %s thinks otherwise.", prose.Listed(prose.Each(v.Approvers, person), "or"))),
			prose.Sayf("To ask for the old values anyway: `/undo %s`", cmp.Or(v.returned(), v.ID)))
	case step.Action == storage.EndPostponed:
		m.Say(prose.Sayf("%s%s has reached its end, but I cannot put the old values back yet: %s. I keep watching.", to, v.ID, step.Note))
	case step.Action == storage.Ended && step.Caveat == "":
		m.Say(prose.Sayf("%s%s has ended, and %s.", to, v.ID, step.Note))
	case step.Action == storage.Ended, step.Action == storage.Extended: // nothing has happened, or another thread tells of it
	default:
		return m, false
	}
	return m, true
}

// returned is the request that this one is the return of, or 0.
func (v RequestView) returned() storage.RequestID {
	if v.Revision.Sequel.Kind != storage.Return {
		return 0
	}
	return v.Revision.Sequel.Of
}

// calledForEnd lists the reviewers for a step after which a raise stays unless one of them acts.
func (v RequestView) calledForEnd(step storage.Step) []storage.Person {
	stalls := []storage.Action{storage.Action(storage.Opened), storage.Action(storage.Failed), storage.Action(storage.Closed), storage.Overdue}
	returnNeedsThem := v.returned() != 0 && step.Person == "" && slices.Contains(stalls, step.Action)
	if returnNeedsThem || step.Action == storage.EndPostponed || step.Caveat == storage.ValuesChanged || step.Caveat == storage.OnlyToDeploy {
		return v.Approvers
	}
	return nil
}

// EndNotice tells the requester and the owners that a request is about to end. above is what that would not allow.
func EndNotice(v RequestView, above prose.Message, owners []storage.Person) prose.Message {
	end, _ := v.EndsAt()
	to := prose.When(v.Requester != "", prose.Sayf("%s: ", v.Requester))
	m := prose.New(prose.Sayf("%s%s ends at %s. Then %s.", to, v.ID, prose.Moment(end), goingBack(v.Revision)))
	m = m.Then(above)
	m.List(prose.Hint, prose.Sayf("To ask for longer: `/request %s for=3d`", v.ID))
	m.Actions = []prose.Action{{Kind: prose.Submit, Label: "Ask for 3 more days", Words: []string{"request", v.ID.String(), "for=3d"}}}
	m.Calls = append(slices.DeleteFunc(slices.Clone(owners), v.IsRequester), v.Requester)
	return m
}

func goingBack(rev storage.Revision) prose.Text {
	const mostListed = 3
	changes := answer.WithoutTwins(rev.Reversible())
	if len(changes) == 0 || len(changes) > mostListed || changes[0].Kind == quota.Setting {
		return prose.Sayf("the old values of %s come back", rev.Scope)
	}
	limits := prose.Each(changes, func(c quota.Change) prose.Text {
		return prose.Sayf("%s goes back to %s", answer.LimitName(c), answer.NewValue(c.Reversed()))
	})
	return prose.Listed(limits, "and") + prose.When(changes[0].Kind != quota.PoolCap, prose.Sayf(" for %s", changes[0].Scope))
}

// NothingAbove says that the values from before a request would allow all that there is now.
func NothingAbove(r storage.Request) prose.Message {
	raised := slices.ContainsFunc(r.Revision.Changes, func(c quota.Change) bool { return c.New > c.Old })
	return prose.New(prose.When(raised, "Nothing is running above the old limit now."))
}

// OtherValue is what a limit has in place of either value of its change.
type OtherValue struct {
	Change quota.Change
	Amount quota.Amount
	Text   string // for a setting
}

// EndNote is a step's note on what becomes of a request's limits at its end: those that someone else has set, those that
// later requests take back at their own ends, and those of its return. back is 0 if it has none.
func EndNote(others []OtherValue, heirs []storage.RequestID, back storage.RequestID) string {
	clauses := prose.Each(others, func(o OtherValue) prose.Text {
		now := o.Change
		now.New, now.To = o.Amount, o.Text
		return prose.Sayf("%s is %s, where the request had set %s in place of %s",
			answer.LimitName(now), answer.NewValue(now), answer.NewValue(o.Change), answer.NewValue(o.Change.Reversed()))
	})
	for _, heir := range heirs {
		clauses = append(clauses, prose.Sayf("what %s has changed since goes back at the end of that request", heir))
	}
	if back != 0 {
		clauses = append(clauses, prose.Sayf("%s is to put %s back", back, prose.Either(len(clauses) == 0, "the old values", "the rest")))
	}
	return prose.Plain{}.Line(prose.Joined(clauses, "; "))
}

// ReturnReminder calls the reviewers of a return that nobody has merged, or that could not be opened.
func ReturnReminder(v RequestView, waited time.Duration) prose.Message {
	m := prose.New(prose.Sayf("Reminder: %s %s, after %s: %s.", v.ID, stateText(v.Request), prose.Duration(waited), title(v.Revision)))
	m.Say(prose.Sayf("Until it is merged and deployed, the values of %s stay.", v.returned()), v.next())
	m.List(prose.Bullets, v.items(anyItem)...)
	m.Calls = v.Approvers
	return m
}

// IsStalledReturn reports whether a request is a return that waits for a person.
func (v RequestView) IsStalledReturn() bool {
	return v.returned() != 0 && (v.State == storage.Opened || v.State == storage.Failed)
}

// BothValuesInFile is EndNote for a value that only the file has so far.
func BothValuesInFile(file, key, set, now string) string {
	return fmt.Sprintf("%s has %s for %s, where the request had set %s", file, now, key, set)
}
