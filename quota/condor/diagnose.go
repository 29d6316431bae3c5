package condor

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
	"github.com/quotabot/quotabot/quota/secret"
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

// Hold is why a job is held.
type Hold struct {
	Code      int
	Reason    string
	ForMemory bool
	Usage     quota.Amount // when it was stopped, and so a lower bound
}

// Voluntary reports whether its owner held it, or it passes by itself.
func (h Hold) Voluntary() bool { return h.Code == 1 || h.Code == 15 || h.Code == 16 }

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

var (
	forMemory = regexp.MustCompile(`(?i)(?:\bover|exceed|too much|out of|above|more)[^.;:()]{0,30}memory|memory[^.;:()]{0,40}(?:exceed|\bover\b|above|too |greater|higher)`)
	// A transfer that fails is told of with its address, which may be signed.
	credentials = regexp.MustCompile(`(://)[^/\s@]*@|(://[^\s?]*)\?\S*`)
)

// withoutSecrets is for HTCondor's messages about a job. They may quote its arguments, which are masked whole.
func withoutSecrets(message string) string {
	for range 2 { // an address may have both
		message = credentials.ReplaceAllString(message, "$1$2")
	}
	return secret.Mask(message)
}

func (r *reading) holdOf(job *classad.Ad) *Hold {
	h := &Hold{Code: int(r.number("HoldReasonCode", job)), Reason: withoutSecrets(r.text("HoldReason", job))}
	if h.ForMemory = slices.Contains([]int{3, 21, 26, 34}, h.Code) && forMemory.MatchString(h.Reason); h.ForMemory {
		h.Usage = amountOf(quota.Memory, r.number("MemoryUsage", job))
	}
	return h
}

// Judge is Diagnose as far as the verdict and the causes.
func (p *Pool) Judge(q Question) Diagnosis {
	d, _ := p.read().judge(q)
	return d
}

func (r *reading) judge(q Question) (Diagnosis, *classad.Ad) {
	j, ad := q.Job, q.Job.ad
	d := Diagnosis{Job: j, Sight: r.Sight, Name: r.nameOf(j), Group: r.group(j.Group), OneStart: !r.mayRestart(ad), Several: r.schedds > 1, Focus: quota.Memory}
	_, d.FreeCores = r.Cores()
	for resource, size := range q.Sizes {
		ad = r.asking(ad, resource, size)
	}
	const scheduler, grid, parallel, local = 7, 9, 11, 12
	switch universe := r.number("JobUniverse", ad); {
	case len(q.Sizes) > 0:
	case j.Placed():
		d.Verdict, d.Machine = quota.Running, r.text("RemoteHost", ad)
		return d, ad
	case j.Status == Removed || j.Status == Completed:
		d.Verdict = quota.Ended
		return d, ad
	case j.Status == Held:
		d.Hold = r.holdOf(ad)
		d.Blockers = []quota.Blocker{{Check: quota.Check{Cause: quota.Held, Test: quota.Never, Rule: quota.Rule(fmt.Sprint("hold-code-", d.Hold.Code))}, Lasting: d.Hold.Code != 16}}
		fallthrough
	default:
		if d.Elsewhere = universe == scheduler || universe == grid || universe == parallel || universe == local; d.Elsewhere {
			d.Verdict = quota.Unknown
			if d.Hold != nil {
				d.Verdict = quota.VerdictOf(d.Blockers)
			}
			return d, ad
		}
	}
	d.Trial, d.FalseStarts = r.trial(j, ad), int(r.number("NumShadowStarts", ad)-r.number("NumJobStarts", ad))
	d.FixedSlots = slices.ContainsFunc(r.machines, func(m *machine) bool { return !m.partitionable })
	walls := d.Trial.Blockers()
	if i := slices.IndexFunc(d.Trial.Machines, func(m quota.Machine) bool {
		return m.Bar != nil && m.Bar.Rule == Undecided && m.Size.Covers(d.Trial.Demand)
	}); i >= 0 && slices.ContainsFunc(walls, quota.Blocker.Placement) {
		d.Undecided, walls = d.Trial.Machines[i].Bar.Detail, slices.DeleteFunc(walls, quota.Blocker.Placement)
	}
	if len(walls) > 1 && walls[0].Cause == quota.NoRoomNow { // a machine that is closed for now shows no disk either
		walls = slices.DeleteFunc(walls, func(b quota.Blocker) bool { return b.Cause == quota.NoRoomNow && b.Resource == Disk && b.Limit == 0 })
	}
	d.Blockers = append(d.Blockers, walls...)
	if d.Verdict = quota.VerdictOf(d.Blockers); len(d.Blockers) == 0 && (d.Undecided != "" || len(r.machines) == 0 || d.NoNegotiator || d.FalseStarts > 1) {
		d.Verdict = quota.Unknown
	}
	r.explain(&d, ad)
	return d, ad
}

// explain finds what is behind the walls among the machines.
func (r *reading) explain(d *Diagnosis, ad *classad.Ad) {
	short := slices.DeleteFunc(slices.Clone(d.Blockers), func(b quota.Blocker) bool { return !b.Placement() || b.Resource == "" })
	if len(short) > 0 {
		d.Focus = short[0].Resource
	}
	for gap, applies := range map[Gap]bool{NoSlots: len(r.machines) == 0, NoAccounting: !r.HasAccounts(), NoConfig: !r.config.Known()} {
		if applies {
			d.Gaps = append(d.Gaps, gap)
		}
	}
	slices.Sort(d.Gaps)
	if i := slices.IndexFunc(d.Blockers, func(b quota.Blocker) bool { return b.Cause == quota.NoEligibleMachine }); i >= 0 {
		if d.Clause = r.culprit(ad, d.Trial); d.Clause != nil {
			d.Blockers[i].Rule, d.Blockers[i].Name = d.Clause.Rule, d.Clause.Detail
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
		d.LargestNow = quota.Amounts{}
		for _, resource := range d.Trial.Demand.Resources() {
			if resource != quota.Memory && !slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return b.Placement() && b.Resource == resource }) {
				continue
			} else if size, known := r.largest(ad, d.Trial, resource); known {
				d.LargestNow[resource] = size
			}
		}
		open := map[quota.MachineID]bool{}
		for _, m := range d.Trial.Machines {
			open[m.ID] = m.Bar == nil || !m.Bar.Lasting
		}
		if d.Past = q.History.Roomiest(d.Focus, d.Trial.Demand, func(p quota.Profile) bool { return open[p.ID] }); d.Past.Enough() {
			d.Outlook = new(d.Past.Outlook(d.Trial.Demand[d.Focus]))
		}
	}
	d.Remedies = r.remedies(d, ad, q)
	return d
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
