package main

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// config is the configuration file. docs/configuration.md describes each key.
type config struct {
	Database     string                               `yaml:"database"`
	Listen       string                               `yaml:"listen"`
	EventsToken  *string                              `yaml:"events_token"`
	MetricsToken *string                              `yaml:"metrics_token"`
	LogFormat    string                               `yaml:"log_format"`
	Patches      string                               `yaml:"patches"`
	Tickets      string                               `yaml:"tickets"`
	ResolveAfter duration                             `yaml:"resolve_after"`
	ExpireAfter  duration                             `yaml:"expire_after"`
	Remind       schedule                             `yaml:"remind"`
	Slack        *slackConfig                         `yaml:"slack"`
	Matrix       *matrixConfig                        `yaml:"matrix"`
	PollEvery    duration                             `yaml:"poll_every"`
	Forges       map[storage.OutletName]forgeConfig   `yaml:"forges"`
	Trackers     map[storage.OutletName]trackerConfig `yaml:"trackers"`
	People       map[storage.Person]personConfig      `yaml:"people"`
	Sources      []sourceConfig                       `yaml:"sources"`

	file string
	root *patch.Node
}

type personConfig struct {
	System string `yaml:"system"`
	Slack  string `yaml:"slack"`
	Matrix string `yaml:"matrix"`
	GitHub string `yaml:"github"`
	GitLab string `yaml:"gitlab"`
	Gitea  string `yaml:"gitea"`
}

type sourceConfig struct {
	Name           storage.SourceName          `yaml:"name"`
	From           string                      `yaml:"from"`
	Kubernetes     *kubernetesConfig           `yaml:"kubernetes"`
	HTCondor       *condorConfig               `yaml:"htcondor"`
	Remedies       remediesConfig              `yaml:"remedies"`
	Taskcluster    *taskclusterConfig          `yaml:"taskcluster"`
	Google         *googleConfig               `yaml:"google"`
	PubSub         *pubsubConfig               `yaml:"pubsub"`
	Refresh        duration                    `yaml:"refresh"`
	Audit          schedule                    `yaml:"audit"`
	WarnPercent    *int                        `yaml:"warn_percent"`
	LookBack       duration                    `yaml:"look_back"`
	Environment    string                      `yaml:"environment"`
	Alerts         []storage.Destination       `yaml:"alerts"`
	Routes         []routeConfig               `yaml:"routes"`
	Reviewers      []storage.Person            `yaml:"reviewers"`
	Owners         map[string][]storage.Person `yaml:"owners"`
	Projects       map[string]quota.Scope      `yaml:"projects"`
	Limits         []limitConfig               `yaml:"limits"`
	ReservePercent *int                        `yaml:"reserve_percent"`
	Files          []fileConfig                `yaml:"files"`
	Tracker        storage.OutletName          `yaml:"tracker"`
}

type routeConfig struct {
	Scope  string                `yaml:"scope"`
	Alerts []storage.Destination `yaml:"alerts"`
}

type limitConfig struct {
	Project     quota.Scope   `yaml:"project"`
	Region      quota.Region  `yaml:"region"`
	Metric      string        `yaml:"metric"`
	Value       *quota.Amount `yaml:"value"`
	UsedOutside quota.Amount  `yaml:"used_outside"`
	Fixed       bool          `yaml:"fixed"`
}

type fileConfig struct {
	Scope      string            `yaml:"scope"`
	Repository string            `yaml:"repository"`
	Path       string            `yaml:"path"`
	Values     map[string]string `yaml:"values"`

	Forge        storage.OutletName `yaml:"forge"`
	Title        string             `yaml:"title"`
	Trailers     []string           `yaml:"trailers"`
	Labels       []string           `yaml:"labels"`
	Reviewers    []string           `yaml:"reviewers"`
	BranchPrefix string             `yaml:"branch_prefix"`
	Ticket       bool               `yaml:"ticket"`
}

type duration time.Duration

func (d *duration) UnmarshalYAML(n *yaml.Node) error {
	length, err := commands.ParseDuration(n.Value)
	if err != nil {
		return fmt.Errorf("line %d: %w", n.Line, err)
	}
	*d = duration(length)
	return nil
}

// schedule is a cron expression, or "never".
type schedule string

// parse returns nil for never.
func (s schedule) parse() (cron.Schedule, error) {
	if s == "never" {
		return nil, nil
	}
	// The library crashes on a time zone with nothing after it.
	if !strings.Contains(strings.TrimSpace(string(s)), " ") && !strings.HasPrefix(string(s), "@") {
		return nil, fmt.Errorf("%q is no schedule; %s", s, scheduleExamples)
	}
	parsed, err := cron.ParseStandard(string(s))
	if err != nil {
		return nil, fmt.Errorf("%q is no schedule (%w); %s", s, err, scheduleExamples)
	}
	return parsed, nil
}

const scheduleExamples = `write one like "0 9 * * 1-5", "CRON_TZ=Europe/Berlin 0 9 * * *" or "@every 4h", or never`

func readConfig(path string) (config, error) {
	c := config{
		Database:     "quotabot.db",
		Listen:       "127.0.0.1:8080",
		Patches:      "patches",
		Tickets:      "tickets",
		ResolveAfter: duration(15 * time.Minute),
		ExpireAfter:  duration(14 * 24 * time.Hour),
		PollEvery:    duration(2 * time.Minute),
		Remind:       "0 9 * * 1-5",
		file:         path,
	}
	file, err := os.Open(path)
	if err != nil {
		return c, fmt.Errorf("read the configuration: %w; check the path after --config", err)
	}
	defer file.Close()
	const largest = 4 << 20
	text, err := input.Read(file, largest)
	if errors.Is(err, input.ErrTooLarge) {
		err = fmt.Errorf("it is over %d MiB", largest>>20)
	}
	if err != nil {
		return c, fmt.Errorf("read the configuration %s: %w; check the path after --config", path, err)
	}
	err = c.decode(text)
	return c, c.locate(err)
}

func (c *config) decode(text []byte) error {
	// This also refuses aliases that loop or explode, before anything follows them.
	documents, err := patch.Parse(text)
	if err != nil {
		return err
	}
	if second := documents.Get("1"); second != nil {
		return fmt.Errorf(`line %d: a second YAML document begins; remove the "---" before it`, second.Line())
	}
	c.root = documents.Get("0")
	if !c.root.Mapping() {
		return errors.New("it must hold one YAML mapping, with sources in it")
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	if err := prepare(document.Content[0], reflect.TypeFor[config](), "the file"); err != nil {
		return err
	}
	if err := document.Decode(c); err != nil {
		return err
	}
	if !slices.Contains([]string{"", "text", "json"}, c.LogFormat) {
		return at(fmt.Errorf("log_format is text or json, not %q", c.LogFormat), "log_format")
	}
	if !storage.IsPostgres(c.Database) && likeAServer.MatchString(c.Database) { // or a file would be named for its password
		return at(errors.New("set database to a file's path, or to a URL that starts with postgres://"), "database")
	}
	if _, port, err := net.SplitHostPort(c.Listen); err != nil || !isPort(port) {
		return at(fmt.Errorf("listen takes an address and a port, such as 127.0.0.1:8080, not %q", c.Listen), "listen")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Trackers)) {
		if err := c.Trackers[name].idleKey(); err != nil {
			return at(fmt.Errorf("tracker %s: %w", name, err), "trackers", string(name))
		}
	}
	return c.checkChats()
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

var likeAServer = regexp.MustCompile(`^\w[\w+]+:/|\b(?:host|password|dbname)=`)

// path resolves a path in the configuration against the file's own folder.
func (c config) path(path string) string {
	if filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(filepath.Dir(c.file), path)
}
