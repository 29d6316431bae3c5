package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/bot/matrix"
	"github.com/quotabot/quotabot/bot/slack"
	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/commands/platform"
	matrixchat "github.com/quotabot/quotabot/notify/matrix"
	"github.com/quotabot/quotabot/storage"
)

// How calls and messages reach a running server.

func (d *daemon) serveHTTP(ctx context.Context, listener net.Listener, routes http.Handler) error {
	const patience = 30 * time.Second
	server := &http.Server{ReadHeaderTimeout: patience, ReadTimeout: 2 * patience, Handler: routes}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	if server.Shutdown(drain) != nil {
		d.log.Warn("some calls had not finished in time, and were cut off unanswered", "after", patience)
		return server.Close()
	}
	return nil
}

// lastingRoutes serves the probes and the metrics, and hands all else to the app of the moment.
func (d *daemon) lastingRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /readyz", d.monitor.Ready)
	routes.Handle("GET /metrics", webhook.Guarded(d.app.Get().config.MetricsToken, d.monitor.Metrics()))
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { d.webhooks.Get().ServeHTTP(w, r) })
	return routes
}

// webhooksOf serves the events and the webhooks that come in.
func (d *daemon) webhooksOf(a *app) http.Handler {
	desk := a.bot.Desk
	ingest := func(ctx context.Context, reports []platform.Report) (int, error) {
		added, err := a.bot.Ingest(ctx, reports)
		d.monitor.CountEvents(len(reports), added, err)
		return added, err
	}
	return webhook.Handler(webhook.Options{
		Token: secret(a.config.EventsToken), Ingest: ingest, Pushes: a.pushes, Forges: a.config.webhooks(), Notice: desk.Notice, Log: d.log,
		Unreadable: d.monitor.CountUnreadable,
		Source: func(name storage.SourceName) error {
			_, err := desk.Source(name)
			return err
		},
	})
}

// listenToSlack starts each transport that has its secret. A Slack that is down, or refuses, stops nothing else.
func (d *daemon) listenToSlack(ctx context.Context, group *errgroup.Group, routes *http.ServeMux) {
	a := d.app.Get()
	c := a.config.Slack
	if c == nil {
		return
	}
	listener := &slack.Listener{
		Chat: d.slack, Audience: func() slack.Audience { return d.app.Get().slackAudience() },
		Receive: a.bot.Receive, IsInThread: a.bot.IsInThread, Tell: a.bot.Tell, Log: d.log, // these need only the store
	}
	if c.SigningSecret != nil {
		routes.Handle("/slack/", listener.Handler(secret(c.SigningSecret)))
	}
	group.Go(func() error {
		if id, err := d.slack.Identity(ctx); err == nil {
			d.log.Info("signed in to Slack", "as", id.UserName, "workspace", id.WorkspaceName)
		} else if ctx.Err() == nil {
			d.log.Error("could not sign in to Slack, and will try again when there is need", "error", err)
		}
		if c.AppToken != nil {
			listener.Listen(ctx)
		}
		return nil
	})
}

func (a *app) slackAudience() slack.Audience {
	c := a.config.Slack
	audience := slack.Audience{Workspaces: c.Workspaces, People: a.site.People}
	if len(c.Channels) == 0 {
		return audience
	}
	audience.Channels = a.config.places(storage.Slack, c.Channels...)
	for _, source := range a.found.Sources {
		for _, route := range source.Routes {
			for _, destination := range route.Alerts {
				audience.Channels = append(audience.Channels, destination.ID())
			}
		}
	}
	return audience
}

// listenToMatrix starts afresh whenever the settings or the rooms change.
func (d *daemon) listenToMatrix(ctx context.Context, started time.Time) {
	d.matrix.Follow(ctx, func(ctx context.Context, chat *matrixchat.Chat) {
		if chat != nil {
			listener := matrix.Listener{Chat: chat, Store: d.store, Started: started, Log: d.log}
			listener.Listen(ctx)
		}
	})
}
