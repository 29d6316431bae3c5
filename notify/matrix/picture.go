package matrix

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
)

func (s *Session) sendImage(ctx context.Context, room id.RoomID, o notify.Outgoing) error {
	const name = "picture.png"
	data := slices.Clone(o.Message.Image.PNG)
	kind := "image/png"
	image := &event.MessageEventContent{
		MsgType: event.MsgImage, Body: defused(plain.Line(o.Message.Image.Alt)), FileName: name, Mentions: &event.Mentions{},
		Info: &event.FileInfo{MimeType: kind, Size: len(data)}, RelatesTo: relation(room, o.Place),
	}
	if size, err := png.DecodeConfig(bytes.NewReader(data)); err == nil {
		image.Info.Width, image.Info.Height = size.Width, size.Height
	}
	if s.encrypted(ctx, room) {
		kind = "application/octet-stream"
		image.File = &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}
		image.File.EncryptInPlace(data)
	}
	uploaded, err := s.Client.UploadBytesWithName(ctx, data, kind, name)
	switch {
	case Refused(err) || errors.Is(err, mautrix.MTooLarge):
		s.chat.options.Log.Warn("Matrix refused a picture, so its description is sent instead", "error", err)
		image = s.chat.render(prose.Message{Image: o.Message.Image}.WithoutImage())
		image.RelatesTo = relation(room, o.Place)
	case err != nil:
		return err
	case uploaded == nil || uploaded.ContentURI.IsEmpty():
		return Incomplete("the picture's address")
	case image.File != nil:
		image.File.URL = uploaded.ContentURI.CUString()
	default:
		image.URL = uploaded.ContentURI.CUString()
	}
	_, err = s.put(ctx, room, o, content{image, &own{Mark: fmt.Sprintf("%s.%d.picture", o.Mark, o.Version)}})
	if notSent, is := errors.AsType[*notify.NotSentError](err); is {
		return notSent.Cause // the words have got through
	}
	return err
}
