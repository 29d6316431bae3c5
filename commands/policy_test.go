package commands_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const large = "request team-example total=64Gi"

func twoAbove(r quota.Resource, amount quota.Amount) commands.PolicyRule {
	return commands.PolicyRule{Above: []quota.Threshold{{Resource: r, Amount: amount}}, Approvals: 2}
}

func reviewedBy(scope string, people ...storage.Person) commands.PolicyRule {
	return commands.PolicyRule{Scope: scope, Reviewers: people}
}

// ruled is a rig with dev listed too, and the same rules in both sources.
func ruled(t *testing.T, rules ...commands.PolicyRule) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Desk.People["system:dev"] = "dev"
	for i := range r.Desk.Sources {
		r.Desk.Sources[i].Policy = rules
	}
	return r
}

func needingTwo(t *testing.T) *rig.Rig {
	t.Helper()
	return ruled(t, twoAbove(quota.Memory, 32*quota.GiB))
}

func TestTwoApprovalsAboveASizeAreFromTwoPeople(t *testing.T) {
	r := needingTwo(t)
	r.Has(r.Say("ana", large+" --preview"), "It would need the approval of ben and cleo.")
	r.Say("ana", large)
	r.Has(r.Chat.Text("R1"), "It needs 2 approvals")
	r.Has(r.Say("ben", "approve R1"), "1 of 2 approvals: ben. It waits for cleo.")
	r.Refuses("ben", "approve R1", "you have approved R1 already")
	r.Has(r.Say("ben", "R1 lgtm"), "nothing more from you")
	waiting := r.Request(1, storage.Proposed, 1)
	r.Has(r.Chat.Text("R1"), "1 of 2 approvals: ben. It waits for cleo.")
	if calls := notify.Reminder(r.Desk.View(waiting), time.Hour, 0).Calls; len(calls) != 1 || calls[0] != "cleo" {
		t.Errorf("a reminder calls %v", calls)
	}
	r.Say("cleo", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "ben and cleo approved it")
	if steps := r.Request(1, storage.Opened, 1).Steps; steps[1].Action != storage.PartlyApproved || steps[2].Action != storage.Action(storage.Approved) {
		t.Errorf("the steps are %+v", steps)
	}
}

func TestARevisionVoidsApprovalsAndIsHeldAgainstTheSizeAgain(t *testing.T) {
	r := needingTwo(t)
	r.Say("ana", large)
	r.Say("ben", "approve R1")
	r.Say("ana", "revise R1 total=65Gi")
	r.Has(r.Say("cleo", "approve R1 rev=2"), "1 of 2 approvals: cleo")
	r.Say("ana", "revise R1 total=32Gi") // exactly the size
	r.Request(1, storage.Proposed, 3)
	r.Say("ben", "approve R1 rev=3")
	r.Request(1, storage.Opened, 3)
}

func TestACounterOfferAndItsAcceptanceAreOneApproval(t *testing.T) {
	for _, order := range [][]storage.Person{{"ana", "cleo"}, {"cleo", "ana"}} {
		r := needingTwo(t)
		r.Desk.Sources[1].Reviewers = []storage.Person{"ana", "ben", "cleo"}
		r.Say("ana", "request team-example total=24Gi")
		r.Say("ben", "revise R1 total=48Gi")
		r.Say(order[0], "approve R1 rev=2")
		for _, again := range []storage.Person{"ben", order[0]} {
			r.Refuses(again, "approve R1 rev=2", "R1")
		}
		r.Request(1, storage.Proposed, 2)
		r.Say(order[1], "approve R1 rev=2")
		r.Has(r.Read("patches/R1.patch"), "ben and cleo approved it", "ana accepted")
	}
}

func TestAReviewerWhoAsksLeavesTooFewToApprove(t *testing.T) {
	r := needingTwo(t)
	r.Has(r.Say("ben", large), "too few reviewers")
	r.Say("cleo", "approve R1")
	r.Refuses("ben", "approve R1", "their own request")
	r.Refuses("cleo", "approve R1", "an admin has to add a reviewer")
}

func TestNoChangeOfNamesMakesOnePersonTwo(t *testing.T) {
	for name, c := range map[string]struct {
		before, after notify.People
		second        storage.Person
	}{
		"renamed": {notify.People{"slack:U1": "ben"}, notify.People{"slack:U1": "cleo"}, "cleo"},
		"split":   {notify.People{"slack:U1": "ben", "matrix:@b:x": "ben"}, notify.People{"slack:U1": "ben", "matrix:@b:x": "cleo"}, "cleo"},
		"merged":  {notify.People{"slack:U1": "ben", "matrix:@b:x": "cleo"}, notify.People{"slack:U1": "cleo", "matrix:@b:x": "cleo"}, "cleo"},
	} {
		t.Run(name, func(t *testing.T) {
			r := needingTwo(t)
			r.Say("ana", large)
			r.Desk.People = c.before
			r.Say("ben", "approve R1")
			r.Desk.People = c.after
			r.Refuses(c.second, "approve R1", "you have approved R1 already")
		})
	}
}

func TestTheRulesOfTheMomentCount(t *testing.T) {
	r := ruled(t)
	source := &r.Desk.Sources[1]
	r.Say("ana", large)
	source.Policy = []commands.PolicyRule{{Approvals: 2}}
	r.Say("ben", "approve R1")
	source.Reviewers = []storage.Person{"cleo", "dev"}
	r.Has(r.Say("cleo", "approve R1"), "1 of 2 approvals: cleo. It waits for dev.")

	source.Policy = nil
	r.Wait(time.Hour)
	r.Request(1, storage.Proposed, 1) // no change of the file approves anything
	r.Say("cleo", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "cleo approved it")
	r.Lacks(r.Read("patches/R1.patch"), "ben")
}

func TestARetryNeedsNoApprovalsAgainUnlessTheRulesHaveChanged(t *testing.T) {
	r := ruled(t)
	r.Say("ana", large)
	r.Must(os.WriteFile(r.Path("patches"), nil, 0o600))
	r.Say("ben", "approve R1")
	r.Desk.Sources[1].Policy = []commands.PolicyRule{{Approvals: 2}}
	r.Has(r.Say("ben", "approve R1"), "1 of 2 approvals")
	r.Say("cleo", "approve R1")
	r.Request(1, storage.Failed, 1)
	r.Must(os.Remove(r.Path("patches")))
	r.Say("ben", "approve R1")
	r.Request(1, storage.Opened, 1)
}

func TestAValueThatChangedUnderTwoApprovalsNeedsBothAgain(t *testing.T) {
	r := needingTwo(t)
	r.Say("ana", large)
	r.Say("ben", "approve R1")
	r.Edit("deploy/team-example.yaml", "16Gi", "20Gi")
	r.Say("cleo", "approve R1")
	r.Has(r.Say("cleo", "approve R1 rev=2"), "1 of 2 approvals: cleo")
}

func TestAnExtensionIsHeldAgainstTheSizeAndAReturnIsCovered(t *testing.T) {
	r := ruled(t, twoAbove(quota.Memory, quota.GiB))
	r.Say("ana", large+" for=3d")
	r.Say("ben", "approve R1")
	r.Say("cleo", "approve R1")
	r.RollOut(1)
	r.Say("ana", "request R1 for=3d")
	r.Has(r.Say("ben", "approve R2"), "1 of 2 approvals")
	r.Say("ana", "cancel R2")
	r.Wait(4 * 24 * time.Hour)
	r.Request(3, storage.Opened, 1)
}

func TestAScopesReviewerTakesTheSourcesPlaceThereOnly(t *testing.T) {
	r := ruled(t, commands.PolicyRule{Scope: "team-*", Approvals: 1}, reviewedBy("team-*", "dev"), reviewedBy("t*", "cleo"))
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "*", People: []storage.Person{"ana"}}}
	r.Say("ana", large)
	r.Say("ana", twelve)
	for _, line := range []string{"approve R1", "deny R1", "cancel R1", "revise R1 total=20Gi"} {
		r.Refuses("ben", line, "ask dev")
		r.Refuses("cleo", line, "ask dev")
	}
	r.Say("ben", "comment R1 he may still speak")
	for line, reason := range map[string]string{
		"approve R2": "ask cleo", "comment R2 hello": "ask cleo", "show R2": "another tenant's",
		"request tool-example pods=40": "not listed as an owner", "mute tool-example": "only the owners",
	} {
		r.Refuses("dev", line, reason)
	}
	r.Has(r.Say("dev", "requests"), "team-example")
	r.Lacks(r.Say("dev", "requests")+r.Say("dev", "status details"), "tool-example")
	r.Say("dev", "mute team-example")
	r.Say("dev", "approve R1")
	r.Request(1, storage.Opened, 1)
}

func TestARequestForSeveralPoolsNeedsTheReviewerOfEach(t *testing.T) {
	r := ruled(t, reviewedBy("ml/cpu-64", "dev"))
	r.Say("ana", "request N2_CPUS")
	r.Has(r.Chat.Text("R1"), "ben or cleo (for ml/cpu-32), and dev (for ml/cpu-64)")
	r.Say("ben", "approve R1")
	r.Refuses("cleo", "approve R1", "ask dev")
	r.Say("dev", "approve R1")
	r.Request(1, storage.Opened, 1)
}

func TestCapsAndCloudQuotasHaveSizesToo(t *testing.T) {
	r := ruled(t, twoAbove(quota.MaxCapacity, 100), twoAbove(quota.CPU, 600*quota.Core))
	r.Has(r.Say("ana", "request ml/cpu-32 max=100 --preview"), "ben or cleo would review it")
	r.Has(r.Say("ana", "request ml/cpu-32 max=101 --preview"), "approval of ben and cleo")
	r.Has(r.Say("ana", "request ml/cpu-64 machines=10 --preview"), "ben or cleo would review it")
	r.Has(r.Say("ana", "request ml/cpu-64 machines=20 --preview"), "approval of ben and cleo")
}

func TestAViewerSeesWhereAReviewerDoesAndDoesNothing(t *testing.T) {
	r := ruled(t)
	for i := range r.Desk.Sources {
		r.Desk.Sources[i].Viewers = []storage.Person{"dev"}
		r.Desk.Sources[i].Owners = []commands.Owners{{Scope: "*", People: []storage.Person{"ana"}}}
	}
	r.Say("ana", large)
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2))
	for _, line := range []string{"status details", "requests all", "show R1 details", "show I1", "audit"} {
		if got, want := r.Say("dev", line), r.Say("ben", line); got != want {
			t.Errorf("%s gives the viewer\n%s\nand the reviewer\n%s", line, got, want)
		}
	}
	for reason, lines := range map[string][]string{
		"only a reviewer":                  {"approve R1", "deny R1"},
		"only its requester or a reviewer": {"cancel R1", "revise R1 total=20Gi", "revise R2 caps=split", "comment R1 hello"},
		"not listed as an owner":           {"undo R1", "request tool-example pods=40"},
		"only the owners":                  {"mute I1", "mute team-example"},
	} {
		for _, line := range lines {
			r.Refuses("dev", line, reason)
		}
	}
	reply, err := r.Desk.Hear(t.Context(), commands.Call{Person: "dev", Place: storage.Place{Destination: "help"}, Overheard: true}, "requests")
	r.Must(err)
	r.Lacks(prose.Plain{}.Render(reply.Message), "team-example")
}

func TestAnEndingWithAnUnquotedReasonCanBeTakenBack(t *testing.T) {
	r := needingTwo(t)
	r.Say("ana", large)
	r.Say("ben", "approve R1")
	r.Refuses("ana", "reopen R1", "has not ended")
	r.Has(r.Say("ana", "cancel R1 ugh strike this from the record"), `I took "ugh strike this from the record" as your reason`, "`/quota reopen R1`")
	r.Refuses("ben", "reopen R1", "only whoever")
	r.Refuses("dev", "reopen R1", "only its requester or a reviewer")
	r.Has(r.Say("ana", "reopen R1"), "R1 is back in review", "It needs 2 approvals")

	r.Lacks(r.Say("ben", `deny R1 "too much"`), "reopen")
	r.Refuses("ana", "reopen R1", "only whoever")
	r.Say("ben", "reopen R1")
	r.Say("ben", "approve R1")
	r.Say("cleo", "approve R1")

	r.Has(r.Say("ana", "cancel R1 my fingers slipped"), "reopen R1")
	r.Has(r.Say("ana", "reopen R1"), "R1 is back in review as R2")
	r.Refuses("ana", "reopen R1", "R2 already asks")
	r.Say("ben", "approve R2")
	r.Say("cleo", "approve R2")
	r.Has(r.Read("patches/R2.patch"), "64Gi", "ana asked for it")

	r.Say("ana", "cancel R2")
	r.Wait(25 * time.Hour)
	r.Refuses("ana", "reopen R2", "over a day ago")
}

func TestCheckFindsAScopesReviewerWhoGetsNoCard(t *testing.T) {
	r := ruled(t, reviewedBy("team-*", "dev"))
	r.Desk.People["matrix:@dev:example.org"] = "dev"
	source := r.Desk.Sources[1]
	source.Alerts = []storage.Destination{"slack:C01OPS"}
	r.Has(fmt.Sprint(r.Desk.CheckSource(t.Context(), source)), "dev gets no card for team-")
	source.Routes = []commands.Route{{Scope: "team-*", Alerts: []storage.Destination{"matrix:#teams:example.org"}}}
	r.Lacks(fmt.Sprint(r.Desk.CheckSource(t.Context(), source)), "no card")
}

func TestAFormerOwnerCannotReopen(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request team-example total=40Gi")
	r.Say("ana", "cancel R1")
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "team-example", People: []storage.Person{"cleo"}}}
	r.Refuses("ana", "reopen R1", "no longer own team-example")
	r.Has(r.Say("ben", `mute "team-*" 2h`), "no pattern")
}
