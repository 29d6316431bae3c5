package commands_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/cloud"
	"github.com/quotabot/quotabot/fixtures"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func reading(paths ...string) *commands.Desk {
	desk := &commands.Desk{Platforms: rig.Platforms(nil), Forge: folder.Folders{}} // without a store, it only reads
	for _, path := range paths {
		desk.Sources = append(desk.Sources, commands.Source{Name: "example", Reader: rig.Platforms(&cloud.Options{Limits: quota.CloudLimits{{Metric: "N2_CPUS", Value: 256}}}).Dump(path)})
	}
	return desk
}

// answers fails on silence, and on a sentence that was put together wrongly.
func answers(t *testing.T, desk *commands.Desk, text, given string) {
	t.Helper()
	reply, err := desk.Run(t.Context(), commands.Call{Person: "ana", Words: commands.Words(text)})
	if err != nil {
		reply.Message = notify.Failure(err)
	}
	if said := (prose.Plain{}).Render(reply.Message); strings.TrimSpace(said) == "" || strings.Contains(said, "%!") && !strings.Contains(given, "%") {
		t.Errorf("%q gets %q", text, said)
	}
}

func FuzzWhateverIsTypedGetsAnAnswer(f *testing.F) {
	dir := f.TempDir()
	if err := demo.Write(dir); err != nil {
		f.Fatal(err)
	}
	desk := reading(filepath.Join(dir, "ci"), filepath.Join(dir, demo.ClusterFile), filepath.Join(dir, "grid"))
	desk.Sources[1].Name, desk.Sources[2].Name = "cluster", "grid"
	for _, seed := range []string{
		"why big-job details", "suggest tool-example memory=12Gi cpu=500m concurrent=2", "request ml/cpu-32 max=3 'a reason' --draft", "I need 1.5 GB for big-job",
		"estimate 20 x n1-standard-8 gpu=v100:4 disk=pd-ssd:200GB", "suggest group_small quota=80", "mute I1 2h", "why is my job stuck?", "and with 4,5 Go?", "do 2", "yes", "`status`\n> quoted", "explain Quota 'CPUS' exceeded. Limit: 24.0 in region us-west1.",
	} {
		f.Add(seed)
	}
	store, err := storage.Open(f.Context(), storage.Options{Path: filepath.Join(dir, "quotabot.db")})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = store.Close() })
	desk.Store = store
	f.Fuzz(func(t *testing.T, text string) {
		reply, err := desk.Converse(t.Context(), commands.Call{Person: "ana"}, text)
		if err != nil {
			reply.Message = notify.Failure(err)
		}
		if said := (prose.Plain{}).Render(reply.Message); strings.Contains(said, "%!") && !strings.Contains(text, "%") {
			t.Errorf("%q gets %q", text, said)
		}
	})
}

// The readers of dumps, pools, counters, quotas, ads and HTCondor's settings, each with one file of a folder replaced.
func FuzzWhateverIsSavedGetsAnAnswer(f *testing.F) {
	dump, err := fixtures.Clusters.ReadFile("kubernetes/over-quota-and-no-room.json")
	dir := f.TempDir()
	if err != nil || demo.Write(dir) != nil {
		f.Fatal("the fixtures are missing")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "[cg][ir]*", "*"))
	for i, file := range files {
		if text, _ := os.ReadFile(file); len(text) < 50_000 {
			f.Add(uint8(i), text)
		}
	}
	alone := uint8(len(files)) //nolint:gosec // there are few
	f.Add(alone, dump)
	f.Add(alone, []byte("kind: compute#region\nname: us-west1\nselfLink: https://example.org/projects/p/regions/us-west1\nquotas:\n- {metric: CPUS, limit: 24.0, usage: 8.0}\n"))
	f.Add(alone, []byte("apiVersion: v1\nkind: Pod\nmetadata: {name: job, namespace: a}\nspec: {containers: [{name: c, resources: {requests: {memory: 1Gi}}}]}\n"))
	f.Add(alone, []byte("MyType = \"Machine\"\nName = \"slot1@a\"\nCpus = 8\nMemory = 1024\nRequirements = true\n\nMyType = \"Job\"\nClusterId = 1\nProcId = 0\nJobStatus = 1\nRequestCpus = 9\nRequirements = TARGET.Cpus >= RequestCpus\n"))
	f.Fuzz(func(t *testing.T, which uint8, text []byte) {
		folder, name := t.TempDir(), "saved.yaml"
		if int(which) < len(files) {
			if name = filepath.Base(files[which]); os.CopyFS(folder, os.DirFS(filepath.Dir(files[which]))) != nil {
				t.Fatal("the folder cannot be copied")
			}
		}
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o600); err != nil {
			t.Fatal(err)
		}
		desk := reading(folder)
		for _, line := range []string{"status", "audit", "why job details", "why ml/cpu-32", "why 1.0", "why group_small"} {
			answers(t, desk, line, string(text))
		}
	})
}

func TestYAMLThatExplodesIsRefused(t *testing.T) {
	t.Parallel()
	doubling := "a0: &a0 [x, x]\n"
	for i := 'a'; i < 'z'; i++ {
		doubling += strings.NewReplacer("THIS", string(i+1), "LAST", string(i)).Replace("THIS0: &THIS0 [*LAST0, *LAST0, *LAST0]\n")
	}
	repeating := "long: &long " + strings.Repeat("x", 1<<20) + "\nmany: [" + strings.Repeat("*long, ", 50_000) + "]\n"
	for _, kind := range []string{"apiVersion: v1\nkind: List\n", "kind: compute#region\n", "pools: [{pool_id: a}]\n"} {
		for bomb, says := range map[string]string{doubling: "aliases expand", repeating: "aliases expand", "deep: " + strings.Repeat("[", 100_000): "depth"} {
			path := filepath.Join(t.TempDir(), "saved.yaml")
			if err := os.WriteFile(path, []byte(kind+bomb), 0o600); err != nil {
				t.Fatal(err)
			} else if err := reading(path).Check(t.Context()); err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%s%.20s: got %.300v", kind, bomb, err)
			}
		}
	}
}
