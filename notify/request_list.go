package notify

import (
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Selection is the word that says which requests to list.
type Selection string

// The selections. A request that was approved stays among OnlyApproved, whatever has become of it since.
const (
	OnlyOpen     Selection = "open"
	EveryState   Selection = "all"
	OnlyApproved Selection = "approved"
	OnlyDenied   Selection = "denied"
)

// RequestFilter is which requests were asked for. What is zero leaves none out.
type RequestFilter struct {
	Selection    Selection
	Since, Until time.Time // Until is the first moment that is too late
	Scope        string    // names or patterns, with commas
	Settings     []string  // those three, as they were typed
}

// MostRequests is how many a chat is shown.
const MostRequests = 50

// RequestList is the answer to "requests".
type RequestList struct {
	RequestFilter
	Requests []RequestView // oldest first
	Withheld int           // how many more the asker could see elsewhere
	Uncut    bool          // it is for a terminal
	Doubt    prose.Text    // why it may be empty by mistake
}

// NoSuchScope is a RequestList's Doubt.
func NoSuchScope(name, hint string) prose.Text {
	return prose.Sayf("No source has a scope %s now; %s", name, strings.TrimSuffix(hint, "?")) + prose.Either(strings.HasSuffix(hint, "?"), "?", ".")
}

// DateIn is the date that a selection goes by. It is zero if the request has had no such decision.
func DateIn(selection Selection, r storage.Request) time.Time {
	switch selection {
	case OnlyApproved:
		return approvedAt(r)
	case OnlyDenied:
		return denialOf(r).At
	default:
		return r.Steps[0].At
	}
}

// approvedAt is zero if the request has gone back to review since.
func approvedAt(r storage.Request) time.Time {
	approval, approved := r.Last(storage.Action(storage.Approved))
	if !approved || r.State == storage.Proposed || approval.Revision != r.Revision.Number {
		return time.Time{}
	}
	return approval.At
}

func denialOf(r storage.Request) storage.Step {
	if r.State != storage.Denied {
		return storage.Step{}
	}
	denial, _ := r.Last(storage.Action(storage.Denied))
	return denial
}

// approversOf lists those who have approved a request's present values. While it is proposed, they are too few.
func approversOf(r storage.Request) []storage.Person {
	if approvedAt(r).IsZero() && (r.State != storage.Proposed || len(r.Revision.Approvals) == 0) {
		return nil
	}
	return r.ApprovedByAll()
}

// Message has a row for each request.
func (l RequestList) Message() prose.Message {
	const elsewhere prose.Text = "Others read along here, so ask in private or among the alerts for those of other tenants."
	if len(l.Requests) == 0 && l.Withheld > 0 {
		return prose.New(elsewhere)
	}
	if len(l.Requests) == 0 {
		return prose.New(l.none(), l.Doubt)
	}
	rows := l.rows()
	count := prose.Counted(len(rows), "request")
	if l.Selection == OnlyOpen {
		count = prose.Counted(len(l.Requests), "request")
	}
	m := prose.New(prose.Sayf("%s%s%s.", count, l.standing(len(l.Requests)), l.bounds()))
	anyApproved := slices.ContainsFunc(l.Requests, func(r RequestView) bool { return len(approversOf(r.Request)) > 0 })
	m.Table([]prose.Text{"Request", "Date", "State", "Asked by", prose.When(anyApproved, "Approved by"), "To"}, rows)
	if len(rows) < len(l.Requests) {
		m.Say(prose.Sayf("These are the latest %s, and older ones are left out. `scope=` and `until=` narrow the list, and a terminal gets all of it.", prose.Number(len(rows))))
	}
	m.Say(prose.When(l.Withheld > 0, elsewhere), l.endedLeftOut())
	return m
}

// rows keeps, for a chat, the latest that it has room for. If the chat were left to cut the list, those would go first.
func (l RequestList) rows() [][]prose.Text {
	const chatRoom, aroundRow = 11_000, 125 // in bytes, with a row's headings and markup
	var rows [][]prose.Text
	size := 0
	for _, r := range slices.Backward(l.Requests) {
		row := l.row(r)
		size += len(prose.Joined(row, "")) + aroundRow
		if !l.Uncut && (len(rows) == MostRequests || size > chatRoom) {
			break
		}
		rows = append(rows, row)
	}
	slices.Reverse(rows)
	return rows
}

// row does not mark its people as such, since a list must call nobody.
func (l RequestList) row(r RequestView) []prose.Text {
	denier := denialOf(r.Request).Person
	what := title(r.Revision) + amountsOf(r.Revision)
	if r.Gone != NothingGone {
		what += prose.Sayf(" (%s)", r.Gone.Clause(r.Request))
	}
	return []prose.Text{
		revisionName(r.Request),
		prose.Plainly(DateIn(l.Selection, r.Request).UTC().Format(time.DateOnly)),
		prose.Plainly(r.State) + prose.When(denier != "", " by "+prose.Plainly(denier)),
		prose.Either(r.Requester == "", "quotabot", prose.Plainly(r.Requester)),
		prose.Listed(prose.Each(approversOf(r.Request), prose.Plainly), "and"),
		what,
	}
}

// amountsOf follows a title. That of a setting or of a new worker has its values already.
func amountsOf(rev storage.Revision) prose.Text {
	const most = 2
	changes := answer.WithoutTwins(rev.Changes)
	if len(changes) == 0 || changes[0].Kind == quota.Setting || changes[0].Kind == quota.MachineSize {
		return ""
	}
	if len(changes) == 1 && changes[0].Kind != quota.JobCap {
		return " " + answer.FromTo(changes[0])
	}
	// What a scope may hold in all says more than a cap on one job.
	changes = slices.Concat(changesOfKind(changes, quota.TotalQuota), quota.Without(changes, changesOfKind(changes, quota.TotalQuota)))
	shown := prose.Each(changes[:min(len(changes), most)], func(c quota.Change) prose.Text {
		return prose.Either(c.Kind == quota.PoolCap, prose.Plainly(c.Scope)+" "+answer.FromTo(c), answer.ChangeText(c))
	})
	more := prose.When(len(changes) > most, prose.Sayf("and %s more", prose.Number(len(changes)-most)))
	return ": " + prose.Joined(append(shown, more), ", ")
}

func (l RequestList) standing(count int) prose.Text {
	switch l.Selection {
	case EveryState:
		return ""
	case OnlyOpen:
		return prose.Either(count > 1, " are open", " is open")
	default:
		return prose.Sayf(" %s %s", prose.Either(count > 1, "were", "was"), l.Selection)
	}
}

// bounds says how the settings were understood.
func (l RequestList) bounds() prose.Text {
	made := prose.When(l.Selection == OnlyOpen && (!l.Since.IsZero() || !l.Until.IsZero()), ", made")
	return prose.When(l.Scope != "", prose.Sayf(" for %s", l.Scope)) + made +
		prose.When(!l.Since.IsZero(), " since "+dayOrMoment(l.Since)) +
		prose.When(!l.Until.IsZero(), " before "+dayOrMoment(l.Until))
}

func dayOrMoment(t time.Time) prose.Text {
	if t.Equal(t.Truncate(prose.Day)) {
		return prose.Plainly(t.UTC().Format(time.DateOnly))
	}
	return prose.Moment(t)
}

func (l RequestList) none() prose.Text {
	switch l.Selection {
	case EveryState:
		return prose.Sayf("There are no requests%s.", l.bounds())
	case OnlyOpen:
		return prose.Sayf("No request is open%s. %s", l.bounds(), l.forEnded())
	default:
		return prose.Sayf("No request was %s%s.", l.Selection, l.bounds())
	}
}

func (l RequestList) forEnded() prose.Text {
	settings := prose.Each(l.Settings, func(s string) prose.Text { return prose.Sayf(" %s", prose.Quote(s)) })
	return prose.Sayf("For those that have ended: `/requests all%s`", prose.Joined(settings, ""))
}

// endedLeftOut is for someone who narrows the list, and may take it for the whole record.
func (l RequestList) endedLeftOut() prose.Text {
	return prose.When(l.Selection == OnlyOpen && len(l.Settings) > 0, l.forEnded())
}

// Caveats says what a Report leaves out.
func (l RequestList) Caveats() []prose.Text {
	return []prose.Text{prose.When(l.Selection == OnlyOpen, "These are only the open requests. "+l.forEnded()), l.Doubt}
}
