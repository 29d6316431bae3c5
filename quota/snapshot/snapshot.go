// Package snapshot keeps the latest state of a source, whatever its type. A Reader reads it from saved files, and a
// Polled from a service.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

// Reader reads one path, and parses it again only when its files have changed, whether they were good or not.
// It is safe for concurrent use.
type Reader[T any] struct {
	Path  string
	Names Names
	Parse func(Files) (T, error)

	mu     sync.Mutex // guards the rest
	stamp  string     // of the files that were parsed; empty until then
	latest T
	fault  error // that they have
}

// ContentError is for files that are there and make no sense, as while they are being written.
type ContentError struct{ cause error }

func (e *ContentError) Error() string { return e.cause.Error() }
func (e *ContentError) Unwrap() error { return e.cause }

// Read returns the present state. Callers must not change it.
func (r *Reader[T]) Read(context.Context) (T, error) {
	var none T
	entries, err := r.Names.list(r.Path)
	if err != nil {
		return none, err
	}
	stamp := stampOf(entries)
	isPipe := !entries[0].info.Mode().IsRegular() // which can be read only once

	r.mu.Lock()
	defer r.mu.Unlock()
	if stamp == r.stamp || isPipe && r.stamp != "" {
		return r.latest, r.fault
	}
	parsed, err := r.parse(entries)
	// Such a failure, as for want of a permission, can end with no change to the files.
	_, unreadable := errors.AsType[*fs.PathError](err)
	if unreadable {
		return none, err
	}
	if err != nil {
		parsed = none
		err = &ContentError{err}
	}
	r.latest = parsed
	r.fault = err
	r.stamp = stamp
	return parsed, err
}

func (r *Reader[T]) parse(entries []entry) (none T, _ error) {
	files, err := r.Names.read(r.Path, entries)
	if err != nil {
		return none, err
	}
	return r.Parse(files)
}

// stampOf changes whenever one of the files does.
func stampOf(entries []entry) string {
	var stamp strings.Builder
	for _, e := range entries {
		fmt.Fprintln(&stamp, e.path, e.info.Size(), e.info.ModTime())
	}
	return stamp.String()
}
