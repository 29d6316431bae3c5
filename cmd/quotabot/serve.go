package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/bot/console"
	"github.com/quotabot/quotabot/bot/monitor"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify/matrix"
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

// daemon is a running app, which a new configuration or a look-up replaces.
type daemon struct {
	*process
	app      bot.Current[*app]
	matrix   bot.Current[*matrix.Chat]
	webhooks bot.Current[http.Handler]
	monitor  *monitor.Monitor

	changing      sync.Mutex // is held while the app is replaced, and guards the rest
	running       followers
	answersTaken  int64 // how many look-ups had been answered when the app was last held against them
	lookUpFailure error // the last that was logged
}

// serve runs until ctx ends, and then finishes the requests and jobs that have begun.
func (a *app) serve(ctx context.Context, s streams) error {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	started := time.Now()
	if err := a.config.checkSecrets(); err != nil {
		return err
	}
	if err := a.checkFileSources(ctx, nil); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", a.config.Listen)
	if err != nil {
		return fmt.Errorf("%w; set listen to a free address, such as 127.0.0.1:8081", err)
	}
	d := newDaemon(a)
	d.install(ctx, a)
	defer d.running.stop()
	a.greet(s, listener.Addr())

	group, ctx := errgroup.WithContext(ctx)
	a.service.BeforeAnswer = d.lookUpFor
	a.service.Leading = append(a.service.Leading, func(ctx context.Context) { d.listenToMatrix(ctx, started) })
	routes := d.lastingRoutes()
	d.listenToSlack(ctx, group, routes)
	group.Go(func() error { return a.service.Run(ctx) })
	group.Go(func() error { return d.serveHTTP(ctx, listener, routes) })
	group.Go(func() error {
		d.watchConfig(ctx, hangUps)
		return nil
	})
	group.Go(func() error {
		d.keepLookingUp(ctx)
		return nil
	})
	group.Go(func() error {
		keepRunningInBackground()
		// A server without input is the usual kind, so its end or failure stops nothing.
		_ = console.Listen(ctx, s.in, nil, func(line string) error { return d.answerTyped(ctx, line) })
		return nil
	})
	return group.Wait()
}

func newDaemon(a *app) *daemon {
	desk := func() *commands.Desk { return a.service.Bot.Get().Desk }
	options := monitor.Options{Desk: desk, Version: version(), Log: a.log, NameScopes: a.config.MetricsToken != nil}
	return &daemon{process: a.process, monitor: monitor.New(options), running: followers{}}
}

func (a *app) greet(s streams, address net.Addr) {
	say := func(line string) { fmt.Fprintln(s.err, line) }
	if a.config.LogFormat == "json" {
		say = func(line string) { a.log.Info(line) }
	}
	for _, note := range a.config.warnings() {
		say("Note: " + note + ".")
	}
	say(fmt.Sprintf("Listening on http://%s/v1/events. Commands typed here run as %s.", address, a.terminalUser()))
}

func (d *daemon) answerTyped(ctx context.Context, line string) error {
	d.lookUpFor(ctx, "")
	a := d.app.Get()
	c := console.Console{Desk: a.bot.Desk, Chat: d.chat, Person: a.terminalUser()}
	return c.Answer(ctx, line)
}

// checkFileSources refuses a source whose files are missing, which is a slip in the configuration. A service that is
// down is waited for. So is a dump that is damaged, unless that would leave the bot with no source at all. It passes over
// the sources that are being read already.
func (a *app) checkFileSources(ctx context.Context, kept []storage.SourceName) error {
	const longestRead = 5 * time.Second
	sources := a.site.Sources
	var slips, damage []error
	for i, source := range sources {
		if source.Live != nil || source.Polling != nil || slices.Contains(kept, source.Name) {
			continue
		}
		sources[i].Reader = commands.Impatient(source.Reader, longestRead)
		alone := commands.Desk{Store: a.store, Sources: sources[i : i+1]}
		err := alone.Check(ctx)
		if _, isDamaged := errors.AsType[*snapshot.ContentError](err); isDamaged {
			damage = append(damage, err)
		} else if err != nil {
			slips = append(slips, err)
		}
	}
	if len(slips) > 0 || len(damage) == len(sources) {
		return errors.Join(slices.Concat(slips, damage)...)
	}
	for _, err := range damage {
		a.log.Warn("a source cannot be read, and is waited for", "error", err)
	}
	return nil
}
