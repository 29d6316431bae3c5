// Package stage plays the demo: it acts out people and platforms in front of the real bot, on a clock of its own.
package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/bot/console"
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
func (st *Stage) Play(ctx context.Context, b *bot.Bot, chat *terminal.Chat, telling Telling) error {
	st.bot = b
	st.chat = chat
	st.console = console.Console{Desk: b.Desk, Chat: chat, AsChat: true}
	var err error
	switch {
	case !st.played:
		err = errors.Join(st.playStories(ctx, telling), st.forgetTalks(ctx))
	case telling == firstMinute:
		err = st.narrate("The stories have been played in " + prose.Clean(st.dir) + ", so the demo goes on from there. For a fresh start, name another folder.")
	default:
		err = fmt.Errorf("the stories have been played in %s; to hear one, leave out --dir or name a new folder", st.dir)
	}
	if err != nil {
		return err
	}
	if err := st.wait(ctx, 0); err != nil {
		return err
	}
	return st.invite()
}

// forgetTalks keeps a newcomer's first "it" from meaning something in a story.
func (st *Stage) forgetTalks(ctx context.Context) error {
	return st.bot.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.ForgetTalks(terminal.Destination) })
}

// thingsToTry work in any order, and after any story.
var thingsToTry = []string{
	"what's my quota?",
	"why does example2 get nothing?",
	"is anyone sitting on quota they don't use?",
	"how much quota do 20 n1-standard-8 need?",
	"raise team-example to 32 GB for 2 days",
}

// invite ends the stories with what to try next.
func (st *Stage) invite() error {
	style := st.chat.Style
	lines := []string{
		st.narration("More stories: quotabot demo --story all"),
		st.narration("The files are in " + prose.Clean(st.dir)),
		st.narration(`Your turn, as ana. "as ben" makes you a reviewer, and "quit" ends. Try:`),
	}
	for _, thing := range thingsToTry {
		lines = append(lines, "    "+style.Paint(prose.Cyan, thing))
	}
	return st.chat.Print(strings.Join(lines, "\n") + "\n")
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

func (st *Stage) narrate(text string) error { return st.chat.Print(st.narration(text) + "\n") }

// narration sets the demo's own words apart from the bot's.
func (st *Stage) narration(text string) string {
	return st.chat.Style.Paint(prose.Magenta, "# "+strings.ReplaceAll(text, "\n", "\n# "))
}
