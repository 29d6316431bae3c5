package commands_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

const (
	twelve = "request tool-example memory=12Gi the import needs it"
	tools  = "deploy/tools.yaml"
	pools  = "ci/worker-pools.yml"
)

func asked(t *testing.T) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Say("ana", twelve)
	return r
}

func TestNothingIsOpenedBeforeApprovalAndEveryStepIsKept(t *testing.T) {
	r := asked(t)
	if r.Wait(time.Hour); r.Read("patches/R1.patch") != "" {
		t.Fatal("there is a patch before any approval")
	}
	before := r.Read(tools)
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "+      pod_memory: 12", "+      memory: 16", "ana asked for it", "ben approved it")
	if r.Read(tools) != before {
		t.Error("the checkout was changed")
	}
	r.Now = r.Now.Add(time.Hour)
	r.Edit(tools, "    other-example:", "    example: {version: quotabot-1, pod_memory: 12, memory: 16}\n    other-example:")
	r.Wait(0)
	r.Request(1, storage.Opened, 1) // merged is not live
	r.Must(demo.WriteCluster(r.Dir, demo.Deployed, r.Now))
	r.Wait(time.Hour)
	var got []string
	for _, s := range r.Request(1, storage.Live, 1).Steps {
		got = append(got, fmt.Sprint(s.At.Format("15:04 "), s.Action, " ", s.Person))
	}
	if diff := cmp.Diff([]string{"09:00 proposed ana", "10:00 approved ben", "10:00 opened ", "11:00 merged ", "12:00 live "}, got); diff != "" {
		t.Error(diff)
	}
	r.Has(r.Chat.Text("R1/5"), "ana: R1 is live", "`mem: 12Gi`")
}

func TestADraftStoresAndSendsNothing(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Say("ben", twelve+" —draft"), "nothing has been stored", "+      memory: 16")
	r.Has(r.Say("ana", "requests all"), "no requests")
	if r.Chat.Outline() != "" || r.Read("patches/R0.patch") != "" {
		t.Error("something was sent")
	}
}

func TestWhoMayApprove(t *testing.T) {
	r := asked(t)
	r.Refuses("ana", "approve R1", "their own request")
	r.Refuses("dan", "approve R1", "only a reviewer")
	r.Refuses("Ben", "approve R1", "only a reviewer")
	r.Refuses("", "approve R1", "nobody in particular")
	r.Refuses("ben", "approve R2", "no request R2")
	r.Refuses("ben", "approve R1 R2 please", "second id")
	r.Has(r.Say("ben", "approve"), "write `/quota approve R1`")
	r.Request(1, storage.Proposed, 1)
	r.Say("ben", "approve r1")
	r.Refuses("cleo", "approve R1", "already opened")
}

func TestAReviewerMayNotApproveTheirOwnRequestByAnyRoute(t *testing.T) {
	r := rig.New(t)
	r.Say("ben", twelve)
	r.Refuses("ben", "approve R1", "their own request")
	r.Say("ben", "revise R1 memory=14Gi")
	r.Request(1, storage.Proposed, 2)
	r.Refuses("ben", "approve R1 rev=2", "their own request")
	r.Say("cleo", "approve R1 rev=2")
	r.Request(1, storage.Opened, 2)
}

func TestNoReviewersMeansNobodyMayApprove(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[1].Reviewers = nil
	r.Has(r.Say("ana", twelve), "Nobody may approve it")
	for _, p := range []storage.Person{"ana", "ben"} {
		r.Refuses(p, "approve R1", "nobody may approve")
	}
}

func TestARevisionVoidsAnApprovalAndMustBeNamed(t *testing.T) {
	r := asked(t)
	_, err := r.Try("ben", "approve R1")
	r.Must(err)
	r.Has(r.Say("ana", "revise R1 memory=14Gi"), "the import needs it", "14 GiB")
	if r.Request(1, storage.Proposed, 2); r.Read("patches/R1.patch") != "" {
		t.Fatal("the voided approval opened a patch")
	}
	r.Refuses("ben", "approve R1", "must name the revision")
	r.Refuses("ben", "approve R1 rev=1", "at revision 2, not 1")
	r.Refuses("ben", "approve R1 rev=3", "at revision 2, not 3")
	r.Say("ben", "approve R1.2")
	r.Has(r.Read("patches/R1.patch"), "+      pod_memory: 14", "R1 revision 2")
	r.Refuses("ana", "revise R1 memory=15Gi", "already opened")
}

func TestDenyAndCancel(t *testing.T) {
	r := asked(t)
	r.Refuses("dan", "deny R1", "only a reviewer")
	r.Refuses("ana", "deny R1", `"cancel R1"`)
	r.Refuses("dan", "cancel R1", "only its requester or a reviewer")
	r.Say("ben", "deny R1 split the job")
	r.Has(r.Say("ana", "show R1"), "R1 was denied", "split the job")
	for _, line := range []string{"approve R1", "cancel R1", "deny R1", "revise R1 memory=8Gi"} {
		r.Refuses("cleo", line, "already denied")
	}
	r.Say("ana", twelve)
	r.Say("ana", "cancel R2")
	r.Request(2, storage.Cancelled, 1)
	r.Say("ana", twelve)
	r.Say("ben", "approve R3")
	r.Refuses("ben", "deny R3", "already opened")
	r.Say("ana", "cancel R3")
	r.Request(3, storage.Closed, 1)
}

func TestAValueHasOneOpenRequest(t *testing.T) {
	r := asked(t)
	r.Refuses("dan", "request tool-example memory=14Gi", "R1 already asks")
	r.Refuses("dan", "request tool-example pods=30", "R1 already asks") // both would set the tool's version
	r.Say("ben", "approve R1")
	r.Refuses("dan", "request tool-example memory=14Gi", "R1 already asks")
	r.Say("dan", "request team-example pods=30")
	r.Say("dan", "request big-job memory=14Gi")
	r.Refuses("dan", "revise R3 pods=40", "R2 already asks")
}

func TestOfManyAtOnceOneWins(t *testing.T) {
	r := rig.New(t)
	for _, c := range []struct {
		person storage.Person
		line   string
	}{{"ana", twelve}, {"ben", "approve R1"}} {
		var wins atomic.Int32
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				if _, err := r.Try(c.person, c.line); err == nil {
					wins.Add(1)
				}
			})
		}
		if group.Wait(); wins.Load() != 1 {
			t.Errorf("%q worked %d times", c.line, wins.Load())
		}
	}
}

func TestARequestExpires(t *testing.T) {
	r := asked(t)
	r.Wait(23 * time.Hour)
	r.Request(1, storage.Proposed, 1)
	r.Wait(time.Hour)
	r.Refuses("ben", "approve R1", "already expired")
	r.Has(r.Chat.Text("R1/2"), "ana: R1 has expired")
	r.Say("ana", twelve)
}

func TestAnOldValueThatHasChangedSendsItBack(t *testing.T) {
	for name, c := range map[string]struct{ request, file, old, new, patched string }{
		"a pool's cap":     {"request ml/gpu-1", pools, "maxCapacity: 400  #", "maxCapacity: 300  #", "-      maxCapacity: 300"},
		"the file's own":   {"request big-job memory=14Gi", "deploy/team-example.yaml", "memory: 12Gi}", "memory: 13Gi}", "memory: 13Gi}"},
		"the live limit":   {twelve, demo.ClusterFile, `"memory": "6Gi"`, `"memory": "7Gi"`, "7 GiB  12 GiB"},
		"a tool's version": {twelve, tools, "    other-example:", "    example: {version: T7}\n    other-example:", "version: T7-2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Say("ana", c.request)
			r.Edit(c.file, c.old, c.new)
			r.Say("ben", "approve R1")
			if r.Request(1, storage.Proposed, 2); r.Read("patches/R1.patch") != "" {
				t.Fatal("a patch was opened")
			}
			r.Has(r.Chat.Text("R1/3"), "back in review")
			r.Refuses("ben", "approve R1", "must name the revision")
			r.Say("ben", "approve R1 rev=2")
			r.Has(r.Read("patches/R1.patch"), c.patched)
		})
	}
}

func TestAChangeElsewhereInTheFileDoesNotSendItBack(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request ml/gpu-1")
	r.Edit(pools, "Evaluates models.", "Scores models.")
	r.Say("ben", "approve R1")
	r.Request(1, storage.Opened, 1)
	r.Has(r.Read("patches/R1.patch"), "Scores models.")

	r.Edit(pools, "Scores models.", "Ranks models.")
	r.Wait(0)
	r.Request(1, storage.Opened, 1)
	r.Has(r.Read("patches/R1.patch"), "Ranks models.")
	r.Has(r.Chat.Text("R1/4"), "made again")
}

func TestACapThatWasLoweredFurtherIsNotRaisedBack(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request ml/gpu-1")
	r.Edit(pools, "maxCapacity: 400  #", "maxCapacity: 30  #")
	r.Say("ben", "approve R1")
	if r.Request(1, storage.Closed, 1); r.Read("patches/R1.patch") != "" {
		t.Error("a patch was opened")
	}
}

func TestALimitThatIsLiveAlreadyIsStillPatched(t *testing.T) {
	r := asked(t)
	r.Must(demo.WriteCluster(r.Dir, demo.Deployed, r.Now))
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "+      memory: 16")
	r.Request(1, storage.Live, 1)

	// Deploying a later patch must not undo it.
	r.Say("ana", "request tool-example pods=30")
	r.Say("ben", "approve R2")
	r.Has(r.Read("patches/R2.patch"), "+      pods: 30", "+      pod_memory: 12", "+      memory: 16", "also carries")
}

func TestARaiseThatWasRolledBackIsNotCarried(t *testing.T) {
	r := asked(t)
	r.Must(demo.WriteCluster(r.Dir, demo.Deployed, r.Now))
	r.Say("ben", "approve R1")
	r.Must(demo.WriteCluster(r.Dir, demo.BeforeRaise, r.Now))
	r.Lacks(r.Say("ana", "request tool-example pods=30"), "memory in all", "example.memory", "+      memory")
}

func TestAPatchIsKeptApplicableUntilItIsMergedEvenIfLive(t *testing.T) {
	r := asked(t)
	r.Must(demo.WriteCluster(r.Dir, demo.Deployed, r.Now))
	r.Say("ben", "approve R1")
	r.Edit(tools, "memory: 12", "memory: 13")
	r.Wait(0)
	r.Wait(0)
	r.Has(r.Read("patches/R1.patch"), "\n       memory: 13\n")
	if steps := r.Request(1, storage.Live, 1).Steps; len(steps) != 5 {
		t.Errorf("got %+v", steps)
	}
}

func TestAFailureCanBeRetried(t *testing.T) {
	r := asked(t)
	r.Must(os.WriteFile(r.Path("patches"), nil, 0o600))
	r.Say("ben", "approve R1")
	r.Request(1, storage.Failed, 1)
	r.Has(r.Chat.Text("R1/3"), "could not be opened", "`/quota approve R1`")
	r.Must(os.Remove(r.Path("patches")))
	r.Refuses("ana", "approve R1", "their own request")
	r.Say("ben", "approve R1")
	r.Request(1, storage.Opened, 1)
}

// hookedForge runs a function in the middle of opening a patch.
type hookedForge struct {
	notify.Forge
	hook func() error
}

func (f hookedForge) OpenPatch(ctx context.Context, p notify.Proposal) (storage.Item, error) {
	place, err := f.Forge.OpenPatch(ctx, p)
	if err != nil {
		return place, err
	}
	return place, f.hook()
}

func TestARequestCannotChangeWhileItIsBeingOpened(t *testing.T) {
	r := asked(t)
	r.Desk.Forge = hookedForge{r.Desk.Forge, func() error {
		for _, line := range []string{"cancel R1", "revise R1 memory=8Gi", "deny R1"} {
			r.Refuses("cleo", line, "being opened")
		}
		return nil
	}}
	r.Say("ben", "approve R1")
	r.Request(1, storage.Opened, 1)
}

func TestAStopAfterThePatchWasWrittenLeavesOnePatch(t *testing.T) {
	r := asked(t)
	ctx, stop := context.WithCancel(t.Context())
	forge := r.Desk.Forge
	r.Desk.Forge = hookedForge{forge, func() error {
		stop()
		return ctx.Err()
	}}
	_, err := r.Try("ben", "approve R1")
	if r.Must(err); r.Settle(ctx) == nil {
		t.Fatal("the stop went unnoticed")
	}
	r.Request(1, storage.Approved, 1)
	r.Desk.Forge = forge
	r.Wait(time.Minute)
	r.Request(1, storage.Opened, 1)
	if files, _ := os.ReadDir(r.Path("patches")); len(files) != 1 {
		t.Errorf("got %v", files)
	}
}

func TestOwners(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[0].Owners = []commands.Owners{{Scope: "ml/cpu-*", People: []storage.Person{"ana"}}}
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "tool-*", People: []storage.Person{"ana"}}}
	for _, line := range []string{"request big-job memory=14Gi", "request big-job memory=14Gi --draft", "request big-job workers=32Gi", "request ml/gpu-1", "request " + rig.GPUs} {
		r.Refuses("ana", line, "not listed as an owner")
	}
	r.Refuses("dan", twelve, "not listed as an owner")
	r.Say("ana", twelve)
	r.Say("ben", "request big-job memory=14Gi")
	r.Refuses("ana", "show R2", "another tenant's")
	r.Lacks(r.Say("ana", "requests"), "R2")

	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2), demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	r.Refuses("ana", "mute I1", "only the owners")
	r.Say("ana", "mute I2")
	r.Say("ben", "mute I1")
}

func TestOtherTenantsAreTotalsExceptToReviewers(t *testing.T) {
	r := rig.New(t)
	for _, line := range []string{"why big-job details", "status cluster"} {
		r.Lacks(r.Say("ana", line), "tenant-1")
		r.Has(r.Say("ben", line), "tenant-1")
	}
	r.Lacks(r.Say("ana", "why ml/gpu-4-300gb"), "ml/gpu-4 holds")
	r.Has(r.Say("ben", "why ml/gpu-4-300gb"), "ml/gpu-4 holds")
}
