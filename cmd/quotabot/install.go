package main

import (
	"context"
	"fmt"
	"time"

	"github.com/quotabot/quotabot/storage"
)

// How a running server takes a new app: for a new configuration, or when a look-up has found other people.

// install puts the app of a new configuration to work. It waits a little for its look-ups, so that the first alerts
// find their owners.
func (d *daemon) install(ctx context.Context, a *app) {
	d.changing.Lock()
	defer d.changing.Unlock()
	d.running.follow(context.WithoutCancel(ctx), a.site.Sources)
	d.refreshBriefly(ctx, a)
	a.wire()
	d.replace(a)
}

// refreshBriefly leaves a slow look-up to finish by itself, so that it holds up no other.
func (d *daemon) refreshBriefly(ctx context.Context, a *app) {
	const longestWait = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	d.directory.Refresh(ctx, a.site)
}

// replace needs the lock changing.
func (d *daemon) replace(a *app) {
	d.logLookUps(a)
	d.app.Set(a)
	d.webhooks.Set(d.webhooksOf(a))
	d.service.Bot.Set(a.bot)
	if d.matrix.Get() != a.matrix {
		d.matrix.Set(a.matrix)
	}
}

// logLookUps tells of a failure once, and of its end.
func (d *daemon) logLookUps(a *app) {
	failure := a.found.Failure
	d.monitor.NoteLookUps(failure == nil)
	switch {
	case fmt.Sprint(failure) == fmt.Sprint(d.lookUpFailure):
	case failure != nil:
		d.log.Error("a look-up has failed; whoever cannot be confirmed is refused until it works", "error", failure)
	default:
		d.log.Info("the look-ups work again")
	}
	d.lookUpFailure = failure
}

// keepLookingUp notices new owners and channels while nobody talks to the bot.
func (d *daemon) keepLookingUp(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		d.refreshBriefly(ctx, d.app.Get())
		d.takeLookUps()
	}
}

// lookUpFor makes sure of a person's rights before their message is answered.
func (d *daemon) lookUpFor(ctx context.Context, from storage.Account) {
	d.directory.RefreshFor(ctx, d.app.Get().site, from)
	d.takeLookUps()
}

// takeLookUps replaces the app if the answers that have come since the last time change anything.
func (d *daemon) takeLookUps() {
	d.changing.Lock()
	defer d.changing.Unlock()
	answers := d.directory.Answers()
	if answers == d.answersTaken {
		return
	}
	d.answersTaken = answers
	present := d.app.Get()
	next := *present
	next.wire()
	if next.found.Same(present.found) {
		d.logLookUps(&next)
		return
	}
	d.replace(&next)
}
