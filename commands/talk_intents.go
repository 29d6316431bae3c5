package commands

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
)

// answerIfMeant keeps out of a talk between people. Without its name, the bot answers a question, or whatever goes on
// from its own last answer to that person.
func (t *turn) answerIfMeant(ctx context.Context, m sentence.Meaning) (Reply, error) {
	followUps := []sentence.Intent{
		sentence.Yes, sentence.Maybe, sentence.Decline, sentence.Postpone, sentence.Pick, sentence.Send, sentence.Size, sentence.Change, sentence.Revise,
		sentence.Extend, sentence.Undo, sentence.Cancel, sentence.Details, sentence.Simpler, sentence.QuotaHelps, sentence.Watch, sentence.StopWatch,
	}
	hasTalked := t.before.Last.Intent != sentence.Unknown || t.before.Offer != nil
	isAnswer := slices.Contains([]sentence.Intent{sentence.Yes, sentence.Maybe, sentence.Decline, sentence.Postpone}, m.Intent)
	goesOn := hasTalked && slices.Contains(followUps, m.Intent) && (!isAnswer || t.before.Offer != nil)
	if t.call.Unaddressed && !m.Asks && !goesOn && t.before.Asked == "" && !m.Named {
		return t.passOver(prose.Message{})
	}
	return t.answer(ctx, m)
}

// answer does what a sentence means. Only yes can change a request.
func (t *turn) answer(ctx context.Context, m sentence.Meaning) (Reply, error) {
	if t.before.Asked == whoseScope && m.Named && m.Intent != sentence.Claim {
		return t.claimAndGoOn(ctx, m)
	}
	if len(m.Choices) > 0 && (m.Asks || !slices.Contains(remarks, m.Intent)) {
		return t.askWhich(m, m.Choices)
	}
	reply, err := t.answerOf(m.Intent)(ctx, m)
	if err == nil && m.Guessed && t.talk.Asked == "" && t.talk.Offer == nil {
		t.talk.Asked = isThatIt
	}
	return reply, err
}

// remarks need no name.
var remarks = []sentence.Intent{sentence.Silence, sentence.Noted, sentence.Thanks, sentence.Decline, sentence.Postpone}

type answerFunc func(context.Context, sentence.Meaning) (Reply, error)

func (t *turn) answerOf(intent sentence.Intent) answerFunc {
	switch intent {
	case sentence.Yes:
		return t.yes
	case sentence.Pick:
		return t.pick
	case sentence.Send:
		return t.send
	case sentence.Claim:
		return t.claim
	case sentence.Why, sentence.Details, sentence.Simpler, sentence.QuotaHelps, sentence.When, sentence.WhatToDo, sentence.Largest, sentence.Watch, sentence.StopWatch:
		return t.aboutJob
	case sentence.Size, sentence.Change:
		return t.aboutAmounts
	case sentence.Status, sentence.Overview, sentence.Holders, sentence.Left, sentence.OverLimit, sentence.JobCap, sentence.Jobs, sentence.Scopes:
		return t.aboutScopes
	case sentence.Show, sentence.RequestState, sentence.RequestEnd, sentence.Approvers, sentence.WouldHelp, sentence.WhyDenied,
		sentence.Revise, sentence.Extend, sentence.Undo, sentence.Cancel, sentence.Comment, sentence.Decide:
		return t.aboutRequest
	case sentence.Fixing:
		return t.fixing
	case sentence.Mute, sentence.Unmute:
		return t.aboutMute
	case sentence.Help, sentence.Define, sentence.Estimate, sentence.Audit, sentence.Idle, sentence.Requests, sentence.Record, sentence.Capacity, sentence.NearLimit:
		return t.asCommand
	default:
		return t.smallTalk
	}
}

// asCommand is for a meaning that is no more than a command.
func (t *turn) asCommand(ctx context.Context, m sentence.Meaning) (Reply, error) {
	switch m.Intent {
	case sentence.Help:
		return t.run(ctx, "help")
	case sentence.Define:
		return t.run(ctx, "explain", strings.TrimPrefix(m.Words[0], "explain "))
	case sentence.Requests:
		return t.listRequests(ctx)
	case sentence.Record:
		return t.listRecord(ctx, m)
	case sentence.Capacity:
		return t.takeAs(ctx, withSource(m, "capacity")...)
	case sentence.NearLimit:
		return t.takeAs(ctx, withSource(m, "status", "near")...)
	case sentence.Idle:
		if m.Named || m.Source != "" {
			return t.takeAs(ctx, "idle", cmp.Or(m.Source, m.Name))
		}
	}
	return t.takeAs(ctx, append([]string{string(m.Intent)}, m.Words...)...)
}

// withSource adds to a command the source that a sentence names, if it names one.
func withSource(m sentence.Meaning, words ...string) []string {
	if m.Source == "" {
		return words
	}
	return append(words, m.Source)
}

// takeAs runs a command, and says that it has, so that a misreading shows.
func (t *turn) takeAs(ctx context.Context, words ...string) (Reply, error) {
	reply, err := t.run(ctx, words...)
	if err != nil {
		return Reply{}, err
	}
	reply.Message = notify.TakenAs(reply.Message, words)
	return reply, nil
}

// smallTalk changes nothing, and gets a few words or none.
func (t *turn) smallTalk(ctx context.Context, m sentence.Meaning) (Reply, error) {
	offered := t.before.Offer
	switch {
	case m.Intent == sentence.Silence:
		return t.passOver(prose.Message{})
	case m.Intent == sentence.Maybe && t.before.Asked == isThatIt:
		return t.answer(ctx, t.before.Last)
	case m.Intent == sentence.Greeting:
		return t.passOver(notify.Greeting())
	case m.Intent == sentence.HowToAsk:
		return t.passOver(notify.HowToAsk(t.before.Last.Name))
	case m.Intent == sentence.Decline:
		t.talk.Last.Declined = true
		return Reply{Message: notify.Declined(offered != nil)}, nil
	case offered != nil: // they are shown its line again, so a yes can only be to that
		t.offer(*offered)
		return Reply{Message: notify.StillOffered(offered.Words)}, nil
	case m.Intent == sentence.Thanks:
		return t.passOver(notify.Welcome())
	default:
		return t.passOver(notify.Noted())
	}
}

// yes makes the change that was last shown, if it still comes out the same.
func (t *turn) yes(ctx context.Context, m sentence.Meaning) (Reply, error) {
	const validFor = time.Hour // after that, they may no longer know what they are saying yes to
	offered := t.before.Offer
	switch {
	case offered != nil && !isRecent(offered.At, t.now(), validFor):
		t.offer(*offered)
		return Reply{Message: notify.StillOffered(offered.Words)}, nil
	case offered != nil:
		call := t.call.with(offered.Words...)
		call.agreedTo = offered.Shown
		reply, err := t.runCall(ctx, call)
		if reply.offer != nil {
			reply.Message = notify.HasChanged(reply.Message)
		}
		return reply, err
	case t.before.Asked == isThatIt:
		return t.answer(ctx, t.before.Last)
	case t.before.OnRequest:
		m.Intent = sentence.Decide
		return t.aboutRequest(ctx, m)
	default:
		return t.send(ctx, m)
	}
}

// send shows the request that the last answer has offered.
func (t *turn) send(ctx context.Context, m sentence.Meaning) (Reply, error) {
	last := t.before.Last
	switch {
	case t.before.OnRequest:
		m.Intent = sentence.RequestState
		return t.aboutRequest(ctx, m)
	case last.Intent == sentence.Change && !last.IsEmpty():
		return t.aboutAmounts(ctx, last)
	case t.before.Suggested != nil:
		return t.showChange(ctx, t.before.Suggested)
	default:
		return t.passOver(notify.NothingOffered(len(t.before.Remedies)))
	}
}

func (t *turn) pick(ctx context.Context, m sentence.Meaning) (Reply, error) {
	remedies := t.before.Remedies
	if m.Pick == 0 {
		return t.passOver(notify.WhichRemedy())
	}
	if m.Pick > len(remedies) {
		return t.passOver(notify.NoSuchRemedy(len(remedies)))
	}
	remedy := remedies[m.Pick-1]
	switch {
	case remedy.Command == nil:
		return Reply{Message: notify.YoursToDo(t.before.Last.Name, remedy.Text)}, nil
	case remedy.Command[0] != "request":
		return t.takeAs(ctx, remedy.Command...)
	}
	words := slices.Clone(remedy.Command)
	if m.Term != "" && m.Term != "for=ever" {
		words = append(words, m.Term)
	}
	reply, err := t.showChange(ctx, words)
	t.talk.Remedies = remedies // for "no, the other one"
	return reply, err
}

// showChange previews a command, which a yes then runs. A change that can have no end is shown without one.
func (t *turn) showChange(ctx context.Context, words []string) (Reply, error) {
	reply, err := t.run(ctx, append(slices.Clone(words), previewFlag)...)
	if !errors.Is(err, errNoEnd) {
		return reply, err
	}
	reply, err = t.showChange(ctx, slices.DeleteFunc(slices.Clone(words), termSetting.MatchString))
	reply.Message = notify.CannotEnd(reply.Message)
	return reply, err
}

func (t *turn) askWhich(pending sentence.Meaning, choices []string) (Reply, error) {
	t.talk.Choices = choices
	return t.ask(whichName, pending, notify.WhichOne(choices))
}

// ask remembers what a question of the bot's is for.
func (t *turn) ask(q question, pending sentence.Meaning, words prose.Message) (Reply, error) {
	t.talk.Asked = q
	t.talk.Last = pending
	t.talk.OnRequest = false
	t.talk.Remedies = nil
	return Reply{Message: words}, nil
}
