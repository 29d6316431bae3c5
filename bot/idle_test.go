package bot_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// watchFor stores the present use of every source as that of the last few days.
func watchFor(t *testing.T, r *rig.Rig, days int) {
	t.Helper()
	for _, s := range r.Desk.Sources {
		snap, err := s.Reader.Read(t.Context())
		r.Must(err)
		state, err := snap.Open(t.Context(), platform.Source{Name: s.Name, Store: r.Desk.Store})
		r.Must(err)
		uses, _ := state.(platform.Lowerer).LimitUses()
		var past []quota.DayOfUse
		for _, use := range uses {
			past = append(past, use.During(r.Now.AddDate(0, 0, -days), r.Now)...)
		}
		r.Must(r.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error { return tx.AddUses(s.Name, past) }))
	}
}

// liveTeam has a namespace that may hold 64 GiB, and holds 2.
func liveTeam(r *rig.Rig) (*rig.Cluster, *corev1.ResourceQuota) {
	cluster := r.GoLive()
	r.Desk.Sources = r.Desk.Sources[1:]
	q := kubedump.New(r.Now).Quota("team-a", "all", "limits.memory=64Gi")
	q.Status.Used = kubedump.List("limits.memory=2Gi")
	cluster.Apply(q)
	return cluster, q
}

func TestEachCommandOfIdleFilesItsLowering(t *testing.T) {
	r := rig.New(t)
	r.Must(demo.WriteCluster(r.Dir, demo.Deployed, r.Now))
	r.Must(demo.Drained(r.Now, "").Write(r.Path(demo.GridFolder)))
	r.Desk.Sources = append(r.Desk.Sources, commands.Source{
		Name: "grid", Reader: r.Dump(r.Path(demo.GridFolder)), Files: []platform.File{{Repository: r.Dir, Path: "htcondor/grid.conf"}},
	})
	r.Has(r.Say("ana", "idle"), "I cannot tell yet", "I need 3 days")
	watchFor(t, r, 4)
	for i, c := range []struct {
		scope string
		want  []quota.Amount
	}{
		{"team-example", []quota.Amount{6 * quota.Core, 6 * quota.Core}},
		{"tool-example", []quota.Amount{3 * quota.Core, 3 * quota.Core, 12 * quota.GiB, 6 * quota.GiB}},
		{"ml/build", []quota.Amount{18}},
		{"group_wide", []quota.Amount{0}}, // a setting has no amount
	} {
		said := r.Say("ana", "idle "+c.scope)
		r.Has(said, "4 days of the last 30", "To hand it back")
		r.Say("ana", regexp.MustCompile("request "+c.scope+"[^`]*").FindString(said))
		filed := r.Request(storage.RequestID(i+1), storage.Proposed, 1).Revision
		if len(filed.Changes) != len(c.want) || filed.Obstacle != nil {
			t.Fatalf("%s\nfiled %+v, %v", said, filed.Changes, filed.Obstacle)
		}
		for _, change := range filed.Changes {
			lowers := change.New < change.Old || change.From == "64" && change.To == "20"
			if !lowers || !slices.Contains(c.want, change.New) {
				t.Errorf("%s\nfiled %+v", said, change)
			}
		}
		r.Has(r.Say("ana", "idle "+c.scope), "I suggest nothing")
	}
}

func TestAShortPeakCountsAndAStaleViewIsAGap(t *testing.T) {
	r := rig.New(t)
	cluster, q := liveTeam(r)
	for _, used := range []string{"2Gi", "20Gi", "2Gi"} {
		q.Status.Used = kubedump.List("limits.memory=" + used)
		cluster.Apply(q)
		r.Wait(time.Minute)
	}
	cluster.Lost = "connection refused"
	for range 8 {
		r.Now = r.Now.Add(quota.UseSlot)
		r.Must(r.Desk.Sample(t.Context()))
	}
	r.Refuses("ben", "idle", "I call nothing idle")
	cluster.Lost = ""
	r.Wait(time.Minute)
	r.Has(r.Say("ben", "idle team-a"), "20 GiB", "History: 30 minutes of")

	r.Now = demo.Start // the clock is set back, and the same time is seen again
	r.Wait(time.Minute)
	r.Has(r.Say("ben", "idle team-a"), "20 GiB", "History: 30 minutes of")

	r.Now = r.Now.AddDate(0, 0, 32)
	r.Must(r.Desk.Store.Prune(t.Context()))
	r.Now = demo.Start
	r.Has(r.Say("ben", "idle team-a"), "History: none of")
}

func TestADumpCountsOnce(t *testing.T) {
	r := rig.New(t)
	for range 5 {
		r.Wait(24 * time.Hour)
	}
	r.Has(r.Say("ben", "idle"), "I cannot tell yet", "15 minutes of the last 30 days")
}

func TestIdleQuotaIsToldOnceAndOnlyToThoseWhoMaySeeIt(t *testing.T) {
	r := rig.New(t)
	cluster, _ := liveTeam(r)
	r.Desk.Sources[0].Auditing = cron.Every(time.Hour)
	r.Desk.Sources[0].Owners = []commands.Owners{{Scope: "team-b", People: []storage.Person{"ana"}}}
	r.Wait(0)
	quiet(t, r, time.Hour)
	watchFor(t, r, 4)
	r.Has(news(r, time.Hour), "New in cluster: team-a", "request team-a limits.memory=3Gi")
	quiet(t, r, time.Hour)
	r.Lacks(r.Say("ana", "idle"), "team-a")
	r.Refuses("ana", "idle team-a", "only its owners")

	d := kubedump.New(r.Now)
	job := d.Job("team-a", "huge", kubedump.Spec("1", "80Gi"))
	cluster.Apply(job, d.Event(job, "Job", "FailedCreate", `Error creating: pods "x" is forbidden: exceeded quota: all`))
	r.Has(r.Say("ben", "idle team-a"), "jobs were refused")
}
