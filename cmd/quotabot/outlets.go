package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/bugzilla"
	"github.com/quotabot/quotabot/notify/forge"
	"github.com/quotabot/quotabot/notify/gitea"
	"github.com/quotabot/quotabot/notify/github"
	"github.com/quotabot/quotabot/notify/gitlab"
	"github.com/quotabot/quotabot/notify/phabricator"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

type siteKind string

const (
	gitHubSite      siteKind = "github"
	gitLabSite      siteKind = "gitlab"
	giteaSite       siteKind = "gitea"
	forgejoSite     siteKind = "forgejo"
	bugzillaSite    siteKind = "bugzilla"
	phabricatorSite siteKind = "phabricator"
)

type forgeConfig struct {
	Kind          siteKind   `yaml:"kind"`
	URL           string     `yaml:"url"`
	APIURL        string     `yaml:"api_url"`
	Token         string     `yaml:"token"`
	App           *appConfig `yaml:"app"`
	WebhookSecret *string    `yaml:"webhook_secret"`
}

type appConfig struct {
	ID           int64  `yaml:"id"`
	Installation int64  `yaml:"installation"`
	KeyFile      string `yaml:"key_file"`
}

type trackerConfig struct {
	Forge      storage.OutletName `yaml:"forge"`
	Repository string             `yaml:"repository"`
	Labels     []string           `yaml:"labels"`

	Kind      siteKind          `yaml:"kind"`
	URL       string            `yaml:"url"`
	Token     string            `yaml:"token"`
	Bearer    bool              `yaml:"bearer"`
	Markdown  *bool             `yaml:"markdown"`
	Product   string            `yaml:"product"`
	Component string            `yaml:"component"`
	Fields    map[string]string `yaml:"fields"`
	Projects  []string          `yaml:"projects"`
}

// accounts is the key under people that holds the logins of a kind of forge.
func (k siteKind) accounts() storage.ChatName {
	if k == forgejoSite {
		k = giteaSite
	}
	return storage.ChatName(k)
}

// issueSite is a forge that also takes tickets.
type issueSite interface {
	Issues(repository string, labels []string) notify.Tracker
}

// noToken stands in for a site whose token this process lacks, as in a reviewer's terminal. The server does the work.
func noToken(name storage.OutletName) commands.Unusable {
	return commands.Unusable{Cause: &notify.PassingError{Cause: fmt.Errorf("the token of %s is not set here", name)}}
}

// outlets gives a setup its forges and trackers. It makes no call.
func (c configuration) outlets(s *setup) error {
	s.forges = map[storage.OutletName]notify.Forge{}
	sites := map[storage.OutletName]forge.Site{}
	for _, name := range slices.Sorted(maps.Keys(c.Forges)) {
		site, err := c.site(name)
		if err != nil {
			return config.At(fmt.Errorf("forge %s: %w", name, err), "forges", string(name))
		}
		sites[name] = site
		s.forges[name] = forge.New(site)
		if c.Forges[name].lacksToken() {
			s.forges[name] = noToken(name)
		}
	}
	s.trackers = map[storage.OutletName]notify.Tracker{}
	for _, name := range slices.Sorted(maps.Keys(c.Trackers)) {
		t := c.Trackers[name]
		tracker, err := c.tracker(name, sites[t.Forge])
		switch {
		case err != nil:
			return config.At(fmt.Errorf("tracker %s: %w", name, err), "trackers", string(name))
		case t.Forge != "" && c.Forges[t.Forge].lacksToken():
			tracker = noToken(t.Forge)
		case t.Forge == "" && secret(&t.Token) == "":
			tracker = noToken(name)
		}
		s.trackers[name] = tracker
	}
	return nil
}

func (f forgeConfig) lacksToken() bool { return f.App == nil && secret(&f.Token) == "" }

func checkName(name storage.OutletName) error {
	if !plainName.MatchString(string(name)) {
		return errors.New("its name may have only letters, digits, dots and dashes")
	}
	return nil
}

func (c configuration) site(name storage.OutletName) (forge.Site, error) {
	f := c.Forges[name]
	if err := checkName(name); err != nil {
		return nil, err
	}
	if err := checkOptionalURL("url", f.URL); err != nil {
		return nil, err
	}
	if f.Kind != gitHubSite && (f.App != nil || f.APIURL != "") {
		return nil, errors.New("app and api_url are for the kind github only; leave them out")
	}
	switch f.Kind {
	case giteaSite, forgejoSite: // which have no usual address
		return gitea.New(f.URL, secret(&f.Token)), checkURL("url", f.URL)
	case gitLabSite:
		return gitlab.New(f.URL, secret(&f.Token))
	case gitHubSite:
		return c.gitHub(f)
	default:
		return nil, unknownKind(f.Kind, gitHubSite, gitLabSite, giteaSite, forgejoSite)
	}
}

func (c configuration) gitHub(f forgeConfig) (forge.Site, error) {
	if err := checkOptionalURL("api_url", f.APIURL); err != nil {
		return nil, err
	}
	o := github.Options{URL: f.URL, APIURL: f.APIURL, Token: secret(&f.Token)}
	if f.App == nil {
		return github.New(o)
	}
	if f.App.ID <= 0 || f.App.Installation <= 0 || f.App.KeyFile == "" || o.Token != "" {
		return nil, errors.New("give either a token, or an app with its id, installation and key_file")
	}
	key, err := os.ReadFile(c.Resolve(f.App.KeyFile))
	if err != nil {
		return nil, config.At(config.Under("key_file", err), "app")
	}
	o.App = f.App.ID
	o.Installation = f.App.Installation
	o.PrivateKey = key
	return github.New(o)
}

func unknownKind(kind siteKind, known ...siteKind) error {
	names := input.Strings(known)
	return config.At(fmt.Errorf("there is no kind %q; %s", kind, input.Hint(string(kind), names, "there are "+strings.Join(names, ", "))), "kind")
}

func (c configuration) tracker(name storage.OutletName, site forge.Site) (notify.Tracker, error) {
	t := c.Trackers[name]
	if err := checkName(name); err != nil {
		return nil, err
	}
	issues, takesIssues := site.(issueSite)
	switch {
	case t.Forge != "" && site == nil:
		return nil, config.At(unknownOutlet("forges", t.Forge, c.Forges), "forge")
	case t.Forge != "" && !takesIssues:
		return nil, errors.New("only GitHub's and GitLab's issues can be tickets; name such a forge, or a kind")
	case t.Forge != "":
		return issues.Issues(t.Repository, t.Labels), checkRepository(c.Forges[t.Forge].Kind, t.Repository)
	case t.Kind == gitHubSite || t.Kind == gitLabSite:
		return nil, errors.New("for issues, name the forge and the repository, and no kind")
	case t.Kind == bugzillaSite && (t.Product == "" || t.Component == ""):
		return nil, errors.New("it needs the product and the component to file in")
	case t.Kind == bugzillaSite:
		o := bugzilla.Options{
			URL: t.URL, Key: secret(&t.Token), Bearer: t.Bearer, Markdown: t.Markdown, Product: t.Product, Component: t.Component, Fields: t.Fields,
		}
		return bugzilla.New(o), checkURL("url", t.URL)
	case t.Kind == phabricatorSite:
		return phabricator.New(t.URL, secret(&t.Token), t.Projects), checkURL("url", t.URL)
	default:
		return nil, unknownKind(t.Kind, bugzillaSite, phabricatorSite)
	}
}

func unknownOutlet[Config forgeConfig | trackerConfig](section string, name storage.OutletName, known map[storage.OutletName]Config) error {
	return fmt.Errorf("%q is not under %s; %s", name, section, input.Hint(string(name), input.Strings(slices.Collect(maps.Keys(known))), "add it there"))
}

var (
	repositoryName = regexp.MustCompile(`^[\w.-]+(?:/[\w.-]+)+$`)
	branchPrefix   = regexp.MustCompile(`^(?:\w[\w-]*[/.]?)*$`)
	placeholder    = regexp.MustCompile(`\{\w*\}`)
)

func checkRepository(kind siteKind, name string) error {
	if !repositoryName.MatchString(name) || strings.HasSuffix(name, ".git") || kind != gitLabSite && strings.Count(name, "/") > 1 {
		return config.At(fmt.Errorf("the repository %q must be written as OWNER/NAME", name), "repository")
	}
	return nil
}

func (c configuration) webhooks() map[storage.OutletName]webhook.Forge {
	hooks := map[storage.OutletName]webhook.Forge{}
	for name, f := range c.Forges {
		hooks[name] = webhook.Forge{Secret: secret(f.WebhookSecret), Unsigned: f.Kind == gitLabSite}
	}
	return hooks
}
