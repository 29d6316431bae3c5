package bot

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

// intake lets the batches that come in while one is being written share the next commit.
type intake struct {
	mu      sync.Mutex // guards the rest
	waiting []*batch
	writing bool
}

type batch struct {
	events []storage.Event
	added  int
	stored chan error
}

// Ingest stores reports, all or none, and returns how many of them were new. They are on disk when it returns without an error.
func (b *Bot) Ingest(ctx context.Context, reports []platform.Report) (added int, err error) {
	own := &batch{stored: make(chan error, 1)}
	own.events, err = b.classifier.Classify(ctx, b.Desk, reports)
	if err != nil {
		return 0, fmt.Errorf("read %d events: %w", len(reports), err)
	}
	b.intake.mu.Lock()
	b.intake.waiting = append(b.intake.waiting, own)
	if !b.intake.writing {
		b.intake.writing = true
		go b.write(context.WithoutCancel(ctx))
	}
	b.intake.mu.Unlock()
	select {
	case err := <-own.stored:
		return own.added, err
	case <-ctx.Done():
		b.intake.withdraw(own)
		return 0, ctx.Err()
	}
}

// withdraw keeps batches that nobody waits for from piling up behind a locked database.
func (in *intake) withdraw(own *batch) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.waiting = slices.DeleteFunc(in.waiting, func(other *batch) bool { return other == own })
}

// next is empty once there is nothing to write. A group is kept small, since a command waits for it.
func (in *intake) next() (group []*batch) {
	const enough = 1000
	in.mu.Lock()
	defer in.mu.Unlock()
	events := 0
	for len(in.waiting) > 0 && events < enough {
		first := in.waiting[0]
		in.waiting = slices.Delete(in.waiting, 0, 1)
		group = append(group, first)
		events += len(first.events)
	}
	in.writing = len(group) > 0
	return group
}

func (b *Bot) write(ctx context.Context) {
	const patience = time.Minute
	for {
		group := b.intake.next()
		if len(group) == 0 {
			return
		}
		batches := make([][]storage.Event, len(group))
		for i, each := range group {
			batches[i] = each.events
		}
		var added []int
		limited, cancel := context.WithTimeout(ctx, patience)
		err := b.Desk.Store.Update(limited, func(tx *storage.Tx) (err error) {
			added, err = tx.AddBatches(batches)
			return err
		})
		cancel()
		for i, each := range group {
			if err == nil {
				each.added = added[i]
			}
			each.stored <- err
		}
	}
}
