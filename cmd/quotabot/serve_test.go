package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
)

// server is "quotabot serve", running within the test.
type server struct {
	t     *testing.T
	url   string
	typed io.Writer
	stop  func()

	mu      sync.Mutex // guards printed
	printed bytes.Buffer
}

func (s *server) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.printed.Write(p)
}

// await returns all that has been printed, once that matches.
func (s *server) await(pattern string) string {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		s.mu.Lock()
		printed := s.printed.String()
		s.mu.Unlock()
		if regexp.MustCompile(pattern).MatchString(printed) {
			return printed
		} else if time.Now().After(deadline) {
			s.t.Fatalf("%q was never printed:\n%s", pattern, printed)
		}
	}
}

func serve(t *testing.T, config string) *server {
	t.Helper()
	t.Setenv("EVENTS_TOKEN", "example: #token")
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
	t.Cleanup(s.stop)
	const address = `http://127\.0\.0\.1:\d+/v1/events`
	s.url = regexp.MustCompile(address).FindString(s.await(address))
	return s
}

func (s *server) post(reports []commands.Report) string {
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

func TestFromEventToPatchAcrossARestart(t *testing.T) {
	dir := t.TempDir()
	must(t, demo.Write(dir))
	config := configure(t, dir, "- {name: ci, from: ci, reviewers: [ben], alerts: ['slack:C01OPS']}\n")
	errors := func(first, count int) []commands.Report {
		return demo.Errors("ml/cpu-32", "N2_CPUS", 256, first, count)
	}

	s := serve(t, config)
	for batch := range 10 {
		s.post(errors(100*batch, 100))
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
	if reply := s.post(errors(990, 20)); !strings.Contains(reply, `"accepted":10,"repeated":10`) {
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
