package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
)

// flat puts a table on one line.
func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestTaintedWorkersHideNoOverPromising(t *testing.T) {
	o := newOffice(t)
	o.add(func(d *kubedump.Dump) {
		kubedump.Taint(d.Node("gpus", "64", "1600Gi"), "gpu", "yes")
		d.Pod("team-b", "web", "worker", kubedump.Spec("1", "290Gi"))
		d.Pod("team-b", "train", "gpus", kubedump.Spec("1", "10Gi"))
	})
	o.Has(o.Say("ben", "capacity"), "memory, on all workers: 15% used and 21% promised",
		"The untainted workers, which take any pod, have 400 GiB of memory, 72% used and 107% promised")
	o.Has(o.Say("ana", "request team-a total=500Gi --preview"),
		"400 GiB of memory that the workers have together, without those that its pods may not use",
		"21% of all the workers' 2000 GiB, and 40% after", "already 107% of their 400 GiB, and 200% after")
}

func TestAnOfferCoversEveryKeyOfItsResource(t *testing.T) {
	o := newOffice(t)
	o.uses("team-c", 9, 10)
	o.Has(o.Say("ana", "request team-c limits.memory=100Gi requests.memory=100Gi"), "revise R1 limits.memory=12Gi requests.memory=12Gi")
	o.Say("ana", "revise R1 limits.memory=12Gi requests.memory=12Gi")
	o.Lacks(o.Chat.Text("R1"), "Warning", "100 GiB")

	enough := o.Say("ana", "request team-a limits.memory=256Gi requests.memory=256Gi")
	o.Has(enough, "the present 128 GiB covers that", "cancel R2")
	o.Lacks(enough, "revise R2")
}

func TestACardSaysWhichLimitStillHolds(t *testing.T) {
	o := newOffice(t)
	o.Has(o.Say("ana", "request team-a limits.memory=256Gi --preview"), "since requests.memory (all) still limits what can be reserved to 128 GiB")
}

func TestACardTellsOfAnAutoscalerThatCanAddWorkers(t *testing.T) {
	o := newOffice(t)
	for cores, canGrow := range map[int]bool{64: false, 128: true} {
		o.add(func(d *kubedump.Dump) {
			d.YAML(fmt.Sprintf("{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: all}, spec: {limits: {cpu: %d}}, status: {resources: {cpu: 64}}}", cores))
		})
		card := o.Say("ana", "request team-a total=256Gi --preview")
		if strings.Contains(card, "An autoscaler can add workers.") != canGrow {
			t.Errorf("with a pool of up to %d cores: %s", cores, card)
		}
	}
}

func TestATenantThatGrowsIsNotIdle(t *testing.T) {
	o := newOffice(t)
	for team, now := range map[string]int{"by-day": 30, "by-night": 1} {
		o.uses(team, now, 100)
		o.had(quota.Scope(team), 100, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28)
		o.Has(o.Say("ben", "idle "+team), "no idle quota", "growing steadily")
		o.Has(o.Say("ana", "request "+team+" total=390Gi --preview"), "their steady rise leads to 90 GiB in 30 days, which supports 113 GiB")
	}
	o.uses("roomy", 30, 400)
	o.had("roomy", 400, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28)
	idle := o.Say("ben", "idle")
	o.Has(idle, "peak 30 GiB and rising to 90 GiB in 30 days, safe 113 GiB")
	o.Lacks(idle, "by-day", "by-night")
}

func TestAnAuditGoesByTheDailyPeaksToo(t *testing.T) {
	o := newOffice(t)
	for team, peaks := range map[string][]quota.Amount{
		"nightly": {98, 98, 98, 98, 98, 98, 98, 98}, "rising": {72, 74, 76, 78, 80, 82, 84, 86},
		"one-off": {3, 3, 3, 98, 3}, "finished": {98, 98, 3, 3, 3, 3},
	} {
		o.uses(team, 3, 100)
		o.had(quota.Scope(team), 100, peaks...)
	}
	o.Desk.Sources[0].Auditing = cron.Every(time.Hour)
	o.Wait(0)
	o.Wait(time.Hour)
	for _, text := range []string{o.Say("ben", "audit"), o.Chat.Text(fmt.Sprintf("audit/cluster/%d", o.Now.Unix()))} {
		o.Has(flat(text), "2 more limits reach 80% or more at the daily peak",
			"nightly memory 3 of 100 GiB 98% at peak peak 98 GiB, high on 6 of the last 7 days", "rising memory 3 of 100 GiB 86% at peak")
		o.Lacks(text, "one-off", "finished")
	}
}

func TestALimitOfZeroHasNoShare(t *testing.T) {
	o := newOffice(t)
	o.uses("team-c", 4, 0)
	for _, line := range []string{"audit", "status all", "status team-c"} {
		answer := o.Say("ben", line)
		o.Has(answer, "team-c", "over")
		o.Lacks(answer, "100%")
	}
}

func TestAnUnknownUseIsLeftOutOfTheMetrics(t *testing.T) {
	o := newOffice(t)
	o.add(func(d *kubedump.Dump) {
		d.Quota("team-c", "all", "count/widgets.example.org=5 pods=5").Status.Used = nil
	})
	uses, err := o.Desk.Uses(t.Context(), o.Desk.Sources[0])
	o.Must(err)
	var known []quota.Resource
	for _, use := range uses {
		if use.Scope == "team-c" {
			known = append(known, use.Resource)
		}
	}
	if len(known) != 1 || known[0] != "pods" {
		t.Errorf("the use of %v is given; want only that of pods", known)
	}
}
