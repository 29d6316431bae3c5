package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"maunium.net/go/mautrix/event"

	"github.com/quotabot/quotabot/fixtures/slackfake"
	"github.com/quotabot/quotabot/notify/matrix"
)

// checks runs "quotabot check", which must exit so, say every part, and show no secret.
func (s *scene) checks(exit int, parts ...string) {
	s.t.Helper()
	var out bytes.Buffer
	if got := run(s.t.Context(), []string{"check", "--config", s.config()}, streams{nil, &out, &out}); got != exit || !hasAll(out.String(), parts) {
		s.t.Errorf("exit %d:\n%s\nwant %d and %q", got, &out, exit, parts)
	}
	for _, secret := range []string{slackfake.BotToken, slackfake.AppToken, slackfake.SigningSecret, "mistyped"} {
		if strings.Contains(out.String(), secret) {
			s.t.Errorf("%s is shown:\n%s", secret, &out)
		}
	}
}

func (s *scene) reconfigure(old, replacement string) {
	s.t.Helper()
	config, err := os.ReadFile(s.config())
	if must(s.t, err); !bytes.Contains(config, []byte(old)) {
		s.t.Fatalf("%q is not in:\n%s", old, config)
	}
	s.write("chat.yaml", strings.Replace(string(config), old, replacement, 1))
}

func TestCheckTriesSlack(t *testing.T) {
	t.Parallel()
	newScene(t, "", "", newSlack(t, true)).checks(0, "app_token opens Socket Mode", "the app is in the channel C01OPS", "the app is in the channel C01HELP",
		"the token has every scope: "+strings.Join(manifestScopes(t), ", ")+"\n", "Nothing failed")

	c := newSlack(t, true, "chat:write", "files:write")
	s := newScene(t, "", "", c)
	c.SetMember(channel(ops), false)
	s.reconfigure("C01TEAM", "C01GONE")
	s.reconfigure(slackfake.AppToken, "xapp-mistyped")
	s.reconfigure(`cleo: {slack: "U01CLEO"}`, "cleo: {}")
	s.checks(1, "FAILED   Slack: app_token is refused", "connections:write", "FAILED   Slack: without chat:write", "warning  Slack: without files:write", "reinstall the app",
		"C01OPS cannot be used: not_in_channel: type /invite", "C01GONE cannot be used: channel_not_found", "the reviewer cleo is a stranger in slack", "4 of the checks failed")
	s.reconfigure(slackfake.BotToken, "xoxb-mistyped")
	s.checks(1, "bot_token is refused: invalid_auth: copy the Bot User OAuth Token")
	s.hasMessages(0, ops, help)
}

func TestCheckTriesMatrix(t *testing.T) {
	t.Parallel()
	checkMatrix(t, homeserver{})
}

func checkMatrix(t *testing.T, h homeserver) {
	t.Helper()
	c := newMatrix(t, h)
	s := newScene(t, "", "", c)
	s.checks(1, "access_token is that of "+c.id("bot"), "and serve will join it", "is not in the room "+string(c.rooms[team])+"; invite it")
	s.start().checks(0, "the bot may post in the room "+string(c.rooms[team]), "Nothing failed")
	s.stop()

	set := func(room string, kind event.Type, content string) {
		_, err := c.users["ben"].SendStateEvent(t.Context(), c.rooms[room], kind, "", json.RawMessage(content))
		must(t, err)
	}
	set(team, event.StatePowerLevels, `{"events_default": 50, "users": {"`+c.id("ben")+`": 100}}`)
	set(help, event.StateTombstone, `{"body": "moved", "replacement_room": "!new:localhost"}`)
	set(ops, event.StateEncryption, `{"algorithm": "m.megolm.v1.aes-sha2"}`)
	encryption := "build quotabot with -tags goolm"
	if matrix.Encrypts {
		encryption = "is not cross-signed"
	}
	s.reconfigure("rooms: [", `rooms: ["#nowhere:localhost", `)
	s.reconfigure(c.id("cleo"), "@celo:localhost")
	s.checks(1, "@celo:localhost (cleo) is in none of the bot's rooms", "give it power level 50", "name !new:localhost instead", "#nowhere:localhost cannot be found", encryption)
	s.reconfigure(c.users["bot"].AccessToken, "mistyped")
	s.checks(1, "access_token does not work", "log in as the bot again")
}
