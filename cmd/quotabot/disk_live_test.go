//go:build live && linux

package main

import (
	"encoding/json"
	"net/http"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of the process's files stands in for the disk: past it, a write fails part-way.
func TestADiskThatFillsGivesNoFalseYes(t *testing.T) {
	s := newScene(t, os.Getenv("QUOTABOT_BINARY"), "", newSlack(t, false)).start()
	room := func(bytes uint64) {
		must(t, unix.Prlimit(s.pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	room(2 << 20)
	stored := 0
	for status := http.StatusAccepted; status == http.StatusAccepted; {
		body, err := json.Marshal(refusals(stored, 100))
		must(t, err)
		switch status, _ = s.call(http.MethodPost, "/v1/events", os.Getenv("EVENTS_TOKEN"), string(body)); {
		case status == http.StatusAccepted && stored < 100_000:
			stored += 100
		case status != http.StatusServiceUnavailable || stored == 0:
			t.Fatalf("%d after %d events", status, stored)
		}
	}
	room(1)
	eventually(t, func() (bool, string) {
		status, _ := s.call(http.MethodGet, "/readyz", "", "")
		return status == http.StatusServiceUnavailable, "it says that it is ready"
	})
	s.equal("events", s.events(), stored)

	room(unix.RLIM_INFINITY)
	s.post(refusals(stored, 100))
	s.equal("errors", s.count("(SELECT sum(errors) AS n FROM incident_lines) WHERE n = "+strconv.Itoa(stored+100)), 1)
	s.equal("events", s.events(), stored+100)
	s.ask("ana", help, "why big-job", "no worker has")
}
