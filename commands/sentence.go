package commands

import (
	"context"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/input"
)

var markup = strings.NewReplacer("`", "", "*", "", "--", " --")

// hearSentence reports whether any rule took the text. None runs a command that changes anything.
func (d *Desk) hearSentence(ctx context.Context, call Call, text string) (reply Reply, understood bool, err error) {
	words := strings.Fields(markup.Replace(input.Plain(text)))
	text = strings.Join(words, " ")
	if len(text) > longestReason {
		return Reply{}, false, nil
	}
	s := sentence.Sentence{Text: text, ID: sentence.FirstID(words), Names: d.named(ctx, words)}
	term, isTerm := d.definition(s)
	switch {
	case s.Decides():
		return Reply{Message: notify.NoDecision(s.ID)}, true, nil
	case s.Mutes():
		return Reply{Message: notify.NoMute(s.ID)}, true, nil
	case isTerm:
		return Reply{Message: term}, true, nil
	case s.OnlyThanks():
		return Reply{Message: notify.Welcome()}, true, nil
	}
	command, err := s.Command()
	if err != nil {
		return Reply{}, true, err
	}
	if command == nil {
		return Reply{}, false, nil
	}
	reply, err = d.Run(ctx, call.with(command...))
	if command[0] == "suggest" {
		reply.Message = notify.TakenAs(reply.Message, command)
	}
	return reply, true, err
}

// definition explains the term that a sentence asks about, unless the sentence also names something that is no term.
func (d *Desk) definition(s sentence.Sentence) (prose.Message, bool) {
	terms := d.Platforms.Terms()
	m, isTerm := terms.Define(strings.TrimPrefix(s.Text, "explain "))
	if !isTerm {
		return prose.Message{}, false
	}
	namesSomethingElse := slices.ContainsFunc(s.Names, func(name string) bool {
		_, defined := terms.Define(name)
		return !defined
	})
	return m, !namesSomethingElse
}
