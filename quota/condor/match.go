package condor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// The rules that keep a job off a machine. A Bar's Detail is the clause, or for Undecided what is lacking.
const (
	Requirement quota.Rule = "requirements"
	Start       quota.Rule = "start"
	undecided   quota.Rule = "undecided"
)

// Match is whether a job accepts a slot, and the slot the job, as both are now.
type Match struct {
	Slot          string
	ByJob, BySlot bool
}

// Matches lists every slot's.
func (p *Pool) Matches(j *Job) (all []Match) {
	r := p.read()
	for _, ad := range p.ads.slots {
		all = append(all, Match{r.text("Name", ad), r.Attribute("Requirements", j.ad, ad).True(), r.Attribute("Requirements", ad, j.ad).True()})
	}
	return all
}

func (r *reading) matches(job, slot *classad.Ad) bool {
	return r.Attribute("Requirements", slot, job).True() && r.Attribute("Requirements", job, slot).True()
}

// clausesOf takes an attribute apart, and with it the attributes that are a whole clause of it, as START is.
func (r *reading) clausesOf(attribute string, ad *classad.Ad, depth int) (clauses []*classad.Expr) {
	const deepest = 5
	e := r.Expr(attribute, ad)
	if e == nil {
		return nil
	}
	for _, clause := range e.Clauses() {
		ref, isAttribute := clause.Reference()
		own := isAttribute && ref.Side != classad.Target && ad.Has(ref.Name)
		switch {
		case own && strings.EqualFold(ref.Name, "WithinResourceLimits"): // sizes are the engine's to judge
		case own && depth < deepest && (strings.EqualFold(ref.Name, "Start") || len(r.Expr(ref.Name, ad).References()) > 0):
			clauses = append(clauses, r.clausesOf(ref.Name, ad, depth+1)...)
		default:
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

// visit calls see for each attribute that an expression leads to, with the ad that has it, which is nil if neither does.
func (r *reading) visit(e *classad.Expr, my, target *classad.Ad, seen map[*classad.Expr]bool, see func(classad.Reference, *classad.Ad)) {
	if e == nil || seen[e] {
		return
	}
	seen[e] = true
	for _, ref := range e.References() {
		switch {
		case ref.Side != classad.Target && my.Has(ref.Name):
			see(ref, my)
			r.visit(r.Expr(ref.Name, my), my, target, seen, see)
		case ref.Side != classad.My && target.Has(ref.Name):
			see(ref, target)
			r.visit(r.Expr(ref.Name, target), target, my, seen, see)
		default:
			see(ref, nil)
		}
	}
}

var (
	changing = regexp.MustCompile(`(?i)Idle$|LoadAvg$|^Clock|^(?:My)?CurrentTime$|^ServerTime$|^State$|^Activity$|^Entered|Drain|^Available|^CpuBusy|^CpuIsBusy|^Child|^NumDynamicSlots$|^TotalSlots$|Healthy|^TimeToLive$`)
	timeCall = regexp.MustCompile(`(?i)\btime ?\(`)
)

// passes reports whether a clause goes by the clock or by a machine's load, and so may come true by itself.
func (r *reading) passes(clause *classad.Expr, my, target *classad.Ad) bool {
	passing := false
	seen := map[*classad.Expr]bool{}
	r.visit(clause, my, target, seen, func(ref classad.Reference, _ *classad.Ad) { passing = passing || changing.MatchString(ref.Name) })
	for e := range seen {
		passing = passing || timeCall.MatchString(e.String())
	}
	return passing
}

// barOf finds the clause that fails, a lasting one first. A clause that is false decides, whatever cannot be told of another.
func (r *reading) barOf(job, slot *classad.Ad) (bar *quota.Bar) {
	for _, side := range []struct {
		rule       quota.Rule
		my, target *classad.Ad
	}{{Requirement, job, slot}, {Start, slot, job}} {
		if r.Attribute("Requirements", side.my, side.target).True() {
			continue
		}
		for _, clause := range r.clausesOf("Requirements", side.my, 0) {
			v := r.Eval(clause, side.my, side.target)
			switch {
			case v.True():
			case v.Kind() == classad.Unknown && bar == nil:
				bar = &quota.Bar{Rule: undecided, Detail: v.Why()}
			case v.Kind() == classad.Unknown:
			case !r.passes(clause, side.my, side.target):
				return &quota.Bar{Rule: side.rule, Detail: clause.String(), Lasting: true}
			case bar == nil || bar.Rule == undecided:
				bar = &quota.Bar{Rule: side.rule, Detail: clause.String()}
			}
		}
	}
	return bar
}

// vacated is a machine's ad with every job gone, and made large enough, so that only its rules are left to fail.
func (r *reading) vacated(m *machine, demand quota.Amounts) *classad.Ad {
	room := quota.Amounts{}
	for _, name := range r.resources {
		room[resourceOf(name)] = max(m.size[resourceOf(name)], demand[resourceOf(name)])
	}
	ad := r.with(m.ad, room)
	if m.draining { // which hides its own START
		ad = ad.With("Start", classad.Bool(true)).WithExpr("Requirements", usualRequirements)
		start := r.config.expr(startRule)
		if start != nil {
			ad = ad.WithExpr("Start", start)
		}
	}
	return ad
}

var usualRequirements, _ = classad.Parse("Start")

// machinesFor is each machine as one job sees it. Where the engine's sizes and the ads' own expressions disagree on
// whether it fits now, the expressions win.
func (r *reading) machinesFor(job *classad.Ad, demand quota.Amounts) []quota.Machine {
	machines := make([]quota.Machine, len(r.machines))
	for i, m := range r.machines {
		seen := quota.Machine{ID: quota.MachineID(m.name), Size: m.size, Free: m.free()}
		fits := seen.Free.Covers(demand)
		matchesNow := len(seen.Free) > 0 && r.matches(job, m.ad)
		switch {
		case !matchesNow:
			seen.Bar = r.barOn(m, job, demand, fits)
		case !fits: // what it asks for depends on the machine
			seen.Size = demand
			seen.Free = demand
		}
		machines[i] = seen
	}
	return machines
}

// barOn is for a machine that does not match a job now. It is nil if only room is lacking.
func (r *reading) barOn(m *machine, job *classad.Ad, demand quota.Amounts, fits bool) *quota.Bar {
	bar := r.barOf(job, r.vacated(m, demand))
	if bar != nil || !fits {
		return bar
	}
	// It has room and would match if it were empty, so whatever refuses the job will pass.
	bar = r.barOf(job, m.ad)
	if bar == nil {
		return &quota.Bar{Rule: Start, Detail: "WithinResourceLimits"}
	}
	bar.Lasting = false
	return bar
}

// takesWhenEmpty reports whether a machine would run a job once every other job is gone.
func (r *reading) takesWhenEmpty(m *machine, job *classad.Ad, demand quota.Amounts) bool {
	return m.size.Covers(demand) && r.barOf(job, r.vacated(m, demand)) == nil
}

// trial puts a job, or a changed one, against every limit and machine.
func (r *reading) trial(j *Job, ad *classad.Ad) quota.Trial {
	demand := r.demandOf(ad)
	return quota.Trial{
		Checks: slices.Concat(r.groupChecks(j), r.limitChecks(ad)), Demand: demand,
		Machines: r.machinesFor(ad, demand), MachinesUnknown: len(r.machines) == 0,
	}
}

// asking is a job's ad with another size.
func (p *Pool) asking(job *classad.Ad, r quota.Resource, size quota.Amount) *classad.Ad {
	return job.With("Request"+p.attributeOf(r), classad.Int(inOwnUnit(r, size)))
}

// largest is the most of a resource with which the job would start now. It is false if that cannot be told: the job's
// own rules refuse the size that there is room for.
func (r *reading) largest(job *classad.Ad, t quota.Trial, resource quota.Resource) (size quota.Amount, known bool) {
	const mostTried = 64
	if slices.ContainsFunc(t.Checks, func(c quota.Check) bool { return !c.Passes() }) {
		return 0, true
	}
	known = true
	for i, m := range r.machines {
		rest := t.Demand.Minus(quota.Amounts{resource: t.Demand[resource]})
		if !m.free().Covers(rest) {
			continue
		}
		most := m.free()[resource].RoundDown(unitOf(resource))
		step := unitOf(resource)
		for try := most; try > size && try > most-mostTried*step; try -= step {
			if r.matches(r.asking(job, resource, try), m.ad) {
				size = try
			} else if resource.Unit() == quota.Bytes {
				bar := t.Machines[i].Bar
				barredAtAnySize := bar != nil && bar.Rule != undecided && !strings.Contains(bar.Detail, "Request")
				known = known && barredAtAnySize
				break
			}
		}
	}
	return size, known
}

// mayRestart reports whether a job that has started would still match anything if it were evicted.
func (r *reading) mayRestart(job *classad.Ad) bool {
	again := job
	for _, counter := range startCounters {
		again = again.With(counter, classad.Int(max(int64(r.number(counter, job)), 1)))
	}
	return !slices.ContainsFunc(r.clausesOf("Requirements", job, 0), func(clause *classad.Expr) bool { return r.forbidsRestart(clause, again) })
}

var startCounters = []string{"NumJobStarts", "JobRunCount", "NumShadowStarts"}

// forbidsRestart reports whether a clause is false on any machine, and would not be had the job never started.
func (r *reading) forbidsRestart(clause *classad.Expr, job *classad.Ad) bool {
	fresh := job
	for _, counter := range startCounters {
		fresh = fresh.With(counter, classad.Int(0))
	}
	now := r.Eval(clause, job, nil)
	return now.Kind() == classad.Boolean && !now.True() && r.Eval(clause, fresh, nil).True()
}
