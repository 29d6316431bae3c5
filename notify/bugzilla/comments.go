package bugzilla

import (
	"context"
	"net/url"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/internal/remote"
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

// commentsByBug is what "bugs" holds in a reply with comments.
type commentsByBug map[string]struct {
	Comments []struct {
		Text string `json:"text"`
	} `json:"comments"`
}

func (d discussion) path() string { return "bug/" + url.PathEscape(d.id) + "/comment" }

func (d discussion) Comments(ctx context.Context) ([]string, error) {
	r, err := call[commentsByBug](ctx, d.tracker, request{path: d.path()})
	var texts []string
	for _, comment := range r.Bugs[d.id].Comments {
		texts = append(texts, comment.Text)
	}
	return texts, remote.Listed(r.Bugs[d.id].Comments, err)
}

func (d discussion) Comment(ctx context.Context, text string) error {
	r, err := call[[]bug](ctx, d.tracker, request{path: d.path(), fields: map[string]string{"comment": text}})
	if err == nil && r.ID == 0 {
		return remote.Lacks("the comment")
	}
	return err
}
