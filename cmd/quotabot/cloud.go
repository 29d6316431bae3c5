package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce/google"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/quota/taskcluster/rest"
	"github.com/quotabot/quotabot/storage"
)

// How a running Taskcluster and Google's projects are named, in the configuration and by flags.

type taskclusterConfig struct {
	RootURL     string  `yaml:"root_url"`
	ClientID    string  `yaml:"client_id"`
	AccessToken *string `yaml:"access_token"`
}

type googleConfig struct {
	Projects    []quota.Scope `yaml:"projects"`
	Credentials string        `yaml:"credentials"`
	Endpoint    string        `yaml:"endpoint"`
}

type pubsubConfig struct {
	Audience       string `yaml:"audience"`
	ServiceAccount string `yaml:"service_account"`
	CertsURL       string `yaml:"certs_url"`
}

// noPools is for a source that has only quotas.
func noPools() commands.Reader { return &snapshot.Fixed{Pools: taskcluster.Of(nil)} }

// connectCloud gives a source its services. It contacts nothing yet.
func (c config) connectCloud(sc sourceConfig, s *commands.Source) (err error) {
	audit := schedule("never")
	if sc.Taskcluster != nil || sc.Google != nil {
		var deployment *rest.Client
		var projects *google.Reader
		if t := sc.Taskcluster; t != nil && (t.ClientID == "") != (secret(t.AccessToken) == "") {
			return under("taskcluster", errors.New("client_id and access_token go together; set both, with the environment variable that either names, or leave both out"))
		} else if t != nil {
			if deployment, err = rest.Open(rest.Options{RootURL: t.RootURL, ClientID: t.ClientID, AccessToken: secret(t.AccessToken)}); err != nil {
				return under("taskcluster", err)
			}
		}
		if sc.Google != nil {
			if projects, err = c.google(*sc.Google, sc.Projects); err != nil {
				return under("google", err)
			}
		}
		audit = "@hourly"
		poll(s, deployment, projects, cmp.Or(time.Duration(sc.Refresh), time.Minute))
	}
	if s.Auditing, err = cmp.Or(sc.Audit, audit).parse(); err != nil {
		return under("audit", err)
	}
	if percent := sc.WarnPercent; percent != nil {
		if s.Near = quota.Share(*percent) * quota.Percent; *percent < 1 || *percent > 100 {
			return at(errors.New("warn_percent must be from 1 to 100"), "warn_percent")
		}
	}
	return nil
}

var projectID = regexp.MustCompile(`^(?:[a-z0-9.-]+:)?[a-z][a-z0-9-]*$`)

func (c config) google(g googleConfig, mapped map[string]quota.Scope) (*google.Reader, error) {
	if len(g.Projects) == 0 {
		g.Projects = slices.Collect(maps.Values(mapped))
	}
	slices.Sort(g.Projects)
	address, err := url.Parse(g.Endpoint)
	switch i := slices.IndexFunc(g.Projects, func(id quota.Scope) bool { return !projectID.MatchString(string(id)) }); {
	case len(g.Projects) == 0:
		return nil, errors.New("it names no project; list their ids, as in projects: [my-project]")
	case i >= 0:
		return nil, at(fmt.Errorf(`%q is no project's id; take that from "gcloud projects list"`, g.Projects[i]), "projects")
	case g.Endpoint != "" && (err != nil || address.Host == "" || address.User != nil || g.Credentials != ""):
		return nil, at(errors.New("endpoint must be an address, and is sent no credentials; leave it out for Google's own"), "endpoint")
	case g.Credentials != "":
		g.Credentials = c.path(g.Credentials)
	}
	return &google.Reader{Options: google.Options{Projects: slices.Compact(g.Projects), Credentials: g.Credentials, Endpoint: strings.TrimRight(g.Endpoint, "/")}}, nil
}

// poll has a source read its pools from a deployment if it has one, and its limits from Google if it has that.
func poll(s *commands.Source, deployment *rest.Client, projects *google.Reader, every time.Duration) {
	files := s.Reader
	if s.Services = (&commands.Services{Every: every}); deployment != nil {
		s.Services.Deployment = deployment
	}
	if projects != nil {
		s.Services.Types = projects.Types
	}
	s.Reader = &snapshot.Polled{Every: every, Fetch: func(ctx context.Context) (snap *snapshot.Snapshot, err error) {
		if deployment != nil {
			snap = &snapshot.Snapshot{CountedAt: time.Now().UTC().Truncate(time.Second)}
			snap.Pools, err = deployment.Pools(ctx)
		} else if snap, err = files.Read(ctx); err == nil && snap.Pools == nil {
			err = errors.New("from names a cluster or an HTCondor pool, and google goes only with worker pools; make them two sources")
		}
		if err != nil || projects == nil {
			return snap, err
		}
		snap = new(*snap)
		snap.Google = projects.Read(ctx, snap.Pools.MachineTypes())
		return snap, nil
	}}
}

// deploymentAt takes the credentials in Taskcluster's own variables, but only to the deployment that they are for.
func deploymentAt(root string, s *commands.Source) error {
	o := rest.Options{RootURL: root}
	if strings.EqualFold(strings.TrimRight(os.Getenv(rootVariable), "/"), strings.TrimRight(root, "/")) {
		o.ClientID, o.AccessToken = os.Getenv("TASKCLUSTER_CLIENT_ID"), os.Getenv("TASKCLUSTER_ACCESS_TOKEN")
	}
	deployment, err := rest.Open(o)
	if err != nil {
		return fmt.Errorf("the Taskcluster to read: %w", err)
	}
	poll(s, deployment, nil, time.Minute)
	return nil
}

const rootVariable = "TASKCLUSTER_ROOT_URL"

func (c config) pushes(ctx context.Context) (map[storage.SourceName]*webhook.Push, error) {
	pushes := map[storage.SourceName]*webhook.Push{}
	for i, sc := range c.Sources {
		if sc.PubSub == nil {
			continue
		}
		var err error
		if pushes[sc.Name], err = webhook.NewPush(ctx, webhook.PushOptions(*sc.PubSub)); err != nil {
			return nil, c.inSource(i, under("pubsub", err))
		}
	}
	return pushes, nil
}

// checkCloud says what Google and the scopes leave out.
func checkCloud(ctx context.Context, source commands.Source) (checks notify.Checks) {
	snap, err := source.Reader.Read(ctx)
	if err != nil || source.Services == nil {
		return nil
	}
	if g := snap.Google; g != nil {
		outcome := notify.Doubted
		if len(g.Limits) == 0 {
			outcome = notify.Broken
		} else {
			checks.Add(notify.Passed, "Google gives %d limits", len(g.Limits))
		}
		for _, trouble := range g.Troubles {
			checks.Add(outcome, "Google: %s", trouble)
		}
	}
	pools := snap.Pools.Definitions()
	if source.Deployment() == nil || len(pools) == 0 {
		return checks
	}
	if _, err := source.Deployment().Recent(ctx, pools[0].ID, time.Now()); err != nil {
		checks.Add(notify.Broken, "its errors cannot be read: %v", err)
	}
	if slices.ContainsFunc(pools, func(d taskcluster.Definition) bool { return d.Load.QueueUnknown }) {
		checks.Add(notify.Doubted, "some queues cannot be read, so who starves is unknown; grant the scope queue:pending-count:*")
	}
	for _, provider := range slices.Sorted(maps.Keys(source.Projects)) {
		if !slices.Contains(snap.Pools.Providers(), provider) {
			checks.Add(notify.Broken, "projects names the provider %q, which no pool has; there are %s", provider, strings.Join(snap.Pools.Providers(), ", "))
		}
	}
	if len(source.Files) == 0 {
		checks.Add(notify.Doubted, "a new cap will go in a ticket; for a patch, name worker-pools.yml under files")
	}
	return checks
}
