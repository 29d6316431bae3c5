package notify

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// Facts are what is known about a set of pools besides their sums.
type Facts struct {
	CountedAt     time.Time
	NoEnvironment bool
	UnknownTypes  []string
	Lost          string            // why the deployment could not be read again
	Troubles      []string          // in reading Google
	ReadAt        time.Time         // when Google was; zero for its saved output
	Unread        error             // why something else that would count is missing
	Limits        quota.CloudLimits // whose origin is to be told
	Stated        quota.CloudLimits // those that only errors gave
	Refuted       quota.CloudLimits // those that errors gave, and that the pools now run beyond
}

func (f Facts) caveats() []Text {
	return []Text{
		when(f.NoEnvironment, "environments.yml is missing, so I took every listed region to offer its pool's machines."),
		when(len(f.UnknownTypes) > 0, sayf("Pools with machine types that I do not know are unchecked: %s.", listed(each(f.UnknownTypes, name), "and"))),
		f.origins(),
		f.stated(),
		f.refuted(),
		when(len(f.Troubles) > 0, sayf("Not all is known from Google: %s.", joined(each(f.Troubles[:min(len(f.Troubles), 3)], name), "; "))),
		when(f.Unread != nil, sayf("I could not read everything, so this may be incomplete: %s.", fmt.Sprint(f.Unread))),
		when(!f.CountedAt.IsZero(), sayf("The counters are as of %s.", moment(f.CountedAt))),
	}
}

// Caveats is what an answer that has none of its own should end with.
func Caveats(f Facts) Message { return message(append([]Text{f.stale()}, f.caveats()...)...) }

func (f Facts) stale() Text {
	return when(f.Lost != "", sayf("Warning: this is how things stood at %s, and I have had no news since: %s.", moment(f.CountedAt), f.Lost))
}

func (f Facts) originOf(l quota.CloudLimit) Text {
	switch {
	case l.Reported && f.ReadAt.IsZero():
		return "Google's saved output"
	case l.Reported && !l.UseKnown && l.Used > 0 && len(f.Troubles) > 0:
		return "an earlier reading of Google"
	case l.Reported:
		return "Google"
	case l.Learned:
		return "error messages of " + statedOn(quota.CloudLimits{l})
	default:
		return "your own settings"
	}
}

// origins says where the limits are from: in one clause if they agree, and else by metric.
func (f Facts) origins() Text {
	metrics := map[Text][]Text{}
	for _, l := range f.Limits {
		if origin := f.originOf(l); !slices.Contains(metrics[origin], name(l.Metric)) {
			metrics[origin] = append(metrics[origin], name(l.Metric))
		}
	}
	origins := slices.Sorted(maps.Keys(metrics))
	return when(len(origins) > 0, sayf("The limits are from %s.", listed(each(origins, func(origin Text) Text {
		return origin + when(len(origins) > 1, sayf(" (%s)", listed(metrics[origin], "and")))
	}), "and")))
}

// statedOn is the day of the oldest.
func statedOn(limits quota.CloudLimits) Text {
	oldest := slices.MinFunc(limits, func(a, b quota.CloudLimit) int { return a.StatedAt.Compare(b.StatedAt) })
	return Text(oldest.StatedAt.UTC().Format(time.DateOnly))
}

func metricNames(limits quota.CloudLimits) Text {
	names := each(limits, func(l quota.CloudLimit) Text { return name(l.Metric) })
	slices.Sort(names)
	return listed(names, "and")
}

// stated dates the limits from errors, unless origins does.
func (f Facts) stated() Text {
	if len(f.Stated) == 0 || len(f.Limits) > 0 {
		return ""
	}
	return sayf("I know the limit of %s only from errors of %s; if it has been raised since, give it under `limits`.", metricNames(f.Stated), statedOn(f.Stated))
}

func (f Facts) refuted() Text {
	if len(f.Refuted) == 0 {
		return ""
	}
	return sayf("The pools now run more than the limit of %s that errors gave on %s, so I no longer go by it. Give the new one under `limits`.", metricNames(f.Refuted), statedOn(f.Refuted))
}

// Elsewhere offers the regions that have room for a pool's machines. It is empty if none is known to.
func Elsewhere(p quota.Pool, rooms []quota.Room) Message { return message(elsewhere(p, rooms)) }

func elsewhere(p quota.Pool, rooms []quota.Room) Text {
	const most = 3
	places := each(rooms[:min(len(rooms), most)], func(r quota.Room) Text { return sayf("%s in %s", number(r.Machines), r.Region) })
	return when(len(rooms) > 0, sayf("Or add a region to %s: the quotas have room now for more of its machines, %s. Check first that Google offers those machines, and any GPUs, there.", p.ID, listed(places, "or")))
}

// limitsOf writes the values, with the day of those that are from errors.
func limitsOf(q quota.SharedQuota) Text {
	stated := slices.DeleteFunc(slices.Clone(q.Limits), func(l quota.CloudLimit) bool { return !l.FromError() })
	switch len(stated) {
	case 0:
		return limitValues(q)
	case len(q.Limits):
		return sayf("%s (as errors said on %s)", limitValues(q), statedOn(stated))
	default:
		regions := each(stated, func(l quota.CloudLimit) Text { return name(l.Region) })
		return sayf("%s (for %s, as errors said on %s)", limitValues(q), listed(regions, "and"), statedOn(stated))
	}
}

// limitValues writes "128 in each of us-central1 and us-west1".
func limitValues(q quota.SharedQuota) Text {
	if len(q.Limits) > 1 && !slices.ContainsFunc(q.Limits, func(l quota.CloudLimit) bool { return l.Value != q.Limits[0].Value }) {
		return sayf("%s in each of %s", number(q.Limits[0].Value), listed(each(q.Limits, func(l quota.CloudLimit) Text { return name(l.Region) }), "and"))
	}
	return listed(each(q.Limits, func(l quota.CloudLimit) Text { return number(l.Value) + " " + where(l.Region) }), "and")
}

func quotaName(q quota.SharedQuota) string { return Quote(string(q.Project) + "/" + string(q.Metric)) }

// arithmetic writes the sum behind a ceiling or, with safe, behind a suggestion.
func arithmetic(c quota.Ceiling, safe bool) Text {
	var terms []Text
	var repeats []int
	var global Text
	for _, s := range c.Sums {
		available := number(s.Limit.Value)
		if taken := s.Limit.Outside + s.Reserve; safe && taken > 0 {
			available = sayf("(%s%s%s)", available, when(s.Limit.Outside > 0, " - "+number(s.Limit.Outside)), when(s.Reserve > 0, " - "+number(s.Reserve)))
		}
		term := sayf("floor(%s / %s)%s", available, number(s.PerMachine), when(s.Slots > 1, sayf(" x %s slots", number(s.Slots))))
		if left := s.Limit.Value - s.Limit.Outside - s.Reserve; safe && left < 0 {
			term = "0"
		} else if safe && s.Safe != left/s.PerMachine {
			term = sayf("%s (by another quota)", number(s.Safe*s.Slots))
		}
		if i := slices.Index(terms, term); s.Limit.Region == quota.Global {
			binds := !safe && s.Machines*s.Slots <= c.Slots || safe && s.Safe*s.Slots <= c.Suggested
			global = when(binds || len(c.Sums) == 1, term+" globally")
		} else if i >= 0 {
			repeats[i]++
		} else {
			terms, repeats = append(terms, term), append(repeats, 1)
		}
	}
	for i, n := range repeats {
		terms[i] = when(n > 1, number(n)+" x ") + terms[i]
	}
	return joined([]Text{joined(terms, " + "), global}, ", held to ")
}

func ceilingTable(m *Message, ceilings []quota.Ceiling, details bool) {
	heading := []Text{"Pool", "Per machine", "maxCapacity", "Ceiling", "Suggested"}
	if details {
		heading = append(heading, "Ceiling from", "Suggestion from")
	}
	var rows [][]Text
	for _, c := range ceilings {
		row := []Text{
			name(c.Pool.ID), number(c.Pool.PerMachine(c.Metric)), number(c.Pool.Max), number(c.Slots),
			either(c.Suggested > 0, number(c.Suggested), "none"), arithmetic(c, false), when(c.Suggested > 0, arithmetic(c, true)),
		}
		rows = append(rows, row[:len(heading)])
	}
	m.table(heading, rows)
}

// holdings says who holds a quota and who starves.
func holdings(q quota.SharedQuota, named bool) []Text {
	var holders, starving []Text
	for _, s := range q.Standings {
		pool := q.Pools[slices.IndexFunc(q.Pools, func(p quota.Pool) bool { return p.ID == s.Holder })]
		if s.Used > 0 {
			holders = append(holders, sayf("%s holds %s (%s)", s.Holder, number(s.Used), counted(pool.Load.Running, "machine")))
		}
		if s.Starving && pool.Load != nil && pool.Load.Pending > 0 {
			starving = append(starving, sayf("%s (%s waiting)", s.Holder, counted(pool.Load.Pending, "task")))
		} else if s.Starving {
			starving = append(starving, name(s.Holder))
		}
	}
	var used, outside quota.Amount
	var full []Text
	for _, l := range q.Limits {
		if used, outside = used.Plus(l.Used), outside.Plus(l.Outside); l.Used >= l.Value && l.Value > 0 {
			full = append(full, name(l.Region))
		}
	}
	measured := when(q.Complete() && !slices.ContainsFunc(q.Limits, func(l quota.CloudLimit) bool { return !l.UseKnown }),
		sayf("Google counts %s of %s in use%s%s.", number(used), number(q.Total), when(outside > 0, sayf(", at least %s of them outside the pools", number(outside))),
			when(len(full) > 0 && len(full) < len(q.Limits), sayf("; it is full in %s", listed(full, "and")))))
	switch {
	case !named:
		return []Text{when(q.LoadKnown, sayf("Its pools hold %s together.", number(q.Used))), measured}
	case !q.LoadKnown:
		return []Text{
			sayf("I have no counters, so who holds it is unknown. It can only be %s, or machines outside the pools.", listed(each(q.Pools, func(p quota.Pool) Text { return name(p.ID) }), "or")),
			measured,
			when(len(starving) > 0, sayf("Refused, and perhaps starving: %s.", listed(starving, "and"))),
		}
	}
	return []Text{
		either(len(holders) > 0, listed(holders, "and")+".", "No pool holds any of it"+when(measured == "" && !slices.ContainsFunc(q.Limits, func(l quota.CloudLimit) bool { return l.Value == 0 }), ", so if it is full, machines outside the pools do")+"."),
		when(q.Complete() && q.Used > q.Total, sayf("That is more than the %s allowed: counters can lag, or disagree with limits.", number(q.Total))),
		measured,
		when(len(starving) > 0, sayf("Starving: %s.", listed(starving, "and"))),
	}
}

func trend(t *taskcluster.Trend) Text {
	if t == nil {
		return "I have too little history of these pools to say whether this load is unusual."
	}
	judged := either(t.Now > t.UsualHigh, "unusually high", either(t.Now < t.UsualLow, "lower than usual", "not unusual"))
	return sayf("The load is %s: %s running or wanted, against mostly %s over %s.", judged, counted(t.Now, "machine"), span("", t.UsualLow, t.UsualHigh, "-"), duration(t.Covered))
}

// oversubscription says how far some caps together still exceed a quota, and offers the command for a split that does
// not. Without a command, it is a request that can be revised.
func (m *Message) oversubscription(cloud quota.Cloud, q quota.SharedQuota, caps []quota.Change, command Text) {
	after := cloud.With(caps).Quota(q.Project, q.Metric)
	switch {
	case !after.Complete() || after.Total == 0:
	case after.Promised <= after.Total:
		m.say(sayf("With these caps the pools together stay within the %s %s.", number(after.Total), q.Metric))
	default:
		m.say(sayf("Even with these caps the pools together could ask for %s %s where %s are allowed, so errors can return when several are busy.",
			number(after.Promised), q.Metric, number(after.Total)))
		if _, canSplit := cloud.SplitCaps(q); canSplit {
			m.list(Hint, sayf("For caps that rule that out, split the quota %s: %s", either(q.LoadKnown, "by demand", "evenly"),
				either(command == "", sayf("revise this with `caps=split`."), sayf("`/%s caps=split`", command))))
		}
	}
}
