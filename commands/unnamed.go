package commands

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Lines that do not name the bot. They are in its thread or a reply to it, where people also talk to each other.

var (
	personFirst = regexp.MustCompile(`^(?i)(?:(?:hi|hey|hello|thanks|cc|fyi|ok|sorry)[,:]?\s+)?@\S`)
	forSpeaker  = regexp.MustCompile(`(?i)\b(?:me|us|lmk|please|can you|could you)\b`)
	leadingID   = regexp.MustCompile(`^(?i)([RI]\d+)(?:\.\d+)?[.,;:!?]*$`)
)

// hearUnnamed is hear for such a line. It changes something only by a command that stands alone, or by a clear yes.
func (t *turn) hearUnnamed(ctx context.Context, text string) (Reply, error) {
	own := ownWords(text)
	isToPerson := personFirst.MatchString(own)
	meaning := t.read(ctx, own)
	var reply Reply
	var err error
	switch {
	case isToPerson:
		reply, err = t.keepQuiet()
	case meaning.Intent == sentence.Yes && t.mayAnswerSomeoneElse(ctx):
		t.offer(*t.before.Offer)
		reply.Message = notify.StillOffered(t.before.Offer.Words)
	default:
		reply, err = t.hearWithCare(ctx, text, meaning)
	}
	if isToPerson || meaning.Asks {
		t.talk.CalledAt = t.now()
	}
	return reply, err
}

func (t *turn) hearWithCare(ctx context.Context, text string, meaning sentence.Meaning) (Reply, error) {
	own := ownWords(text)
	typed := splitLine(own)
	words := grammar.Texts(typed)
	c, _ := leadingCommand(words)
	var reply Reply
	var err error
	switch {
	case len(words) == 0:
		return t.keepQuiet()
	case c.changes && t.isStrict(ctx, words) && t.isTarget(ctx, words[1]):
		return t.hearUnnamedChange(ctx, c, text, typed)
	case meaning.Intent == sentence.Watch && t.call.Unaddressed && !forSpeaker.MatchString(own): // "watch out", "I will watch it"
		return t.keepQuiet()
	case c.changes, c.Name == "explain" && t.call.Unaddressed && !t.hasError(text): // "explain it to me at lunch"
		reply, err = t.hearSentence(ctx, own)
	default:
		reply, err = t.hear(ctx, text)
	}
	// An error is news only to someone who is talking with the bot. "estimate is 3 days" is no command of theirs either.
	isNews := t.before.Answered && c.Name != "estimate"
	if err != nil && t.call.Unaddressed && !isNews {
		return t.keepQuiet()
	}
	return reply, err
}

// hearUnnamedChange runs "approve R1" in the thread of R1, and not "cancel R1 is what I would do".
func (t *turn) hearUnnamedChange(ctx context.Context, c command, text string, typed []grammar.Word) (Reply, error) {
	words := grammar.Texts(typed)
	// The line is not marked as code or as a quotation, as it would be to show someone what to type.
	isPlain := strings.HasPrefix(address.ReplaceAllString(strings.TrimSpace(text), ""), words[0])
	remark := looseWords(c, typed[2:])
	_, hasDoubt := remark.Doubt(grammar.Ending)
	isTalk := !isPlain || hasDoubt || opensWithQuestion(words)
	switch {
	case !isTalk && len(remark) == 0 && t.isInThread(ctx, words[1]):
		return t.hear(ctx, text)
	case isTalk && t.call.Unaddressed:
		return t.keepQuiet()
	default: // they may think that it is done
		return t.passOver(notify.NameMe(c.Name))
	}
}

// looseWords are those after a command's id or name that are no setting, flag, length of time or reason in quotes.
func looseWords(c command, rest []grammar.Word) grammar.Reason {
	if c.Name == "mute" {
		_, rest = leadingDuration(rest)
	}
	return slices.DeleteFunc(slices.Clone(rest), func(w grammar.Word) bool {
		isFlag := strings.HasPrefix(w.Text, "--") || c.Name == "watch" && strings.EqualFold(w.Text, "stop")
		return w.Quoted || isFlag || grammar.IsSetting(w.Text)
	})
}

// isTarget reports whether a word is an id, or the name of something.
func (t *turn) isTarget(ctx context.Context, word string) bool {
	if leadingID.MatchString(word) {
		return true
	}
	_, err := t.find(ctx, t.call, word)
	return err == nil
}

// isInThread is false for the id of a request or an incident that this thread is not about.
func (t *turn) isInThread(ctx context.Context, target string) bool {
	match := leadingID.FindStringSubmatch(target)
	if match == nil {
		return true
	}
	id := strings.ToUpper(match[1])
	if id == t.before.Request.String() || id == t.before.Incident {
		return true
	}
	place := t.call.Place
	names, err := storage.Read(ctx, t.Store, func(tx *storage.Tx) ([]string, error) { return tx.NamesInThread(place.Destination, place.Thread) })
	return err == nil && slices.Contains(names, id)
}

// mayAnswerSomeoneElse reports whether another person has asked something in the thread since the bot's offer.
func (t *turn) mayAnswerSomeoneElse(ctx context.Context) bool {
	if !t.call.Unaddressed || t.before.Offer == nil {
		return false
	}
	bodies, err := storage.Read(ctx, t.Store, func(tx *storage.Tx) ([]string, error) { return tx.TalksOfOthers(t.talk.speaker) })
	return err != nil || slices.ContainsFunc(bodies, func(body string) bool {
		var other memory
		_ = json.Unmarshal([]byte(body), &other) // what cannot be read is forgotten
		return other.CalledAt.After(t.before.Offer.At)
	})
}

// keepQuiet says nothing, and so must leave no offer behind that a yes could take up.
func (t *turn) keepQuiet() (Reply, error) {
	t.talk.memory = t.before
	t.talk.Offer = nil
	return Reply{}, nil
}
