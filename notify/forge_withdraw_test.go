package notify_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/storage"
)

func withdrawalContract(t *testing.T, asked func(*testing.T) forgeDesk, faults map[string]flaky.Fault) {
	t.Helper()
	for name, play := range map[string]func(forgeDesk){
		"cancelled": cancelled, "cancelled after a push": cancelledAfterAPush, "cancelled after the merge": cancelledAfterTheMerge,
		"merged while it is cancelled": mergedWhileCancelled, "cancelled in an outage": cancelledInAnOutage, "cancelled without the right": cancelledWithoutTheRight,
		"cancelled during a poll": cancelledDuringAPoll, "denied while unsure": deniedWhileUnsure, "denied before it got through": deniedBeforeItGotThrough,
	} {
		t.Run(name, func(t *testing.T) { play(asked(t)) })
	}
	var latest forgeDesk
	withdrawWithFaults(t, faults, func(t *testing.T) *desk {
		latest = asked(t)
		return latest.desk
	}, func() { latest.closedWithOneComment() })
}

// withdrawWithFaults cancels R1 once for each call that withdrawing it takes and each fault that passes.
func withdrawWithFaults(t *testing.T, faults map[string]flaky.Fault, asked func(*testing.T) *desk, withdrawn func()) {
	t.Helper()
	var calls atomic.Int64
	clean := asked(t)
	clean.approve("R1")
	clean.gateway.Before(func(int, *http.Request) { calls.Add(1) })
	clean.end("ana", "cancel R1")
	for name, fault := range faults {
		if fault != crash && (testing.Short() || fault != flaky.LostReply) {
			continue
		}
		for n := 1; n <= int(calls.Load()); n++ {
			t.Run(fmt.Sprintf("withdrawn with %s at call %d", name, n), func(t *testing.T) {
				d := asked(t)
				d.approve("R1")
				d.strike(n, fault, func() { d.end("ana", "cancel R1") })
				d.Wait(time.Minute)
				withdrawn()
			})
		}
	}
}

// end lets the bot's first attempt at the withdrawal fail.
func (d *desk) end(p storage.Person, line string) {
	d.t.Helper()
	_, err := d.Try(p, line)
	d.Must(err)
	_ = d.Settle(d.t.Context())
}

func (d *desk) oneComment(parts ...string) {
	d.t.Helper()
	comments := d.site.Comments(d.only().Number)
	if len(comments) != 1 {
		d.t.Fatalf("the comments are %q\n%s", comments, d.thread())
	}
	d.Has(comments[0], parts...)
}

func (d forgeDesk) closedWithOneComment() {
	d.t.Helper()
	if !d.only().Closed {
		d.t.Fatalf("it is still open:\n%s", d.thread())
	}
	d.oneComment("no longer wanted. I am closing this.")
	d.Has(d.thread(), "R1 is withdrawn.", "I closed the ", " request http://")
}

func cancelled(d forgeDesk) {
	d.approve("R1")
	body := d.only().Body
	d.Has(d.Say("ana", `cancel R1 "a private reason"`), "I am withdrawing the ", " request http://")
	d.Wait(time.Hour)
	d.closedWithOneComment()
	d.oneComment("The request R1 was cancelled by ana")
	d.Lacks(d.Comments(1)[0], "private")
	d.Has(d.Say("ben", "show R1"), "I closed the ", " request http://")
	d.Has(d.only().Body, body)
	d.Lacks(d.thread(), "without being merged", "Still open")
}

func cancelledAfterAPush(d forgeDesk) {
	d.approve("R1")
	d.Push(d.only().Branch, "notes.txt", "By hand.\n")
	d.Say("ana", "cancel R1")
	if d.only().Closed {
		d.t.Error("a person's work was closed")
	}
	d.oneComment("Someone has pushed")
	d.Has(d.thread(), "something is left for a person", "is still open, because someone has pushed to it")
	d.Has(d.Say("ben", "show R1"), "is still open, because", " request http://")
}

func cancelledAfterTheMerge(d forgeDesk) {
	d.approve("R1")
	d.End(d.only().Number, true)
	d.gateway.Before(func(_ int, r *http.Request) {
		if r.Method != http.MethodGet {
			d.t.Errorf("%s %s was called", r.Method, r.URL.Path)
		}
	})
	d.Say("ana", "cancel R1")
	d.Has(d.thread(), "is merged already. To undo it, revert it")
}

func mergedWhileCancelled(d forgeDesk) {
	d.approve("R1")
	d.once(func() { d.End(1, true) })
	d.Say("ana", "cancel R1")
	d.Has(d.thread(), "is merged already")
	d.Lacks(d.thread(), "I closed")
}

func cancelledInAnOutage(d forgeDesk) {
	d.approve("R1")
	d.gateway.Fail("", flaky.Down, 1000)
	d.end("ana", "cancel R1")
	for range 3 {
		d.Now = d.Now.Add(time.Hour)
		_ = d.Settle(d.t.Context())
	}
	if strings.Count(d.thread(), "R1 is not withdrawn yet") != 1 {
		d.t.Errorf("the thread has:\n%s", d.thread())
	}
	shown, err := d.Try("ben", "show R1")
	d.Must(err)
	d.Has(shown, "I am withdrawing the ", " request http://")
	d.gateway.Mend()
	d.Wait(time.Minute)
	d.closedWithOneComment()
}

func cancelledWithoutTheRight(d forgeDesk) {
	d.approve("R1")
	d.gateway.Fail("", flaky.Revoked, 1000)
	d.Say("ana", "cancel R1")
	d.Has(d.thread(), "I could not withdraw", "401", " request http://")
	d.Lacks(d.thread(), "R1 is withdrawn")
}

func cancelledDuringAPoll(d forgeDesk) {
	d.approve("R1")
	cancel := sync.OnceFunc(func() {
		if _, err := d.Try("ana", "cancel R1"); err != nil {
			d.t.Error(err)
		}
	})
	d.gateway.Before(func(int, *http.Request) { cancel() })
	d.Wait(time.Minute)
	d.closedWithOneComment()
}

func deniedWhileUnsure(d forgeDesk) {
	d.failCreation(flaky.LostReply)
	d.Has(d.Say("cleo", "deny R1"), "R1 was denied", "`"+d.only().Branch+"`")
	d.closedWithOneComment()
	d.oneComment("denied by cleo")
}

func deniedBeforeItGotThrough(d forgeDesk) {
	d.failCreation(flaky.Down)
	d.end("cleo", "deny R1")
	d.Lacks(d.thread(), "nothing to withdraw") // the site may still be at work on the call
	d.Wait(time.Minute)
	d.Has(d.thread(), "nothing to withdraw")
	if len(d.Entries()) > 0 {
		d.t.Errorf("got %+v", d.Entries())
	}
}

func ticketWithdrawalContract(t *testing.T, asked func(*testing.T) *desk) {
	t.Helper()
	var latest *desk
	withdrawWithFaults(t, everyFault, func(t *testing.T) *desk {
		latest = asked(t)
		return latest
	}, func() {
		latest.oneComment("R1 was cancelled by ana", "Please do not make it")
		latest.Has(latest.thread(), "is still open. I have commented there", " http://")
	})
	t.Run("expired after it was opened in part", func(t *testing.T) {
		d := asked(t)
		d.gateway.Fail("", flaky.RefusedLate, 1)
		d.approve("R1")
		d.Desk.ExpireAfter = time.Hour
		d.Wait(time.Hour)
		d.Request(1, storage.Expired, 1)
		d.oneComment("R1 has expired")
	})
}
