package bot_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

// sendDuringOutage empties the cluster's dump, and takes events. The function that it returns ends the outage.
func sendDuringOutage(t *testing.T, r *rig.Rig, reports []platform.Report) (mend func()) {
	t.Helper()
	whole := r.Read(demo.ClusterFile)
	r.Must(os.WriteFile(r.Path(demo.ClusterFile), nil, 0o600))
	_, err := r.Ingest(t.Context(), reports)
	r.Must(err)
	r.Must(r.Settle(t.Context()))
	return func() {
		r.Must(os.WriteFile(r.Path(demo.ClusterFile), []byte(whole), 0o600))
		r.Wait(time.Second)
	}
}

func shownIn(t *testing.T, r *rig.Rig, name string) string {
	t.Helper()
	destinations, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) ([]storage.Destination, error) { return tx.Showing(name) })
	r.Must(err)
	return fmt.Sprint(destinations)
}

func TestAnEventDuringAnOutageGetsItsScopeRouteAndRequestAfterwards(t *testing.T) {
	r := withTenants(t, 3)
	mend := sendDuringOutage(t, r, fromLabs(overQuota, 1, 1))
	r.Has(r.Chat.Text("I1"), "I1 in cluster", "could not read the source")
	r.Desk.Sources[1].Routes = []commands.Route{{Scope: "lab-*", Alerts: []storage.Destination{"labs"}}}
	mend()
	r.Has(shownIn(t, r, "I1"), "[ops labs]")
	r.Has(r.Chat.Text("I1"), "I1 in lab-1", "report cannot start", "R1")
	r.Request(1, storage.Proposed, 1)
	r.Send(event("next", "cluster", "lab-1/report", overQuota))
	r.Lacks(r.Chat.Outline(), "I2")
}

func TestTheEventsOfAnOutageAreSortedIntoTheirOwnIncidents(t *testing.T) {
	r := withTenants(t, 3)
	mend := sendDuringOutage(t, r, fromLabs(overQuota, 0, 3))
	r.Now = r.Now.Add(time.Minute)
	mend()
	r.Has(r.Chat.Text("I1"), "I1 is closed: I can read cluster again")
	for n := range 3 {
		r.Has(r.Chat.Text(fmt.Sprint("I", n+2)), fmt.Sprint("in lab-", n), "(1 error since 2026-03-02 09:00", "report cannot start")
	}
}

func TestAnOutageLongerThanTheQuietStillReachesTheRoute(t *testing.T) {
	r := withTenants(t, 3)
	r.Desk.Sources[1].Routes = []commands.Route{{Scope: "lab-1", Alerts: []storage.Destination{"labs"}}}
	mend := sendDuringOutage(t, r, fromLabs(overQuota, 1, 1))
	r.Now = r.Now.Add(time.Hour)
	r.Has(fmt.Sprint(r.Tick(t.Context())), "source cluster")
	mend()
	r.Has(shownIn(t, r, "I1"), "[ops labs]")
}

func TestAnIncidentThatMetAnUnreadableSourceIsExplainedOnceItIsBack(t *testing.T) {
	r := withTenants(t, 3)
	r.Send(fromLabs(overQuota, 0, 1))
	mend := sendDuringOutage(t, r, fromLabs(overQuota, 1, 1))
	r.Has(r.Chat.Text("I2"), "I2 in lab-1", "could not read the source")
	mend()
	r.Has(r.Chat.Text("I2"), "report cannot start", "R2")
	r.Lacks(r.Chat.Text("I2"), "could not read")
}

func TestOneBrokenSourceFailsNoCommandAboutAnother(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 3))
	sendDuringOutage(t, r, cores(3, 1))
	for _, line := range []string{
		"why ml/cpu-32", "status", "status ci", "status N2_CPUS", "suggest ml/cpu-32", "estimate 2 x n2-standard-8", "why is ml/cpu-32 stuck?",
		"request ci:ml/gpu-4 max=2 --preview", "requests", "requests all", "show R1", "show I1", "comment R1 fine", "mute I1", "unmute I1", "approve R1",
	} {
		if _, err := r.Try("ben", line); err != nil {
			t.Errorf("%s: %v", line, err)
		}
	}
	reply, err := r.Desk.Run(t.Context(), commands.Call{Person: "ben", Words: []string{"audit"}})
	r.Must(err)
	if len(reply.Audit.Over) == 0 || fmt.Sprint(reply.Audit.Unread) != "[cluster]" {
		t.Errorf("the audit has %d pools over their ceilings, and has not read %v", len(reply.Audit.Over), reply.Audit.Unread)
	}
	reply.Audit.Over, reply.Audit.Starved, reply.Audit.Near = nil, nil, nil
	r.Has(fmt.Sprint(commands.AuditFailure(*reply.Audit)), "cluster could not be read")
}

func TestStatusOfManySourcesNamesEachAndTheIncidents(t *testing.T) {
	r := rig.New(t)
	for n := range 13 {
		source := r.Desk.Sources[1]
		source.Name = storage.SourceName(fmt.Sprint("site-", n))
		r.Desk.Sources = append(r.Desk.Sources, source)
	}
	r.Send(cores(0, 1))
	r.Has(r.Say("ben", "status"), "15 sources", "- cluster: ", "11 more sources", "I1")
	answer := r.Say("ben", "status details")
	r.Has(answer, "15 sources", "- site-0: ", "- site-12: ", "I1")
	if lines := strings.Count(answer, "\n"); lines > 25 {
		t.Errorf("it takes %d lines:\n%s", lines, answer)
	}
}

func TestRequestsAllFiltersBeforeItCuts(t *testing.T) {
	r := withTenants(t, 53)
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "lab-0", People: []storage.Person{"ana"}}}
	r.Say("ana", "request lab-0/report")
	for n := 1; n < 53; n++ {
		_, err := r.Try("ben", fmt.Sprintf("request lab-%d/report", n))
		r.Must(err)
	}
	own, err := r.Try("ana", "requests all")
	r.Must(err)
	r.Has(own, "1 request.", "R1 ")
	r.Lacks(own, "older")
	all, err := r.Try("ben", "requests all")
	r.Must(err)
	r.Has(all, "50 requests.", "R4 ", "R53 ", "older ones are left out")
}

func TestTheSchedulesGoOnAfterTheClockIsSetBack(t *testing.T) {
	w := newWorld(t)
	w.job("big-job", "7Gi", "")
	w.Wait(24 * time.Hour)
	w.Now = w.Now.Add(-23 * time.Hour)
	w.refused("second")
	w.Wait(time.Minute)
	w.says("I2", "second cannot start")
	times, err := storage.Read(t.Context(), w.Desk.Store, func(tx *storage.Tx) ([]time.Time, error) { return tx.SampleTimes("cluster", time.Time{}) })
	w.Must(err)
	if len(times) != 2 {
		t.Errorf("it has sampled at %v; want once before and once after", times)
	}
}

func TestADeletedJobIsNotCalledUnknownWhileItsRecordCannotBeRead(t *testing.T) {
	w := newWorld(t)
	if storage.IsPostgres(w.Database) {
		t.Skip("it hides a table of the SQLite file")
	}
	job, pod := w.job("gone", "1Gi", "a")
	kubedump.Kill(pod, "OOMKilled", w.Now)
	w.cluster.Apply(pod)
	w.cluster.Delete(pod, job)
	w.Wait(time.Second)
	w.answers("why gone", "memory")
	db, err := storage.OpenSQLite(w.Database)
	w.Must(err)
	_, err = db.ExecContext(t.Context(), `ALTER TABLE endings RENAME TO hidden`)
	w.Must(errors.Join(err, db.Close()))
	w.Refuses("ana", "why gone", "the record of ended jobs cannot be read")
	answer, err := w.Try("ana", "why filler")
	w.Must(err)
	w.Has(answer, "filler")
}

func TestAMuteOutlastsTheSortingOfAnOutagesEvents(t *testing.T) {
	r := withTenants(t, 3)
	mend := sendDuringOutage(t, r, fromLabs(overQuota, 0, 3))
	_, err := r.Try("ben", "mute I1 2h")
	r.Must(err)
	mend()
	r.Lacks(r.Chat.Outline(), "I2", "I3", "I4")
}
