package bot

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/storage"
)

// Service runs a Bot, which may be replaced at any time by another with the same store and log. Each job, tick and
// answer is the work of one Bot, so none of them sees half of a change.
type Service struct {
	Bot Current[*Bot]
	// Leading are run, each until its context ends, while this process holds the lease.
	Leading []func(context.Context)
	// BeforeAnswer, if it is set, may replace the Bot by one that knows a person's rights as they are now.
	BeforeAnswer func(ctx context.Context, from storage.Account)
}

// Run works jobs and keeps the schedule until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	first := s.Bot.Get()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return first.Desk.Store.Work(ctx, s.deliver) })
	group.Go(func() error {
		s.lead(ctx)
		return nil
	})
	group.Go(func() error { // each replica sees them, and would otherwise hoard them
		s.repeat(ctx, "could not store how jobs ended, and will try again", func(ctx context.Context, b *Bot) error {
			return b.Desk.KeepEndings(ctx)
		})
		return nil
	})
	group.Go(func() error {
		s.verifyDatabase(ctx)
		return nil
	})
	return group.Wait()
}

func (s *Service) deliver(ctx context.Context, r storage.Record) error {
	b := s.Bot.Get()
	if r.Of == storage.ConversationRecord {
		return converse(ctx, b.Desk.Store, r.ID, s.answer)
	}
	return b.deliver(ctx, r)
}

func (s *Service) answer(ctx context.Context, in storage.Incoming) error {
	if s.BeforeAnswer != nil {
		s.BeforeAnswer(ctx, in.From)
	}
	return s.Bot.Get().answer(ctx, in)
}

// repeat has the Bot of the moment do something at each tick, until ctx ends.
func (s *Service) repeat(ctx context.Context, complaint string, do func(context.Context, *Bot) error) {
	s.Bot.Get().repeat(ctx, complaint, func(ctx context.Context) error { return do(ctx, s.Bot.Get()) })
}
