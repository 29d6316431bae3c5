package answer

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// UseAgainst writes "37 of 128 GiB of memory", "2 of 8 cores" or "9 of 10 pods".
func UseAgainst(r quota.Resource, used, limit quota.Amount) prose.Text {
	if limit == quota.NoLimit {
		return prose.SizeOf(r, used)
	}
	if r == quota.MaxCapacity {
		return prose.Sayf("%s of %s", prose.Size(r, used), prose.SizeOf(r, limit))
	}
	amounts := prose.Range(r, used, limit, " of ")
	switch r.Unit() {
	case quota.Bytes:
		return prose.Sayf("%s of %s", amounts, r.Base())
	case quota.Millicores:
		return amounts
	default:
		return prose.Sayf("%s %s", amounts, prose.Noun(r))
	}
}

// FillingList is one source's limits that are nearly used up, or will be soon.
type FillingList struct {
	Found     []quota.Filling // the fullest first
	Measured  int             // limits whose use is known
	Threshold quota.Share
	Hidden    bool // the viewer may not see every scope
	Partial   bool // nor may the bot
	Stateless bool // there is no history
	SavedAt   time.Time
	Details   bool
	// NamesPlaces says that a limit means little without its name, as a cloud quota does without its region.
	NamesPlaces bool
}

// mostFillings is how many rows fit a screen.
const mostFillings = 10

// Message is the audit of a source that has no pools to check.
func (l FillingList) Message() prose.Message {
	found := withoutTwinFillings(l.Found)
	var m prose.Message
	switch {
	case l.Measured == 0:
		m.Say("Nothing could be checked: I see no limit here whose use is known.")
	case len(found) == 0:
		m.Say(prose.Sayf("No limit is %s full or more, of the %s whose use I can see.", prose.Percent(l.Threshold), prose.Number(l.Measured)))
	default:
		m.Say(prose.Sentence(l.counts(found)))
		l.addTable(&m, found)
	}
	lacksDate := slices.ContainsFunc(found, func(f quota.Filling) bool { return f.FullOn.IsZero() && f.Used < f.Limit })
	noDate := prose.Either(l.Stateless, prose.Sayf("A date for reaching a limit takes the history that `quotabot serve` keeps."),
		prose.Sayf("I give a date only after a steady rise of %d days or more.", quota.LeastTrendDays))
	m.Say(prose.When(lacksDate, noDate),
		prose.When(l.Hidden, "This covers only the scopes that you may see here."),
		prose.When(l.Partial && !l.Hidden, "The data may hold only a part of the cluster."),
		AsOf(l.SavedAt), nextStep(found))
	return m.Full()
}

// Forecast follows an audit that has named the full limits itself. It is empty if the history adds nothing.
func (l FillingList) Forecast() prose.Message {
	var m prose.Message
	if len(l.Found) > 0 {
		dated := len(slices.DeleteFunc(slices.Clone(l.Found), func(f quota.Filling) bool { return f.FullOn.IsZero() }))
		m.Say(prose.When(dated > 0, prose.Sayf("At the present trend, %s will be reached.", prose.Counted(dated, "limit"))),
			prose.Sentence(l.atPeak(len(l.Found)-dated, dated > 0)))
		l.addTable(&m, l.Found)
	}
	return m
}

// News is a digest's part on the findings that are new or worse. It is empty if there are none.
func (l FillingList) News(source storage.SourceName) prose.Message {
	found := withoutTwinFillings(l.Found)
	var m prose.Message
	if len(found) > 0 {
		m.Say(prose.Sayf("New or worse in %s: %s.", source, l.counts(found)))
		l.addTable(&m, found)
		m.Say(AsOf(l.SavedAt), prose.Sayf("For all of it: `/audit`"))
	}
	return m.Full()
}

// counts is a clause.
func (l FillingList) counts(found []quota.Filling) prose.Text {
	var near, peaking int
	for _, f := range found {
		if f.Near {
			near++
		}
		if f.Peak > 0 {
			peaking++
		}
	}
	rising := len(found) - near - peaking
	return prose.Joined([]prose.Text{
		prose.When(near > 0, prose.Sayf("%s %s %s full or more", prose.Counted(near, "limit"), prose.Either(near == 1, "is", "are"), prose.Percent(l.Threshold))),
		l.atPeak(peaking, near > 0),
		prose.When(rising > 0, prose.Sayf("%s will be reached soon", prose.Counted(rising, prose.Either(near+peaking > 0, "more limit", "limit")))),
	}, ", and ")
}

// atPeak is a clause on the limits that only their daily peaks fill. It is empty for none.
func (l FillingList) atPeak(count int, followsOthers bool) prose.Text {
	limits := prose.Counted(count, prose.Either(followsOthers, "more limit", "limit"))
	return prose.When(count > 0, prose.Sayf("%s %s %s or more at the daily peak", limits, prose.Either(count == 1, "reaches", "reach"), prose.Percent(l.Threshold)))
}

// fullWords gives no share of a limit of zero.
func fullWords(f quota.Filling) prose.Text {
	if f.Limit == 0 {
		return "over"
	}
	return prose.Percent(f.Highest()) + prose.When(f.Peak > 0, " at peak")
}

func (l FillingList) addTable(m *prose.Message, found []quota.Filling) {
	shown := found
	if !l.Details {
		shown = found[:min(len(found), mostFillings)]
	}
	heading := []prose.Text{"Scope", "Limit", "Use", "Full"}
	hasRemarks := slices.ContainsFunc(shown, func(f quota.Filling) bool { return outlook(f) != "" })
	if hasRemarks {
		heading = append(heading, "Outlook")
	}
	var rows [][]prose.Text
	for _, f := range shown {
		hasNamesake := slices.ContainsFunc(found, func(o quota.Filling) bool { return o.Scope == f.Scope && o.Resource == f.Resource && o.Name != f.Name })
		namesPlace := f.Name != "" && (hasNamesake || l.NamesPlaces)
		row := []prose.Text{
			prose.Either(f.Scope == "", "everyone", prose.Plainly(f.Scope)),
			prose.Plainly(f.Resource) + prose.When(namesPlace, prose.Sayf(" (%s)", f.Name)),
			prose.Range(f.Resource, f.Used, f.Limit, " of "), fullWords(f), outlook(f),
		}
		rows = append(rows, row[:len(heading)])
	}
	m.Table(heading, rows)
	m.Say(prose.When(len(shown) < len(found), prose.LeftOut(len(found), len(shown), "limit")+prose.Sayf(" For all: `/audit details`")))
}

func outlook(f quota.Filling) prose.Text {
	return prose.Joined([]prose.Text{
		prose.When(f.Peak > 0, prose.Sayf("peak %s, high on %d of the last %d days", prose.Size(f.Resource, f.Peak), f.DaysNear, quota.PeakDays)),
		prose.When(!f.FullOn.IsZero(), prose.Sayf("full about %s, by the last %s", f.FullOn.Format(time.DateOnly), prose.Duration(f.Trend.Span+prose.Day))),
		prose.When(f.Waiting > 0, prose.Sayf("%s more waiting", prose.Size(f.Resource, f.Waiting))),
		prose.When(f.Borrows, "may borrow"),
	}, "; ")
}

func nextStep(found []quota.Filling) prose.Text {
	i := slices.IndexFunc(found, func(f quota.Filling) bool { return f.Scope != "" })
	if i < 0 {
		return ""
	}
	return prose.Sayf("For who holds it: `/status %s`", prose.QuoteName(found[i].Scope))
}

// withoutTwinFillings gives one row, under the resource's own name, to the two sides of a quota that have the same figures.
func withoutTwinFillings(found []quota.Filling) []quota.Filling {
	type figures struct {
		quota.LimitID
		used, peak, limit quota.Amount
		fullOn            time.Time
	}
	var kept []quota.Filling
	place := map[figures]int{}
	for _, f := range found {
		key := figures{quota.LimitID{Scope: f.Scope, Name: f.Name, Resource: f.Resource.Base()}, f.Used, f.Peak, f.Limit, f.FullOn}
		if i, hasTwin := place[key]; hasTwin {
			kept[i].Resource = f.Resource.Base()
			continue
		}
		place[key] = len(kept)
		kept = append(kept, f)
	}
	return kept
}
