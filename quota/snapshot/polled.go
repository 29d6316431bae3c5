package snapshot

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	loop "k8s.io/apimachinery/pkg/util/wait"
)

// Polled reads a service now and then, and keeps its last good state through a failure. It is safe for concurrent use.
type Polled[T any] struct {
	Fetch func(context.Context) (T, error)
	// StaleCopy copies a state, with a note of why it could not be renewed.
	StaleCopy func(last T, cause error) T
	Every     time.Duration

	fetching sync.Mutex
	latest   atomic.Pointer[fetched[T]]
	running  atomic.Pointer[context.Context] // ends with the wait for the first fetch
}

type fetched[T any] struct {
	state    T
	hasState bool // a fetch has succeeded, now or earlier
	err      error
	at       time.Time
}

// Start fetches until ctx ends. From then on, Read waits only for the first fetch, and only in the first 10 seconds,
// so that a service that hangs holds up nothing else. The function that it returns waits for the end.
func (p *Polled[T]) Start(ctx context.Context) (wait func()) {
	first, firstDone := context.WithTimeout(ctx, 10*time.Second)
	p.running.Store(&first)
	var work sync.WaitGroup
	work.Go(func() {
		defer firstDone()
		loop.UntilWithContext(ctx, func(ctx context.Context) {
			p.refresh(ctx)
			firstDone()
		}, p.Every)
	})
	return work.Wait
}

// FetchNow waits for a fetch, however long it takes. The next Read repeats any failure.
func (p *Polled[T]) FetchNow(ctx context.Context) { p.refresh(ctx) }

// refresh does nothing if another has just done it.
func (p *Polled[T]) refresh(ctx context.Context) *fetched[T] {
	const patience = 5 * time.Minute
	p.fetching.Lock()
	defer p.fetching.Unlock()
	old := p.latest.Load()
	if old != nil && time.Since(old.at) < p.Every {
		return old
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	state, err := p.Fetch(limited)
	now := &fetched[T]{state: state, hasState: err == nil, err: err, at: time.Now()}
	if err != nil && old != nil && old.hasState {
		now.state = p.StaleCopy(old.state, err)
		now.hasState = true
	}
	if ctx.Err() == nil { // a caller's haste says nothing of the service
		p.latest.Store(now)
	}
	return now
}

// Read returns the last state, which says so if it could not be renewed.
func (p *Polled[T]) Read(ctx context.Context) (T, error) {
	var none T
	latest := p.await(ctx)
	if latest == nil {
		return none, errors.New("it has not answered yet; try again in a minute")
	}
	if !latest.hasState {
		return none, latest.err
	}
	return latest.state, nil
}

// await fetches by itself unless Start has been called.
func (p *Polled[T]) await(ctx context.Context) *fetched[T] {
	first := p.running.Load()
	if first == nil {
		return p.refresh(ctx)
	}
	select {
	case <-(*first).Done():
	case <-ctx.Done():
	}
	return p.latest.Load()
}
