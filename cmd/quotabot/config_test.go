package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
)

// slipless has a slip put in the place of one of its lines.
const slipless = `events_token: example
log_format: text
remind: never
people:
  ana:
    slack: U01ANA
forges:
  hub:
    kind: github
    token: example
sources:
  - name: first
    from: .
  - name: ci
    from: .
    reviewers:
      - ana
    alerts:
      - terminal
    reserve_percent: 5
    limits:
      - {metric: CPUS, value: 1}
      - metric: N2_CPUS
        value: 1
    files:
      - path: pools.yml
        forge: hub
        repository: example/ci
`

func TestEachSlipIsToldWithItsLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, slip, says string }{
		{"events_token: example", "events_token: ' '", "is empty"},
		{"log_format: text", "log_format: xml", "text or json"},
		{"remind: never", "remind: daily", "no schedule"},
		{"remind: never", "remnd: never", "did you mean remind?"},
		{"remind: never", "listen: 8080", "an address and a port"},
		{"remind: never", "log_format: json", "line 2 too"},
		{"remind: never", "reviewers: [ana]", "belongs in an entry of sources"},
		{"remind: never", "database: postgresql+example://host/name", "starts with postgres://"},
		{"name: ci", "name: c i", "needs a name"},
		{"slack: U01ANA", "slack: ana", "Slack member's id"},
		{"kind: github", "kind: gihub", "did you mean github?"},
		{"name: ci", "name: first", "same name"},
		{"- ana", "- anna", "did you mean ana?"},
		{"- terminal", "- slack:#ops", "channel's id"},
		{"reserve_percent: 5", "reserve_percent: 100", "from 0 to 99"},
		{"metric: N2_CPUS", "metric: CPUS", "given twice"},
		{"  value: 1\n", "  value: -1\n", "0 or more"},
		{"forge: hub", "forge: hob", "did you mean hub?"},
		{"repository: example/ci", "repository: ci", "OWNER/NAME"},
	} {
		path, said := filepath.Join(t.TempDir(), "slip.yaml"), &bytes.Buffer{}
		must(t, os.WriteFile(path, []byte(strings.Replace(slipless, c.old, c.slip, 1)), 0o600))
		before, _, _ := strings.Cut(slipless, c.old)
		run(t.Context(), []string{"serve", "--config", path}, streams{strings.NewReader(""), said, said})
		if !hasAll(said.String(), []string{fmt.Sprintf("slip.yaml: line %d: ", 1+strings.Count(before, "\n")), c.says}) {
			t.Errorf("%s: %s", c.slip, said)
		}
	}
}

// It only decodes, as the rest would open the files that a configuration names.
func FuzzAConfigurationIsReadOrRefused(f *testing.F) {
	f.Add(slipless)
	f.Add(markedConfig)
	f.Add("people: {a: &a {slack: A}, b: {<<: [*a]}}\nsources: [{refresh: 1m, remedies: {drains_per_hour: 1.5}}]")
	f.Fuzz(func(t *testing.T, text string) {
		var c configuration
		err := config.Decode(&c.File, []byte(text), &c)
		if err == nil {
			err = c.check()
		}
		if err != nil && c.Locate(err).Error() == "" {
			t.Errorf("got %v", err)
		}
		_, _ = c.Remind.Parse()
		_, _ = c.people()
	})
}
