package bot_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

const (
	noRoom    = "0/1 nodes are available: 1 Insufficient memory."
	overQuota = `pods "x" is forbidden: exceeded quota: all, requested: requests.memory=4Gi, used: requests.memory=0, limited: requests.memory=2Gi`
)

// withTenants gives the source "cluster" so many namespaces, in each of which a quota refuses a job.
func withTenants(t *testing.T, count int) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	d := kubedump.New(r.Now)
	d.Node("a", "8", "16Gi")
	for n := range count {
		d.Quota(fmt.Sprint("lab-", n), "all", "requests.memory=2Gi")
		d.Job(fmt.Sprint("lab-", n), "report", kubedump.Spec("1", "4Gi"))
	}
	r.Must(os.WriteFile(r.Path(demo.ClusterFile), d.JSON(), 0o600))
	return r
}

func fromLabs(text string, first, count int) (reports []platform.Report) {
	for n := first; n < first+count; n++ {
		reports = append(reports, event(fmt.Sprint(n, text), "cluster", fmt.Sprintf("lab-%d/report", n), text)...)
	}
	return reports
}

// roots counts the messages that are in no thread.
func roots(r *rig.Rig) (count int) {
	for name := range strings.FieldsSeq(r.Chat.Outline()) {
		if !strings.Contains(name, ">") {
			count++
		}
	}
	return count
}

func TestAStormOverManyNamespacesIsOneMessageWithAFewRequests(t *testing.T) {
	r := withTenants(t, 120)
	r.Send(fromLabs(overQuota, 0, 120))
	outline(t, r, "summary/1 summary/1>R1 summary/1>R2 summary/1>R3")
	r.Has(r.Chat.Text("summary/1"), "120 incidents in cluster", "lab-0 (I1), lab-1 (I2)", "lab-99 (I100) and 20 more", "For example, I1 in lab-0", "report cannot start")
	r.Has(r.Say("ben", "show I120"), "I120 in lab-119", "request lab-119/report")
	r.Wait(time.Hour)
	r.Wait(time.Minute)
	r.Has(r.Chat.Text("summary/1"), "Resolved in cluster: 120 incidents")

	r.Send(event("later", "cluster", "lab-50/report", overQuota))
	r.Has(r.Chat.Text("I121"), "report cannot start", "R4")
}

func TestAShortageThatSpreadsSlowlyStopsAtThreeMessages(t *testing.T) {
	r := withTenants(t, 12)
	r.Must(os.WriteFile(r.Path(demo.ClusterFile), []byte(strings.ReplaceAll(r.Read(demo.ClusterFile), "2Gi", "8Gi")), 0o600))
	for n := range 12 {
		r.Send(fromLabs(noRoom, n, 1))
		r.Wait(time.Minute)
	}
	outline(t, r, "I1 I2 summary/1")
	r.Has(r.Chat.Text("summary/1"), "12 incidents in cluster: jobs wait for free memory", "lab-0 (I1)", "lab-11 (I12)")
}

func TestASummaryNamesOnlyTheTenantsThatAreRoutedToIt(t *testing.T) {
	r := withTenants(t, 30)
	r.Desk.Sources[1].Routes = []commands.Route{
		{Scope: "lab-2?", Alerts: []storage.Destination{"twenties"}}, {Scope: "lab-5", Alerts: []storage.Destination{"five"}},
	}
	r.Send(fromLabs(noRoom, 0, 30))
	r.Has(r.Chat.Text("summary/1"), "19 incidents", "lab-19 (I20)")
	r.Lacks(r.Chat.Text("summary/1"), "lab-5 ", "lab-20")
	r.Has(r.Chat.Text("summary/2"), "10 incidents", "lab-29 (I30)", "For example, I21 in lab-20")
	r.Lacks(r.Chat.Text("summary/2"), "lab-1", "lab-0")
	r.Has(r.Chat.Text("I6"), "I6 in lab-5")
}

func TestTenantsWithRoutesOfTheirOwnDoNotFloodTheReviewersWithCards(t *testing.T) {
	r := withTenants(t, 25)
	for n := range 25 {
		lab := fmt.Sprint("lab-", n)
		r.Desk.Sources[1].Routes = append(r.Desk.Sources[1].Routes, commands.Route{Scope: lab, Alerts: []storage.Destination{storage.Destination(lab)}})
	}
	r.Send(fromLabs(overQuota, 0, 25))
	r.Has(r.Say("ben", "requests"), "10 requests are open")
	r.Has(r.Chat.Text("I25"), "request lab-24/report")
}

func TestAFullLiveClusterIsOneMessageUntilItsJobsStart(t *testing.T) {
	w := newWorld(t)
	d := kubedump.New(w.Now)
	for n := range 20 {
		d.PodOf(d.Job(fmt.Sprint("lab-", n), "report", kubedump.Spec("1", "7Gi")), "")
	}
	w.cluster.Apply(d.Items...)
	for range 12 {
		w.Wait(time.Minute)
	}
	if roots(w.Rig) > 3 {
		t.Fatalf("one shortage has made %s", w.Chat.Outline())
	}
	w.says("summary/1", "20 incidents in cluster: jobs wait for free memory", "no worker has the 7 GiB")
	w.cluster.Delete(d.Items...)
	w.Wait(time.Minute)
	w.Wait(time.Minute)
	w.says("summary/1", "Resolved in cluster: 20 incidents")
}

func TestAFullPoolIsOneMessageForAllOfItsUsers(t *testing.T) {
	pool := condordump.New(demo.Start, 100)
	pool.Run(8, condordump.Job{Account: "busy", Cores: 1, Memory: 1024, Since: demo.Start}, pool.Add(2, 8, 16384)...)
	for n := range 15 {
		pool.Submit(1, condordump.Job{Account: fmt.Sprint("user", n), Cores: 1, Memory: 1024, Since: demo.Start.Add(-2 * time.Hour)})
	}
	g := newGrid(t, pool)
	for range 3 {
		g.Wait(time.Minute)
	}
	if roots(g.Rig) > 3 {
		t.Fatalf("one shortage has made %s", g.Chat.Outline())
	}
	g.Has(g.Chat.Text("summary/1"), "15 incidents in ci", "user14")
}

func TestABatchIsOneMessageWhicheverIncidentIsToldFirst(t *testing.T) {
	r := withTenants(t, 3)
	_, err := r.Ingest(t.Context(), fromLabs(noRoom, 0, 3))
	r.Must(err)
	r.Must(r.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error {
		last, err := tx.Incident(3)
		r.Must(err)
		audience, err := r.Desk.AudienceOf(tx, last)
		if len(audience.Own) > 0 || len(audience.Begun) != 1 {
			t.Errorf("the last of them is told to %+v", audience)
		}
		return err
	}))
}

func TestASummaryLeavesOutATenantWhoseJobsAreRoutedElsewhere(t *testing.T) {
	r := withTenants(t, 5)
	r.Desk.Sources[1].Routes = []commands.Route{{Scope: "lab-0/*", Alerts: []storage.Destination{"zero"}}}
	r.Send(fromLabs(noRoom, 0, 5))
	r.Has(r.Chat.Text("summary/1"), "4 incidents")
	r.Lacks(r.Chat.Text("summary/1"), "lab-0")
}

func TestATenantThatIsRoutedAwayLeavesItsOldSummary(t *testing.T) {
	r := withTenants(t, 5)
	labs := commands.Route{Scope: "lab-[1-4]", Alerts: []storage.Destination{"labs"}}
	r.Desk.Sources[1].Routes = []commands.Route{labs, {Scope: "lab-0", Alerts: labs.Alerts}}
	r.Send(fromLabs(noRoom, 0, 5))
	r.Has(r.Chat.Text("summary/1"), "lab-0")
	r.Desk.Sources[1].Routes[1].Alerts = []storage.Destination{"zero"}
	r.Must(r.Reroute(t.Context()))
	r.Wait(time.Minute)
	r.Lacks(r.Chat.Text("summary/1"), "lab-0")
	r.Has(shownIn(t, r, "I1"), "[zero]")
}

func TestAMutedIncidentIsNoSummarysExample(t *testing.T) {
	r := withTenants(t, 4)
	r.Send(fromLabs(noRoom, 0, 4))
	r.Say("ben", "mute I1 2h")
	r.Wait(time.Minute)
	r.Has(r.Chat.Text("summary/1"), "4 incidents", "1 muted", "For example, I2")
}

func TestASummarysThreadCallsALateOwnerAndTellsOfTheEnd(t *testing.T) {
	w := newWorld(t)
	for i := range w.Desk.Sources {
		w.Desk.Sources[i].Alerts = []storage.Destination{"slack:C01OPS"}
		w.Desk.Sources[i].Owners = []commands.Owners{{Scope: "lab-late", People: []storage.Person{"ana"}}}
	}
	d := kubedump.New(w.Now)
	for n := range 4 {
		d.PodOf(d.Job(fmt.Sprint("lab-", n), "report", kubedump.Spec("1", "7Gi")), "")
	}
	w.cluster.Apply(d.Items...)
	w.Wait(11 * time.Minute)
	w.Lacks(w.Chat.Outline(), "joined")
	d.PodOf(d.Job("lab-late", "report", kubedump.Spec("1", "7Gi")), "")
	w.cluster.Apply(d.Items...)
	w.Wait(time.Minute)
	w.Wait(time.Minute)
	w.says("summary/1/joined/I5", "Your jobs are now waiting for this too")
	w.cluster.Delete(d.Items...)
	w.Wait(time.Minute)
	w.Wait(time.Minute)
	w.says("summary/1/resolved/I5", "none of its 5 incidents")
}
