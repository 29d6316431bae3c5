package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/notify"
	out "github.com/quotabot/quotabot/notify/matrix"
	"github.com/quotabot/quotabot/storage"
)

// parked is an event that cannot be read yet: its key has not come, or what it reacts or replies to cannot be fetched. It waits
// in the cursor, so that it holds up no other.
type parked struct {
	Room  id.RoomID       `json:"room"`
	Event json.RawMessage `json:"event"`
	Since int64           `json:"since"`
}

func (r *reader) retryParked(ctx context.Context) (err error) {
	waiting := r.cursor.Parked
	r.cursor.Parked = nil
	for _, p := range waiting {
		err = errors.Join(err, r.try(ctx, p))
	}
	return err
}

// try takes an event, parks it, or gives up on it.
func (r *reader) try(ctx context.Context, p parked) error {
	const mostParked, forAKey, forTheServer = 200, time.Minute, 15 * time.Minute
	var e event.Event
	if err := json.Unmarshal(p.Event, &e); err != nil {
		return err
	}
	opened, err := r.session.Open(ctx, p.Room, &e)
	locked := err != nil
	patience := forAKey
	if !locked {
		err = r.take(ctx, p.Room, opened)
		patience = forTheServer
	}
	switch {
	case err == nil || errors.Is(err, out.ErrNoEncryption):
		return nil
	case time.Since(time.UnixMilli(p.Since)) < patience && len(r.cursor.Parked) < mostParked:
		r.cursor.Parked = append(r.cursor.Parked, p)
		return nil
	}
	r.Log.Warn("a Matrix event could not be read", "room", p.Room, "event", e.ID, "error", err)
	content := e.Content.AsEncrypted()
	place, listed := r.placeOf(p.Room, e.ID, content.RelatesTo)
	body, err := json.Marshal(notify.Undecryptable())
	if locked && listed && content.RelatesTo.GetReplaceID() == "" { // once for each of a sender's keys, not for each message
		name := "undecryptable/" + string(content.SessionID)
		r.posts = append(r.posts, storage.Post{Place: place, Name: name, Body: string(body)})
	}
	return err
}
