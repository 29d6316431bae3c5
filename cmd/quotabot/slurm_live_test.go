//go:build live

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// randomLimits is one seeded job of ana's, with others that run beside it, and limits around its size.
type randomLimits struct {
	realSlurm
	*rand.Rand
	outer, account, qos, partitionQOS string
	partition                         string
	cores, gigabytes, gpus, minutes   int
	used                              int // cores, by the others
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (l *randomLimits) oneIn(n int) bool { return l.IntN(n) == 0 }

// near is a little below a need, as a rule, and else just enough.
func (l *randomLimits) near(need int) int { return max(1, need-pick(l.Rand, 0, 1, 1, need/3, need/2)) }

func (l *randomLimits) makeAccounts(seed int) {
	l.outer, l.account, l.qos, l.partitionQOS = fmt.Sprint("outer", seed), fmt.Sprint("inner", seed), fmt.Sprint("own", seed), fmt.Sprint("shared", seed)
	l.as("root", `sacctmgr -i add qos %[3]s,%[4]s,spare%[5]d; sacctmgr -i add account %[1]s; sacctmgr -i add account %[2]s parent=%[1]s
		sacctmgr -i add user ana,ben account=%[2]s qos=%[3]s%[6]s defaultqos=%[3]s`,
		l.outer, l.account, l.qos, l.partitionQOS, seed, pick(l.Rand, "", "", fmt.Sprint(",spare", seed)))
	l.await("the new account", func() bool {
		_, err := l.try("ben", "sbatch --test-only -A "+l.account+" --wrap true")
		return err == nil
	})
}

func (l *randomLimits) options() string {
	l.partition = pick(l.Rand, "batch", "batch", "capped", "gpu")
	l.cores, l.gigabytes, l.minutes = 2+l.IntN(9), 4+l.IntN(40), 60+l.IntN(500)
	shape := fmt.Sprintf("-c %d --mem=%dG", l.cores, l.gigabytes)
	switch kind := l.IntN(10); {
	case l.partition == "gpu":
		l.gpus = 1 + l.IntN(3)
		shape += fmt.Sprint(pick(l.Rand, " --gres=gpu:", " --gres=gpu:a100:", " --gpus="), l.gpus)
	case kind == 0:
		shape, l.cores, l.gigabytes = fmt.Sprintf("-N 2 --ntasks-per-node=%d --mem-per-cpu=1G", l.cores), 2*l.cores, 2*l.cores
	case kind == 1:
		shape, l.cores = shape+" --exclusive", 16
	case kind == 2:
		shape, l.gigabytes = fmt.Sprintf("-c %d --mem-per-cpu=2G", l.cores), 2*l.cores
	case kind == 3:
		shape += " -L solver:2"
	}
	return fmt.Sprintf("-A %s -p %s -t %d %s", l.account, l.partition, l.minutes, shape)
}

func (l *randomLimits) startOthers() (jobs []string) {
	for i := range l.IntN(4) {
		cores, more := 2+l.IntN(11), ""
		if l.partition == "gpu" {
			cores, more = 1+l.IntN(3), "--gres=gpu:1"
		} else if i == 0 {
			more = "-L solver"
		}
		l.used += cores
		jobs = append(jobs, l.submit(pick(l.Rand, "ana", "ben"), fmt.Sprintf("-A %s -p %s -c %d -t 120 %s", l.account, l.partition, cores, more)))
	}
	for _, job := range jobs {
		l.awaitStart(job)
	}
	return jobs
}

func (l *randomLimits) tres(withOthers bool) string {
	others := 0
	if withOthers {
		others = l.used
	}
	switch {
	case l.gpus > 0 && l.oneIn(2):
		return fmt.Sprint(pick(l.Rand, "gres/gpu=", "gres/gpu:a100="), l.near(l.gpus+min(others, 1)))
	case l.oneIn(3):
		return fmt.Sprintf("mem=%dG", l.near(l.gigabytes+others))
	default:
		return fmt.Sprint("cpu=", l.near(l.cores+others))
	}
}

// limit is a line for sacctmgr.
func (l *randomLimits) limit() string {
	qos := "qos " + pick(l.Rand, l.qos, l.qos, l.partitionQOS)
	user := "user ana where account=" + l.account
	holder := pick(l.Rand, "account "+l.outer, "account "+l.account, user, qos)
	budget := fmt.Sprint(pick(l.Rand, "cpu=", "billing="), l.near(l.cores)*l.minutes+l.used*120)
	return pick(l.Rand,
		holder+" set GrpTRES="+l.tres(true), holder+" set GrpTRES="+l.tres(true), holder+" set MaxTRESPerJob="+l.tres(false),
		holder+fmt.Sprint(" set GrpJobs=", 1+l.IntN(2)), holder+fmt.Sprint(" set MaxJobs=", 1+l.IntN(2)), holder+fmt.Sprint(" set MaxWall=", l.near(l.minutes)),
		holder+" set GrpTRESMins="+budget, holder+" set GrpTRESRunMins="+budget, holder+fmt.Sprint(" set MaxTRESMinsPerJob=cpu=", l.near(l.cores)*l.minutes),
		qos+" set MaxTRESPerUser="+l.tres(true), qos+" set MaxTRESPerAccount="+l.tres(true), qos+fmt.Sprint(" set MaxJobsPerAccount=", 1+l.IntN(2)),
		"qos "+l.qos+" set Flags=OverPartQOS",
	)
}

// play reports whether the job had to wait. One that does not must have been said to have no wall but its hold.
func (l *randomLimits) play(seed int) bool {
	l.makeAccounts(seed)
	options := l.options()
	if l.oneIn(2) {
		l.as("root", "scontrol update PartitionName=%s QOS=%s", l.partition, l.partitionQOS)
	}
	others := l.startOthers()
	job := l.submit("ana", "--hold "+options) // some limits would refuse it at submission
	lines := []string{options}
	for range 1 + l.IntN(4) {
		lines = append(lines, l.limit())
		_, _ = l.try("root", "sacctmgr -i modify "+lines[len(lines)-1]) // it fails where nothing changes
	}
	if l.oneIn(8) {
		l.as("root", "scontrol create reservation ReservationName=work StartTime=now+%dminutes Duration=60 Users=root Flags=MAINT,IGNORE_JOBS Nodes=ALL", l.minutes*2/3)
	}
	defer l.reset()
	l.settle(job)
	held := l.why(job)
	l.as("ana", "%s", linesIn(held.Remedies[0].Summary, ownersLine)[0])
	hasStarted := l.settle(job)
	a := l.why(job)
	l.Logf("seed %d: %q\n%s %s %v", seed, lines, a.Said, a.Summary, a.Blockers)
	if hasStarted != (len(held.Blockers) == 1) {
		l.Fatalf("it has started: %v; while it was held, its walls were %+v", hasStarted, held.Blockers)
	}
	if !hasStarted {
		l.checkRemedy(job, a, others, seed%2 == 0)
	}
	return !hasStarted
}

func (l *randomLimits) checkRemedy(job string, a slurmAnswer, others []string, prefersRequest bool) {
	for _, b := range a.Blockers {
		if b.Rule == "said" {
			l.Fatalf("Slurm's reason, %s, is not among our walls", a.Said)
		}
	}
	var whole []string
	for _, r := range a.Remedies {
		if strings.Contains(r.Summary, "`") && !strings.Contains(r.Summary, "the rest") && !strings.Contains(r.Summary, "another wall") {
			whole = append(whole, r.Summary)
		}
	}
	request := slices.IndexFunc(whole, func(remedy string) bool { return strings.Contains(remedy, "request "+job) })
	switch {
	case request == 0 || request > 0 && prefersRequest:
		l.raiseOneByOne(job)
	case len(whole) > 0:
		remedy := pick(l.Rand, slices.DeleteFunc(whole, func(remedy string) bool { return !ownersLine.MatchString(remedy) })...)
		l.Log(remedy)
		l.as("ana", "%s", linesIn(remedy, ownersLine)[0])
	default: // it has to wait for other jobs, whatever else is done
		if ticket, err := l.try("ana", "quotabot request "+job+" --draft"); err == nil {
			l.as("root", "%s", strings.Join(linesIn(ticket, adminsLine), "\n"))
		}
		if l.settle(job) {
			l.Fatalf("it has started with a wall left: %+v", a.Blockers)
		}
		_, _ = l.try("root", "scontrol delete ReservationName=work || true; scancel "+strings.Join(others, " ")) // either may be missing
	}
	l.awaitStart(job)
}

// raiseOneByOne leaves a random one of the ticket's lines for last.
func (l *randomLimits) raiseOneByOne(job string) {
	lines := linesIn(l.as("ana", "quotabot request %s --draft", job), adminsLine)
	l.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	l.Log(lines)
	if len(lines) > 1 {
		l.as("root", "%s", strings.Join(lines[1:], "\n"))
		if l.settle(job) {
			l.Fatalf("it has started without: %s", lines[0])
		}
	}
	l.as("root", "%s", lines[0])
}

func (l *randomLimits) reset() {
	l.as("root", "scancel --account=%s; scontrol delete ReservationName=work || true; scontrol update PartitionName=%s QOS=; scontrol update PartitionName=capped MaxTime=8:00:00", l.account, l.partition)
	l.await("an empty queue", func() bool { return l.as("root", "squeue -h") == "" })
}

func TestARealSlurmAgreesOnRandomLimits(t *testing.T) {
	const clusters, each = 4, 10
	first, _ := strconv.Atoi(os.Getenv("QUOTABOT_SEED"))
	for part := range clusters {
		t.Run(strconv.Itoa(part), func(t *testing.T) {
			t.Parallel()
			cluster := startSlurm(t, "")
			for seed, waited := first+100*part, 0; waited < each; seed++ {
				l := &randomLimits{realSlurm: cluster, Rand: rand.New(rand.NewPCG(uint64(seed), 0))} //nolint:gosec // a seed
				if l.play(seed) {
					waited++
				}
			}
		})
	}
}

func (s realSlurm) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			s.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestARealSlurmTakesPatchesAndTickets(t *testing.T) {
	t.Parallel()
	s := startSlurm(t, "")
	s.as("root", `sacctmgr -i modify account science set GrpTRES=cpu=4,mem=100G; sacctmgr -i modify account physics set MaxJobs=5
		sacctmgr -i add user ana account=physics partition=gpu
		mkdir site; sacctmgr dump example file=site/accounts.cfg; cp $SLURM_CONF site
		echo 'sources: [{name: hpc, slurm: {}, files: [{repository: site}]}]' >quotabot.yaml`)
	job := s.submit("ana", "-c 8 -p capped -t 10:00:00")
	s.settle(job)
	s.has(s.as("root", "quotabot request %s --config quotabot.yaml", job), "R1 is waiting for review")
	s.as("root", "quotabot request %s --draft --config quotabot.yaml >raise.patch; cd site; git apply ../raise.patch", job)
	s.as("root", "sacctmgr -i load file=site/accounts.cfg; cp site/slurm.conf $SLURM_CONF; scontrol reconfigure")
	s.awaitStart(job)
	s.has(s.as("ana", "quotabot status science"), "8 cores", "100 GiB")

	// A user's own limit leaves her other association alone, and its undo has her follow the account again.
	ticket := s.as("ana", "quotabot request ana jobs=9 --draft")
	limits := func() string {
		return s.as("root", "sacctmgr -nP show assoc user=ana format=partition,maxjobs WOPLimits | sort")
	}
	s.as("root", "%s", linesIn(ticket, adminsLine)[0])
	s.has(limits(), "gpu| |9")
	s.as("root", "%s", linesIn(ticket, undoLine)[0])
	if left := limits(); strings.ContainsAny(left, "59") {
		t.Errorf("after the undo she has %q", left)
	}
	s.has(s.as("ana", "quotabot snapshot saved; quotabot why %s --from saved", job), "is not stuck")
}

func TestARealSlurmsOtherWalls(t *testing.T) {
	t.Parallel()
	s := startSlurm(t, "PrivateData=accounts,jobs,usage,users\n")
	follow := func(job, words string) {
		s.settle(strings.Split(job, "_")[0])
		a := s.why(job)
		s.has(a.Summary, words)
		s.as("ana", "%s", linesIn(a.Remedies[0].Summary, ownersLine)[0])
		s.awaitStart(job)
		s.as("ana", "scancel --me")
		s.await("an empty queue", func() bool { return s.as("ana", "squeue -h") == "" })
	}
	follow(s.submit("ana", "--begin=now+2hours"), "is set to begin in")
	follow(s.submit("ana", "-a 1-3 -p capped -t 9:00:00")+"_2", "the most for one job in the partition capped is 8 hours")
	// Slurm refuses a least time above the limit, so only a limit that falls later leaves such a job waiting.
	overtaken := s.submit("ana", "--hold -p capped -t 7:00:00 --time-min=6:00:00")
	s.as("root", "scontrol update PartitionName=capped MaxTime=4:00:00")
	s.as("ana", "scontrol release %s", overtaken)
	follow(overtaken, "the most for one job in the partition capped is 4 hours")
	failed := s.as("ana", "sbatch --parsable -o /dev/null --wrap false")
	follow(s.submit("ana", "-d afterok:"+failed), "but that job failed")
	s.as("root", "scontrol create reservation ReservationName=gone Users=ana Nodes=c1 StartTime=now EndTime=now+5")
	orphan := s.submit("ana", "--reservation=gone --begin=now+10")
	s.await("the end of the reservation", func() bool { return s.as("root", "squeue -h -t all -j %s -o %%Q", orphan) == "0" })
	follow(orphan, "Slurm has put it on hold")
	s.as("root", "sacctmgr -i modify qos normal set MaxTRESPerJob=mem=20G,gres/gpu=2")
	follow(s.submit("ana", "--mem=0"), "20 GiB")
	follow(s.submit("ana", "-p gpu --gpus=4"), "needs 4 GPUs")

	alone := s.submit("ben", "--exclusive=user -w c1")
	s.awaitStart(alone)
	beside := s.submit("ana", "-w c1")
	s.settle(beside)
	s.has(s.why(beside).Summary, "only one user's at a time")
	s.as("ben", "scancel --me")
	s.awaitStart(beside)
	s.as("ana", "scancel --me")

	s.as("root", "sacctmgr -i modify account science set GrpTRES=cpu=4")
	hidden := s.submit("ana", "-c 8")
	s.settle(hidden)
	s.has(s.as("ana", "quotabot why %s", hidden), "AssocGrpCpuLimit", "I cannot see the limits of the account physics")
	s.has(s.as("root", "quotabot why %s", hidden), "the account science, which physics is part of, may have only 4 cores")
	out, _ := s.try("ben", "quotabot why "+hidden)
	s.has(out, "hides other people's jobs")

	s.as("root", "scontrol shutdown slurmctld")
	out, _ = s.try("ana", "quotabot why "+hidden)
	s.has(out, "scontrol failed", "Unable to contact slurm controller")
}

func TestARealSlurmsJobsCannotPassForOthers(t *testing.T) {
	t.Parallel()
	s := startSlurm(t, "")
	first := s.submit("ana", "--hold")
	// Each of the next two jobs carries a copy of that one's record, with another reason; one as it is, one renumbered.
	record := "$(scontrol show job " + first + " | sed -e s/JobHeldUser/JobHeldAdmin/ -e '/Time=.*T/d' -e /Std/d -e /Command/d -e /WorkDir/d)"
	s.submit("ben", "--hold --comment=\"x\n"+record+`"`)
	s.submit("ben", "--hold --comment=\"x\n$(echo \""+record+`" | sed s/^JobId=[0-9]*/JobId=999/)"`)
	afterComment := s.submit("ana", "--hold")
	s.submit("ben", "--hold -J \"x\nJobId="+first+` JobName=y"`)
	last := s.submit("ana", "--hold")
	for _, job := range []string{first, afterComment, last} {
		s.has(s.why(job).Summary, "its owner has put it on hold")
	}
	out, _ := s.try("ana", "quotabot why 999")
	s.has(out, "no job 999")
	s.has(s.as("ana", "quotabot snapshot saved; quotabot why %s --from saved", first), "its owner has put it on hold")
}
