package snapshot

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Polled reads a service now and then, and keeps its last good state through a failure. It is safe for concurrent use.
type Polled struct {
	Fetch func(context.Context) (*Snapshot, error)
	Every time.Duration

	fetching sync.Mutex
	latest   atomic.Pointer[fetched]
	running  atomic.Bool
}

type fetched struct {
	snapshot *Snapshot // nil until a fetch has succeeded
	err      error
	at       time.Time
}

// Start fetches until ctx ends, so that no Read but the first waits for it. The function that it returns waits for the end.
func (p *Polled) Start(ctx context.Context) (wait func()) {
	p.running.Store(true)
	var work sync.WaitGroup
	work.Go(func() {
		for ctx.Err() == nil {
			p.refresh(ctx)
			select {
			case <-time.After(p.Every):
			case <-ctx.Done():
			}
		}
	})
	return work.Wait
}

// refresh does nothing if another has just done it.
func (p *Polled) refresh(ctx context.Context) *fetched {
	const patience = 5 * time.Minute
	p.fetching.Lock()
	defer p.fetching.Unlock()
	old := p.latest.Load()
	if old != nil && time.Since(old.at) < p.Every {
		return old
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	snap, err := p.Fetch(limited)
	now := &fetched{snap, err, time.Now()}
	if err != nil {
		if now.snapshot = nil; old != nil && old.snapshot != nil {
			now.snapshot = new(*old.snapshot)
			if now.snapshot.Lost = err.Error(); old.snapshot.Condor != nil {
				now.snapshot.Condor = new(*old.snapshot.Condor)
				now.snapshot.Condor.Lost = err.Error()
			}
		}
	}
	if ctx.Err() == nil { // a caller's haste says nothing of the service
		p.latest.Store(now)
	}
	return now
}

// Read returns the last state, which says so if it could not be renewed.
func (p *Polled) Read(ctx context.Context) (*Snapshot, error) {
	latest := p.latest.Load()
	if latest == nil || !p.running.Load() {
		latest = p.refresh(ctx)
	}
	if latest.snapshot == nil {
		return nil, latest.err
	}
	return latest.snapshot, nil
}

// Fixed is a state that never changes.
type Fixed Snapshot

// Read returns it.
func (f *Fixed) Read(context.Context) (*Snapshot, error) { return (*Snapshot)(f), nil }
