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
func (s *Service) lead(ctx context.Context) {
	b := s.Bot.Get()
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
			resign = s.startLeaderWork(ctx)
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
func (s *Service) startLeaderWork(ctx context.Context) (resign func()) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() {
		s.repeat(ctx, "scheduled work failed and will be tried again", func(ctx context.Context, b *Bot) error { return b.Tick(ctx) })
	})
	work.Go(func() { s.pruneAndBackfill(ctx) })
	work.Go(func() { s.forgetRefutedLimits(ctx) })
	work.Go(func() { s.Bot.Follow(ctx, func(ctx context.Context, b *Bot) { b.rerouteOnce(ctx) }) })
	work.Go(func() { s.Bot.Follow(ctx, func(ctx context.Context, b *Bot) { b.collectErrors(ctx) }) })
	work.Go(func() {
		b := s.Bot.Get()
		if err := b.Desk.Store.WorkAsLeader(ctx, s.deliver); err != nil {
			b.Log.Error("the leader's job workers failed", "error", err)
		}
	})
	for _, run := range s.Leading {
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
