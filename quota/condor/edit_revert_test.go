package condor

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

func TestSettingsAndTheirReverseLeaveTheFileAsItWas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded test data
	lines := []string{
		"# Ours.\n", "\n", "BASE = 4\n", "A_LIMIT = $(BASE)\n", "START = KeyboardIdle > 60\n", "DAEMON_LIST = MASTER, \\\n  NEGOTIATOR\n",
		"if defined X\n  DEFRAG_INTERVAL = 300\nendif\n", "use ROLE : Execute\n",
	}
	all := []quota.Change{
		{Name: "A_LIMIT", From: "4", To: "7"},
		{Name: "START", From: "KeyboardIdle > 60", To: gatePrefix + "true)"},
		{Name: "DAEMON_LIST", From: "MASTER, NEGOTIATOR", To: "$(DAEMON_LIST) DEFRAG"},
		{Name: "DEFRAG_INTERVAL", From: "600", To: "60"},
		{Name: "GROUP_ACCEPT_SURPLUS_a", To: "true"},
	}
	for range 500 {
		var text string
		for _, i := range random.Perm(len(lines))[:1+random.IntN(len(lines))] {
			text += lines[i]
		}
		text = strings.ReplaceAll(text, "\n", []string{"\n", "\r\n"}[random.IntN(2)])
		var changes, reverse []quota.Change
		for _, i := range random.Perm(len(all))[:1+random.IntN(len(all))] {
			changes = append(changes, all[i])
			reverse = append(reverse, all[i].Reversed())
		}
		file, _ := patch.OpenPlain([]byte(text))
		edits, err := EditConfig(file, changes)
		if err != nil {
			t.Fatal(err)
		}
		for round, want := range []int{len(changes), 0} {
			undone, err := RevertConfig(file, reverse, edits)
			if err != nil || len(undone) != want || string(file.Text()) != text {
				t.Fatalf("round %d of %v: %v, %v\ngot  %q\nwant %q", round, changes, undone, err, file.Text(), text)
			}
		}
	}
}

func TestARevertOverwritesNoThirdSetting(t *testing.T) {
	for _, old := range []string{"", "4"} {
		file, _ := patch.OpenPlain([]byte("A_LIMIT = 9\n"))
		_, err := RevertConfig(file, []quota.Change{{Name: "A_LIMIT", From: "7", To: old}}, []patch.Edit{{Name: "A_LIMIT", Old: old, New: "7"}})
		if obstacle, is := errors.AsType[*patch.UnpatchableError](err); !is || obstacle.InFile != "9" {
			t.Errorf("from %q: got %v", old, err)
		}
	}
}
