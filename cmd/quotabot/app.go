package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/matrix"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/notify/slack"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

// app is the program, wired together.
type app struct {
	config configuration
	bot    *bot.Bot
	chat   *terminal.Chat
	pushes map[storage.SourceName]*webhook.Push
	slack  *slack.Chat  // nil unless it is configured
	matrix *matrix.Chat // likewise

	newDatabase bool
}

// openApp reads a configuration and opens its database. A nil clock is the system's.
func openApp(ctx context.Context, path string, s streams, clock func() time.Time) (*app, error) {
	c, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	people, err := c.people()
	if err != nil {
		return nil, c.Locate(config.Under("people", err))
	}
	remind, err := c.Remind.Parse()
	if err != nil {
		return nil, c.Locate(config.Under("remind", err))
	}
	sources, err := c.sources()
	if err != nil {
		return nil, err
	}
	pushes, err := c.pushes(ctx)
	if err != nil {
		return nil, err
	}
	folders := folder.Folders{Patches: c.Resolve(c.Patches), Tickets: c.Resolve(c.Tickets)}
	desk := &commands.Desk{Sources: sources, Platforms: allPlatforms(), Forge: folders, Tracker: folders, ExpireAfter: time.Duration(c.ExpireAfter), People: people}
	if err := c.outlets(desk); err != nil {
		return nil, c.Locate(err)
	}
	logFrom := func(level slog.Level) *slog.Logger {
		if c.LogFormat == "json" {
			return slog.New(slog.NewJSONHandler(s.err, &slog.HandlerOptions{Level: level}))
		}
		return slog.New(slog.NewTextHandler(s.err, &slog.HandlerOptions{Level: level}))
	}
	_, missing := os.Stat(c.Resolve(c.Database))
	desk.Store, err = storage.Open(ctx, storage.Options{Path: c.Resolve(c.Database), Now: clock, Log: logFrom(slog.LevelWarn)})
	if err != nil {
		return nil, err
	}
	if err := desk.BindRequesters(ctx); err != nil {
		return nil, errors.Join(err, desk.Store.Close())
	}
	log := logFrom(slog.LevelInfo)
	a := &app{config: c, pushes: pushes, chat: &terminal.Chat{Out: s.out, Style: prose.Plain{Width: s.width(), Coloured: s.coloured()}}}
	a.newDatabase = missing != nil && !storage.IsPostgres(c.Database)
	a.bot = &bot.Bot{
		Desk: desk, PollEvery: time.Duration(c.PollEvery),
		Chats: a.chatOf, ResolveAfter: time.Duration(c.ResolveAfter), Remind: remind, Log: log,
	}
	if s := c.Slack; s != nil {
		a.slack = slack.New(slack.Options{BotToken: secret(&s.BotToken), AppToken: secret(s.AppToken), APIURL: s.APIURL, Command: s.Command, People: people, Log: log})
	}
	if m := c.Matrix; m != nil {
		a.matrix = matrix.New(matrix.Options{
			Homeserver: m.Homeserver, AccessToken: secret(&m.AccessToken), Rooms: c.places(storage.Matrix, m.Rooms...),
			Keys: c.Resolve(cmp.Or(m.Keys, "matrix-keys.db")), RecoveryKey: secret(m.RecoveryKey), People: people, Log: log,
		})
	}
	return a, nil
}

// chatOf falls back on the terminal, also for what was meant for a chat that has left the configuration.
func (a *app) chatOf(d storage.Destination) notify.Chat {
	switch {
	case d.Chat() == storage.Slack && a.slack != nil:
		return a.slack
	case d.Chat() == storage.Matrix && a.matrix != nil:
		return a.matrix
	default:
		return a.chat
	}
}

func (a *app) close() error {
	if a.bot.Desk.Store == nil {
		return nil
	}
	return a.bot.Desk.Store.Close()
}

// follow keeps every live source up to date. The function that it returns ends that, and waits.
func (a *app) follow(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	type follower interface {
		Start(context.Context) (wait func())
	}
	var waits []func()
	for _, s := range a.bot.Desk.Sources {
		if reader, isLive := s.Reader.(follower); isLive {
			waits = append(waits, reader.Start(ctx))
		}
	}
	return func() {
		cancel()
		for _, wait := range waits {
			wait()
		}
	}
}
