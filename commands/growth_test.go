package commands_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/commands/platform/cloud"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const poolConfig = `    provider_id: example-gcp
    config:
      maxCapacity: 1000
      regions: [us-central1, us-west1]
      instance_types:
        - {machine_type: %s, scheduling: standard}
`

// poolEntries has an entry for each pool.
func poolEntries(count int) string {
	var text strings.Builder
	text.WriteString("pools:\n")
	for n := range count {
		fmt.Fprintf(&text, "  - pool_id: group-%d/pool-%d\n"+poolConfig, n%20, n, "n2-standard-16")
	}
	return text.String()
}

// poolVariants has one entry, whose pools share a number and need three different ones.
func poolVariants(count int) string {
	var text strings.Builder
	text.WriteString("pools:\n  - pool_id: 'ci/pool-{number}'\n    variants:\n")
	for n := range count {
		fmt.Fprintf(&text, "      - {number: p%d, cores: c%d}\n", n, 8<<(n%3))
	}
	fmt.Fprintf(&text, poolConfig, "{by-cores: {c8: n2-standard-8, c16: n2-standard-16, c32: n2-standard-32}}")
	return text.String()
}

// safeCaps returns the whole work of a request for every pool's cap: reading the file, the ceilings, the patch with its
// proof, and the card. That gives the patch.
func safeCaps(tb testing.TB, pools string) func() string {
	tb.Helper()
	dir := tb.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "worker-pools.yml"), []byte(pools), 0o600); err != nil {
		tb.Fatal(err)
	}
	platforms := rig.Platforms(&cloud.Options{Limits: quota.CloudLimits{{Metric: "N2_CPUS", Value: 256}}, Reserve: quota.DefaultReserve})
	store, err := storage.Open(tb.Context(), storage.Options{Path: filepath.Join(dir, "quotabot.db")})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = store.Close() })
	return func() string {
		source := commands.Source{Name: "ci", Reader: platforms.Dump(dir), Reviewers: []storage.Person{"ben"}}
		desk := &commands.Desk{Platforms: platforms, Sources: []commands.Source{source}, Store: store, Forge: folder.Folders{}}
		var reply commands.Reply
		for _, flag := range []string{"--preview", "--draft"} {
			reply, err = desk.Hear(tb.Context(), commands.Call{Person: "ana", Terminal: true}, "request N2_CPUS caps=safe "+flag)
			if err != nil || (prose.Plain{}).Render(reply.Message) == "" {
				tb.Fatal(err)
			}
		}
		return reply.Draft
	}
}

func TestAPatchGrowsWithItsPools(t *testing.T) {
	for name, file := range map[string]func(int) string{"entries": poolEntries, "variants": poolVariants} {
		var patch string
		allocations := func(count int) float64 {
			run := safeCaps(t, file(count))
			return testing.AllocsPerRun(1, func() { patch = run() })
		}
		few := allocations(30)
		many := allocations(300)
		if many > 12*few {
			t.Errorf("%s: ten times the pools take %.1f times the allocations", name, many/few)
		}
		wantRemoved := map[string]int{"entries": 300, "variants": 1}[name]
		if removed := strings.Count(patch, "\n- "); removed != wantRemoved {
			t.Errorf("%s: the patch removes %d lines; want %d", name, removed, wantRemoved)
		}
	}
}

// The two sizes take turns, and the medians count.
func BenchmarkPatchOfManyPools(b *testing.B) {
	const rounds, target = 15, 12
	few := safeCaps(b, poolEntries(100))
	many := safeCaps(b, poolEntries(1000))
	timed := func(run func() string, repeats time.Duration) time.Duration {
		start := time.Now()
		for range repeats {
			run()
		}
		return time.Since(start) / repeats
	}
	var fewTimes, manyTimes []time.Duration
	for range rounds {
		fewTimes = append(fewTimes, timed(few, 10))
		manyTimes = append(manyTimes, timed(many, 1))
	}
	slices.Sort(fewTimes)
	slices.Sort(manyTimes)
	ratio := float64(manyTimes[rounds/2]) / float64(fewTimes[rounds/2])
	b.ReportMetric(ratio, "times-as-long")
	b.Logf("100 pools: %v; 1,000 pools: %v; %.1f times as long, and the target is at most %d", fewTimes[rounds/2], manyTimes[rounds/2], ratio, target)
}

// tally counts the work that is done on the sources and files of a rig.
type tally struct{ opened, filesRead int }

type countedReader struct {
	platform.Reader
	tally *tally
}

type countedSnapshot struct {
	platform.Snapshot
	tally *tally
}

type countedForge struct {
	notify.Forge
	tally *tally
}

func (r countedReader) Read(ctx context.Context) (platform.Snapshot, error) {
	snap, err := r.Reader.Read(ctx)
	return countedSnapshot{snap, r.tally}, err
}

func (s countedSnapshot) Open(ctx context.Context, source platform.Source) (platform.State, error) {
	s.tally.opened++
	return s.Snapshot.Open(ctx, source)
}

func (f countedForge) Read(ctx context.Context, repository, file string) (notify.FileVersion, error) {
	f.tally.filesRead++
	return f.Forge.Read(ctx, repository, file)
}

func TestAnIdleBotDoesNothingForItsRequests(t *testing.T) {
	const count = 12
	r := rig.New(t)
	var work tally
	r.Must(os.WriteFile(r.Path(pools), []byte(poolEntries(count)), 0o600))
	for i, s := range r.Desk.Sources {
		r.Desk.Sources[i].Reader = countedReader{s.Reader, &work}
	}
	r.Desk.Forge = countedForge{r.Desk.Forge, &work}
	r.Remind = cron.Every(time.Hour)
	idle := func() float64 {
		r.Wait(0)
		r.Wait(0)
		work = tally{}
		return testing.AllocsPerRun(3, func() { r.Must(r.Tick(t.Context())) })
	}
	without := idle()
	for n := range count {
		r.Say("ana", fmt.Sprintf("request pool-%d max=5", n))
		if n%2 == 0 {
			r.Say("ben", fmt.Sprintf("approve R%d", n+1))
		}
	}
	if with := idle(); work != (tally{}) || with > 1.2*without {
		t.Errorf("a tick takes %+v and %.0f allocations; without requests, %.0f", work, with, without)
	}

	r.Edit(pools, "maxCapacity: 1000", "maxCapacity: 5")
	r.Wait(0)
	r.Wait(0)
	r.Request(1, storage.MergedOnly, 1)
	r.Wait(0)
	work = tally{}
	r.Wait(time.Minute)
	if work.opened > 1 || work.filesRead > 1 {
		t.Errorf("a later look at a file that has not changed again takes %+v", work)
	}
}
