package condor

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Question asks about a job as it is or, with Sizes, as it would be.
type Question struct {
	Job     *Job
	Sizes   quota.Amounts
	History quota.History
	Tuning  Tuning
	// Quota and Limit are what a remedy should set, in place of what the queue asks for.
	Quota, Limit quota.Amount
}

// Gap is something that an answer had to do without.
type Gap string

// The gaps.
const (
	NoSlots      Gap = "slots"
	NoAccounting Gap = "accounting"
	NoConfig     Gap = "config"
)

// Diagnosis holds every fact of an answer.
type Diagnosis struct {
	Job *Job
	Sight
	Name     string // finds the job in a command
	Verdict  quota.Verdict
	Blockers []quota.Blocker
	Trial    quota.Trial
	Focus    quota.Resource
	Gaps     []Gap
	// Undecided says what cannot be worked out, where that might let the job run.
	Undecided   string
	Elsewhere   bool // it is of a universe that takes no slot, or several at once
	FalseStarts int  // times that it was given a machine, and did not get to run
	FixedSlots  bool // the pool has static ones
	Machine     string
	Hold        *Hold
	Clause      *Clause
	Group       *Group
	Contest     *Contest
	FreeCores   quota.Amount
	OneStart    bool // once evicted, it could never run again
	Several     bool // the pool has several schedds

	LargestNow quota.Amounts
	Past       quota.Series
	Outlook    *quota.Outlook // nil while there is too little of that
	Remedies   []Remedy
}

// Judge is Diagnose as far as the verdict and the causes.
func (p *Pool) Judge(q Question) Diagnosis {
	d, _ := p.read().judge(q)
	return d
}

func (r *reading) judge(q Question) (Diagnosis, *classad.Ad) {
	j := q.Job
	ad := q.Job.ad
	d := Diagnosis{
		Job:      j,
		Sight:    r.Sight,
		Name:     r.nameOf(j),
		Group:    r.group(j.Group),
		OneStart: !r.mayRestart(ad),
		Several:  r.schedds > 1,
		Focus:    quota.Memory,
	}
	_, d.FreeCores = r.cores()
	for resource, size := range q.Sizes {
		ad = r.asking(ad, resource, size)
	}
	asItIs := len(q.Sizes) == 0
	if asItIs && r.judgeByStatus(&d, ad) {
		return d, ad
	}
	d.Trial = r.trial(j, ad)
	d.FalseStarts = int(r.number("NumShadowStarts", ad) - r.number("NumJobStarts", ad))
	d.FixedSlots = slices.ContainsFunc(r.machines, func(m *machine) bool { return !m.partitionable })
	d.addTrialBlockers()
	d.Verdict = quota.VerdictOf(d.Blockers)
	inDoubt := d.Undecided != "" || len(r.machines) == 0 || d.NoNegotiator || d.FalseStarts > 1
	if len(d.Blockers) == 0 && inDoubt {
		d.Verdict = quota.Unknown
	}
	r.explain(&d, ad)
	return d, ad
}

// judgeByStatus notes any hold. It reports whether the job's status or universe settles the verdict without a trial.
func (r *reading) judgeByStatus(d *Diagnosis, ad *classad.Ad) (settled bool) {
	switch {
	case d.Job.Placed():
		d.Verdict = quota.Running
		d.Machine = r.text("RemoteHost", ad)
		return true
	case d.Job.Status == Removed || d.Job.Status == Completed:
		d.Verdict = quota.Ended
		return true
	case d.Job.Status == Held:
		d.Hold = r.holdOf(ad)
		d.Blockers = []quota.Blocker{d.Hold.blocker()}
	}
	d.Elsewhere = r.runsElsewhere(ad)
	if !d.Elsewhere {
		return false
	}
	d.Verdict = quota.Unknown
	if d.Hold != nil {
		d.Verdict = quota.VerdictOf(d.Blockers)
	}
	return true
}

// runsElsewhere reports whether a job is of a universe that takes no slot, or several at once.
func (r *reading) runsElsewhere(job *classad.Ad) bool {
	const scheduler, grid, parallel, local = 7, 9, 11, 12
	return slices.Contains([]float64{scheduler, grid, parallel, local}, r.number("JobUniverse", job))
}

// addTrialBlockers leaves placement out if a large enough machine has a rule that cannot be worked out.
func (d *Diagnosis) addTrialBlockers() {
	blockers := d.Trial.Blockers()
	undecided := slices.IndexFunc(d.Trial.Machines, func(m quota.Machine) bool {
		return m.Bar != nil && m.Bar.Rule == undecided && m.Size.Covers(d.Trial.Demand)
	})
	if undecided >= 0 && slices.ContainsFunc(blockers, quota.Blocker.Placement) {
		d.Undecided = d.Trial.Machines[undecided].Bar.Detail
		blockers = slices.DeleteFunc(blockers, quota.Blocker.Placement)
	}
	if len(blockers) > 1 && blockers[0].Cause == quota.NoRoomNow { // a machine that is closed for now shows no disk either
		blockers = slices.DeleteFunc(blockers, func(b quota.Blocker) bool {
			return b.Cause == quota.NoRoomNow && b.Resource == Disk && b.Limit == 0
		})
	}
	d.Blockers = append(d.Blockers, blockers...)
}

// explain finds what is behind the walls among the machines.
func (r *reading) explain(d *Diagnosis, ad *classad.Ad) {
	short := slices.DeleteFunc(slices.Clone(d.Blockers), func(b quota.Blocker) bool { return !b.Placement() || b.Resource == "" })
	if len(short) > 0 {
		d.Focus = short[0].Resource
	}
	if !r.HasAccounts() {
		d.Gaps = append(d.Gaps, NoAccounting)
	}
	if !r.config.Known() {
		d.Gaps = append(d.Gaps, NoConfig)
	}
	if len(r.machines) == 0 {
		d.Gaps = append(d.Gaps, NoSlots)
	}
	i := slices.IndexFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.NoEligibleMachine })
	if i >= 0 {
		d.Clause = r.culprit(ad, d.Trial)
		if d.Clause != nil {
			d.Blockers[i].Rule = d.Clause.Rule
			d.Blockers[i].Name = d.Clause.Detail
		}
	}
	if d.Verdict == quota.Waiting && slices.ContainsFunc(short, func(b quota.Blocker) bool { return b.Cause == quota.NoRoomNow }) {
		job := *d.Job
		job.ad = ad
		d.Contest = r.contest(&job, d.Trial)
		for _, cause := range d.Contest.Causes {
			d.Blockers = append(d.Blockers, quota.Blocker{Check: quota.Check{Cause: quota.Policy, Rule: cause, Test: quota.NotNow}})
		}
	}
}

// Diagnose finds every wall, the largest sizes that would start, and the remedies.
func (p *Pool) Diagnose(q Question) Diagnosis {
	r := p.read()
	d, ad := r.judge(q)
	if d.Trial.Demand != nil && d.Undecided == "" && len(p.machines) > 0 {
		d.LargestNow = r.largestSizes(&d, ad)
		d.replay(q.History)
	}
	d.Remedies = r.remedies(d, ad, q)
	return d
}

// largestSizes covers memory, and each other resource that is short.
func (r *reading) largestSizes(d *Diagnosis, ad *classad.Ad) quota.Amounts {
	sizes := quota.Amounts{}
	for _, resource := range d.Trial.Demand.Resources() {
		isShort := slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Placement() && b.Resource == resource })
		if resource != quota.Memory && !isShort {
			continue
		}
		size, known := r.largest(ad, d.Trial, resource)
		if known {
			sizes[resource] = size
		}
	}
	return sizes
}

// replay works out how the job would have fared on the machines that it could ever use.
func (d *Diagnosis) replay(history quota.History) {
	usable := map[quota.MachineID]bool{}
	for _, m := range d.Trial.Machines {
		usable[m.ID] = m.Bar == nil || !m.Bar.Lasting
	}
	d.Past = history.Roomiest(d.Focus, d.Trial.Demand, func(p quota.Profile) bool { return usable[p.ID] })
	if d.Past.Enough() {
		d.Outlook = new(d.Past.Outlook(d.Trial.Demand[d.Focus]))
	}
}

// Cause is the first wall, as an alert names it.
func (d Diagnosis) Cause() (quota.Cause, quota.Resource) {
	if len(d.Blockers) == 0 {
		return "", ""
	}
	return d.Blockers[0].Cause, d.Blockers[0].Resource
}

func (p *Pool) nameOf(j *Job) string {
	if len(p.Find(j.ID)) > 1 {
		return j.key()
	}
	return j.ID
}
