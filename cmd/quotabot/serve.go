package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/bot/console"
	"github.com/quotabot/quotabot/bot/matrix"
	"github.com/quotabot/quotabot/bot/monitor"
	"github.com/quotabot/quotabot/bot/slack"
	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

func serveCommand(s streams) *cobra.Command {
	return configuredCommand("serve", "Take events, post alerts, and answer commands from chat and standard input", s, (*app).serve)
}

// configuredCommand is one that takes a configuration and nothing else.
func configuredCommand(name, summary string, s streams, run func(*app, context.Context, streams) error) *cobra.Command {
	var path string
	c := &cobra.Command{
		Use: name + " --config FILE", Short: summary, Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if path == "" {
				return fmt.Errorf(`%s needs a configuration; name it with --config FILE ("quotabot demo --dir DIR" writes an example)`, name)
			}
			a, err := openApp(c.Context(), path, s, nil)
			if err != nil {
				return err
			}
			return errors.Join(run(a, c.Context(), s), a.close())
		},
	}
	c.Flags().StringVar(&path, "config", "", "the configuration `FILE`")
	return c
}

// serve runs until ctx ends, and then finishes the requests and jobs that have begun.
func (a *app) serve(ctx context.Context, s streams) error {
	const patience = 30 * time.Second
	desk := a.bot.Desk
	started := time.Now()
	if err := a.config.checkSecrets(); err != nil {
		return err
	}
	if err := a.checkFileSources(ctx); err != nil {
		return err
	}
	stopFollowing := a.follow(context.WithoutCancel(ctx))
	defer stopFollowing()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.config.Listen)
	if err != nil {
		return fmt.Errorf("%w; set listen to a free address, such as 127.0.0.1:8081", err)
	}
	say := func(line string) { fmt.Fprintln(s.err, line) }
	if a.config.LogFormat == "json" {
		say = func(line string) { a.bot.Log.Info(line) }
	}
	for _, note := range a.config.warnings() {
		say("Note: " + note + ".")
	}
	say(fmt.Sprintf("Listening on http://%s/v1/events. Commands typed here run as %s.", listener.Addr(), a.terminalUser()))

	group, ctx := errgroup.WithContext(ctx)
	routes := a.routes()
	a.listenToSlack(ctx, group, routes)
	a.bot.Leading = append(a.bot.Leading, a.bot.RerouteOnce, a.bot.ForgetRefutedLimits)
	if a.matrix != nil {
		a.bot.Leading = append(a.bot.Leading, (&matrix.Listener{Chat: a.matrix, Store: desk.Store, Started: started, Log: a.bot.Log}).Listen)
	}
	server := &http.Server{ReadHeaderTimeout: patience, ReadTimeout: 2 * patience, Handler: routes}
	group.Go(func() error { return a.bot.Run(ctx) })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		if server.Shutdown(drain) != nil {
			a.bot.Log.Warn("some calls had not finished in time, and were cut off unanswered", "after", patience)
			return server.Close()
		}
		return nil
	})
	group.Go(func() error {
		keepRunningInBackground()
		c := console.Console{Desk: desk, Chat: a.chat, Person: a.terminalUser()}
		// A server without input is the usual kind, so its end or failure stops nothing.
		_ = console.Listen(ctx, s.in, nil, func(line string) error { return c.Answer(ctx, line) })
		return nil
	})
	return group.Wait()
}

// routes serves the probes, the metrics, and the events and webhooks that come in.
func (a *app) routes() *http.ServeMux {
	desk := a.bot.Desk
	routes := http.NewServeMux()
	watch := monitor.New(monitor.Options{Desk: desk, Version: version(), Log: a.bot.Log, NameScopes: a.config.MetricsToken != nil})
	routes.HandleFunc("GET /readyz", watch.Ready)
	routes.Handle("GET /metrics", webhook.Guarded(a.config.MetricsToken, watch.Metrics()))
	ingest := func(ctx context.Context, reports []platform.Report) (int, error) {
		added, err := a.bot.Ingest(ctx, reports)
		watch.CountEvents(len(reports), added, err)
		return added, err
	}
	routes.Handle("/", webhook.Handler(webhook.Options{
		Token: secret(a.config.EventsToken), Ingest: ingest, Pushes: a.pushes, Forges: a.config.webhooks(), Notice: desk.Notice, Log: a.bot.Log,
		Unreadable: watch.CountUnreadable,
		Source: func(name storage.SourceName) error {
			_, err := desk.Source(name)
			return err
		},
	}))
	return routes
}

// listenToSlack starts each transport that has its secret. A Slack that is down, or refuses, stops nothing else.
func (a *app) listenToSlack(ctx context.Context, group *errgroup.Group, routes *http.ServeMux) {
	c := a.config.Slack
	if c == nil {
		return
	}
	listener := &slack.Listener{
		Chat: a.slack, Workspaces: c.Workspaces, People: a.bot.Desk.People,
		Receive: a.bot.Receive, IsInThread: a.bot.IsInThread, Tell: a.bot.Tell, Log: a.bot.Log,
	}
	if len(c.Channels) > 0 {
		listener.Channels = a.config.places(storage.Slack, c.Channels...)
	}
	if c.SigningSecret != nil {
		routes.Handle("/slack/", listener.Handler(secret(c.SigningSecret)))
	}
	group.Go(func() error {
		if id, err := a.slack.Identity(ctx); err == nil {
			a.bot.Log.Info("signed in to Slack", "as", id.UserName, "workspace", id.WorkspaceName)
		} else if ctx.Err() == nil {
			a.bot.Log.Error("could not sign in to Slack, and will try again when there is need", "error", err)
		}
		if c.AppToken != nil {
			listener.Listen(ctx)
		}
		return nil
	})
}

// checkFileSources refuses a source whose files are missing, which is a slip in the configuration. A service that is
// down is waited for. So is a dump that is damaged, unless that would leave the bot with no source at all.
func (a *app) checkFileSources(ctx context.Context) error {
	const longestRead = 5 * time.Second
	desk := a.bot.Desk
	var slips, damage []error
	for i, source := range desk.Sources {
		if source.Live != nil || source.Polling != nil {
			continue
		}
		source.Reader = commands.Impatient(source.Reader, longestRead)
		desk.Sources[i] = source
		alone := commands.Desk{Store: desk.Store, Sources: []commands.Source{source}}
		err := alone.Check(ctx)
		if _, isDamaged := errors.AsType[*snapshot.ContentError](err); isDamaged {
			damage = append(damage, err)
		} else if err != nil {
			slips = append(slips, err)
		}
	}
	if len(slips) > 0 || len(damage) == len(desk.Sources) {
		return errors.Join(slices.Concat(slips, damage)...)
	}
	for _, err := range damage {
		a.bot.Log.Warn("a source cannot be read, and is waited for", "error", err)
	}
	return nil
}
