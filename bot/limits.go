package bot

import (
	"context"
	"time"
)

// forgetRefutedLimits holds the limits that errors have stated against the counters, until ctx ends.
func (s *Service) forgetRefutedLimits(ctx context.Context) {
	const every = 10 * time.Second
	var due time.Time
	var last error
	s.repeat(ctx, "could not hold the stated limits against the counters, and will try again", func(ctx context.Context, b *Bot) error {
		if time.Now().After(due) {
			last = b.Desk.ForgetRefuted(ctx)
			due = time.Now().Add(every)
		}
		return last
	})
}
