//go:build live

package monitor

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// startPrometheus has it scrape a target and load our rules. It does not start if one of those is invalid.
func startPrometheus(t *testing.T, target string) (address string) {
	t.Helper()
	dir := t.TempDir()
	rules, err := filepath.Abs(alertsFile)
	if err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf(`{global: {scrape_interval: 500ms, evaluation_interval: 500ms}, rule_files: [%q],
  scrape_configs: [{job_name: quotabot, static_configs: [{targets: [%q]}]}]}`, rules, target)
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address = listener.Addr().String()
	if err := listener.Close(); err != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), "prometheus", "--log.level=warn", "--web.listen-address="+address) //nolint:gosec // our own address
	server.Dir = dir
	server.Stderr = t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context has killed it
	return address
}

// askPrometheus counts the series of a query's result.
func askPrometheus(t *testing.T, address, expr string) (int, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/api/v1/query?query="+url.QueryEscape(expr), nil)
	if err != nil {
		return 0, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	var answer struct {
		Status, Error string
		Data          struct{ Result []json.RawMessage }
	}
	if err := json.NewDecoder(reply.Body).Decode(&answer); err != nil {
		return 0, err
	}
	if answer.Status != "success" {
		return 0, fmt.Errorf("it answers %s", answer.Error)
	}
	return len(answer.Data.Result), nil
}

func TestARealPrometheusTakesTheAlertsAndFillsTheDashboard(t *testing.T) {
	bot := httptest.NewServer(busyMonitor(t).Metrics())
	defer bot.Close()
	address := startPrometheus(t, bot.Listener.Addr().String())

	// The rig's chat is down, so this alert is due. A rate needs two scrapes.
	const ready = `ALERTS{alertname="QuotabotDeliveryFails"} and on () rate(quotabot_events_total[1m])`
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Millisecond) {
		series, err := askPrometheus(t, address, ready)
		if series > 0 {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("the alert has not come: %v", err)
		}
	}
	variables := strings.NewReplacer("$source", ".*", "$scope", ".*", "$__rate_interval", "1m")
	for _, q := range panelQueries(t) {
		if series, err := askPrometheus(t, address, variables.Replace(q.expr)); series == 0 {
			t.Errorf("the panel %q shows nothing (%v): %s", q.title, err, q.expr)
		}
	}
	for _, q := range alertQueries(t) {
		series, err := askPrometheus(t, address, q.expr)
		due := q.title == "QuotabotDeliveryFails" || q.title == "QuotaNearItsLimit"
		if err != nil || series > 0 != due {
			t.Errorf("%s holds for %d series (%v); it should hold: %t", q.title, series, err, due)
		}
	}
}
