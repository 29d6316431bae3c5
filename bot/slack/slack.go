// Package slack takes commands, clicks, mentions, direct messages and the replies in the bot's threads from Slack, over
// signed HTTP or Socket Mode. It stores each before it acknowledges it, and leaves the work to the bot's jobs.
package slack

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	out "github.com/quotabot/quotabot/notify/slack"
	"github.com/quotabot/quotabot/storage"
)

// ackWithin leaves time for the way back, of the 3 seconds that Slack waits.
const ackWithin = 2500 * time.Millisecond

// Listener is the same for both transports.
type Listener struct {
	Chat *out.Chat
	// Audience says whom the bot answers now, and where.
	Audience func() Audience
	// Receive returns once what was said is on disk.
	Receive func(context.Context, storage.Incoming) error
	// IsInThread reports whether the bot is part of a thread.
	IsInThread func(context.Context, storage.Destination, storage.ChatID) (bool, error)
	// Tell stores a fixed answer, once for each key.
	Tell func(ctx context.Context, place storage.Place, key string, m prose.Message) error
	Log  *slog.Logger
}

// Audience is whom the bot answers, and where.
type Audience struct {
	// Workspaces are those whose members get an answer. With none, it is the one that the app is installed in.
	Workspaces []string
	// Channels are those that the bot answers in, besides direct messages. With none, it answers in all.
	Channels []string
	// People get an answer in a shared channel whatever their own workspace is.
	People notify.People
}

// ack is what goes back with an acknowledgement. It is mostly nil.
type ack = json.RawMessage

// admits takes the workspace that a payload came through, and the user's own if the payload names it.
func (l *Listener) admits(ctx context.Context, user, through, own string) (bool, error) {
	audience := l.Audience()
	allowed := audience.Workspaces
	if len(allowed) == 0 {
		id, err := l.Chat.Identity(ctx)
		if err != nil {
			return false, fmt.Errorf("ask which workspace the app is in: %w", err)
		}
		allowed = []string{id.Workspace}
	}
	// An Enterprise Grid gives a member of several workspaces the same one as their own in all of them.
	if _, listed := audience.People[storage.Slack.Account(user)]; listed && through != "" {
		own = through
	}
	workspaces := slices.DeleteFunc([]string{through, own}, func(w string) bool { return w == "" })
	i := slices.IndexFunc(workspaces, func(w string) bool { return !slices.Contains(allowed, w) })
	if i >= 0 {
		l.Log.Info("refused a Slack user of another workspace; to answer them, add it under slack.workspaces", "user", user, "workspace", workspaces[i])
		return false, nil
	}
	return user != "" && len(workspaces) > 0, nil
}

func (l *Listener) answersIn(channel string) bool {
	channels := l.Audience().Channels
	return len(channels) == 0 || slices.Contains(channels, channel) || isDirect(channel)
}

func isDirect(channel string) bool { return strings.HasPrefix(channel, "D") }

// destinationOf names a direct conversation by its person, so that what they type and press there is one talk.
func destinationOf(channel string, from storage.Account) storage.Destination {
	if isDirect(channel) {
		return from.Direct()
	}
	return storage.Slack.Destination(channel)
}

func (l *Listener) command(ctx context.Context, c slack.SlashCommand) (ack, error) {
	admitted, err := l.admits(ctx, c.UserID, c.TeamID, "")
	if err != nil {
		return l.notStored(err)
	}
	if !admitted {
		return aside(notify.Outsider())
	}
	if !l.answersIn(c.ChannelID) {
		return aside(notify.NotHere())
	}
	from := storage.Slack.Account(c.UserID)
	in := storage.Incoming{
		Key: keyOf(c.TriggerID, c.ResponseURL, c.UserID, c.Text), From: from, Text: plain(c.Text),
		Place: storage.Place{Destination: destinationOf(c.ChannelID, from), Only: from, Handle: c.ResponseURL},
	}
	words := commands.Words(in.Text)
	if len(words) == 1 && strings.EqualFold(words[0], "request") {
		in.Words = []string{"help", "request"}
		l.openForm(ctx, c.TriggerID, words, in)
		return nil, nil
	}
	if err := l.Receive(ctx, in); err != nil {
		return l.notStored(err)
	}
	return nil, nil
}

// notStored asks a command's author to send it again, since Slack does not.
func (l *Listener) notStored(err error) (ack, error) {
	l.Log.Error("a Slack command could not be stored", "error", err)
	return aside(notify.NotStored())
}

// aside is a line of the bot's own words, for the one who typed a command.
func aside(m prose.Message) (ack, error) {
	return json.Marshal(slack.WebhookMessage{ResponseType: slack.ResponseTypeEphemeral, Text: prose.Plain{}.Line(m.Headline())})
}

func (l *Listener) interaction(ctx context.Context, c slack.InteractionCallback) (ack, error) {
	admitted, err := l.admits(ctx, c.User.ID, c.Team.ID, c.User.TeamID)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Type == slack.InteractionTypeViewSubmission && admitted:
		return l.submission(ctx, c)
	case c.Type == slack.InteractionTypeBlockActions && len(c.ActionCallback.BlockActions) > 0:
		return nil, l.click(ctx, c, c.ActionCallback.BlockActions[0], admitted)
	default:
		return nil, nil
	}
}

// click stores a button's command as that of whoever pressed it, so that it passes the same checks.
func (l *Listener) click(ctx context.Context, c slack.InteractionCallback, button *slack.BlockAction, admitted bool) error {
	channel := cmp.Or(c.Container.ChannelID, c.Channel.ID)
	action, ours := out.Pressed(button)
	if !ours || !l.answersIn(channel) {
		return nil
	}
	from := storage.Slack.Account(c.User.ID)
	place := storage.Place{
		Destination: destinationOf(channel, from),
		Thread:      out.MessageID(channel, c.Container.ThreadTs),
		Only:        from,
		Handle:      c.ResponseURL,
	}
	in := storage.Incoming{Key: keyOf(c.TriggerID, button.ActionTs, c.User.ID, button.Value), From: from, Words: action.Words, Place: place}
	// The first message of a thread is read in the channel.
	if c.Container.ThreadTs == c.Container.MessageTs {
		in.Place.Thread = ""
	}
	if !admitted {
		return l.Tell(ctx, in.Place, in.Key, notify.Outsider())
	}
	if action.Kind != prose.Fill {
		return l.Receive(ctx, in)
	}
	in.Words = append(slices.Clone(in.Words), "--preview")
	l.openForm(ctx, c.TriggerID, action.Words, in)
	return nil
}

func (l *Listener) submission(ctx context.Context, c slack.InteractionCallback) (ack, error) {
	s := out.Submitted(c.View)
	from := storage.Slack.Account(c.User.ID)
	in := storage.Incoming{Key: "form/" + c.View.ID, From: from, Words: s.Words, Place: storage.Place{Destination: from.Direct()}}
	if s.Handle != "" {
		in.Key = s.Handle
		in.Place.Only = from
		in.Place.Handle = s.Handle
	}
	if len(s.Words) > 0 {
		if err := l.Receive(ctx, in); err != nil {
			return nil, err
		}
	}
	if s.Response == nil {
		return nil, nil
	}
	return json.Marshal(s.Response)
}

// openForm cannot wait for a job, as its trigger would expire. If it fails, the other command is answered instead.
func (l *Listener) openForm(ctx context.Context, trigger string, words []string, otherwise storage.Incoming) {
	const patience = 15 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	go func() {
		defer cancel()
		if err := l.Chat.OpenForm(ctx, trigger, words); err != nil {
			receiveErr := l.Receive(ctx, otherwise)
			l.Log.Warn("the request form could not be opened", "error", errors.Join(err, receiveErr))
		}
	}()
}

// keyOf names a command or a click, which has no id of its own. A replay of it gets the same key.
func keyOf(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

var (
	wrapped   = regexp.MustCompile(`<([^<>|]*)(?:\|([^<>]*))?>`)
	unescaper = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// plain gives back what was typed, from what Slack made of its links and mentions.
func plain(text string) string {
	return unescaper.Replace(wrapped.ReplaceAllStringFunc(text, func(match string) string {
		m := wrapped.FindStringSubmatch(match)
		target, label := m[1], m[2]
		switch {
		case strings.HasPrefix(target, "!"):
			return cmp.Or(label, "@"+target[1:])
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
			return target[:1] + cmp.Or(label, target[1:])
		case label != "" && label == target:
			return label
		case !strings.Contains(target, ":"):
			return match
		case label == "" || strings.HasSuffix(strings.TrimSuffix(target, "/"), label):
			return cmp.Or(label, target)
		default:
			return label + " (" + target + ")"
		}
	}))
}
