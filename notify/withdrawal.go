package notify

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Retraction is a patch or ticket that is no longer wanted, as the forge or tracker that is to withdraw it gets it.
type Retraction struct {
	// Proposal has what finds and identifies it, and none of its words.
	Proposal
	// Item is nil where a folder has files that the request does not know of.
	Item    *storage.Item
	Written []storage.Digest
	// NextCommit is the bot's own too, if it was moving the branch there.
	NextCommit string

	cause   prose.Text
	trailer string
}

// NewRetraction takes a request whose withdrawal is due, and the attempt that opened the patch or ticket.
func NewRetraction(r storage.Request, attempt storage.Attempt) Retraction {
	ending := prose.Sayf("%s has expired", r.ID)
	if r.State != storage.Expired {
		ending = prose.Sayf("%s was %s by %s", r.ID, prose.Either(r.State == storage.Denied, "denied", "cancelled"), r.Delivery.Withdrawal.By)
	}
	retraction := retractionOf(r, attempt)
	retraction.cause = prose.Sayf("The request %s, so this change is no longer wanted.", ending)
	retraction.trailer = "Quotabot-Withdrawn: "
	return retraction
}

func retractionOf(r storage.Request, attempt storage.Attempt) Retraction {
	proposal := Proposal{
		Request: r.ID, Revision: r.Revision.Number, Patch: r.Revision.Patch,
		Mark: attempt.Mark, TriedAt: attempt.FirstAt, BranchPrefix: attempt.BranchPrefix,
	}
	retraction := Retraction{Proposal: proposal, Written: r.Delivery.Written}
	if next := r.Delivery.Mending.Next; next != nil {
		retraction.NextCommit = next.ID
	}
	return retraction
}

// CommentMark ends the comment, so that a repeated withdrawal finds it.
func (r Retraction) CommentMark() string { return r.trailer + r.Mark }

// Comment is what a site is told, for a pull request that the bot closes or has to leave open, or for a ticket. It
// leaves out the reason, which was written for the chat.
func (r Retraction) Comment(disposal storage.Disposal) string {
	var next prose.Text
	switch disposal {
	case storage.ClosedByBot:
		next = "I am closing this."
	case storage.PushedTo:
		next = "Someone has pushed to this branch, so I leave it to you to close this."
	default:
		next = "Please do not make it, and close this ticket."
	}
	text := prose.Sayf("%s %s", r.cause, next)
	return escapeForgeTriggers(prose.Plain{}.Line(text)) + "\n\n" + r.CommentMark() + "\n"
}

// Withdrawal tells a thread what has been taken back, and what is left.
func Withdrawal(r storage.Request) prose.Message {
	w := r.Delivery.Withdrawal
	items := slices.Concat(w.Patch.Items, w.Ticket.Items)
	headline := prose.Sayf("%s is withdrawn.", r.ID)
	switch {
	case w.Due():
		headline = prose.Sayf("%s is not withdrawn yet.", r.ID)
	case len(items) == 0:
		headline = prose.Sayf("Nothing of %s had been opened, so there is nothing to withdraw.", r.ID)
	case w.Applied || slices.ContainsFunc(items, needsAPerson):
		headline = prose.Sayf("%s has ended, but something is left for a person to do.", r.ID)
	}
	m := prose.New(headline)
	m.List(prose.Bullets, withdrawalLines(r)...)
	return m
}

// WithdrawalDelayed speaks up when a fault has lasted.
func WithdrawalDelayed(r storage.Request) prose.Message {
	return prose.New(prose.Sayf("%s is not withdrawn yet: %s. I keep trying.", r.ID, r.Delivery.Withdrawal.Delay), stillOut(r))
}

// NotWithdrawnYet tells a terminal that a withdrawal is left for the server to carry out.
func NotWithdrawnYet(cause error) prose.Message {
	return prose.New(prose.Sayf("It could not be withdrawn from here (%s). `quotabot serve` will keep trying.", cause.Error()))
}

func needsAPerson(item storage.Withdrawn) bool {
	return slices.Contains([]storage.Disposal{storage.Altered, storage.PushedTo, storage.AlreadyMerged, storage.Told, storage.Stuck},
		item.Disposal)
}

// withdrawalLines has one for each thing that the request had opened.
func withdrawalLines(r storage.Request) []prose.Text {
	w := r.Delivery.Withdrawal
	var lines []prose.Text
	for _, item := range w.Patch.Items {
		lines = append(lines, withdrawnLine(item, r.Delivery.PatchAttempt))
	}
	if w.Applied {
		lines = append(lines, prose.Sayf("%s in `%s` %s the new values already. %s", filesOf(*r.Revision.Patch), checkoutOf(r),
			prose.Either(len(r.Revision.Patch.MoreFiles) == 0, "has", "have"),
			prose.Either(r.Revision.Term.IsZero(), "To undo them, revert that change there.", "I will open the patch that puts the old ones back.")))
	}
	for _, item := range w.Ticket.Items {
		lines = append(lines, withdrawnLine(item, r.Delivery.TicketAttempt))
	}
	return append(lines, stillOut(r))
}

// checkoutOf takes a request that has a patch file.
func checkoutOf(r storage.Request) string {
	return cmp.Or(r.Delivery.Patch.Checkout, r.Revision.Patch.Repository)
}

func withdrawnLine(item storage.Withdrawn, attempt storage.Attempt) prose.Text {
	it := prose.Sayf("%s %s", item.Noun, prose.LinkTo(item.At))
	noComment := prose.When(item.Trouble != "", prose.Sayf(" I could not comment on it: %s.", item.Trouble))
	switch item.Disposal {
	case storage.Removed:
		return prose.Sayf("I removed the %s", it) + prose.When(item.Noun == TicketFile, " (if you have sent it to someone, please tell them)")
	case storage.Missing:
		return prose.Sayf("The %s is no longer there. Please delete any copy of it.", it)
	case storage.Altered:
		return prose.Sayf("I left the %s because someone has changed it. Please delete it.", it)
	case storage.ClosedByBot:
		return prose.Sayf("I closed the %s %s", it, prose.Either(item.Trouble == "", "with a comment.", "for you.")) + noComment
	case storage.PushedTo:
		return prose.Sayf("The %s is still open, because someone has pushed to it. Please close it.", it) + noComment
	case storage.AlreadyMerged:
		return prose.Sayf("The %s is merged already. To undo it, revert it there.", it)
	case storage.OpenAgain:
		return prose.Sayf("The %s has been reopened. Please close it.", it)
	case storage.AlreadyClosed:
		return prose.Sayf("The %s was closed already.", it)
	case storage.MovedAway:
		return prose.Sayf("The %s has moved, and I do not follow its copy; please close that.", it)
	case storage.Told:
		return prose.Sayf("The %s is still open. I have commented there that it is no longer wanted; please close it.", it)
	}
	if item.At == "" {
		return prose.Sayf("I could not look for a %s: %s. If there is one with `%s` in it, please close it.",
			item.Noun, item.Trouble, attempt.BranchPrefix+attempt.Mark)
	}
	return prose.Sayf("The %s is still out, as I could not withdraw it: %s. Please close or delete it.", it, item.Trouble)
}

// The nouns for what a folder holds.
const (
	PatchFile  = "patch file"
	TicketFile = "ticket file"
)

// stillOut names what a withdrawal has yet to deal with.
func stillOut(r storage.Request) prose.Text {
	d := r.Delivery
	var out []prose.Text
	add := func(part storage.WithdrawalPart, item *storage.Item, attempt storage.Attempt, fileNoun, siteNoun string) {
		if item == nil {
			item = attempt.Unfinished
		}
		switch {
		case part.Done:
		case item != nil && item.Outlet == "" && item.Noun == "":
			out = append(out, prose.Sayf("the %s %s", fileNoun, item.At))
		case item != nil:
			out = append(out, prose.Sayf("the %s %s", item.Noun, prose.LinkTo(item.At)))
		case attempt.Mark != "":
			out = append(out, prose.Sayf("any %s that an attempt has opened under `%s`", siteNoun, attempt.BranchPrefix+attempt.Mark))
		}
	}
	add(d.Withdrawal.Patch, d.Patch, d.PatchAttempt, PatchFile, "pull request")
	add(d.Withdrawal.Ticket, d.Ticket, d.TicketAttempt, TicketFile, "ticket")
	return prose.When(len(out) > 0, prose.Sayf("I am withdrawing %s", prose.Joined(out, " and ")))
}
