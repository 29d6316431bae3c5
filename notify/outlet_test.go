package notify_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// site is a forge or a tracker, as its people see it.
type site interface {
	http.Handler
	Entries() []forgefake.Entry
	End(number int, accepted bool)
	Reopen(number int)
	Comments(number int) []string
}

// desk is a bot whose site is behind a gateway.
type desk struct {
	*rig.Rig
	t       *testing.T
	site    site
	gateway *flaky.Gateway
	url     string
	// connect gives the bot a new client for the site, as a restart does.
	connect func()
}

func newDesk(t *testing.T, s site) *desk {
	t.Helper()
	d := &desk{Rig: rig.New(t), t: t, site: s, gateway: &flaky.Gateway{Next: s}}
	server := httptest.NewServer(d.gateway)
	t.Cleanup(server.Close)
	d.url, d.PollEvery, d.Desk.ExpireAfter = server.URL, time.Minute, 0
	d.Desk.Forges, d.Desk.Trackers = map[storage.OutletName]notify.Forge{}, map[storage.OutletName]notify.Tracker{}
	return d
}

// approve lets the bot's first attempt fail.
func (d *desk) approve(id string) {
	d.t.Helper()
	_, err := d.Try("ben", "approve "+id)
	d.Must(err)
	_ = d.Settle(d.t.Context())
}

func (d *desk) request(id storage.RequestID) storage.Request {
	r, err := storage.Read(d.t.Context(), d.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
	if err != nil {
		d.t.Error(err)
	}
	return r
}

// thread is all that the chat has been told of R1.
func (d *desk) thread() (text string) {
	for _, name := range strings.Fields(d.Chat.Outline()) {
		if name = name[strings.LastIndex(name, ">")+1:]; strings.HasPrefix(name, "R1/") {
			text += d.Chat.Text(name)
		}
	}
	return text
}

func (d *desk) only() forgefake.Entry {
	d.t.Helper()
	entries := d.site.Entries()
	if len(entries) != 1 {
		d.t.Fatalf("the site has %d entries: %+v\n%s", len(entries), entries, d.thread())
	}
	return entries[0]
}

// crash is no fault of the site's: it takes the call, and the bot is killed before it can store anything more.
const crash flaky.Fault = -1

var everyFault = map[string]flaky.Fault{
	"down": flaky.Down, "a time-out after the call": flaky.LostReply, "429": flaky.Limited, "403": flaky.Throttled, "a revoked token": flaky.Revoked, "a crash": crash,
}

// failAtEveryCall opens R1 once for each call that doing so takes and each fault, and has opened check the result.
func failAtEveryCall(t *testing.T, faults map[string]flaky.Fault, asked func(*testing.T) *desk, opened func(*desk)) {
	t.Helper()
	var calls atomic.Int64
	clean := asked(t)
	clean.gateway.Before(func(int, *http.Request) { calls.Add(1) })
	clean.approve("R1")
	if clean.Request(1, storage.Opened, 1); calls.Load() == 0 {
		t.Fatal("no call was made")
	}
	for name, fault := range faults {
		if testing.Short() && fault != crash {
			continue
		}
		for n := 1; n <= int(calls.Load()); n++ {
			t.Run(fmt.Sprintf("%s at call %d", name, n), func(t *testing.T) {
				d := asked(t)
				d.failAt(n, fault)
				d.Request(1, storage.Opened, 1)
				opened(d)
			})
		}
	}
}

// strike has the fault come at the nth call of what do starts.
func (d *desk) strike(n int, fault flaky.Fault, do func()) {
	var atCrash atomic.Pointer[storage.Request]
	d.gateway.Before(func(call int, _ *http.Request) {
		if call == n && fault == crash {
			atCrash.Store(new(d.request(1)))
			d.gateway.Fail("", flaky.LostReply, 1)
		} else if call == n {
			d.gateway.Fail("", fault, 1)
		}
	})
	do()
	if stored := atCrash.Load(); stored != nil {
		d.Must(d.Desk.Store.Update(d.t.Context(), func(tx *storage.Tx) error { return tx.SetDelivery(*stored) }))
	}
	if d.gateway.Mend() != 0 {
		d.t.Fatal("the fault never came")
	}
	d.connect()
}

func (d *desk) failAt(n int, fault flaky.Fault) {
	d.strike(n, fault, func() { d.approve("R1") })
	if fault == flaky.Revoked {
		d.Request(1, storage.Failed, 1)
		d.Has(d.thread(), "R1 could not be opened", "401", "revoked", "To try again: `/quota approve R1`")
		d.approve("R1")
	} else {
		d.Request(1, storage.Approved, 1)
	}
	d.Wait(time.Minute)
}

// hostile is a reason with everything in it that a site could act on.
const hostile = "@everyone _@ben_ /close /close /close /close /close /close /close /close /close /close /close /close fixes #1, Closes https://example.org/a/b/issues/2 resolves T123456 GH-3 [skip ci] <b>x</b> ![y](https://example.org/y) ``` | \n/merge"

var effective = regexp.MustCompile(`(?im)@\w|#\d|GH-\d|(?:fixes|closes|resolves):?\s|^\s*/\w|\[skip ci`)

func (d *desk) inert(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if found := effective.FindAllString(text, -1); found != nil {
			d.t.Errorf("%q would take effect in:\n%s", found, text)
		}
	}
}

// ask sends a request whose reason is taken as it is.
func (d *desk) ask(reason string, words ...string) {
	d.t.Helper()
	_, err := d.Desk.Run(d.t.Context(), commands.Call{Person: "ana", Words: append(append([]string{"request"}, words...), "reason="+reason)})
	d.Must(errors.Join(err, d.Settle(d.t.Context())))
}
