package notify_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/bugzilla"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/github"
	"github.com/quotabot/quotabot/notify/gitlab"
	"github.com/quotabot/quotabot/notify/phabricator"
	"github.com/quotabot/quotabot/storage"
)

// newTracker files under forgefake.Label, as its label, component or project.
type newTracker func(url, token string) (notify.Tracker, error)

func gitHubIssues(repository string, options func(url string) github.Options) newTracker {
	return func(url, token string) (notify.Tracker, error) {
		o := options(url)
		o.Token = token
		site, err := github.New(o)
		return site.Issues(repository, []string{forgefake.Label}), err
	}
}

func phabricatorTasks(url, token string) (notify.Tracker, error) {
	return phabricator.New(url, token, []string{forgefake.Label}), nil
}

func fakeTrackers() map[string]newTracker {
	return map[string]newTracker{
		"GitHub": gitHubIssues(forgefake.Repository, func(url string) github.Options { return github.Options{URL: url} }),
		"GitLab": func(url, token string) (notify.Tracker, error) {
			site, err := gitlab.New(url, token)
			return site.Issues(forgefake.Repository, []string{forgefake.Label}), err
		},
		"Bugzilla": func(url, token string) (notify.Tracker, error) {
			return bugzilla.New(bugzilla.Options{URL: url, Key: token, Product: "Infrastructure", Component: forgefake.Label}), nil
		},
		"Phabricator": phabricatorTasks,
	}
}

func TestEveryTrackerKeepsTheContract(t *testing.T) {
	for name, connect := range fakeTrackers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trackerContract(t, func(*testing.T) (site, newTracker, string) { return forgefake.New(), connect, forgefake.Token })
			t.Run("a wrong token", func(t *testing.T) {
				d := newDesk(t, forgefake.New())
				d.track(connect, "mistyped")
				d.ask("a run", "ml/cpu-64", "machines=20")
				d.approve("R1")
				d.Has(d.thread(), "could not be opened: open the ticket", "its token is wrong")
				d.Lacks(d.thread(), "mistyped")
			})
		})
	}
}

func (d *desk) track(connect newTracker, token string) {
	earlier := d.connect
	d.connect = func() {
		tracker, err := connect(d.url, token)
		d.Must(err)
		if d.Desk.Trackers["ops"] = tracker; earlier != nil {
			earlier()
		}
	}
	d.connect()
	d.Desk.Sources[0].Tracker, d.Desk.Sources[1].Tracker = "ops", "ops"
}

func trackerContract(t *testing.T, newSite func(*testing.T) (site, newTracker, string)) {
	t.Helper()
	askedWith := func(t *testing.T, reason string) *desk {
		t.Helper()
		s, connect, token := newSite(t)
		d := newDesk(t, s)
		d.track(connect, token)
		d.ask(reason, "ml/cpu-64", "machines=20")
		return d
	}
	asked := func(t *testing.T) *desk { return askedWith(t, "the spring training run") }
	ticketWithdrawalContract(t, asked)
	t.Run("from approval to live", func(t *testing.T) {
		d := asked(t)
		d.approve("R1")
		ticket := d.only()
		d.Has(ticket.Title, "Raise the cloud quota N2_CPUS of example-gcp")
		d.Has(strings.Join(strings.Fields(ticket.Body), " "), "project example-gcp, metric N2_CPUS, region us-west1: from 256 to 640", "A justification, to paste",
			"Our worker pool ml/cpu-64 needs to run 20 machines at once", "Purpose: the spring training run.", "ben approved it")
		if d.Has(d.thread(), "R1 is approved and opened: ", " http://"); !slices.Equal(ticket.Labels, []string{forgefake.Label}) {
			t.Errorf("it is filed under %q", ticket.Labels)
		}
		d.site.End(ticket.Number, true)
		d.Wait(time.Minute)
		d.Wait(24 * time.Hour)
		d.Has(d.thread(), "The ticket of R1 is closed. I do not see the new value yet", "has been closed for a day")
		granted := `{"kind": "compute#region", "name": "%s", "selfLink": "https://www.googleapis.com/compute/v1/projects/example-gcp/regions/%[1]s",
			"quotas": [{"metric": "N2_CPUS", "limit": 640, "usage": 256}]}`
		for _, region := range []string{"us-central1", "us-west1"} {
			d.Must(os.WriteFile(d.Path("ci/"+region+".json"), fmt.Appendf(nil, granted, region), 0o600))
		}
		d.Cloud.Limits = nil
		d.Wait(0)
		d.Request(1, storage.Live, 1)
	})
	t.Run("turned down", func(t *testing.T) {
		d := asked(t)
		d.approve("R1")
		d.site.End(d.only().Number, false)
		if d.Wait(time.Minute); strings.Contains(t.Name(), "GitLab") { // which keeps no reason
			d.Has(d.thread(), "The ticket of R1 is closed")
		} else {
			d.Request(1, storage.Closed, 1)
			d.site.Reopen(d.only().Number)
			d.Wait(time.Hour)
			d.Request(1, storage.Opened, 1)
			d.Has(d.thread(), "The ticket of R1 is open again, so R1 goes on")
		}
	})
	t.Run("refused after it was made", func(t *testing.T) {
		d := asked(t)
		d.gateway.Fail("", flaky.RefusedLate, 1)
		d.approve("R1")
		d.Request(1, storage.Failed, 1)
		d.Refuses("ana", "revise R1 machines=30", "may be opened in part")
		d.Desk.Sources[0].Tracker = "" // nor does a change of the configuration hide it
		d.approve("R1")
		if d.only(); d.Request(1, storage.Opened, 1).Delivery.Ticket.Outlet != "ops" {
			t.Errorf("got %+v", d.request(1).Delivery.Ticket)
		}
	})
	t.Run("users' text", func(t *testing.T) {
		d := askedWith(t, hostile)
		d.approve("R1")
		if d.inert(d.only().Title, d.only().Body); strings.Contains(t.Name(), "Phabricator") && strings.Count(d.only().Body, "```") != 2 {
			t.Errorf("the block of code is left:\n%s", d.only().Body)
		}
	})
	failAtEveryCall(t, everyFault, asked, func(d *desk) { d.only() })
	// The search for an earlier attempt fails as well, among other tickets.
	for name, fault := range everyFault {
		t.Run(name+" at the search", func(t *testing.T) {
			d := asked(t)
			d.ask("another", "big-job", "workers=24Gi")
			d.approve("R2")
			d.gateway.Fail("", flaky.LostReply, 1)
			d.approve("R1")
			d.gateway.Fail("", max(fault, flaky.Down), 1)
			_ = d.Settle(t.Context())
			if d.connect(); d.request(1).State == storage.Failed {
				d.Has(d.thread(), "It may have got through all the same")
				d.approve("R1")
			}
			if d.Wait(time.Minute); len(d.site.Entries()) != 2 || d.Request(1, storage.Opened, 1).Delivery.Ticket.At == d.request(2).Delivery.Ticket.At {
				t.Errorf("got %+v", d.site.Entries())
			}
		})
	}
}

func TestATicketFeedsItsPatch(t *testing.T) {
	task := fmt.Sprint("T", forgefake.FirstTask+1)
	failAtEveryCall(t, map[string]flaky.Fault{"a crash": crash, "a revoked token": flaky.Revoked}, func(t *testing.T) *desk {
		d := newForgeDesk(t, fakeHosts()["GitLab"](t))
		d.track(phabricatorTasks, forgefake.Token)
		d.Desk.Sources[1].Files[0].Conventions.Ticket = true
		d.ask("the monthly import", "tool-example", "memory=12Gi")
		d.Has(d.Chat.Text("R1"), "example.version to the ticket's id", "A ticket goes beside it")
		return d.desk
	}, func(d *desk) {
		entries := d.site.Entries()
		if len(entries) != 2 {
			d.t.Fatalf("got %+v", entries)
		}
		text, message := d.site.(host).Head(entries[1].Branch, toolsFile)
		d.Has(text+message+entries[1].Body, "version: "+task+"\r\n", "\n\nBug: "+task+"\n", "Ticket: <"+d.url+"/"+task+">")
	})
}

func TestAPatchAndATicketAreEachFollowed(t *testing.T) {
	d := newForgeDesk(t, fakeHosts()["GitHub"](t))
	d.track(phabricatorTasks, forgefake.Token)
	d.ask("the monthly import", "tool-example", "memory=12Gi", "total=20Gi", "workers=24Gi")
	d.once(func() { d.edit(next, "    example:\r\n      version: T1\r\n      memory: 10\r\n"+next) })
	d.approve("R1")
	d.Has(d.thread(), "back in review, and no patch was opened")
	d.Refuses("ana", "revise R1 workers=64Gi", "may be opened in part")
	d.approve("R1 rev=2")
	d.Has(d.Entries()[1].Body, "This alone is not enough", "workers with 24Gi")
	d.End(1, true)
	d.Wait(time.Minute)
	if d.Wait(48 * time.Hour); len(d.Entries()) != 2 || strings.Contains(d.thread(), "merged for a day") {
		t.Errorf("got %+v\n%s", d.Entries(), d.thread())
	}
}

func TestAGitHubAppRenewsItsToken(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	var tokens atomic.Int64
	site := forgefake.New()
	site.InstallApp("34", time.Second, func(signed string) bool {
		var claims jwt.RegisteredClaims
		_, err := jwt.ParseWithClaims(signed, &claims, func(*jwt.Token) (any, error) { return &key.PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
		return err == nil && claims.Issuer == "12" && tokens.Add(1) > 0
	})
	d := newForgeDesk(t, host{site, forgefake.Repository, forgefake.Main, func(url string) (forge.Site, error) {
		return github.New(github.Options{URL: url, App: 12, Installation: 34, PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})})
	}})
	d.edit("quotas:", "# "+strings.Repeat("over a megabyte ", 1<<16)+"\r\nquotas:")
	d.ask("the monthly import", "tool-example", "memory=12Gi")
	d.gateway.Fail("access_tokens", flaky.Revoked, 1)
	d.approve("R1")
	d.Has(d.thread(), "GitHub answered 401")
	d.approve("R1")
	if d.opened(); tokens.Load() < 2 {
		t.Errorf("it took %d tokens", tokens.Load())
	}
}
