package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

const mostComments = 100

func commentUsage() notify.Usage {
	return notify.Usage{
		Name: "comment", Arguments: "ID TEXT", Summary: "Ask or say something about a request",
		More:     "It goes to the request's thread, and changes no value and no state. The requester, the reviewers and the owners may comment.",
		Examples: []string{"comment R3 how long will the import run?"},
	}
}

func commentCommand() command {
	return command{Usage: commentUsage(), stores: true, changes: true, run: (*Desk).comment}
}

func (d *Desk) comment(ctx context.Context, call Call) (Reply, error) {
	line, words, err := lineOnRequest(commentUsage(), call.typed)
	if err != nil {
		return Reply{}, err
	}
	text := withInnerQuotes(words)
	onlyAFlag := len(words) == 1 && strings.HasPrefix(words[0].Text, "-")
	if text.Text() == "" || onlyAFlag {
		return Reply{}, fmt.Errorf("there is nothing to say yet; write \"comment %s TEXT\"", line.target)
	}
	if err := checkLength(text); err != nil {
		return Reply{}, err
	}
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		r, err := d.readRequest(tx, line.target)
		if err != nil {
			return Reply{}, err
		}
		if err := d.sourceOf(r).mayComment(call.Person, r); err != nil {
			return Reply{}, err
		}
		if len(r.Comments) >= mostComments {
			return Reply{}, fmt.Errorf("%s has %d comments, which is the most that I keep; go on in its thread", r.ID, mostComments)
		}
		return Reply{Message: notify.Commented(r.ID)}, tx.AddComment(r, call.Person, stored(text))
	})
}

// withInnerQuotes keeps the quotes around a part of a comment, and drops those around the whole.
func withInnerQuotes(words []grammar.Word) grammar.Reason {
	text := reasonIn(words)
	for i, w := range text {
		if w.Quoted && len(text) > 1 {
			text[i].Text = `"` + w.Text + `"`
		}
	}
	return text
}
