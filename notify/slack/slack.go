// Package slack sends messages and forms to Slack.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input/replies"
	"github.com/quotabot/quotabot/storage"
)

// Options configure a Chat.
type Options struct {
	BotToken string
	AppToken string               // for Socket Mode
	APIURL   string               // the default is Slack's
	Command  string               // the app's slash command; the default is /quota
	People   func() notify.People // as they are now
	Log      *slog.Logger
}

// Chat is one installation of the app. It is safe for concurrent use.
type Chat struct {
	options Options
	api     *slack.Client
	http    *http.Client

	mu       sync.Mutex           // guards the rest
	identity *Identity            // nil until Slack has told it
	holds    map[string]time.Time // until when Slack wants no call, by what its rate limit counts
	uploads  map[digest]string    // file ids, so that an edit need not send its picture again

	searchesFailSince time.Time // zero if the last one worked
}

// New makes no call.
func New(o Options) *Chat {
	const patience = 10 * time.Second
	o.Command = cmp.Or(o.Command, "/quota")
	endpoint := strings.TrimSuffix(cmp.Or(o.APIURL, slack.APIURL), "/") + "/"
	guarded := replies.Guard(http.DefaultTransport, o.BotToken, o.AppToken)
	client := &http.Client{Timeout: patience, Transport: strictReplies{guarded, endpoint}}
	return &Chat{
		options: o, http: client, holds: map[string]time.Time{}, uploads: map[digest]string{},
		api: slack.New(o.BotToken, slack.OptionAPIURL(endpoint), slack.OptionAppLevelToken(o.AppToken), slack.OptionHTTPClient(client)),
	}
}

// API is the client that a listener opens its socket with.
func (c *Chat) API() *slack.Client { return c.api }

// Identity is whom the bot token stands for.
type Identity struct {
	Workspace, WorkspaceName string
	User, UserName           string
	scopes                   []string // nil if Slack did not say
}

// Identity asks Slack once.
func (c *Chat) Identity(ctx context.Context) (Identity, error) {
	c.mu.Lock()
	known := c.identity
	c.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	auth, err := c.api.AuthTestContext(ctx)
	if err != nil {
		return Identity{}, explained(err)
	}
	if auth.UserID == "" {
		return Identity{}, errors.New("the reply names no user")
	}
	id := Identity{Workspace: auth.TeamID, WorkspaceName: auth.Team, User: auth.UserID, UserName: auth.User}
	if granted := auth.Header.Get("X-OAuth-Scopes"); granted != "" {
		id.scopes = strings.Split(strings.ReplaceAll(granted, " ", ""), ",")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identity = &id
	return id, nil
}

// MessageID names a message. Its timestamp alone would not do, as a direct conversation's channel is not known ahead.
func MessageID(channel, timestamp string) storage.ChatID {
	if timestamp == "" {
		return ""
	}
	return storage.ChatID(channel + "/" + timestamp)
}

func splitID(id storage.ChatID) (channel, timestamp string) {
	channel, timestamp, _ = strings.Cut(string(id), "/")
	return channel, timestamp
}

// limited makes a call unless Slack has asked for a pause in those of its kind.
func (c *Chat) limited(kind string, call func() error) error {
	c.mu.Lock()
	wait := time.Until(c.holds[kind])
	c.mu.Unlock()
	if wait <= 0 {
		err := call()
		limit, is := errors.AsType[*slack.RateLimitedError](err)
		if !is {
			return explained(err)
		}
		wait = limit.RetryAfter
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds[kind] = time.Now().Add(wait)
	}
	return &storage.LaterError{After: wait, Cause: errors.New("the app is over Slack's rate limit")}
}

// refusal is the word that Slack gave for not doing something, or "" if it gave none, or has trouble of its own.
func refusal(err error) string {
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	if slices.Contains([]string{"internal_error", "fatal_error", "service_unavailable", "request_timeout", "ratelimited"}, response.Err) {
		return ""
	}
	return response.Err
}

// explained adds what to do about an error, and takes any URL out of it, since some are secrets.
func explained(err error) error {
	if transport, is := errors.AsType[*url.Error](err); is {
		return fmt.Errorf("no answer from Slack: %w", transport.Err)
	}
	response, _ := errors.AsType[slack.SlackErrorResponse](err)
	switch response.Err {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return fmt.Errorf("%w: copy the Bot User OAuth Token (xoxb-…) from the app's page, under OAuth & Permissions, to bot_token", err)
	case "missing_scope":
		return fmt.Errorf("%w: %s", err, addScope(cmp.Or(response.Needed, "that the manifest lists")))
	case "not_in_channel":
		return fmt.Errorf("%w: type /invite in the channel, and add the app", err)
	case "channel_not_found":
		return fmt.Errorf("%w: check the id at the foot of the channel's details; if it is private, type /invite there and add the app", err)
	case "messages_tab_disabled":
		return fmt.Errorf("%w: turn on the messages tab on the app's page, under App Home", err)
	case "is_archived":
		return fmt.Errorf("%w: unarchive the channel, or name another", err)
	default:
		return err
	}
}

func addScope(scope string) string {
	return "add the scope " + scope + " on the app's page, under OAuth & Permissions, and reinstall the app"
}
