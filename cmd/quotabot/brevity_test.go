package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
)

// checkShort allows for the answers whose facts alone take a little more than the 120 words that are aimed at.
func checkShort(t *testing.T, line, reply string) {
	t.Helper()
	const most = 140
	words := len(strings.Fields(reply)) - 2*strings.Count(reply, "--from") // a terminal adds that to each command
	if words > most || strings.Contains(reply, "did not work") {
		t.Errorf("%s gets %d words:\n%s", line, words, reply)
	}
	if strings.Count(reply, " details") > 1 || strings.ContainsAny(reply, "\x0e\x0f\x10\x11\x12") {
		t.Errorf("%s is not put together well: %q", line, reply)
	}
}

func playedDemo(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	quotabot(t, "", "demo", "--dir", dir)
	return dir
}

func TestTheDemosAnswersAreShort(t *testing.T) {
	t.Parallel()
	lines := []string{"help", "status", "status cluster", "status ci", "status grid", "status campus", "status group_wide",
		"status near", "capacity", "capacity cluster", "capacity ci", "capacity grid"}
	for _, name := range []string{"big-job", "import", "team-example", "tool-example", "ml/gpu-4-300gb", "ml/cpu-32", "N2_CPUS", gpus, "example2"} {
		lines = append(lines, "why "+name, "status "+name, "suggest "+name)
	}
	lines = append(lines, "suggest big-job memory=14Gi", "suggest big-job memory=8Gi concurrent=5", "suggest big-job cpu=7 memory=2Gi",
		"suggest tool-example memory=12GB", "suggest import memory=24GB", "suggest ml/cpu-64 machines=20", "suggest ml/gpu-4 machines=100",
		"suggest N2_CPUS caps=split", "suggest example2 fix=preemption", "suggest example2 memory=3000")
	dir := playedDemo(t)
	for _, person := range []string{"ana", "ben"} {
		replies := demoReplies(t, dir, append([]string{"as " + person}, lines...)...)
		for i, line := range lines {
			checkShort(t, person+"> "+line, replies[i+1])
		}
	}
}

func TestDetailsHaveWhatAShortAnswerLeavesOut(t *testing.T) {
	t.Parallel()
	leftOut := [][2]string{
		{"help", "unmute INCIDENT"},
		{"why big-job", "mostly peaked at 4-6 GiB"},
		{"suggest big-job memory=14Gi concurrent=2", "that the workers have together"},
		{"suggest ml/cpu-64 machines=20", "10 x 64"},
		{"why example2", "undone by reverting it"},
		{"status", "tenant-2"},
		{"show R1", "+ maxCapacity: 204"},
	}
	lines := []string{"as ben"}
	for _, c := range leftOut {
		lines = append(lines, c[0], c[0]+" details")
	}
	replies := demoReplies(t, playedDemo(t), lines...)[1:]
	for i, c := range leftOut {
		short, whole := replies[2*i], replies[2*i+1]
		if strings.Contains(short, c[1]) || !strings.Contains(short, c[0]+" details`") || !strings.Contains(whole, c[1]) {
			t.Errorf("%q should be behind the details of %q:\n%s\n\n%s", c[1], c[0], short, whole)
		}
	}
}

func TestOnlyAReviewerIsToldToApplyAPatch(t *testing.T) {
	t.Parallel()
	replies := demoReplies(t, playedDemo(t),
		"as ana", "request big-job memory=14Gi", "as ben", "approve R5", "show R5", "as ana", "show R5", "show R5 details")
	for i, reply := range replies {
		const reviewersShow = 4
		if strings.Contains(reply, "git apply") != (i == reviewersShow) {
			t.Errorf("reply %d is: %s", i, reply)
		}
	}
}

func TestAnswersOnRecordedClustersAreShort(t *testing.T) {
	t.Parallel()
	dumps, err := filepath.Glob("../../fixtures/kubernetes/*.json")
	must(t, err)
	if len(dumps) == 0 {
		t.Fatal("there is no dump")
	}
	for _, dump := range dumps {
		for _, line := range []string{"why big-job", "suggest big-job", "suggest big-job memory=10Gi", "status", "status big-job"} {
			checkShort(t, dump+": "+line, quotabot(t, "", append(strings.Fields(line), "--from", dump)...))
		}
	}
}

func TestAnswersOnLargeSourcesAreShort(t *testing.T) {
	t.Parallel()
	const many = 40
	cluster := kubedump.New(demo.Start)
	cluster.Node("worker", "64", "128Gi")
	pool := demo.Grid(demo.Start)
	pools := "pools:\n"
	for i := range many {
		team := fmt.Sprint("team-", i)
		cluster.Pod(team, "web", "worker", kubedump.Spec("1", "3Gi"))
		cluster.PodOf(cluster.Job("team-0", fmt.Sprint("report-", i), kubedump.Spec("1", "12Gi")), "")
		cluster.Quota("team-0", fmt.Sprint("quota-", i), "limits.memory=900Gi pods=90")
		group := fmt.Sprint("group_", i)
		pool.Groups = append(pool.Groups, condordump.Group{Name: group, Quota: 2, Surplus: "no"})
		pool.Submit(1, condordump.Job{Account: group + ".someone", Cores: 1, Memory: 1000})
		pools += fmt.Sprintf("  - {pool_id: ci/pool-%d, provider_id: example-gcp, config: {maxCapacity: 500, regions: [us-west1], instance_types: [{machine_type: n2-standard-8, scheduling: standard}]}}\n", i)
	}
	clusterFile, poolDir, poolsDir := filepath.Join(t.TempDir(), "cluster.json"), t.TempDir(), t.TempDir()
	must(t, os.WriteFile(clusterFile, cluster.JSON(), 0o600))
	must(t, pool.Write(poolDir))
	must(t, os.WriteFile(filepath.Join(poolsDir, "worker-pools.yml"), []byte(pools), 0o600))
	for from, lines := range map[string][]string{
		clusterFile: {"status", "status team-0", "why team-0", "why report-1", "suggest team-0 memory=12Gi"},
		poolDir:     {"status", "status group_wide", "why 73.0", "suggest 73.0", "suggest 73.0 fix=drain"},
		poolsDir:    {"status --limit N2_CPUS=256", "suggest N2_CPUS --limit N2_CPUS=256", "why ci/pool-1 --limit N2_CPUS=256"},
	} {
		for _, line := range lines {
			reply := quotabot(t, "", append(strings.Fields(line), "--from", from)...)
			checkShort(t, line, strings.ReplaceAll(reply, " --limit N2_CPUS=256", ""))
		}
	}
}
