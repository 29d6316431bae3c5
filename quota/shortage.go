package quota

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Grant is a raise that has been approved, and is not live yet.
type Grant struct {
	Changes []Change
	Job     Amounts // the size of one job that it was asked for; empty if it named none
}

// Unknowable is the cause for a job of which it cannot be told whether a worker would help.
const Unknowable Cause = "unknown"

// Shortage is how many more workers the waiting jobs and the approved raises need.
type Shortage struct {
	Workers int // the present ones
	Needs   []WorkerNeed
	// Waiting is what became of the jobs that lack only room. Its Unplaced has those that wait for something else too.
	Waiting Placement
	// Raised is the same for what the grants allow on top. Its counts are not of real jobs.
	Raised Placement
	// Grants is how many were counted, Admitted how many refused jobs they let in, and Granted what they add in all.
	Grants   int
	Admitted Amount
	Granted  Amounts
}

// WorkerNeed is how many more of one kind are needed.
type WorkerNeed struct {
	WorkerKind
	ForWaiting, ForRaises int
}

// More is for both together.
func (n WorkerNeed) More() int { return n.ForWaiting + n.ForRaises }

// More adds up the kinds.
func (s Shortage) More() (sum WorkerNeed) {
	for _, n := range s.Needs {
		sum.ForWaiting += n.ForWaiting
		sum.ForRaises += n.ForRaises
	}
	return sum
}

// Jobs counts all of them.
func (p Placement) Jobs() Amount { return p.InFreeRoom + p.OnAdded + p.Untried + p.Unhelped() }

// Unhelped counts those that no new worker would take.
func (p Placement) Unhelped() (n Amount) {
	for _, count := range p.Unplaced {
		n += count
	}
	return n
}

// Causes lists why jobs are unplaced, the most usual first.
func (p Placement) Causes() []Cause {
	return slices.SortedFunc(maps.Keys(p.Unplaced), func(a, b Cause) int {
		return cmp.Or(cmp.Compare(p.Unplaced[b], p.Unplaced[a]), cmp.Compare(a, b))
	})
}

// Backlog is a source's jobs that have no place, as a platform has sorted them.
type Backlog struct {
	Waiting []Batch
	Raised  []Batch          // the jobs that the grants let in, and the rest of what they allow
	Apart   map[Cause]Amount // those that wait for something other than room

	Grants   int
	Admitted Amount
	Granted  Amounts
}

// SetApart counts jobs that wait for something other than room.
func (b *Backlog) SetApart(cause Cause, count Amount) {
	if b.Apart == nil {
		b.Apart = map[Cause]Amount{}
	}
	if count > 0 {
		b.Apart[cause] = b.Apart[cause].Plus(count)
	}
}

// Shortage places the waiting jobs, and then what the grants allow. Kinds that look the same are counted together.
func (p *Packing) Shortage(b Backlog) Shortage {
	s := Shortage{Workers: p.present, Grants: b.Grants, Admitted: b.Admitted, Granted: b.Granted}
	s.Waiting = p.Place(b.Waiting)
	forWaiting := p.Added()
	s.Raised = p.Place(b.Raised)
	for cause, count := range b.Apart {
		s.Waiting.Unplaced[cause] += count
	}
	for i, added := range p.Added() {
		if added == 0 {
			continue
		}
		kind := p.kinds[i]
		same := slices.IndexFunc(s.Needs, func(n WorkerNeed) bool { return n.Name == kind.Name && maps.Equal(n.Size, kind.Size) })
		if same < 0 {
			same = len(s.Needs)
			s.Needs = append(s.Needs, WorkerNeed{WorkerKind: kind})
		} else {
			s.Needs[same].Present += kind.Present
		}
		s.Needs[same].ForWaiting += forWaiting[i]
		s.Needs[same].ForRaises += added - forWaiting[i]
	}
	slices.SortStableFunc(s.Needs, func(a, b WorkerNeed) int { return cmp.Compare(b.More(), a.More()) })
	return s
}

// IsDevice reports whether a machine's resource is something like GPUs, which most jobs do without.
func (r Resource) IsDevice() bool {
	return r == "gpus" || strings.Contains(string(r), "/") && r.Unit() == Count
}

// InPieces is an amount as jobs of a GiB, a core or one device, for a use whose jobs are not known yet.
func InPieces(r Resource, amount Amount, rules Rules) Batch {
	piece := r.Unit().Whole()
	return Batch{Demand: Amounts{r: piece}, Count: amount / piece, Rules: rules}
}
