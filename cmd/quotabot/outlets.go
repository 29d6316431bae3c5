package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/bugzilla"
	"github.com/quotabot/quotabot/notify/folder"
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

// outlets gives a desk its forges and trackers. It makes no call.
func (c config) outlets(desk *commands.Desk) error {
	desk.Forges, desk.Trackers = map[storage.OutletName]notify.Forge{}, map[storage.OutletName]notify.Tracker{}
	sites := map[storage.OutletName]forge.Site{}
	for _, name := range slices.Sorted(maps.Keys(c.Forges)) {
		site, err := c.site(c.Forges[name])
		if err = cmp.Or(checkName(name), err); err != nil {
			return at(fmt.Errorf("forge %s: %w", name, err), "forges", string(name))
		}
		if sites[name], desk.Forges[name] = site, (forge.Forge{Site: site}); c.Forges[name].lacksToken() {
			desk.Forges[name] = noToken(name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Trackers)) {
		t := c.Trackers[name]
		tracker, err := c.tracker(t, sites[t.Forge])
		if err = cmp.Or(checkName(name), err); err != nil {
			return at(fmt.Errorf("tracker %s: %w", name, err), "trackers", string(name))
		}
		if desk.Trackers[name] = tracker; t.Forge == "" && secret(&t.Token) == "" || t.Forge != "" && c.Forges[t.Forge].lacksToken() {
			desk.Trackers[name] = noToken(cmp.Or(t.Forge, name))
		}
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

func (c config) site(f forgeConfig) (forge.Site, error) {
	needsURL := f.Kind == giteaSite || f.Kind == forgejoSite
	switch {
	case (f.URL != "" || needsURL) && checkURL("url", f.URL) != nil:
		return nil, checkURL("url", f.URL)
	case f.Kind != gitHubSite && (f.App != nil || f.APIURL != ""):
		return nil, errors.New("app and api_url are for the kind github only; leave them out")
	case needsURL:
		return gitea.New(f.URL, secret(&f.Token)), nil
	case f.Kind == gitLabSite:
		return gitlab.New(f.URL, secret(&f.Token))
	case f.Kind != gitHubSite:
		return nil, unknownKind(f.Kind, gitHubSite, gitLabSite, giteaSite, forgejoSite)
	case f.APIURL != "" && checkURL("api_url", f.APIURL) != nil:
		return nil, checkURL("api_url", f.APIURL)
	}
	o := github.Options{URL: f.URL, APIURL: f.APIURL, Token: secret(&f.Token)}
	if app := f.App; app != nil {
		if app.ID <= 0 || app.Installation <= 0 || app.KeyFile == "" || o.Token != "" {
			return nil, errors.New("give either a token, or an app with its id, installation and key_file")
		}
		key, err := os.ReadFile(c.path(app.KeyFile))
		if err != nil {
			return nil, at(under("key_file", err), "app")
		}
		o.App, o.Installation, o.PrivateKey = app.ID, app.Installation, key
	}
	return github.New(o)
}

func unknownKind(kind siteKind, known ...siteKind) error {
	names := input.Strings(known)
	return at(fmt.Errorf("there is no kind %q; %s", kind, input.Hint(string(kind), names, "there are "+strings.Join(names, ", "))), "kind")
}

func (c config) tracker(t trackerConfig, site forge.Site) (notify.Tracker, error) {
	issues, takesIssues := site.(issueSite)
	switch {
	case t.Forge != "" && site == nil:
		return nil, at(unknownOutlet("forges", t.Forge, c.Forges), "forge")
	case t.Forge != "" && !takesIssues:
		return nil, errors.New("only GitHub's and GitLab's issues can be tickets; name such a forge, or a kind")
	case t.Forge != "":
		return issues.Issues(t.Repository, t.Labels), checkRepository(c.Forges[t.Forge].Kind, t.Repository)
	case t.Kind == gitHubSite || t.Kind == gitLabSite:
		return nil, errors.New("for issues, name the forge and the repository, and no kind")
	case t.Kind == bugzillaSite && (t.Product == "" || t.Component == ""):
		return nil, errors.New("it needs the product and the component to file in")
	case t.Kind == bugzillaSite:
		return bugzilla.New(bugzilla.Options{URL: t.URL, Key: secret(&t.Token), Bearer: t.Bearer, Product: t.Product, Component: t.Component, Fields: t.Fields}), checkURL("url", t.URL)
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
		return at(fmt.Errorf("the repository %q must be written as OWNER/NAME", name), "repository")
	}
	return nil
}

// place says where a file is, and how patches to it are made.
func (c config) place(sc sourceConfig, f fileConfig, file *platform.File) error {
	file.Conventions = notify.Conventions{Title: f.Title, Trailers: f.Trailers, Labels: f.Labels, Reviewers: f.Reviewers, BranchPrefix: f.BranchPrefix, Ticket: f.Ticket}
	for _, text := range append([]string{f.Title}, f.Trailers...) {
		for _, name := range placeholder.FindAllString(text, -1) {
			if known := notify.Placeholders(); !slices.Contains(known, name) {
				return fmt.Errorf("there is no placeholder %s; there are %s", name, strings.Join(known, ", "))
			}
		}
		if strings.Contains(text, "\n") {
			return fmt.Errorf("%q must be one line", text)
		}
	}
	site, known := c.Forges[f.Forge]
	switch {
	case strings.Contains(f.Title, "{ticket") && !f.Ticket:
		return at(errors.New("the title names a ticket, so add ticket: true to have one opened"), "title")
	case f.Ticket && sc.Tracker == "":
		return at(errors.New("ticket: true needs a tracker for the source; name one"), "ticket")
	case !branchPrefix.MatchString(f.BranchPrefix):
		return at(fmt.Errorf("the branch_prefix %q may have only letters, digits, dashes and slashes, like quotabot/", f.BranchPrefix), "branch_prefix")
	case f.Forge == "":
		file.Repository = folder.Checkout(filepath.Dir(c.file), f.Repository)
		return nil
	case !known:
		return at(unknownOutlet("forges", f.Forge, c.Forges), "forge")
	}
	file.Forge, file.Accounts, file.Repository = f.Forge, site.Kind.accounts(), f.Repository
	return checkRepository(site.Kind, f.Repository)
}

func (c config) webhooks() map[storage.OutletName]webhook.Forge {
	hooks := map[storage.OutletName]webhook.Forge{}
	for name, f := range c.Forges {
		hooks[name] = webhook.Forge{Secret: secret(f.WebhookSecret), Unsigned: f.Kind == gitLabSite}
	}
	return hooks
}
