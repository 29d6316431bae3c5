package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// anyVersion lets a server answer from its cache, which is behind by milliseconds.
const anyVersion = "0"

// pinging stands among the kinds for the server as a whole.
const pinging kube.Kind = ""

var errWatchEnded = errors.New("the connection was cut")

// Source is one cluster. It is safe for concurrent use.
type Source struct {
	server *server

	mu        sync.Mutex // guards the rest
	cluster   kube.Cluster
	view      *kube.Cluster          // of cluster; nil once that has changed
	kinds     map[kube.Kind]*contact // of the feeds, and not of the owners
	running   bool
	startedAt time.Time
	readAt    time.Time     // by a Read while it is not running
	changed   chan struct{} // closed when a kind's contact changes
}

// contact is how one kind's news is getting through.
type contact struct {
	listed, refused bool
	only            string
	trouble         error
	lostAt, backAt  time.Time
}

// Open reads the kubeconfig, and contacts nothing yet.
func Open(o Options) (*Source, error) {
	server, err := connect(o)
	if err != nil {
		return nil, err
	}
	s := &Source{server: server, kinds: map[kube.Kind]*contact{pinging: {listed: true}}, changed: make(chan struct{})}
	for _, f := range kube.Feeds() {
		s.kinds[f.Kind] = &contact{}
	}
	return s, nil
}

// Home is the namespace of the kubeconfig's context, if it has one.
func (s *Source) Home() quota.Scope { return quota.Scope(s.server.home) }

// Context is the name of the kubeconfig's context, if there is a kubeconfig.
func (s *Source) Context() string { return s.server.context }

// Start follows the cluster, and records the endings in it, until ctx ends. The function that it returns waits for that.
func (s *Source) Start(ctx context.Context) (wait func()) {
	s.mu.Lock()
	s.running, s.startedAt = true, time.Now()
	s.cluster.RecordEndings(time.Now)
	s.mu.Unlock()
	var work sync.WaitGroup
	for _, f := range kube.Feeds() {
		work.Go(func() { (&informer{Source: s, feed: f}).run(ctx) })
	}
	work.Go(func() { s.followOwners(ctx) })
	work.Go(func() {
		for ; ctx.Err() == nil; sleep(ctx, s.server.Patience/2) {
			s.report(pinging, s.server.ping(ctx))
		}
	})
	return work.Wait
}

// Endings returns those that have been seen since the last call.
func (s *Source) Endings() []kube.Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.allListed() { // their owners may be still to come
		return nil
	}
	return s.cluster.TakeRecords()
}

func (s *Source) allListed() bool {
	for _, c := range s.kinds {
		if !c.listed {
			return false
		}
	}
	return true
}

func (s *Source) take(kind kube.Kind, l listing) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cluster.Replace(kind, l.objects)
	s.view = nil
	c, isTracked := s.kinds[kind]
	if !isTracked {
		return
	}
	c.listed, c.refused, c.only = true, l.refused, l.namespace
	c.lostAt = time.Now()
	s.announce()
}

// report notes that a kind is in touch, or why it is not.
func (s *Source) report(kind kube.Kind, trouble error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, isTracked := s.kinds[kind]
	if !isTracked {
		return
	}
	// A server that has restarted takes a watch, and only then says that its version is too old.
	const trial = 2 * time.Second
	if c.trouble != nil && trouble == nil {
		c.backAt = time.Now()
	} else if c.trouble == nil && trouble != nil && (kind == pinging || time.Since(c.backAt) > trial) {
		c.lostAt = time.Now()
		if errors.Is(trouble, errSilent) {
			c.lostAt = c.lostAt.Add(-s.server.Patience * 3 / 2) // when it last answered, at the earliest
		}
	}
	c.trouble = trouble
	s.announce()
}

func (s *Source) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// lost returns the trouble that has lasted longest. A watch ends every few minutes, so that alone is no trouble at first.
func (s *Source) lost() (since time.Time, trouble error) {
	const grace = 2 * time.Second
	for _, c := range s.kinds {
		if c.trouble == nil || errors.Is(c.trouble, errWatchEnded) && time.Since(c.lostAt) < grace {
			continue
		}
		if since.IsZero() || c.lostAt.Before(since) {
			since = c.lostAt
		}
		if trouble == nil || errors.Is(trouble, errWatchEnded) {
			trouble = c.trouble
		}
	}
	return since, trouble
}

// Read returns the cluster as it is known. While it is followed that takes no request, and a view that has gone stale
// says so. Otherwise it lists everything.
func (s *Source) Read(ctx context.Context) (*kube.Cluster, error) {
	const goodFor = 5 * time.Second // one command may read several times
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.running && time.Since(s.readAt) > goodFor {
		if err := s.unlocked(func() error { return s.listAll(ctx) }); err != nil {
			return nil, s.server.explain(err)
		}
		s.readAt = time.Now()
	}
	// Counted from the start, so that a slow cluster holds up the callers of other sources once at most.
	for patience := time.After(s.server.Patience - time.Since(s.startedAt)); !s.allListed(); {
		if _, trouble := s.lost(); trouble != nil {
			return nil, s.server.explain(trouble)
		}
		changed := s.changed
		if err := s.unlocked(func() error {
			select {
			case <-changed:
				return nil
			case <-patience:
				return fmt.Errorf("the cluster at %s is still being read; try again in a minute", s.server.name)
			case <-ctx.Done():
				return ctx.Err()
			}
		}); err != nil {
			return nil, err
		}
	}
	view := *s.currentView()
	view.Sight = s.sight()
	if slices.Contains(view.Refused, kube.Pod) && slices.Contains(view.Refused, kube.Job) {
		return nil, fmt.Errorf("these credentials may read no pods or jobs, in the namespace %s or in all; name a namespace that they may, or grant the rights in docs/kubernetes-rbac.yaml", s.server.Namespace)
	}
	return &view, nil
}

func (s *Source) currentView() *kube.Cluster {
	if s.view == nil {
		s.view = s.cluster.Copy()
	}
	return s.view
}

func (s *Source) known() *kube.Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.currentView()
}

// seen is known, with what the rights have left out.
func (s *Source) seen() *kube.Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	view := *s.currentView()
	view.Sight = s.sight()
	return &view
}

func (s *Source) unlocked(do func() error) error {
	s.mu.Unlock()
	defer s.mu.Lock()
	return do()
}

func (s *Source) listAll(ctx context.Context) error {
	list := s.listFeeds
	if s.server.nameToProbe() != "" {
		list = s.listForJob
	}
	if err := list(ctx); err != nil {
		return err
	}
	s.listOwners(ctx)
	return nil
}

func (s *Source) listFeeds(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, f := range kube.Feeds() {
		group.Go(func() error {
			_, err := s.listKind(ctx, f)
			return err
		})
	}
	return group.Wait()
}

func (s *Source) listKind(ctx context.Context, f kube.Feed) (listing, error) {
	l, err := s.server.list(ctx, f, &kube.Cluster{}, anyVersion)
	if err == nil {
		s.take(f.Kind, l)
	}
	return l, err
}

func (s *Source) sight() kube.Sight {
	sight := kube.Sight{Live: true, AsOf: time.Now(), Only: quota.Scope(s.kinds[kube.Pod].only)}
	if !s.running {
		sight.AsOf = s.readAt
	} else if since, trouble := s.lost(); trouble != nil {
		sight.AsOf, sight.Lost = since, cause(trouble)
	}
	sight.AsOf = sight.AsOf.UTC().Truncate(time.Second)
	for _, f := range kube.Feeds() {
		// With all the pods in view, any namespace may be asked about, so a kind that was read in only one is as good as refused.
		c := s.kinds[f.Kind]
		if c.refused || c.only != "" && f.Namespace == "" && sight.Only == "" && (f.Shared || !s.server.Narrow) {
			sight.Refused = append(sight.Refused, f.Kind)
		}
	}
	return sight
}
