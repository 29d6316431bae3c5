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
	"github.com/quotabot/quotabot/bot/webhook"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/storage"
)

func serveCommand(s streams) *cobra.Command {
	var path string
	c := &cobra.Command{
		Use: "serve --config FILE", Short: "Take events, print alerts, and answer commands from standard input", Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if path == "" {
				return errors.New(`serve needs a configuration; name it with --config FILE ("quotabot demo --dir DIR" writes an example)`)
			}
			a, err := openApp(c.Context(), path, s, nil)
			if err != nil {
				return err
			}
			return errors.Join(a.serve(c.Context(), s), a.close())
		},
	}
	c.Flags().StringVar(&path, "config", "", "the configuration `FILE`")
	return c
}

// serve runs until ctx ends, and then finishes the requests and jobs that have begun.
func (a *app) serve(ctx context.Context, s streams) error {
	const patience = 30 * time.Second
	desk := a.bot.Desk
	if a.config.EventsToken == "" {
		return fmt.Errorf("%s: events_token is empty, so no sender could be told from a stranger; set it, or the environment variable that it names", a.config.file)
	}
	if err := desk.Check(ctx); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.config.Listen)
	if err != nil {
		return fmt.Errorf("%w; set listen to a free address, such as 127.0.0.1:8081", err)
	}
	server := &http.Server{ReadHeaderTimeout: patience, ReadTimeout: 2 * patience, Handler: webhook.Handler(webhook.Options{
		Token: a.config.EventsToken, Ingest: a.bot.Ingest, Log: a.bot.Log,
		Source: func(name storage.SourceName) error {
			_, err := desk.Source(name)
			return err
		},
	})}
	if a.config.Slack != nil || slices.ContainsFunc(a.config.Sources, func(sc sourceConfig) bool {
		return slices.ContainsFunc(sc.Alerts, func(d storage.Destination) bool { return d != terminal.Destination })
	}) {
		fmt.Fprintln(s.err, "This build has no chat but the terminal, so every alert is printed here.")
	}
	fmt.Fprintf(s.err, "Listening on http://%s/v1/events. Commands typed here run as %s.\n", listener.Addr(), a.config.terminalUser())

	group, ctx := errgroup.WithContext(ctx)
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
		return server.Shutdown(drain)
	})
	group.Go(func() error {
		keepRunningInBackground()
		c := console.Console{Desk: desk, Chat: a.chat, Person: a.config.terminalUser()}
		// A server without input is the usual kind, so its end or failure stops nothing.
		_ = console.Listen(ctx, s.in, nil, func(line string) error { return c.Answer(ctx, line) })
		return nil
	})
	return group.Wait()
}
