package condor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// claimResource is what each job takes one of, so that a static slot has room for a single job.
const claimResource quota.Resource = "claims"

// fleet is the machines, sorted into kinds.
type fleet struct {
	*reading
	free   []quota.Amounts
	kindOf []int // each machine
	kinds  []quota.WorkerKind
	models []*machine // a new one of each kind
	// largest is the most memory of a partitionable slot, and 0 if the pool has static ones.
	largest quota.Amount
}

// ownToHost matches the attributes in which machines of one kind differ.
var ownToHost = regexp.MustCompile(`(?i)^(?:Machine|Name|FileSystemDomain|MyAddress|SlotID|Assigned\w+|Requirements|WithinResourceLimits)$`)

// attributesInMatch lists those of a job and of a slot that decide whether the two match, but for sizes and the clock.
func (r *reading) attributesInMatch(job, slot *classad.Ad) (ofJob, ofSlot []string) {
	note := func(ref classad.Reference, in *classad.Ad) {
		name := strings.ToLower(ref.Name)
		isSize := slices.ContainsFunc(r.resources, func(size string) bool { return strings.EqualFold(size, strings.TrimPrefix(name, "request")) })
		if isSize || changing.MatchString(name) || ownToHost.MatchString(name) {
			return
		}
		// Another job or slot may have what these two lack.
		if in != slot {
			ofJob = append(ofJob, name)
		}
		if in != job {
			ofSlot = append(ofSlot, name)
		}
	}
	seen := map[*classad.Expr]bool{}
	r.visit(r.Expr("Requirements", job), job, slot, seen, note)
	r.visit(r.Expr("Requirements", slot), slot, job, seen, note)
	return ofJob, ofSlot
}

// newFleet sorts the machines by their size, their START, and all that the idle jobs ask about.
func (r *reading) newFleet(batches []jobBatch) *fleet {
	f := &fleet{reading: r}
	var asked []string
	for _, b := range batches {
		_, ofSlot := r.attributesInMatch(b.job.ad, r.machines[0].ad)
		asked = append(asked, ofSlot...)
	}
	slices.Sort(asked)
	asked = slices.Compact(asked)
	places := map[string]int{}
	var slotsByHost []map[string]int
	for _, m := range r.machines {
		f.free = append(f.free, roomOf(m, m.free()))
		signature := r.signatureOf(m, asked)
		if _, known := places[signature]; !known {
			places[signature] = len(f.kinds)
			f.kinds = append(f.kinds, quota.WorkerKind{Size: roomOf(m, m.size)})
			f.models = append(f.models, newMachineLike(m))
			slotsByHost = append(slotsByHost, map[string]int{})
		}
		f.kindOf = append(f.kindOf, places[signature])
		slotsByHost[places[signature]][m.host]++
		f.largest = max(f.largest, m.size[quota.Memory])
	}
	for i, hosts := range slotsByHost {
		f.kinds[i].Present = len(hosts)
		f.kinds[i].Slots = slices.Max(slices.Collect(maps.Values(hosts)))
		if len(f.kinds) > 1 {
			f.kinds[i].Name = "like " + slices.Min(slices.Collect(maps.Keys(hosts)))
		}
	}
	if slices.ContainsFunc(r.machines, func(m *machine) bool { return !m.partitionable }) {
		f.largest = 0
	}
	return f
}

func roomOf(m *machine, amounts quota.Amounts) quota.Amounts {
	room := maps.Collect(maps.All(amounts))
	room[claimResource] = 1
	if m.partitionable {
		room[claimResource] = quota.MaxAmount
	}
	return room
}

func (r *reading) signatureOf(m *machine, asked []string) string {
	size := maps.Clone(m.size)
	size[quota.Memory] = (size[quota.Memory] + quota.GiB/2) / quota.GiB
	delete(size, Disk)
	signature := fmt.Sprint(size, m.partitionable)
	if start := r.Expr("Start", m.ad); start != nil && !m.draining {
		signature += start.String()
	}
	if shared := r.text("FileSystemDomain", m.ad); shared != m.host { // by default each host has its own
		signature += shared
	}
	for _, name := range asked {
		signature += fmt.Sprint(" ", r.Attribute(name, m.ad, nil))
	}
	return signature
}

// newMachineLike has a name of its own, so that no job which is tied to a machine takes it for that.
func newMachineLike(m *machine) *machine {
	model := *m
	model.ad = m.ad.With("Machine", classad.Text("(new)")).With("Name", classad.Text("slot1@(new)"))
	return &model
}

// batch is some of a jobBatch for the engine. A partitionable slot rounds memory up to 128 MB by default.
func (f *fleet) batch(b jobBatch, count quota.Amount) []quota.Batch {
	if count == 0 {
		return nil
	}
	demand := quota.Amounts{claimResource: 1}
	demand.Add(b.demand)
	if rounded := demand[quota.Memory].RoundUp(128 * quota.MiB); rounded <= f.largest {
		demand[quota.Memory] = rounded
	}
	rules := &jobRules{fleet: f, jobBatch: b, bars: map[int]*quota.Bar{}, shut: map[int]bool{}}
	return []quota.Batch{{Scope: b.job.Scope(), Demand: demand, Count: count, Rules: rules}}
}

// anywhere is the quota.Rules of jobs that have none.
type anywhere struct{}

func (anywhere) Suits(int) bool                 { return true }
func (anywhere) Begin()                         {}
func (anywhere) Leave(quota.Worker) quota.Leave { return quota.Allowed }
func (anywhere) Placed(quota.Worker)            {}
func (anywhere) OneByOne() bool                 { return false }

// jobRules lets a job's and a slot's own expressions decide.
type jobRules struct {
	anywhere
	*fleet
	jobBatch
	// These are by kind.
	bars map[int]*quota.Bar
	shut map[int]bool
}

func (r *jobRules) barFor(kind int) *quota.Bar {
	if _, known := r.bars[kind]; !known {
		r.bars[kind] = r.barOf(r.job.ad, r.vacated(r.models[kind], r.demand))
	}
	return r.bars[kind]
}

// Suits passes over what holds only for now, such as the load of the machine that is the model.
func (r *jobRules) Suits(kind int) bool {
	bar := r.barFor(kind)
	return bar == nil || !bar.Lasting && bar.Rule != undecided
}

// Leave spares a present machine the match if a clause is false for its whole kind.
func (r *jobRules) Leave(w quota.Worker) quota.Leave {
	var allowed bool
	if w.Added {
		allowed = r.Suits(w.Kind)
	} else {
		allowed = !r.barsAll(r.kindOf[w.Number]) && r.matches(r.job.ad, r.machines[w.Number].ad)
	}
	if !allowed {
		return quota.Barred
	}
	return quota.Allowed
}

func (r *jobRules) barsAll(kind int) bool {
	if _, known := r.shut[kind]; !known {
		bar := r.barFor(kind)
		r.shut[kind] = bar != nil && bar.Lasting && !slices.ContainsFunc(strings.FieldsFunc(bar.Detail, isNoLetter), ownToHost.MatchString)
	}
	return r.shut[kind]
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }
