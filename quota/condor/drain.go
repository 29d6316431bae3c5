package condor

import (
	"cmp"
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
