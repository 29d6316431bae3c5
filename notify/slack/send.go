package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/storage"
)

// attempt is one call of Send.
type attempt struct {
	notify.Outgoing
	chat   *Chat
	unsure bool // whether this attempt or an earlier one may have posted the message unseen
}

// Send implements notify.Chat.
func (c *Chat) Send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	a := &attempt{Outgoing: o, chat: c, unsure: !o.UnsureAt.IsZero()}
	id, err := a.send(ctx)
	if refusal(err) != "" {
		err = &storage.RefusedError{Cause: err}
	}
	if err != nil && !a.unsure {
		err = &notify.NotSentError{Cause: err}
	}
	return id, err
}

// send gives up what Slack will not show before it gives up the words: first the picture, then the layout.
func (a *attempt) send(ctx context.Context) (storage.ChatID, error) {
	if form, is := strings.CutPrefix(a.Handle, formHandle); is {
		return "", a.chat.showAdvice(ctx, form, a.Message)
	}
	style := a.chat.style(ctx, a.Outgoing)
	file, err := a.chat.upload(ctx, a.Message.Image)
	if err != nil && !overdue(a.Outgoing) {
		return "", err
	}
	if file != "" {
		id, err := a.putOnceScanned(ctx, style.render(a.Message, file))
		if !refusesLayout(err) {
			return id, err
		}
	}
	words := style.render(a.Message.WithoutImage(), "")
	id, err := a.put(ctx, words)
	if refusesLayout(err) {
		a.chat.options.Log.Warn("Slack refused a message's layout, so it is sent as plain text", "message", a.Name, "error", err)
		return a.put(ctx, rendered{text: words.text})
	}
	return id, err
}

// putOnceScanned waits a few seconds for Slack to scan a file, since it cannot be shown before.
func (a *attempt) putOnceScanned(ctx context.Context, r rendered) (id storage.ChatID, err error) {
	first := shortWait
	if a.Only != "" {
		first = longWait // two tries leave enough of a response URL's five posts for the words
	}
	err = remote.Retry(ctx, first, longWait, refusesLayout, func() (err error) {
		id, err = a.put(ctx, r)
		return err
	})
	return id, err
}

// The first and the last wait for something that Slack is not ready for.
const (
	shortWait = 250 * time.Millisecond
	longWait  = 2 * time.Second
)

func refusesLayout(err error) bool {
	return slices.Contains([]string{"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_blocks_too_many"}, refusal(err))
}

func refusesEdit(err error) bool {
	return slices.Contains([]string{"message_not_found", "cant_update_message", "edit_window_closed"}, refusal(err))
}

func refusesReply(err error) bool {
	return slices.Contains([]string{
		"cannot_reply_to_message", "restricted_action_thread_locked", "restricted_action_non_threadable_channel", "invalid_thread_ts",
	}, refusal(err))
}

func (a *attempt) put(ctx context.Context, r rendered) (storage.ChatID, error) {
	if a.Only != "" {
		expired, err := a.chat.respond(ctx, a.Outgoing, r)
		if !expired {
			return "", err
		}
		a.Place = a.Lasting()
		a.Edits = ""
	}
	if len(r.blocks) == 0 {
		r.text += "\n" + textMark(a.Mark)
	}
	options := []slack.MsgOption{slack.MsgOptionText(r.text, false), slack.MsgOptionParse(false), slack.MsgOptionLinkNames(false)}
	if len(r.blocks) > 0 {
		options = append(options, slack.MsgOptionBlocks(r.blocks...))
	}
	if channel, timestamp := splitID(a.Edits); timestamp != "" {
		err := a.chat.limited("chat.update", func() error {
			_, _, _, err := a.chat.api.UpdateMessageContext(ctx, channel, timestamp, options...)
			return err
		})
		// A message that someone has deleted is posted anew.
		if !refusesEdit(err) {
			return a.Edits, err
		}
	}
	found, err := a.find(ctx)
	if found != "" || err != nil {
		return found, err
	}
	options = append(options, slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	if _, root := splitID(a.Thread); root != "" {
		// A thread that takes no replies must not keep the message from the channel.
		id, err := a.post(ctx, append(options, slack.MsgOptionTS(root)))
		if !refusesReply(err) {
			return id, err
		}
	}
	return a.post(ctx, options)
}

func (a *attempt) post(ctx context.Context, options []slack.MsgOption) (storage.ChatID, error) {
	to := channelOf(a.Place)
	var channel, timestamp string
	err := a.chat.limited("chat.postMessage "+to, func() (err error) {
		channel, timestamp, err = a.chat.api.PostMessageContext(ctx, to, options...)
		return err
	})
	if err == nil && timestamp == "" {
		err = errors.New("the reply names no message; if that lasts, check api_url and any proxy")
	}
	_, limited := errors.AsType[*storage.LaterError](err)
	turnedAway := limited || refusal(err) != "" || isClientError(err)
	if !turnedAway {
		a.unsure = true
	}
	return MessageID(cmp.Or(channel, to), timestamp), err
}

// channelOf is a user's id only for a direct conversation whose own id is not known yet.
func channelOf(p storage.Place) string {
	channel, _ := splitID(cmp.Or(p.Thread, p.Answers))
	return cmp.Or(channel, p.Destination.ID())
}

func overdue(o notify.Outgoing) bool {
	return !o.TriedAt.IsZero() && time.Since(o.TriedAt) > time.Minute
}
