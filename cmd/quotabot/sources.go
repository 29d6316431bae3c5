package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

var plainName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// sources checks what the configuration's shape cannot, and turns it into the desk's terms.
func (c config) sources() ([]commands.Source, error) {
	if len(c.Sources) == 0 {
		return nil, fmt.Errorf("%s: it has no sources; add one, with a name and a from", c.file)
	}
	var sources []commands.Source
	for i, sc := range c.Sources {
		s, err := c.source(sc)
		if slices.ContainsFunc(sources, func(o commands.Source) bool { return o.Name == sc.Name }) {
			err = errors.New("another source has the same name; rename one")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: source %s: %w", c.file, cmp.Or(string(sc.Name), strconv.Itoa(i+1)), err)
		}
		sources = append(sources, s)
	}
	return sources, nil
}

func (c config) source(sc sourceConfig) (commands.Source, error) {
	s := commands.Source{
		Name: sc.Name, Reader: &snapshot.Reader{Path: c.path(sc.From), Environment: sc.Environment},
		Reviewers: sc.Reviewers, Tracker: sc.Tracker, Projects: sc.Projects, Reserve: quota.DefaultReserve,
	}
	ofCloud := sc.Taskcluster != nil || sc.Google != nil || len(sc.Limits) > 0
	switch {
	case !plainName.MatchString(string(sc.Name)) || sc.From == "" && sc.Kubernetes == nil && sc.HTCondor == nil && !ofCloud:
		return s, errors.New(`it needs a name of letters, digits, dots and dashes, and either in from the path of a dump or a folder, or one of "kubernetes: {}", "htcondor: {}", "taskcluster: {root_url: URL}" and "google: {projects: [ID]}"`)
	case sc.Kubernetes != nil && (sc.From != "" || sc.Taskcluster != nil || sc.Google != nil):
		return s, errors.New("kubernetes goes with none of from, taskcluster and google; make them two sources")
	case sc.From != "" && sc.Taskcluster != nil:
		return s, errors.New("the pools come either from taskcluster or from files; for patches to a running deployment's file, name that under files")
	case strings.Contains(sc.From, "://"):
		return s, errors.New("from takes a path; for a running Taskcluster, write taskcluster: {root_url: URL}")
	case sc.From == "":
		s.Reader = noPools()
	}
	if err := cmp.Or(c.connectCloud(sc, &s), c.connectCondor(sc, &s)); err != nil {
		return s, err
	}
	if s.LookBack = time.Duration(sc.LookBack); s.LookBack > storage.KeepHistory {
		return s, errors.New("history is kept for 30 days, so look_back must be 30d or less")
	}
	if sc.Kubernetes != nil {
		if err := c.connect(*sc.Kubernetes, &s); err != nil {
			return s, fmt.Errorf("kubernetes: %w", err)
		}
	}
	if _, known := c.Trackers[sc.Tracker]; !known && sc.Tracker != "" {
		return s, unknownOutlet("trackers", sc.Tracker, c.Trackers)
	}
	if percent := sc.ReservePercent; percent != nil {
		if s.Reserve = quota.Share(*percent) * quota.Percent; *percent < 0 || *percent >= 100 {
			return s, errors.New("reserve_percent must be from 0 to 99")
		}
	}
	people := slices.Clone(sc.Reviewers)
	for _, scope := range slices.Sorted(maps.Keys(sc.Owners)) {
		s.Owners, people = append(s.Owners, commands.Owners{Scope: scope, People: sc.Owners[scope]}), append(people, sc.Owners[scope]...)
		if err := checkPattern(scope); err != nil {
			return s, err
		}
	}
	for _, p := range people {
		if _, listed := c.People[p]; !listed {
			return s, fmt.Errorf("%q is not under people; %s", p, input.Hint(string(p), input.Strings(slices.Collect(maps.Keys(c.People))), "add them there"))
		}
	}
	for _, f := range sc.Files {
		file := commands.File{Scope: cmp.Or(f.Scope, "*"), Path: path.Clean(filepath.ToSlash(f.Path)), Values: f.Values}
		if !filepath.IsLocal(f.Path) {
			return s, fmt.Errorf("files: the path %q must name a file within its repository; put the folder in repository", f.Path)
		} else if err := checkPattern(file.Scope); err != nil {
			return s, err
		} else if err := c.place(sc, f, &file); err != nil {
			return s, fmt.Errorf("files: %w", err)
		}
		s.Files = append(s.Files, file)
	}
	for _, route := range sc.Routes {
		if route.Scope == "" || len(route.Alerts) == 0 {
			return s, errors.New(`each of routes needs a scope and alerts, as in {scope: "team-*", alerts: ["slack:C01TEAM"]}`)
		}
		alerts, err := c.destinations(route.Alerts)
		if err = cmp.Or(checkPattern(route.Scope), err); err != nil {
			return s, fmt.Errorf("routes: %w", err)
		}
		s.Routes = append(s.Routes, commands.Route{Scope: route.Scope, Alerts: alerts})
	}
	var err error
	if s.Alerts, err = c.destinations(sc.Alerts); err == nil {
		s.Limits, err = limitsOf(sc.Limits)
	}
	return s, err
}

func checkPattern(scope string) error {
	if _, err := path.Match(scope, ""); err != nil {
		return fmt.Errorf("%q is no pattern of scopes; write a name, with * for any text", scope)
	}
	return nil
}

func limitsOf(configs []limitConfig) (quota.CloudLimits, error) {
	var limits quota.CloudLimits
	for _, l := range configs {
		metric, err := gce.ParseMetric(l.Metric)
		switch {
		case err != nil:
			return nil, fmt.Errorf("limits: %w", err)
		case l.Value == nil || *l.Value < 0 || *l.Value >= quota.MaxAmount || l.UsedOutside < 0 || l.UsedOutside >= quota.MaxAmount:
			return nil, fmt.Errorf("limits: %s needs a value of 0 or more", metric)
		case gce.IsZone(l.Region):
			return nil, fmt.Errorf("limits: %s is a zone; write its region, %s", l.Region, l.Region[:strings.LastIndex(string(l.Region), "-")])
		}
		limit := inEachRegion(quota.CloudLimit{Project: l.Project, Region: l.Region, Metric: metric, Value: *l.Value, Outside: l.UsedOutside, Fixed: l.Fixed})
		before := len(limits)
		if limits = limits.Set(limit); len(limits) == before {
			return nil, fmt.Errorf("limits: %s is given twice for one project and region; keep one", metric)
		}
	}
	return limits, nil
}
