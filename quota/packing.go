package quota

import (
	"cmp"
	"slices"
)

// WorkerKind is machines that are alike, of which more could be added.
type WorkerKind struct {
	Name    string  // of their pool or type; empty if they have none
	Size    Amounts // what a new one offers to jobs
	Present int
	// Slots is how many rooms of that Size one machine has, where it is divided beforehand. 0 is one.
	Slots int
	// Reserved says that they are kept for some jobs, so another kind is better for a job that can use either.
	Reserved bool
}

// Worker is a place for jobs in a Packing. The present ones are numbered first, from 0.
type Worker struct {
	Number int
	Kind   int // which kind it is of; only for one that is Added
	Added  bool
}

// Leave is what a job's rules say of a worker.
type Leave int

// The answers.
const (
	Allowed Leave = iota
	Barred
	BarredForNow // it may be allowed once more of the batch has been placed elsewhere
)

// Rules are what decides, besides room, where the jobs of one Batch may go.
type Rules interface {
	// Suits reports whether a new worker of a kind could take one, whatever else has been placed.
	Suits(kind int) bool
	// Begin is called before the first is placed, and after all the jobs of earlier batches have been.
	Begin()
	// Leave is asked only of a worker that has room. One that is Added may never be added after all.
	Leave(Worker) Leave
	// Placed is told of each worker that has just got some. It gets one at a time if OneByOne holds.
	Placed(Worker)
	// OneByOne reports whether one of the jobs can change where the next may go.
	OneByOne() bool
}

// Batch is jobs that are alike.
type Batch struct {
	Scope  Scope
	Demand Amounts
	Count  Amount
	Rules  Rules
}

// MostAdded is where a Packing stops adding workers.
const MostAdded = 20_000

// Packing is a copy of some workers' free room, on which jobs are tried.
type Packing struct {
	kinds   []WorkerKind
	columns map[Resource]int
	// A slice of each worker's room by column is far quicker to hold against a demand than a map.
	rooms   [][]Amount
	workers []Worker
	slots   []int // that have been added, by kind
	present int
}

// NewPacking takes the free room of each present worker.
func NewPacking(free []Amounts, kinds []WorkerKind) *Packing {
	p := &Packing{kinds: kinds, columns: map[Resource]int{}, slots: make([]int, len(kinds)), present: len(free)}
	offered := slices.Clone(free)
	for _, kind := range kinds {
		offered = append(offered, kind.Size)
	}
	for _, amounts := range offered {
		for r := range amounts {
			if _, known := p.columns[r]; !known {
				p.columns[r] = len(p.columns)
			}
		}
	}
	for i, room := range free {
		p.add(Worker{Number: i}, room)
	}
	return p
}

func (p *Packing) add(w Worker, free Amounts) {
	room := make([]Amount, len(p.columns))
	for r, amount := range free {
		room[p.columns[r]] = max(amount, 0)
	}
	p.rooms = append(p.rooms, room)
	p.workers = append(p.workers, w)
}

// Added counts the machines of each kind that have been added so far.
func (p *Packing) Added() []int {
	added := make([]int, len(p.kinds))
	for i, kind := range p.kinds {
		each := max(kind.Slots, 1)
		added[i] = (p.slots[i] + each - 1) / each
	}
	return added
}

// Placement is what became of some jobs.
type Placement struct {
	InFreeRoom, OnAdded Amount
	// AddedFor is OnAdded by scope.
	AddedFor map[Scope]Amount
	// Unplaced are those that no new worker would take, by the cause.
	Unplaced map[Cause]Amount
	// Untried were left over when MostAdded was reached.
	Untried Amount
}

// Place puts each job on the first worker that takes it, and adds a worker where none does. The jobs with the fewest
// kinds to choose from go first, and among those the largest, so that small ones fill the gaps.
func (p *Packing) Place(batches []Batch) Placement {
	type ranked struct {
		Batch
		kinds []int
		bulk  float64
	}
	largest := Amounts{}
	for _, kind := range p.kinds {
		for r, size := range kind.Size {
			largest[r] = max(largest[r], size)
		}
	}
	order := make([]ranked, len(batches))
	for i, b := range batches {
		order[i] = ranked{Batch: b, kinds: p.kindsFor(b)}
		for r, asked := range b.Demand {
			order[i].bulk = max(order[i].bulk, float64(asked)/float64(max(largest[r], 1)))
		}
	}
	slices.SortStableFunc(order, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(len(a.kinds), len(b.kinds)), cmp.Compare(b.bulk, a.bulk))
	})
	placement := Placement{AddedFor: map[Scope]Amount{}, Unplaced: map[Cause]Amount{}}
	for _, b := range order {
		p.place(b.Batch, b.kinds, &placement)
	}
	return placement
}

// kindsFor lists the kinds that could take a job, the best first: one without devices that the job would leave idle,
// one that is open to all, the most usual, and the largest.
func (p *Packing) kindsFor(b Batch) []int {
	var kinds []int
	for i, kind := range p.kinds {
		if kind.Size.Covers(b.Demand) && b.Rules.Suits(i) {
			kinds = append(kinds, i)
		}
	}
	waste := func(kind WorkerKind) (n int) {
		for r, size := range kind.Size {
			if r.IsDevice() && size > 0 && b.Demand[r] == 0 {
				n += 2
			}
		}
		if kind.Reserved {
			n++
		}
		return n
	}
	slices.SortStableFunc(kinds, func(i, j int) int {
		one, other := p.kinds[i], p.kinds[j]
		return cmp.Or(cmp.Compare(waste(one), waste(other)), cmp.Compare(other.Present, one.Present), cmp.Compare(other.Size[Memory], one.Size[Memory]))
	})
	return kinds
}

// columnDemand is one resource of a demand, by its column.
type columnDemand struct {
	column int
	amount Amount
}

// attempt is the placing of one batch.
type attempt struct {
	*Packing
	Batch
	asks    []columnDemand
	left    Amount
	outcome *Placement
}

func (p *Packing) place(b Batch, kinds []int, outcome *Placement) {
	a := attempt{Packing: p, Batch: b, left: b.Count, outcome: outcome}
	for r, amount := range b.Demand {
		column, isOffered := p.columns[r]
		if amount > 0 && !isOffered {
			outcome.Unplaced[TooLarge] += b.Count
			return
		}
		if amount > 0 {
			a.asks = append(a.asks, columnDemand{column, amount})
		}
	}
	b.Rules.Begin()
	pending := a.fill(p.workers)
	for a.left > 0 {
		before := a.left
		pending = a.fill(pending)
		if a.left < before {
			continue
		}
		if len(p.workers)-p.present >= MostAdded && len(kinds) > 0 {
			outcome.Untried += a.left
			return
		}
		added, found := a.addWorker(kinds)
		if !found {
			outcome.Unplaced[a.cause()] += a.left
			return
		}
		pending = append(pending, a.fill([]Worker{added})...)
	}
}

// fill gives each worker as many as it takes. It returns those that have room, and may be allowed more later.
func (a *attempt) fill(workers []Worker) (pending []Worker) {
	for _, w := range workers {
		if a.left == 0 {
			break
		}
		leave := Allowed
		for a.left > 0 && leave == Allowed && a.hasRoom(w) {
			leave = a.Rules.Leave(w)
			if leave == Allowed {
				a.put(w)
			}
		}
		if leave == BarredForNow {
			pending = append(pending, w)
		}
	}
	return pending
}

func (a *attempt) hasRoom(w Worker) bool {
	room := a.rooms[w.Number]
	for _, ask := range a.asks {
		if room[ask.column] < ask.amount {
			return false
		}
	}
	return true
}

func (a *attempt) put(w Worker) {
	room := a.rooms[w.Number]
	count := a.left
	if a.Rules.OneByOne() {
		count = 1
	}
	for _, ask := range a.asks {
		count = min(count, room[ask.column]/ask.amount)
	}
	for _, ask := range a.asks {
		room[ask.column] -= count * ask.amount
	}
	a.left -= count
	if w.Added {
		a.outcome.OnAdded += count
		a.outcome.AddedFor[a.Scope] += count
	} else {
		a.outcome.InFreeRoom += count
	}
	a.Rules.Placed(w)
}

func (a *attempt) addWorker(kinds []int) (Worker, bool) {
	for _, kind := range kinds {
		w := Worker{Number: len(a.workers), Kind: kind, Added: true}
		if a.Rules.Leave(w) == Allowed {
			a.add(w, a.kinds[kind].Size)
			a.slots[kind]++
			return w, true
		}
	}
	return Worker{}, false
}

// cause is why no new worker takes a job: its rules, if some kind is large enough.
func (a *attempt) cause() Cause {
	isLargeEnough := func(kind WorkerKind) bool { return kind.Size.Covers(a.Demand) }
	if len(a.kinds) == 0 || slices.ContainsFunc(a.kinds, isLargeEnough) {
		return NoEligibleMachine
	}
	return TooLarge
}
