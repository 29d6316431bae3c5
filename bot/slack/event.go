package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	out "github.com/quotabot/quotabot/notify/slack"
	"github.com/quotabot/quotabot/storage"
)

// callback is what the bot reads of an event. The library's own types refuse any event that they do not know.
type callback struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
	Workspace string `json:"team_id"`
	ID        string `json:"event_id"`
	Event     struct {
		Type          slackevents.EventsAPIType `json:"type"`
		Subtype       string                    `json:"subtype"`
		User          string                    `json:"user"`
		Workspace     string                    `json:"team"`
		UserWorkspace string                    `json:"user_team"`
		Bot           string                    `json:"bot_id"`
		Edited        *slack.Edited             `json:"edited"`
		Channel       string                    `json:"channel"`
		ChannelType   string                    `json:"channel_type"`
		Text          string                    `json:"text"`
		Files         []struct{}                `json:"files"`
		Timestamp     string                    `json:"ts"`
		Thread        string                    `json:"thread_ts"`
	} `json:"event"`
}

// isTyped reports whether the event is a new message that a person wrote.
func (c callback) isTyped() bool {
	e := c.Event
	if e.Bot != "" || e.User == "USLACKBOT" || e.Edited != nil {
		return false
	}
	return slices.Contains([]string{"", slack.MsgSubTypeThreadBroadcast, slack.MsgSubTypeFileShare}, e.Subtype)
}

// event takes a mention or a direct message, and ignores everything else.
func (l *Listener) event(ctx context.Context, payload []byte) (ack, error) {
	var c callback
	if json.Unmarshal(payload, &c) != nil {
		return nil, nil //nolint:nilerr // other events give these fields other shapes
	}
	if c.Type == slackevents.URLVerification {
		return json.Marshal(struct {
			Challenge string `json:"challenge"`
		}{c.Challenge})
	}
	e := c.Event
	direct := e.Type == slackevents.Message && e.ChannelType == slack.TYPE_IM
	forBot := direct || e.Type == slackevents.AppMention
	if !c.isTyped() || !forBot || !l.answersIn(e.Channel) {
		return nil, nil
	}
	bot, err := l.Chat.Identity(ctx)
	if err != nil || e.User == "" || e.User == bot.User {
		return nil, err
	}
	mention := regexp.MustCompile(`<@` + regexp.QuoteMeta(bot.User) + `(?:\|[^<>]*)?>`)
	text, addressed := commands.Addressed(plain(mention.ReplaceAllLiteralString(e.Text, commands.Mention)))
	hasFile := e.Subtype == slack.MsgSubTypeFileShare || len(e.Files) > 0
	onlyFile := hasFile && strings.TrimSpace(text) == ""
	saysSomething := onlyFile || commands.Unquoted(text) != ""
	if !addressed && (!direct || !saysSomething) {
		return nil, nil
	}
	admitted, err := l.admits(ctx, e.User, c.Workspace, cmp.Or(e.UserWorkspace, e.Workspace))
	if err != nil {
		return nil, err
	}
	from := storage.Slack.Account(e.User)
	message := out.MessageID(e.Channel, e.Timestamp)
	in := storage.Incoming{Key: cmp.Or(c.ID, string(message)), From: from, Text: text, Place: storage.Place{
		Destination: storage.Slack.Destination(e.Channel), Thread: out.MessageID(e.Channel, cmp.Or(e.Thread, e.Timestamp)), Answers: message,
	}}
	if direct || isDirect(e.Channel) {
		// By the message, since one that mentions the bot may come as two events.
		in.Key = cmp.Or(string(message), c.ID)
		in.Place.Destination = from.Direct()
		in.Place.Thread = out.MessageID(e.Channel, e.Thread)
	}
	switch {
	case !admitted:
		return nil, l.Tell(ctx, in.Place, in.Key, notify.Outsider())
	case onlyFile:
		return nil, l.Tell(ctx, in.Place, in.Key, notify.OnlyText())
	default:
		return nil, l.Receive(ctx, in)
	}
}
