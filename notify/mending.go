package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// NewObsoletion withdraws a pull request whose request goes on without it.
func NewObsoletion(r storage.Request, why storage.Obsolescence) Retraction {
	retraction := retractionOf(r, r.Delivery.PatchAttempt)
	retraction.Item = r.Delivery.Patch
	retraction.trailer = "Quotabot-Outdated: " + string(why) + " "
	retraction.cause = "The file has changed on the default branch, so this is out of date and should not be merged."
	if why == storage.NotNeeded {
		retraction.cause = "The default branch has these values already."
	}
	return retraction
}

// SuccessorComment tells an outdated pull request of the one that replaces it.
func SuccessorComment(successor storage.Item) string { return "This is replaced by " + successor.At }

// pullNoun is the site's word for a request's pull request, also while it has none open.
func (v RequestView) pullNoun() string {
	if pull := v.Delivery.Patch; pull != nil {
		return pull.Noun
	}
	return v.lastFormer().Noun
}

func (v RequestView) lastFormer() storage.FormerPull {
	if len(v.Delivery.Former) == 0 {
		return storage.FormerPull{}
	}
	return v.Delivery.Former[len(v.Delivery.Former)-1]
}

func linkTo(item *storage.Item) prose.Text {
	if item == nil {
		return ""
	}
	return prose.LinkTo(item.At)
}

// ofPull words the steps that keep a pull request true, or that come after it was closed. It is false for any other.
func (v RequestView) ofPull(step storage.Step, to prose.Text) (prose.Message, bool) {
	pull := prose.Sayf("%s of %s", v.pullNoun(), v.ID)
	link := linkTo(v.Delivery.Patch)
	switch {
	case v.isUnwanted(step):
		return v.unwanted(step, to), true
	case step.Action == storage.Outdated && step.Caveat == storage.PullClosed:
		return prose.New(prose.Sayf("%sI closed the %s, because its file has changed and it no longer fits: %s",
			to, pull, prose.LinkTo(v.lastFormer().At))), true
	case step.Action == storage.Outdated && v.Delivery.Patch.Followed():
		return prose.New(prose.Sayf("%sThe file has changed, so I made the %s again, with the same values: %s", to, pull, link)), true
	case step.Action == storage.Dropped && step.Caveat == storage.PullClosed:
		return prose.New(prose.Sayf("%sI closed the %s, because its file has changed and another request is about the same limits.",
			to, pull), "Until the file has these values, a deploy may undo them."), true
	case step.Action == storage.Merged && step.Caveat == storage.MadeByOthers:
		return prose.New(prose.Sayf("%sSomeone else has put the values of %s in its file, so I closed its %s and count it as merged.%s",
			to, v.ID, v.pullNoun(), prose.When(v.State != storage.Live, " It still has to be deployed."))), true
	case step.Action == storage.Conflicted:
		return prose.New(prose.Sayf("%sThe %s has a conflict. Someone has pushed to it, so please resolve that by hand: %s", to, pull, link)), true
	case step.Action == storage.Unmended:
		return prose.New(prose.Sayf("%sThe file of %s has changed, and I could not bring its %s up to date: %s.", to, v.ID, v.pullNoun(), step.Note),
			prose.Sayf("I try again every hour. Please check it before you merge it: %s", link)), true
	case step.Action == storage.Reopened:
		return prose.New(prose.Sayf("%sThe %s is open again, so %s goes on: %s", to, pull, v.ID, link)), true
	case step.Action == storage.TicketReopened:
		return prose.New(prose.Sayf("%sThe ticket of %s is open again, so %s goes on: %s", to, v.ID, v.ID, linkTo(v.Delivery.Ticket))), true
	default:
		return prose.Message{}, false
	}
}

// isUnwanted reports whether people have reopened or merged what no request stands behind. The reviewers must know.
func (v RequestView) isUnwanted(step storage.Step) bool {
	if step.Caveat == storage.ValuesMissing {
		return !v.IsUnderWay()
	}
	return step.Caveat == storage.TooLate || step.Caveat == storage.ByFormer ||
		slices.Contains([]storage.Action{storage.ReopenedLate, storage.FormerReopened, storage.FormerMerged}, step.Action)
}

func (v RequestView) unwanted(step storage.Step, to prose.Text) prose.Message {
	const revert prose.Text = "If that was a mistake, revert it there:"
	noun := v.pullNoun()
	link := linkTo(v.Delivery.Patch)
	although := prose.Either(step.Note == "", "the request had ended", prose.Plainly(step.Note))
	switch {
	case step.Action == storage.FormerReopened:
		return prose.New(prose.Sayf("%sAn outdated %s of %s is open again. Please close it: %s", to, noun, v.ID, prose.LinkTo(step.Note)))
	case step.Action == storage.FormerMerged || step.Caveat == storage.ByFormer:
		return prose.New(prose.Sayf("%sAn outdated %s of %s was merged.", to, noun, v.ID), revert, prose.LinkTo(step.Note))
	case step.Caveat == storage.ValuesMissing:
		return prose.New(prose.Sayf("%sThe %s of %s was merged although the request had ended, and %s.", to, noun, v.ID, step.Note), revert, link)
	case step.Action == storage.Merged:
		return prose.New(prose.Sayf("%sThe %s of %s was merged although %s.", to, noun, v.ID, although), revert, link)
	case step.Action == storage.TicketReopened:
		noun = "ticket"
		link = linkTo(v.Delivery.Ticket)
	}
	return prose.New(prose.Sayf("%sThe %s of %s is open again although %s.", to, noun, v.ID, although),
		"Please close it:", link)
}
