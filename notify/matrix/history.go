package matrix

import (
	"context"
	"fmt"
	"iter"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const mostPages = 200

// ErrTooManyPages ends a History that goes on and on.
var ErrTooManyPages = fmt.Errorf("the room's history has over %d pages", mostPages)

// History gives a room's events between two tokens, newest first, in pages that are not empty. It ends after an error.
func (s *Session) History(ctx context.Context, room id.RoomID, from, to string, filter *mautrix.FilterPart) iter.Seq2[[]*event.Event, error] {
	const pageSize = 100
	return func(yield func([]*event.Event, error) bool) {
		for range mostPages {
			page, err := s.Client.Messages(ctx, room, from, to, mautrix.DirectionBackward, filter, pageSize)
			if err == nil && (page == nil || page.Chunk == nil && page.Start == "") {
				err = Incomplete("a page of events")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			// More may follow an empty page, as when the server has filtered out all of its events.
			if len(page.Chunk) > 0 && !yield(page.Chunk, nil) {
				return
			}
			if page.End == "" || page.End == from {
				return
			}
			from = page.End
		}
		yield(nil, ErrTooManyPages)
	}
}

func (s *Session) event(ctx context.Context, room id.RoomID, target id.EventID) (*event.Event, error) {
	e, err := s.Client.GetEvent(ctx, room, target)
	if err == nil && (e == nil || e.Sender == "") {
		return nil, Incomplete("the event")
	}
	return e, err
}
