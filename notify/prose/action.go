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

// WithShortcuts adds a button for each command that a message offers as a remedy, for each request, and for its details.
// A request's button only shows the change. split cuts a command into words.
func (m Message) WithShortcuts(split func(string) []string) Message {
	const mostRemedies = 5
	var remedies, details []Action
	for _, b := range m.Blocks {
		isRemedy := b.Kind == Steps || b.OnlyStep || b.Kind == Hint
		for _, words := range Joined(b.Items, " ").commands(split) {
			isOffered := slices.ContainsFunc(remedies, func(a Action) bool { return slices.Equal(a.Words, words) })
			switch {
			case len(words) < 2 || isOffered:
			case words[0] == "request":
				remedies = append(remedies, Action{Fill, labelOf("Request", words[2:]) + "…", words})
			case words[len(words)-1] == "details":
				details = []Action{DetailsAction(words...)}
			case isRemedy && words[0] == "suggest":
				remedies = append(remedies, Action{Run, labelOf("Suggest", words[1:]), words})
			case isRemedy && words[0] == "why":
				remedies = append(remedies, Action{Run, labelOf("Why", words[1:]), words})
			}
		}
	}
	m.Actions = slices.Concat(m.Actions, remedies[:min(len(remedies), mostRemedies)], details)
	return m
}

func labelOf(verb string, words []string) string {
	return strings.Join(append([]string{verb}, words...), " ")
}

// DetailsAction is the button that runs a command for the longer form of an answer.
func DetailsAction(words ...string) Action { return Action{Run, "Details", words} }
