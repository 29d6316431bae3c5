package bot_test

import (
	"context"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/commands/platform/htcondor"
	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/storage"
)

// grid is a rig whose one source is a running HTCondor pool.
type grid struct {
	*rig.Rig
	pool         *condordump.Pool
	queueMissing bool
}

func (g *grid) fetch(context.Context) (*condor.Pool, error) {
	g.pool.Now = g.Now
	pool, err := g.pool.Load()
	pool.QueueMissing = g.queueMissing
	return pool, err
}

func newGrid(t *testing.T, pool *condordump.Pool) *grid {
	g := &grid{Rig: rig.New(t), pool: pool}
	source := g.Desk.Sources[0]
	source.Reader = htcondor.Platform{}.Live(g.fetch, 0)
	source.Live = &commands.Live{AlertAfter: time.Hour, Sampling: cron.Every(5 * time.Minute)}
	source.Files = []platform.File{{Repository: g.Dir, Path: "htcondor/grid.conf"}}
	g.Desk.Sources = []commands.Source{source}
	return g
}

func TestAStarvingGroupGetsOneIncidentAndADrain(t *testing.T) {
	g := newGrid(t, demo.Grid(demo.Start))
	g.pool.Jobs[0].Since = g.Now // the small jobs keep starting, but of another cluster
	for _, j := range g.pool.Jobs[96:136] {
		j.Since = g.Now
	}
	g.Wait(0)
	g.Has(g.Chat.Text("I1"), "I1 in group_wide: Job 73.0 is waiting", "Fragmentation", "when its group no longer starves")
	g.Lacks(g.Chat.Text("I1")+g.Say("ana", "why 73")+g.Say("ana", "status")+g.Say("ana", "why 73.0 details"), "group_small")
	g.Has(g.Chat.Text("R1"), "drain machines", "`START = ($(START)) && ", "stand idle")
	g.Has(g.Say("ben", "show R1 details"), "+START = ($(START)) && ", "condor_drain -cancel")
	g.Lacks(g.Chat.Outline(), "I2")

	g.pool.Config += "DEFRAG_MAX_WHOLE_MACHINES = 7\n"
	g.Say("ben", "approve R1")
	g.Request(1, storage.Proposed, 2) // what was approved is no longer what would change
	g.Say("ben", "approve R1 rev=2")
	settings := ""
	for _, c := range g.Request(1, storage.Opened, 2).Revision.Changes {
		settings += c.Name + " = " + c.To + "\n"
	}
	g.Wait(time.Minute)
	g.Request(1, storage.Opened, 2)
	g.pool = demo.Drained(g.Now, settings)
	g.Wait(time.Minute)
	g.Request(1, storage.Live, 2)
	g.Has(g.Chat.Text("I1"), "group_wide no longer starves")
}

func TestAHoldIsAnIncidentAtOnceUnlessSomeoneMeantIt(t *testing.T) {
	g := newGrid(t, condordump.New(demo.Start, 0))
	machine := g.pool.Add(1, 8, 8192)[0]
	held := g.pool.Submit(3, condordump.Job{Account: "ana", Cores: 1, Memory: 128, Ad: "JobStatus = 5\nHoldReasonCode = 34\nHoldReason = \"over memory limit\"\nMemoryUsage = 300"})
	g.pool.Submit(1, condordump.Job{Account: "ana", Cores: 1, Memory: 128, Ad: "JobStatus = 5\nHoldReasonCode = 1"})
	g.Has(g.Say("ana", "watch 1.0"), "is on hold", "I will tell you")
	g.Has(g.Chat.Text("I1"), "condor_qedit 1.0 RequestMemory 512", "For the 2 other jobs of its cluster too, write 1")
	g.Lacks(g.Chat.Outline(), "I2", "R1")

	queue := g.pool.Jobs
	g.pool.Jobs, g.queueMissing = nil, true
	g.Wait(time.Minute)
	g.Lacks(g.Chat.Text("I1"), "resolved")

	g.pool.Jobs, g.queueMissing = queue, false
	for _, j := range held {
		j.Ad, j.Since = "", g.Now
	}
	g.Wait(time.Minute)
	g.Has(g.Chat.Text("I1"), "job 1 has been released")
	held[0].On = machine
	news, err := g.Desk.News(t.Context())
	if g.Must(err); len(news) != 1 || news[0].Done || news[0].Message.Headline() != "Job 1.0 has started, on slot1@node1.pool.example. I will say when it ends." {
		t.Errorf("the watcher is told %+v", news)
	}
}

func TestAskingAboutAPool(t *testing.T) {
	g := newGrid(t, demo.Campus(demo.Start))
	g.Desk.Sources[0].Live.AlertAfter = 1000 * time.Hour
	for range 15 {
		g.Wait(5 * time.Minute)
	}
	g.Has(g.Say("ana", "why is job 25 stuck?"), "SubmitterUserPrio", "1 job of other users", "was never free")
	g.Has(g.Say("ana", "suggest 25.0 memory=200"), "would have room")
	g.Has(g.Say("ben", "request 25.0 --preview"), "make preemption work", "1 job of example1")
	g.Has(g.Say("ana", "I need 25 GB"), "suggest 25.0 memory=25Gi")
	g.Refuses("ana", "request 25.0 fix=drain", "choose from preemption, claims")
	g.Refuses("ana", "request 25.0 memory=1Gi", "takes no request")
	g.Refuses("ana", "request 25.0 cores=8", "would be no raise")
	g.Refuses("ana", "why 99.0", "has a job 99.0")
	g.Has(g.Say("ana", "why exmple2"), "I took that as `/quota why example2`")
	g.Refuses("ana", "watch example2", "is no job")

	g.pool.Submit(1, condordump.Job{Account: "ana", Cores: 1, Memory: 100, Cluster: 25, Schedd: "other.example.org", Requires: `OpSys == "it's"`})
	g.Refuses("ana", "why 25.0", "other.example.org#25.0, submit.pool.example#25.0")
	g.Has(g.Say("ana", "why other.example.org#25.0"), "condor_qedit -name other.example.org 25.0 Requirements '")
}
