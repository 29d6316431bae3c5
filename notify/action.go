package notify

import (
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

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
func (v RequestView) decision(kind prose.ActionKind, label string) prose.Action {
	words := []string{string(kind), v.ID.String(), "rev=" + strconv.Itoa(v.Revision.Number)}
	if v.Revision.Mark != "" {
		words = append(words, markKey+string(v.Revision.Mark))
	}
	return prose.Action{Kind: kind, Label: label, Words: words}
}

func (v RequestView) actions() []prose.Action {
	// A reviewer must not be able to decide from a message that leaves values out.
	incomplete := v.Revision.Partial && len(v.Revision.Withheld) > 0
	switch {
	case v.Gone != NothingGone:
		return nil
	case v.State == storage.Proposed && incomplete && !slices.Contains(v.Deciders(), v.Requester):
		return nil
	case v.State == storage.Failed:
		return []prose.Action{v.decision(prose.Approve, "Try again")}
	case len(v.Deciders()) == 0:
		return nil
	case v.Revision.CounterOffer && v.confirmed():
		return []prose.Action{v.decision(prose.Approve, "Accept")}
	case v.Revision.CounterOffer:
		return []prose.Action{v.decision(prose.Approve, "Confirm")}
	default:
		return []prose.Action{v.decision(prose.Approve, "Approve"), v.decision(prose.Deny, "Deny")}
	}
}
