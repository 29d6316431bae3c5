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

// isDirect reports whether the event is in the bot's conversation with one person.
func (c callback) isDirect() bool {
	return c.Event.ChannelType == slack.TYPE_IM || isDirect(c.Event.Channel)
}

// mayBeForBot is false for most of what is said in a channel, and takes no look-up to tell.
func (c callback) mayBeForBot() bool {
	e := c.Event
	isReply := e.Thread != "" && e.Thread != e.Timestamp
	return e.Type == slackevents.AppMention || e.Type == slackevents.Message && (c.isDirect() || isReply)
}

// incoming is the event without its text.
func (c callback) incoming() storage.Incoming {
	e := c.Event
	from := storage.Slack.Account(e.User)
	message := out.MessageID(e.Channel, e.Timestamp)
	// The key is the message's, since one that mentions the bot comes as two events.
	in := storage.Incoming{Key: cmp.Or(string(message), c.ID), From: from}
	in.Place = storage.Place{Destination: from.Direct(), Thread: out.MessageID(e.Channel, e.Thread), Answers: message}
	if !c.isDirect() { // in a channel, the answer opens a thread
		in.Place.Destination = storage.Slack.Destination(e.Channel)
		in.Place.Thread = cmp.Or(in.Place.Thread, message)
	}
	return in
}

// event takes a mention, a direct message or a reply in a thread that the bot is part of, and ignores everything else.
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
	if !c.isTyped() || !c.mayBeForBot() || !l.answersIn(c.Event.Channel) {
		return nil, nil
	}
	return nil, l.message(ctx, c)
}

func (l *Listener) message(ctx context.Context, c callback) error {
	e := c.Event
	bot, err := l.Chat.Identity(ctx)
	if err != nil || e.User == "" || e.User == bot.User {
		return err
	}
	mention := regexp.MustCompile(`<@` + regexp.QuoteMeta(bot.User) + `(?:\|[^<>]*)?>`)
	text, named := commands.Addressed(plain(mention.ReplaceAllLiteralString(e.Text, commands.Mention)))
	hasFile := e.Subtype == slack.MsgSubTypeFileShare || len(e.Files) > 0
	onlyFile := hasFile && strings.TrimSpace(text) == ""
	saysSomething := commands.Unquoted(text) != "" || onlyFile && c.isDirect()
	if !named && !saysSomething {
		return nil
	}
	in := c.incoming()
	in.Text = text
	in.Unaddressed = !named && !c.isDirect()
	if in.Unaddressed {
		isOurs, err := l.IsInThread(ctx, in.Place.Destination, in.Place.Thread)
		if err != nil || !isOurs {
			return err
		}
	}
	admitted, err := l.admits(ctx, e.User, c.Workspace, cmp.Or(e.UserWorkspace, e.Workspace))
	switch {
	case err != nil:
		return err
	case !admitted && in.Unaddressed:
		return nil
	case !admitted:
		return l.Tell(ctx, in.Place, in.Key, notify.Outsider())
	case onlyFile:
		return l.Tell(ctx, in.Place, in.Key, notify.OnlyText())
	default:
		return l.Receive(ctx, in)
	}
}
