//go:build live && linux

package main

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/slurmdump"
)

func BenchmarkTenTimesTheSlurmCluster(b *testing.B) {
	sizes := []int{200, 2000}
	costs := map[int][]cost{}
	folders := map[int]string{}
	for _, nodes := range sizes {
		folders[nodes] = b.TempDir()
		slurmdump.Write(b, folders[nodes], slurmdump.Large(b, nodes, 25*nodes))
	}
	for range 7 {
		for _, nodes := range sizes {
			why := exec.CommandContext(b.Context(), os.Getenv("QUOTABOT_BINARY"), "why", strconv.Itoa(25*nodes), "--from", folders[nodes]) //nolint:gosec // the suite built it
			costs[nodes] = append(costs[nodes], measure(b, why))
		}
	}
	small, large := medianCost(costs[200]), medianCost(costs[2000])
	b.Logf("5,000 jobs: %v and %.0f MB; 50,000 jobs: %v and %.0f MB (the target is under 300)", small.time, small.memory, large.time, large.memory)
	b.Logf("ten times the size takes %.1f times as long (the target is at most 12)", float64(large.time)/float64(small.time))
}

// BenchmarkWhyBesideSlurmsClients runs each side 20 times in one shell, so that entering the cluster does not count.
func BenchmarkWhyBesideSlurmsClients(b *testing.B) {
	s := startSlurm(b, "")
	s.as("ben", "for i in $(seq 500); do sbatch --hold -o /dev/null --wrap true; done")
	job := s.submit("ana", "-p capped -t 9:00:00")
	s.settle(job)
	calls := strings.Join([]string{
		"scontrol --all show job", "scontrol show config", "scontrol --all --details --future show node", "scontrol --all show partition",
		"scontrol show reservation", "scontrol show licenses", "scontrol show assoc_mgr flags=assoc,qos", "sacctmgr -P show assoc", "sacctmgr -P show qos",
		"sacct -P --starttime=now-7days --user=ana --name=wrap",
	}, "; ")
	timed := func(line string) time.Duration {
		start := time.Now()
		s.as("ana", "for i in $(seq 20); do %s; done >/dev/null", line)
		return time.Since(start) / 20
	}
	var theirs, ours []time.Duration
	for range 3 {
		theirs, ours = append(theirs, timed(calls)), append(ours, timed("quotabot why "+job))
	}
	b.Logf("the calls: %v; why: %v, which is %.2f times that (the target is at most 1.5)", median(theirs), median(ours), float64(median(ours))/float64(median(theirs)))
}
