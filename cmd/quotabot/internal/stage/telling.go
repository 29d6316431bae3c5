package stage

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

// Telling is what the demo shows: a story by its name, all of them, or the first minute. What it does not show happens
// all the same, so that the folder always holds the same requests and incidents.
type Telling string

const (
	firstMinute Telling = ""
	everything  Telling = "all"
)

// Choose reads the name of a story. Without one, the demo tells the first minute.
func Choose(name string) (Telling, error) {
	telling := Telling(strings.ToLower(name))
	var names []string
	for _, s := range stories() {
		names = append(names, string(s.name))
	}
	if telling == firstMinute || telling == everything || slices.Contains(names, string(telling)) {
		return telling, nil
	}
	return "", fmt.Errorf("there is no story %q; choose %s or %s", name, strings.Join(names, ", "), everything)
}

// Contents lists the stories, one to a line.
func Contents() string {
	var lines []string
	for _, s := range append(stories(), story{name: everything, title: "All of these."}) {
		lines = append(lines, fmt.Sprintf("  %-11s%s", s.name, s.title))
	}
	return strings.Join(lines, "\n")
}

func (t Telling) shows(s story, sc scene) bool {
	return t == everything || t == s.name || t == firstMinute && sc.main
}

// playStories plays every story, and prints those scenes that the telling shows.
func (st *Stage) playStories(ctx context.Context, telling Telling) error {
	out, chats := st.chat.Out, st.bot.Chats
	defer func() { st.chat.Out, st.bot.Chats = out, chats }()
	if err := st.recall(ctx); err != nil {
		return err
	}
	for _, s := range stories() {
		if s.onRequest && !telling.shows(s, s.scenes[0]) {
			continue
		}
		st.bot.Chats = func(storage.Destination) notify.Chat {
			return storyChat{chat: st.chat, about: s.about, short: telling == firstMinute}
		}
		for i, sc := range s.scenes {
			st.chat.Out = io.Discard
			if telling.shows(s, sc) {
				st.chat.Out = out
			}
			steps := sc.steps
			if i == 0 {
				steps = append([]step{tell(s.title)}, steps...)
			}
			if err := st.perform(ctx, steps); err != nil {
				return err
			}
		}
	}
	return nil
}

func (st *Stage) perform(ctx context.Context, steps []step) error {
	for _, next := range steps {
		if err := next(ctx, st); err != nil {
			return err
		}
	}
	return nil
}

// storyChat prints those of the bot's posts that belong to a story.
type storyChat struct {
	chat  *terminal.Chat
	about []string
	short bool // it leaves out edits, which in a chat are no new messages
}

// Send implements notify.Chat.
func (c storyChat) Send(ctx context.Context, o notify.Outgoing) (storage.ChatID, error) {
	belongs := slices.Contains(c.about, o.Name) || slices.Contains(c.about, string(o.Thread))
	if !belongs || c.short && o.Edits != "" {
		unseen := terminal.Chat{Out: io.Discard}
		return unseen.Send(ctx, o)
	}
	return c.chat.Send(ctx, o)
}
