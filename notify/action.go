package notify

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/storage"
)

// ActionKind is what a button is for.
type ActionKind string

// The kinds of action.
const (
	Approve ActionKind = "approve"
	Deny    ActionKind = "deny"
	Run     ActionKind = "run"  // a command that is easily undone, or changes nothing
	Fill    ActionKind = "fill" // a request, to be filled in and checked before it is sent
	Submit  ActionKind = "submit"
)

// Action is a command that a chat may offer as a button or a reaction. It runs as if whoever chose it had typed it,
// and the message always says what to type instead.
type Action struct {
	Kind  ActionKind `json:"kind"`
	Label string     `json:"label"`
	Words []string   `json:"words"`
}

// Action returns the message's first action of a kind.
func (m Message) Action(kind ActionKind) (Action, bool) {
	i := slices.IndexFunc(m.Actions, func(a Action) bool { return a.Kind == kind })
	if i < 0 {
		return Action{}, false
	}
	return m.Actions[i], true
}

func detailsAction(words ...string) Action { return Action{Run, "Details", words} }

// markKey goes before the mark, which is the last word of a button that has one.
const markKey = "mark="

// CutMark takes the mark off a button's words.
func CutMark(words []string) ([]string, storage.Mark) {
	last := len(words) - 1
	if mark, marked := strings.CutPrefix(words[last], markKey); marked && last > 0 {
		return words[:last], storage.Mark(mark)
	}
	return words, ""
}

// decision is bound to the revision that is shown, so that a late click decides on nothing else.
func (v RequestView) decision(kind ActionKind, label string) Action {
	words := []string{string(kind), v.ID.String(), "rev=" + strconv.Itoa(v.Revision.Number)}
	if v.Revision.Mark != "" {
		words = append(words, markKey+string(v.Revision.Mark))
	}
	return Action{kind, label, words}
}

func (v RequestView) actions() []Action {
	// A reviewer must not be able to decide from a message that leaves values out.
	incomplete := v.Revision.Partial && len(v.Revision.Withheld) > 0
	switch {
	case v.Gone != NothingGone:
		return nil
	case v.State == storage.Proposed && incomplete && !slices.Contains(v.Deciders(), v.Requester):
		return nil
	case v.State == storage.Failed:
		return []Action{v.decision(Approve, "Try again")}
	case len(v.Deciders()) == 0:
		return nil
	case v.Revision.CounterOffer && v.confirmed():
		return []Action{v.decision(Approve, "Accept")}
	case v.Revision.CounterOffer:
		return []Action{v.decision(Approve, "Confirm")}
	default:
		return []Action{v.decision(Approve, "Approve"), v.decision(Deny, "Deny")}
	}
}

// WithShortcuts adds buttons for the requests and the sums that a message offers. split cuts a command into words.
func (m Message) WithShortcuts(split func(string) []string) Message {
	const mostRequests = 3
	var requests, details []Action
	for _, b := range m.Blocks {
		for _, item := range b.Items {
			for _, span := range item.Spans() {
				if span.Kind != Command {
					continue
				}
				switch words := split(span.Text); {
				case len(words) > 1 && words[0] == "request" && len(requests) < mostRequests:
					requests = append(requests, Action{Fill, strings.Join(append([]string{"Request"}, words[2:]...), " ") + "…", words})
				case len(words) > 1 && words[len(words)-1] == "details":
					details = []Action{detailsAction(words...)}
				}
			}
		}
	}
	m.Actions = slices.Concat(m.Actions, requests, details)
	return m
}
