package condor

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Tuning holds what a site has chosen in place of the values that are worked out. Zero is no choice.
type Tuning struct {
	DrainsPerHour float64
	DrainInterval time.Duration
	Gap           time.Duration // for which a drained machine is kept for large jobs
	Retirement    time.Duration
	ClaimLife     time.Duration
}

// Drain is how a pool's draining would serve a job.
type Drain struct {
	On         bool // condor_defrag runs
	NoRate     bool
	Excludes   bool          // its requirements rule out every machine that could run the job
	Content    bool          // it has as many whole machines as it is to keep, none of which takes the job
	StopsEarly quota.Amounts // what is free when it stops, if that is too little
	Stolen     bool          // smaller jobs are served first, and nothing keeps the gap
	Evicts     bool          // running jobs get no time to finish
}

// works reports whether it should get the job its room.
func (d Drain) works() bool {
	return d.On && !d.NoRate && !d.Excludes && !d.Content && d.StopsEarly == nil && !d.Stolen
}

func (r *reading) drain(j *Job, demand quota.Amounts, c *Contest) Drain {
	daemons := strings.FieldsFunc(strings.ToUpper(r.config.text(daemonList)), isSeparator)
	d := Drain{On: slices.Contains(daemons, "DEFRAG")}
	if !d.On {
		return d
	}
	rate, _ := r.config.number(drainRate)
	atOnce, _ := r.config.number(drainAtOnce)
	enough, _ := r.config.number(drainEnough)
	retirementTime, isNumber := r.config.number(retirement)
	d.NoRate = rate <= 0 || atOnce == 0 || enough == 0
	d.Evicts = !r.config.has(retirement) || isNumber && retirementTime <= 0
	for _, m := range c.machines {
		free := r.drained(m)
		if !free.Covers(demand) && d.StopsEarly == nil {
			d.StopsEarly = free
		}
	}
	whole := 0
	isWhole := r.config.expr(drainWhole)
	for _, m := range r.machines {
		if m.partitionable && isWhole != nil && r.Eval(isWhole, m.ad, nil).True() {
			whole++
		}
	}
	d.Excludes = !slices.ContainsFunc(c.machines, r.mayDrain)
	d.Content = enough > 0 && float64(whole) >= enough
	gap := r.with(r.vacated(c.machines[0], demand), demand).With("LastDrainStopTime", classad.Int(r.AsOf.Unix()))
	d.Stolen = slices.ContainsFunc(c.rivals, func(rival *Job) bool { return r.servedBefore(rival.Account, j.Account) && r.matches(rival.ad, gap) })
	return d
}

// mayDrain goes by the site's own requirements. What cannot be told does not rule a machine out.
func (r *reading) mayDrain(m *machine) bool {
	rule := r.config.expr(drainWhich)
	if rule == nil {
		return true
	}
	v := r.Eval(rule, m.ad, nil)
	return v.True() || v.Kind() == classad.Unknown
}

// drained is what a machine has free when its drain is called off, if the jobs with the least memory end first.
func (r *reading) drained(m *machine) quota.Amounts {
	cancel := r.config.expr(drainCancel)
	free := m.has.Minus(nil)
	byMemory := func(a, b *slot) int { return cmp.Compare(a.has[quota.Memory], b.has[quota.Memory]) }
	for _, claim := range slices.SortedStableFunc(slices.Values(m.claims), byMemory) {
		if cancel != nil && r.Eval(cancel, r.with(m.ad, free), nil).True() {
			return free
		}
		free.Add(claim.has)
	}
	return m.size
}

// DrainPlan is the draining that a remedy sets up.
type DrainPlan struct {
	Cores, Memory   quota.Amount // that a drain frees
	AtOnce          int
	PerHour         float64
	Interval        time.Duration
	Gap, Retirement time.Duration
	// Idle is the cores that the drains must leave idle together, and MostIdle the size of those machines.
	Idle, MostIdle quota.Amount
	Unaimed        bool // it would also drain machines that the job cannot use

	keepsCaps, keepsSize bool // the site's own do
}

// PlanDrain sizes the draining for a job from how many machines could run it, and how many such jobs wait. One machine
// in fifty drains at a time, and none for a job that is not waiting.
func PlanDrain(demand quota.Amounts, machines, waiting int, tuning Tuning) DrainPlan {
	const oneIn, memoryStep, usualCycle = 50, 128 * quota.MiB, time.Minute
	plan := DrainPlan{
		Cores:      demand[quota.CPU].RoundUp(quota.Core),
		Memory:     demand[quota.Memory].RoundUp(memoryStep),
		AtOnce:     max(min(machines/oneIn, waiting), 1),
		Interval:   cmp.Or(tuning.DrainInterval, 10*time.Minute),
		Gap:        cmp.Or(tuning.Gap, 5*usualCycle),
		Retirement: cmp.Or(tuning.Retirement, 3*24*time.Hour),
	}
	plan.PerHour = cmp.Or(tuning.DrainsPerHour, float64(plan.AtOnce))
	plan.Idle = plan.Cores.Times(quota.Amount(plan.AtOnce))
	return plan
}

func (p DrainPlan) fits(prefix string) string {
	return fmt.Sprintf("%[1]sCpus >= %[2]d && %[1]sMemory >= %[3]d", prefix, inOwnUnit(quota.CPU, p.Cores), inOwnUnit(quota.Memory, p.Memory))
}

const gatePrefix = "($(START)) && (PartitionableSlot =!= true || LastDrainStopTime =?= undefined || "

// Changes is the whole set of settings, less those that are so already. only narrows it to some machines. A machine
// is drained only once it has the retirement time, so the order in which hosts get the settings evicts nobody.
func (p DrainPlan) Changes(c Config, demand quota.Amounts, only string) []quota.Change {
	seconds := int64(p.Retirement.Seconds())
	drainable := fmt.Sprintf("($(%s:true)) && PartitionableSlot && Offline =!= true && %s && MaxJobRetirementTime >= %d%s",
		drainWhich, p.fits("TotalSlot"), seconds, only)
	gate := fmt.Sprintf("%stime() - LastDrainStopTime > %d || !(%s) || TARGET.RequestCpus >= %d && TARGET.RequestMemory >= %d)",
		gatePrefix, int64(p.Gap.Seconds()), p.fits("MY."), inOwnUnit(quota.CPU, p.Cores), inOwnUnit(quota.Memory, demand[quota.Memory]))
	changes := slices.Concat(
		c.raiseRetirement(seconds),
		c.set(startRule, gate),
		c.set(daemonList, "$(DAEMON_LIST) DEFRAG"),
		c.setNumber(drainInterval, p.Interval.Seconds()),
		c.setNumber(drainRate, p.PerHour),
		c.set(drainSchedule, "graceful"),
		c.set(drainWhich, drainable),
	)
	if !p.keepsCaps {
		changes = slices.Concat(changes, c.setNumber(drainAtOnce, float64(p.AtOnce)), c.setNumber(drainEnough, float64(p.AtOnce)))
	}
	if !p.keepsSize {
		changes = slices.Concat(changes, c.set(drainWhole, p.fits("")+only), c.set(drainCancel, p.fits("")))
	}
	return changes
}

// raiseRetirement gives running jobs at least this long to finish.
func (c Config) raiseRetirement(seconds int64) []quota.Change {
	now, isNumber := c.number(retirement)
	if isNumber && now >= float64(seconds) {
		return nil
	}
	if c.has(retirement) && !isNumber { // a policy may set it below zero, to stop a job at once
		return c.set(retirement, fmt.Sprintf("ifThenElse(($(%[1]s:0)) < 0, -1, max({$(%[1]s:0), %[2]d}))", retirement, seconds))
	}
	return c.set(retirement, fmt.Sprint(seconds))
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// drainRemedy is false where draining by cores and memory could not serve the job.
func (r *reading) drainRemedy(j *Job, t quota.Trial, c *Contest, tuning Tuning) (Remedy, bool) {
	needsDevices := slices.ContainsFunc(t.Demand.Resources(), func(r quota.Resource) bool { return r.Unit() == quota.Count })
	servedAlready := c.Drain.works() && !c.Drain.Evicts
	if needsDevices || servedAlready {
		return Remedy{}, false
	}
	var open, closed []string
	var claims []*slot
	for _, m := range r.machines {
		if slices.Contains(c.machines, m) && m.partitionable && r.mayDrain(m) {
			open = append(open, m.host)
			claims = append(claims, m.claims...)
		} else if m.partitionable && m.size.Covers(t.Demand) && !slices.Contains(c.machines, m) {
			closed = append(closed, m.host)
		}
	}
	if len(open) == 0 {
		return Remedy{}, false
	}
	only, unaimed, ok := hostFilter(open, closed)
	if !ok {
		return Remedy{}, false
	}
	plan := r.drainPlan(j, t, c, tuning, len(open), claims)
	plan.Unaimed = unaimed
	unprotected := slices.DeleteFunc(slices.Clone(claims), func(claim *slot) bool { return r.isProtected(claim, plan.Retirement) })
	remedy := Remedy{Kind: DrainMachines, Changes: plan.Changes(r.config, t.Demand, only), Drain: plan, Evicts: r.losses(unprotected)}
	for _, loss := range r.losses(claims) {
		remedy.Stranded += loss.Stranded
	}
	return remedy, len(remedy.Changes) > 0
}

// drainPlan fits PlanDrain to the pool's own settings, and to the claims on the machines that would drain.
func (r *reading) drainPlan(j *Job, t quota.Trial, c *Contest, tuning Tuning, machines int, claims []*slot) DrainPlan {
	var longest time.Duration
	for _, claim := range claims {
		longest = max(longest, time.Duration(r.number("TotalJobRunTime", claim.ad))*time.Second)
	}
	waiting := 0
	for _, other := range r.jobs {
		if other.Status == Idle && other.Scope() == j.Scope() && r.number("RequestCpus", other.ad) == r.number("RequestCpus", j.ad) {
			waiting++
		}
	}
	const day = 24 * time.Hour
	plan := PlanDrain(t.Demand, machines, waiting, tuning)
	pace, _ := r.config.number(cycle)
	plan.Gap = cmp.Or(tuning.Gap, time.Duration(5*pace)*time.Second)
	plan.Retirement = cmp.Or(tuning.Retirement, max(plan.Retirement, (2*longest+day-1).Truncate(day)))
	if c.Drain.On && !c.Drain.NoRate { // the site has chosen its pace
		rate, _ := r.config.number(drainRate)
		interval, _ := r.config.number(drainInterval)
		plan.PerHour = cmp.Or(tuning.DrainsPerHour, rate)
		plan.Interval = cmp.Or(tuning.DrainInterval, time.Duration(interval)*time.Second)
		plan.AtOnce = machines
		atOnce, _ := r.config.number(drainAtOnce)
		if atOnce > 0 {
			plan.AtOnce = int(math.Min(atOnce, float64(machines)))
		}
		plan.keepsCaps = true
		plan.keepsSize = c.Drain.StopsEarly == nil && !c.Drain.Content
	}
	for _, m := range c.machines {
		plan.Memory = min(plan.Memory, m.size[quota.Memory]) // or rounding up would rule out the machines that just hold it
		plan.MostIdle = max(plan.MostIdle, m.size[quota.CPU].Times(quota.Amount(plan.AtOnce)))
	}
	plan.Idle = plan.Cores.Times(quota.Amount(plan.AtOnce))
	return plan
}

// hostFilter writes the clause that keeps draining to the open hosts, by naming the shorter of the two lists. If that
// is too long, there is no clause and the draining is unaimed. It fails on a name that is not safe in a setting.
func hostFilter(open, closed []string) (clause string, unaimed, ok bool) {
	const mostNamed = 500
	if len(closed) == 0 {
		return "", false, true
	}
	format := ` && !stringListIMember(Machine, "%s")`
	names := closed
	if len(closed) > len(open) {
		format = ` && stringListIMember(Machine, "%s")`
		names = open
	}
	if slices.ContainsFunc(names, func(name string) bool { return !hostName.MatchString(name) }) {
		return "", false, false
	}
	if len(names) > mostNamed {
		return "", true, true
	}
	return fmt.Sprintf(format, strings.Join(names, ",")), false, true
}

// isProtected reports whether a claim's job would get to finish. A job may shorten its own time, as a nice user's does.
func (r *reading) isProtected(claim *slot, retirementTime time.Duration) bool {
	seconds := retirementTime.Seconds()
	own, isSet := r.Attribute("MaxJobRetirementTime", r.jobOn(claim), claim.ad).Number()
	keepsTime := !isSet || own >= seconds
	return keepsTime && r.number("TotalJobRunTime", claim.ad) < seconds
}

// IdleWithoutRegroup is the cores in use beyond their groups' quotas that no other group's queue would take.
func IdleWithoutRegroup(groups []Group) quota.Amount {
	var idle quota.Amount
	for _, g := range groups {
		idle += g.Used - min(g.Used+g.Waiting, g.Quota)
	}
	return max(idle, 0)
}

// stopRegrouping is for a job of a group within its quota, whose room others hold beyond theirs.
func (r *reading) stopRegrouping(j *Job, c *Contest) (Remedy, bool) {
	remedy := Remedy{Kind: StopRegrouping, Idle: IdleWithoutRegroup(r.groups)}
	helps := false
	if r.config.isOn(autoregroup) {
		remedy.Changes = r.config.set(autoregroup, "false")
	}
	for _, g := range r.groups {
		if r.config.isOn(autoregroup.of(g.Name)) {
			remedy.Changes = append(remedy.Changes, r.config.set(autoregroup.of(g.Name), "false")...)
		}
		borrows := r.config.isOn(acceptSurplus.of(g.Name)) || r.config.isOn(acceptSurplus) && !r.config.has(acceptSurplus.of(g.Name))
		isLargestHolder := len(c.Holders) > 0 && c.Holders[0].Holder == g.Name
		if isLargestHolder && g.Surplus == Regroups && !borrows && g.Used > g.Quota {
			helps = true
		}
	}
	own := r.group(j.Group)
	withinQuota := own != nil && own.Used < own.Quota
	return remedy, helps && withinQuota && len(remedy.Changes) > 0
}
