package slack

import (
	"context"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
)

// scopes are all that the bot uses, each with what goes wrong without it.
var scopes = []struct {
	name    string
	outcome notify.Outcome
	without string
}{
	{"commands", notify.Broken, "the slash command does not work"},
	{"chat:write", notify.Broken, "the bot cannot post"},
	{"app_mentions:read", notify.Broken, "the bot does not hear mentions"},
	{"im:history", notify.Broken, "the bot does not hear direct messages"},
	{"files:write", notify.Doubted, "pictures are replaced by their description"},
	{"channels:history", notify.Doubted, "each message in a public channel's threads needs a mention, and a post there that times out may appear twice"},
	{"groups:history", notify.Doubted, "each message in a private channel's threads needs a mention, and a post there that times out may appear twice"},
}

// Check tries the tokens, the scopes and each channel. It posts nothing. The workspaces are those that are allowed,
// if the configuration lists any.
func (c *Chat) Check(ctx context.Context, workspaces, channels []string) []notify.Check {
	var checks notify.Checks
	id, err := c.Identity(ctx)
	switch {
	case err != nil && refusal(err) == "":
		checks.Add(notify.Broken, "bot_token could not be tried: %v; check the network, and api_url if it is set", err)
	case err != nil:
		checks.Add(notify.Broken, "bot_token is refused: %v", err)
	case strings.HasPrefix(c.options.BotToken, "xoxp-"):
		checks.Add(notify.Broken, "bot_token is the token of the person %s; use the Bot User OAuth Token (xoxb-…) instead", id.UserName)
	default:
		checks.Add(notify.Passed, "bot_token is that of @%s in the workspace %s (%s)", id.UserName, id.WorkspaceName, id.Workspace)
	}
	if c.options.AppToken != "" {
		checks = append(checks, c.checkAppToken(ctx)...)
	}
	if err != nil {
		return checks
	}
	if len(workspaces) > 0 && !slices.Contains(workspaces, id.Workspace) {
		checks.Add(notify.Doubted, "workspaces leaves out the app's own, so its members get no answer; add %s", id.Workspace)
	}
	checks = append(checks, checkScopes(id.scopes)...)
	for _, channel := range channels {
		_, err := c.api.GetConversationHistoryContext(ctx, &slack.GetConversationHistoryParameters{ChannelID: channel, Limit: 1})
		switch {
		case err == nil:
			checks.Add(notify.Passed, "the app is in the channel %s", channel)
		case refusal(err) == "missing_scope":
			checks.Add(notify.Doubted, "the channel %s cannot be tried without a history scope; see for yourself that the app is in it", channel)
		default:
			checks.Add(notify.Broken, "the channel %s cannot be used: %v", channel, explained(err))
		}
	}
	return checks
}

// SocketModeAdvice says how to get the token for Socket Mode.
const SocketModeAdvice = "on the app's page, turn on Socket Mode, and under Basic Information make an app-level token (xapp-…) with connections:write for app_token"

func (c *Chat) checkAppToken(ctx context.Context) (checks notify.Checks) {
	_, _, err := c.api.StartSocketModeContext(ctx)
	switch {
	case err == nil:
		checks.Add(notify.Passed, "app_token opens Socket Mode")
	case refusal(err) == "":
		checks.Add(notify.Broken, "app_token could not be tried: %v", explained(err))
	default:
		checks.Add(notify.Broken, "app_token is refused: %v: %s", err, SocketModeAdvice)
	}
	return checks
}

func checkScopes(granted []string) (checks notify.Checks) {
	if granted == nil {
		checks.Add(notify.Doubted, "Slack did not say which scopes the token has; compare them with the manifest on the app's page")
		return checks
	}
	var names []string
	for _, scope := range scopes {
		names = append(names, scope.name)
		if !slices.Contains(granted, scope.name) {
			checks.Add(scope.outcome, "without %s, %s; %s", scope.name, scope.without, addScope(scope.name))
		}
	}
	if len(checks) == 0 {
		checks.Add(notify.Passed, "the token has every scope: %s", strings.Join(names, ", "))
	}
	return checks
}
