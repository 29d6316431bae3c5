package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	out "github.com/quotabot/quotabot/notify/matrix"
)

// readRoom takes, in order, what has been said in a room since the last batch and since the bot joined it.
func (r *reader) readRoom(ctx context.Context, room id.RoomID, news *mautrix.SyncJoinedRoom) error {
	r.noteJoin(room, news.State.Events)
	events := r.noteJoin(room, news.Timeline.Events)
	if _, listed := r.session.Destination(room); !listed {
		return nil
	}
	if news.Timeline.Limited && len(events) == len(news.Timeline.Events) {
		missed, err := r.missed(ctx, room, news.Timeline.PrevBatch)
		if err != nil {
			return err
		}
		events = append(missed, events...)
	}
	for _, e := range events {
		if e.Sender == r.session.Client.UserID || e.StateKey != nil || r.tooOld(room, e) || e.Unsigned.RedactedBecause != nil {
			continue
		}
		encoded, err := json.Marshal(e)
		if err != nil {
			return err
		}
		p := parked{Room: room, Event: encoded, Since: time.Now().UnixMilli()}
		if err := r.try(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) tooOld(room id.RoomID, e *event.Event) bool {
	return e.Timestamp < max(r.cursor.Started, r.cursor.Joined[room])
}

// noteJoin records when the bot joined, and returns the events after that. A change of its name is a join event too,
// and does not count.
func (r *reader) noteJoin(room id.RoomID, events []*event.Event) []*event.Event {
	joins := func(c *event.Content) bool { return c != nil && c.Raw["membership"] == string(event.MembershipJoin) }
	for i, e := range slices.Backward(events) {
		aboutBot := e.Type.Type == event.StateMember.Type && e.GetStateKey() == string(r.session.Client.UserID)
		if aboutBot && joins(&e.Content) && !joins(e.Unsigned.PrevContent) {
			r.cursor.Joined[room] = max(r.cursor.Joined[room], e.Timestamp)
			return events[i+1:]
		}
	}
	return events
}

// missed fetches what a sync left out because there was too much, oldest first.
func (r *reader) missed(ctx context.Context, room id.RoomID, from string) ([]*event.Event, error) {
	if from == "" {
		return nil, nil
	}
	var events []*event.Event
	for page, err := range r.session.History(ctx, room, from, r.cursor.Since, nil) {
		if out.Refused(err) || errors.Is(err, out.ErrTooManyPages) {
			r.Log.Warn("some of what was said in a Matrix room while the bot was away cannot be read", "room", room, "error", err)
			break
		}
		if err != nil {
			return nil, err
		}
		slices.Reverse(page)
		later := r.noteJoin(room, page)
		events = append(slices.Clone(later), events...)
		reachedJoin := len(later) < len(page)
		if reachedJoin || r.tooOld(room, later[len(later)-1]) {
			break
		}
	}
	return events, nil
}
