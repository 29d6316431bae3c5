package phabricator

import (
	"context"
	"net/url"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/storage"
)

// WithdrawTicket implements notify.Tracker.
func (t *Tracker) WithdrawTicket(ctx context.Context, r notify.Retraction) ([]storage.Withdrawn, error) {
	return forge.TellTicket(ctx, t, discussion{t, r.Item.ID}, r)
}

type discussion struct {
	tracker *Tracker
	id      string
}

type transaction struct {
	Comments []struct {
		Content struct{ Raw string }
	}
}

func (d discussion) Comments(ctx context.Context) ([]string, error) {
	var texts []string
	form := url.Values{"objectIdentifier": {d.id}}
	for {
		page, err := call[transaction](ctx, d.tracker, "transaction.search", form)
		for _, change := range page.Data {
			for _, comment := range change.Comments {
				texts = append(texts, comment.Content.Raw)
			}
		}
		if err != nil || page.Cursor.After == "" {
			return texts, err
		}
		form.Set("after", page.Cursor.After)
	}
}

// Comment uses a block of code, or Remarkup would take R1 for a repository.
func (d discussion) Comment(ctx context.Context, text string) error {
	form := url.Values{"objectIdentifier": {d.id}, "transactions[0][type]": {"comment"}, "transactions[0][value]": {codeBlock(text)}}
	_, err := call[task](ctx, d.tracker, "maniphest.edit", form)
	return err
}
