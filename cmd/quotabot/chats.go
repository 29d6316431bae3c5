package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

// In the chats' settings, a secret that is a pointer is nil where its key is left out.

type slackConfig struct {
	BotToken      string   `yaml:"bot_token"`
	SigningSecret *string  `yaml:"signing_secret"`
	AppToken      *string  `yaml:"app_token"`
	APIURL        string   `yaml:"api_url"`
	Command       string   `yaml:"command"`
	Workspaces    []string `yaml:"workspaces"`
	Channels      []string `yaml:"channels"`
}

type matrixConfig struct {
	Homeserver  string   `yaml:"homeserver"`
	AccessToken string   `yaml:"access_token"`
	Rooms       []string `yaml:"rooms"`
	Keys        string   `yaml:"keys"`
	RecoveryKey *string  `yaml:"recovery_key"`
}

var (
	slackID      = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
	slashCommand = regexp.MustCompile(`^/[\w-]+$`)
	matrixUser   = regexp.MustCompile(`^@[^\s:]+:\S+$`)
	matrixRoom   = regexp.MustCompile(`^(?:![^\s]+|#[^\s:]+:\S+)$`)
)

func checkChannel(id string) error {
	if !slackID.MatchString(id) {
		return fmt.Errorf("%q is not a Slack channel's id; copy that, like C01OPS, from the foot of the channel's details", id)
	}
	return nil
}

func checkRoom(name string) error {
	if !matrixRoom.MatchString(name) {
		return fmt.Errorf(`%q is not a Matrix room; write its address or id in quotes, like "#ops:example.org" or "!AbCd:example.org"`, name)
	}
	return nil
}

func checkURL(key, text string) error {
	if u, err := url.Parse(text); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return fmt.Errorf("%s must be a URL that starts with https://", key)
	}
	return nil
}

func checkEach(values []string, check func(string) error) error {
	for _, value := range values {
		if err := check(value); err != nil {
			return err
		}
	}
	return nil
}

// checkChats leaves the secrets to checkSecrets, as most commands do without them.
func (c config) checkChats() error {
	if s := c.Slack; s != nil {
		err := cmp.Or(checkEach(s.Channels, checkChannel), checkURL("api_url", cmp.Or(s.APIURL, "https://slack.com")))
		if i := slices.IndexFunc(s.Workspaces, func(id string) bool { return !slackID.MatchString(id) }); i >= 0 {
			err = fmt.Errorf(`%q is not a workspace's id; write that, like T01EXAMPLE, or leave workspaces out for the app's own`, s.Workspaces[i])
		} else if s.Command != "" && !slashCommand.MatchString(s.Command) {
			err = fmt.Errorf("the command %q must be one word after a slash, like /quota", s.Command)
		}
		if err != nil {
			return fmt.Errorf("slack: %w", err)
		}
	}
	if m := c.Matrix; m != nil {
		if err := cmp.Or(checkURL("homeserver", m.Homeserver), checkEach(m.Rooms, checkRoom)); err != nil {
			return fmt.Errorf("matrix: %w", err)
		}
	}
	return nil
}

// checkSecrets refuses an empty one, which is mostly an environment variable that is not set.
func (c config) checkSecrets() error {
	var problems []error
	need := func(key string, secret *string) {
		if secret != nil && strings.TrimSpace(*secret) == "" {
			problems = append(problems, fmt.Errorf("%s is empty; set it, or the environment variable that it names", key))
		}
	}
	// A bot that has a chat, or a source that it reads by itself, is of use without events.
	live := slices.ContainsFunc(c.Sources, func(s sourceConfig) bool {
		return s.Kubernetes != nil || s.HTCondor != nil || s.Taskcluster != nil || s.Google != nil || s.PubSub != nil
	})
	if c.EventsToken != nil && *c.EventsToken == "" || c.EventsToken == nil && c.Slack == nil && c.Matrix == nil && !live {
		problems = append(problems, errors.New("events_token is empty, so no sender could be told from a stranger; set it, or the environment variable that it names"))
	}
	need("metrics_token", c.MetricsToken)
	if s := c.Slack; s != nil {
		need("slack.bot_token", &s.BotToken)
		need("slack.signing_secret", s.SigningSecret)
		need("slack.app_token", s.AppToken)
		if s.SigningSecret == nil && s.AppToken == nil {
			problems = append(problems, errors.New("slack.signing_secret and slack.app_token are both empty; set app_token for Socket Mode, or signing_secret for HTTP"))
		}
	}
	if m := c.Matrix; m != nil {
		need("matrix.access_token", &m.AccessToken)
		need("matrix.recovery_key", m.RecoveryKey)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Forges)) {
		f := c.Forges[name]
		if need("forges."+string(name)+".webhook_secret", f.WebhookSecret); f.App == nil {
			need("forges."+string(name)+".token", &f.Token)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Trackers)) {
		if t := c.Trackers[name]; t.Forge == "" {
			need("trackers."+string(name)+".token", &t.Token)
		}
	}
	return errors.Join(problems...)
}

// secret is empty where its key is left out.
func secret(value *string) string {
	if value == nil {
		return ""
	}
	return strings.TrimSpace(*value)
}

func (c config) has(chat storage.ChatName) bool {
	return chat == storage.Slack && c.Slack != nil || chat == storage.Matrix && c.Matrix != nil
}

// destinations checks a list of alerts. The terminal stands in for a chat that is not set up, and for an empty list.
func (c config) destinations(alerts []storage.Destination) ([]storage.Destination, error) {
	var usable []storage.Destination
	for _, d := range alerts {
		var err error
		switch d.Chat() {
		case storage.Slack:
			err = checkChannel(d.ID())
		case storage.Matrix:
			err = checkRoom(d.ID())
		default:
			if d != terminal.Destination {
				err = fmt.Errorf(`%q names no chat; write it like "slack:C01OPS", "matrix:#ops:example.org" or "terminal"`, d)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("alerts: %w", err)
		} else if !c.has(d.Chat()) {
			d = terminal.Destination
		}
		usable = append(usable, d)
	}
	if len(usable) == 0 {
		usable = append(usable, terminal.Destination)
	}
	return commands.Union(usable), nil
}

// places lists a chat's channels or rooms that alerts go to, and then some more.
func (c config) places(chat storage.ChatName, more ...string) []string {
	var all []storage.Destination
	for _, s := range c.Sources {
		all = append(all, s.Alerts...)
		for _, route := range s.Routes {
			all = append(all, route.Alerts...)
		}
	}
	for _, id := range more {
		all = append(all, chat.Destination(id))
	}
	var ids []string
	for _, d := range commands.Union(all) {
		if d.Chat() == chat {
			ids = append(ids, d.ID())
		}
	}
	return ids
}

// unsetChats says which chats have alerts, but no settings.
func (c config) unsetChats() []string {
	var notes []string
	for _, chat := range []storage.ChatName{storage.Slack, storage.Matrix} {
		if !c.has(chat) && len(c.places(chat)) > 0 {
			notes = append(notes, fmt.Sprintf("alerts go to %s, but the configuration has no %q section, so serve prints them instead", chat, chat))
		}
	}
	return notes
}
