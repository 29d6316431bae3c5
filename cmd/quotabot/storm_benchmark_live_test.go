//go:build live && linux

package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/slackfake"
)

// stormKind is how a storm's events differ from each other.
type stormKind struct {
	name       string
	orderedIDs bool
	ownTexts   bool
	target     float64 // our rate over Alertmanager's
}

var stormKinds = []stormKind{
	{name: "own texts, random ids", ownTexts: true, target: 0.5},
	{name: "own texts, ordered ids", ownTexts: true, orderedIDs: true, target: 0.7},
	{name: "one text, random ids", target: 0.8},
	{name: "one text, ordered ids", orderedIDs: true, target: 1},
}

func (k stormKind) event(run, number int64) (id, text string) {
	id = fmt.Sprintf("%d-%09d", run, number)
	if !k.orderedIDs {
		id = rand.Text()
	}
	if !k.ownTexts {
		return id, stormText
	}
	return id, fmt.Sprintf("Error: instance ci-worker-%012x (operation-%d-5f3a) failed: %s", number*7919, run+number, stormText)
}

// rate sends events in batches of 100 from four senders, and returns how many were taken in a second.
func rate(t *testing.T, url, shape string, events int, kind stormKind) float64 {
	const batch, senders = 100, 4
	var next atomic.Int64
	var work sync.WaitGroup
	start, run := time.Now(), time.Now().UnixNano()
	for range senders {
		work.Go(func() {
			for last := next.Add(batch); last <= int64(events); last = next.Add(batch) {
				body := []byte("[")
				for i := last - batch; i < last; i++ {
					id, text := kind.event(run, i)
					body = append(fmt.Appendf(body, shape, id, text), ',')
				}
				body[len(body)-1] = ']'
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, bytes.NewReader(body))
				request.Header = http.Header{"Authorization": {"Bearer " + os.Getenv("EVENTS_TOKEN")}, "Content-Type": {"application/json"}}
				response, err := http.DefaultClient.Do(request)
				if err != nil {
					t.Error(err)
					return
				}
				if reply, _ := io.ReadAll(response.Body); response.Body.Close() != nil || response.StatusCode/100 != 2 {
					t.Errorf("%s: %s", response.Status, reply)
					return
				}
			}
		})
	}
	work.Wait()
	return float64(events) / time.Since(start).Seconds()
}

func alertmanagersRate(t *testing.T, events int, kind stormKind) float64 {
	const address = "127.0.0.1:29093"
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config"), []byte("route: {receiver: none, group_by: [alertname]}\nreceivers: [{name: none}]\n"), 0o600))
	peer := exec.CommandContext(t.Context(), "prometheus-alertmanager", "--config.file=config", "--storage.path=data", "--web.listen-address="+address, "--cluster.listen-address=")
	peer.Dir = dir
	must(t, peer.Start())
	defer func() { _, _ = peer.Process.Kill(), peer.Wait() }()
	eventually(t, func() (bool, string) {
		response, err := http.Get("http://" + address + "/-/ready") //nolint:noctx // it answers at once
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK, "Alertmanager does not start"
	})
	return rate(t, "http://"+address+"/api/v2/alerts", `{"labels": {"alertname": "quota", "id": %q, "subject": "ml/cpu-32"}, "annotations": {"text": %q}}`, events, kind)
}

// stormed returns our rate, how long each command waited for its acknowledgement meanwhile, and the peak of memory in MB.
func stormed(t *testing.T, events int, kind stormKind) (perSecond float64, acks []time.Duration, memory float64) {
	slack := newSlack(t, false)
	s := newScene(t, os.Getenv("QUOTABOT_BINARY"), "", slack).start()
	defer s.stop()
	done := make(chan float64)
	go func() {
		done <- rate(t, s.url, `{"id": %q, "source": "ci", "subject": "ml/cpu-32", "text": %q}`, events, kind)
	}()
	for {
		select {
		case perSecond = <-done:
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
			must(t, err)
			kibibytes, _ := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1], 64)
			s.equal("events", s.events(), events)
			return perSecond, acks, kibibytes * 1024 / 1e6
		case <-time.After(50 * time.Millisecond):
			person := fmt.Sprint("example", len(acks)/100) // or they would be told to slow down
			p, _ := slack.Said(slackfake.Event{User: s.id(person), Channel: channel(help), Text: "<@" + slackfake.Bot + "> requests"})
			start := time.Now()
			slack.deliver(p)
			acks = append(acks, time.Since(start))
		}
	}
}

// It reports, and no figure fails it. It is no Benchmark only because a scene needs a T.
func TestBenchmarkOfAStorm(t *testing.T) {
	const events, rounds = 100_000, 3
	var memories []float64
	for _, kind := range stormKinds {
		var theirs, ours []float64
		var acks []time.Duration
		for range rounds {
			perSecond, waits, memory := stormed(t, events, kind)
			ours = append(ours, perSecond)
			acks = append(acks, waits...)
			memories = append(memories, memory)
			theirs = append(theirs, alertmanagersRate(t, events, kind))
		}
		t.Logf("%s: Alertmanager %.0f a second, quotabot %.0f; ratio %.2f (the target is %.1f); %s",
			kind.name, median(theirs), median(ours), median(ours)/median(theirs), kind.target, slowestAcks(acks))
	}
	perSecond, acks, memory := stormed(t, 10*events, stormKinds[0])
	t.Logf("memory: %.0f MB, and %.0f MB at ten times the events, which came at %.0f a second; %s", median(memories), memory, perSecond, slowestAcks(acks))
}

func slowestAcks(acks []time.Duration) string {
	slices.Sort(acks)
	slow := acks[len(acks)*99/100].Round(time.Millisecond)
	return fmt.Sprintf("99%% of %d commands were acknowledged within %v (the target is 100ms)", len(acks), slow)
}
