package commands

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/secret"
)

// Hear answers what a person typed: a command, a sentence or a pasted error. Only a command that is typed exactly can
// change a request, or a yes to the change that was last shown. The reply is empty for words that need none.
func (d *Desk) Hear(ctx context.Context, call Call, text string) (Reply, error) {
	t := d.newTurn(call)
	hear := t.hear
	switch {
	case len(text) > LongestText && call.Unaddressed:
		return t.keepQuiet()
	case len(text) > LongestText:
		return Reply{}, errTooLong
	case call.Unaddressed || call.Replies:
		hear = t.hearUnnamed
	}
	reply, err := hear(ctx, secret.Mask(text))
	t.talk.Answered = t.before.Answered || err != nil || len(reply.Message.Blocks) > 0 || reply.Acted != 0
	return reply, err
}

func (t *turn) hear(ctx context.Context, text string) (Reply, error) {
	own := ownWords(text)
	typed := splitLine(own)
	words := grammar.Texts(typed)
	hasError := t.hasError(text)
	if len(words) == 0 && !hasError {
		return t.run(ctx, "help")
	}
	c, isCommand := leadingCommand(words)
	switch {
	case c.Name == "estimate":
		return t.run(ctx, estimateWords(own)...)
	case c.changes && t.isStrict(ctx, words):
		cited := Cites(address.ReplaceAllString(Unquoted(text), ""))
		if cited || opensWithQuestion(words) {
			return Reply{Message: notify.OnlyTalk(c.Name)}, nil
		}
		call := t.call
		call.Words, call.typed = words, typed
		reply, err := t.runCall(ctx, call)
		if errors.Is(err, errUnknownName) { // a sentence may guess the name, since it only shows the change
			return t.orSentence(ctx, own, err)
		}
		return reply, err
	case hasError && !t.errorIsOnlyQuoted(c, isCommand, own):
		return t.hearError(ctx, c, text, words)
	case !isCommand || c.changes:
		return t.hearSentence(ctx, own)
	case c.Name == "explain": // which has an answer to everything, and so cannot go first
		return t.hearExplain(ctx, own, words)
	}
	words[0] = c.Name
	reply, err := t.run(ctx, words...)
	hasBadSetting := strings.Contains(own, "=") && !errors.Is(err, errUnknownName)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, errExportInChat):
		return Reply{}, err
	case hasBadSetting:
		return t.orCorrected(ctx, words, err)
	default:
		return t.orSentence(ctx, own, err)
	}
}

// orCorrected tries a read-only command again, if the key of a setting has a slip in it.
func (t *turn) orCorrected(ctx context.Context, words []string, failure error) (Reply, error) {
	var corrected []string
	for _, word := range words {
		corrected = append(corrected, sentence.WithoutSlip(word))
	}
	if slices.Equal(words, corrected) {
		return Reply{}, failure
	}
	reply, err := t.takeAs(ctx, corrected...)
	if err != nil {
		return Reply{}, failure
	}
	return reply, nil
}

// leadingCommand finds the command that the first word names. If there is none, it returns the zero command.
func leadingCommand(words []string) (command, bool) {
	if len(words) == 0 {
		return command{}, false
	}
	c, err := lookUp(strings.TrimRight(words[0], "?!.,:"))
	return c, err == nil
}

// isStrict tells a command that changes something from a sentence that starts with its name, such as "request more
// memory" or "cancel my request". The command's second word is an id or a name.
func (t *turn) isStrict(ctx context.Context, words []string) bool {
	if len(words) < 2 {
		return false
	}
	second := words[1]
	if idWithEnding.MatchString(second) && !strings.EqualFold(words[0], "request") {
		return true
	}
	if !sentence.IsCommon(second) && !bareSize.MatchString(second) && !grammar.IsSetting(second) {
		return true
	}
	_, err := t.find(ctx, t.call, second) // a job may have such a name
	return !errors.Is(err, errUnknownName)
}

// opensWithQuestion reports whether one of the first two words ends in a question mark, as in "cancel R1?".
func opensWithQuestion(words []string) bool {
	firstTwo := words[:min(len(words), 2)]
	return slices.ContainsFunc(firstTwo, func(word string) bool { return strings.HasSuffix(word, "?") })
}

// errorIsOnlyQuoted reports whether the person's own words are a command that is not about the error.
func (d *Desk) errorIsOnlyQuoted(c command, isCommand bool, own string) bool {
	if !isCommand || c.Name == "explain" || c.Name == "why" {
		return false
	}
	return len(d.Platforms.Findings(own)) == 0
}

// hearError explains a pasted error. After "why NAME" it looks at the job, whose own state says more than its error.
func (t *turn) hearError(ctx context.Context, c command, text string, words []string) (Reply, error) {
	if c.Name == "why" {
		world := t.world(ctx)
		opening := sentence.Read(strings.Join(words[:min(len(words), 4)], " "), world, sentence.Thread{})
		if opening.Named && world.Exists(opening.Name) {
			return t.run(ctx, "why", opening.Name)
		}
	}
	if meaning, isQuestion := t.questionAround(ctx, text); isQuestion {
		return t.answerIfMeant(ctx, meaning)
	}
	return t.run(ctx, "explain", text)
}

// questionAround reads a sentence that only mentions an error, as "QUOTA_EXCEEDED again, what ran out?" does. Such an
// error names nothing, so the sources can say more than it does.
func (t *turn) questionAround(ctx context.Context, text string) (sentence.Meaning, bool) {
	const longestMention = 30
	findings := t.Platforms.Findings(text)
	if len(findings) != 1 || findings[0].Name != "" || findings[0].Quote == "" || len(findings[0].Quote) > longestMention {
		return sentence.Meaning{}, false
	}
	meaning := t.read(ctx, strings.Replace(text, findings[0].Quote, "errors", 1))
	isAboutSources := slices.Contains([]sentence.Intent{sentence.Overview, sentence.Holders, sentence.Status}, meaning.Intent)
	isAboutName := meaning.Intent == sentence.Why && meaning.Named && t.world(ctx).Exists(meaning.Name)
	return meaning, isAboutSources || isAboutName
}

// hearExplain takes "explain why big-job is stuck" and "explain that" for sentences.
func (t *turn) hearExplain(ctx context.Context, text string, words []string) (Reply, error) {
	meaning := t.read(ctx, text)
	isFollowUp := meaning.Intent == sentence.Simpler || meaning.Intent == sentence.Details
	isAboutSomething := meaning.Named && t.world(ctx).Exists(meaning.Name) || meaning.ID != "" || meaning.Mine
	if meaning.Intent != sentence.Unknown && (isFollowUp || isAboutSomething) {
		return t.answer(ctx, meaning)
	}
	words[0] = "explain"
	return t.run(ctx, words...)
}

// orSentence tries a line that has failed as a command. The failure stands unless the line means something else.
func (t *turn) orSentence(ctx context.Context, text string, failure error) (Reply, error) {
	meaning := t.read(ctx, text)
	words := strings.Fields(text)
	// "why trainer" must not be answered for another job.
	namesSomethingElse := len(words) > 1 && !meaning.Named && !sentence.IsCommon(words[1]) && len(words) <= 3
	isSameLine := len(words) == 2 && (meaning.ID != "" || strings.EqualFold(meaning.Name, words[1]))
	isPartOfName := len(words) == 2 && !meaning.Named && len(input.Nearest(words[1], t.world(ctx).Names())) > 0
	if meaning.Intent == sentence.Unknown && len(words) > 3 && sentence.IsCommon(words[1]) { // it was never meant as a command
		return t.hearSentence(ctx, text)
	}
	if meaning.Intent == sentence.Unknown || namesSomethingElse || isSameLine || isPartOfName {
		return t.unlessUnaddressed(Reply{}, failure)
	}
	return t.answerIfMeant(ctx, meaning)
}

func (t *turn) hearSentence(ctx context.Context, text string) (Reply, error) {
	meaning := t.read(ctx, text)
	words := strings.Fields(text)
	meant, isSlip := commandNear(words[0])
	// A bare name reads as "why", which is not what "reqest big-job" asks for.
	isLost := meaning.Intent == sentence.Unknown && len(words) == 1 || meaning.Intent == sentence.Why && meant.changes && len(words) == 2
	switch {
	case isSlip && isLost:
		_, errNoCommand := lookUp(words[0])
		return t.unlessUnaddressed(Reply{}, errNoCommand)
	case meaning.Intent == sentence.Unknown:
		return t.unlessUnaddressed(Reply{Message: notify.WhatIsMeant(t.before.Last.Name)}, nil)
	default:
		return t.answerIfMeant(ctx, meaning)
	}
}

// commandNear finds the one command that a word is a slip for.
func commandNear(word string) (command, bool) {
	nearest := input.Nearest(word, commandNames())
	if len(nearest) != 1 || sentence.IsCommon(word) {
		return command{}, false
	}
	return leadingCommand(nearest)
}

// unlessUnaddressed keeps quiet, and remembers what it did, where people may be talking to each other.
func (t *turn) unlessUnaddressed(reply Reply, err error) (Reply, error) {
	if t.call.Unaddressed {
		return t.passOver(prose.Message{})
	}
	return reply, err
}

// passOver leaves the bot's own question open. An offer lapses, since a later yes might be to these words.
func (t *turn) passOver(m prose.Message) (Reply, error) {
	t.talk.Asked = t.before.Asked
	t.talk.Choices = t.before.Choices
	return Reply{Message: m}, nil
}

func (c Call) with(words ...string) Call {
	c.Words = slices.Clone(words)
	c.typed = nil
	return c
}
