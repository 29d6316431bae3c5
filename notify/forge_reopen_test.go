package notify_test

import (
	"time"

	"github.com/quotabot/quotabot/storage"
)

// turnDown closes R1's pull request, and has the bot notice that.
func (d forgeDesk) turnDown() {
	d.End(1, false)
	d.Wait(time.Minute)
}

func (d forgeDesk) hasMergedStep() {
	d.t.Helper()
	if _, merged := d.request(1).Last(storage.Merged); !merged {
		d.t.Errorf("the steps are %+v", d.request(1).Steps)
	}
}

func reopened(d forgeDesk) {
	d.turnDown()
	d.Has(d.thread(), "If that is reopened within 30 days, R1 goes on.")
	d.Wait(20 * 24 * time.Hour)
	d.Reopen(1)
	d.addNeighbour()
	d.Must(d.Desk.Notice(d.t.Context(), "1"))
	d.Wait(0)
	d.Request(1, storage.Opened, 1)
	d.saidOnce("is open again, so R1 goes on")
	d.Refuses("ana", "request tool-example memory=14Gi", "R1")
	d.isRemade()
}

func mergedAfterAClose(d forgeDesk) {
	d.turnDown()
	d.Reopen(1)
	d.End(1, true)
	d.Wait(time.Hour)
	d.saidOnce("R1 is merged. That does not make it live")
	d.goLive()
}

func reopenedWhileLive(d forgeDesk) {
	d.goLive()
	d.turnDown()
	d.Reopen(1)
	d.Wait(time.Hour)
	d.saidOnce("is open again, so R1 goes on")
	d.addNeighbour()
	d.Wait(time.Minute)
	d.isRemade()
	d.Wait(time.Minute)
	d.hasMergedStep()
}

func reopenedBesideAnother(d forgeDesk) {
	d.turnDown()
	d.ask("more", "tool-example", "memory=14Gi")
	d.Reopen(1)
	d.Wait(time.Hour)
	d.Wait(time.Hour)
	d.saidOnce("is open again although R2 has asked for the same limits since")
	d.End(1, true)
	d.Wait(time.Hour)
	d.saidOnce("was merged although R2 has asked")
	d.Request(1, storage.Closed, 1)
	d.hasMergedStep()
}

func mergedAfterACancellation(d forgeDesk) {
	d.Say("ana", "cancel R1")
	d.Reopen(1)
	d.Wait(time.Hour)
	d.saidOnce("is open again although the request had ended")
	d.Has(d.Say("ben", "show R1"), "has been reopened. Please close it.")
	d.End(1, true)
	d.Wait(time.Hour)
	d.saidOnce("was merged although the request had ended")
	r := d.Request(1, storage.Closed, 1)
	d.hasMergedStep()
	told := d.Desk.Progress(d.t.Context(), r, r.Steps[len(r.Steps)-1])
	if len(told.Calls) != 3 {
		d.t.Errorf("it calls %q; want the requester and both reviewers", told.Calls)
	}
	d.Has(d.Say("ben", "show R1"), "is merged already")
}

func outdatedIsReopened(d forgeDesk) {
	d.setAnotherValue()
	d.Wait(time.Minute)
	d.Reopen(1)
	d.Wait(time.Hour)
	d.Wait(time.Hour)
	d.saidOnce("request of R1 is open again. Please close it")
	d.Request(1, storage.Proposed, 2)
}

func closedForGood(d forgeDesk) {
	d.turnDown()
	d.Wait(10 * 24 * time.Hour)
	hours := func() {
		for range 24 {
			d.Wait(time.Hour)
		}
	}
	if calls := d.callsIn(hours); calls < 3 || calls > 4 {
		d.t.Errorf("the eleventh day took %d calls", calls)
	}
	d.Now = d.Now.Add(20 * 24 * time.Hour)
	if calls := d.callsIn(hours); calls > 0 {
		d.t.Errorf("after 30 days, it still took %d calls", calls)
	}
}

func reopenedWithAnEnd(d forgeDesk) {
	d.Say("ana", "revise R1 for=3d")
	d.approve("R1 rev=2")
	d.turnDown()
	d.Wait(time.Hour)
	d.Reopen(1)
	d.Wait(time.Hour)
	d.Request(1, storage.Opened, 2)
	if !d.request(1).AwaitsEnd() {
		d.t.Errorf("its end is forgotten:\n%s", d.thread())
	}
}
