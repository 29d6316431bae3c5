package bot_test

import (
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/storage"
)

func TestAGroupsQuotaIsLoweredOrRaisedOutright(t *testing.T) {
	g := newGrid(t, demo.Grid(demo.Start))
	g.Desk.Sources[0].Live.AlertAfter = 1000 * time.Hour
	raise := g.Say("ana", "request group_wide cores=70 --preview")
	g.Has(raise, "raise the quota of group_wide", "GROUP_QUOTA_group_wide = 70")
	g.Lacks(raise, "group_small")
	g.Refuses("ana", "request group_wide cores=64", "has already")
	g.Refuses("ana", "request group_wide cores=1.5", "whole cores")

	g.Say("ana", "request group_small cores=16")
	g.Has(g.Say("ben", "show R1 details"), "lower the quota of group_small", "Use now: 96 of 32 cores", "above 16 cores", "+GROUP_QUOTA_group_small = 16")
	g.Say("ben", "approve R1")
	g.pool.Config += "GROUP_QUOTA_group_small = 16\n"
	g.Wait(time.Minute)
	g.Request(1, storage.Live, 1)
}

func TestAConcurrencyLimitIsLoweredWithNoJobWaiting(t *testing.T) {
	g := newGrid(t, condordump.New(demo.Start, 0))
	g.pool.Config += "MATLAB_LIMIT = 10\n"
	g.Edit("htcondor/grid.conf", "CLAIM_WORKLIFE = 0\n", "MATLAB_LIMIT = 10\n")
	g.pool.Run(4, condordump.Job{Account: "ana", Cores: 1, Memory: 128, Ad: `ConcurrencyLimits = "matlab"`}, g.pool.Add(1, 8, 8192)...)
	g.Has(g.Say("ana", "request ana limit=2 --preview"), "MATLAB_LIMIT = 2", "the use of matlab is 4, which is above 2")
	g.Has(g.Say("ana", "request ana limit=20 --preview"), "MATLAB_LIMIT = 20", "Use now: 4 of 10 MATLAB_LIMIT")
	g.Refuses("ana", "request ana limit=10", "is 10 already")
}

func TestADrainIsUndoneToTheByte(t *testing.T) {
	const file = "htcondor/grid.conf"
	g := newGrid(t, demo.Grid(demo.Start))
	g.Desk.Sources[0].Live.AlertAfter = 1000 * time.Hour
	before, config := g.Read(file), g.pool.Config
	g.Say("ana", "request group_wide fix=drain")
	g.Say("ben", "approve R1")
	drain := g.Request(1, storage.Opened, 1).Revision
	g.Must(demo.Merge(g.Dir, *drain.Patch))
	// The pool gives the values with their macros filled in.
	expand := strings.NewReplacer("$(START)", "True", "$(DAEMON_LIST)", "MASTER COLLECTOR NEGOTIATOR", "$(DEFRAG_REQUIREMENTS:true)", "true")
	for _, c := range drain.Changes {
		g.pool.Config += c.Name + " = " + expand.Replace(c.To) + "\n"
	}
	g.Wait(time.Minute) // to see the merge
	g.Wait(time.Minute)
	g.Request(1, storage.Live, 1)

	g.Say("ana", "undo R1")
	g.Has(g.Say("ben", "show R2"), "remove `DEFRAG_REQUIREMENTS`")
	g.Say("ben", "approve R2")
	g.Must(demo.Merge(g.Dir, *g.Request(2, storage.Opened, 1).Revision.Patch))
	if got := g.Read(file); got != before {
		t.Errorf("the file is not as it was:\n%s", got)
	}
	g.Wait(time.Minute)
	g.Request(2, storage.Opened, 1)
	g.pool.Config = config
	g.Wait(time.Minute)
	g.Request(2, storage.Live, 1)
}

func TestAnUndoGoesFromAValueThatWasSetSince(t *testing.T) {
	const file = "htcondor/grid.conf"
	g := newGrid(t, demo.Grid(demo.Start))
	g.Desk.Sources[0].Live.AlertAfter = 1000 * time.Hour
	config := g.pool.Config
	g.Say("ana", "request group_small cores=16")
	g.Say("ben", "approve R1")
	g.Must(demo.Merge(g.Dir, *g.Request(1, storage.Opened, 1).Revision.Patch))
	g.pool.Config = config + "GROUP_QUOTA_group_small = 16\n"
	g.Wait(time.Minute)
	g.Wait(time.Minute)
	g.Request(1, storage.Live, 1)

	g.Edit(file, "GROUP_QUOTA_group_small = 16", "GROUP_QUOTA_group_small = 20")
	g.pool.Config = config + "GROUP_QUOTA_group_small = 20\n"
	g.Wait(time.Minute)
	g.Say("ana", "undo R1")
	g.Has(g.Say("ben", "show R2 details"), "-GROUP_QUOTA_group_small = 20", "+GROUP_QUOTA_group_small = 32")
}
