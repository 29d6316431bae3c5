package matrix

import (
	"cmp"
	"context"
	"encoding/json"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// Parent is the message that a reply is to.
type Parent struct {
	Sender id.UserID
	Thread id.EventID // that it is in, or would start
}

// Parent fetches a message that has been replied to. It is zero for one that the server will not give. No key is
// needed, since an encrypted event has its sender and its relation in the clear.
func (s *Session) Parent(ctx context.Context, room id.RoomID, target id.EventID) (Parent, error) {
	sender, relation, err := s.relationOf(ctx, room, target)
	// A client may reply to the edit that it shows.
	if edited := relation.GetReplaceID(); edited != "" {
		target = edited
		sender, relation, err = s.relationOf(ctx, room, target)
	}
	if Refused(err) {
		return Parent{}, nil
	}
	if err != nil {
		return Parent{}, Explained(err)
	}
	return Parent{Sender: sender, Thread: cmp.Or(relation.GetThreadParent(), target)}, nil
}

func (s *Session) relationOf(ctx context.Context, room id.RoomID, target id.EventID) (id.UserID, *event.RelatesTo, error) {
	e, err := s.event(ctx, room, target)
	if err != nil {
		return "", nil, err
	}
	var c struct {
		RelatesTo *event.RelatesTo `json:"m.relates_to"`
	}
	_ = json.Unmarshal(e.Content.VeryRaw, &c) // anyone may send an event of any shape
	return e.Sender, c.RelatesTo, nil
}
