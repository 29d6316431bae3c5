package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var demoEcho = regexp.MustCompile(`(?m)^\w+> .*\n`)

// demoReplies types lines into a demo that has played, and returns the reply to each, on one line.
func demoReplies(t *testing.T, dir string, lines ...string) []string {
	t.Helper()
	out := quotabot(t, strings.Join(lines, "\n"), "demo", "--dir", dir)
	replies := demoEcho.Split(out, -1)[1:]
	if len(replies) != len(lines) {
		t.Fatalf("%d lines got %d replies:\n%s", len(lines), len(replies), out)
	}
	for i, reply := range replies {
		replies[i] = strings.Join(strings.Fields(reply), " ")
	}
	return replies
}

func TestTheDemoIsAFirstMinute(t *testing.T) {
	t.Setenv("COLUMNS", "80") // a narrow terminal has more margins, which count as words
	dir := t.TempDir()
	out := quotabot(t, "", "demo", "--dir", dir)
	words := len(strings.Fields(out))
	if words > 700 {
		t.Errorf("the demo has %d words, which is over 700:\n%s", words, out)
	}
	for _, want := range []string{"no worker has the 12 GiB", "would start now", "PREEMPTIBLE_NVIDIA_V100_GPUS", "lower maxCapacity", "R1 is approved", "+      maxCapacity: 204"} {
		if !strings.Contains(out, want) {
			t.Errorf("%q is missing from:\n%s", want, out)
		}
	}
	if strings.Contains(out, "\x1b") {
		t.Errorf("output that goes to no terminal has colours: %q", out)
	}

	_, ending, _ := strings.Cut(out, "Try:\n")
	things := strings.Split(strings.TrimSpace(ending), "\n")
	answers := []string{"team-example uses 75%", "SubmitterPrio", "ml/gpu-4-standard", "160 CPUS", "total=32Gi for=2d"}
	if len(things) != len(answers) {
		t.Fatalf("the demo ends with %q, and not with five things to try", things)
	}
	for i, reply := range demoReplies(t, dir, things...) {
		if !strings.Contains(reply, answers[i]) {
			t.Errorf("%q is missing from the reply to %q: %s", answers[i], things[i], reply)
		}
	}
}

func TestUntoldStoriesLeaveTheSameFolder(t *testing.T) {
	state := func(args ...string) []string {
		dir := t.TempDir()
		quotabot(t, "", append([]string{"demo", "--dir", dir}, args...)...)
		for _, file := range []string{"big-job.png", "patches/R1.patch", "patches/R3.patch", "patches/R4.patch"} {
			_, err := os.Stat(filepath.Join(dir, file))
			must(t, err)
		}
		return demoReplies(t, dir, "as ben", "requests all", "status ci", "why import")
	}
	if diff := cmp.Diff(state(), state("--story", "drain")); diff != "" {
		t.Error(diff)
	}
}

func TestTheDemoSaysWhyItCannotTellAStory(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "quotabot.yaml"), nil, 0o600))
	var problems bytes.Buffer
	code := run(t.Context(), []string{"demo", "--dir", dir, "--story", "gpu"}, streams{strings.NewReader(""), &problems, &problems})
	if code != 1 || !strings.Contains(problems.String(), `no story "gpu"; choose job, cloud,`) {
		t.Errorf("exit %d: %s", code, &problems)
	}
}

func TestTheDemosOwnWordsSwallowNoSentence(t *testing.T) {
	dir := t.TempDir()
	quotabot(t, "", "demo", "--dir", dir)
	sentences := []string{
		"wait, don't send it", "wait don't send it", "wait", "wait a second", "wait 8 GB is enough", "wait 5 minutes and tell me",
		"as I said, 8 GB", "as usual", "as ben said, 8 GB", "deploy is stuck", "deploy R1 failed", "exit code 137", "quit it",
	}
	fromTheStage := regexp.MustCompile(`^# |length of time|as in "(as|deploy) `)
	for i, reply := range demoReplies(t, dir, sentences...) {
		if fromTheStage.MatchString(reply) {
			t.Errorf("%q got: %s", sentences[i], reply)
		}
	}

	lines := []string{"as Ben", "wait 20m", "wait 1 hour 10 min", "wait 2 months", "deploy R9", "deploy r1"}
	wants := []string{"You are now ben", "09:42", "10:52", "in days", `as in "deploy R1"`, "merges and deploys R1"}
	for i, reply := range demoReplies(t, dir, lines...) {
		if !strings.Contains(reply, wants[i]) {
			t.Errorf("%q is missing from the reply to %q: %s", wants[i], lines[i], reply)
		}
	}
}
