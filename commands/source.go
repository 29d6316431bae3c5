package commands

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

// Reader gives a platform's present state.
type Reader interface {
	Read(context.Context) (*snapshot.Snapshot, error)
}

// Source is one cluster or one set of pools, and the people who look after it.
type Source struct {
	Name      storage.SourceName
	Reader    Reader
	Live      *Live         // of a running cluster or HTCondor pool
	Services  *Services     // of a running deployment or project
	Home      quota.Scope   // settles a name that several scopes have
	LookBack  time.Duration // how much history an answer goes by; 0 is a week
	Alerts    []storage.Destination
	Routes    []Route
	Reviewers []storage.Person
	// Owners says who may request or mute for a scope, besides the reviewers. With none at all, anyone may request,
	// and whoever is listed may mute.
	Owners  []Owners
	Files   []File
	Tracker storage.OutletName

	Tuning condor.Tuning

	Limits   quota.CloudLimits
	Projects map[string]quota.Scope // by provider id
	Reserve  quota.Share
	Near     quota.Share   // how full a quota is warned of; 0 is the default
	Auditing cron.Schedule // nil is never

	gone bool // it has left the configuration, and stands in for the source of an older request
}

// Owners are the people of the scopes that match a pattern.
type Owners struct {
	Scope  string // * stands for any text without a slash; alone, for every scope
	People []storage.Person
}

func matches(pattern string, scope quota.Scope) bool {
	matched, _ := path.Match(pattern, string(scope)) // a pattern that cannot be read allows nothing
	return matched || pattern == "*"
}

// Source finds a source by its name.
func (d *Desk) Source(name storage.SourceName) (Source, error) {
	var names []storage.SourceName
	for _, s := range d.Sources {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	known := input.Strings(names)
	return Source{}, fmt.Errorf("there is no source %q; %s", name, input.Hint(string(name), known, "the configuration has "+strings.Join(known, ", ")))
}

// platform is a source's present state, behind what commands need of every kind of source.
type platform interface {
	find(name string) []subject
	namesFor(viewer) []string // that find knows, for "did you mean"
	status(viewer) notify.Message
	// current returns the value that the platform now has for a change's limit.
	current(quota.Change) (quota.Amount, bool)
	// showsRunning reports whether that value is the running system's, or a dump's of it.
	showsRunning(quota.Change) bool
	savedAt() time.Time // zero unless it is read from a dump of a known age
	hasScopeOf(quota.Change) bool
	// defeats finds a change of one revision that keeps another from having its effect.
	defeats(rev, other storage.Revision) (quota.Change, bool)
	editor
	// topic narrows an event's topic to a scope, and to a resource in the platform's own terms.
	topic(subject string, f quota.Finding) (quota.Scope, quota.Resource)
	assess(storage.Incident) assessment
	sample() (quota.Sample, bool)
	uses() []Use
}

// assessment explains an incident, and names the subject and settings of a request that would help, if any.
type assessment struct {
	analysis, sums notify.Message
	ofJob          bool // the analysis is a diagnosis
	about          subject
	settings       settings
}

// subject is something that a command can name: a job, a namespace, a pool or a cloud quota.
type subject interface {
	name() string // that finds it, and only it, within its source
	scope() quota.Scope
	exists() bool   // false if only traces of it are left
	keys() []string // of the settings that it takes, the most usual first
	why(v viewer, details bool) (Reply, error)
	status(viewer) notify.Message
	suggest(viewer, settings) (notify.Message, error)
	propose(settings) (offer, error)
	// sets reports whether a setting's value is the very one that a change gets.
	sets(key string, change quota.Change) bool
	// afterwards says what is left to do once a request is live.
	afterwards(settings) notify.Message
}

// offer is what a request would change, and why.
type offer struct {
	changes []quota.Change
	advice  func(viewer) notify.Message
	// settings give the same changes again, whatever has become of the sums since.
	settings settings
	ofOthers []othersSetting
}

// othersSetting is a setting that an offer changes, and whose name tells of another tenant.
type othersSetting struct {
	name   string
	tenant quota.Scope
}

// memory is what the database adds to a snapshot.
type memory struct {
	history   quota.History
	limits    []storage.StatedLimit
	incidents []storage.Incident
	stateless bool // there is no database, so a request is only ever a draft
}

// open reads a source, with all that is remembered of it or, for speed, without its history.
func (d *Desk) open(ctx context.Context, s Source, withHistory bool) (platform, error) {
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return nil, err
	}
	return d.platformOf(ctx, s, snap, withHistory)
}

func (d *Desk) platformOf(ctx context.Context, s Source, snap *snapshot.Snapshot, withHistory bool) (_ platform, err error) {
	m := memory{stateless: d.Store == nil}
	if d.Store != nil && withHistory {
		if m.history, err = d.Store.History(ctx, s.Name, s.lookBack()); err != nil {
			return nil, err
		}
	}
	if snap.Cluster != nil {
		return cluster{snap.Cluster, s, m.history, d.endings(ctx, s)}, nil
	} else if snap.Condor != nil {
		return condorPool{Pool: snap.Condor, source: s, history: m.history}, nil
	}
	if d.Store != nil {
		if err := d.Store.View(ctx, func(tx *storage.Tx) error {
			var errs [2]error
			m.limits, errs[0] = tx.StatedLimits(s.Name)
			m.incidents, errs[1] = tx.OpenIncidents()
			return errors.Join(errs[:]...)
		}); err != nil {
			return nil, err
		}
	}
	return newPools(snap, s, m)
}

// Check reads every source, and reports what is wrong with any.
func (d *Desk) Check(ctx context.Context) error {
	return d.eachSource(func(s Source) error {
		_, err := d.open(ctx, s, false)
		return err
	})
}
