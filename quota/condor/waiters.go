package condor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Waiter is a cluster that is held or has had no job start, or a group that starves.
type Waiter struct {
	Ref
	Job   *Job // that speaks for it
	Since time.Time
}

// Progress is what earlier looks at a pool have shown, since a short job may come and go between two. The zero value has none.
type Progress struct {
	clusters map[string]headway // by SCHEDD#CLUSTER
	starving map[quota.Scope]bool
}

type headway struct {
	started   time.Time
	firstIdle int64 // its proc, or -1
}

// LastStart is when a job of a cluster was last known to start.
func (pr *Progress) LastStart(cluster Ref) time.Time { return pr.clusters[cluster.Name].started }

// Starves holds from under half of a group's quota until it has three quarters, so that it does not flap.
func (pr *Progress) Starves(group quota.Scope) bool { return pr.starving[group] }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (pr *Progress) note(r *reading) {
	clusters := map[string]headway{}
	for rest := r.jobs; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].sameCluster(rest[0]) {
			size++
		}
		key := rest[0].Schedd + "#" + rest[0].cluster
		clusters[key] = pr.headwayOf(r, key, rest[:size])
		rest = rest[size:]
	}
	pr.clusters = clusters
	if !r.HasAccounts() {
		return
	}
	starving := map[quota.Scope]bool{}
	for _, g := range r.groups {
		notRecovered := pr.starving[g.Name] && g.Waiting > 0 && 4*g.Used < 3*g.Quota
		starving[g.Name] = g.Starving() || notRecovered
	}
	pr.starving = starving
}

// headwayOf compares the jobs of one cluster with the last look at them.
func (pr *Progress) headwayOf(r *reading, key string, jobs []*Job) headway {
	old, known := pr.clusters[key]
	now := headway{started: old.started, firstIdle: -1}
	next := jobs[0]
	stillQueued := false
	for _, j := range jobs {
		if j.proc == old.firstIdle {
			stillQueued = true
		}
		if j.Placed() {
			now.started = later(now.started, j.Since)
		} else if j.Status == Idle && now.firstIdle < 0 {
			now.firstIdle = j.proc
			next = j
		}
	}
	// A job that has left the queue has run, unless its like could not.
	hasLeft := known && old.firstIdle >= 0 && now.firstIdle > old.firstIdle && !stillQueued
	if hasLeft && r.couldRun(next) {
		now.started = later(now.started, r.AsOf)
	}
	return now
}

// Waiters lists the clusters that something has put on hold, and those that have waited since before a time. A long
// queue whose jobs keep starting is not stuck. A starving group stands for its clusters that wait for room.
func (p *Pool) Waiters(before time.Time, progress *Progress) (waiters []Waiter) {
	r := p.read()
	seen := map[Ref]bool{}
	stuck := p.Stuck(p.jobs)
	progress.note(r)
	slices.SortStableFunc(stuck, func(a, b *Job) int { return cmp.Compare(b.Status, a.Status) })
	for _, j := range stuck {
		w := Waiter{Ref{OneJob, j.Scope(), j.Schedd + "#" + j.cluster}, j, j.Since}
		if j.Status == Idle {
			w.Since = later(j.Since, progress.LastStart(w.Ref))
		}
		groupUnknown := !p.HasAccounts() && j.Account != j.User
		if j.Status == Idle && (w.Since.After(before) || groupUnknown) {
			continue
		}
		if j.Status == Held && r.holdOf(j.ad).Voluntary() {
			continue
		}
		if j.Status == Idle && progress.Starves(j.Group) && r.couldRun(j) {
			w.Ref = Ref{OneGroup, j.Group, string(j.Group)}
		}
		if !seen[w.Ref] {
			seen[w.Ref] = true
			waiters = append(waiters, w)
		}
	}
	return waiters
}

// shape is the same for jobs that are alike in all but, perhaps, what their expressions lead to.
type shape struct {
	account      quota.Scope
	requirements *classad.Expr
	demand       string
}

func (r *reading) shapeOf(j *Job) shape {
	return shape{j.Account, r.Expr("Requirements", j.ad), fmt.Sprint(r.demandOf(j.ad))}
}

// couldRun reports whether some machine would take a job if it were empty. It tries one job of each shape.
func (r *reading) couldRun(j *Job) bool {
	s := r.shapeOf(j)
	_, tried := r.runnable[s]
	if !tried {
		demand := r.demandOf(j.ad)
		r.runnable[s] = slices.ContainsFunc(r.machines, func(m *machine) bool { return r.takesWhenEmpty(m, j.ad, demand) })
	}
	return r.runnable[s]
}

// Alike counts the other jobs of a job's cluster that are in its state. It is 0 unless one edit suits the whole cluster.
func (p *Pool) Alike(j *Job) (n int) {
	r := p.read()
	own := r.shapeOf(j)
	for _, other := range p.jobs {
		switch {
		case other == j || !other.sameCluster(j):
		case r.shapeOf(other) != own:
			return 0
		case other.Status == j.Status:
			n++
		}
	}
	return n
}
