package commands

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/storage"
)

// What becomes of a request depends on the records, its source, its file and the time. Follow remembers how those
// stood, so that a bot to which nothing happens does no work for its requests.

// following is what Follow keeps from one call to the next.
type following struct {
	mu sync.Mutex // guards the rest

	versions  storage.Versions
	requests  []storage.Request // those that are followed, as of versions
	snapshots map[storage.SourceName]platform.Snapshot
	files     map[string]folder.Stamp // by path
	checked   map[storage.RequestID]checkedPatch
	timedAt   time.Time // when the time alone last began a round

	steps, rollbacks round
}

// checkedPatch says that a request, after so many steps, had nothing to learn from this text of its file.
type checkedPatch struct {
	steps int
	text  storage.Digest
}

// round goes through some requests by their ids, a share at each call.
type round struct {
	due   bool              // something has changed since the last one began
	after storage.RequestID // the last that the present one has looked at; 0 between rounds
}

// goesOn begins a round if one is due, and reports whether there is one.
func (r *round) goesOn() bool {
	if r.after != 0 {
		return true
	}
	begins := r.due
	r.due = false
	return begins
}

// notice makes rounds due for all that has changed since the last call.
func (d *Desk) notice(ctx context.Context) error {
	f := &d.following
	isFirst := f.snapshots == nil
	changed := isFirst
	err := d.Store.View(ctx, func(tx *storage.Tx) error {
		versions, err := tx.Versions()
		if err != nil {
			return err
		}
		if isFirst || versions.Requests != f.versions.Requests {
			requests, err := tx.FollowedRequests()
			if err != nil {
				return err
			}
			f.keep(requests)
		}
		changed = changed || versions != f.versions
		f.versions = versions
		return nil
	})
	if err != nil {
		return err
	}
	if isFirst {
		f.snapshots = map[storage.SourceName]platform.Snapshot{}
		f.files = map[string]folder.Stamp{}
	}
	for name, before := range f.snapshots {
		now, _ := d.sourceOf(storage.Request{Source: name}).Reader.Read(ctx) // one that fails has no snapshot
		if !sameSnapshot(before, now) {
			delete(f.snapshots, name)
			changed = true
		}
	}
	if changed {
		f.steps.due = true
		f.rollbacks.due = true
	}
	for path, before := range f.files {
		if folder.StampOf(path) != before {
			delete(f.files, path)
			f.steps.due = true
		}
	}
	if d.Store.Now().Sub(f.timedAt).Abs() >= time.Minute {
		f.timedAt = d.Store.Now()
		f.steps.due = true
	}
	return nil
}

// keep forgets the checks of the requests that are no longer followed.
func (f *following) keep(requests []storage.Request) {
	checked := map[storage.RequestID]checkedPatch{}
	for _, r := range requests {
		checked[r.ID] = f.checked[r.ID]
	}
	f.requests = requests
	f.checked = checked
}

// watchSources has notice look out for a change to each source that has been read.
func (f *following) watchSources(sources *sourceCache) {
	for name, opened := range sources.opened {
		if _, watched := f.snapshots[name]; !watched {
			f.snapshots[name] = opened.snapshot
		}
		// With a snapshot, the failure was the database's, and may pass with no change to the source.
		if opened.err != nil && opened.snapshot != nil {
			f.steps.due = true
			f.rollbacks.due = true
		}
	}
}

// watchFile does the same for a file that is about to be read.
func (f *following) watchFile(path string) {
	if _, watched := f.files[path]; !watched {
		f.files[path] = folder.StampOf(path)
	}
}

// sameSnapshot goes by identity, since a reader gives the same snapshot for as long as it has no newer one.
func sameSnapshot(a, b platform.Snapshot) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return reflect.ValueOf(a).Comparable() && a == b
}
