package notify_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/bugzilla"
	"github.com/quotabot/quotabot/storage"
)

func askedOnForge(t *testing.T, kind string) (forgeDesk, *forgefake.Server) {
	t.Helper()
	h := fakeHosts()[kind](t)
	d := newForgeDesk(t, h)
	d.ask("the monthly import", "tool-example", "memory=12Gi")
	return d, h.repository.(*forgefake.Server)
}

func askedOnTracker(t *testing.T, connect newTracker) (*desk, *forgefake.Server) {
	t.Helper()
	site := forgefake.New()
	d := newDesk(t, site)
	d.track(connect, forgefake.Token)
	d.ask("a *run*", "ml/cpu-64", "machines=20")
	return d, site
}

func TestGitHubMayLagBehindItsOwnWrites(t *testing.T) {
	d, site := askedOnForge(t, "GitHub")
	site.SetQuirks(forgefake.Quirks{BranchLag: 2, CommitLag: 2})
	d.approve("R1")
	d.Request(1, storage.Opened, 1)
	d.opened()
}

func TestARemarkNamesTheRightThatIsMissing(t *testing.T) {
	d, _ := askedOnForge(t, "GitHub")
	d.Desk.Sources[1].Files[0].Conventions.Reviewers = []string{"example/team"}
	d.approve("R1")
	d.Has(d.thread(), "ask example/team for a review", "read the organisation's members")

	d, _ = askedOnForge(t, "Gitea")
	d.Desk.Sources[1].Files[0].Conventions.Labels = []string{forgefake.Label, "shared"}
	d.approve("R1")
	d.opened()
	d.Has(d.thread(), "to look for shared", "read:organization")
	d.Lacks(d.thread(), "the repository lacks")
}

func TestGiteaFindsItsPullRequestAfterTheDefaultBranchHasChanged(t *testing.T) {
	d, site := askedOnForge(t, "Gitea")
	d.gateway.Fail("/pulls$", flaky.LostReply, 1)
	d.approve("R1")
	site.SetQuirks(forgefake.Quirks{DefaultBranch: "next"})
	d.Wait(time.Minute)
	d.Request(1, storage.Opened, 1)
	d.opened()
}

func TestAMovedIssueIsNotCalledDone(t *testing.T) {
	d, site := askedOnTracker(t, fakeTrackers()["GitLab"])
	d.approve("R1")
	site.Move(1)
	d.Wait(time.Minute)
	d.Wait(24 * time.Hour)
	d.Has(d.thread(), "The ticket of R1 has moved", "moved a day ago")
	d.Say("ana", "cancel R1")
	d.Has(d.thread(), "I do not follow its copy; please close that")
	d.Lacks(d.thread(), "closed already", "R1 is closed")
}

// hollowAtEveryCall has each call of opening R1 answered with 200 and {}, in turn.
func hollowAtEveryCall(t *testing.T, asked func(*testing.T) *desk) {
	t.Helper()
	var calls atomic.Int64
	clean := asked(t)
	clean.gateway.Before(func(int, *http.Request) { calls.Add(1) })
	clean.approve("R1")
	want := clean.Request(1, storage.Opened, 1).Delivery
	for n := 1; n <= int(calls.Load()); n++ {
		t.Run(fmt.Sprint("call ", n), func(t *testing.T) {
			d := asked(t)
			d.strike(n, flaky.HollowLate, func() { d.approve("R1") })
			d.gateway.Before(nil)
			if d.request(1).State != storage.Opened {
				d.gateway.Fail("", flaky.Hollow, 1) // the search for that attempt
				d.Now = d.Now.Add(40 * time.Second)
				_ = d.Settle(t.Context())
			}
			d.Wait(time.Minute)
			d.only()
			got := d.Request(1, storage.Opened, 1).Delivery
			if id, want := cmp.Or(got.Patch, got.Ticket).ID, cmp.Or(want.Patch, want.Ticket).ID; id != want {
				t.Errorf("got the id %q, want %q", id, want)
			}
			d.gateway.Fail("", flaky.Hollow, 1)
			d.Wait(time.Minute)
			if d.request(1).Delivery.UnseenSince.IsZero() {
				t.Error("an empty reply passes for one that is still open")
			}
			d.Lacks(d.thread(), "answered")
		})
	}
}

func TestASuccessWithoutItsResultIsTriedAgain(t *testing.T) {
	for kind := range fakeHosts() {
		t.Run(kind, func(t *testing.T) {
			hollowAtEveryCall(t, func(t *testing.T) *desk {
				d, _ := askedOnForge(t, kind)
				return d.desk
			})
		})
	}
	for kind, connect := range fakeTrackers() {
		t.Run(kind+" tickets", func(t *testing.T) {
			hollowAtEveryCall(t, func(t *testing.T) *desk {
				d, _ := askedOnTracker(t, connect)
				return d
			})
		})
	}
}

func TestBugzillasKeyIsInAURLOnlyWhereNothingElseWorks(t *testing.T) {
	for name, c := range map[string]struct {
		quirks   forgefake.Quirks
		keyInURL bool
	}{
		"Mozilla's":      {forgefake.Quirks{Bugzilla: forgefake.Mozilla, PrivateBugs: true}, false},
		"Red Hat's":      {forgefake.Quirks{Bugzilla: forgefake.RedHat, PrivateBugs: true}, false},
		"stock":          {forgefake.Quirks{Bugzilla: forgefake.Stock}, false},
		"stock, private": {forgefake.Quirks{Bugzilla: forgefake.Stock, PrivateBugs: true}, true},
	} {
		t.Run(name, func(t *testing.T) {
			d, site := askedOnTracker(t, fakeTrackers()["Bugzilla"])
			site.SetQuirks(c.quirks)
			var keyInURL, lost atomic.Bool
			d.gateway.Before(func(call int, r *http.Request) {
				keyInURL.CompareAndSwap(false, strings.Contains(r.URL.String(), forgefake.Token))
				isRead := call > 1 || c.quirks.Bugzilla == forgefake.Mozilla
				if r.Method == http.MethodPost && isRead && !lost.Swap(true) {
					d.gateway.Fail("", flaky.LostReply, 1)
				}
			})
			d.approve("R1")
			d.connect()
			d.Wait(time.Minute)
			d.Wait(time.Minute)
			d.Say("ana", "cancel R1")
			if len(site.Comments(d.only().Number)) != 1 || keyInURL.Load() != c.keyInURL {
				t.Errorf("the comments are %q, and the key was in a URL: %t", site.Comments(1), keyInURL.Load())
			}
			d.Lacks(d.thread(), forgefake.Token, "I cannot see")
		})
	}
}

func TestABugThatIsNotShownIsNotTakenForOpen(t *testing.T) {
	d, site := askedOnTracker(t, fakeTrackers()["Bugzilla"])
	d.approve("R1")
	site.SetQuirks(forgefake.Quirks{HiddenBugs: true})
	d.Wait(time.Minute)
	d.Has(d.thread(), "I cannot see what becomes of R1", "it shows no bug 1")
	d.Lacks(d.thread(), "answered")
}

func TestABugzillaThatRendersMarkdownGetsItEscaped(t *testing.T) {
	d, _ := askedOnTracker(t, func(url, token string) (notify.Tracker, error) {
		return bugzilla.New(bugzilla.Options{URL: url, Key: token, Product: "Infrastructure", Component: forgefake.Label, Markdown: new(true)}), nil
	})
	d.approve("R1")
	d.Has(d.only().Body, `a \*run\*`)
}
