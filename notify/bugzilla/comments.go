package bugzilla

import (
	"context"
	"encoding/json"
	"net/http"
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

// commentsByBug is what "bugs" holds in a reply with comments.
type commentsByBug map[string]struct {
	Comments []struct {
		Text string `json:"text"`
	} `json:"comments"`
}

func (d discussion) path() string { return "bug/" + url.PathEscape(d.id) + "/comment" }

func (d discussion) Comments(ctx context.Context) ([]string, error) {
	r, err := call[commentsByBug](ctx, d.tracker, http.MethodGet, d.path(), url.Values{}, nil)
	var texts []string
	for _, comment := range r.Bugs[d.id].Comments {
		texts = append(texts, comment.Text)
	}
	return texts, err
}

func (d discussion) Comment(ctx context.Context, text string) error {
	body, err := json.Marshal(map[string]string{"comment": text})
	if err != nil {
		return err
	}
	_, err = call[[]bug](ctx, d.tracker, http.MethodPost, d.path(), url.Values{}, body)
	return err
}
