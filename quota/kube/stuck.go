package kube

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// ownersOf lists a job and then its owners, the one that the user made last. An owner need not be of a kind that is read.
func (s *space) ownersOf(ref Ref) []Ref {
	refs := []Ref{ref}
	pod := s.pods.get(ref.Name)
	if ref.Kind == Pod && pod != nil {
		return s.ownersOfPod(pod)
	}
	parent := map[Kind]Kind{Job: CronJob, ReplicaSet: Deployment}[ref.Kind]
	p := s.objects[ref.Kind].get(ref.Name)
	if p != nil && s.has(parent, p.owner) {
		refs = append(refs, Ref{parent, ref.Namespace, p.owner})
	}
	return refs
}

func (s *space) ownersOfPod(p *pod) []Ref {
	namespace := quota.Scope(p.namespace)
	refs := []Ref{{Pod, namespace, p.name}}
	switch {
	case p.ownerName == "" || p.ownerKind == Node || p.ownerKind == Pod:
		return refs
	case p.deployment() != "":
		return append(refs, Ref{ReplicaSet, namespace, p.ownerName}, Ref{Deployment, namespace, p.deployment()})
	default:
		return append(refs, s.ownersOf(Ref{p.ownerKind, namespace, p.ownerName})...)
	}
}

func topmost(refs []Ref) Ref { return refs[len(refs)-1] }

// stuck lists the jobs that lack a pod, or have one that has no node or does not run on it.
func (c *Cluster) stuck(spaces ...*space) []Ref {
	var refs []Ref
	for _, kind := range jobKinds {
		for _, s := range spaces {
			for _, name := range s.names(kind) {
				ref := Ref{kind, quota.Scope(s.name), name}
				if c.needsNoLook(s, ref) {
					continue
				}
				w, _ := c.workload(ref)
				if w.ref == ref && c.inTrouble(w) {
					refs = append(refs, ref)
				}
			}
		}
	}
	return append(refs, c.stuckUnread(spaces...)...)
}

// needsNoLook reports whether an object plainly runs, or has an owner that speaks for it.
func (c *Cluster) needsNoLook(s *space, ref Ref) bool {
	if ref.Kind == ReplicaSet {
		return c.parentOf(ref).Kind == Deployment
	}
	if ref.Kind != Pod {
		return false
	}
	p := s.pods.get(ref.Name)
	if p.finished {
		return true
	}
	looksWell := p.node != "" && !p.suspect && !p.deleting
	if looksWell && c.nodeDoubt(p.node) == nil {
		return true
	}
	owner := topmost(s.ownersOfPod(p))
	return owner != ref && c.has(owner)
}

// Stuck reports whether a job lacks a pod, or has one that has no node or does not run on it.
func (c *Cluster) Stuck(job Ref) bool {
	owner, unread := c.unreadOwner(job)
	if unread {
		return c.standingOf(owner).stuck
	}
	w, exists := c.workload(job)
	return exists && c.inTrouble(w)
}

func (c *Cluster) inTrouble(w workload) bool {
	if w.lacksPlace() {
		return true
	}
	if w.ending != nil {
		return c.endDoubt(w) != nil
	}
	return w.hold == "" && !w.nextRun && c.placedDoubt(w) != nil
}

// lacksPlace reports whether a job lacks a pod or a node. One that its user has stopped lacks neither.
func (w workload) lacksPlace() bool {
	switch {
	case w.ending != nil:
		return false
	case w.held != nil:
		return true
	case w.hold != "":
		return false
	}
	active := w.active()
	wantsPod := len(active) < w.wanted || w.lagging
	isDue := !w.nextRun || w.refusal != ""
	lacksPod := wantsPod && isDue && !w.unseen
	return lacksPod || slices.ContainsFunc(active, unplaced)
}

// Waiter is a job that was refused a pod, that Kueue holds, or whose pod has no node.
type Waiter struct {
	Owner   Ref // what the user made
	Job     Ref // what to diagnose: the owner, or its pod if the owner's kind is not read
	Since   time.Time
	Refused bool
}

// waitCache keeps a namespace's waiters until it changes.
type waitCache struct {
	once    sync.Once
	waiters []Waiter
}

// Waiters lists each owner once. It costs little for the namespaces that have not changed.
func (c *Cluster) Waiters() []Waiter {
	var all []Waiter
	for _, s := range c.spaces {
		s.waits.once.Do(func() { s.waits.waiters = c.waitersIn(s) })
		all = append(all, s.waits.waiters...)
	}
	return all
}

func (c *Cluster) waitersIn(s *space) []Waiter {
	waiters := map[Ref]Waiter{}
	note := func(owners []Ref, since time.Time, refused bool) {
		w := Waiter{Owner: topmost(owners), Job: owners[0], Since: since, Refused: refused}
		if c.has(w.Owner) {
			w.Job = w.Owner
		}
		// A pod that waits speaks for its job, as it does in a diagnosis.
		old, known := waiters[w.Owner]
		if !known || old.Refused == refused && since.Before(old.Since) {
			waiters[w.Owner] = w
		}
	}
	for _, p := range s.pods {
		if p.node == "" && !p.finished && !p.deleting {
			note(s.ownersOfPod(p), p.created(), false)
		}
	}
	for _, p := range s.objects[workloadKind] {
		if e := p.entry; e.waits() && e.stage != deactivated && e.owner.Name != "" && e.owner.Kind != Pod {
			note(s.ownersOf(e.owner), e.Queued, false)
		}
	}
	for _, ref := range s.refusedOwners() {
		if since, said := c.unreadRefusal(ref); said != "" {
			note([]Ref{ref}, since, true)
		}
		f, _ := feedOf(ref.Kind)
		if c.has(ref) && ref.Kind != Pod {
			object := f.blank()
			_ = object.Unmarshal(s.objects[ref.Kind].get(ref.Name).body) // it was packed here
			since, _ := c.refusalOf(ref.Kind, object)
			if !since.IsZero() {
				note(s.ownersOf(ref), since, true)
			}
		}
	}
	maps.DeleteFunc(waiters, func(_ Ref, waiter Waiter) bool {
		if isUnread(waiter.Job.Kind) {
			return false // it is here for a refusal that stands, or for its place in a queue
		}
		w, exists := c.workload(waiter.Job)
		return !exists || !w.lacksPlace()
	})
	return slices.SortedFunc(maps.Values(waiters), func(a, b Waiter) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Owner.Qualified(), b.Owner.Qualified()))
	})
}
