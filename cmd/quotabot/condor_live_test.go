//go:build live

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// realPool is a running HTCondor, and the bot that serves it. ana asks and ben reviews.
type realPool struct {
	*testing.T
	dir, work string
	bot       *server
}

// startPool takes 20 ports. Its folder must be open to the user that the pool runs as.
func startPool(tb testing.TB, port int, nodes, settings string) (dir string) {
	tb.Helper()
	lab := os.Getenv("QUOTABOT_LAB")
	if lab == "" {
		tb.Fatal("run this through .ci/live htcondor")
	}
	dir = filepath.Join(lab, fmt.Sprint("pool-", port))
	script := func(action string) {
		command := exec.Command("../../fixtures/lab/htcondor.sh", action, dir) //nolint:gosec,noctx // the suite's own, and it must also run after the test
		command.Env = append(os.Environ(), fmt.Sprint("POOL_PORT=", port), "POOL_NODES="+nodes, "POOL_CONFIG="+dir+".conf")
		if out, err := command.CombinedOutput(); err != nil {
			tb.Fatalf("%s: %v\n%s", action, err, out)
		}
	}
	if err := os.WriteFile(dir+".conf", []byte(settings), 0o600); err != nil {
		tb.Fatal(err)
	}
	script("start")
	tb.Cleanup(func() { script("stop") })
	return dir
}

// inPool runs a line of shell as the pool's user.
func inPool(tb testing.TB, dir, line, input string) string {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), filepath.Join(dir, "run"), "sh", "-c", line) //nolint:gosec // the test's own
	command.Stdin = strings.NewReader(input)
	out, err := command.CombinedOutput()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

func newRealPool(t *testing.T, port int, nodes, settings string) *realPool {
	t.Parallel()
	p := &realPool{T: t, dir: startPool(t, port, nodes, settings), work: t.TempDir()}
	config := configure(t, p.work, fmt.Sprintf(`- name: pool
  htcondor: {config: %s/condor_config, alert_after: 8s}
  refresh: 2s
  remedies: {drains_per_hour: 720, drain_interval: 5s, keep_room_for: 30s, retirement: 1h, claim_life: 5s}
  reviewers: [ben]
  files: [{repository: %[1]s, path: extra.conf}]
`, p.dir))
	p.bot = serve(t, config)
	return p
}

func (p *realPool) run(line string) string { return inPool(p, p.dir, line, "") }

// submit takes lines of a submit file, and the seconds that each job sleeps. It returns the cluster.
func (p *realPool) submit(lines string, seconds ...int) string {
	file := "executable = /bin/sleep\narguments = $(secs)\ntransfer_executable = false\nshould_transfer_files = no\nlog = jobs.log\n" +
		strings.ReplaceAll(lines, "; ", "\n") + "\nqueue secs in (" + strings.Trim(fmt.Sprint(seconds), "[]") + ")\n"
	cluster, _, _ := strings.Cut(inPool(p, p.dir, "cat >job.sub && condor_submit -terse job.sub", file), ".")
	return cluster
}

func (p *realPool) running(cluster string) int {
	return strings.Count(p.run("condor_q "+cluster+" -af JobStatus"), "2")
}

func (p *realPool) awaitRunning(cluster string, count int) {
	p.Helper()
	eventually(p.T, func() (bool, string) {
		time.Sleep(time.Second)
		return p.running(cluster) >= count, fmt.Sprintf("cluster %s never ran %d jobs:\n%s", cluster, count, p.run("condor_status; tail -n 20 ../log/NegotiatorLog"))
	})
}

func (p *realPool) as(person string, words ...string) string {
	p.Helper()
	config := filepath.Join(p.work, "serve.yaml")
	if person == "ana" {
		return fromChat(p.T, config, "slack:U01ANA", words...)
	}
	return quotabot(p.T, "", append(words, "--config", config)...)
}

// says asks until the answer has every part, as the pool's ads lag its queue.
func (p *realPool) says(question string, parts ...string) (answer string) {
	p.Helper()
	eventually(p.T, func() (bool, string) {
		time.Sleep(time.Second)
		answer = p.as("ben", strings.Fields(question)...)
		return hasAll(answer, parts), fmt.Sprintf("%s\ngot: %s\nwant: %q", question, answer, parts)
	})
	return answer
}

// deploy approves a request while its job still waits, and applies the patch as it is.
func (p *realPool) deploy(request, waiting string) {
	p.Helper()
	if !strings.Contains(p.run("condor_q "+waiting+" -af JobStatus"), "1") {
		p.Fatalf("%s has started without the patch", waiting)
	}
	p.as("ben", "approve", request)
	patch := filepath.Join(p.work, "patches", request+".patch")
	eventually(p.T, func() (bool, string) { _, err := os.Stat(patch); return err == nil, p.as("ben", "show", request) })
	git(p.T, p.dir, "apply", patch)
	p.run("condor_reconfig")
}

func (p *realPool) evictions() int { return strings.Count(p.run("cat jobs.log"), "Job was evicted") }

func (p *realPool) equal(what string, got, want int) {
	p.Helper()
	if got != want {
		p.Errorf("%s: %d, not %d", what, got, want)
	}
}

// staggered are the lengths of jobs that end one by one.
func staggered(count int) (seconds []int) {
	for i := range count {
		seconds = append(seconds, 12+i*7%19)
	}
	return seconds
}

const threeGroups = `GROUP_NAMES = group_alice group_atlas group_cms
GROUP_QUOTA_DYNAMIC_group_alice = 0.18
GROUP_QUOTA_DYNAMIC_group_atlas = 0.42
GROUP_QUOTA_DYNAMIC_group_cms = 0.40
GROUP_AUTOREGROUP = true
CLAIM_WORKLIFE = 0
START = TARGET.Unwelcome =!= true
DEFRAG_REQUIREMENTS = PartitionableSlot && Machine != "node2.pool.example"
`

func TestARealPoolDrainsForEightCoreJobs(t *testing.T) {
	p := newRealPool(t, 22620, "12:32768 12:32768", threeGroups)
	p.awaitRunning(p.submit("accounting_group = group_alice; accounting_group_user = alice; request_memory = 2560; max_idle = 24", staggered(400)...), 24)
	wide := p.submit("accounting_group = group_cms; accounting_group_user = cms; request_cpus = 8; request_memory = 24000; requirements = NumJobStarts == 0", 3000)
	p.says("why group_cms", "Fragmentation", "More quota would not help", "start only once", "fix=drain", "fix=regroup")
	p.bot.await(`R1 is waiting for review: drain machines`)
	p.deploy("R1", wide)
	p.awaitRunning(wide, 1)
	p.bot.await(`R1 is live`)
	p.bot.await(`is resolved: group_cms no longer starves`)
	p.equal("evictions", p.evictions(), 0)
	if drained := p.run("condor_status -constraint 'PartitionableSlot && LastDrainStartTime > 0' -af Machine"); drained != "node1.pool.example" {
		t.Errorf("it drained: %s", drained)
	}
	if start := p.run("condor_config_val -name node1.pool.example -startd START"); !strings.HasPrefix(start, "(TARGET.Unwelcome =!= true) && ") {
		t.Errorf("the site's START is lost: %s", start)
	}
	if daemons := p.run("{ echo DAEMON_LIST = MASTER STARTD; cat ../extra.conf; } >host.conf; CONDOR_IDS=$(id -u).$(id -g) CONDOR_CONFIG=host.conf condor_config_val DAEMON_LIST"); daemons != "MASTER STARTD" {
		t.Errorf("an execute host would run: %s", daemons)
	}

	git(t, p.dir, "apply", "-R", filepath.Join(p.work, "patches", "R1.patch"))
	p.run("condor_reconfig")
	eventually(t, func() (bool, string) {
		time.Sleep(time.Second)
		return strings.Contains(p.run("tail -n 5 ../log/DefragLog"), "EXITING"), "condor_defrag outlives the patch"
	})
}

// Without groups, the small jobs' owner may be served first, and takes a gap that nothing guards.
func TestARealPoolKeepsTheGapForTheLargeJob(t *testing.T) {
	p := newRealPool(t, 22640, "12:32768", "CLAIM_WORKLIFE = 0\n")
	p.awaitRunning(p.submit("accounting_group_user = alice; request_memory = 1000; max_idle = 12", staggered(300)...), 12)
	p.run("condor_userprio -setfactor cms@pool.example 1000000")
	wide := p.submit("accounting_group_user = cms; request_cpus = 8; request_memory = 24000", 3000)
	p.says("why "+wide, "Fragmentation", "fix=drain")
	p.as("ana", "request", wide, "fix=drain")
	p.deploy("R1", wide)
	p.awaitRunning(wide, 1)
	p.equal("evictions", p.evictions(), 0)
}

func TestARealPoolPreemptsOnceItsRuleIsMended(t *testing.T) {
	p := newRealPool(t, 22660, "16:32768", "PREEMPTION_REQUIREMENTS = ((CurrentTime - EnteredCurrentState) > 5) && (RemoteUserPrio > (SubmitterPrio * 1.2))\n")
	large, small := "accounting_group_user = user1; request_memory = 8000", "accounting_group_user = user3; request_memory = 4000"
	p.awaitRunning(p.submit(large, 3000, 3000), 2)
	p.awaitRunning(p.submit(small, 3000, 3000, 3000, 3000), 4)
	p.run("condor_userprio -setfactor user1@pool.example 224; condor_userprio -setfactor user2@pool.example 10; condor_userprio -setfactor user3@pool.example 64")
	best := p.submit("accounting_group_user = user2; request_memory = 6000", 3000)
	p.says("why user2", "`SubmitterPrio`, which is defined nowhere", "would evict 1 job of user1")
	p.bot.await(`R1 is waiting for review: make preemption work`)
	p.deploy("R1", best)
	p.awaitRunning(best, 1)
	p.bot.await(`R1 is live`)
	eventually(t, func() (bool, string) { return p.evictions() > 0, "nobody was evicted" })
	p.equal("user1's running jobs", p.running("1"), 1)
	p.equal("user3's running jobs", p.running("2"), 4)
}

var clientLine = regexp.MustCompile("`(condor_(?:qedit|release) [^`]*)`")

func TestARealPoolFollowsQuotasLimitsAndEdits(t *testing.T) {
	const secret = "example-marker-of-a-job-secret"
	p := newRealPool(t, 22680, "8:16384 8:8192", `GROUP_NAMES = group_a group_b
GROUP_QUOTA_group_a = 4
GROUP_QUOTA_group_b = 12
CLAIM_PARTITIONABLE_LEFTOVERS = false
MATLAB_LIMIT = 1
HasGluster = true
STARTD_ATTRS = HasGluster
`)
	full := p.submit("accounting_group = group_a; accounting_group_user = ana; request_memory = 128; environment = PASSWORD="+secret, slices.Repeat([]int{3000}, 6)...)
	p.awaitRunning(full, 4)
	live := p.says("why "+full+" details", "uses 4 cores, its quota is 4 cores", "from 4 cores to 6 cores")
	saved := filepath.Join(p.work, "saved")
	p.as("ben", "snapshot", saved)
	if again := quotabot(t, "", "why", full, "details", "--from", saved); strings.SplitN(again, "To ask", 2)[0] != strings.SplitN(live, "To ask", 2)[0] {
		t.Errorf("the pool says:\n%s\nbut its snapshot:\n%s", live, again)
	}
	files, _ := filepath.Glob(filepath.Join(saved, "*"))
	if slices.ContainsFunc(files, func(file string) bool { return strings.Contains(read(t, file), secret) }) {
		t.Error("the snapshot holds a job's environment")
	}
	p.as("ana", "request", "group_a", "fix=quota")
	p.deploy("R1", full)
	p.awaitRunning(full, 6)

	const other = "accounting_group = group_b; accounting_group_user = bo; "
	licensed := p.submit(other+"request_memory = 128; concurrency_limits = matlab", 3000, 3000)
	p.awaitRunning(licensed, 1)
	p.says("why "+licensed, "1 of the 1 unit of the concurrency limit matlab")
	p.as("ana", "request", licensed)
	p.deploy("R2", licensed)
	p.awaitRunning(licensed, 2)

	// What an owner is told to type is typed as it stands.
	for _, stuck := range [][2]string{
		{"request_memory = 128; requirements = TARGET.HasGlustre", "probably a slip"}, {"request_memory = 128; hold = true", "submitted on hold"},
		{`request_memory = 128; requirements = OpSys == "LINUXX"`, `"LINUX"`}, {"request_memory = 128; requirements = Machine == \"node3.pool.example\"", "no machine meets"},
	} {
		cluster := p.submit(other+stuck[0], 3000)
		answer := p.says("why "+cluster+".0", stuck[1])
		for _, line := range clientLine.FindAllStringSubmatch(answer, -1) {
			p.run(line[1])
		}
		p.awaitRunning(cluster, 1)
		p.run("condor_rm " + cluster)
	}
	p.equal("jobs that still run", p.running(full)+p.running(licensed), 8)
}

// The pool's 8 cores weigh 16, and a job's one weighs 2. A share that went by cores would be twice too large.
func TestARealPoolSharesOutItsOwnSlotWeight(t *testing.T) {
	p := newRealPool(t, 22720, "8:16384", `GROUP_NAMES = group_a group_b
GROUP_QUOTA_DYNAMIC_group_a = 0.25
GROUP_QUOTA_DYNAMIC_group_b = 0.25
SLOT_WEIGHT = 2 * Cpus
SCHEDD_SLOT_WEIGHT = 2 * RequestCpus
CLAIM_PARTITIONABLE_LEFTOVERS = false
`)
	jobs := p.submit("accounting_group = group_a; accounting_group_user = ana; request_memory = 128", slices.Repeat([]int{3000}, 6)...)
	p.awaitRunning(jobs, 2)
	p.says("why "+jobs+" details", "uses 4 units, its quota is 4 units", "from 4 units to 12 units")
	p.as("ana", "request", "group_a", "cores=8")
	p.deploy("R1", jobs)
	p.awaitRunning(jobs, 4)
	p.says("why "+jobs+" details", "uses 8 units, its quota is 8 units")
}
