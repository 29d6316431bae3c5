package bot_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

func cores(first, count int) []platform.Report {
	return demo.Errors("ml/cpu-32", "N2_CPUS", 256, first, count)
}

func event(id string, source storage.SourceName, subject, text string) []platform.Report {
	return []platform.Report{{ID: id, Source: source, Subject: subject, Text: text}}
}

func outline(t *testing.T, r *rig.Rig, want string) {
	t.Helper()
	if got := r.Chat.Outline(); got != want {
		t.Fatalf("the chat has %q; want %q", got, want)
	}
}

func TestAStormIsOneMessageForEachQuota(t *testing.T) {
	r := rig.New(t)
	for batch := range 5 {
		r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 100*batch, 100), demo.Errors("ml/gpu-4-300gb", rig.GPUs, 128, 100*batch, 100), cores(10*batch, 10))
	}
	r.Send(cores(0, 51)) // one of them is new
	outline(t, r, "I1 I1>R1 I2 I2>R2")
	r.Has(r.Chat.Text("I1"), "(1,000 errors", "us-west1: 500 errors", "ml/gpu-4 holds 256", "Starving: ml/gpu-4-300gb", "has refused more")
	r.Lacks(r.Chat.Text("I1"), "machines=")
	r.Has(r.Chat.Text("I2"), "(51 errors", "ml/cpu-64 holds 512", "Starving: ml/cpu-32", "machines=20")
	r.Lacks(r.Chat.Text("R1")+r.Chat.Text("R2"), "gpu-4-standard", "build")
}

func TestAnIncidentResolvesWhenTheErrorsStop(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Wait(14 * time.Minute)
	r.Send(cores(2, 2))
	r.Wait(14 * time.Minute)
	r.Send(cores(0, 4)) // a repeat is no new error
	r.Lacks(r.Chat.Text("I1"), "resolved")
	r.Wait(time.Minute)
	r.Has(r.Chat.Text("I1"), "I1 is resolved", "4 in all")

	r.Send(cores(4, 2))
	outline(t, r, "I1 I1>R1 I2")
	r.Has(r.Chat.Text("I2"), "R1 is waiting for review")
}

func TestMuteSilencesUntilItExpires(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Refuses("ana", "mute I1 31d", "30 days")
	r.Refuses("ana", "mute I1 -1h", "not a length of time")
	r.Refuses("ana", "mute N2_CPU", "did you mean N2_CPUS?")
	r.Refuses("ana", "unmute I1", "not muted")
	r.Say("ana", "mute n2_cpus for 10 minutes")
	r.Send(cores(2, 8))
	r.Wait(9 * time.Minute)
	r.Has(r.Chat.Text("I1"), "(2 errors", "ana muted this until 2026-03-02 09:10")
	r.Wait(time.Minute)
	r.Has(r.Chat.Text("I1"), "(10 errors")
	r.Lacks(r.Chat.Text("I1"), "muted")
}

func TestAMuteOutlastsItsIncident(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Say("ben", "cancel R1")
	r.Say("ana", "mute I1 2h")
	r.Wait(time.Hour)
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 512, 2, 2))
	outline(t, r, "I1 I1>R1 I1>R1/2")
	r.Say("ana", "unmute I2")
	outline(t, r, "I1 I1>R1 I1>R1/2 I2 I2>R2")
}

func TestWhatWasDeniedIsNotProposedAgain(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Say("ben", "deny R1")
	r.Send(cores(2, 2))
	r.Wait(time.Hour)
	r.Send(cores(4, 2))
	outline(t, r, "I1 I1>R1 I1>R1/2 I2")
	r.Has(r.Chat.Text("R1/2"), "R1 was denied by ben")
	r.Has(r.Chat.Text("I2"), "R1 was denied")
}

func TestLimitsAreLearnedFromErrorsButNeverGuessed(t *testing.T) {
	r := rig.New(t)
	r.Cloud.Limits = nil
	r.Send(cores(0, 1))
	outline(t, r, "I1")
	r.Has(r.Chat.Text("I1"), "I lack the limit in us-west1")
	r.Send(cores(0, 2))
	r.Has(r.Chat.Text("I1"), "256 in each of us-central1 and us-west1 (as errors said on 2026-03-02)")
	r.Has(r.Chat.Text("R1"), "ml/cpu-32  1,000  12", "ml/cpu-64  1,000  6")
}

func TestARefusalHoldsInARegionThatOnlyErrorsHaveNamed(t *testing.T) {
	r := rig.New(t)
	r.Cloud.Limits[0].Region = "us-west1"
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 1))
	r.Lacks(r.Chat.Text("I1"), "machines=")
	r.Refuses("ana", "request ml/gpu-4 machines=100", "has refused more")
}

func TestTheBotKeepsItsOwnProposalTrue(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 512, 2, 2))
	r.Request(1, storage.Proposed, 2)
	r.Refuses("ben", "approve R1", "must name the revision")
	r.Has(r.Chat.Text("R1"), "ml/cpu-32  1,000  24")

	r.Edit("ci/worker-pools.yml", "maxCapacity: 1000", "maxCapacity: 4")
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 512, 4, 2))
	r.Request(1, storage.Proposed, 2) // or a busy source would have it come and go
	r.Wait(time.Hour)
	r.Request(1, storage.Cancelled, 2)
}

func TestAPoolThatAnotherRequestCoversIsLeftToIt(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request ml/cpu-64 max=8")
	r.Send(cores(0, 2))
	if changes := r.Request(2, storage.Proposed, 1).Revision.Changes; len(changes) != 1 || changes[0].Scope != "ml/cpu-32" {
		t.Errorf("got %+v", changes)
	}
}

func TestLookAlikesLowerNoCap(t *testing.T) {
	r := rig.New(t)
	r.Send(
		event("1", "ci", "ml/cpu-32", "The zone 'projects/p/zones/us-west1-a' does not have enough resources available to fulfill the request."),
		event("2", "ci", "ml/cpu-32", "Quota exceeded for quota metric 'Queries' and limit 'Queries per minute' of service 'compute.googleapis.com'"),
		event("3", "ci", "ml/cpu-32", "worker crashed <!channel>"), event("4", "ci", "ml/gpu-1", "another surprise"),
	)
	outline(t, r, "I1 I2 I3")
	r.Has(r.Chat.Text("I1"), "no quota is involved", "us-west1-a: 1 error")
	r.Has(r.Chat.Text("I2"), "too many API calls")
	r.Has(r.Chat.Text("I3"), "do not recognise (2 errors", "worker crashed")
}

func TestALimitOfZeroAsksForAGrantUnlessItIsFixed(t *testing.T) {
	r := rig.New(t)
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 0, 0, 2), demo.Errors("ml/gpu-4", rig.GPUs, 0, 0, 2))
	outline(t, r, "I1 I1>R1 I2")
	r.Has(r.Chat.Text("R1"), "raise the cloud quota N2_CPUS")
	r.Lacks(r.Chat.Text("R1"), "maxCapacity")
}

func TestWithoutCountersTheHolderIsNotInvented(t *testing.T) {
	r := rig.New(t)
	r.Must(os.Remove(r.Path("ci/counters.json")))
	r.Send(cores(0, 2))
	r.Has(r.Chat.Text("I1"), "who holds it is unknown", "can only be ml/cpu-32 or ml/cpu-64", "perhaps starving: ml/cpu-32")
}

func TestAKubernetesRefusalProposesOnlyARaiseThatWouldStartTheJob(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "team-a", People: []storage.Person{"ana"}}}
	d := kubedump.New(r.Now)
	d.Node("only", "8", "16Gi")
	for namespace, memory := range map[string]string{"team-a": "6Gi", "team-b": "20Gi"} {
		d.Quota(namespace, "all", "requests.memory=4Gi")
		d.Job(namespace, "big", kubedump.Spec("1", memory))
	}
	r.Must(os.WriteFile(r.Path(demo.ClusterFile), d.JSON(), 0o600))
	r.Desk.Sources[1].Files = nil
	const refusal = "exceeded quota: all, requested: requests.memory=6Gi, used: requests.memory=0, limited: requests.memory=4Gi"
	r.Send(event("1", "cluster", "team-a/big", refusal), event("2", "cluster", "team-b/big", refusal))
	outline(t, r, "I1 I1>R1 I2")
	r.Has(r.Chat.Text("I2"), "no worker has that much even when empty")

	// Its owner may make it their own, and so can no longer be the one to approve it.
	r.Say("ana", "revise R1 concurrent=2")
	if got := r.Request(1, storage.Proposed, 2).Requester; got != "ana" {
		t.Errorf("it is %q's", got)
	}
	r.Refuses("ana", "approve R1 rev=2", "their own request")
}

func TestABrokenSourceLosesNoEvent(t *testing.T) {
	r := rig.New(t)
	r.Edit("ci/worker-pools.yml", "pools:\n", "pools: [\n")
	_, err := r.Ingest(t.Context(), cores(0, 3))
	r.Must(err)
	r.Must(r.Settle(t.Context()))
	r.Has(r.Chat.Text("I1"), "(3 errors", "could not read the source")
	reply, err := r.Try("ana", "why big-job")
	r.Must(err)
	r.Has(reply, "big-job is waiting")
}

func TestAnOutageDelaysAMessageAndDoublesNone(t *testing.T) {
	r := rig.New(t)
	r.Chat.SetDown(true)
	_, err := r.Ingest(t.Context(), cores(0, 3))
	if r.Must(err); r.Settle(t.Context()) == nil {
		t.Fatal("the outage went unnoticed")
	}
	r.Chat.SetDown(false)
	r.Wait(0)
	outline(t, r, "I1 I1>R1")
}

func TestEachNewDumpIsOneSampleOfHistory(t *testing.T) {
	r := rig.New(t)
	for range 12 {
		r.Has(r.Say("ana", "why big-job"), "so I cannot say how soon")
		r.Now = r.Now.Add(10 * time.Minute)
		r.Must(demo.WriteCluster(r.Dir, demo.BeforeRaise, r.Now))
		r.Must(os.Chtimes(r.Path(demo.ClusterFile), r.Now, r.Now))
	}
	r.Has(r.Say("ana", "why big-job details"), "Over the last 2 hours", "peaked at 5.5 GiB", "12 GiB was never free")
}

func TestTheWorkersDoWhatWasStoredBeforeTheyStarted(t *testing.T) {
	r := rig.New(t)
	_, err := r.Ingest(t.Context(), cores(0, 3))
	r.Must(err)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	var service bot.Service
	service.Bot.Set(r.Bot)
	go func() { done <- service.Run(ctx) }()
	await := func(name string) {
		for deadline := time.Now().Add(time.Minute); r.Chat.Text(name) == "" && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
	}
	await("R1")
	_, err = r.Try("ben", "approve R1")
	await("R1/3")
	stop()
	r.Must(errors.Join(err, <-done))
	outline(t, r, "I1 I1>R1 I1>R1/3")
	r.Has(r.Read("patches/R1.patch"), "ben approved it")
}

func TestAStormIsNotAnEditForEachBatch(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Wait(10 * time.Minute)
	r.Send(cores(2, 2))
	r.Send(cores(4, 2))
	r.Wait(29 * time.Second)
	r.Has(r.Chat.Text("I1"), "(4 errors")
	r.Wait(time.Second)
	r.Has(r.Chat.Text("I1"), "(6 errors")
}

func TestReviewersAreRemindedOnScheduleUntilTheRequestExpires(t *testing.T) {
	r := rig.New(t)
	daily, err := cron.ParseStandard("CRON_TZ=UTC 30 9 * * *")
	r.Must(err)
	r.Remind, r.Desk.ExpireAfter, r.ResolveAfter = daily, 4*24*time.Hour, 30*24*time.Hour
	r.Send(cores(0, 2)) // at 09:00
	for i, c := range []struct {
		before    string
		wait      time.Duration
		reminders int
	}{{"", time.Hour, 0}, {"", 23 * time.Hour, 0}, {"", time.Hour, 1}, {"", time.Hour, 1}, {"mute I1 24h", 23 * time.Hour, 1}, {"", 2 * time.Hour, 2}, {"", 48 * time.Hour, 2}} {
		if c.before != "" {
			r.Say("ben", c.before)
		}
		if r.Wait(c.wait); strings.Count(r.Chat.Outline(), "reminder") != c.reminders {
			t.Fatalf("step %d: %s", i, r.Chat.Outline())
		}
	}
	r.Request(1, storage.Expired, 1)
}

func TestACommandAndItsAnswerAreStoredTogether(t *testing.T) {
	r := rig.New(t)
	failure := errors.New("the disk is full")
	_, err := r.Desk.Hear(t.Context(), commands.Call{Person: "ana", Keep: func(*storage.Tx, commands.Reply) error { return failure }}, "request big-job memory=14Gi")
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	r.Has(r.Say("ana", "requests all"), "There are no requests")
}

type crashing struct{}

func (crashing) Read(context.Context) (platform.Snapshot, error) { panic("a fault") }

func TestACommandThatCrashesHoldsUpNoOther(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[0].Reader = crashing{}
	for _, text := range []string{"audit", "requests"} {
		r.Must(r.Receive(t.Context(), storage.Incoming{Key: text, From: "slack:U01ANA", Place: storage.Place{Destination: "ops"}, Text: text}))
	}
	r.Must(r.Settle(t.Context()))
	r.Has(r.Chat.Text("answer/1"), "a fault in the bot")
	r.Has(r.Chat.Text("answer/2"), "No request is open")
}

func TestSomeoneWhoFloodsIsRefusedAndNobodyElse(t *testing.T) {
	r := rig.New(t)
	sent := 0
	answer := func(from storage.Account, times int) string {
		for range times {
			sent++
			r.Must(r.Receive(t.Context(), storage.Incoming{Key: fmt.Sprint(sent), From: from, Place: storage.Place{Destination: "ops"}, Words: []string{"requests"}}))
		}
		r.Must(r.Settle(t.Context()))
		return r.Chat.Text(fmt.Sprint("answer/", sent))
	}
	const refusal = "I have not run this one"
	r.Lacks(answer("slack:U01ANA", 200), refusal)
	r.Has(answer("slack:U01ANA", 1), refusal)
	r.Lacks(answer("slack:U01BEN", 1), refusal)
	r.Now = r.Now.Add(time.Minute)
	r.Lacks(answer("slack:U01ANA", 2), refusal)
}
