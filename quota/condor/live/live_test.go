//go:build unix

package live_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/condor/live"
)

// clients are scripts that print the demo's pool, but for those that are given.
func clients(t *testing.T, own map[string]string) live.Options {
	t.Helper()
	dir := t.TempDir()
	if err := demo.Campus(demo.Start).Write(dir); err != nil {
		t.Fatal(err)
	}
	for name, script := range map[string]string{
		"condor_status":   `case "$*" in *-schedd*) echo one two -three;; *-any*) cat accounting.ads;; *) cat slots.ads;; esac`,
		"condor_q":        `case "$*" in *two*) echo "Can't find address" >&2; exit 1;; *) cat jobs.ads;; esac`,
		"condor_userprio": "exit 1", "condor_config_val": "cat config_val.txt; exit 1",
	} {
		if own[name] != "" {
			script = own[name]
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n"+script), 0o700); err != nil { //nolint:gosec // it must run
			t.Fatal(err)
		}
	}
	return live.Options{Bin: dir}
}

func TestAQueueThatCannotBeReadIsNamedAndHidesNoOther(t *testing.T) {
	pool, err := clients(t, nil).Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	troubles := strings.Join(pool.Troubles, "\n")
	if len(pool.Troubles) != 2 || !strings.Contains(troubles, "the queue of two could not be read (condor_q failed: Can't find address)") || !strings.Contains(troubles, `"-three"`) || !pool.QueueMissing {
		t.Errorf("its troubles are: %s", troubles)
	}
	if d := pool.Diagnose(condor.Question{Job: pool.Jobs(pool.Find("25.0")[0])[0]}); !d.Contest.Has(condor.BrokenRule) {
		t.Errorf("%+v", d.Blockers)
	}
}

func TestAPoolThatCannotBeRead(t *testing.T) {
	hanging := clients(t, map[string]string{"condor_status": "exec sleep 600"})
	hanging.Timeout = 100 * time.Millisecond
	for want, o := range map[string]live.Options{
		"condor_status gave no answer in 100ms":      hanging,
		"condor_status is not installed":             {Bin: t.TempDir()},
		"what condor_status printed cannot be read":  clients(t, map[string]string{"condor_status": `echo '[{"Name": '`}),
		"the queue of one could not be read (condor": clients(t, map[string]string{"condor_q": "exit 1"}),
	} {
		if _, err := o.Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %s", err, want)
		}
	}
	if (live.Options{Pool: "-debug"}).Check() == nil {
		t.Error("a flag is taken for a host")
	}
}
