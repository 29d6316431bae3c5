package monitor

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/rig"
)

const (
	dashboardFile = "../../docs/grafana-dashboard.json"
	alertsFile    = "../../docs/prometheus-alerts.yaml"
)

// query is an expression, and the texts that name the labels of its result.
type query struct{ title, expr, texts string }

func readInto[T any](t *testing.T, path string, parse func([]byte, *T) error) (parsed T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err = errors.Join(err, parse(text, &parsed)); err != nil {
		t.Fatal(err)
	}
	return parsed
}

type dashboard struct {
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
}

func readDashboard(t *testing.T) dashboard {
	t.Helper()
	return readInto(t, dashboardFile, func(text []byte, d *dashboard) error { return json.Unmarshal(text, d) })
}

func panelQueries(t *testing.T) (queries []query) {
	t.Helper()
	for _, panel := range readDashboard(t).Panels {
		for _, target := range panel.Targets {
			queries = append(queries, query{panel.Title, target.Expr, target.LegendFormat})
		}
	}
	return queries
}

func alertQueries(t *testing.T) (queries []query) {
	t.Helper()
	type file struct {
		Groups []struct {
			Rules []struct {
				Alert, Expr string
				Annotations struct{ Summary, Description string }
			}
		}
	}
	for _, group := range readInto(t, alertsFile, func(text []byte, f *file) error { return yaml.Unmarshal(text, f) }).Groups {
		for _, rule := range group.Rules {
			queries = append(queries, query{rule.Alert, rule.Expr, rule.Annotations.Summary + rule.Annotations.Description})
		}
	}
	return queries
}

// busyMonitor has something to count under every metric.
func busyMonitor(t *testing.T) *Monitor {
	t.Helper()
	r := rig.New(t)
	r.Chat.SetDown(true)
	_, err := r.Try("ana", "request team-example total=32Gi")
	r.Must(err)
	_, err = r.Ingest(t.Context(), []platform.Report{{ID: "1", Source: "cluster", Subject: "team-example/big-job",
		Text: `pods "a" is forbidden: exceeded quota: team-example, requested: limits.memory=12Gi, used: limits.memory=12Gi, limited: limits.memory=16Gi`}})
	r.Must(err)
	if r.Settle(t.Context()) == nil {
		t.Fatal("a chat that is down took the messages")
	}
	return New(Options{Desk: func() *commands.Desk { return r.Desk }, Log: slog.New(slog.DiscardHandler), NameScopes: true})
}

var (
	selector    = regexp.MustCompile(`\b(quotabot_\w+)(?:\{([^}]*)\})?`)
	matcher     = regexp.MustCompile(`(\w+)(=~|!~|!=|=)"([^"]*)"`)
	grouping    = regexp.MustCompile(`\b(?:by|without|on|ignoring) \(([^)]*)\)`)
	placeholder = regexp.MustCompile(`\{\{(\w+)\}\}|\$labels\.(\w+)|, (\w+)\)$`)
)

func TestTheDashboardAndTheAlertsUseWhatTheBotExports(t *testing.T) {
	families, err := busyMonitor(t).registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	exported := map[string][]string{}
	for _, family := range families {
		exported[family.GetName()] = []string{}
		for _, label := range family.GetMetric()[0].GetLabel() {
			exported[family.GetName()] = append(exported[family.GetName()], label.GetName())
		}
	}
	queries := slices.Concat(panelQueries(t), alertQueries(t))
	for _, variable := range readDashboard(t).Templating.List {
		if variable.Type == "query" {
			queries = append(queries, query{variable.Name, variable.Query, variable.Query})
		}
	}
	used := map[string]bool{}
	for _, q := range queries {
		var named []string
		for _, match := range grouping.FindAllStringSubmatch(q.expr, -1) {
			named = append(named, strings.Split(match[1], ", ")...)
		}
		for _, match := range placeholder.FindAllStringSubmatch(q.texts, -1) {
			named = append(named, strings.Join(match[1:], ""))
		}
		selectors := selector.FindAllStringSubmatch(q.expr, -1)
		if len(selectors) == 0 {
			t.Errorf("%s uses none of the bot's metrics: %s", q.title, q.expr)
		}
		for i, match := range selectors {
			metric := match[1]
			used[metric] = true
			var wanted []string
			for _, m := range matcher.FindAllStringSubmatch(match[2], -1) {
				wanted = append(wanted, m[1])
			}
			if i == 0 { // a later one may only stand in for it with a zero
				wanted = append(wanted, named...)
			}
			labels, exists := exported[metric]
			if !exists || slices.ContainsFunc(wanted, func(label string) bool { return !slices.Contains(labels, label) }) {
				t.Errorf("%s uses %s with %v; the bot exports it (%t) with %v", q.title, metric, wanted, exists, labels)
			}
		}
	}
	for metric := range exported {
		if strings.HasPrefix(metric, "quotabot_") && !used[metric] && metric != "quotabot_quota_headroom" {
			t.Errorf("neither the dashboard nor an alert shows %s", metric)
		}
	}
}
