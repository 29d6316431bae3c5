package notify_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/storage"
)

// mendingContract is what keeps an open pull request true. Each play starts with R1 opened.
func mendingContract(t *testing.T, asked func(*testing.T) forgeDesk) {
	t.Helper()
	for name, play := range map[string]func(forgeDesk){
		"a conflict": conflict, "a conflict while live": conflictWhileLive, "a change far away": changeFarAway, "another value": anotherValue,
		"a higher value": higherValue, "another value while live": anotherValueWhileLive, "the values are there": valuesAreThere,
		"a conflict after a push": conflictAfterAPush, "a push at the last moment": pushAtTheLastMoment, "no force pushes": noForcePushes,
		"a file that cannot be read": brokenFile, "reopened": reopened, "merged after a close": mergedAfterAClose, "reopened while live": reopenedWhileLive,
		"reopened beside another request": reopenedBesideAnother, "merged after a cancellation": mergedAfterACancellation,
		"an outdated one is reopened": outdatedIsReopened, "closed for good": closedForGood,
	} {
		t.Run(name, func(t *testing.T) { play(asked(t).approved()) })
	}
	t.Run("a raise with an end is reopened", func(t *testing.T) { reopenedWithAnEnd(asked(t)) })
}

func (d forgeDesk) approved() forgeDesk {
	d.approve("R1")
	return d
}

func TestMendingSurvivesAFaultAtEveryCall(t *testing.T) {
	remade := mendStory{forgeDesk.addNeighbour, forgeDesk.isRemade}
	stories := map[string]mendStory{"GitHub/remade": remade}
	if !testing.Short() {
		stories["GitLab/remade"] = remade
		stories["Gitea/remade"] = remade
		// What follows a closing is the same on every forge.
		stories["GitLab/returned"] = mendStory{forgeDesk.setAnotherValue, forgeDesk.isReturned}
		stories["Gitea/replaced"] = mendStory{forgeDesk.addNeighbourAndForbidPushes, forgeDesk.isReplaced}
	}
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			kind, _, _ := strings.Cut(name, "/")
			asked := askedOn(fakeHosts()[kind])
			story.atEveryCall(t, func(t *testing.T) forgeDesk { return asked(t).approved() })
		})
	}
}

// mendStory is a change of the file, and the check of what the bot has made of it.
type mendStory struct{ change, check func(forgeDesk) }

// atEveryCall plays the story with each fault at each of its calls, and with a cancellation at each.
func (s mendStory) atEveryCall(t *testing.T, opened func(*testing.T) forgeDesk) {
	t.Helper()
	var calls atomic.Int64
	clean := opened(t)
	s.change(clean)
	clean.gateway.Before(func(int, *http.Request) { calls.Add(1) })
	clean.poll()
	for n := 1; n <= int(calls.Load()); n++ {
		for name, fault := range map[string]flaky.Fault{"down": flaky.Down, "a crash": crash} {
			if testing.Short() && fault != crash {
				continue
			}
			t.Run(fmt.Sprintf("%s at call %d", name, n), func(t *testing.T) {
				d := opened(t)
				s.change(d)
				d.strike(n, fault, d.poll)
				d.Wait(time.Minute)
				d.Wait(time.Minute)
				s.check(d)
			})
		}
		if testing.Short() {
			continue
		}
		t.Run(fmt.Sprintf("cancelled at call %d", n), func(t *testing.T) {
			d := opened(t)
			s.change(d)
			d.cancelAt(n)
		})
	}
}

func (d forgeDesk) cancelAt(n int) {
	var cancelled atomic.Bool
	cancel := func() {
		_, err := d.Try("ana", "cancel R1") // it is refused while a new pull request is being opened
		cancelled.Store(err == nil)
	}
	d.gateway.Before(func(call int, _ *http.Request) {
		if call == n {
			cancel()
		}
	})
	d.poll()
	if !cancelled.Load() {
		cancel()
	}
	d.Wait(time.Minute)
	if open := d.openPulls(); len(open) > 0 || d.request(1).State.Open() {
		d.t.Errorf("R1 is %s, with %+v\n%s", d.request(1).State, open, d.thread())
	}
}

// poll lets the bot's first attempt at what follows from it fail.
func (d forgeDesk) poll() {
	d.Now = d.Now.Add(time.Minute)
	d.Must(d.Tick(d.t.Context()))
	_ = d.Settle(d.t.Context())
}

func (d forgeDesk) openPulls() []forgefake.Entry {
	return slices.DeleteFunc(d.Entries(), func(e forgefake.Entry) bool { return e.Closed })
}

func (d forgeDesk) saidOnce(words string) {
	d.t.Helper()
	if n := strings.Count(d.thread(), words); n != 1 {
		d.t.Fatalf("%q was said %d times:\n%s", words, n, d.thread())
	}
}

const neighbour = "    fine-example:\r\n      version: T100009\r\n      cronjobs: 60\r\n"

// addNeighbour puts another tool just where the pull request puts its own.
func (d forgeDesk) addNeighbour() { d.edit(next, neighbour+next) }

func (d forgeDesk) addNeighbourAndForbidPushes() {
	site, canForbid := d.repository.(interface{ SetQuirks(forgefake.Quirks) })
	if !canForbid {
		d.t.Skip("only the fake can forbid force pushes")
	}
	site.SetQuirks(forgefake.Quirks{NoForcePush: true})
	d.addNeighbour()
}

func (d forgeDesk) setAnotherValue() {
	d.edit(next, "    example:\r\n      version: T1\r\n      memory: 10\r\n"+next)
}

// mergesCleanly merges the one open pull request, which must add the entry and nothing else.
func (d forgeDesk) mergesCleanly() {
	d.t.Helper()
	open := d.openPulls()
	if len(open) != 1 {
		d.t.Fatalf("the open ones are %+v\n%s", open, d.thread())
	}
	want := strings.Replace(d.tools(d.main), neighbour, entry+neighbour, 1)
	d.End(open[0].Number, true)
	if got := d.tools(d.main); got != want {
		d.t.Errorf("the file has:\n%q\nwant:\n%q", got, want)
	}
}

func (d forgeDesk) isRemade() {
	d.t.Helper()
	d.only()
	d.saidOnce("request of R1 again, with the same values: http://")
	if len(d.Branches()) != 1 {
		d.t.Errorf("the branches are %q", d.Branches())
	}
	d.mergesCleanly()
}

func (d forgeDesk) isReplaced() {
	d.t.Helper()
	d.Request(1, storage.Opened, 1)
	d.saidOnce("because its file has changed and it no longer fits")
	comments := d.Comments(1)
	if len(d.Entries()) != 2 || len(comments) != 2 {
		d.t.Fatalf("got %+v with the comments %q", d.Entries(), comments)
	}
	d.Has(comments[0], "should not be merged. I am closing this.")
	d.Has(comments[1], "This is replaced by http://", "/2")
	d.mergesCleanly()
}

func (d forgeDesk) isReturned() {
	d.t.Helper()
	d.Request(1, storage.Proposed, 2)
	d.saidOnce("R1 is back in review")
	d.Has(d.thread(), "I closed the ", "example.memory from 10 to 16")
	d.oneComment("should not be merged. I am closing this.")
	if !d.only().Closed {
		d.t.Fatal("the outdated pull request is still open")
	}
	d.approve("R1 rev=2")
	open := d.openPulls()
	if len(open) != 1 {
		d.t.Fatalf("the open ones are %+v", open)
	}
	d.Has(d.tools(open[0].Branch), "version: T1-2", "memory: 16")
}

func conflict(d forgeDesk) {
	d.addNeighbour()
	for range 4 {
		d.poll() // on a busy server, a push may time out and be tried again
	}
	_, message := d.Head(d.only().Branch, toolsFile)
	d.Has(message, "Quotabot-Request: R1 revision 1")
	d.isRemade()
	d.Wait(time.Minute)
	d.Has(d.thread(), "R1 is merged. That does not make it live")
}

func (d forgeDesk) goLive() {
	d.Must(demo.WriteCluster(d.Dir, demo.Deployed, d.Now))
	d.Wait(time.Second)
	d.Request(1, storage.Live, 1)
}

func conflictWhileLive(d forgeDesk) {
	d.goLive()
	d.addNeighbour()
	d.Wait(time.Minute)
	d.Request(1, storage.Live, 1)
	d.isRemade()
}

// callsIn counts those that the bot makes of the site meanwhile.
func (d forgeDesk) callsIn(do func()) int {
	var calls atomic.Int64
	d.gateway.Before(func(int, *http.Request) { calls.Add(1) })
	do()
	return int(calls.Load())
}

func changeFarAway(d forgeDesk) {
	before := d.tools(d.only().Branch)
	d.edit("Made-up tools", "Some made-up tools")
	for range 3 {
		d.Wait(time.Minute)
	}
	d.Lacks(d.thread(), "again")
	if d.tools(d.only().Branch) != before {
		d.t.Error("the branch was changed")
	}
	if calls := d.callsIn(d.poll); calls != 2 {
		d.t.Errorf("an ordinary poll took %d calls", calls)
	}
}

func anotherValue(d forgeDesk) {
	d.setAnotherValue()
	d.Wait(time.Minute)
	d.isReturned()
	d.Wait(time.Hour)
	d.Has(strings.Join(d.Comments(1), ""), "This is replaced by http://")
}

func higherValue(d forgeDesk) {
	d.edit(next, "    example:\r\n      version: T1\r\n      pod_memory: 14\r\n      memory: 20\r\n"+next)
	d.Wait(time.Minute)
	d.Request(1, storage.Closed, 1)
	d.Has(d.thread(), "I closed the ", "no patch or ticket is needed")
	d.Lacks(d.thread(), "count it as merged")
}

func anotherValueWhileLive(d forgeDesk) {
	d.goLive()
	d.setAnotherValue()
	d.Wait(time.Minute)
	d.isReturned()
}

func valuesAreThere(d forgeDesk) {
	d.edit(next, strings.Replace(entry, "quotabot-1", "T1", 1)+next)
	d.Wait(time.Minute)
	d.saidOnce("Someone else has put the values of R1 in its file")
	d.oneComment("has these values already. I am closing this.")
	d.Has(d.Say("ben", "show R1"), "is merged, but not live yet")
	d.goLive()
	d.Lacks(d.thread(), "without being merged", "not merged")
}

func conflictAfterAPush(d forgeDesk) {
	branch := d.only().Branch
	d.Push(branch, "notes.txt", "By hand.\n")
	d.Wait(time.Minute)
	d.addNeighbour()
	d.isLeftToPeople(branch)
}

func (d forgeDesk) isLeftToPeople(branch string) {
	d.t.Helper()
	for range 6 {
		d.poll()
	}
	d.saidOnce("has a conflict. Someone has pushed to it")
	if notes, _ := d.Head(branch, "notes.txt"); notes != "By hand.\n" || d.only().Closed {
		d.t.Errorf("a person's work is lost: %q, %+v", notes, d.only())
	}
}

func pushAtTheLastMoment(d forgeDesk) {
	branch := d.only().Branch
	d.addNeighbour()
	push := sync.OnceFunc(func() { d.Push(branch, "notes.txt", "By hand.\n") })
	d.gateway.Before(func(_ int, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			push()
		}
	})
	d.isLeftToPeople(branch)
}

func noForcePushes(d forgeDesk) {
	d.addNeighbourAndForbidPushes()
	d.Wait(time.Minute)
	d.Wait(time.Minute)
	d.isReplaced()
}

func brokenFile(d forgeDesk) {
	good := d.tools(d.main)
	d.Push(d.main, toolsFile, "quotas: [\n")
	for range 3 {
		d.Wait(time.Hour)
	}
	d.saidOnce("I could not bring its")
	d.Push(d.main, toolsFile, good)
	d.addNeighbour()
	d.Wait(time.Minute)
	d.isRemade()
}
