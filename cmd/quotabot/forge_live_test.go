//go:build live

package main

import (
	"fmt"
	"testing"

	"github.com/quotabot/quotabot/fixtures/forgelab"
)

// TestLiveWebhooks has the whole program hear of a merge from the server's own signed webhook.
func TestLiveWebhooks(t *testing.T) {
	for settings, create := range map[string]func(*testing.T) *forgelab.Repository{"kind: gitea, url": forgelab.OnGitea, "kind: github, api_url": forgelab.OnEmulate} {
		t.Run(settings, func(t *testing.T) {
			r, s := create(t), newScene(t, "", "", newMatrix(t, homeserver{}))
			r.Push(forgelab.Main, "tools.yaml", s.onForge(fmt.Sprintf("%s: %q, token: %q", settings, r.URL, r.BotToken), r.Name, ""))
			r.Hook(s.start().hookURL(), hookSecret)
			requestToLive(s, func() { r.End(1, true) })
		})
	}
}
