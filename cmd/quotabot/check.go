package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func checkCommand(s streams) *cobra.Command {
	return configuredCommand("check", "Try the sources, tokens, scopes and channels, and say how to mend what is wrong", s, (*app).check)
}

// checkPatience is for the sources, and then again for the chats.
const checkPatience = time.Minute

// check posts nothing. It fails if anything that it tried does.
func (a *app) check(ctx context.Context, s streams) error {
	failures := 0
	report := func(about string, checks []notify.Check) {
		for _, c := range checks {
			fmt.Fprintf(s.out, "%-8s %s: %s\n", c.Outcome, about, prose.Printable(c.Says))
			if c.Outcome == notify.Broken {
				failures++
			}
		}
	}
	report("configuration", a.checkConfig())
	report("database", a.checkDatabase(ctx))
	a.lookUp(ctx)
	report("people", a.found.Checks)
	for i, checks := range a.checkSources(ctx) {
		report("source "+string(a.bot.Desk.Sources[i].Name), checks)
	}
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	report("requests", a.checkRequests(ctx))
	if c := a.config.Slack; c != nil && strings.TrimSpace(c.BotToken) != "" {
		report("Slack", a.slack.Check(ctx, c.Workspaces, a.config.places(storage.Slack, c.Channels...)))
	}
	if c := a.config.Matrix; c != nil && strings.TrimSpace(c.AccessToken) != "" {
		report("Matrix", a.matrix.Check(ctx))
	}
	if failures > 0 {
		return fmt.Errorf("%d of the checks failed; mend what they say, and check again", failures)
	}
	_, err := fmt.Fprintf(s.out, "Nothing failed. To start: quotabot serve --config %s\n", prose.Quote(a.config.Path))
	return err
}

func (a *app) checkConfig() (checks notify.Checks) {
	c := a.config
	if a.newDatabase {
		checks.Add(notify.Passed, "%s is valid; there was no database at %s, so an empty one has been made", c.Path, c.Resolve(c.Database))
	} else {
		checks.Add(notify.Passed, "%s is valid, and the database opens", c.Path)
	}
	if err := c.checkSecrets(); err != nil {
		for line := range strings.Lines(err.Error()) {
			checks.Add(notify.Broken, "%s", line)
		}
	}
	for _, note := range c.warnings() {
		checks.Add(notify.Doubted, "%s", note)
	}
	if c.Matrix != nil && len(c.matrixRooms()) == 0 {
		checks.Add(notify.Broken, "no Matrix room is listed, so the bot joins none; add one under matrix.rooms or a source's alerts")
	}
	if c.Slack != nil && secret(c.Slack.SigningSecret) != "" && c.Slack.AppToken == nil {
		checks.Add(notify.Doubted, "signing_secret cannot be tried from here; Slack tries it when you save https://YOUR-HOST/slack/events as the app's request URL while serve runs")
	}
	return checks
}

// checkDatabase says only what is wrong. Without a running serve there is no leader, which is no fault.
func (a *app) checkDatabase(ctx context.Context) (checks notify.Checks) {
	store := a.bot.Desk.Store
	if err := store.Verify(ctx); err != nil {
		checks.Add(notify.Broken, "%v", err)
		return checks
	}
	err := store.Led(ctx)
	switch {
	case err == nil || errors.Is(err, storage.ErrNoLeader):
	case errors.Is(err, storage.ErrSetBack):
		checks.Add(notify.Doubted, "%v; check the clocks, and serve will mend the stored times when it runs", err)
	default:
		checks.Add(notify.Broken, "%v; read the log of serve, and restart it", err)
	}
	return checks
}

// checkSources tries them side by side, so that one which hangs fails no other.
func (a *app) checkSources(ctx context.Context) []notify.Checks {
	ctx, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	var results []chan notify.Checks
	for _, source := range a.bot.Desk.Sources {
		result := make(chan notify.Checks, 1)
		results = append(results, result)
		go func() { result <- a.checkSource(ctx, source) }()
	}
	all := make([]notify.Checks, len(results))
	for i, result := range results {
		deadline, _ := ctx.Deadline()
		select {
		case all[i] = <-result:
		case <-time.After(max(time.Until(deadline), 0) + time.Second): // a file's read cannot be called off
			all[i].Add(notify.Broken, "it has not answered in time; check that it can be reached")
		}
	}
	return all
}

func (a *app) checkSource(ctx context.Context, source commands.Source) (checks notify.Checks) {
	desk := a.bot.Desk
	checks = desk.CheckSource(ctx, source)
	inChat := slices.ContainsFunc(source.Alerts, func(d storage.Destination) bool { return d.Chat() != "" })
	if (a.slack != nil || a.matrix != nil) && !inChat {
		checks.Add(notify.Doubted, "its incidents and requests reach no reviewer in chat; name a channel or room under alerts")
	}
	for _, chat := range []storage.ChatName{storage.Slack, storage.Matrix} {
		for _, reviewer := range source.Reviewers {
			if id, _ := desk.People.ID(reviewer, chat); id == "" && a.config.has(chat) {
				checks.Add(notify.Doubted, "the reviewer %s is a stranger in %s; if they have an account there, add its id under people", reviewer, chat)
			}
		}
	}
	return checks
}

// checkRequests names the open requests whose source has left the configuration.
func (a *app) checkRequests(ctx context.Context) (checks notify.Checks) {
	desk := a.bot.Desk
	open, err := storage.Read(ctx, desk.Store, (*storage.Tx).OpenRequests)
	if err != nil {
		checks.Add(notify.Broken, "%v", err)
	}
	for _, r := range open {
		if _, err := desk.Source(r.Source); err != nil {
			checks.Add(notify.Doubted, "%s is open, but its source %s is gone; put a source of that name back, or end it with: quotabot cancel %[1]s --config %[3]s",
				r.ID, r.Source, prose.Quote(a.config.Path))
		}
	}
	return checks
}
