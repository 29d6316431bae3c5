package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/bot/console"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// clockFile marks a folder in which the stories have been played, and keeps the demo's time.
const clockFile = ".demo-clock"

// The demo's people.
const (
	requester storage.Person = "ana"
	reviewer  storage.Person = "ben"
)

func demoCommand(s streams) *cobra.Command {
	var dir string
	c := &cobra.Command{
		Use: "demo [--dir DIR]", Short: "Play four stories on made-up data, then take your commands", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if dir == "" {
				dir, err = os.MkdirTemp("", "quotabot-demo-")
				if err != nil {
					return fmt.Errorf("%w; name a folder with --dir", err)
				}
			}
			return runDemo(c.Context(), dir, s)
		},
	}
	c.Flags().StringVar(&dir, "dir", "", "the folder for its files and patches (default: a new temporary one)")
	return c
}

// stage is the running demo: the real program, on a clock of its own.
type stage struct {
	*app
	dir     string
	now     time.Time
	console console.Console
}

func runDemo(ctx context.Context, dir string, s streams) (err error) {
	st := &stage{dir: dir, now: demo.Start}
	saved, err := os.ReadFile(filepath.Join(dir, clockFile))
	played := err == nil && st.now.UnmarshalText(saved) == nil
	if !played {
		if err := demo.Write(dir); err != nil {
			return err
		}
	}
	st.app, err = openApp(ctx, filepath.Join(dir, demo.ConfigFile), s, func() time.Time { return st.now })
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, st.close()) }()
	st.console = console.Console{Desk: st.bot.Desk, Chat: st.chat, AsChat: true}
	if played {
		err = st.narrate("The stories have been played in " + dir + ", so the demo goes on from there. For a fresh start, name another folder.")
	} else {
		err = st.play(ctx)
	}
	if err = errors.Join(err, st.wait(ctx, 0), st.narrate(yourTurn(dir))); err != nil {
		return err
	}
	return st.listen(ctx, s)
}

func yourTurn(dir string) string {
	return `Your turn. You are ana, who owns jobs; ben and cleo are reviewers. Try:
  help
  request big-job memory=14Gi the input has grown
  as ben
  requests
  approve R5
Only in the demo: "as NAME" changes who you are, "wait 20m" moves the clock, and "quit" ends it.
Patches land in ` + filepath.Join(dir, "patches") + `, and "git apply" takes them in ` + dir + `.`
}

var errQuit = errors.New("quit")

func (st *stage) listen(ctx context.Context, s streams) error {
	st.console.Person = requester
	var prompt func()
	if s.interactive() {
		prompt = func() { fmt.Fprintf(s.out, "%s> ", st.console.Person) }
	}
	err := console.Listen(ctx, s.in, prompt, func(line string) error {
		if prompt == nil {
			fmt.Fprintf(s.out, "%s> %s\n", st.console.Person, prose.Printable(line))
		}
		return st.handle(ctx, line)
	})
	if errors.Is(err, errQuit) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (st *stage) handle(ctx context.Context, line string) error {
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
	case "wait":
		length, err := commands.ParseDuration(strings.Join(words[1:], ""))
		if err != nil {
			return st.chat.Reply(notify.Failure(err))
		}
		return errors.Join(st.narrate("It is now "+st.now.Add(length).Format("2006-01-02 15:04 UTC")+"."), st.wait(ctx, length))
	default:
		return errors.Join(st.console.Answer(ctx, line), st.wait(ctx, 0))
	}
}

// become switches the person, and runs the rest of the line if it has a command.
func (st *stage) become(ctx context.Context, p storage.Person, line string, hasCommand bool) error {
	switch p {
	case "requester":
		p = requester
	case "reviewer":
		p = reviewer
	}
	if !plainName.MatchString(string(p)) || p == "quotabot" {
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
func (st *stage) wait(ctx context.Context, length time.Duration) error {
	st.now = st.now.Add(length)
	if err := errors.Join(st.bot.Settle(ctx), st.bot.Tick(ctx), st.bot.Settle(ctx)); err != nil {
		if err := st.chat.Reply(notify.Failure(err)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(st.dir, clockFile), []byte(st.now.Format(time.RFC3339)), 0o600)
}

func (st *stage) narrate(text string) error {
	return st.chat.Print("# " + strings.ReplaceAll(text, "\n", "\n# ") + "\n")
}
