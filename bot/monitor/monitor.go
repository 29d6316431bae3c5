// Package monitor answers the probes and the scrapes of whoever runs the bot.
package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Monitor watches the desk of the moment.
type Monitor struct {
	desk               func() *commands.Desk
	log                *slog.Logger
	registry           *prometheus.Registry
	events             *prometheus.CounterVec
	reloaded, lookedUp prometheus.Gauge

	probing  sync.Mutex // guards the rest
	probedAt time.Time
	ledAt    time.Time // when a leader was last seen at work, or else the start
	unready  string    // why; empty while it is ready
}

// Options are what a Monitor needs.
type Options struct {
	Desk    func() *commands.Desk
	Version string
	Log     *slog.Logger
	// NameScopes adds the figures of each quota. They name tenants, so the caller must guard Metrics.
	NameScopes bool
}

// New has the figures of the process too.
func New(o Options) *Monitor {
	m := &Monitor{desk: o.Desk, log: o.Log, registry: prometheus.NewRegistry(), ledAt: time.Now()}
	m.events = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "quotabot_events_total",
		Help: "Events that were sent to this process, by what became of them.",
	}, []string{"result"})
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "quotabot_build_info",
		Help:        "Always 1.",
		ConstLabels: prometheus.Labels{"version": o.Version},
	})
	build.Set(1)
	m.reloaded = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "quotabot_config_ok",
		Help: "0 while the configuration's file is broken, so that an earlier one is in force.",
	})
	m.lookedUp = prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "quotabot_lookups_ok",
		Help: "0 while owners, user groups or channels cannot be looked up.",
	})
	m.NoteReload(true)
	m.NoteLookUps(true)
	m.CountEvents(0, 0, nil)
	m.events.WithLabelValues("unreadable")
	process := collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})
	m.registry.MustRegister(m.events, m.reloaded, m.lookedUp, build, latestState{o.Desk, o.NameScopes}, collectors.NewGoCollector(), process)
	return m
}

// NoteReload says whether the configuration's file is the one in force.
func (m *Monitor) NoteReload(ok bool) { setBool(m.reloaded, ok) }

// NoteLookUps says whether all of them work.
func (m *Monitor) NoteLookUps(ok bool) { setBool(m.lookedUp, ok) }

func setBool(g prometheus.Gauge, ok bool) {
	if ok {
		g.Set(1)
	} else {
		g.Set(0)
	}
}

// CountEvents notes a batch, and how much of it was new.
func (m *Monitor) CountEvents(sent, added int, failure error) {
	failed := 0
	if failure != nil {
		added = 0
		failed = sent
	}
	m.events.WithLabelValues("stored").Add(float64(added))
	m.events.WithLabelValues("repeated").Add(float64(sent - added - failed))
	m.events.WithLabelValues("failed").Add(float64(failed))
}

// CountUnreadable notes a message that was acknowledged although it holds no event.
func (m *Monitor) CountUnreadable() { m.events.WithLabelValues("unreadable").Inc() }

// Metrics leaves out what cannot be read, and still gives the rest.
func (m *Monitor) Metrics() http.Handler {
	const mostScrapes = 4
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(m.log.Handler(), slog.LevelWarn), MaxRequestsInFlight: mostScrapes,
	})
}

var (
	quotaLabels = []string{"source", "scope", "name", "resource"}

	sourceUp  = prometheus.NewDesc("quotabot_source_up", "1 if the source can be read, and the view of it is current.", []string{"source"}, nil)
	used      = prometheus.NewDesc("quotabot_quota_used", "A quota's use, in bytes, cores or its own unit.", quotaLabels, nil)
	limit     = prometheus.NewDesc("quotabot_quota_limit", "A quota's limit.", quotaLabels, nil)
	headroom  = prometheus.NewDesc("quotabot_quota_headroom", "The limit less the use; below 0 where that is overdrawn.", quotaLabels, nil)
	incidents = prometheus.NewDesc("quotabot_incidents_open", "Open incidents.", []string{"source", "cause"}, nil)
	requests  = prometheus.NewDesc("quotabot_requests", "Requests, by their present state.", []string{"source", "state"}, nil)
	backlog   = prometheus.NewDesc("quotabot_backlog", "Records whose latest change has not reached its chat, forge or tracker.", []string{"kind"}, nil)
	failing   = prometheus.NewDesc("quotabot_backlog_failing", "Those whose last try failed.", []string{"kind"}, nil)
	givenUp   = prometheus.NewDesc("quotabot_given_up_total", "Threads of messages that were given up unsent.", nil, nil)
)

// latestState reads the database and the sources at each scrape.
type latestState struct {
	desk       func() *commands.Desk
	nameScopes bool
}

func (latestState) Describe(chan<- *prometheus.Desc) {}

func (l latestState) Collect(out chan<- prometheus.Metric) {
	state{l.desk(), l.nameScopes}.collect(out)
}

// state is one scrape.
type state struct {
	desk       *commands.Desk
	nameScopes bool
}

func (s state) collect(out chan<- prometheus.Metric) {
	const patience = 5 * time.Second // half of Prometheus's
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	readings := make(chan []reading, 1)
	go func() { readings <- s.uses(ctx) }() // a busy database must not use up the sources' time
	f, err := storage.Read(ctx, s.desk.Store, (*storage.Tx).Figures)
	if err != nil {
		out <- prometheus.NewInvalidMetric(backlog, err)
	}
	for _, t := range f.Incidents {
		gauge(out, incidents, float64(t.Count), string(t.Source), t.Label)
	}
	for _, t := range f.Requests {
		gauge(out, requests, float64(t.Count), string(t.Source), t.Label)
	}
	for _, t := range f.Backlog {
		gauge(out, backlog, float64(t.Count), t.Label)
	}
	for _, t := range f.Failing {
		gauge(out, failing, float64(t.Count), t.Label)
	}
	if err == nil { // a zero would read as a reset
		out <- prometheus.MustNewConstMetric(givenUp, prometheus.CounterValue, float64(f.GivenUp))
	}
	for i, read := range <-readings {
		s.collectSource(out, string(s.desk.Sources[i].Name), read)
	}
}

func (s state) collectSource(out chan<- prometheus.Metric, name string, read reading) {
	up := 0.0
	if read.up {
		up = 1
	}
	gauge(out, sourceUp, up, name)
	if !s.nameScopes {
		return
	}
	for _, u := range read.uses {
		unit := 1.0
		if u.Resource.Unit() == quota.Millicores {
			unit = float64(quota.Core)
		}
		labels := []string{name, string(u.Scope), u.Name, string(u.Resource)}
		gauge(out, used, float64(u.Used)/unit, labels...)
		gauge(out, limit, float64(u.Limit)/unit, labels...)
		gauge(out, headroom, float64(u.Limit-u.Used)/unit, labels...)
	}
}

func gauge(out chan<- prometheus.Metric, desc *prometheus.Desc, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	out <- metric
}

type reading struct {
	source int
	uses   []quota.Gauge
	up     bool
}

// uses reads the sources side by side, and counts one that is late as down.
func (s state) uses(ctx context.Context) []reading {
	all := make([]reading, len(s.desk.Sources))
	done := make(chan reading, len(s.desk.Sources))
	for i, source := range s.desk.Sources {
		go func() {
			uses, err := s.desk.Uses(ctx, source)
			done <- reading{i, uses, err == nil}
		}()
	}
	for range all {
		select {
		case r := <-done:
			all[r.source] = r
		case <-ctx.Done():
		}
	}
	return all
}
