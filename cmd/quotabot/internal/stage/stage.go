// Package stage plays the demo: it acts out people and platforms in front of the real bot, on a clock of its own.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/bot/console"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

// clockFile marks a folder in which the stories have been played, and keeps the demo's time.
const clockFile = ".demo-clock"

// The demo's people.
const (
	requester storage.Person = "ana"
	reviewer  storage.Person = "ben"
)

// Stage is the demo's folder and its clock.
type Stage struct {
	dir    string
	now    time.Time
	played bool // the stories have been played in this folder before

	bot     *bot.Bot
	chat    *terminal.Chat
	console console.Console
}

// Set writes the demo's files into a folder, unless it has been played there before.
func Set(dir string) (*Stage, error) {
	st := &Stage{dir: dir, now: demo.Start}
	saved, err := os.ReadFile(filepath.Join(dir, clockFile))
	st.played = err == nil && st.now.UnmarshalText(saved) == nil
	if st.played {
		return st, nil
	}
	return st, demo.Write(dir)
}

// ConfigFile is the path of the demo's configuration.
func (st *Stage) ConfigFile() string { return filepath.Join(st.dir, demo.ConfigFile) }

// Now is the clock that the bot must go by.
func (st *Stage) Now() time.Time { return st.now }

// Play acts out the stories, once in each folder, and says what to try next.
func (st *Stage) Play(ctx context.Context, b *bot.Bot, chat *terminal.Chat) error {
	st.bot = b
	st.chat = chat
	st.console = console.Console{Desk: b.Desk, Chat: chat, AsChat: true}
	var err error
	if st.played {
		err = st.narrate("The stories have been played in " + st.dir + ", so the demo goes on from there. For a fresh start, name another folder.")
	} else {
		err = errors.Join(st.playStories(ctx), st.forgetTalks(ctx))
	}
	if err != nil {
		return err
	}
	if err := st.wait(ctx, 0); err != nil {
		return err
	}
	return st.narrate(yourTurn(st.dir))
}

// forgetTalks keeps a newcomer's first "it" from meaning something in a story.
func (st *Stage) forgetTalks(ctx context.Context) error {
	return st.bot.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.ForgetTalks(terminal.Destination) })
}

func yourTurn(dir string) string {
	return `Your turn. You are ana, who owns jobs; ben and cleo are reviewers. Try:
  help
  idle
  request big-job memory=14Gi the input has grown
  as ben
  requests
  approve R5
Only in the demo: "as NAME" changes who you are, "wait 20m" moves the clock, "deploy R5" rolls a patch out, and "quit" ends it.
Patches land in ` + filepath.Join(dir, "patches") + `, and "git apply" takes them in ` + dir + `.`
}

var errQuit = errors.New("quit")

// Listen takes commands until the input ends. Unless a person types them, it shows each before its answer.
func (st *Stage) Listen(ctx context.Context, in io.Reader, interactive bool) error {
	st.console.Person = requester
	var prompt func()
	if interactive {
		prompt = func() { fmt.Fprintf(st.chat.Out, "%s> ", st.console.Person) }
	}
	err := console.Listen(ctx, in, prompt, func(line string) error {
		if prompt == nil {
			fmt.Fprintf(st.chat.Out, "%s> %s\n", st.console.Person, prose.Printable(line))
		}
		return st.handle(ctx, line)
	})
	if errors.Is(err, errQuit) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (st *Stage) handle(ctx context.Context, line string) error {
	words := commands.Words(line)
	var command string
	if len(words) > 0 {
		command = strings.ToLower(words[0])
	}
	switch command {
	case "quit", "exit":
		return errQuit
	case "as":
		var name string
		if len(words) > 1 {
			name = strings.ToLower(strings.TrimRight(words[1], ":,"))
		}
		return st.become(ctx, storage.Person(name), line, len(words) > 2)
	case "deploy":
		return st.deploy(ctx, words[1:])
	case "wait":
		length, err := commands.ParseDuration(strings.Join(words[1:], ""))
		if err != nil {
			return st.chat.Reply(notify.Failure(err))
		}
		return errors.Join(st.narrate("It is now "+st.now.Add(length).Format("2006-01-02 15:04 UTC")+"."), st.passTime(ctx, length))
	default:
		return errors.Join(st.console.Answer(ctx, line), st.wait(ctx, 0))
	}
}

var oneWord = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// become switches the person, and runs the rest of the line if it has a command.
func (st *Stage) become(ctx context.Context, p storage.Person, line string, hasCommand bool) error {
	switch p {
	case "requester":
		p = requester
	case "reviewer":
		p = reviewer
	}
	if !oneWord.MatchString(string(p)) || p == "quotabot" {
		return st.chat.Reply(notify.Failure(errors.New(`say who you want to be, as in "as ben"`)))
	}
	st.console.Person = p
	if hasCommand {
		return st.handle(ctx, strings.Join(strings.Fields(line)[2:], " "))
	}
	role := "who may ask, but not approve"
	if slices.Contains(st.bot.Desk.Sources[0].Reviewers, p) {
		role = "a reviewer"
	}
	return st.narrate(fmt.Sprintf("You are now %s, %s.", p, role))
}

// wait moves the clock, and lets the bot do all that has come due. What fails is shown, and is tried again later.
func (st *Stage) wait(ctx context.Context, length time.Duration) error {
	st.now = st.now.Add(length)
	if err := errors.Join(st.bot.Settle(ctx), st.bot.Tick(ctx), st.bot.Settle(ctx)); err != nil {
		if err := st.chat.Reply(notify.Failure(err)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(st.dir, clockFile), []byte(st.now.Format(time.RFC3339)), 0o600)
}

func (st *Stage) narrate(text string) error {
	return st.chat.Print("# " + strings.ReplaceAll(text, "\n", "\n# ") + "\n")
}
