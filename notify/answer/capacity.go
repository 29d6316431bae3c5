package answer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Capacity is one source's answer to "capacity".
type Capacity struct {
	Source storage.SourceName
	Rooms  []Room
	// Shortage is nil if the workers cannot be counted, and NoCount then says why. It names only tenants that the reader sees.
	Shortage *quota.Shortage
	NoCount  prose.Text
	// Worker and Job are the platform's nouns.
	Worker, Job prose.Text
	KnowsRaises bool // there is a database

	Stale   prose.Text   // a warning; empty while the view is current
	Notes   []prose.Text // what else bears on the figures; any may be empty
	Caveats []prose.Text // what they do without; any may be empty
	AsOf    time.Time
}

// Room is how much there is of one resource. An amount that is unknown is nil.
type Room struct {
	Name                 string // of a cloud's project, or its region
	Resource             quota.Resource
	Promised, Size, Used *quota.Amount
	// Untainted is the same for the workers that take any job. It is nil unless the others are a material part.
	Untainted *Room
}

// RoomOf takes a sum of no quotas for no promise at all, and no machines for a size that is unknown.
func RoomOf(p quota.Promise, knowsUse bool) Room {
	room := Room{Resource: p.Resource}
	if p.Promised > 0 {
		room.Promised = &p.Promised
	}
	if p.Size > 0 || p.Closed > 0 {
		room.Size = &p.Size
	}
	if room.Size != nil && knowsUse {
		room.Used = &p.Used
	}
	if p.Untainted() > 0 {
		part := quota.Promise{Resource: p.Resource, Promised: p.Promised, Size: p.Untainted(), Used: p.Used - p.TaintedUsed}
		room.Untainted = new(RoomOf(part, knowsUse))
	}
	return room
}

func (r Room) free() *quota.Amount {
	if r.Size == nil || r.Used == nil {
		return nil
	}
	return new(max(*r.Size-*r.Used, 0))
}

// share is 0 if either amount is unknown.
func (r Room) share(part *quota.Amount) quota.Share {
	if r.Size == nil || part == nil {
		return 0
	}
	return quota.ShareOf(*part, *r.Size)
}

// SeenBy keeps, of a shortage's tenants, those that may be named.
func SeenBy(s quota.Shortage, sees func(quota.Scope) bool) *quota.Shortage {
	s.Waiting.AddedFor = maps.Clone(s.Waiting.AddedFor)
	maps.DeleteFunc(s.Waiting.AddedFor, func(scope quota.Scope, _ quota.Amount) bool { return !sees(scope) })
	return &s
}

// Message starts with how many workers are needed.
func (c Capacity) Message() prose.Message {
	m := prose.New(c.headline())
	m.SayVital(c.Stale)
	if c.Shortage != nil {
		m.List(prose.Bullets, c.needs()...)
		m.Say(c.waiting()...)
		m.Say(c.raises()...)
	}
	m.SayVital(prose.Joined([]prose.Text{c.fullest(), c.untainted()}, " "))
	c.addTable(&m)
	m.Say(slices.Concat(c.Notes, c.Caveats, []prose.Text{c.method(), AsOf(c.AsOf)})...)
	return m
}

func (c Capacity) headline() prose.Text {
	s := c.Shortage
	if s == nil {
		return c.NoCount
	}
	more := s.More()
	needed := prose.Sayf("%s %s needed", prose.Counted(more.More(), "more "+c.Worker), prose.Either(more.More() == 1, "is", "are"))
	if s.Waiting.Untried+s.Raised.Untried > 0 {
		needed = "Over " + needed
	}
	forRoom := s.Waiting.Jobs() - s.Waiting.Unhelped()
	waiting := prose.Counted(forRoom, "waiting "+c.Job)
	switch {
	case more.ForRaises > 0 && more.ForWaiting > 0:
		return prose.Sayf("%s: %s for %s, and %s for approved raises.", needed, prose.Number(more.ForWaiting), waiting, prose.Number(more.ForRaises))
	case more.ForRaises > 0:
		return prose.Sayf("%s for approved raises.", needed)
	case more.ForWaiting > 0:
		return prose.Sayf("%s for %s.", needed, waiting)
	case s.Waiting.Unplaced[quota.Unknowable] > 0:
		return prose.Sayf("I cannot tell whether more %ss are needed; nothing that I can check needs any.", c.Worker)
	case s.Waiting.Unhelped()+s.Raised.Unhelped() > 0:
		return prose.Sayf("More %ss like the present ones would not help.", c.Worker)
	case forRoom > 0:
		return prose.Sayf("No more %ss are needed: there is room now for the %s.", c.Worker, waiting)
	default:
		return prose.Sayf("No more %ss are needed: no %s waits.", c.Worker, c.Job)
	}
}

func (c Capacity) needs() []prose.Text {
	const mostInShort = 3
	needs := c.Shortage.Needs
	lines := prose.Each(needs, c.needWords)
	for i := mostInShort; i < len(lines); i++ {
		lines[i] = prose.Detail(lines[i])
	}
	return append(lines, prose.OnlyInShort(prose.LeftOut(len(needs), mostInShort, "kind")))
}

// offerOf is what one whole machine of a kind has of memory, cores and devices.
func offerOf(kind quota.WorkerKind) quota.Amounts {
	offer := quota.Amounts{}
	for r, size := range kind.Size {
		if size > 0 && (r == quota.Memory || r == quota.CPU || r.IsDevice()) {
			offer[r] = size.Times(quota.Amount(max(kind.Slots, 1)))
		}
	}
	return offer
}

func (c Capacity) needWords(n quota.WorkerNeed) prose.Text {
	offer := offerOf(n.WorkerKind)
	sizes := prose.Each(offer.Resources(), func(r quota.Resource) prose.Text { return prose.SizeOf(r, offer[r]) })
	name := prose.When(n.Name != "", prose.Sayf(" (%s)", n.Name))
	return prose.Sayf("%s%s with %s for jobs%s.", prose.Counted(n.More(), c.Worker), name, prose.Listed(sizes, "and"),
		prose.Detail(prose.Sayf(", like the %s there now", prose.Number(n.Present))))
}

// apartWords follow a number of jobs.
var apartWords = map[quota.Cause]prose.Text{
	quota.TooLarge:          "too large",
	quota.NoEligibleMachine: "barred by a placement rule",
	quota.Held:              "held",
	quota.Storage:           "waiting for a volume",
	quota.OverQuota:         "over a quota",
	quota.OverJobCap:        "over the cap on one job",
	quota.InvalidRequest:    "invalid",
	quota.Policy:            "refused by a policy",
}

func (c Capacity) waiting() []prose.Text {
	w := c.Shortage.Waiting
	var causes []prose.Text
	for _, cause := range w.Causes() {
		if cause != quota.Unknowable {
			jobs := w.Unplaced[cause]
			why := cmp.Or(apartWords[cause], prose.Plainly(cause))
			causes = append(causes, prose.Sayf("%s that %s %s", prose.Counted(jobs, c.Job), prose.Either(jobs == 1, "is", "are"), why))
		}
	}
	unknown := w.Unplaced[quota.Unknowable]
	headlineSaysIt := c.Shortage.More().More() == 0 && w.Unhelped()+c.Shortage.Raised.Unhelped() == 0
	fitNow := prose.Sayf("There is room now for %s.", prose.Counted(w.InFreeRoom, "waiting "+c.Job))
	return []prose.Text{
		prose.Spare(whoWaits(w.AddedFor)),
		prose.When(w.InFreeRoom > 0 && !headlineSaysIt, fitNow),
		prose.When(len(causes) > 0, prose.Sayf("Not counted, since no such %s would help: %s.", c.Worker, prose.Listed(causes, "and"))),
		prose.When(unknown > 0, prose.Sayf("I cannot tell whether one would help %s that I do not check.", prose.Counted(unknown, c.Job))),
	}
}

func mostWaitingFirst(counts map[quota.Scope]quota.Amount) []quota.Scope {
	return slices.SortedFunc(maps.Keys(counts), func(a, b quota.Scope) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

func whoWaits(counts map[quota.Scope]quota.Amount) prose.Text {
	names := prose.Each(mostWaitingFirst(counts), prose.Plainly)
	return prose.When(len(names) > 0, prose.Sayf("Short of room: %s.", prose.FirstFew(names, 3)))
}

// raises says how they were counted.
func (c Capacity) raises() []prose.Text {
	s := c.Shortage
	if s.Grants == 0 {
		return nil
	}
	added := prose.Each(s.Granted.Resources(), func(r quota.Resource) prose.Text { return prose.SizeOf(r, s.Granted[r]) })
	return []prose.Text{
		prose.Sayf("I counted %s not yet live as if used in full%s.", prose.Counted(s.Grants, "approved raise"),
			prose.When(len(added) > 0, ": "+prose.Listed(added, "and"))),
		prose.When(s.Admitted > 0, prose.Spare(prose.Sayf("That lets in %s.", prose.Counted(s.Admitted, "refused "+c.Job)))),
		prose.When(s.Raised.Unhelped() > 0, prose.Sayf("Some of that fits no %s like the present ones.", c.Worker)),
		prose.Detail("What no job has asked for yet is tried as jobs of the size in its request, or else as small ones, which pack best."),
	}
}

func (c Capacity) method() prose.Text {
	if c.Shortage == nil {
		return ""
	}
	return prose.Joined([]prose.Text{
		prose.When(c.Shortage.More().More() > 0, prose.Detail("I packed the largest jobs first; a scheduler that spreads them may need more.")),
		c.withoutRaises(),
	}, " ")
}

func (c Capacity) withoutRaises() prose.Text {
	return prose.When(c.Shortage != nil && !c.KnowsRaises, prose.Sayf("Approved raises are counted only with `--config`."))
}

func fullestFirst(rooms []Room) []Room {
	return slices.SortedStableFunc(slices.Values(rooms), func(a, b Room) int { return cmp.Compare(b.share(b.Used), a.share(a.Used)) })
}

// fullest is the answer to "how full is it?".
func (c Capacity) fullest() prose.Text {
	rooms := fullestFirst(c.Rooms)
	if len(rooms) == 0 || rooms[0].free() == nil {
		return ""
	}
	r := rooms[0]
	ofAll := prose.When(r.Untainted != nil, prose.Sayf(", on all %ss", c.Worker))
	return prose.Sayf("The fullest is %s%s: %s.", r.Resource, ofAll, r.shares())
}

// shares gives those that are known of the used and the promised.
func (r Room) shares() prose.Text {
	return prose.Joined([]prose.Text{
		prose.When(r.Used != nil, prose.Percent(r.share(r.Used))+" used"),
		prose.When(r.Promised != nil, prose.Percent(r.share(r.Promised))+" promised"),
	}, " and ")
}

// untainted keeps large tainted workers from hiding that the others are full or over-promised. A short answer has the
// fullest resource, and each that is over-promised.
func (c Capacity) untainted() prose.Text {
	var rooms []Room
	for _, r := range c.Rooms {
		if r.Untainted != nil && r.Untainted.shares() != "" {
			rooms = append(rooms, *r.Untainted)
		}
	}
	var short, all []prose.Text
	for i, r := range fullestFirst(rooms) {
		words := prose.Sayf("%s, %s", prose.SizeOf(r.Resource, *r.Size), r.shares())
		all = append(all, words)
		if i == 0 || r.share(r.Promised) > 100*quota.Percent {
			short = append(short, words)
		}
	}
	figures := prose.Joined(all, "; ")
	if len(short) < len(all) {
		figures = prose.Shorter(prose.Joined(short, "; "), figures)
	}
	return prose.When(len(rooms) > 0, prose.Sayf("The untainted %ss, which take any %s, have %s.", c.Worker, c.Job, figures))
}

func (c Capacity) addTable(m *prose.Message) {
	const most, mostInShort = 20, 4
	rooms := c.Rooms
	if len(rooms) > mostInShort {
		rooms = fullestFirst(rooms)
	}
	var rows [][]prose.Text
	for _, r := range rooms[:min(len(rooms), most)] {
		size := func(a *quota.Amount, otherwise prose.Text) prose.Text {
			if a == nil {
				return otherwise
			}
			return prose.Size(r.Resource, *a)
		}
		name := prose.Plainly(r.Resource) + prose.When(r.Name != "", prose.Sayf(" (%s)", r.Name))
		rows = append(rows, []prose.Text{name, size(r.Promised, "-"), size(r.Size, "unknown"), size(r.Used, "unknown"), size(r.free(), "unknown")})
	}
	m.Table([]prose.Text{"Resource", "Promised", "Total", "Used", "Free"}, prose.FirstRows(rows, mostInShort))
	m.Say(prose.OnlyInShort(prose.LeftOut(len(rooms), mostInShort, "row")),
		prose.Detail(prose.When(len(rooms) > most, prose.Sayf("%s more are less used. `--csv` in a terminal has all.", prose.Number(len(rooms)-most)))))
}
