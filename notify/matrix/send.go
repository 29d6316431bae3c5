package matrix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Send implements notify.Chat. A picture is an event of its own, after the words.
func (c *Chat) Send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	const startUp = 5 * time.Second
	if !slices.Contains(c.options.Rooms, o.Destination.ID()) { // it has left the configuration
		return o.Edits, nil
	}
	select {
	case <-c.started:
	case <-time.After(startUp):
	case <-ctx.Done():
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.session == nil {
		return "", notTried(o, &storage.LaterError{After: time.Second, Cause: errors.New("the bot is not connected to Matrix")})
	}
	if wait := time.Until(time.UnixMilli(c.heldUntil.Load())); wait > 0 {
		return "", notTried(o, &storage.LaterError{After: wait, Cause: errRateLimit})
	}
	sent, err := c.session.send(ctx, o)
	if Refused(err) || errors.Is(err, mautrix.MTooLarge) {
		return "", &storage.RefusedError{Cause: err}
	}
	err = Explained(err)
	if limit, is := errors.AsType[*storage.LaterError](err); is {
		c.heldUntil.Store(time.Now().Add(limit.After).UnixMilli())
	}
	return sent, err
}

// notTried is for a failure that comes before any call.
func notTried(o notify.Outgoing, cause error) error {
	if o.UnsureAt.IsZero() {
		return &notify.NotSentError{Cause: cause}
	}
	return cause
}

func (s *Session) send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	room, err := s.room(o.Destination.ID())
	if err != nil {
		return "", notTried(o, &storage.RefusedError{Cause: err})
	}
	if s.keys == nil && s.encrypted(ctx, room) { // it waits, rather than go out in the clear
		return "", notTried(o, &storage.RefusedError{Cause: ErrNoEncryption})
	}
	var sent storage.ChatID
	if edited := eventIn(room, o.Edits); edited != "" {
		sent, err = s.edit(ctx, room, edited, o)
		if err != nil {
			return sent, err
		}
	}
	if sent == "" {
		if o.Edits != "" { // it has been deleted, or left behind by an upgrade of the room
			o.Before = prose.Message{}
			o.Mark = fmt.Sprintf("%s.anew.%x", o.Mark, crc32.ChecksumIEEE([]byte(o.Edits)))
		}
		sent, err = s.sendNew(ctx, room, o)
		if err != nil {
			return sent, err
		}
	}
	if hasNewImage(o) {
		return sent, s.sendImage(ctx, room, o)
	}
	return sent, nil
}

func (s *Session) sendNew(ctx context.Context, room id.RoomID, o notify.Outgoing) (storage.ChatID, error) {
	c := s.compose(o, true)
	c.RelatesTo = relation(room, o.Place)
	sent, err := s.put(ctx, room, o, c)
	return MessageID(room, sent), err
}

func hasNewImage(o notify.Outgoing) bool {
	if o.Message.Image == nil {
		return false
	}
	return o.Before.Image == nil || !bytes.Equal(o.Before.Image.PNG, o.Message.Image.PNG)
}

// MessageID names an event together with its room, since an alias may come to stand for another.
func MessageID(room id.RoomID, e id.EventID) storage.ChatID {
	return storage.ChatID(string(room) + " " + string(e))
}

// eventIn is empty unless the message is in this room.
func eventIn(room id.RoomID, message storage.ChatID) id.EventID {
	in, e, _ := strings.Cut(string(message), " ")
	if in == string(room) {
		return id.EventID(e)
	}
	return ""
}

// compose takes whether a reaction to the message stands for the approval that it shows.
func (s *Session) compose(o notify.Outgoing, reactable bool) content {
	m := o.Message
	marker := &own{Mark: o.Mark}
	if approve, offered := m.Action(prose.Approve); offered {
		m = m.Then(notify.ReactionHint(approve, reactable))
		marker.Approves = approve.Words
	}
	return content{s.chat.render(m), marker}
}

// edit returns no id if there is nothing left to edit.
func (s *Session) edit(ctx context.Context, room id.RoomID, target id.EventID, o notify.Outgoing) (storage.ChatID, error) {
	const longestFallback = 300
	// A reaction names the first event, so it counts only if that offered the same approval.
	offered, _ := o.Before.Action(prose.Approve)
	first, err := s.event(ctx, room, target)
	switch {
	case Refused(err): // which a server also says of an event that it has only just taken
	case err != nil:
		return "", err
	case len(first.Content.Raw) == 0:
		return "", nil
	default:
		if c, isOwn := s.ownContent(ctx, room, first); isOwn {
			offered.Words = c.Own.Approves
		}
	}
	approve, _ := o.Message.Action(prose.Approve)
	c := s.compose(o, slices.Equal(offered.Words, approve.Words))
	headline := []rune(defused(plain.Line(o.Message.Headline())))
	c.Own.Mark = fmt.Sprintf("%s.%d", o.Mark, o.Version)
	c.MessageEventContent = &event.MessageEventContent{
		MsgType: event.MsgNotice, Body: "* " + string(headline[:min(len(headline), longestFallback)]), Mentions: &event.Mentions{},
		NewContent: c.MessageEventContent, RelatesTo: new(event.RelatesTo).SetReplace(target),
	}
	_, err = s.put(ctx, room, o, c)
	if refusesRelation(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return o.Edits, nil
}

// refusesRelation is so for a relation to an event that is gone, or that is in a thread itself.
func refusesRelation(err error) bool {
	failure, _ := errors.AsType[mautrix.HTTPError](err)
	return failure.IsStatus(http.StatusBadRequest)
}

func relation(room id.RoomID, p storage.Place) *event.RelatesTo {
	root := eventIn(room, p.Thread)
	if root == "" {
		return nil
	}
	return new(event.RelatesTo).SetThread(root, cmp.Or(eventIn(room, p.Answers), root))
}

// put sends an event once. The server knows a repeat by its transaction id, but only for a while, and not after its
// own restart.
func (s *Session) put(ctx context.Context, room id.RoomID, o notify.Outgoing, c content) (id.EventID, error) {
	found, err := s.find(ctx, room, c.Own.Mark, o.UnsureAt)
	if found != "" || err != nil {
		return found, err
	}
	sent, err := s.Client.SendMessageEvent(ctx, room, event.EventMessage, c, mautrix.ReqSendEvent{TransactionID: c.Own.Mark})
	if refusesRelation(err) && c.NewContent == nil && c.RelatesTo != nil {
		c.RelatesTo = nil
		sent, err = s.Client.SendMessageEvent(ctx, room, event.EventMessage, c, mautrix.ReqSendEvent{TransactionID: c.Own.Mark + ".alone"})
	}
	switch {
	case Refused(err):
		return "", &notify.NotSentError{Cause: err}
	case isRateLimit(err):
		return "", &notify.NotSentError{Cause: Explained(err)}
	case err != nil:
		return "", err
	case sent == nil || sent.EventID == "":
		return "", Incomplete("the event's id")
	}
	return sent.EventID, nil
}

// find looks through the bot's own events since an attempt that may have got through, if there was one.
func (s *Session) find(ctx context.Context, room id.RoomID, mark string, unsureAt time.Time) (id.EventID, error) {
	const clockSkew = 5 * time.Minute
	if unsureAt.IsZero() {
		return "", nil
	}
	for page, err := range s.History(ctx, room, "", "", &mautrix.FilterPart{Senders: []id.UserID{s.Client.UserID}}) {
		if Refused(err) || errors.Is(err, ErrTooManyPages) { // twice is better than never
			return "", nil
		}
		if err != nil {
			return "", err
		}
		for _, e := range page {
			if e.Timestamp < unsureAt.Add(-clockSkew).UnixMilli() {
				return "", nil
			}
			c, isOwn := s.ownContent(ctx, room, e)
			if isOwn && c.Own.Mark == mark {
				return e.ID, nil
			}
		}
	}
	return "", nil
}

func (s *Session) ownContent(ctx context.Context, room id.RoomID, e *event.Event) (c content, isOwn bool) {
	if e.Sender != s.Client.UserID {
		return c, false
	}
	e, err := s.Open(ctx, room, e)
	if err != nil {
		return c, false
	}
	if err := json.Unmarshal(e.Content.VeryRaw, &c); err != nil {
		return c, false
	}
	return c, c.Own != nil && c.MessageEventContent != nil
}

// Approval returns the command that a thumbs-up on an event stands for, if any, and the thread that the event is in
// or starts.
func (s *Session) Approval(ctx context.Context, room id.RoomID, target id.EventID) (words []string, thread id.EventID, err error) {
	e, err := s.event(ctx, room, target)
	if Refused(err) {
		return nil, "", nil
	}
	if err != nil {
		return nil, "", Explained(err)
	}
	c, isOwn := s.ownContent(ctx, room, e)
	if !isOwn {
		return nil, "", nil
	}
	// A client may react to the edit that it shows.
	if edited := c.RelatesTo.GetReplaceID(); edited != "" {
		_, thread, err = s.Approval(ctx, room, edited)
	}
	return c.Own.Approves, cmp.Or(thread, c.RelatesTo.GetThreadParent(), target), err
}

// SayDeaf tells an encrypted room, in the clear, that the bot cannot take part. The same mark again says nothing new.
func (s *Session) SayDeaf(ctx context.Context, room id.RoomID, mark string) error {
	_, err := s.put(ctx, room, notify.Outgoing{}, content{s.chat.render(notify.NoEncryption(Encrypts)), &own{Mark: mark}})
	return Explained(err)
}
