package commands

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

func TestOnlyAnOwnerIsToldTheValueOfAConflictingRequest(t *testing.T) {
	earlier := []notify.Conflict{{Kind: notify.DefeatedBy, With: 1, Change: quota.Change{Kind: quota.PoolCap, Scope: "ml/cpu", New: 77}}}
	for pattern, want := range map[string]bool{"ml/*": true, "web/*": false} {
		seen := conflictsSeenBy(platform.Viewer{Owns: []string{pattern}}, earlier)
		text := prose.Plain{}.Render(notify.Conflicts(seen))
		if !strings.Contains(text, "R1") || strings.Contains(text, "77") != want {
			t.Errorf("an owner of %s is told: %s", pattern, text)
		}
	}
}
