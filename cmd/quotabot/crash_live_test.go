//go:build live

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/slackfake"
	"github.com/quotabot/quotabot/storage"
)

// crashing is a scene in which each of many teams has a request, and the program is killed again and again.
type crashing struct {
	*scene
	slack *slackChat
	site  *forgefake.Server
	// fuse counts down the forge's calls; the program is killed once the last has had its effect, and before the reply.
	fuse   atomic.Int64
	victim atomic.Pointer[server]

	batches int      // of events, that were acknowledged
	asked   []string // the commands that were, by their ids in the chat
}

const teams, batchSize = 120, 50

func newCrashing(t *testing.T) *crashing {
	c := &crashing{slack: newSlack(t, false), site: forgefake.New()}
	forge := httptest.NewServer(&flaky.Gateway{Next: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.fuse.Add(-1) != 0 {
			c.site.ServeHTTP(w, r)
			return
		}
		c.site.ServeHTTP(httptest.NewRecorder(), r)
		c.victim.Load().kill()
	})})
	t.Cleanup(forge.Close)
	c.scene = newScene(t, os.Getenv("QUOTABOT_BINARY"), fmt.Sprintf("forges: {hub: {kind: github, url: %q, token: %s}}", forge.URL, forgefake.Token), c.slack)
	c.reconfigure("files: [", fmt.Sprintf(`files: [{scope: "t-*", forge: hub, repository: %s, path: "{scope}.yaml"}, `, forgefake.Repository))
	d := kubedump.New(time.Now())
	for i := range teams {
		name := fmt.Sprint("t-", i+1)
		d.Quota(name, "all", "pods=10")
		c.site.Push(forgefake.Main, name+".yaml", podQuota(name, 10))
	}
	c.write("cluster.json", string(d.JSON()))
	return c
}

// storm sends batches until one is not acknowledged. That one is the first of the next storm.
func (c *crashing) storm(url string) {
	for {
		body, _ := json.Marshal(refusals(c.batches*batchSize, batchSize))
		request, _ := http.NewRequestWithContext(c.t.Context(), http.MethodPost, url, bytes.NewReader(body))
		request.Header.Set("Authorization", "Bearer "+os.Getenv("EVENTS_TOKEN"))
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusAccepted {
			return
		}
		c.batches++
		time.Sleep(5 * time.Millisecond)
	}
}

// tell reports whether a command was acknowledged. It is not sent again.
func (c *crashing) tell(person, text string) bool {
	p, id := c.slack.Said(slackfake.Event{User: c.id(person), Channel: channel(help), Text: "<@" + slackfake.Bot + "> " + text})
	_, err := c.slack.Deliver(p)
	if err == nil {
		c.asked = append(c.asked, id)
	}
	return err == nil
}

func (c *crashing) answeredOnce() {
	answers := c.read(help)
	for _, id := range c.asked {
		c.equal("answers to "+id, len(slices.DeleteFunc(slices.Clone(answers), func(m seen) bool { return m.Thread != id })), 1)
	}
}

// freeTheRoom ends a dead program's lease and its claim on the room, as half a minute would. Until then no approval is
// read, so no kill could meet the forge.
func (c *crashing) freeTheRoom() {
	db, err := storage.OpenSQLite(c.database)
	must(c.t, err)
	_, err = db.ExecContext(c.t.Context(), `UPDATE leases SET until_at = 0; UPDATE work SET claimed_until = 0, sweep_after = 0 WHERE kind = 'conversation'`)
	must(c.t, errors.Join(err, db.Close()))
}

func (c *crashing) pulls(team int) int {
	return len(slices.DeleteFunc(c.site.Entries(), func(e forgefake.Entry) bool { return !strings.HasSuffix(e.Title, fmt.Sprint(" t-", team)) }))
}

func TestKilledAHundredTimes(t *testing.T) {
	const kills = 100
	c, random := newCrashing(t), rand.New(rand.NewPCG(1, 8)) //nolint:gosec // seeded
	c.start()
	for i := range teams {
		c.ask("ana", help, fmt.Sprintf("request t-%d pods=20", i+1), fmt.Sprintf("R%d ", i+1))
	}
	c.settle()
	c.stop()
	approved, inForge := map[int]bool{}, 0
	for round := range kills {
		// Every other kill is at a call to the forge, and the rest come by the clock.
		atForge := round%2 == 0
		if atForge {
			c.freeTheRoom()
		}
		c.victim.Store(c.start().server)
		delay := time.Duration(random.IntN(300)) * time.Millisecond
		if atForge {
			c.fuse.Store(1 + random.Int64N(9))
			delay = 2 * time.Second
		}
		var work sync.WaitGroup
		timer := time.AfterFunc(delay, c.kill)
		work.Go(func() { c.storm(c.url) })
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		approved[round+1] = c.tell("ben", fmt.Sprintf("approve R%d", round+1))
		c.tell("ana", fmt.Sprintf("approve R%d", kills+1+round%(teams-kills))) // which she may not
		if work.Wait(); timer.Stop() {
			inForge++
		}
		c.kill()
		c.fuse.Store(0) // or it would cut off a reply to the next program, and kill this one
	}
	restarted := time.Now()
	c.start().settle()
	resumed := time.Since(restarted)
	t.Logf("%d kills, %d of them within a forge's call; %d events and %d commands were acknowledged; all was done %v after the last start", kills, inForge, c.batches*batchSize, len(c.asked), resumed.Round(time.Second))
	if resumed > time.Minute || inForge < kills/4 {
		t.Error("work took over a minute to resume, or too few kills met the forge")
	}

	c.post(refusals(c.batches*batchSize, batchSize)) // it may have been stored without a reply
	c.equal("events", c.events(), (c.batches+1)*batchSize)
	c.equal("incidents that count each once", c.count(fmt.Sprintf("(SELECT sum(errors) AS n FROM incident_lines) WHERE n = %d", (c.batches+1)*batchSize)), 1)
	c.equal("messages of the incident", len(c.matching(ops, "I1 in ")), 1)
	c.answeredOnce()
	db, err := storage.Open(t.Context(), storage.Options{Path: c.database})
	must(t, err)
	defer db.Close()
	for i := 1; i <= teams; i++ {
		r, err := storage.Read(t.Context(), db, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(storage.RequestID(i)) })
		must(t, err)
		// An approval may have been stored although its acknowledgement was lost.
		if opened := r.State == storage.Opened; opened && i > kills || !opened && (approved[i] || r.State != storage.Proposed) || c.pulls(i) != map[bool]int{true: 1}[opened] {
			t.Errorf("R%d is %s with %d pull requests; its approval was acknowledged: %t; its steps: %+v", i, r.State, c.pulls(i), approved[i], r.Steps)
		}
	}
}

// events counts those that are stored.
func (s *scene) events() int {
	s.t.Helper()
	n, err := strconv.Atoi(s.query("SELECT coalesce(sum(size), 0) FROM event_batches"))
	must(s.t, err)
	return n
}
