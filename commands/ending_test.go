package commands_test

import (
	"github.com/robfig/cron/v3"

	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

const (
	day      = 24 * time.Hour
	teamFile = "deploy/team-example.yaml"
)

// raised has R1 raise team-example's pods from 16 to 20 for a time, and go live.
func raised(t *testing.T, term string) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Desk.ExpireAfter = 30 * day
	r.Say("ana", "request team-example pods=20 "+term)
	r.Say("ben", "approve R1")
	r.RollOut(1)
	r.Request(1, storage.Live, 1)
	return r
}

func pods(from, to quota.Amount) []quota.Change {
	return []quota.Change{{Kind: quota.TotalQuota, Scope: "team-example", Name: "team-example", Resource: "pods", Old: from, New: to}}
}

func allRequests(t *testing.T, r *rig.Rig) []storage.Request {
	t.Helper()
	requests, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.RecentRequests(100) })
	r.Must(err)
	return requests
}

func wantRequests(t *testing.T, r *rig.Rig, want int) {
	t.Helper()
	if got := allRequests(t, r); len(got) != want {
		t.Fatalf("there are %d requests; want %d; the last has the steps %+v", len(got), want, got[len(got)-1].Steps)
	}
}

func wantChanges(t *testing.T, request storage.Request, want []quota.Change) {
	t.Helper()
	if !slices.Equal(request.Revision.Changes, want) {
		t.Fatalf("%s has %+v; want %+v", request.ID, request.Revision.Changes, want)
	}
}

// toldOf is what a request's thread was told of its latest step with an action.
func toldOf(t *testing.T, r *rig.Rig, id storage.RequestID, action storage.Action) string {
	t.Helper()
	steps := allRequests(t, r)[id-1].Steps
	for i, step := range slices.Backward(steps) {
		if step.Action == action {
			return r.Chat.Text(fmt.Sprintf("%s/%d", id, i+1))
		}
	}
	t.Fatalf("%s has no step %q: %+v", id, action, steps)
	return ""
}

func TestARaiseEndsAndIsPutBack(t *testing.T) {
	r := rig.New(t)
	before := r.Read(teamFile)
	r.Has(r.Say("ana", "request team-example pods=20 for=3 days the import is due"), "for 3 days", "It ends 3 days after it is live", "the import is due")
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "for 3 days", "puts the old values back")

	r.Wait(10 * day) // which do not count, as it is not live
	r.RollOut(1)
	r.Has(r.Say("ana", "show R1"), "It ends at 2026-03-15 09:00 UTC")
	r.Wait(2*day - time.Minute)
	if _, told := r.Request(1, storage.Live, 1).Last(storage.EndNear); told {
		t.Fatal("the owner was told too early")
	}
	r.Wait(time.Minute)
	r.Has(toldOf(t, r, 1, storage.EndNear), "ends at 2026-03-15 09:00 UTC", "goes back to 16", "request R1 for=3d")
	r.Wait(day - time.Minute)
	wantRequests(t, r, 1)

	r.Wait(time.Minute)
	r.Request(1, storage.Closed, 1)
	wantChanges(t, r.Request(2, storage.Opened, 1), pods(20, 16))
	r.Has(r.Read("patches/R2.patch"), "as R1 has ended", "ben approved this along with R1")
	r.RollOut(2)
	r.Request(2, storage.Live, 1)
	r.Wait(100 * day)
	wantRequests(t, r, 2)
	if r.Read(teamFile) != before {
		t.Errorf("the file is not as it was:\n%s", r.Read(teamFile))
	}
}

func TestTheNoticeNamesWhatRunsAboveTheOldLimit(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request tool-example memory=12Gi concurrent=1 for=1w")
	r.Say("ben", "approve R1")
	r.RollOut(1)
	r.Must(demo.WriteCluster(r.Dir, demo.Submitted, r.Now))
	r.Wait(6 * day)
	r.Has(toldOf(t, r, 1, storage.EndNear), "import", "12 GiB")
	r.Wait(day)
	r.RollOut(2)
	r.Request(2, storage.Live, 1)
}

func TestOnACheckoutTheTimeCountsFromTheMerge(t *testing.T) {
	r := rig.New(t)
	before := r.Read("ci/worker-pools.yml")
	r.Has(r.Say("ana", "request ml/cpu-64 max=3 for=2d"), "It ends 2 days after it is merged")
	r.Say("ben", "approve R1")
	r.Wait(5 * day)
	r.RollOut(1)
	r.Request(1, storage.MergedOnly, 1)
	r.Wait(2*day - time.Minute)
	wantRequests(t, r, 1)
	r.Wait(time.Minute)
	r.RollOut(2)
	back := r.Request(2, storage.MergedOnly, 1).Revision.Changes[0]
	if back.Old != 3 || back.Reversed() != allRequests(t, r)[0].Revision.Changes[0] {
		t.Errorf("got %+v; the file was:\n%s", back, before)
	}
}

func TestAnotherValueIsNotOverwritten(t *testing.T) {
	t.Run("in the cluster", func(t *testing.T) {
		r := raised(t, "for=3d")
		r.Must(demo.RollOut(r.Dir, "cluster", pods(20, 25)))
		r.Wait(4 * day)
		wantRequests(t, r, 1)
		r.Has(toldOf(t, r, 1, storage.Ended), "overwrite nothing", "is 25", "had set 20", "ben")
	})
	t.Run("in the file alone", func(t *testing.T) {
		r := raised(t, "for=3d")
		r.Edit(teamFile, `pods: "20"`, `pods: "25"`)
		r.Wait(4 * day)
		r.Request(2, storage.Closed, 1)
		r.Has(toldOf(t, r, 2, storage.Action(storage.Closed)), "overwrite nothing", "has 25", "had set 20")
		r.Lacks(r.Read("patches/R2.patch"), "pods")
	})
	t.Run("in a checkout", func(t *testing.T) {
		r := rig.New(t)
		r.Say("ana", "request ml/cpu-64 max=3 for=2d")
		r.Say("ben", "approve R1")
		r.RollOut(1)
		r.Edit("ci/worker-pools.yml", ": 3\n", ": 7\n")
		r.Wait(3 * day)
		wantRequests(t, r, 1)
		r.Has(toldOf(t, r, 1, storage.Ended), "is 7", "had set 3")
	})
}

func TestAnExtensionIsARequest(t *testing.T) {
	for _, line := range []string{"request R1 for=2d", "request team-example pods=20 for=2d", "request team-example until=2026-03-07T09:00"} {
		t.Run(line, func(t *testing.T) {
			r := raised(t, "for=3d")
			r.Wait(2 * day)
			r.Has(r.Say("ana", line), "extend R1", "until 2026-03-07 09:00 UTC")
			r.Refuses("ana", "approve R2", "their own request")
			r.Say("ben", "approve R2")
			r.Wait(3*day - time.Minute)
			wantRequests(t, r, 2)
			r.Wait(time.Minute)
			wantChanges(t, r.Request(3, storage.Opened, 1), pods(20, 16))
			r.Request(1, storage.Closed, 1)
			r.Request(2, storage.Closed, 1)
		})
	}
}

func TestAnExtensionHoldsNothingUpUntilItIsApproved(t *testing.T) {
	r := raised(t, "for=3d")
	r.Say("ana", "request R1 for=ever")
	r.Wait(3 * day)
	r.Request(3, storage.Opened, 1)
	r.Say("ben", "approve R2")
	r.Request(3, storage.Cancelled, 1)
	r.Lacks(r.Read("patches/R3.patch"), "pods")
	r.Wait(400 * day)
	r.Request(2, storage.Live, 1)
	wantRequests(t, r, 3)
}

func TestAnExtensionComesTooLateOnceTheReturnIsMerged(t *testing.T) {
	r := raised(t, "for=3d")
	r.Say("ana", "request R1 for=1w")
	r.Wait(3 * day)
	r.RollOut(3)
	r.Say("ben", "approve R2")
	r.Request(2, storage.Closed, 1)
	r.Refuses("ana", "request R1 for=1w", "do not stand any more")
}

func TestAnOwnerCannotKeepARaiseWithoutAReviewer(t *testing.T) {
	t.Run("by stopping its return", func(t *testing.T) {
		r := raised(t, "for=3d")
		r.Wait(3 * day)
		r.Refuses("ana", "cancel R2", "only a reviewer")
		r.Refuses("ana", "revise R2 pods=19", "can have no others")
		r.Say("cleo", "cancel R2")
	})
	t.Run("by asking for more", func(t *testing.T) {
		r := raised(t, "for=3d")
		r.Say("ana", "request team-example pods=30")
		r.Wait(3 * day)
		r.Request(2, storage.Proposed, 1)
		r.Request(3, storage.Opened, 1)
	})
	t.Run("by cancelling it after the merge", func(t *testing.T) {
		r := rig.New(t)
		r.Say("ana", "request team-example pods=20 for=3d")
		r.Say("ben", "approve R1")
		r.Must(demo.Merge(r.Dir, *r.Request(1, storage.Opened, 1).Revision.Patch))
		r.Say("ana", "cancel R1")
		r.Wait(time.Minute)
		r.Has(r.Read("patches/R2.patch"), `+    pods: "16"`)
	})
}

func TestOneRaiseOnTopOfAnotherComesDownAllTheWay(t *testing.T) {
	r := raised(t, "for=3d")
	r.Say("ana", "request team-example pods=30 for=5d")
	r.Say("ben", "approve R2")
	r.RollOut(2)
	r.Wait(4 * day)
	r.Has(toldOf(t, r, 1, storage.Ended), "what R2 has changed since goes back")
	r.Wait(day)
	wantChanges(t, r.Request(3, storage.Opened, 1), pods(30, 16))
	r.RollOut(3)
	r.Request(3, storage.Live, 1)

	r = raised(t, "for=3d")
	r.Say("ana", "request team-example pods=30 for=1d")
	r.Say("ben", "approve R2")
	r.RollOut(2)
	r.Wait(day)
	wantChanges(t, r.Request(3, storage.Opened, 1), pods(30, 20))
	r.RollOut(3)
	r.Wait(2 * day)
	wantChanges(t, r.Request(4, storage.Opened, 1), pods(20, 16))
}

func TestARaiseThatHasEndedDoesNotComeBackWithALaterRequest(t *testing.T) {
	r := raised(t, "for=2d")
	r.Say("ana", "request team-example pods=16 for=10d")
	r.Say("ben", "approve R2")
	r.RollOut(2)
	r.Wait(3 * day)
	r.Wait(8 * day)
	r.Request(2, storage.Closed, 1)
	card := r.Say("ana", "request team-example pods=18")
	r.Has(card, "R3 ", "R1 for 20, closed 2026-")
	wantChanges(t, r.Request(3, storage.Proposed, 1), pods(16, 18))

	r = raised(t, "for=2d")
	r.Say("ana", "request team-example pods=40 for=5d")
	r.Say("ben", "approve R2")
	r.RollOut(2)
	r.Wait(3 * day)
	r.Say("ana", "undo R2")
	wantChanges(t, r.Request(3, storage.Proposed, 1), pods(40, 16))
}

func TestAnEndLeavesTheSameValueToALaterRequest(t *testing.T) {
	r := raised(t, "for=5d")
	rolledOut(r, "undo R1", "request team-example pods=20")
	r.Wait(6 * day)
	r.Request(3, storage.Live, 1)
	r.Has(r.Say("ana", "request team-example pods=25"), "R4 is waiting for review")
}

func TestAnUndoBringsNoEndedRaiseBack(t *testing.T) {
	r := raised(t, "for=2d")
	r.Say("ana", "request team-example pods=40 for=4d")
	r.Say("ben", "approve R2")
	r.RollOut(2)
	r.Wait(3 * day)
	r.Say("ana", "request R2 for=5d")
	r.Say("ben", "approve R3")
	r.Wait(time.Minute)
	r.Say("ana", "undo R3")
	wantChanges(t, r.Request(4, storage.Proposed, 1), pods(40, 16))
}

func TestAnEndWaitsForAnApprovedChangeOfItsLimit(t *testing.T) {
	r := raised(t, "for=3d")
	r.Has(r.Say("ana", "request team-example pods=30"), "only for a time", "R1 would put 16 back", "for good")
	r.Say("ben", "approve R2")
	r.Wait(4 * day)
	r.Has(toldOf(t, r, 1, storage.EndPostponed), "R2 is about to change the same limit")
	r.Say("ben", "cancel R2")
	r.Wait(time.Minute)
	wantChanges(t, r.Request(3, storage.Opened, 1), pods(20, 16))
}

func TestOneChangedLimitDoesNotKeepTheOthers(t *testing.T) {
	r := raised(t, "total=24Gi for=3d")
	r.Must(demo.RollOut(r.Dir, "cluster", []quota.Change{{Kind: quota.TotalQuota, Scope: "team-example", Name: "team-example", Resource: "limits.memory", New: 30 * quota.GiB}}))
	r.Wait(4 * day)
	r.Has(toldOf(t, r, 1, storage.Ended), "memory in all is 30 GiB", "R2 is to put the rest back")
	wantChanges(t, r.Request(2, storage.Opened, 1), pods(20, 16))
}

func TestAnOpenReturnIsRemindedOfAndYieldsToALaterValue(t *testing.T) {
	r := raised(t, "for=3d")
	r.Remind = cron.Every(day)
	r.Wait(3 * day)
	r.Wait(day)
	r.Has(r.Chat.Outline(), "R2/reminder")
	r.Must(demo.RollOut(r.Dir, "cluster", pods(20, 40)))
	r.Wait(time.Minute)
	r.Has(toldOf(t, r, 2, storage.Action(storage.Expired)), "is 40", "had set 20")
	r.Lacks(r.Read("patches/R2.patch"), "pods")
}

func TestNoOtherPatchCarriesARaiseThatEnds(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request team-example pods=20 for=1d")
	r.Say("ben", "approve R1")
	r.Must(demo.RollOut(r.Dir, "cluster", pods(16, 25)))
	r.Wait(0)
	r.Has(toldOf(t, r, 1, storage.Action(storage.Live)), "is now 25")
	r.Lacks(r.Say("ana", "request team-example total=20Gi"), `+    pods`)
}

func TestTheTimeOfAHalfDeployedRaiseCounts(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request team-example pods=20 total=24Gi for=1d")
	r.Say("ben", "approve R1")
	r.Must(demo.Merge(r.Dir, *r.Request(1, storage.Opened, 1).Revision.Patch))
	r.Must(demo.RollOut(r.Dir, "cluster", pods(16, 20)))
	for range 3 {
		r.Wait(day)
	}
	r.Has(r.Read("patches/R2.patch"), `+    pods: "16"`, "+    limits.memory: 16Gi")
}

func TestAnEndThatComesEarly(t *testing.T) {
	t.Run("before a decision", func(t *testing.T) {
		r := rig.New(t)
		r.Say("ana", "request team-example pods=20 until=today 17:00")
		r.Now = r.Now.Add(9 * time.Hour)
		r.Refuses("ben", "approve R1", "which has passed")
		r.Wait(0)
		r.Request(1, storage.Expired, 1)
	})
	t.Run("before the merge", func(t *testing.T) {
		r := rig.New(t)
		r.Say("ana", "request team-example pods=20 until=2026-03-04")
		r.Say("ben", "approve R1")
		r.Wait(3 * day)
		r.Wait(time.Minute)
		r.Lacks(r.Read("patches/R1.patch"), "pods")
		wantRequests(t, r, 1)
		if r.Request(1, storage.Expired, 1).AwaitsEnd() {
			t.Error("it is still followed")
		}
	})
}

func TestARaiseThatWasNeverMergedOnlyNeedsDeploying(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request team-example pods=20 for=3d")
	r.Say("ben", "approve R1")
	r.Must(demo.RollOut(r.Dir, "cluster", pods(16, 20)))
	r.Wait(0)
	r.Wait(3 * day)
	r.Wait(time.Minute)
	r.Lacks(r.Read("patches/R1.patch"), "pods")
	r.Has(toldOf(t, r, 2, storage.Merged), "has the old values already")
	r.RollOut(2)
	r.Request(2, storage.Live, 1)
}

func TestAnEndFiresOnceWithTwoLeaders(t *testing.T) {
	r := raised(t, "for=3d")
	other := &commands.Desk{Sources: r.Desk.Sources, Store: r.Desk.Store, Forge: r.Desk.Forge}
	r.Wait(3*day - time.Minute)
	r.Now = r.Now.Add(time.Minute)
	var leaders sync.WaitGroup
	for _, desk := range []*commands.Desk{r.Desk, other} {
		leaders.Go(func() {
			if err := desk.Follow(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	leaders.Wait()
	r.Wait(time.Hour)
	wantRequests(t, r, 2)
}

func TestAnEndIsPartOfWhatIsApproved(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request team-example pods=20")
	r.Has(r.Say("ben", "revise R1 for=36h"), "for 1 day 12 hours", "confirm")
	r.Refuses("ben", "revise R1 for=1.5d", "changes no value")
	r.Has(r.Say("ana", "revise R1 pods=22"), "for 1 day 12 hours")
	r.Lacks(r.Say("ana", "revise R1 for=ever"), "It ends")
}

func TestABadEndIsRefusedWithItsCause(t *testing.T) {
	r := rig.New(t)
	for term, cause := range map[string]string{
		"for=0": "no time at all", "for=0d": "no time at all", "for=-3d": "not a length of time", "for=3": "not a length of time",
		"for=": "not a length of time", "for=2 months": "in days", "for=400d": "longer than a year", "for=3d until=2026-04-15": "only one of them",
		"for=3d for=4d": "given twice", "until=2026-03-01": "has passed", "until=March 1": "has passed", "until=04/05/2026": "ambiguous",
		"until=2026-02-30": "no day of the calendar", "until=soon": "not a date", "until=2030-01-01": "more than a year",
		"for 2 days only": "pods=20 for=2d", "until Friday": "pods=20 until=friday",
	} {
		r.Refuses("ana", "request team-example pods=20 "+term, cause)
	}
	r.Refuses("ana", "request big-job workers=24Gi for=3d", "can have no end")
	r.Has(r.Say("ana", "request team-example pods=20 until=April 15, 2026 for the import"), "until 2026-04-15 23:59 UTC", `"for the import"`)
}

func TestUndo(t *testing.T) {
	r := raised(t, "")
	r.Refuses("dana", "undo R1", "another tenant's")
	r.Refuses("ana", "undo R1 for 2 days", "length of time")
	r.Has(r.Say("ana", "undo R1 --preview"), "Nothing has been sent")
	r.Has(r.Say("ana", "undo R1 the import is done"), "to undo R1", "waiting for review")
	wantChanges(t, r.Request(2, storage.Proposed, 1), pods(20, 16))
	r.Refuses("ana", "undo R2", "not been applied yet")
	r.Say("ben", "deny R2")
	r.Refuses("ana", "undo R2", "never applied")

	r.Say("ana", "request team-example pods=30")
	r.Say("ben", "approve R3")
	r.RollOut(3)
	r.Has(r.Say("ana", "undo R1"), "goes back on R3")
	wantChanges(t, r.Request(4, storage.Proposed, 1), pods(30, 16))
	r.Say("ben", "approve R4")
	r.RollOut(4)
	r.Request(4, storage.Live, 1)
	r.Refuses("ana", "undo R1", "back already")
}

func TestUndoOfARaiseThatIsOnlyMergedOrOnlyLive(t *testing.T) {
	opened := func() *rig.Rig {
		r := rig.New(t)
		r.Say("ana", "request team-example pods=20")
		r.Say("ben", "approve R1")
		return r
	}
	undo := func(r *rig.Rig) {
		r.Wait(0)
		r.Say("ana", "undo R1")
		r.Say("ben", "approve R2")
		r.Request(1, storage.Closed, 1)
		r.RollOut(2)
		r.Request(2, storage.Live, 1)
		r.Has(r.Read(teamFile), `pods: "16"`)
	}
	r := opened()
	r.Must(demo.Merge(r.Dir, *r.Request(1, storage.Opened, 1).Revision.Patch))
	undo(r)

	r = opened()
	r.Must(demo.RollOut(r.Dir, "cluster", pods(16, 20)))
	undo(r)
	r.Lacks(r.Read("patches/R1.patch"), "pods")
}

func TestAnUndoneRaiseHasNothingToPutBack(t *testing.T) {
	r := raised(t, "for=3d")
	r.Say("ana", "undo R1")
	r.Say("ben", "approve R2")
	r.RollOut(2)
	r.Wait(4 * day)
	wantRequests(t, r, 2)
}

func TestAReasonMayTellOfGivingBackWhereTheLineLowers(t *testing.T) {
	r := rig.New(t)
	r.Refuses("ana", "request team-example pods=4 give back", "wish for less")
	r.Refuses("ana", "request team-example pods=20 we are giving some back", "opposite")
	r.Refuses("ana", "request team-example pods=4 giving some back for 2 days", "Nothing has changed")
	r.Has(r.Say("ana", "request team-example pods=4 we are giving some back"), "lower the pods quota")
}

func TestAnUndoOfAReturnIsRefused(t *testing.T) {
	r := raised(t, "for=2d")
	r.Wait(3 * day)
	r.RollOut(2)
	r.Refuses("ana", "undo R2", "R2 took back R1, which was asked for with an end")
	r.Refuses("ana", "undo R2", `as in "request team-example pods=20 for=3d"`)
	r.Has(r.Say("ana", "request team-example pods=20 for=3d"), "R3 is waiting for review")
}

// rolledOut has each line approved and rolled out, after the raise R1.
func rolledOut(r *rig.Rig, lines ...string) {
	for i, line := range lines {
		id := storage.RequestID(i + 2)
		r.Say("ana", line)
		r.Say("ben", "approve "+id.String())
		r.RollOut(id)
	}
}

func TestAnUndoIsClosedIfItsValueEndsDuringItsReview(t *testing.T) {
	r := raised(t, "for=2d")
	rolledOut(r, "request team-example pods=40")
	r.Say("ana", "undo R2")
	r.Wait(2*day + time.Hour)
	r.Say("ben", "approve R3")
	r.Wait(time.Minute)
	r.Request(3, storage.Closed, 1)
	r.Say("ana", "undo R2")
	wantChanges(t, r.Request(4, storage.Proposed, 1), pods(40, 16))
}

func TestARequestThatWasUndoneKeepsNoRaiseFromItsReturn(t *testing.T) {
	r := raised(t, "for=3d")
	rolledOut(r, "request team-example pods=40", "request team-example pods=20", "undo R3", "undo R2")
	r.Wait(4 * day)
	wantChanges(t, r.Request(6, storage.Opened, 1), pods(20, 16))
}

func TestAnEndTakesNoUndoForSomeoneElsesValue(t *testing.T) {
	r := raised(t, "for=2d")
	rolledOut(r, "request team-example pods=40 for=4d")
	r.Wait(3 * day)
	r.Say("ana", "undo R2")
	r.Say("ben", "approve R3")
	r.RollOut(3)
	r.Wait(2 * day)
	r.Has(r.Say("ana", "show R2"), "with nothing left to put back")
}
