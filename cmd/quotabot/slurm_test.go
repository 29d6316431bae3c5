package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/slurmdump"
)

// withClients leaves only some scripts on the PATH, and no kubeconfig.
func withClients(t *testing.T, scripts map[string]string) {
	t.Helper()
	bin := t.TempDir()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700)) //nolint:gosec // it has to run
	}
	t.Setenv("PATH", bin)
	t.Setenv("KUBECONFIG", filepath.Join(bin, "none"))
}

func TestALoginNodeNeedsNoFlag(t *testing.T) {
	saved := t.TempDir()
	slurmdump.Write(t, saved, slurmdump.Recorded(t, "parent-account-cores", "Power=", "Command=/home/secret.sh\n   Comment=one\nmore secrets", "ClusterName             =", "Type = accounting_storage/slurmdbd\nClusterName ="))
	scontrol := `for word; do [ -f ` + saved + `/scontrol-$word.txt ] && cat ` + saved + `/scontrol-$word.txt; done; true`
	says := func(scripts map[string]string, args ...string) string {
		withClients(t, scripts)
		var out bytes.Buffer
		run(t.Context(), args, streams{strings.NewReader(""), &out, &out})
		return out.String()
	}
	folder := filepath.Join(t.TempDir(), "saved")
	for _, c := range []struct{ got, want string }{
		{says(map[string]string{"scontrol": scontrol}, "why", "3"), "the account science, which physics is part of, may have 24 cores"},
		{says(map[string]string{"scontrol": scontrol}, "why", "ana"), "sacctmgr is not installed"},
		{says(map[string]string{"scontrol": scontrol, "condor_q": ""}, "why", "3"), "say which you mean with --slurm or --htcondor"},
		{says(map[string]string{"scontrol": "echo Unable to contact slurm controller >&2; false"}, "why", "3"), `Unable to contact slurm controller; "scontrol ping"`},
		{says(nil, "why", "3", "--slurm"), "scontrol is not installed"},
		{says(map[string]string{"scontrol": scontrol}, "snapshot", folder), "Saved"},
		{says(nil, "why", "3", "--from", folder), "may have 24 cores"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("%q is missing from:\n%s", c.want, c.got)
		}
	}
	jobs, err := os.ReadFile(filepath.Join(folder, "scontrol-job.txt"))
	if err != nil || bytes.Contains(jobs, []byte("secret")) {
		t.Errorf("the snapshot has a command, or: %v", err)
	}
}
