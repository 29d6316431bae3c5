package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/slackfake"
	"github.com/quotabot/quotabot/storage"
)

// slackChat is a fake workspace in which the app has just the scopes of its manifest.
type slackChat struct {
	*slackfake.Workspace
	t      *testing.T
	socket bool
	appURL string
	asSeen map[string]slackfake.Message // by id and number of edits
}

func manifestScopes(t *testing.T) []string {
	t.Helper()
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `yaml:"oauth_config"`
	}
	text, err := os.ReadFile("../../docs/slack-manifest.yaml")
	must(t, err)
	must(t, yaml.Unmarshal(text, &manifest))
	return manifest.OAuth.Scopes.Bot
}

func channel(room string) string { return "C01" + strings.ToUpper(room) }

func newSlack(t *testing.T, socket bool, without ...string) *slackChat {
	t.Helper()
	scopes := slices.DeleteFunc(manifestScopes(t), func(scope string) bool { return slices.Contains(without, scope) })
	c := &slackChat{t: t, socket: socket, asSeen: map[string]slackfake.Message{}}
	c.Workspace = slackfake.New(scopes, channel(ops), channel(team), channel(help), channel(elsewhere))
	t.Cleanup(func() {
		if c.Close(); len(c.Refusals()) > 0 {
			t.Errorf("Slack refused: %q", c.Refusals())
		}
	})
	return c
}

func (*slackChat) name() storage.ChatName  { return storage.Slack }
func (*slackChat) id(person string) string { return "U01" + strings.ToUpper(person) }

func (*slackChat) destination(room string) storage.Destination {
	return storage.Slack.Destination(channel(room))
}

func (c *slackChat) gateway() (*flaky.Gateway, string) { return c.Gateway, "chat.postMessage" }

func (c *slackChat) settings() string {
	transport := "signing_secret: " + slackfake.SigningSecret
	if c.socket {
		transport = "app_token: " + slackfake.AppToken
	}
	return fmt.Sprintf("slack: {bot_token: %s, %s, api_url: %q, channels: [%s]}", slackfake.BotToken, transport, c.APIURL, channel(help))
}

func (c *slackChat) connect(s *server) {
	if c.socket {
		s.await("connected to Slack")
	} else {
		c.appURL = strings.TrimSuffix(s.url, "/v1/events")
		c.SetAppURL(c.appURL)
	}
}

// deliver sends again what a slow machine could not store in time, as Slack or the person would.
func (c *slackChat) deliver(p slackfake.Payload) string {
	c.t.Helper()
	ack, err := c.Deliver(p)
	for try := 0; try < 3 && (err != nil || strings.Contains(string(ack), "send it again")); try++ {
		ack, err = c.Deliver(p)
	}
	must(c.t, err)
	return string(ack)
}

func (c *slackChat) say(person, room, thread, text string, how manner) string {
	e := slackfake.Event{User: c.id(person), Channel: channel(room), Thread: thread, Text: "<@" + slackfake.Bot + "> " + slackfake.Escaped(text)}
	switch how {
	case byABot:
		e.BotID = "B01OTHER"
	case asAnEdit:
		e.Edited = &slackfake.Edit{User: e.User}
	case asAQuote:
		e.Text = "&gt; " + e.Text + "\nis what you would type"
	case unnamed:
		e.Text = slackfake.Escaped(text)
	case toTheBot:
	}
	return c.write(e)
}

func (c *slackChat) write(e slackfake.Event) string {
	events, id := c.Typed(e)
	for _, p := range events {
		c.deliver(p)
	}
	return id
}

func (c *slackChat) click(person string, m seen, label string) {
	c.t.Helper()
	p, found := c.Click(slackfake.Team, c.id(person), c.asSeen[fmt.Sprint(m.ID, m.Edits)], label)
	if !found {
		c.t.Fatalf("there is no button %q on:\n%s", label, m.Text)
	}
	c.deliver(p)
}

// approveLabels are what the button that approves may say.
var approveLabels = []string{"Approve", "Accept", "Confirm"}

func (c *slackChat) approve(person, _ string, m seen) {
	buttons := c.asSeen[fmt.Sprint(m.ID, m.Edits)].Buttons()
	i := slices.IndexFunc(approveLabels, func(label string) bool { return slices.Contains(buttons, label) })
	c.click(person, m, approveLabels[max(i, 0)])
}

// read takes a room, or the name of the person whose direct messages are meant.
func (c *slackChat) read(room string) []seen {
	var all []seen
	for _, m := range append(c.Messages(channel(room)), c.Messages(slackfake.Direct(c.id(room)))...) {
		c.asSeen[fmt.Sprint(m.TS, m.Edits)] = m
		s := seen{ID: m.TS, Thread: m.Thread, Text: slackfake.Read(m.Blocks), Edits: m.Edits, Loud: m.Thread == "" && m.Only == ""}
		if m.Only != "" && s.Thread == "" {
			s.Thread = "only " + m.Only
		}
		s.Approvable = slices.ContainsFunc(m.Buttons(), func(label string) bool { return slices.Contains(approveLabels, label) })
		for _, id := range m.Pings {
			s.Pinged = append(s.Pinged, strings.ToLower(strings.TrimPrefix(id, "U01")))
		}
		for _, b := range slackfake.All(m.Blocks) {
			switch b.Type {
			case "image":
				s.Picture, s.Alt = c.File(b.File.ID), b.Alt
			case "mrkdwn":
				s.Markup = append(s.Markup, b.Words())
			}
		}
		if m.Markdown && m.Only == "" {
			s.Markup = append(s.Markup, m.Fallback)
		}
		all = append(all, s)
	}
	return all
}

func TestSlackOverHTTPKeepsTheContract(t *testing.T) {
	t.Parallel()
	contract(t, "", func(t *testing.T) chat { return newSlack(t, false) })
}

func TestSlackInSocketModeKeepsTheContract(t *testing.T) {
	t.Parallel()
	contract(t, "", func(t *testing.T) chat { return newSlack(t, true) })
}
