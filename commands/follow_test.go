package commands_test

import (
	"os"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

func TestALiveCapSaysWhetherTheErrorsStopped(t *testing.T) {
	for want, batches := range map[string]int{"The errors have stopped": 0, "The errors of I1 go on": 2} {
		r := rig.New(t)
		r.Desk.Sources[0].Reader = rig.AsDeployed{Files: r.Desk.Sources[0].Reader}
		r.Desk.Sources[0].Files = []platform.File{{Scope: "*", Repository: r.Dir, Path: pools}}
		r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
		r.Say("ben", "approve R1")
		r.Edit("ci/worker-pools.yml", "maxCapacity: 1000", `maxCapacity: {by-cores: {"32": 12, default: 6}}`)
		r.Wait(0)
		r.Wait(0)
		r.Has(r.Chat.Text("R1/5"), "R1 is live", "too early to say whether the errors of I1 have stopped", "I will say how that turns out")
		for i := range batches {
			r.Wait(8 * time.Minute)
			r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 2+2*i, 2))
		}
		r.Wait(time.Hour)
		r.Wait(time.Hour)
		if r.Has(r.Chat.Text("R1/6"), want); len(r.Request(1, storage.Live, 1).Steps) != 6 {
			t.Errorf("got %+v", r.Request(1, storage.Live, 1).Steps)
		}
	}
}

func TestALiveRaiseSaysWhetherTheJobStarted(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[1].Files = nil
	cluster := func(quota string, started bool) {
		r.Now = r.Now.Add(time.Minute)
		d := kubedump.New(r.Now)
		d.Node("only", "8", "16Gi")
		if d.Quota("team-a", "all", "requests.memory="+quota); started {
			d.Pod("team-a", "big", "only", kubedump.Spec("1", "6Gi"))
		} else {
			d.Job("team-a", "big", kubedump.Spec("1", "6Gi"))
		}
		r.Must(os.WriteFile(r.Path(demo.ClusterFile), d.JSON(), 0o600))
		r.Must(os.Chtimes(r.Path(demo.ClusterFile), r.Now, r.Now))
		r.Wait(0)
	}
	cluster("4Gi", false)
	r.Say("ana", "request big")
	r.Say("ben", "approve R1")
	cluster("6Gi", false)
	r.Has(r.Chat.Text("R1/4"), "R1 is live", "big is waiting, but nothing that I can check is in its way", "I will say how that turns out")
	cluster("6Gi", true)
	r.Has(r.Chat.Text("R1/5"), "ana: ", "big has started.")
}

func TestTwoSourcesDoNotRaceForOneValueInOneFile(t *testing.T) {
	r := rig.New(t)
	staging := r.Desk.Sources[1]
	staging.Name = "staging"
	r.Desk.Sources = []commands.Source{r.Desk.Sources[1], staging}
	r.Say("ana", "request cluster:tool-example memory=12Gi")
	r.Refuses("ana", "request staging:tool-example pods=30", "R1 already asks to change")
	r.Say("ana", "request staging:big-job memory=14Gi")
}
