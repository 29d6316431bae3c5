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
		return nil, c.locate(at(errors.New("it has no sources; add one, with a name and a from"), "sources"))
	}
	var sources []commands.Source
	for i, sc := range c.Sources {
		s, err := c.source(i, sc)
		if slices.ContainsFunc(sources, func(o commands.Source) bool { return o.Name == sc.Name }) {
			err = at(errors.New("another source has the same name; rename one"), "name")
		}
		if err != nil {
			return nil, c.inSource(i, err)
		}
		sources = append(sources, s)
	}
	return sources, nil
}

func (c config) inSource(i int, err error) error {
	return c.locate(at(fmt.Errorf("source %s: %w", cmp.Or(string(c.Sources[i].Name), strconv.Itoa(i+1)), err), "sources", strconv.Itoa(i)))
}

func (c config) source(position int, sc sourceConfig) (commands.Source, error) {
	saved := savedSource{
		files: &snapshot.Reader{Path: c.path(sc.From), Environment: sc.Environment}, source: sc,
		locate: func(err error) error { return c.locate(at(err, "sources", strconv.Itoa(position))) },
	}
	s := commands.Source{
		Name: sc.Name, Reader: saved,
		Reviewers: sc.Reviewers, Tracker: sc.Tracker, Projects: sc.Projects, Reserve: quota.DefaultReserve,
	}
	ofCloud := sc.Taskcluster != nil || sc.Google != nil || len(sc.Limits) > 0
	switch {
	case !plainName.MatchString(string(sc.Name)):
		return s, at(errors.New("it needs a name of letters, digits, dots and dashes"), "name")
	case sc.From == "" && sc.Kubernetes == nil && sc.HTCondor == nil && !ofCloud:
		return s, errors.New(`it needs either in from the path of a dump or a folder, or one of "kubernetes: {}", "htcondor: {}", "taskcluster: {root_url: URL}" and "google: {projects: [ID]}"`)
	case sc.Kubernetes != nil && (sc.From != "" || sc.Taskcluster != nil || sc.Google != nil):
		return s, at(errors.New("kubernetes goes with none of from, taskcluster and google; make them two sources"), "kubernetes")
	case sc.From != "" && sc.Taskcluster != nil:
		return s, at(errors.New("the pools come either from taskcluster or from files; for patches to a running deployment's file, name that under files"), "from")
	case strings.Contains(sc.From, "://"):
		return s, at(errors.New("from takes a path; for a running Taskcluster, write taskcluster: {root_url: URL}"), "from")
	case sc.From == "":
		s.Reader = noPools()
	}
	if sc.From == "" {
		if err := sc.idleKey(sc.kind()); err != nil {
			return s, err
		}
	}
	if err := cmp.Or(c.connectCloud(sc, &s), c.connectCondor(sc, &s)); err != nil {
		return s, err
	}
	if s.LookBack = time.Duration(sc.LookBack); s.LookBack > storage.KeepHistory {
		return s, at(errors.New("history is kept for 30 days, so look_back must be 30d or less"), "look_back")
	}
	if sc.Kubernetes != nil {
		if err := c.connect(*sc.Kubernetes, &s); err != nil {
			return s, under("kubernetes", err)
		}
	}
	if _, known := c.Trackers[sc.Tracker]; !known && sc.Tracker != "" {
		return s, at(unknownOutlet("trackers", sc.Tracker, c.Trackers), "tracker")
	}
	if percent := sc.ReservePercent; percent != nil {
		if s.Reserve = quota.Share(*percent) * quota.Percent; *percent < 0 || *percent >= 100 {
			return s, at(errors.New("reserve_percent must be from 0 to 99"), "reserve_percent")
		}
	}
	if err := c.checkListed(sc.Reviewers); err != nil {
		return s, at(err, "reviewers")
	}
	for _, scope := range slices.Sorted(maps.Keys(sc.Owners)) {
		s.Owners = append(s.Owners, commands.Owners{Scope: scope, People: sc.Owners[scope]})
		if err := cmp.Or(checkPattern(scope), c.checkListed(sc.Owners[scope])); err != nil {
			return s, at(err, "owners", scope)
		}
	}
	for i, f := range sc.Files {
		file := commands.File{Scope: cmp.Or(f.Scope, "*"), Path: path.Clean(filepath.ToSlash(f.Path)), Values: f.Values}
		err := cmp.Or(at(checkPattern(file.Scope), "scope"), c.place(sc, f, &file), f.idleKey())
		if !filepath.IsLocal(f.Path) {
			err = at(fmt.Errorf("the path %q must name a file within its repository; put the folder in repository", f.Path), "path")
		}
		if err != nil {
			return s, under("files", at(err, strconv.Itoa(i)))
		}
		s.Files = append(s.Files, file)
	}
	for i, route := range sc.Routes {
		if route.Scope == "" || len(route.Alerts) == 0 {
			return s, at(errors.New(`each of routes needs a scope and alerts, as in {scope: "team-*", alerts: ["slack:C01TEAM"]}`), "routes", strconv.Itoa(i))
		}
		alerts, err := c.destinations(route.Alerts)
		if err = cmp.Or(at(checkPattern(route.Scope), "scope"), err); err != nil {
			return s, under("routes", at(err, strconv.Itoa(i)))
		}
		s.Routes = append(s.Routes, commands.Route{Scope: route.Scope, Alerts: alerts})
	}
	for i, l := range sc.Limits {
		limit, err := l.limit()
		if s.Limits = s.Limits.Set(limit); err == nil && len(s.Limits) == i {
			err = fmt.Errorf("%s is given twice for one project and region; keep one", limit.Metric)
		}
		if err != nil {
			return s, under("limits", at(err, strconv.Itoa(i)))
		}
	}
	var err error
	s.Alerts, err = c.destinations(sc.Alerts)
	return s, err
}

func (c config) checkListed(people []storage.Person) error {
	for i, p := range people {
		if _, listed := c.People[p]; !listed {
			return at(fmt.Errorf("%q is not under people; %s", p, input.Hint(string(p), input.Strings(slices.Collect(maps.Keys(c.People))), "add them there")), strconv.Itoa(i))
		}
	}
	return nil
}

func checkPattern(scope string) error {
	if _, err := path.Match(scope, ""); err != nil {
		return fmt.Errorf("%q is no pattern of scopes; write a name, with * for any text", scope)
	}
	return nil
}

func (l limitConfig) limit() (none quota.CloudLimit, _ error) {
	metric, err := gce.ParseMetric(l.Metric)
	switch {
	case err != nil:
		return none, at(err, "metric")
	case l.Value == nil || *l.Value < 0 || *l.Value >= quota.MaxAmount || l.UsedOutside < 0 || l.UsedOutside >= quota.MaxAmount:
		return none, at(fmt.Errorf("%s needs a value of 0 or more", metric), "value")
	case gce.IsZone(l.Region):
		return none, at(fmt.Errorf("%s is a zone; write its region, %s", l.Region, l.Region[:strings.LastIndex(string(l.Region), "-")]), "region")
	}
	return inEachRegion(quota.CloudLimit{Project: l.Project, Region: l.Region, Metric: metric, Value: *l.Value, Outside: l.UsedOutside, Fixed: l.Fixed}), nil
}
