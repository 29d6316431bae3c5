package live

import (
	"context"
	"sync"
	"time"

	"github.com/quotabot/quotabot/quota/kube"
)

// The owners of kinds that have no feed are read as far as the rights allow. No answer waits for them, or fails for them.

func (s *Source) ownerKinds() []kube.OwnerKind {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cluster.OwnerKinds()
}

// listOwners goes on until the owners have no owners of a new kind.
func (s *Source) listOwners(ctx context.Context) {
	for done := 0; done < len(s.ownerKinds()); {
		var work sync.WaitGroup
		for _, owner := range s.ownerKinds()[done:] {
			done++
			work.Go(func() {
				f, isOffered := s.server.feedOf(ctx, owner)
				if isOffered {
					_, _ = s.listKind(ctx, f)
				}
			})
		}
		work.Wait()
	}
}

// followOwners starts to follow each kind of owner soon after it is first met, and returns when ctx ends.
func (s *Source) followOwners(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	for followed := 0; ctx.Err() == nil; sleep(ctx, time.Second/2) {
		for _, owner := range s.ownerKinds()[followed:] {
			followed++
			work.Go(func() { s.followOwner(ctx, owner) })
		}
	}
}

func (s *Source) followOwner(ctx context.Context, owner kube.OwnerKind) {
	for ; ctx.Err() == nil; sleep(ctx, lookAgain) {
		if f, isOffered := s.server.feedOf(ctx, owner); isOffered {
			(&informer{Source: s, feed: f}).run(ctx)
		}
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
