package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

// app is the program, wired together.
type app struct {
	config config
	bot    *bot.Bot
	chat   *terminal.Chat
}

// openApp reads a configuration and opens its database. A nil clock is the system's.
func openApp(ctx context.Context, path string, s streams, clock func() time.Time) (*app, error) {
	c, err := readConfig(path)
	if err != nil {
		return nil, err
	}
	sources, err := c.sources()
	if err != nil {
		return nil, err
	}
	log := slog.New(slog.NewTextHandler(s.err, &slog.HandlerOptions{Level: slog.LevelWarn}))
	store, err := storage.Open(ctx, storage.Options{Path: c.path(c.Database), Now: clock, Log: log})
	if err != nil {
		return nil, err
	}
	folders := folder.Folders{Patches: c.path(c.Patches), Tickets: c.path(c.Tickets)}
	chat := &terminal.Chat{Out: s.out, Style: notify.Plain{Width: s.width()}}
	return &app{config: c, chat: chat, bot: &bot.Bot{
		Desk:         &commands.Desk{Sources: sources, Store: store, Forge: folders, Tracker: folders, ExpireAfter: time.Duration(c.ExpireAfter)},
		Chats:        func(storage.Destination) notify.Chat { return chat },
		ResolveAfter: time.Duration(c.ResolveAfter),
		Log:          log,
	}}, nil
}

func (a *app) close() error {
	if a.bot.Desk.Store == nil {
		return nil
	}
	return a.bot.Desk.Store.Close()
}
