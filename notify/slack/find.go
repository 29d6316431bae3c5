package slack

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// find looks for what an earlier attempt may have posted, since Slack itself cannot tell a repeat. Where it may not
// look, or has not been able to for a minute, the message is posted again: twice is better than never.
func (a *attempt) find(ctx context.Context) (storage.ChatID, error) {
	if !a.unsure {
		return "", nil
	}
	found, err := a.chat.search(ctx, a.Outgoing)
	status, _ := errors.AsType[slack.StatusCodeError](err)
	if refusal(err) != "" || status.Code == http.StatusNotFound {
		err = nil
	}
	if a.chat.searchesFailFor(err) > time.Minute {
		return "", nil
	}
	a.unsure = err != nil
	return found, err
}

// searchesFailFor notes how a search has ended, and returns how long they have all failed.
func (c *Chat) searchesFailFor(err error) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.searchesFailSince = time.Time{}
		return 0
	}
	if c.searchesFailSince.IsZero() {
		c.searchesFailSince = time.Now()
	}
	return time.Since(c.searchesFailSince)
}

func (c *Chat) search(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	cursor := ""
	for {
		var messages []slack.Message
		err := c.limited("conversations", func() (err error) {
			messages, cursor, err = c.pageSinceAttempt(ctx, o, cursor)
			return err
		})
		if err != nil {
			return "", err
		}
		for _, m := range messages {
			id := MessageID(channelOf(o.Place), m.Timestamp)
			if hasMark(m, o.Mark) && id != o.Edits { // that one can no longer be edited
				return id, nil
			}
		}
		if cursor == "" {
			return "", nil
		}
	}
}

// textMark ends a message that has no block to carry its mark.
func textMark(mark string) string {
	const enough = 10
	return "(message " + mark[:min(len(mark), enough)] + ")"
}

func hasMark(m slack.Message, mark string) bool {
	blocks := m.Blocks.BlockSet
	if len(blocks) > 0 && strings.HasPrefix(blocks[0].ID(), mark+".") {
		return true
	}
	return strings.HasSuffix(m.Text, textMark(mark))
}

// pageSinceAttempt reads one page of what has been posted in a message's thread or channel since the attempt in doubt.
func (c *Chat) pageSinceAttempt(ctx context.Context, o notify.Outgoing, cursor string) (messages []slack.Message, next string, err error) {
	const clockSkew, pageSize = 5 * time.Minute, 200
	channel := channelOf(o.Place)
	oldest := strconv.FormatInt(o.UnsureAt.Add(-clockSkew).Unix(), 10)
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
