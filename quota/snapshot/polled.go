package snapshot

import (
	"context"
	"errors"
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
	running  atomic.Pointer[context.Context] // ends with the wait for the first fetch
}

type fetched struct {
	snapshot *Snapshot // nil until a fetch has succeeded
	err      error
	at       time.Time
}

// Start fetches until ctx ends. From then on, Read waits only for the first fetch, and only in the first 10 seconds,
// so that a service that hangs holds up nothing else. The function that it returns waits for the end.
func (p *Polled) Start(ctx context.Context) (wait func()) {
	first, done := context.WithTimeout(ctx, 10*time.Second)
	p.running.Store(&first)
	var work sync.WaitGroup
	work.Go(func() {
		defer done()
		for ctx.Err() == nil {
			p.refresh(ctx)
			done()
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
	var latest *fetched
	if first := p.running.Load(); first == nil {
		latest = p.refresh(ctx)
	} else {
		select {
		case <-(*first).Done():
		case <-ctx.Done():
		}
		latest = p.latest.Load()
	}
	if latest == nil {
		return nil, errors.New("it has not answered yet; try again in a minute")
	} else if latest.snapshot == nil {
		return nil, latest.err
	}
	return latest.snapshot, nil
}

// Fixed is a state that never changes.
type Fixed Snapshot

// Read returns it.
func (f *Fixed) Read(context.Context) (*Snapshot, error) { return (*Snapshot)(f), nil }
