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
)

// The remedy that sets draining up, or mends it.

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
