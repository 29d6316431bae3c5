package matrix

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"net/http"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/notify"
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
		return "", &storage.LaterError{After: time.Second, Cause: errors.New("the bot is not connected to Matrix")}
	}
	sent, err := c.session.send(ctx, o)
	return sent, Explained(err)
}

func (s *Session) send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	room, err := s.room(o.Destination.ID())
	if err != nil {
		return "", err
	} else if s.keys == nil && s.encrypted(ctx, room) { // it waits, rather than go out in the clear
		return "", ErrNoEncryption
	}
	var first content
	if o.Edits != "" {
		var stands bool
		if first, stands, err = s.fetch(ctx, room, id.EventID(o.Edits)); err != nil {
			return "", err
		} else if !stands { // it has been deleted, or left behind by an upgrade of the room
			o.Edits, o.Before, o.Mark = "", notify.Message{}, fmt.Sprintf("%s.%d", o.Mark, o.Version)
		}
	}
	words, err := s.put(ctx, room, o, s.compose(o, first))
	if image := o.Message.Image; err == nil && image != nil && (o.Before.Image == nil || !bytes.Equal(o.Before.Image.PNG, image.PNG)) {
		err = s.sendImage(ctx, room, o)
	}
	return cmp.Or(o.Edits, storage.ChatID(words)), err
}

// compose takes, for an edit, what the message said at first.
func (s *Session) compose(o notify.Outgoing, first content) content {
	m, marker := o.Message, &own{Mark: o.Mark}
	if approve, offered := m.Action(notify.Approve); offered {
		// A reaction names the first event, so after an edit it counts only if that offered the same.
		m, marker.Approves = m.Then(notify.ReactionHint(approve, o.Edits == "" || slices.Equal(first.Own.Approves, approve.Words))), approve.Words
	}
	words := s.chat.render(m)
	if o.Edits == "" {
		words.RelatesTo = relation(o.Place)
		return content{words, marker}
	}
	marker.Mark = fmt.Sprintf("%s.%d", o.Mark, o.Version)
	const longestFallback = 300
	headline := []rune(defused(plain.Line(m.Headline())))
	return content{&event.MessageEventContent{
		MsgType: event.MsgNotice, Body: "* " + string(headline[:min(len(headline), longestFallback)]), Mentions: &event.Mentions{},
		NewContent: words, RelatesTo: new(event.RelatesTo).SetReplace(id.EventID(o.Edits)),
	}, marker}
}

func relation(p storage.Place) *event.RelatesTo {
	if p.Thread == "" {
		return nil
	}
	return new(event.RelatesTo).SetThread(id.EventID(p.Thread), id.EventID(cmp.Or(p.Answers, p.Thread)))
}

// put sends an event once. The server knows a repeat by its transaction id, but only for a while, and not after its
// own restart.
func (s *Session) put(ctx context.Context, room id.RoomID, o notify.Outgoing, c content) (id.EventID, error) {
	if found, err := s.find(ctx, room, c.Own.Mark, o.TriedAt); found != "" || err != nil {
		return found, err
	}
	sent, err := s.Client.SendMessageEvent(ctx, room, event.EventMessage, c, mautrix.ReqSendEvent{TransactionID: c.Own.Mark})
	// A server may refuse a relation to an event that is gone, or that is in a thread itself.
	if failure, _ := errors.AsType[mautrix.HTTPError](err); failure.IsStatus(http.StatusBadRequest) && c.NewContent == nil && c.RelatesTo != nil {
		c.RelatesTo = nil
		sent, err = s.Client.SendMessageEvent(ctx, room, event.EventMessage, c, mautrix.ReqSendEvent{TransactionID: c.Own.Mark + ".alone"})
	}
	if err != nil {
		return "", err
	}
	return sent.EventID, nil
}

// find looks through the bot's own events since an earlier attempt, if there was one.
func (s *Session) find(ctx context.Context, room id.RoomID, mark string, triedAt time.Time) (id.EventID, error) {
	const clockSkew, pageSize = 5 * time.Minute, 100
	filter := &mautrix.FilterPart{Senders: []id.UserID{s.Client.UserID}}
	for from := ""; !triedAt.IsZero(); {
		page, err := s.Client.Messages(ctx, room, from, "", mautrix.DirectionBackward, filter, pageSize)
		if Refused(err) {
			break
		} else if err != nil {
			return "", err
		}
		for _, e := range page.Chunk {
			if e.Timestamp < triedAt.Add(-clockSkew).UnixMilli() {
				return "", nil
			} else if c, isOwn := s.ownContent(ctx, room, e); isOwn && c.Own.Mark == mark {
				return e.ID, nil
			}
		}
		if len(page.Chunk) == 0 || page.End == "" || page.End == from {
			break
		}
		from = page.End
	}
	return "", nil
}

func (s *Session) ownContent(ctx context.Context, room id.RoomID, e *event.Event) (c content, isOwn bool) {
	if e.Sender != s.Client.UserID {
		return c, false
	}
	e, err := s.Open(ctx, room, e)
	return c, err == nil && json.Unmarshal(e.Content.VeryRaw, &c) == nil && c.Own != nil && c.MessageEventContent != nil
}

// fetch returns one of the bot's own messages, if the event is one and still stands.
func (s *Session) fetch(ctx context.Context, room id.RoomID, target id.EventID) (c content, stands bool, err error) {
	e, err := s.Client.GetEvent(ctx, room, target)
	if Refused(err) || err == nil && e.RoomID != "" && e.RoomID != room {
		return c, false, nil
	} else if err != nil {
		return c, false, err
	}
	c, stands = s.ownContent(ctx, room, e)
	return c, stands, nil
}

// Approval returns the command that a thumbs-up on an event stands for, if any, and the thread that the event is in
// or starts.
func (s *Session) Approval(ctx context.Context, room id.RoomID, target id.EventID) (words []string, thread id.EventID, err error) {
	c, isOwn, err := s.fetch(ctx, room, target)
	if !isOwn {
		return nil, "", Explained(err)
	}
	// A client may react to the edit that it shows.
	if edited := c.RelatesTo.GetReplaceID(); edited != "" {
		_, thread, err = s.Approval(ctx, room, edited)
	}
	return c.Own.Approves, cmp.Or(thread, c.RelatesTo.GetThreadParent(), target), err
}

func (s *Session) sendImage(ctx context.Context, room id.RoomID, o notify.Outgoing) error {
	const name = "picture.png"
	data, kind := slices.Clone(o.Message.Image.PNG), "image/png"
	image := &event.MessageEventContent{
		MsgType: event.MsgImage, Body: defused(plain.Line(o.Message.Image.Alt)), FileName: name, Mentions: &event.Mentions{},
		Info: &event.FileInfo{MimeType: kind, Size: len(data)}, RelatesTo: relation(o.Place),
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err == nil {
		image.Info.Width, image.Info.Height = size.Width, size.Height
	}
	if s.encrypted(ctx, room) {
		image.File, kind = &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}, "application/octet-stream"
		image.File.EncryptInPlace(data)
	}
	uploaded, err := s.Client.UploadBytesWithName(ctx, data, kind, name)
	switch {
	case Refused(err) || errors.Is(err, mautrix.MTooLarge):
		s.chat.options.Log.Warn("Matrix refused a picture, so its description is sent instead", "error", err)
		image = s.chat.render(notify.Message{Image: o.Message.Image}.WithoutImage())
		image.RelatesTo = relation(o.Place)
	case err != nil:
		return err
	case image.File != nil:
		image.File.URL = uploaded.ContentURI.CUString()
	default:
		image.URL = uploaded.ContentURI.CUString()
	}
	_, err = s.put(ctx, room, o, content{image, &own{Mark: fmt.Sprintf("%s.%d.picture", o.Mark, o.Version)}})
	return err
}

// SayDeaf tells an encrypted room, in the clear, that the bot cannot take part. The same mark again says nothing new.
func (s *Session) SayDeaf(ctx context.Context, room id.RoomID, mark string) error {
	_, err := s.put(ctx, room, notify.Outgoing{}, content{s.chat.render(notify.NoEncryption(Encrypts)), &own{Mark: mark}})
	return Explained(err)
}
