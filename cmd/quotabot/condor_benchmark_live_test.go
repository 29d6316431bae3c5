//go:build live && linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/condordump"
)

// Both programs read the same two files: 8,000 slots, each with every attribute of a real one, and an eight-core job.
// Ours also gets the other jobs' queue, the accounts and the settings.
func BenchmarkAgainstBetterAnalyze(b *testing.B) {
	const rounds = 5
	lab, dir := startPool(b, 22700, "4:8192", ""), b.TempDir()
	p := condordump.New(time.Now(), 0)
	p.SlotFiller = inPool(b, lab, "condor_status -long", "")
	small := condordump.Job{Account: "small", Cores: 1, Memory: 2000}
	running := p.Run(31, small, p.Add(250, 32, 131072)...)
	p.Submit(100, small)
	wide := p.Submit(1, condordump.Job{Account: "wide", Cores: 8, Memory: 24000})[0]
	job := filepath.Join(b.TempDir(), "job.ads")
	if err := os.WriteFile(job, []byte(p.Ad(wide)), 0o600); err != nil || p.Write(dir) != nil {
		b.Fatal(err)
	}
	b.Setenv("CONDOR_CONFIG", filepath.Join(lab, "condor_config"))
	theirs := exec.CommandContext(b.Context(), "condor_q", "-better-analyze", "-jobads", job, "-slotads", filepath.Join(dir, "slots.ads")) //nolint:gosec // the test's own files
	ours := exec.CommandContext(b.Context(), os.Getenv("QUOTABOT_BINARY"), "why", wide.ID(), "--from", dir)                                //nolint:gosec // the suite built it
	for command, want := range map[*exec.Cmd]string{theirs: "250 are able to run your job", ours: "Fragmentation"} {
		if out, err := command.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			b.Fatalf("%s: %v\n%s", command, err, out)
		}
	}
	var theirCosts, ourCosts []cost
	for range rounds {
		theirCosts, ourCosts = append(theirCosts, measure(b, theirs)), append(ourCosts, measure(b, ours))
	}
	their, our := medianCost(theirCosts), medianCost(ourCosts)
	b.Logf("%d slots; condor_q: %v, %.0f MB; why: %v, %.0f MB", len(running)+len(p.Machines), their.time, their.memory, our.time, our.memory)
	against(b, "times-faster", float64(their.time)/float64(our.time), 5)
}
