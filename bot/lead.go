package bot

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

const (
	tickEvery = 2 * time.Second
	leaseTerm = 10 * time.Second
)

// lead keeps asking for the lease, and does the leader's work while it has it.
func (b *Bot) lead(ctx context.Context) {
	holder := rand.Text()
	var resign func()
	var renewed time.Time
	b.repeat(ctx, "could not renew the lease", func(ctx context.Context) error {
		asked := time.Now()
		until := asked.Add(leaseTerm)
		if resign != nil { // a connection that hangs must not keep it leading
			until = renewed.Add(leaseTerm)
		}
		limited, cancel := context.WithDeadline(ctx, until)
		defer cancel()
		leads, err := b.Desk.Store.Lead(limited, holder, leaseTerm)
		if leads {
			renewed = asked
		}
		// A database that is busy for a moment takes no lease away.
		stillValid := err != nil && time.Since(renewed) < leaseTerm
		holds := leads || stillValid
		switch {
		case holds && resign == nil:
			resign = b.startLeaderWork(ctx)
		case !holds && resign != nil:
			resign()
			resign = nil
		}
		return err
	})
	if resign != nil {
		resign()
	}
	// Hand the lease back, so that a restart need not wait for it.
	if _, err := b.Desk.Store.Lead(context.WithoutCancel(ctx), holder, 0); err != nil {
		b.Log.Warn("could not give up the lease", "error", err)
	}
}

// startLeaderWork starts the leader's work. The function that it returns ends it, and waits.
func (b *Bot) startLeaderWork(ctx context.Context) (resign func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() { b.repeat(ctx, "scheduled work failed and will be tried again", b.Tick) })
	work.Go(func() { b.pruneAndBackfill(ctx) })
	work.Go(func() {
		if err := b.Desk.Store.WorkAsLeader(ctx, b.deliver); err != nil {
			b.Log.Error("the leader's job workers failed", "error", err)
		}
	})
	for _, s := range b.Desk.Sources {
		if s.Polling != nil && s.Polling.Errors {
			work.Go(func() { b.collect(ctx, s) })
		}
	}
	for _, run := range b.Leading {
		work.Go(func() { run(ctx) })
	}
	return func() {
		cancel()
		work.Wait()
	}
}

// repeat calls do at each tick until ctx ends. Trouble that lasts is logged once.
func (b *Bot) repeat(ctx context.Context, complaint string, do func(context.Context) error) {
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	last := ""
	for {
		err := do(ctx)
		outcome := fmt.Sprint(err)
		if outcome != last && ctx.Err() == nil {
			last = outcome
			if err != nil {
				b.Log.Warn(complaint, "error", err)
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
