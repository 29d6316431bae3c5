package quota

// Increase is what a wanted number of machines needs of one quota in one region.
type Increase struct {
	Limit    CloudLimit
	Known    bool // whether Limit.Value is
	Machines Amount
	Needed   Amount
}

// Short reports whether the quota is known to be too low.
func (i Increase) Short() bool { return i.Known && i.Needed > i.Limit.Value }

// Change asks for the needed value.
func (i Increase) Change() Change {
	return Change{
		Kind: CloudQuota, Scope: i.Limit.Project, Name: string(i.Limit.Region), Resource: i.Limit.Metric,
		Old: i.Limit.Value, New: i.Needed,
	}
}

// Needs lists every quota that this many of a pool's machines draw on. Regions take even parts, except that none is
// asked for more while another has room: 20 machines of 64 cores in two regions of 256 need 640 cores in each.
func (c Cloud) Needs(p Pool, machines Amount) []Increase {
	spread := c.spread(p, machines)
	var needs []Increase
	for _, metric := range p.Metrics() {
		for _, region := range p.RegionsOf(metric) {
			limit, known := c.Limits.Find(p.Project, region, metric)
			limit.Metric = metric
			n := spread[region]
			if n > 0 {
				needs = append(needs, Increase{limit, known, n, limit.Outside.Plus(n.Times(p.PerMachine(metric)))})
			}
		}
	}
	return needs
}

// spread finds the lowest level at which the regions hold the machines, each taking that level or, if more, the room
// that it is known to have. A region whose quota is fixed takes no more than its room while another can grow.
func (c Cloud) spread(p Pool, machines Amount) map[Region]Amount {
	regions := p.Regions()
	room, fixed := c.roomIn(p, regions)
	var allRoom Amount
	for _, region := range regions {
		allRoom = allRoom.Plus(room[region])
	}
	partAt := func(level Amount, region Region) Amount {
		switch {
		case allRoom >= machines:
			return min(level, room[region])
		case fixed[region] && len(fixed) < len(regions):
			return room[region]
		default:
			return max(level, room[region])
		}
	}
	low, high := Amount(0), machines
	for low < high {
		mid := (low + high) / 2
		var total Amount
		for _, region := range regions {
			total = total.Plus(partAt(mid, region))
		}
		if total >= machines {
			high = mid
		} else {
			low = mid + 1
		}
	}
	spread := map[Region]Amount{Global: machines}
	for _, region := range regions {
		spread[region] = partAt(low, region)
	}
	return spread
}

// roomIn gives how many of a pool's machines each region's known quotas hold, and the regions where one of them is fixed.
func (c Cloud) roomIn(p Pool, regions []Region) (room map[Region]Amount, fixed map[Region]bool) {
	room = map[Region]Amount{}
	fixed = map[Region]bool{}
	for _, region := range regions {
		free := Amounts{}
		use := Amounts{}
		for _, metric := range p.Metrics() {
			limit, known := c.Limits.Find(p.Project, region, metric)
			if !known {
				continue
			}
			free[metric] = limit.Value - limit.Outside
			use[metric] = p.PerMachine(metric)
			if limit.Fixed {
				fixed[region] = true
			}
		}
		if len(use) > 0 {
			room[region] = machinesWithin(free, use)
		}
	}
	return room, fixed
}
