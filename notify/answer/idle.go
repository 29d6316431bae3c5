package answer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// IdleScope is one scope's limits, held against the history of their use.
type IdleScope struct {
	Source storage.SourceName
	Scope  quota.Scope
	Limits []quota.Idleness  // at least one
	HeldBy storage.RequestID // an open request or a raise that ends; 0 if there is none

	// Lowered are the limits that are worth lowering. Name and Settings are the words of the request for that.
	Lowered  []quota.Idleness
	Name     string
	Settings []storage.Argument
}

// IdleList is the answer to "idle" for whole sources.
type IdleList struct {
	Scopes  []IdleScope
	Unread  []storage.SourceName
	Partial bool // the viewer may not see every scope
}

// mostIdle is how many findings fit a screen.
const mostIdle = 6

const howHistoryGrows prose.Text = "I record use while the bot is serving: all the time from a running system, and once from each new dump."

func (s IdleScope) command() string {
	words := []string{"request", prose.Quote(s.Name)}
	for _, setting := range s.Settings {
		words = append(words, prose.Quote(setting.Key+"="+setting.Value))
	}
	return strings.Join(words, " ")
}

func (s IdleScope) worth() float64 {
	var most float64
	for _, limit := range s.Lowered {
		most = max(most, limit.Worth())
	}
	return most
}

func (s IdleScope) undecided() bool {
	lacksHistory := slices.ContainsFunc(s.Limits, func(i quota.Idleness) bool { return i.Verdict.Undecided() })
	return lacksHistory && len(s.Lowered) == 0 && s.HeldBy == 0
}

func (s IdleScope) idleButHeld() bool { return s.HeldBy != 0 && len(quota.OnlyIdle(s.Limits)) > 0 }

// findingsIn keeps the scopes that have something to lower, the largest first.
func findingsIn(scopes []IdleScope) []IdleScope {
	found := slices.DeleteFunc(slices.Clone(scopes), func(s IdleScope) bool { return len(s.Lowered) == 0 })
	slices.SortStableFunc(found, func(a, b IdleScope) int { return cmp.Compare(b.worth(), a.worth()) })
	return found
}

func bySeen(a, b quota.Idleness) int { return cmp.Compare(a.Seen, b.Seen) }

// seenWords rounds days down, so that it never claims the history that a finding needs too early.
func seenWords(seen time.Duration) prose.Text {
	if seen == 0 {
		return "none of the last 30 days"
	}
	if seen >= 2*prose.Day {
		return prose.Sayf("%s of the last 30", prose.Duration(seen.Truncate(prose.Day)))
	}
	return prose.Sayf("%s of the last 30 days", prose.Duration(seen))
}

// Message lists the largest findings, and says what could not be judged.
func (l IdleList) Message() prose.Message {
	found := findingsIn(l.Scopes)
	var undecided, held []IdleScope
	var mostSeen time.Duration
	for _, s := range l.Scopes {
		mostSeen = max(mostSeen, slices.MaxFunc(s.Limits, bySeen).Seen)
		if s.undecided() {
			undecided = append(undecided, s)
		}
		if s.idleButHeld() {
			held = append(held, s)
		}
	}
	var m prose.Message
	switch {
	case len(found) > 0:
		m.Say(prose.Sayf("%s quota that %s not use.", whoHolds(found), prose.Either(len(found) == 1, "it does", "they do")))
		addFindings(&m, found)
	case len(l.Scopes) == 0:
		m.Say("I see no quota here whose use I can judge.")
		m.Say("I judge a namespace's quotas, an HTCondor group's cores, and the cap of a pool whose counters I have.")
	case mostSeen < quota.LeastSeen:
		m.Say(prose.Sayf("I cannot tell yet what is idle: my history of use covers %s, and I need %s.", seenWords(mostSeen), prose.Duration(quota.LeastSeen)))
		m.Say(howHistoryGrows)
		undecided = nil
	default:
		m.Say(prose.Sayf("I found no idle quota that is worth a request. My history of use covers %s.", seenWords(mostSeen)))
	}
	m.Say(l.leftOut(undecided, held)...)
	return m
}

func (l IdleList) leftOut(undecided, held []IdleScope) []prose.Text {
	return []prose.Text{
		prose.When(len(undecided) > 0, prose.Sayf("I have too little history to judge %s; a gap is not idleness.", namesOf(undecided))),
		prose.When(len(held) > 0, prose.Sayf("I left out %s, where a request is open or a raise has yet to end.", namesOf(held))),
		prose.When(len(l.Unread) > 0, prose.Sayf("I could not read %s just now, so that is left out.", prose.Listed(prose.Each(l.Unread, prose.Plainly), "and"))),
		prose.When(l.Partial, "This covers only the scopes that you may see here."),
	}
}

// IdleNews is a digest's part on the scopes that have become idle. There is at least one.
func IdleNews(source storage.SourceName, scopes []IdleScope) prose.Message {
	m := prose.New(prose.Sayf("New in %s: %s quota that sits idle.", source, whoHolds(scopes)))
	addFindings(&m, findingsIn(scopes))
	return m
}

func whoHolds(found []IdleScope) prose.Text {
	if len(found) == 1 {
		return prose.Sayf("%s holds", found[0].Scope)
	}
	return prose.Sayf("%s tenants hold", prose.Number(len(found)))
}

func namesOf(scopes []IdleScope) prose.Text {
	return prose.Listed(prose.Each(scopes, func(s IdleScope) prose.Text { return prose.Plainly(s.Scope) }), "and")
}

func addFindings(m *prose.Message, found []IdleScope) {
	m.List(prose.Bullets, prose.Each(found[:min(len(found), mostIdle)], findingWords)...)
	if len(found) > mostIdle {
		m.Say(prose.LeftOut(len(found), mostIdle, "tenant"), prose.Sayf("Name one, as in `/idle %s`.", prose.Quote(found[mostIdle].Name)))
	}
	m.Say(safetyWords(found))
}

func safetyWords(found []IdleScope) prose.Text {
	short := slices.ContainsFunc(found, func(s IdleScope) bool { return slices.MinFunc(s.Lowered, bySeen).Seen < quota.IdlePeriod-prose.Day })
	return "A safe value is at least a quarter above the peak. " +
		prose.When(short, "A job that runs once a month may not be in that peak. ") + "Nothing is lowered without review."
}

// findingWords says once what several limits have in common, as the two sides of a Kubernetes quota often do.
func findingWords(s IdleScope) prose.Text {
	var parts, names []prose.Text
	for i, limit := range s.Lowered {
		names = append(names, prose.Plainly(limit.Resource))
		if i+1 < len(s.Lowered) && figures(s.Lowered[i+1]) == figures(limit) {
			continue
		}
		parts = append(parts, prose.Listed(names, "and")+" "+figures(limit))
		names = nil
	}
	return prose.Sayf("%s: %s. %s `/%s`", s.Scope, prose.Joined(parts, "; "), historyWords(slices.MinFunc(s.Lowered, bySeen)), s.command())
}

func figures(i quota.Idleness) prose.Text {
	size := func(a quota.Amount) prose.Text { return prose.Size(i.Resource, a) }
	rising := prose.When(i.Expected > 0, prose.Sayf(" and rising to %s in %s", size(i.Expected), prose.Duration(quota.IdlePeriod)))
	return prose.Sayf("%s, peak %s%s, safe %s", size(i.Limit), size(i.Peak), rising, size(i.Safe))
}

func historyWords(i quota.Idleness) prose.Text {
	return prose.Joined([]prose.Text{
		prose.Sayf("History: %s.", seenWords(i.Seen)),
		prose.When(i.HasGaps(), prose.Sayf("Careful: it has gaps of %s in all, in which use may have been higher.", prose.Duration(i.Missed))),
		prose.When(!i.RaisedOn.IsZero(), prose.Sayf("It was raised on %s.", i.RaisedOn.Format(time.DateOnly))),
	}, " ")
}

// Message shows each of a scope's limits, and why it is idle or not.
func (s IdleScope) Message() prose.Message {
	var m prose.Message
	switch {
	case len(s.Lowered) > 0:
		m.Say(prose.Sayf("%s holds quota that it does not use.", s.Scope))
	case s.HeldBy != 0:
		m.Say(prose.Sayf("I suggest nothing for %s while %s is open or has yet to end: `/show %s`", s.Scope, s.HeldBy, s.HeldBy))
	case s.undecided():
		m.Say(prose.Sayf("I cannot tell yet whether the quota of %s is idle.", s.Scope))
	default:
		m.Say(prose.Sayf("%s has no idle quota that is worth a request.", s.Scope))
	}
	var rows [][]prose.Text
	for _, limit := range s.Limits {
		size := func(a quota.Amount) prose.Text { return prose.Size(limit.Resource, a) }
		rows = append(rows, []prose.Text{prose.Plainly(limit.Resource), size(limit.Limit), size(limit.Used), size(limit.Peak), s.verdictWords(limit)})
	}
	m.Table([]prose.Text{"Quota", "Limit", "Now", "Peak", "Verdict"}, rows)
	if len(s.Lowered) > 0 {
		m.Say(historyWords(slices.MinFunc(s.Lowered, bySeen)), safetyWords([]IdleScope{s}))
		m.Say(prose.Sayf("To hand it back: `/%s`", s.command()))
		return m
	}
	m.Say(historyWords(slices.MaxFunc(s.Limits, bySeen)),
		prose.When(s.undecided(), prose.Sayf("I need %s at the present limit, from all times of day. %s", prose.Duration(quota.LeastSeen), howHistoryGrows)))
	return m
}

var idleVerdicts = map[quota.IdleVerdict]prose.Text{
	quota.Idle:          "low use, left as it is",
	quota.InUse:         "in use",
	quota.Growing:       "growing steadily",
	quota.LittleToGain:  "little to gain",
	quota.JobsRefused:   "jobs were refused",
	quota.JobsWait:      "jobs wait",
	quota.RaisedLately:  "raised lately",
	quota.ShortHistory:  "too little history",
	quota.PatchyHistory: "too many gaps",
}

func (s IdleScope) verdictWords(limit quota.Idleness) prose.Text {
	i := slices.IndexFunc(s.Lowered, func(lowered quota.Idleness) bool { return lowered.LimitID == limit.LimitID })
	if i < 0 {
		return idleVerdicts[limit.Verdict]
	}
	return prose.Sayf("idle; %s is safe", prose.Size(limit.Resource, s.Lowered[i].Safe))
}
