package commands

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
)

var errStillReading = errors.New("its files are still being read; try again in a minute, and if this lasts, check the disk that they are on")

// Impatient wraps the reader of some files, whose reads cannot be called off, so that one which hangs holds up no work on
// other sources. The first read is waited for. A later one gets least, or three times the longest so far.
func Impatient(files platform.Reader, least time.Duration) platform.Reader {
	return &impatient{files: files, least: least}
}

type impatient struct {
	files platform.Reader
	least time.Duration

	mu       sync.Mutex // guards the rest
	running  *fileRead  // nil between reads
	patience time.Duration
}

// fileRead is one read. Its result is set before done is closed.
type fileRead struct {
	done     chan struct{}
	deadline time.Time // zero for none
	snapshot platform.Snapshot
	err      error
}

// Read implements platform.Reader.
func (r *impatient) Read(ctx context.Context) (platform.Snapshot, error) {
	read, isNew := r.join(ctx)
	if err := read.wait(ctx); err != nil {
		return nil, err
	}
	if isNew {
		return read.snapshot, read.err
	}
	// That one began before this call, and so may have missed a change.
	read, _ = r.join(ctx)
	if err := read.wait(ctx); err != nil {
		return nil, err
	}
	return read.snapshot, read.err
}

// join gives the read that is running, or starts one.
func (r *impatient) join(ctx context.Context) (read *fileRead, isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running != nil {
		return r.running, false
	}
	r.running = &fileRead{done: make(chan struct{})}
	if r.patience > 0 {
		r.running.deadline = time.Now().Add(r.patience)
	}
	go r.run(context.WithoutCancel(ctx), r.running)
	return r.running, true
}

func (r *impatient) run(ctx context.Context, read *fileRead) {
	const longest = 15 * time.Second // within a job's time
	began := time.Now()
	defer func() {
		if fault := recover(); fault != nil { // no caller could catch it here
			read.err = fmt.Errorf("reading its files met a fault in quotabot; please report it: %v", fault)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.running = nil
		r.patience = max(r.patience, r.least, min(3*time.Since(began), longest))
		close(read.done)
	}()
	read.snapshot, read.err = r.files.Read(ctx)
}

func (read *fileRead) wait(ctx context.Context) error {
	var late <-chan time.Time
	if !read.deadline.IsZero() {
		late = time.After(time.Until(read.deadline))
	}
	select {
	case <-read.done:
		return nil
	case <-late:
		return errStillReading
	case <-ctx.Done():
		return ctx.Err()
	}
}
