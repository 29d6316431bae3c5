package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
)

// server is "quotabot serve", running within the test or as a process.
type server struct {
	t     *testing.T
	url   string
	typed io.Writer
	stop  func()
	kill  func() // only for a process
	pid   int    // likewise

	mu      sync.Mutex // guards printed
	printed bytes.Buffer
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.printed.Write(p)
}

// await returns all that has been printed, once that matches.
func (s *server) await(pattern string) (printed string) {
	s.t.Helper()
	eventually(s.t, func() (bool, string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		printed = s.printed.String()
		return regexp.MustCompile(pattern).MatchString(printed), fmt.Sprintf("%q was never printed:\n%s", pattern, printed)
	})
	return printed
}

// eventually waits for something to hold, or ends the test with what it last said.
func eventually(t *testing.T, holds func() (bool, string)) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if done, complaint := holds(); done {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(complaint)
		}
	}
}

func serve(t *testing.T, config string) *server {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	in, typed := io.Pipe()
	s, exit := &server{t: t, typed: typed}, make(chan int, 1)
	go func() { exit <- run(ctx, []string{"serve", "--config", config}, streams{in, s, s}) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		if code := <-exit; code != 0 || typed.Close() != nil {
			t.Errorf("exit %d:\n%s", code, s.await(""))
		}
	})
	return s.listening()
}

// spawn runs a built program instead.
func spawn(t *testing.T, binary, config string) *server {
	t.Helper()
	s := &server{t: t}
	process := exec.CommandContext(context.WithoutCancel(t.Context()), binary, "serve", "--config", config) //nolint:gosec // the suite's own build
	process.Stdout, process.Stderr = s, s
	must(t, process.Start())
	s.pid = process.Process.Pid
	var once sync.Once
	end := func(signal os.Signal) {
		once.Do(func() {
			if err := errors.Join(process.Process.Signal(signal), process.Wait()); err != nil && signal != os.Kill {
				t.Errorf("%v:\n%s", err, s.await(""))
			}
		})
	}
	s.stop, s.kill = func() { end(syscall.SIGTERM) }, func() { end(os.Kill) }
	return s.listening()
}

func (s *server) listening() *server {
	s.t.Helper()
	s.t.Cleanup(func() {
		if s.stop(); s.t.Failed() {
			s.t.Log("serve printed:\n" + s.await(""))
		}
	})
	const address = `http://127\.0\.0\.1:\d+/v1/events`
	s.url = regexp.MustCompile(address).FindString(s.await(address))
	return s
}

func (s *server) post(reports []platform.Report) string {
	s.t.Helper()
	body, err := json.Marshal(reports)
	must(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.url, bytes.NewReader(body))
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+os.Getenv("EVENTS_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if must(s.t, err); response.StatusCode != http.StatusAccepted {
		s.t.Fatalf("%s: %s", response.Status, reply)
	}
	return string(reply)
}

// configure writes a configuration in which whoever runs the test is the reviewer ben.
func configure(t *testing.T, dir, sources string) string {
	t.Helper()
	me, err := user.Current()
	must(t, err)
	path := filepath.Join(dir, "serve.yaml")
	must(t, os.WriteFile(path, []byte("listen: 127.0.0.1:0\nevents_token: ${EVENTS_TOKEN}\npeople: {ben: {system: '"+me.Username+"'}}\nsources:\n"+sources), 0o600))
	return path
}

const stormText = "Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region us-west1."

func refusals(first, count int) []platform.Report {
	return demo.Errors("ml/cpu-32", "N2_CPUS", 256, first, count)
}

func TestFromEventToPatchAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	must(t, demo.Write(dir))
	config := configure(t, dir, "- {name: ci, from: ci, reviewers: [ben], alerts: ['slack:C01OPS']}\n")

	s := serve(t, config)
	for batch := range 10 {
		s.post(refusals(100*batch, 100))
	}
	s.await(`R1 is waiting for review: lower`)
	if printed := s.await(`\(1,000 errors`); strings.Count(printed, "[new]") != 1 {
		t.Errorf("there is more than one message:\n%s", printed)
	}
	s.stop()

	// No server need be running for an approval.
	if reply := quotabot(t, "", "approve", "R1", "--config", config); !strings.Contains(reply, filepath.Join(dir, "patches", "R1.patch")) {
		t.Errorf("got %s", reply)
	}

	s = serve(t, config)
	if reply := s.post(refusals(990, 20)); !strings.Contains(reply, `"accepted":10,"repeated":10`) {
		t.Errorf("got %s", reply)
	}
	s.await(`\[in the thread of I1\] R1 is approved and written`)
	s.await(`\[edited\] I1 .*\(1,010 errors`)
	_, err := io.WriteString(s.typed, "/quota mute I1 2h\n")
	must(t, err)
	if printed := s.await(`ben muted this`); strings.Contains(printed, "[new]") || strings.Contains(printed, os.Getenv("EVENTS_TOKEN")) {
		t.Errorf("got:\n%s", printed)
	}
}
