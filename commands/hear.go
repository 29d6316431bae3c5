package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/secret"
)

// Hear answers what a person typed: a command, a slip for one, a sentence or a pasted error. Only a command that is
// typed exactly can change anything.
func (d *Desk) Hear(ctx context.Context, call Call, text string) (Reply, error) {
	if len(text) > LongestText {
		return Reply{}, errTooLong
	}
	text = secret.Mask(text)
	own := ownWords(text)
	typed := splitLine(own)
	words := grammar.Texts(typed)
	hasError := d.hasError(text)
	if len(words) == 0 && !hasError {
		return d.Run(ctx, call.with("help"))
	}
	c, isCommand := leadingCommand(words)
	requestInWords := c.Name == "request" && d.isRequestInWords(ctx, call, own, words)
	if c.changes {
		cited := Cites(address.ReplaceAllString(Unquoted(text), ""))
		asked := !requestInWords && opensWithQuestion(words)
		if cited || asked {
			return Reply{Message: notify.OnlyTalk(c.Name)}, nil
		}
	}
	switch {
	case c.Name == "estimate":
		return d.Run(ctx, call.with(estimateWords(own)...))
	case c.changes && !requestInWords:
		call.Words = words
		call.typed = typed
		return d.Run(ctx, call)
	case hasError && !d.errorIsOnlyQuoted(c, isCommand, own):
		return d.hearError(ctx, call, c, text, words)
	case !isCommand:
		return d.hearUnknown(ctx, call, own, words)
	}
	words[0] = c.Name
	// "explain" has an answer to everything, and so cannot go first.
	if c.Name == "explain" || requestInWords {
		reply, understood, err := d.hearSentence(ctx, call, own)
		if understood {
			return reply, err
		}
	}
	if requestInWords {
		return Reply{}, misuse(c.Usage, "name a job, namespace or pool first")
	}
	return d.runOrHearSentence(ctx, call, own, words)
}

// leadingCommand finds the command that the first word names. If there is none, it returns the zero command.
func leadingCommand(words []string) (command, bool) {
	if len(words) == 0 {
		return command{}, false
	}
	c, err := lookUp(strings.TrimRight(words[0], "?!.,:"))
	return c, err == nil
}

// isRequestInWords tells "request more memory" and "request 12Gi" from the command, whose second word is a name.
func (d *Desk) isRequestInWords(ctx context.Context, call Call, text string, words []string) bool {
	if len(words) < 2 || strings.Contains(text, "=") {
		return false
	}
	if !sentence.IsFiller(words[1]) && !bareSize.MatchString(words[1]) {
		return false
	}
	_, err := d.find(ctx, call, words[1]) // a job may have such a name
	return err != nil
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
func (d *Desk) hearError(ctx context.Context, call Call, c command, text string, words []string) (Reply, error) {
	if c.Name == "why" {
		names := d.named(ctx, words[:min(len(words), 4)])
		if len(names) == 1 {
			return d.Run(ctx, call.with("why", names[0]))
		}
	}
	return d.Run(ctx, call.with("explain", text))
}

// runOrHearSentence runs a command that changes nothing. If that fails, the text may be a sentence that starts with its name.
func (d *Desk) runOrHearSentence(ctx context.Context, call Call, text string, words []string) (Reply, error) {
	reply, err := d.Run(ctx, call.with(words...))
	if err == nil || !mayBeSentence(text, words) {
		return reply, err
	}
	heard, understood, heardErr := d.hearSentence(ctx, call, text)
	if understood {
		return heard, heardErr
	}
	return reply, err
}

func mayBeSentence(text string, words []string) bool {
	if strings.Contains(text, "=") {
		return false
	}
	if len(words) == 2 {
		return sentence.IsFiller(words[1]) || sentence.MentionsRequests(words[1])
	}
	return len(words) > 2
}

// hearUnknown takes a text whose first word is no command.
func (d *Desk) hearUnknown(ctx context.Context, call Call, text string, words []string) (Reply, error) {
	meant, isSlip := nearestCommand(words[0])
	_, errNoCommand := lookUp(words[0])
	startsWithName := func() bool { return len(d.named(ctx, words[:1])) > 0 }

	readsAsSentence := !strings.Contains(text, "=") && (sentence.TellsOfTrouble(text) || sentence.HasWish(text))
	if meant.changes && !readsAsSentence && !startsWithName() {
		return Reply{}, errNoCommand
	}
	mayCorrect := isSlip && !meant.changes && meant.Name != "explain"
	if mayCorrect && !startsWithName() {
		corrected := append([]string{meant.Name}, words[1:]...)
		reply, err := d.Run(ctx, call.with(corrected...))
		if err == nil {
			reply.Message = notify.TakenAs(reply.Message, corrected)
			return reply, nil
		}
	}
	reply, understood, err := d.hearSentence(ctx, call, text)
	if understood && (err == nil || !isSlip) {
		return reply, err
	}
	isLoneWord := len(words) == 1 && !sentence.IsFiller(words[0])
	if isSlip || isLoneWord {
		return Reply{}, errNoCommand
	}
	return Reply{Message: notify.NotUnderstood()}, nil
}

// nearestCommand finds the one command that a word may be a slip for. If there is none, it returns the zero command.
func nearestCommand(word string) (command, bool) {
	nearest := input.Nearest(word, commandNames())
	if len(nearest) != 1 || sentence.IsFiller(word) || sentence.HasWish(word) {
		return command{}, false
	}
	c, err := lookUp(nearest[0])
	return c, err == nil
}

func (c Call) with(words ...string) Call {
	c.Words = slices.Clone(words)
	c.typed = nil
	return c
}
