package main

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

var update = flag.Bool("update", false, "rewrite the golden transcripts")

func TestMain(m *testing.M) {
	testscript.Main(withToken{m}, map[string]func(){"quotabot": main})
}

// withToken sets the token for the tests, and not for the program that a transcript runs.
type withToken struct{ *testing.M }

func (m withToken) Run() int {
	// No test may find the cluster of whoever runs it.
	if errors.Join(os.Setenv("EVENTS_TOKEN", "example: #token"), os.Setenv("KUBECONFIG", os.DevNull), os.Unsetenv("KUBERNETES_SERVICE_HOST")) != nil {
		return 1
	}
	return m.M.Run()
}

// TestTranscripts runs the real program, and holds what it says against testdata/*.txtar.
func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("COLUMNS", "110")
		env.Setenv("KUBECONFIG", os.DevNull)
		clusters, err := fs.Sub(fixtures.Clusters, "kubernetes")
		if err != nil {
			return err
		}
		return os.CopyFS(filepath.Join(env.WorkDir, "dumps"), clusters)
	}})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// quotabot runs the program, which must succeed, and returns what it printed.
func quotabot(t *testing.T, input string, args ...string) string {
	t.Helper()
	var out, problems bytes.Buffer
	if code := run(t.Context(), args, streams{strings.NewReader(input), &out, &problems}); code != 0 {
		t.Fatalf("quotabot %s: exit %d: %s", strings.Join(args, " "), code, &problems)
	}
	return out.String()
}

// fromChat runs a command as someone else than this process's user, who must not be both requester and reviewer.
func fromChat(t *testing.T, config string, person storage.Person, words ...string) string {
	t.Helper()
	a, err := openApp(t.Context(), config, streams{out: io.Discard, err: io.Discard}, nil)
	must(t, err)
	defer func() { must(t, a.close()) }()
	reply, err := a.bot.Desk.Run(t.Context(), commands.Call{Person: person, Words: words})
	must(t, err)
	return prose.Plain{}.Render(reply.Message)
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	settings := []string{"-C", dir, "-c", "user.name=Example", "-c", "user.email=example@example.org", "-c", "commit.gpgsign=false"}
	out, err := exec.CommandContext(t.Context(), "git", slices.Concat(settings, args)...).CombinedOutput() //nolint:gosec // the test's own arguments
	if err != nil {
		t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestGitTakesEveryKindOfPatch(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	quotabot(t, "", "demo", "--dir", dir)
	// As Windows saves it, with no final line end.
	manifest := filepath.Join(dir, "deploy", "team-example.yaml")
	text, err := os.ReadFile(manifest)
	must(t, err)
	must(t, os.WriteFile(manifest, append([]byte("\ufeff"), bytes.ReplaceAll(bytes.TrimSpace(text), []byte("\n"), []byte("\r\n"))...), 0o600))
	git(t, dir, "init", "-q")
	git(t, dir, "add", "ci", "deploy")
	git(t, dir, "commit", "-qm", "Start")
	quotabot(t, "request big-job memory=20Gi 'because --- a/x diff --git a/x b/x "+strings.Repeat("--- ", 40)+"'\nas ben\napprove R2\napprove R5\n", "demo", "--dir", dir)

	git(t, dir, "am", "patches/R1.patch", "patches/R2.patch", "patches/R3.patch")
	git(t, dir, "apply", "patches/R5.patch")
	if log := git(t, dir, "log", "-1", "--format=%s%n%(trailers)"); !strings.HasPrefix(log, "maintain-kubeusers: raise the memory quota of tool-example\nBug: T100003\n") {
		t.Errorf("the commit is:\n%s", log)
	}
	after := quotabot(t, "audit\nrequests all\n", "demo", "--dir", dir)
	for _, want := range []string{"No cap is above its ceiling", "have the values of R1", "have the values of R2", "R3 is merged.", "R5 is merged. That does not make it live"} {
		if !strings.Contains(after, want) {
			t.Errorf("%q is missing from:\n%s", want, after)
		}
	}
}
