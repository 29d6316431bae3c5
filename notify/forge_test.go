package notify_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/gitea"
	"github.com/quotabot/quotabot/notify/github"
	"github.com/quotabot/quotabot/notify/gitlab"
	"github.com/quotabot/quotabot/storage"
)

// repository is a site with files.
type repository interface {
	site
	Push(branch, file, text string)
	Link(branch, file, target string)
	Head(branch, file string) (text, message string)
	Branches() []string
}

// host is a repository, and how the bot reaches it.
type host struct {
	repository
	name, main string
	connect    func(url string) (forge.Site, error)
}

func fakeHosts() map[string]func(*testing.T) host {
	on := func(connect func(url string) (forge.Site, error)) func(*testing.T) host {
		return func(*testing.T) host { return host{forgefake.New(), forgefake.Repository, forgefake.Main, connect} }
	}
	return map[string]func(*testing.T) host{
		"GitHub": on(func(url string) (forge.Site, error) {
			return github.New(github.Options{URL: url, Token: forgefake.Token})
		}),
		"GitLab": on(func(url string) (forge.Site, error) { return gitlab.New(url, forgefake.Token) }),
		"Gitea":  on(func(url string) (forge.Site, error) { return gitea.New(url, forgefake.Token), nil }),
	}
}

func TestEveryForgeKeepsTheContract(t *testing.T) {
	for name, newHost := range fakeHosts() {
		if testing.Short() && name != "GitHub" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			forgeContract(t, newHost, everyFault)
		})
	}
}

func TestEveryForgeKeepsAPullRequestTrue(t *testing.T) {
	for name, newHost := range fakeHosts() {
		if testing.Short() && name != "GitHub" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mendingContract(t, askedOn(newHost))
		})
	}
}

// The files have awkward names on purpose.
const (
	toolsFile = "values/tools #1.yaml"
	poolsFile = "worker-pools.yml"
)

// forgeDesk has the demo's files on a forge, on which ben is the reviewer and cleo cannot be one.
type forgeDesk struct {
	*desk
	host
}

func newForgeDesk(t *testing.T, h host) forgeDesk {
	t.Helper()
	d := forgeDesk{newDesk(t, h), h}
	d.desk.connect = func() {
		site, err := h.connect(d.url)
		d.Must(err)
		d.Desk.Forges["hub"] = forge.New(site)
	}
	d.desk.connect()
	h.Push(h.main, toolsFile, strings.ReplaceAll(d.Read("deploy/tools.yaml"), "\n", "\r\n"))
	on := platform.File{Scope: "*", Forge: "hub", Accounts: "hub", Repository: h.name, Conventions: notify.Conventions{Labels: []string{forgefake.Label}}}
	pools, tools := on, on
	pools.Path, tools.Path = poolsFile, toolsFile
	d.Desk.Sources[0].Files, d.Desk.Sources[1].Files = []platform.File{pools}, []platform.File{tools}
	d.Desk.People = notify.People{"hub:" + forgefake.Reviewer: "ben", "hub:stranger": "cleo"}
	return d
}

func (d forgeDesk) tools(branch string) string {
	text, _ := d.Head(branch, toolsFile)
	return text
}

func (d forgeDesk) edit(old, replacement string) {
	d.Push(d.main, toolsFile, strings.Replace(d.tools(d.main), old, replacement, 1))
}

const (
	entry = "    example:\r\n      version: quotabot-1\r\n      pod_memory: 12\r\n      memory: 16\r\n"
	next  = "    other-example:"
)

// opened checks that there is one pull request, which adds the entry to the file as it is now, and nothing else.
func (d forgeDesk) opened() forgefake.Entry {
	d.t.Helper()
	pull := d.only()
	if got, want := d.tools(pull.Branch), strings.Replace(d.tools(d.main), next, entry+next, 1); got != want {
		d.t.Errorf("the branch has:\n%q\nwant:\n%q", got, want)
	}
	if !slices.Contains(pull.Reviewers, forgefake.Reviewer) || !slices.Equal(pull.Labels, []string{forgefake.Label}) {
		d.t.Errorf("got the reviewers %q and the labels %q", pull.Reviewers, pull.Labels)
	}
	return pull
}

// askedOn gives desks at which R1 waits for review.
func askedOn(newHost func(*testing.T) host) func(*testing.T) forgeDesk {
	return func(t *testing.T) forgeDesk {
		t.Helper()
		d := newForgeDesk(t, newHost(t))
		d.ask("the monthly import", "tool-example", "memory=12Gi")
		return d
	}
}

func forgeContract(t *testing.T, newHost func(*testing.T) host, faults map[string]flaky.Fault) {
	t.Helper()
	asked := askedOn(newHost)
	for name, play := range map[string]func(forgeDesk){
		"from approval to live": toLive, "closed": closed, "merged otherwise": mergedOtherwise, "live, and then closed": liveThenClosed,
		"the file changes around the value": fileChanges, "the old value changes": oldValueChanges, "a person pushes": personPushes,
		"merged before the bot knew of it": mergedUnseen, "an outage that lasts": outage, "a rate limit": rateLimit, "a token revoked later": revokedLater,
		"down later": downLater, "another prefix meanwhile": reconfigured, "reviewers keep failing": reviewersKeepFailing, "stopped before the step": stoppedBeforeTheStep,
	} {
		t.Run(name, func(t *testing.T) { play(asked(t)) })
	}
	t.Run("caps that an incident proposes", func(t *testing.T) { proposedCaps(newForgeDesk(t, newHost(t))) })
	t.Run("users' text", func(t *testing.T) { usersText(newForgeDesk(t, newHost(t))) })
	withdrawalContract(t, asked, faults)
	var latest forgeDesk
	failAtEveryCall(t, faults, func(t *testing.T) *desk {
		latest = asked(t)
		return latest.desk
	}, func(*desk) {
		if latest.opened(); len(latest.Branches()) != 1 {
			latest.t.Errorf("the branches are %q", latest.Branches())
		}
	})
}

func toLive(d forgeDesk) {
	if len(d.Entries())+len(d.Branches()) > 0 {
		d.t.Fatal("something reached the forge before the approval")
	}
	d.approve("R1")
	pull := d.opened()
	_, message := d.Head(pull.Branch, toolsFile)
	d.Has(pull.Title+"|"+pull.Branch, "maintain-kubeusers: raise the memory quota of tool-example|quotabot/r1-")
	d.Has(message, pull.Title+"\n\n", "\nQuotabot-Request: R1 revision 1")
	d.Has(pull.Body, "| Limit | Now | New |\n| --- | --- | --- |\n| memory for one job | 6 GiB | 12 GiB |", "The roomiest of the 60 workers has 5.5 GiB free",
		`ana asked for it. Reason: "the monthly import"`, "ben approved it.")
	d.Has(d.thread(), "ana: R1 is approved and opened: ", " request http://")
	if !slices.Contains(pull.Reviewers, "stranger") {
		d.Has(d.thread(), "I could not ask stranger for a review")
	}

	d.End(pull.Number, true)
	d.Wait(time.Second)
	d.Lacks(d.thread(), "R1 is merged")
	d.Wait(time.Minute)
	d.Has(d.thread(), "R1 is merged. That does not make it live")
	d.Wait(23 * time.Hour)
	d.Lacks(d.thread(), "for a day")
	for range 3 {
		d.Wait(time.Hour)
	}
	if n := strings.Count(d.thread(), "has been merged for a day, and is still not live"); n != 1 {
		d.t.Errorf("it was said %d times", n)
	}
	d.Must(demo.WriteCluster(d.Dir, demo.Deployed, d.Now))
	d.Wait(0)
	d.Request(1, storage.Live, 1)
	d.Has(d.thread(), "R1 is live: memory for one job is now 12 GiB", "Write `mem: 12Gi`")
}

func closed(d forgeDesk) {
	d.approve("R1")
	d.End(d.only().Number, false)
	d.Must(d.Desk.Notice(d.t.Context(), "1"))
	d.Wait(0)
	d.Request(1, storage.Closed, 1)
	d.Has(d.thread(), "request was closed without being merged")
}

func mergedOtherwise(d forgeDesk) {
	if strings.Contains(d.t.Name(), "Emulate") {
		d.t.Skip("it merges a pull request as it was opened, without later pushes")
	}
	d.approve("R1")
	pull := d.only()
	changed := strings.Replace(d.tools(pull.Branch), "pod_memory: 12", "pod_memory: 8", 1)
	d.Push(pull.Branch, toolsFile, changed)
	if d.Wait(time.Hour); d.tools(pull.Branch) != changed {
		d.t.Error("a person's push was undone")
	}
	d.End(pull.Number, true)
	d.Wait(time.Hour)
	d.Has(d.thread(), "R1 is merged, but the file on the default branch does not have the approved values", "cancel R1")
}

func liveThenClosed(d forgeDesk) {
	d.approve("R1")
	d.Must(demo.WriteCluster(d.Dir, demo.Deployed, d.Now))
	d.Wait(time.Second)
	d.End(d.only().Number, false)
	d.Wait(time.Hour)
	d.Request(1, storage.Live, 1)
	d.Has(d.thread(), "the next deploy may undo it")
}

// once runs a function just before the bot's first call that creates something.
func (d forgeDesk) once(do func()) {
	do = sync.OnceFunc(do)
	d.gateway.Before(func(_ int, r *http.Request) {
		if r.Method != http.MethodGet {
			do()
		}
	})
}

func fileChanges(d forgeDesk) {
	d.edit("T100001", "T100001-2")
	d.once(func() { d.edit("T100001-2", "T100001-3") })
	d.approve("R1")
	d.Request(1, storage.Opened, 1)
	d.Has(d.tools(d.opened().Branch), "T100001-3")
}

func oldValueChanges(d forgeDesk) {
	d.once(func() { d.edit(next, "    example:\r\n      version: T1\r\n      memory: 10\r\n"+next) })
	d.approve("R1")
	if d.Request(1, storage.Proposed, 2); len(d.Entries()) > 0 {
		d.t.Fatalf("got %+v", d.Entries())
	}
	d.Has(d.thread(), "back in review, and nothing was opened", "example.memory from 10 to 16")
	d.approve("R1 rev=2")
	d.Has(d.tools(d.only().Branch), "version: T1-2", "memory: 16")
}

// failCreation makes the call that opens the pull request fail.
func (d forgeDesk) failCreation(fault flaky.Fault) {
	d.gateway.Fail("/(pulls|merge_requests)$", fault, 1)
	d.approve("R1")
}

func personPushes(d forgeDesk) {
	d.failCreation(flaky.Down)
	theirs := d.Branches()[0]
	d.Push(theirs, toolsFile, "by: hand\n")
	if d.Wait(time.Minute); d.opened().Branch == theirs || d.tools(theirs) != "by: hand\n" {
		d.t.Errorf("their branch was used: %+v", d.only())
	}
}

func mergedUnseen(d forgeDesk) {
	d.failCreation(flaky.LostReply)
	d.Refuses("ana", "revise R1 memory=10Gi", "may be opened in part")
	d.End(d.only().Number, true)
	d.Wait(time.Minute)
	d.Wait(time.Minute)
	d.only()
	d.Has(d.thread(), "R1 is approved and opened", "R1 is merged.")
}

func outage(d forgeDesk) {
	d.gateway.Fail("", flaky.Down, 1000)
	d.approve("R1")
	d.Has(d.Chat.Text("R1"), "R1 is approved:")
	for range 2 {
		d.Now = d.Now.Add(time.Minute)
		_, _ = d.Settle(d.t.Context()), d.Settle(d.t.Context())
	}
	if strings.Count(d.thread(), "R1 is not opened yet") != 1 {
		d.t.Errorf("the thread has:\n%s", d.thread())
	}
	d.Now = d.Now.Add(11 * time.Minute)
	d.Wait(0)
	d.Has(d.thread(), "R1 could not be opened", "answered 503", "To try again")
	d.gateway.Mend()
	d.approve("R1")
	d.opened()
}

func rateLimit(d forgeDesk) {
	d.gateway.Fail("", flaky.Throttled, 1) // which names no wait, so it is a minute
	d.approve("R1")
	d.gateway.Before(func(int, *http.Request) { d.t.Error("a call was made during the rate limit") })
	if d.Now = d.Now.Add(30 * time.Minute); d.Settle(d.t.Context()) == nil {
		d.t.Error("it does not wait")
	}
	d.Request(1, storage.Approved, 1)
	d.Wait(time.Hour)
	d.Has(d.thread(), "could not be opened", "over the rate limit of")

	// The same client goes on once a short one is over.
	d.desk.connect()
	d.gateway.Before(nil)
	d.gateway.Fail("", flaky.Limited, 1)
	for d.approve("R1"); d.Settle(d.t.Context()) != nil; {
		time.Sleep(100 * time.Millisecond)
	}
	if d.opened(); d.gateway.Early() > 0 {
		d.t.Error("a call came too early")
	}
}

func reconfigured(d forgeDesk) {
	d.failCreation(flaky.LostReply)
	d.Desk.Sources[1].Files[0].Conventions.BranchPrefix = "bot/"
	d.Wait(time.Minute)
	d.Request(1, storage.Opened, 1)
	d.opened()
}

func reviewersKeepFailing(d forgeDesk) {
	d.gateway.Fail("/(requested_reviewers|users)$", flaky.Down, 1000)
	d.approve("R1")
	d.Now = d.Now.Add(11 * time.Minute)
	d.Wait(0)
	d.only()
	d.Has(d.thread(), "R1 is approved and opened: ", "I could not add all of its labels and reviewers")
}

// stoppedBeforeTheStep has the pull request stored, and the request not yet moved on.
func stoppedBeforeTheStep(d forgeDesk) {
	d.failCreation(flaky.LostReply)
	r := d.request(1)
	r.Delivery.Patch, r.Delivery.PatchAttempt.UnsureAt = &storage.Item{Outlet: "hub", ID: "1", At: "there"}, time.Time{}
	d.Must(d.Desk.Store.Update(d.t.Context(), func(tx *storage.Tx) error { return tx.SetDelivery(r) }))
	d.Refuses("ana", "revise R1 memory=10Gi", "may be opened in part")
	d.Wait(0)
	d.opened()
}

func downLater(d forgeDesk) {
	d.approve("R1")
	d.gateway.Fail("", flaky.Down, 1000)
	d.Wait(time.Minute)
	d.Wait(59 * time.Minute)
	d.Lacks(d.thread(), "I cannot see")
	d.Wait(time.Minute)
	d.Has(d.thread(), "I cannot see what becomes of R1", "503")
}

func TestATokenFollowsNoRedirectToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was called") }))
	defer other.Close()
	moved := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusMovedPermanently))
	defer moved.Close()
	for name, newHost := range fakeHosts() {
		site, err := newHost(t).connect(moved.URL)
		if err == nil {
			_, err = site.Head(t.Context(), forgefake.Repository, forgefake.Main)
		}
		if err == nil || !strings.Contains(err.Error(), "it has moved") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func revokedLater(d forgeDesk) {
	d.approve("R1")
	d.gateway.Fail("", flaky.Revoked, 2)
	d.End(d.only().Number, true)
	for range 3 {
		d.Wait(time.Minute)
	}
	if thread := d.thread(); strings.Count(thread, "I cannot see what becomes of R1") != 1 || !strings.Contains(thread, "R1 is merged.") {
		d.t.Errorf("the thread has:\n%s", thread)
	}
}

func proposedCaps(d forgeDesk) {
	d.Push(d.main, poolsFile, d.Read("ci/"+poolsFile))
	d.Desk.Sources[0].Files[0].Conventions = notify.Conventions{Title: "ci({scope}): {summary}", Trailers: []string{"Change-Type: quota", "Bug: {ticket}"}, BranchPrefix: "bot-"}
	cores := func(first int) []platform.Report { return demo.Errors("ml/cpu-32", "N2_CPUS", 256, first, 2) }
	d.Send(cores(0), demo.Errors("ml/gpu-4", "PREEMPTIBLE_NVIDIA_V100_GPUS", 128, 0, 2))
	d.approve("R1")
	pull := d.only()
	_, message := d.Head(pull.Branch, poolsFile)
	d.Has(pull.Title+"|"+pull.Branch, "ci(example-gcp): lower maxCapacity of 2 pools|bot-r1-")
	d.Has(message, "\n\nChange-Type: quota\nQuotabot-Request: R1 revision 1")
	d.Has(pull.Body, "| maxCapacity of ml/cpu-64 | 1,000 | 6 |", "2 x floor((256 - 52) / 64) = 6", "ml/cpu-64 holds 512", "errors can return", "I1 counted 2 errors", "quotabot proposed it for I1")

	// What people have closed is not proposed again.
	d.End(pull.Number, false)
	d.Wait(time.Hour)
	d.Send(cores(2))
	d.Has(d.Chat.Text("I3"), "R1 was closed")
	d.Refuses("ben", "show R3", "there is no request")
}

func usersText(d forgeDesk) {
	d.ask(hostile, "tool-example", "memory=12Gi", "task=T100003")
	d.approve("R1")
	pull := d.only()
	_, message := d.Head(pull.Branch, toolsFile)
	d.inert(pull.Title, pull.Body, message)
	d.Has(strings.ReplaceAll(pull.Body, "\u2060", ""), "@everyone ", " fixes #1", `\<b\>x\</b\> !\[y\]`, "\nBug: T100003\n")
}
