package forge

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/notify"
)

func TestGitItselfMovesABranchOnlyFromWhereItWasSeen(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	command := func(args ...string) *exec.Cmd {
		settings := []string{"-C", dir, "-c", "user.name=ana", "-c", "user.email=ana@example.org"}
		c := exec.CommandContext(t.Context(), "git", append(settings, args...)...) //nolint:gosec // the test's own words
		c.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		return c
	}
	git := func(args ...string) string {
		t.Helper()
		out, err := command(args...).Output()
		if err != nil {
			t.Fatalf("git %q: %v", args, err)
		}
		return strings.TrimSpace(string(out))
	}
	git("init", "--bare", "--initial-branch=main")
	tree := git("mktree")
	old, theirs, remade := git("commit-tree", "-m", "old", tree), git("commit-tree", "-m", "theirs", tree), git("commit-tree", "-m", "remade", tree)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		receive := command("receive-pack", "--stateless-rpc", ".")
		receive.Stdin = r.Body
		report, err := receive.Output()
		if err != nil {
			t.Error(err)
		}
		_, _ = w.Write(report)
	}))
	defer server.Close()

	for head, want := range map[string]string{old: remade, theirs: theirs} {
		git("update-ref", "refs/heads/bot/r1", head)
		git("update-ref", "refs/heads/bot/spare", remade)
		site := Git{Client: server.Client(), URL: server.URL}
		moved, err := site.move(t.Context(), notify.Move{Branch: "bot/r1", Spare: "bot/spare", From: old, To: remade})
		if err != nil || moved != (want == remade) {
			t.Errorf("from %s: got %v, %v", head, moved, err)
		}
		if got := git("for-each-ref", "--format=%(refname) %(objectname)"); got != "refs/heads/bot/r1 "+want {
			t.Errorf("from %s, the branches are %q", head, got)
		}
	}
}
