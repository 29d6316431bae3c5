package bot

import (
	"context"
	"time"
)

// ForgetRefutedLimits holds the limits that errors have stated against the counters, until ctx ends. It belongs in Leading.
func (b *Bot) ForgetRefutedLimits(ctx context.Context) {
	const every = 10 * time.Second
	var due time.Time
	var last error
	b.repeat(ctx, "could not hold the stated limits against the counters, and will try again", func(ctx context.Context) error {
		if time.Now().After(due) {
			last = b.Desk.ForgetRefuted(ctx)
			due = time.Now().Add(every)
		}
		return last
	})
}
