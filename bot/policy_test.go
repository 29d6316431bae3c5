package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/condordump"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// roomyWorld has room for any job, so that a raise would start it.
func roomyWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	d := kubedump.New(w.Now)
	d.Node("b", "64", "512Gi")
	w.cluster.Apply(d.Items...)
	w.Desk.ExpireAfter = 0
	return w
}

func proposing(scope string, propose bool) commands.PolicyRule {
	return commands.PolicyRule{Scope: scope, Propose: &propose}
}

// replace lets a job's incident resolve, and has another job refused.
func (w *world) replace(job *batchv1.Job, name, memory string) *batchv1.Job {
	w.cluster.Delete(job)
	w.Wait(time.Minute)
	next := w.refusedAt(name, memory)
	w.Wait(time.Minute)
	return next
}

func TestASweepIsOneIncidentAlsoOverTimeAndAfterARestart(t *testing.T) {
	w := newWorld(t)
	first := w.refusedAt("trial-0", "9Gi")
	w.Wait(time.Minute)
	for i, name := range []string{"trial-1", "trial-x7k2p", "trial-bcdfg"} {
		w.refusedAt(name, fmt.Sprintf("%dGi", 10+i))
		w.Wait(time.Minute)
	}
	w.Desk.Sources[1].Live = &commands.Live{AlertAfter: 10 * time.Minute}
	w.refusedAt("brave-sun", "10Gi") // it has only its size in common
	w.Wait(time.Minute)
	w.cluster.Delete(first)
	w.Wait(time.Minute)
	w.posted("I1")
	w.says("I1", "4 jobs are waiting for quota", "trial-1")

	w.refusedAt("report", "20Gi")
	w.Wait(time.Minute)
	w.posted("I1 I2")
}

func TestASweepThatPausesStaysOneIncident(t *testing.T) {
	w := newWorld(t)
	wave := func(names ...string) {
		var jobs []runtime.Object
		for _, name := range names {
			jobs = append(jobs, w.refusedAt(name, "9Gi"))
		}
		w.Wait(time.Minute)
		w.Wait(time.Minute)
		if strings.Contains(w.Chat.Text("I1"), "is resolved") == (w.Chat.Text("I2") == "") {
			t.Errorf("while %s wait, I1 says:\n%s", names, w.Chat.Text("I1"))
		}
		w.cluster.Delete(jobs...)
		w.Wait(time.Minute)
		w.says("I1", "is resolved")
	}
	wave("trial-0", "trial-1")
	w.Wait(10 * time.Minute)
	wave("trial-2")
	w.posted("I1")
	w.Wait(20 * time.Minute)
	wave("trial-3")
	w.posted("I1 I2")

	w.refusedAt("trial-4", "9Gi") // after a single job, the next is news
	w.Wait(time.Minute)
	w.says("I3", "trial-4 cannot start", "I will say here when it starts")
}

func TestOneUsersClustersAreOneSweep(t *testing.T) {
	g := newGrid(t, condordump.New(demo.Start, 0))
	g.pool.Add(1, 8, 8192)
	for _, user := range []string{"ana", "ana", "ana", "ben"} {
		g.pool.Submit(1, condordump.Job{Account: user, Cores: 16, Memory: 128})
	}
	g.Wait(0)
	g.Wait(2 * time.Hour)
	outline(t, g.Rig, "I1 I2")
	g.Has(g.Chat.Text("I1")+g.Chat.Text("I2"), "3 jobs are waiting")
}

func TestAScopeThatIsMeantToQueueGetsOneQuietMessage(t *testing.T) {
	w := roomyWorld(t)
	source := &w.Desk.Sources[1]
	source.Owners = []commands.Owners{{Scope: "team", People: []storage.Person{"ana"}}}
	source.Policy = []commands.PolicyRule{proposing("te*", false)}
	w.Desk.People["slack:U0ANA"] = "ana"
	w.refusedAt("train", "9Gi")
	w.refusedAt("report", "20Gi")
	w.Wait(time.Minute)
	w.Send(event("e", "cluster", "team/train", `pods "x" is forbidden: exceeded quota: all, requested: pods=1, used: pods=4, limited: pods=4`))
	w.posted("I1")
	w.says("I1", "2 jobs are waiting", "meant to queue")

	incident, err := storage.Read(t.Context(), w.Desk.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(1) })
	w.Must(err)
	triage, err := w.Desk.Triage(t.Context(), incident, nil)
	w.Must(err)
	m := notify.Incident(triage.View)
	if to := fmt.Sprint(w.Desk.IncidentDestinations(incident)); m.Urgent || len(m.Calls) > 0 || to != "[ops]" {
		t.Errorf("it goes to %s, and notifies: %v, %v", to, m.Urgent, m.Calls)
	}
	w.answers("request team total=32Gi", "R1 is waiting for review")
}

func TestAnEarlierRuleIsAnExceptionAndALaterChangeWithdrawsTheProposal(t *testing.T) {
	w := roomyWorld(t)
	source := &w.Desk.Sources[1]
	source.Policy = []commands.PolicyRule{proposing("team", true), proposing("", false)}
	w.refused("train")
	w.Wait(0)
	w.Request(1, storage.Proposed, 1)
	source.Policy = source.Policy[1:]
	w.Wait(time.Minute)
	w.Wait(time.Minute)
	w.Request(1, storage.Cancelled, 1)
	w.answers("requests", "No request is open")
}

func TestTheBotProposesNothingAboveASizeOrForAPoolThatQueues(t *testing.T) {
	w := roomyWorld(t)
	rule := proposing("", false)
	rule.Above = []quota.Threshold{{Resource: quota.Memory, Amount: 16 * quota.GiB}}
	w.Desk.Sources[1].Policy = []commands.PolicyRule{rule}
	job := w.refusedAt("train", "17Gi")
	w.Wait(0)
	w.posted("I1")
	w.replace(job, "small", "16Gi")
	w.posted("I1 I2 I2>R1")

	w.Desk.Sources[0].Policy = []commands.PolicyRule{proposing("ml/cpu-64", false)}
	w.Send(cores(0, 2))
	if changes := w.Request(2, storage.Proposed, 1).Revision.Changes; len(changes) != 1 || changes[0].Scope != "ml/cpu-32" {
		t.Errorf("it proposes %+v", changes)
	}
}

func TestTheBotsProposalMakesWayUntilItIsApproved(t *testing.T) {
	w := roomyWorld(t)
	w.refused("train")
	w.Wait(0)
	w.Say("ben", "revise R1 total=12Gi")
	w.Refuses("slack:U09OTHER", "request team total=23Gi", "R1 already asks")
	w.answers("request team total=23Gi", "R2 is waiting", "the place of my own R1")
	w.Wait(time.Minute)
	w.Request(1, storage.Cancelled, 2)
	w.says("I1", "R2 is waiting for review")
	w.answers("requests", "1 request is open")

	w.Say("ana", "cancel R2")
	w.refused("train-2")
	w.Wait(time.Minute)
	w.Wait(time.Minute)
	w.Say("ben", "approve R3")
	w.Refuses("ana", "request team total=23Gi", "R3 already asks")
}

func TestTheCapsThatAnOwnerLeavesAreProposedAgain(t *testing.T) {
	r := rig.New(t)
	r.Send(cores(0, 2))
	r.Say("ana", "request ml/cpu-64 max=7")
	r.Request(1, storage.Cancelled, 1)
	if changes := r.Request(3, storage.Proposed, 1).Revision.Changes; len(changes) != 1 || changes[0].Scope != "ml/cpu-32" {
		t.Errorf("it proposes %+v", changes)
	}
}

func TestADeniedRaiseStaysDeniedForAnyJobUpToTwiceItsValue(t *testing.T) {
	w := roomyWorld(t)
	job := w.refusedAt("train", "12Gi")
	w.Wait(0)
	w.Say("ben", "deny R1")
	w.says("I1", "R1 was denied", "A person may still ask")
	for i, memory := range []string{"13Gi", "9Gi", "24Gi"} {
		job = w.replace(job, fmt.Sprintf("other-%d", i), memory)
		w.says(fmt.Sprintf("I%d", i+2), "R1 was denied", "A person may still ask")
	}
	w.answers("requests", "No request is open")
	job = w.replace(job, "huge", "25Gi")
	w.Request(2, storage.Proposed, 1)

	w.cluster.Delete(job)
	w.Wait(31 * 24 * time.Hour)
	w.refusedAt("later", "13Gi")
	w.Wait(time.Minute)
	w.Request(3, storage.Proposed, 1)
}

func TestTheBotDoesNotReviseUpToWhatAPersonWasDenied(t *testing.T) {
	w := roomyWorld(t)
	w.answers("request team total=40Gi")
	w.Say("ben", "deny R1")
	w.refusedAt("trial-1", "10Gi") // far less is another question
	w.Wait(0)
	w.Request(2, storage.Proposed, 1)
	w.refusedAt("trial-2", "41Gi")
	w.Wait(time.Minute)
	w.Wait(time.Minute)
	w.Request(2, storage.Proposed, 1)
	w.says("I1", "R1 was denied")
	w.answers("request team total=41Gi", "R3 is waiting")
}

func TestAScopeIsMutedBeforeItHasAnIncident(t *testing.T) {
	w := roomyWorld(t)
	w.Refuses("ana", "unmute team", "not muted")
	w.Refuses("ana", "mute tean", "no scope is named")
	w.answers("mute team 2h", "team is muted for 2 hours")
	w.refused("train")
	w.Wait(time.Hour)
	w.posted("")
	w.Refuses("ana", "unmute I1", `"unmute team"`)
	w.Wait(time.Hour)
	w.posted("I1 I1>R1")

	w.answers("mute cluster:team")
	w.says("I1", "ana muted this", "unmute cluster:team")
	w.answers("unmute team", "no longer muted")
	w.Lacks(w.Chat.Text("I1"), "muted")
}

func TestAMutedPoolSilencesOnlyItsOwnErrors(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Say("ana", "can you mute ml/cpu-32 for a day"), "mute ml/cpu-32 1d")
	r.Say("ana", "mute ml/cpu-32 1d")
	r.Send(cores(0, 2))
	outline(t, r, "")
	r.Send(demo.Errors("ml/cpu-64", "N2_CPUS", 256, 10, 2))
	r.Wait(time.Minute)
	outline(t, r, "I1 I1>R1")
}

func TestAGroupsQuotaIsHeldAgainstTheRulesInCores(t *testing.T) {
	g := newGrid(t, demo.Grid(demo.Start))
	source := &g.Desk.Sources[0]
	source.Live.AlertAfter = 1000 * time.Hour
	source.Policy = []commands.PolicyRule{{Scope: "group_wide", Above: []quota.Threshold{{Resource: quota.CPU, Amount: 70 * quota.Core}}, Approvals: 2}}
	g.Has(g.Say("ana", "request group_wide cores=70 --preview"), "ben or cleo would review it")
	g.Has(g.Say("ana", "request group_wide cores=71 --preview"), "approval of ben and cleo")

	// The cores come from group_small, whose reviewer must agree, and so sees that value.
	source.Policy = []commands.PolicyRule{{Scope: "group_small", Reviewers: []storage.Person{"dev"}}}
	source.Owners = []commands.Owners{{Scope: "group_wide", People: []storage.Person{"ana"}}}
	g.Say("ana", "request group_wide cores=80")
	g.Say("ben", "approve R1")
	g.Lacks(g.Say("ana", "show R1"), "group_small")
	g.Has(g.Say("dev", "show R1"), "GROUP_QUOTA_group_small", "It waits for dev")
	g.Say("dev", "approve R1")
	g.Request(1, storage.Opened, 1)
}

func TestReviewersWhoAreFoundLateAreCalledOnce(t *testing.T) {
	r := rig.New(t)
	source := &r.Desk.Sources[1]
	reviewers := source.Reviewers
	lookUp := func(works bool) {
		source.Reviewers, source.LookUps.Failed = nil, !works
		if works {
			source.Reviewers = reviewers
		}
		r.Must(r.Reroute(t.Context()))
		r.Wait(0)
	}
	lookUp(false)
	r.Say("ana", "request team-example total=40Gi")
	r.Has(r.Chat.Text("R1"), "I cannot look up its reviewers just now")
	r.Refuses("ben", "approve R1", "just now I cannot look up")
	lookUp(true)
	r.Has(r.Chat.Text("R1/reviewers"), "R1 has its reviewers now", "ben or cleo")

	r.Say("ana", "request tool-example total=40Gi")
	lookUp(false)
	lookUp(true)
	if call := r.Chat.Text("R2/reviewers"); call != "" {
		t.Errorf("a passing failure called them again: %s", call)
	}
}
