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
	Analysis prose.Message    // of the oldest open one
	Trouble  error            // why the source could not be read
}

// Open lists the incidents that have not resolved, oldest first.
func (v SummaryView) Open() []storage.Incident {
	return slices.DeleteFunc(slices.Clone(v.Incidents), func(i storage.Incident) bool { return !i.ResolvedAt.IsZero() })
}

// Summary is the one message for a cause that has hit many scopes. It is empty if it has no incident.
func Summary(v SummaryView) prose.Message {
	if len(v.Incidents) == 0 {
		return prose.Message{}
	}
	first := v.Incidents[0]
	open := v.Open()
	if len(open) == 0 {
		m := prose.New(prose.Sayf("Resolved in %s: %s. It was: %s.", first.Source, prose.Counted(len(v.Incidents), "incident"), commonCause(first.Topic)))
		m.Say(prose.Sayf("They were in %s.", scopesWithIDs(v.Incidents)))
		return m
	}
	resolved := len(v.Incidents) - len(open)
	m := prose.New(prose.Sayf("%s in %s: %s (since %s%s).", prose.Counted(len(open), "incident"), first.Source, commonCause(first.Topic),
		prose.Moment(first.FirstAt), prose.When(resolved > 0, prose.Sayf("; %s more resolved", prose.Number(resolved)))))
	m.Say(prose.Sayf("This one message stands for %s.", scopesWithIDs(open)))
	m.Say(prose.Sayf("For one of them, with its remedies: `/show %s`", open[0].ID))
	if len(v.Analysis.Blocks) > 0 {
		m.Say(prose.Sayf("For example, %s in %s:", open[0].ID, placeOf(open[0])))
		m = m.Then(v.Analysis)
	}
	if v.Trouble != nil {
		m.Say(unreadSource(v.Trouble))
	}
	m.Urgent = true
	m.Calls = v.Owners
	return m
}

func placeOf(i storage.Incident) string { return cmp.Or(string(i.Scope), string(i.Source)) }

func commonCause(t storage.Topic) prose.Text {
	switch {
	case t.Cause == quota.NearQuota:
		return prose.Sayf("the quota %s is filling up in each", t.Resource)
	case t.Cause == quota.RateLimit:
		return "the cloud is limiting the rate of calls"
	case t.Cause == quota.OverQuota && t.Resource != "":
		return prose.Sayf("each has run into its quota of %s", t.Resource)
	default:
		return "jobs wait " + waitingFor(t)
	}
}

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
