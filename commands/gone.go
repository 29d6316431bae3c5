package commands

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// A request may outlast its source, its namespace or its pool. It then says so, and can still be read and ended.

// sourceOf gives a request whose source has left the configuration a stand-in, which the reviewers of every other
// source look after. Otherwise nobody could free the limits that the request holds.
func (d *Desk) sourceOf(r storage.Request) Source {
	s, err := d.Source(r.Source)
	if err == nil {
		return s
	}
	var reviewers []storage.Person
	for _, other := range d.Sources {
		reviewers = append(reviewers, other.Reviewers...)
	}
	slices.Sort(reviewers)
	return Source{Name: r.Source, Reader: missing{err}, Reviewers: slices.Compact(reviewers), gone: true}
}

type missing struct{ err error }

func (m missing) Read(context.Context) (platform.Snapshot, error) { return nil, m.err }

// goneOf says what an open request has lost. A source that cannot be read just now has lost nothing.
func (d *Desk) goneOf(ctx context.Context, r storage.Request) notify.Gone {
	return d.newSourceCache().goneOf(ctx, r)
}

func (c *sourceCache) goneOf(ctx context.Context, r storage.Request) notify.Gone {
	source := c.desk.sourceOf(r)
	if !r.State.Open() {
		return notify.NothingGone
	}
	if source.gone {
		return notify.SourceGone
	}
	state, err := c.open(ctx, source)
	if err != nil {
		return notify.NothingGone
	}
	hasScope := func(change quota.Change) bool { return !state.Observe(change).ScopeGone }
	if slices.ContainsFunc(r.Revision.Changes, hasScope) {
		return notify.NothingGone
	}
	return notify.ScopeGone
}

// sourceCache reads each source and file once, for work that goes through many requests.
type sourceCache struct {
	desk    *Desk
	opened  map[storage.SourceName]openedSource
	digests map[string]storage.Digest // of files in checkouts, by path
}

type openedSource struct {
	snapshot platform.Snapshot // nil if it could not be read
	state    platform.State
	err      error
}

func (d *Desk) newSourceCache() *sourceCache {
	return &sourceCache{desk: d, opened: map[storage.SourceName]openedSource{}, digests: map[string]storage.Digest{}}
}

func (c *sourceCache) open(ctx context.Context, s Source) (platform.State, error) {
	opened, known := c.opened[s.Name]
	if !known {
		opened.snapshot, opened.err = s.Reader.Read(ctx)
		if opened.err == nil {
			opened.state, opened.err = opened.snapshot.Open(ctx, c.desk.platformSource(s))
		}
		c.opened[s.Name] = opened
	}
	return opened.state, opened.err
}

// openCurrent is open for work that must not go by a stale view.
func (c *sourceCache) openCurrent(ctx context.Context, s Source) (platform.State, error) {
	state, err := c.open(ctx, s)
	if err != nil {
		return nil, err
	}
	return state, c.opened[s.Name].snapshot.Stale()
}

// digestOf is for files in a checkout. It is the same as a patch's Base while those are as that found them.
func (c *sourceCache) digestOf(ctx context.Context, where platform.File, names []string) (storage.Digest, error) {
	key := strings.Join(append([]string{where.Repository}, names...), "\x00")
	if digest, known := c.digests[key]; known {
		return digest, nil
	}
	var texts [][]byte
	for _, where.Path = range names {
		file, err := c.desk.ReadFile(ctx, where)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		texts = append(texts, file.Text)
	}
	c.digests[key] = storage.DigestOfFiles(texts)
	return c.digests[key], nil
}
