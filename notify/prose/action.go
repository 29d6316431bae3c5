package prose

import (
	"slices"
	"strings"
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

// WithShortcuts adds buttons for the requests and the sums that a message offers. split cuts a command into words.
func (m Message) WithShortcuts(split func(string) []string) Message {
	const mostRequests = 3
	var requests, details []Action
	for _, b := range m.Blocks {
		for _, item := range b.Items {
			for _, span := range item.Spans() {
				if span.Kind != CommandSpan {
					continue
				}
				words := split(span.Text)
				switch {
				case len(words) > 1 && words[0] == "request" && len(requests) < mostRequests:
					label := strings.Join(append([]string{"Request"}, words[2:]...), " ") + "…"
					requests = append(requests, Action{Fill, label, words})
				case len(words) > 1 && words[len(words)-1] == "details":
					details = []Action{DetailsAction(words...)}
				}
			}
		}
	}
	m.Actions = slices.Concat(m.Actions, requests, details)
	return m
}

// DetailsAction is the button that runs a command for the longer form of an answer.
func DetailsAction(words ...string) Action { return Action{Run, "Details", words} }
