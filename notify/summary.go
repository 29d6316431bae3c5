package notify

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// SummaryView is the incidents of one cause, with what their source adds.
type SummaryView struct {
	storage.Summary
	Owners   []storage.Person // of the jobs that wait
	Analysis prose.Message    // of the first that is Unmuted
	Trouble  error            // why the source could not be read
	// MeantToQueue says that of each incident that is Unmuted.
	MeantToQueue bool
}

// Open lists the incidents that have not resolved, oldest first.
func (v SummaryView) Open() []storage.Incident {
	return slices.DeleteFunc(slices.Clone(v.Incidents), func(i storage.Incident) bool { return !i.ResolvedAt.IsZero() })
}

// Unmuted lists the open incidents that nobody has muted, oldest first.
func (v SummaryView) Unmuted() []storage.Incident {
	return slices.DeleteFunc(v.Open(), func(i storage.Incident) bool { return !i.MutedUntil.IsZero() })
}

// Summary is the one message for a cause that has hit many scopes. It is empty if it has no incident.
func Summary(v SummaryView) prose.Message {
	if len(v.Incidents) == 0 {
		return prose.Message{}
	}
	first := v.Incidents[0]
	open := v.Open()
	if len(open) == 0 {
		m := prose.New(prose.Sayf("Resolved in %s: %s, in which %s.", first.Source, prose.Counted(len(v.Incidents), "incident"), commonCause(first.Topic, past)))
		m.Say(prose.Sayf("They were in %s.", scopesWithIDs(v.Incidents)))
		return m
	}
	unmuted := v.Unmuted()
	remarks := []prose.Text{prose.Sayf("since %s", prose.Moment(first.FirstAt))}
	if muted := len(open) - len(unmuted); muted > 0 {
		remarks = append(remarks, prose.Sayf("%s muted", prose.Number(muted)))
	}
	if resolved := len(v.Incidents) - len(open); resolved > 0 {
		remarks = append(remarks, prose.Sayf("%s more resolved", prose.Number(resolved)))
	}
	count := prose.Counted(len(open), "incident")
	m := prose.New(prose.Sayf("%s in %s: %s (%s).", count, first.Source, commonCause(first.Topic, present), prose.Joined(remarks, "; ")))
	m.Say(prose.Sayf("This one message stands for %s.", scopesWithIDs(open)))
	if len(unmuted) == 0 {
		return m
	}
	example := unmuted[0]
	m.Say(prose.Sayf("For one of them, with its remedies: `/show %s`", example.ID))
	if len(v.Analysis.Blocks) > 0 {
		m.Say(prose.Sayf("For example, %s in %s:", example.ID, placeOf(example)))
		m = m.Then(v.Analysis)
	}
	if v.Trouble != nil {
		m.Say(unreadSource(v.Trouble))
	}
	m.Urgent = !v.MeantToQueue
	m.Calls = v.Owners
	return m
}

// SummaryJoined calls the owners whom an edit has added to a summary, since an edit notifies nobody.
func SummaryJoined(owners []storage.Person) prose.Message {
	m := prose.New(prose.Sayf("Your jobs are now waiting for this too. To see which: `/status`"))
	m.Calls = owners
	return m
}

// SummaryResolved is the last reply in a summary's thread.
func SummaryResolved(v SummaryView) prose.Message {
	return prose.New(prose.Sayf("This is resolved: none of its %s goes on.", prose.Counted(len(v.Incidents), "incident")))
}

// tense has the verbs of commonCause.
type tense struct{ is, are, has, wait prose.Text }

var (
	present = tense{"is", "are", "has", "wait"}
	past    = tense{"was", "were", "had", "waited"}
)

func commonCause(t storage.Topic, verb tense) prose.Text {
	switch {
	case t.Cause == quota.NearQuota:
		return prose.Sayf("the quota %s %s filling up in each scope", t.Resource, verb.is)
	case t.Cause == quota.RateLimit:
		return prose.Sayf("the cloud %s limiting the rate of calls", verb.is)
	case t.Cause == quota.OverQuota && t.Resource != "":
		return prose.Sayf("each scope %s run into its quota of %s", verb.has, t.Resource)
	case t.Cause == quota.OverJobCap:
		return prose.Sayf("jobs %s refused for needing more %s than one job may have", verb.are, t.Resource)
	case t.Cause == quota.InvalidRequest:
		return prose.Sayf("jobs %s refused for their settings", verb.are)
	case t.Cause == quota.NoEligibleMachine:
		return prose.Sayf("jobs %s kept off every worker by its rules or theirs", verb.are)
	case t.Cause == quota.Storage:
		return prose.Sayf("jobs %s for their storage", verb.wait)
	case t.Cause == quota.Held || t.Cause == quota.Policy:
		return prose.Sayf("jobs %s held back by the scheduler", verb.are)
	default:
		return prose.Sayf("jobs %s %s", verb.wait, waitingFor(t))
	}
}

func placeOf(i storage.Incident) string { return cmp.Or(string(i.Scope), string(i.Source)) }

// scopesWithIDs writes "team-a (I1 and I3), team-b (I2)", and counts the scopes that it leaves out.
func scopesWithIDs(incidents []storage.Incident) prose.Text {
	const most = 100
	var scopes []string
	ids := map[string][]prose.Text{}
	for _, i := range incidents {
		scope := placeOf(i)
		if ids[scope] == nil {
			scopes = append(scopes, scope)
		}
		ids[scope] = append(ids[scope], prose.Plainly(i.ID.String()))
	}
	named := prose.Each(scopes[:min(len(scopes), most)], func(scope string) prose.Text {
		return prose.Sayf("%s (%s)", scope, prose.Listed(ids[scope], "and"))
	})
	left := len(scopes) - len(named)
	return prose.Joined(named, ", ") + prose.When(left > 0, prose.Sayf(" and %s more", prose.Number(left)))
}
