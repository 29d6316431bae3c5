package commands_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/rig"
)

func TestGitTakesAPatchWhateverItsLineEnds(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("it takes git")
	}
	for _, eol := range []string{"\n", "\r\n"} {
		r := rig.New(t)
		git := func(args ...string) string {
			command := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=Ana", "-c", "user.email=ana@example.org"}, args...)...) //nolint:gosec // the test's own words
			command.Dir = r.Path("ci")
			command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
			out, err := command.CombinedOutput()
			if err != nil {
				t.Fatalf("git %s with %q: %v\n%s", args[0], eol, err, out)
			}
			return string(out)
		}
		before := strings.ReplaceAll(poolEntries(3), "\n", eol)
		r.Must(os.WriteFile(r.Path(pools), []byte(before), 0o600))
		git("init")
		git("add", ".")
		git("commit", "-m", "Start")
		r.Say("ana", `request N2_CPUS caps=safe "für Zoë"`)
		r.Say("ben", "approve R1")
		for _, verb := range []string{"apply", "am"} {
			git("checkout", ".")
			git(verb, r.Path("patches/R1.patch"))
			if got := r.Read(pools); got != strings.ReplaceAll(before, "1000", "24") {
				t.Errorf("git %s gives %q", verb, got)
			}
		}
		r.Has(git("log", "-1", "--format=%an|%as|%s|%b"), "quotabot|2026-03-02|Lower ", "|This is to", "für Zoë", "Quotabot-Request: R1 revision 1")
	}
}
