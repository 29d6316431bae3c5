package commands

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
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
	own := address.ReplaceAllString(strings.TrimSpace(fence.ReplaceAllString(Unquoted(text), "$1")), "")
	typed := splitLine(own)
	words := grammar.Texts(typed)
	hasError := d.hasError(text)
	if len(words) == 0 && !hasError {
		return d.Run(ctx, call.with("help"))
	}
	c, unknown := lookUp(strings.TrimRight(append(words, "")[0], "?!.,:"))
	isRequestInWords := c.Name == "request" && len(words) > 1 && !strings.Contains(own, "=") && (isFiller(words[1]) || bareSize.MatchString(words[1]))
	if isRequestInWords { // unless a job has such a name
		_, err := d.find(ctx, call, words[1])
		isRequestInWords = err != nil
	}
	switch {
	case unknown == nil && c.changes && (Cites(address.ReplaceAllString(Unquoted(text), "")) || !isRequestInWords && slices.ContainsFunc(words[:min(len(words), 2)], asking.MatchString)):
		return Reply{Message: notify.OnlyTalk(c.Name)}, nil
	case c.Name == "estimate":
		return d.Run(ctx, call.with(estimateWords(own)...))
	case unknown == nil && c.changes && !isRequestInWords:
		call.Words, call.typed = words, typed
		return d.Run(ctx, call)
	case hasError && unknown == nil && c.Name != "explain" && c.Name != "why" && len(d.Platforms.Findings(own)) == 0:
		// The error is only quoted, beside a command.
	case hasError:
		// A job's own state says more than the error that it got.
		if opening := words[:min(len(words), 4)]; c.Name == "why" {
			if names := d.named(ctx, opening); len(names) == 1 {
				return d.Run(ctx, call.with("why", names[0]))
			}
		}
		return d.Run(ctx, call.with("explain", text))
	case unknown != nil:
		return d.hearUnknown(ctx, call, own, words)
	}
	words[0] = c.Name
	// "explain" has an answer to everything, and so cannot go first.
	if c.Name == "explain" || isRequestInWords {
		if reply, understood, err := d.hearSentence(ctx, call, own); understood {
			return reply, err
		}
	}
	if isRequestInWords {
		return Reply{}, misuse(c.Usage, "name a job, namespace or pool first")
	}
	reply, err := d.Run(ctx, call.with(words...))
	if err != nil && (len(words) > 2 || len(words) == 2 && (isFiller(words[1]) || listing.MatchString(words[1]))) && !strings.Contains(own, "=") {
		if reply, understood, err := d.hearSentence(ctx, call, own); understood {
			return reply, err
		}
	}
	return reply, err
}

// hearUnknown takes a text whose first word is no command.
func (d *Desk) hearUnknown(ctx context.Context, call Call, text string, words []string) (Reply, error) {
	var meant command
	nearest := input.Nearest(words[0], commandNames())
	if len(nearest) == 1 && !isFiller(words[0]) && !wish.MatchString(words[0]) {
		meant, _ = lookUp(nearest[0])
	}
	corrected := append([]string{meant.Name}, words[1:]...)
	_, slip := lookUp(words[0])
	isName := func() bool { return len(d.named(ctx, words[:1])) > 0 }
	switch {
	case meant.changes && (strings.Contains(text, "=") || !trouble.MatchString(text) && !wish.MatchString(text)) && !isName():
		return Reply{}, slip
	case meant.run != nil && !meant.changes && meant.Name != "explain" && !isName():
		if reply, err := d.Run(ctx, call.with(corrected...)); err == nil {
			reply.Message = notify.TakenAs(reply.Message, corrected)
			return reply, nil
		}
	}
	if reply, understood, err := d.hearSentence(ctx, call, text); understood && (err == nil || meant.run == nil) {
		return reply, err
	} else if meant.run != nil || len(words) == 1 && !isFiller(words[0]) {
		return Reply{}, slip
	}
	return Reply{Message: notify.NotUnderstood()}, nil
}

var (
	quotedLines = regexp.MustCompile(`(?m)^[ \t]*(?:>>>(?s:.*)|>.*\n?)`)
	citation    = regexp.MustCompile("^(?:```(?s:.*?)```|`[^`]+`)[^`]*\\pL")
	asking      = regexp.MustCompile(`\?$`)
	address     = regexp.MustCompile(`^(?i)(?:[/!@]quota(?:bot)?|quotabot)[:,]?(?:[\s\x{a0}]+|$)`)
)

// Mention is what a listener puts in a text where its chat names the bot.
const Mention = "\x00"

// Addressed takes each Mention out of a text, and reports whether one was outside any quotation. One in mid-text
// stays as a word, so that talk about a command does not become one.
func Addressed(text string) (string, bool) {
	addressed := strings.Contains(Unquoted(text), Mention)
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(text), Mention), Mention, "quotabot"), addressed
}

// Cites reports whether a text opens with code and then goes on about it, as in "`cancel R1` would withdraw it".
func Cites(text string) bool { return citation.MatchString(text) }

// Unquoted leaves out the lines that quote someone else.
func Unquoted(text string) string { return strings.TrimSpace(quotedLines.ReplaceAllString(text, "")) }

func (c Call) with(words ...string) Call {
	c.Words, c.typed = slices.Clone(words), nil
	return c
}
