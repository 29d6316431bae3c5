package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/postgres"
	"github.com/quotabot/quotabot/storage"
)

// The rooms of a scene. Alerts go to ops, and team-example's to team. The bot also answers in help, but not in elsewhere.
const (
	ops       = "ops"
	team      = "team"
	help      = "help"
	elsewhere = "elsewhere"
)

// manner is how something is said.
type manner int

const (
	toTheBot manner = iota
	byABot
	asAnEdit
	asAQuote
	unnamed // without a mention
)

// seen is a message of the bot's, as it stands for the people in the room.
type seen struct {
	ID, Thread string
	Text       string
	Pinged     []string // people by name, or "everyone"
	Loud       bool     // it is news to the whole room
	Edits      int
	Approvable bool
	Picture    []byte
	Alt        string
	Markup     []string // the pieces that are formatted, other than the first line and code
}

// chat is people using one. ana owns jobs, ben and cleo review, and dana is not listed.
type chat interface {
	name() storage.ChatName
	settings() string // its section of the configuration
	id(person string) string
	destination(room string) storage.Destination
	connect(*server) // returns once the bot hears
	say(person, room, thread, text string, how manner) (id string)
	approve(person, room string, m seen) // with a button or a reaction, on the message as it was seen
	read(room string) []seen
	gateway() (g *flaky.Gateway, postPath string)
}

// scene is the whole program on the demo's files, in one or more chats. It uses the first unless it is told otherwise.
type scene struct {
	chat
	*server
	t        *testing.T
	dir      string
	binary   string
	database string
	chats    []chat
}

func newScene(t *testing.T, binary, more string, chats ...chat) *scene {
	t.Helper()
	s := &scene{chat: chats[0], t: t, dir: t.TempDir(), binary: binary, chats: chats}
	must(t, demo.Write(s.dir))
	s.database = postgres.Or(t, filepath.Join(s.dir, "quotabot.db"))
	more += fmt.Sprintf("\ndatabase: %q", s.database)
	each := func(word func(chat) string) string {
		var parts []string
		for _, c := range chats {
			parts = append(parts, word(c))
		}
		return strings.Join(parts, ", ")
	}
	in := func(room string) string {
		return each(func(c chat) string { return fmt.Sprintf("%q", c.destination(room)) })
	}
	text := "listen: 127.0.0.1:0\nevents_token: ${EVENTS_TOKEN}\n" + more + "\npeople:\n"
	for _, person := range []string{"ana", "ben", "cleo"} {
		text += "  " + person + ": {" + each(func(c chat) string { return fmt.Sprintf("%s: %q", c.name(), c.id(person)) }) + "}\n"
	}
	text += `sources:
  - {name: ci, from: ci, reviewers: [ben, cleo], alerts: [` + in(ops) + `], projects: {example-gcp: ci-workers},
     limits: [{metric: PREEMPTIBLE_NVIDIA_V100_GPUS, value: 128, fixed: true}, {metric: N2_CPUS, value: 256}]}
  - {name: cluster, from: cluster.json, reviewers: [ben, cleo], alerts: [` + in(ops) + `],
     routes: [{scope: "team-*", alerts: [` + in(team) + `]}],
     files: [{scope: "tool-*", repository: ., path: deploy/tools.yaml}, {scope: team-example, repository: ., path: deploy/team-example.yaml}]}
`
	for _, c := range chats {
		text += c.settings() + "\n"
	}
	s.write("chat.yaml", text)
	return s
}

func (s *scene) config() string { return filepath.Join(s.dir, "chat.yaml") }

func (s *scene) start() *scene {
	s.t.Helper()
	if s.binary == "" {
		s.server = serve(s.t, s.config())
	} else {
		s.server = spawn(s.t, s.binary, s.config())
	}
	for _, c := range s.chats {
		c.connect(s.server)
	}
	return s
}

// in is the same scene in another of its chats.
func (s *scene) in(c chat) *scene {
	other := *s
	other.chat = c
	return &other
}

func hasAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (s *scene) matching(room string, parts ...string) []seen {
	return slices.DeleteFunc(s.read(room), func(m seen) bool { return !hasAll(m.Text, parts) })
}

func (s *scene) waitFor(room string, wanted func(seen) bool, what string) (found seen) {
	s.t.Helper()
	eventually(s.t, func() (bool, string) {
		all, texts := s.read(room), ""
		for _, m := range all {
			if texts += "\n\n" + m.Text; wanted(m) {
				found = m
				return true, ""
			}
		}
		return false, fmt.Sprintf("%s has no message %s:%s", room, what, texts)
	})
	return found
}

// shows waits for a message that has every part.
func (s *scene) shows(room string, parts ...string) seen {
	s.t.Helper()
	return s.waitFor(room, func(m seen) bool { return hasAll(m.Text, parts) }, fmt.Sprintf("with %q", parts))
}

// ask says something to the bot, and returns the answer in its thread, which must have every part.
func (s *scene) ask(person, room, text string, parts ...string) seen {
	s.t.Helper()
	question := s.say(person, room, "", text, toTheBot)
	answer := s.waitFor(room, func(m seen) bool { return m.Thread == question }, "in answer to "+text)
	if !hasAll(answer.Text, parts) {
		s.t.Fatalf("%s> %s\ngot: %s\nwant: %q", person, text, answer.Text, parts)
	}
	return answer
}

// query asks the database for one value.
func (s *scene) query(query string) (value string) {
	s.t.Helper()
	open := storage.OpenSQLite
	if storage.IsPostgres(s.database) {
		open = func(url string) (*sql.DB, error) { return sql.Open("pgx", url) }
	}
	db, err := open(s.database)
	must(s.t, err)
	must(s.t, errors.Join(db.QueryRowContext(s.t.Context(), query).Scan(&value), db.Close()))
	return value
}

func (s *scene) count(rows string) int {
	s.t.Helper()
	n, err := strconv.Atoi(s.query("SELECT count(*) FROM " + rows))
	must(s.t, err)
	return n
}

// settle waits until the bot has nothing left to do.
func (s *scene) settle() {
	s.t.Helper()
	eventually(s.t, func() (bool, string) { return s.count("work WHERE wanted > delivered") == 0, "some work is never done" })
}

// hasMessages checks the exact number of the bot's messages. A homeserver lists one a moment after it has taken it.
func (s *scene) hasMessages(want int, rooms ...string) {
	s.t.Helper()
	got := 0
	eventually(s.t, func() (bool, string) {
		got = 0
		for _, room := range rooms {
			got += len(s.read(room))
		}
		return got >= want, fmt.Sprintf("there are %d messages; want %d", got, want)
	})
	s.equal("messages", got, want)
}

func (s *scene) patches() []string {
	entries, _ := os.ReadDir(filepath.Join(s.dir, "patches"))
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// apply does what "git apply" would, on a machine that may have no git.
func (s *scene) apply(patch, file string) {
	s.t.Helper()
	diff, diffErr := os.ReadFile(filepath.Join(s.dir, "patches", patch))
	content, err := os.ReadFile(filepath.Join(s.dir, file))
	must(s.t, errors.Join(diffErr, err))
	text := string(content)
	for _, hunk := range strings.Split(string(diff), "\n@@")[1:] {
		var before, after string
		for _, line := range strings.Split(strings.TrimSuffix(hunk, "\n"), "\n")[1:] {
			if line[0] != '+' {
				before += line[1:] + "\n"
			}
			if line[0] != '-' {
				after += line[1:] + "\n"
			}
		}
		text = strings.Replace(text, before, after, 1)
	}
	s.write(file, text)
}

// write replaces a file at once, since the bot may read it at any moment.
func (s *scene) write(file, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, file)
	must(s.t, errors.Join(os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path)))
}

func (s *scene) pinged(m seen, people ...string) {
	s.t.Helper()
	if slices.Sort(m.Pinged); !slices.Equal(m.Pinged, people) {
		s.t.Errorf("it notified %q; want %q:\n%s", m.Pinged, people, m.Text)
	}
}

func (s *scene) equal(what string, got, want int) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s: got %d, want %d", what, got, want)
	}
}

// slots bounds the scenes of all tests. They mostly wait, so the number of processors is no measure.
var slots = make(chan struct{}, 6)

// brief are the plays that a short run keeps: the race detector makes SQLite many times slower.
var brief = regexp.MustCompile(`^from event to patch|^on github|^the form/socket|^reactions`)

// together runs subtests several at a time.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	t.Helper()
	var running sync.WaitGroup
	for name, test := range tests {
		if testing.Short() && !brief.MatchString(name) {
			continue
		}
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, test)
		})
	}
	running.Wait()
}
