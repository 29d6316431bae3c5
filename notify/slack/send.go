package slack

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// Send implements notify.Chat. What Slack will not show is given up before the words are: first the picture, then
// the layout.
func (c *Chat) Send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	if form, is := strings.CutPrefix(o.Handle, formHandle); is {
		return "", c.showAdvice(ctx, form, o.Message)
	}
	found, err := c.find(ctx, o)
	if found != "" || err != nil {
		return found, err
	}
	style := c.style(ctx, o)
	file, err := c.upload(ctx, o.Message.Image)
	if err != nil && !overdue(o) {
		return "", err
	}
	var id storage.ChatID
	if file != "" {
		// A file cannot be shown until Slack has scanned it.
		err = retryBriefly(ctx, refusesLayout, func() (err error) {
			id, err = c.put(ctx, o, style.render(o.Message, file))
			return err
		})
		if !refusesLayout(err) {
			return id, err
		}
	}
	words := style.render(o.Message.WithoutImage(), "")
	id, err = c.put(ctx, o, words)
	if refusesLayout(err) {
		c.options.Log.Warn("Slack refused a message's layout, so it is sent as plain text", "message", o.Name, "error", err)
		return c.put(ctx, o, rendered{text: words.text})
	}
	return id, err
}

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

// retryBriefly repeats a call for a few seconds, as long as it fails in a way that passes by itself.
func retryBriefly(ctx context.Context, passes func(error) bool, call func() error) error {
	for wait := 250 * time.Millisecond; ; wait *= 2 {
		err := call()
		if !passes(err) || wait > 2*time.Second {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Chat) put(ctx context.Context, o notify.Outgoing, r rendered) (storage.ChatID, error) {
	if o.Only != "" {
		expired, err := c.respond(ctx, o, r)
		if !expired {
			return "", err
		}
		o.Place = o.Lasting()
		o.Edits = ""
	}
	options := []slack.MsgOption{slack.MsgOptionText(r.text, false), slack.MsgOptionParse(false), slack.MsgOptionLinkNames(false)}
	if len(r.blocks) > 0 {
		options = append(options, slack.MsgOptionBlocks(r.blocks...))
	}
	if channel, timestamp := splitID(o.Edits); timestamp != "" {
		err := c.limited("chat.update", func() error {
			_, _, _, err := c.api.UpdateMessageContext(ctx, channel, timestamp, options...)
			return err
		})
		// A message that someone has deleted is posted anew.
		if !refusesEdit(err) {
			return o.Edits, err
		}
	}
	options = append(options, slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	var channel, timestamp string
	post := func(options ...slack.MsgOption) error {
		return c.limited("chat.postMessage "+channelOf(o.Place), func() (err error) {
			channel, timestamp, err = c.api.PostMessageContext(ctx, channelOf(o.Place), options...)
			return err
		})
	}
	if _, root := splitID(o.Thread); root != "" {
		// A thread that takes no replies must not keep the message from the channel.
		err := post(append(options, slack.MsgOptionTS(root))...)
		if !refusesReply(err) {
			return MessageID(cmp.Or(channel, channelOf(o.Place)), timestamp), err
		}
	}
	err := post(options...)
	return MessageID(cmp.Or(channel, channelOf(o.Place)), timestamp), err
}

// channelOf is a user's id only for a direct conversation whose own id is not known yet.
func channelOf(p storage.Place) string {
	channel, _ := splitID(cmp.Or(p.Thread, p.Answers))
	return cmp.Or(channel, p.Destination.ID())
}

// respond answers one person through a response URL, which lasts half an hour.
func (c *Chat) respond(ctx context.Context, o notify.Outgoing, r rendered) (expired bool, err error) {
	if o.Handle == "" {
		return true, nil
	}
	m := &slack.WebhookMessage{ResponseType: slack.ResponseTypeEphemeral, Text: r.text, Parse: "none"}
	_, m.ThreadTimestamp = splitID(o.Thread)
	if len(r.blocks) > 0 {
		m.Blocks = &slack.Blocks{BlockSet: r.blocks}
	}
	err = c.limited("response", func() error { return slack.PostWebhookCustomHTTPContext(ctx, o.Handle, c.http, m) })
	status, answered := errors.AsType[slack.StatusCodeError](err)
	// Slack also answers 500 to a message that it does not like, so that is put up with only for a while.
	givenUp := err != nil && overdue(o)
	refused := answered && status.Code < http.StatusInternalServerError && status.Code != http.StatusTooManyRequests
	return givenUp || refused, err
}

func overdue(o notify.Outgoing) bool {
	return !o.TriedAt.IsZero() && time.Since(o.TriedAt) > time.Minute
}

// find looks for what an earlier attempt may have posted, since Slack itself cannot tell a repeat. Where it may not
// look, the message is posted again: twice is better than never.
func (c *Chat) find(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	if o.TriedAt.IsZero() || o.Only != "" {
		return "", nil
	}
	cursor := ""
	for {
		var messages []slack.Message
		err := c.limited("conversations", func() (err error) {
			messages, cursor, err = c.pageSinceAttempt(ctx, o, cursor)
			return err
		})
		status, _ := errors.AsType[slack.StatusCodeError](err)
		if refusal(err) != "" || status.Code == http.StatusNotFound {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		for _, m := range messages {
			blocks := m.Blocks.BlockSet
			if len(blocks) > 0 && strings.HasPrefix(blocks[0].ID(), o.Mark+".") {
				return MessageID(channelOf(o.Place), m.Timestamp), nil
			}
		}
		if cursor == "" {
			return "", nil
		}
	}
}

// pageSinceAttempt reads one page of what has been posted in a message's thread or channel since it was first tried.
func (c *Chat) pageSinceAttempt(ctx context.Context, o notify.Outgoing, cursor string) (messages []slack.Message, next string, err error) {
	const clockSkew, pageSize = 5 * time.Minute, 200
	channel := channelOf(o.Place)
	oldest := strconv.FormatInt(o.TriedAt.Add(-clockSkew).Unix(), 10)
	_, root := splitID(o.Thread)
	if root != "" {
		query := &slack.GetConversationRepliesParameters{ChannelID: channel, Timestamp: root, Oldest: oldest, Cursor: cursor, Limit: pageSize}
		messages, _, next, err = c.api.GetConversationRepliesContext(ctx, query)
		return messages, next, err
	}
	query := &slack.GetConversationHistoryParameters{ChannelID: channel, Oldest: oldest, Cursor: cursor, Limit: pageSize}
	page, err := c.api.GetConversationHistoryContext(ctx, query)
	if err != nil {
		return nil, "", err
	}
	return page.Messages, page.ResponseMetaData.NextCursor, nil
}

type digest [sha256.Size]byte

// upload returns the id of a picture's file, or "" if there is no picture or Slack will not take it.
func (c *Chat) upload(ctx context.Context, image *prose.Image) (string, error) {
	const mostRemembered = 1000
	if image == nil {
		return "", nil
	}
	key := digest(sha256.Sum256(image.PNG))
	c.mu.Lock()
	id := c.uploads[key]
	c.mu.Unlock()
	if id != "" {
		return id, nil
	}
	err := c.limited("files", func() error {
		file, err := c.api.UploadFileContext(ctx, slack.UploadFileParameters{
			Reader: bytes.NewReader(image.PNG), FileSize: len(image.PNG), Filename: "picture.png", AltTxt: altText(image),
		})
		if err == nil {
			id = file.ID
		}
		return err
	})
	if refusal(err) != "" {
		c.options.Log.Warn("Slack refused a picture, so its description is sent instead", "error", err)
		return "", nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.uploads) >= mostRemembered {
		clear(c.uploads)
	}
	c.uploads[key] = id
	return id, err
}
