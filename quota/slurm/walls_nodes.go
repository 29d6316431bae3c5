package slurm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// seat is a node that suits a job, apart from its size.
type seat struct {
	*Node
	size, free quota.Amounts
	reserved   *reservation // the next that keeps the job off it
	keptFor    *Job         // the next job ahead of this one that is to start on it
	isOthers   bool         // another user has it, and the job may not share it with them
}

// seatsIn lists those of a partition's nodes that have the job's features and temporary disk, and that it does not rule out.
func (t trial) seatsIn(p *Partition) []seat {
	if seats, isKnown := t.seats[p]; isKnown {
		return seats
	}
	isWanted := t.job.wantedNodes(t.reservations)
	reserved, keptFor := t.reservedNodes(), t.keptNodes(p)
	isOthers := t.othersNodes(p)
	hasFeatures := map[string]bool{}
	var seats []seat
	for _, n := range p.Nodes {
		if _, isKnown := hasFeatures[n.features]; !isKnown {
			hasFeatures[n.features] = meets(n.features, t.job.features)
		}
		if !hasFeatures[n.features] || !isWanted(n.Name) || n.tmpDisk < t.job.tmpDisk {
			continue
		}
		s := t.seatOn(n, p, reserved[n.Name], keptFor[n.Name])
		s.isOthers = isOthers[n.Name] || n.owner != "" && n.owner != t.job.User
		seats = append(seats, s)
	}
	t.seats[p] = seats
	return seats
}

// othersNodes marks those on which other users' jobs run. It is empty for a job that may share a node with them.
func (t trial) othersNodes(p *Partition) map[string]bool {
	if !p.isForOneUser && !t.job.sharesOnlyWithOwn {
		return nil
	}
	isOthers := map[string]bool{}
	for _, other := range t.jobs {
		if other.Runs() && other.User != t.job.User {
			for _, name := range hosts(other.NodeList) {
				isOthers[name] = true
			}
		}
	}
	return isOthers
}

func (t trial) seatOn(n *Node, p *Partition, reserved *reservation, keptFor *Job) seat {
	s := seat{Node: n, size: n.Size, free: maps.Clone(n.Free), reserved: reserved, keptFor: keptFor}
	if p.mostCores > 0 {
		s.size = maps.Clone(n.Size)
		s.size[quota.CPU], s.free[quota.CPU] = min(s.size[quota.CPU], p.mostCores), min(s.free[quota.CPU], p.mostCores)
	}
	isInUse := n.Free[quota.CPU] < n.Size[quota.CPU]
	switch {
	case isInUse && (t.job.Exclusive || p.isExclusive || t.job.wantsAllMemory && t.countsMemory):
		s.free[quota.CPU] = 0
	case p.isOversubscribed: // how many jobs share a core cannot be seen
		s.free[quota.CPU] = s.size[quota.CPU]
	}
	return s
}

func (r Request) wantedNodes(reservations []reservation) func(name string) bool {
	setOf := func(names []string) map[string]bool {
		set := map[string]bool{}
		for _, name := range names {
			set[name] = true
		}
		return set
	}
	excluded, required := setOf(hosts(r.excluded)), setOf(hosts(r.required))
	if quota.Amount(len(required)) < r.minNodes { // it takes others too
		required = nil
	}
	var own map[string]bool
	for _, res := range reservations {
		if res.name == r.reservation {
			own = setOf(res.nodes)
		}
	}
	return func(name string) bool {
		return !excluded[name] && (len(required) == 0 || required[name]) && (len(own) == 0 || own[name])
	}
}

var featureCount = regexp.MustCompile(`\*\d+`)

// meets holds a node's features against a constraint such as (a|b)&c. One that counts nodes is met by any of its features.
func meets(features, constraint string) bool {
	if featureCount.MatchString(constraint) {
		constraint = strings.ReplaceAll(featureCount.ReplaceAllString(constraint, ""), "&", "|")
	}
	type level struct {
		isMet bool
		join  rune
	}
	levels := []level{{true, '&'}}
	take := func(isMet bool) {
		last := &levels[len(levels)-1]
		last.isMet = last.join == '|' && (last.isMet || isMet) || last.isMet && isMet
	}
	start := 0
	for i, c := range constraint + "&" {
		if !strings.ContainsRune("&|,()[]", c) {
			continue
		}
		if name := constraint[start:i]; name != "" {
			take(slices.Contains(strings.Split(features, ","), name))
		}
		start = i + 1
		switch last := levels[len(levels)-1]; {
		case c == '(' || c == '[':
			levels = append(levels, level{true, '&'})
		case (c == ')' || c == ']') && len(levels) > 1:
			levels = levels[:len(levels)-1]
			take(last.isMet)
		default:
			levels[len(levels)-1].join = c
		}
	}
	return levels[0].isMet
}

func (t trial) reservedNodes() map[string]*reservation {
	next := map[string]*reservation{}
	for i, r := range t.reservations {
		if r.name == t.job.reservation || r.isOpen || !r.end.After(t.AsOf) || t.job.reservation != "" && !r.isMaintenance {
			continue
		}
		for _, name := range r.nodes {
			if next[name] == nil || r.start.Before(next[name].start) {
				next[name] = &t.reservations[i]
			}
		}
	}
	return next
}

// keptNodes takes a job that is held or new to come after all others, since its priority is not known.
func (t trial) keptNodes(p *Partition) map[string]*Job {
	next := map[string]*Job{}
	for _, other := range t.planned {
		theirs := cmp.Or(t.partition(strings.Split(other.Partition, ",")[0]), p)
		order := cmp.Or(cmp.Compare(theirs.tier, p.tier), cmp.Compare(other.priority, t.job.priority), t.job.Submitted.Compare(other.Submitted),
			len(t.job.Number)-len(other.Number), cmp.Compare(t.job.Number, other.Number))
		if order <= 0 || other.Number == t.job.Number {
			continue
		}
		for _, name := range hosts(other.plannedOn) {
			if next[name] == nil || other.Start.Before(next[name].Start) {
				next[name] = other
			}
		}
	}
	return next
}

// smallestFor gives as many of the nodes that are large enough as the job needs.
func smallestFor(n need, seats []seat) (smallest []*Node) {
	for _, s := range seats {
		if s.size.Covers(n.perNode) && !s.IsClosed() {
			smallest = append(smallest, s.Node)
		}
		if len(smallest) > 0 && !n.isExclusive { // only its threads count then
			break
		}
	}
	slices.SortStableFunc(smallest, func(a, b *Node) int { return cmp.Compare(a.Size[quota.CPU], b.Size[quota.CPU]) })
	return smallest[:min(len(smallest), int(n.minNodes))]
}

// nodeWalls looks first at the nodes that the job names, where it needs others too.
func (t trial) nodeWalls(p *Partition, n need, seats []seat) []Wall {
	if p.lacksNodes {
		return nil
	}
	if len(p.Nodes) > 0 && !slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.tmpDisk >= t.job.tmpDisk }) {
		w := wallOf(quota.NoEligibleMachine, TmpDisk, true)
		w.Asked = t.job.tmpDisk
		return []Wall{w}
	}
	names := hosts(t.job.required)
	if count := quota.Amount(len(names)); count > 0 && count < n.minNodes {
		named, _ := split(seats, func(s seat) bool { return !slices.Contains(names, s.Name) })
		part := n
		part.minNodes, part.maxNodes, part.tasks, part.total = count, count, count, nil
		if walls := t.narrow(part, named); len(walls) > 0 {
			return walls
		}
	}
	return t.narrow(n, seats)
}

// narrow takes nodes away step by step, so that each wall is the step at which too few are left.
func (t trial) narrow(n need, seats []seat) []Wall {
	if len(seats) == 0 {
		w := wallOf(quota.NoEligibleMachine, Features, true)
		w.Detail = t.job.features
		return []Wall{w}
	}
	if short := n.shortage(quota.TooLarge, sizesOf(seats)); short != nil {
		return asWalls(short)
	}
	open, closed := split(seats, func(s seat) bool { return s.IsClosed() })
	if n.shortage(quota.TooLarge, sizesOf(open)) != nil {
		return []Wall{closedWall(n, closed)}
	}
	const year = 365 * 24 * 60 // the longest that Slurm plans for
	end := t.AsOf.Add(t.slack + time.Duration(min(n.minutes, year))*time.Minute)
	unreserved, reserved := split(open, func(s seat) bool { return s.reserved != nil && s.reserved.start.Before(end) })
	unplanned, planned := split(unreserved, func(s seat) bool { return s.keptFor != nil && s.keptFor.Start.Before(end) })
	shareable, _ := split(unplanned, func(s seat) bool { return s.isOthers })
	walls := t.ownReservationWall()
	switch noRoom := n.shortage(quota.NoRoomNow, freeOf(open, n)); {
	case noRoom != nil && n.shortage(quota.TooLarge, sizesOf(unreserved)) != nil:
		return slices.Concat(walls, []Wall{reservedWall(n, reserved)}, asWalls(noRoom))
	case noRoom != nil:
		return append(walls, asWalls(n.shortage(quota.NoRoomNow, freeOf(unreserved, n)))...)
	case n.shortage(quota.NoRoomNow, freeOf(unreserved, n)) != nil:
		return append(walls, reservedWall(n, reserved))
	case n.shortage(quota.NoRoomNow, freeOf(unplanned, n)) != nil:
		return append(walls, plannedWall(n, planned))
	case n.shortage(quota.NoRoomNow, freeOf(shareable, n)) != nil:
		return append(walls, wallOf(quota.Policy, OneUser, false))
	default:
		return walls
	}
}

func split(seats []seat, isBarred func(seat) bool) (left, barred []seat) {
	if !slices.ContainsFunc(seats, isBarred) {
		return seats, nil
	}
	for _, s := range seats {
		if isBarred(s) {
			barred = append(barred, s)
		} else {
			left = append(left, s)
		}
	}
	return left, barred
}

func sizesOf(seats []seat) []quota.Amounts {
	sizes := make([]quota.Amounts, len(seats))
	for i, s := range seats {
		sizes[i] = s.size
	}
	return sizes
}

// freeOf leaves out the nodes that could never take a part of the job, whose room would only hide a shortage.
func freeOf(seats []seat, n need) []quota.Amounts {
	rooms := make([]quota.Amounts, 0, len(seats))
	for _, s := range seats {
		if s.size.Covers(n.perNode) {
			rooms = append(rooms, s.free)
		}
	}
	return rooms
}

func asWalls(blockers []quota.Blocker) (walls []Wall) {
	for _, b := range blockers {
		walls = append(walls, Wall{Blocker: b})
	}
	return walls
}

// largeEnough keeps the nodes that could take a part of the job.
func largeEnough(n need, seats []seat) []seat {
	large, _ := split(seats, func(s seat) bool { return !s.size.Covers(n.perNode) })
	return large
}

func closedWall(n need, closed []seat) Wall {
	closed = largeEnough(n, closed)
	w := wallOf(quota.NoEligibleMachine, NodesClosed, true)
	w.Name, w.Detail, w.Count = closed[0].Name, closed[0].Reason, len(closed)
	return w
}

func reservedWall(n need, seats []seat) Wall {
	r := slices.MaxFunc(largeEnough(n, seats), func(a, b seat) int { return a.reserved.start.Compare(b.reserved.start) }).reserved
	w := wallOf(quota.Policy, Reserved, false)
	if r.isMaintenance {
		w.Rule = Maintenance
	}
	w.Name, w.From, w.Until = r.name, r.start, r.end
	return w
}

func plannedWall(n need, seats []seat) Wall {
	w := wallOf(quota.Policy, Priority, false)
	w.Job = slices.MaxFunc(largeEnough(n, seats), func(a, b seat) int { return a.keptFor.Start.Compare(b.keptFor.Start) }).keptFor
	w.From = w.Job.Start
	return w
}

func (t trial) ownReservationWall() []Wall {
	for _, r := range t.reservations {
		if r.name == t.job.reservation && r.start.After(t.AsOf) {
			w := wallOf(quota.Held, OwnReservation, false)
			w.Name, w.From = r.name, r.start
			return []Wall{w}
		}
	}
	return nil
}
