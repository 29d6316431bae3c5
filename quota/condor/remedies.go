package condor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// RemedyKind is a sort of thing to do. Those for an admin are named as a request names them.
type RemedyKind string

// The remedies.
const (
	Release RemedyKind = "release"
	Enlarge RemedyKind = "enlarge"
	Shrink  RemedyKind = "shrink"
	Mend    RemedyKind = "mend" // what Clause says

	MoveQuota      RemedyKind = "quota"
	Lend           RemedyKind = "surplus"
	RaiseLimit     RemedyKind = "limit"
	Preempt        RemedyKind = "preemption"
	ShortenClaims  RemedyKind = "claims"
	DrainMachines  RemedyKind = "drain"
	StopRegrouping RemedyKind = "regroup"
)

// Remedy has Edits for the job's owner, or Changes for an admin.
type Remedy struct {
	Kind    RemedyKind
	Edits   []Edit
	Sizes   quota.Amounts
	Changes []quota.Change
	Left    []quota.Blocker // what it leaves unsolved

	Grants   []Grant
	Drain    DrainPlan
	Idle     quota.Amount // cores
	Evicts   []Loss       // for this job's sake
	Exposes  []Loss       // to any job that waits
	Stranded int          // running jobs that may not restart

	checks []quota.Check // in place of those of the same rule
}

// Retires reports whether it lengthens the time for which no job is evicted.
func (r Remedy) Retires() bool {
	return slices.ContainsFunc(r.Changes, func(c quota.Change) bool { return c.Name == string(retirement) })
}

// ForAdmins lists the remedies that change a setting.
func (d Diagnosis) ForAdmins() []Remedy {
	return slices.DeleteFunc(slices.Clone(d.Remedies), func(r Remedy) bool { return len(r.Changes) == 0 })
}

func (r *reading) remedies(d Diagnosis, ad *classad.Ad, q Question) []Remedy {
	var remedies []Remedy
	if d.Hold != nil && d.Hold.Code != spoolingInput {
		remedies = append(remedies, r.release(d, ad))
	}
	c := d.Clause
	if c != nil && c.mended != nil {
		left := r.trial(d.Job, c.mended).Blockers()
		stillBarred := slices.ContainsFunc(left, func(b quota.Blocker) bool { return b.Cause == quota.NoEligibleMachine })
		if !stillBarred || c.Likely != "" {
			remedies = append(remedies, Remedy{Kind: Mend, Edits: []Edit{c.edit}, Left: left})
		}
	}
	remedies = append(remedies, r.shrinks(d, ad)...)
	if r.config.Known() && d.Hold == nil {
		remedies = slices.Concat(remedies, r.limitRemedies(d, q), r.roomRemedies(d, q.Tuning))
	}
	return remedies
}

// resized tries the job with other sizes.
func (r *reading) resized(kind RemedyKind, j *Job, ad *classad.Ad, sizes quota.Amounts) Remedy {
	remedy := Remedy{Kind: kind, Sizes: sizes}
	for _, resource := range sizes.Resources() {
		ad = r.asking(ad, resource, sizes[resource])
		remedy.Edits = append(remedy.Edits, Edit{"Request" + r.attributeOf(resource), fmt.Sprint(inOwnUnit(resource, sizes[resource]))})
	}
	remedy.Left = r.trial(j, ad).Blockers()
	return remedy
}

// release gives a job that ran out of memory half as much again as it was seen to use, and at least twice its request,
// as far as some machine has that.
func (r *reading) release(d Diagnosis, ad *classad.Ad) Remedy {
	if !d.Hold.ForMemory {
		return Remedy{Kind: Release, Left: d.Blockers[1:]}
	}
	known := max(d.Hold.Usage, d.Trial.Demand[quota.Memory])
	size := max(d.Hold.Usage*3/2, 2*d.Trial.Demand[quota.Memory]).RoundUp(256 * quota.MiB)
	var most quota.Amount
	for _, m := range d.Trial.Eligible() {
		most = max(most, m.Size[quota.Memory])
	}
	if most > known {
		size = min(size, most)
	}
	return r.resized(Enlarge, d.Job, ad, quota.Amounts{quota.Memory: size})
}

// shrinks offers less of each resource that is short: what starts now, or for a job that is too large what could ever.
func (r *reading) shrinks(d Diagnosis, ad *classad.Ad) (remedies []Remedy) {
	all := quota.Amounts{}
	used := amountOf(quota.Memory, r.number("MemoryUsage", ad))
	for _, b := range d.Blockers {
		size := d.LargestNow[b.Resource]
		if b.Cause == quota.TooLarge {
			size = b.Limit
			all[b.Resource] = b.Limit
		} else if b.Cause != quota.NoRoomNow || 2*size < b.Asked { // under a half is seldom any use
			continue
		}
		if size == 0 || b.Resource == quota.Memory && size <= used {
			return remedies
		}
		remedy := r.resized(Shrink, d.Job, ad, quota.Amounts{b.Resource: size})
		if quota.VerdictOf(remedy.Left) != quota.Blocked {
			remedies = append(remedies, remedy)
		}
	}
	if len(remedies) == 0 && len(all) > 1 {
		remedy := r.resized(Shrink, d.Job, ad, all)
		if quota.VerdictOf(remedy.Left) != quota.Blocked {
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}

func (r *reading) limitRemedies(d Diagnosis, q Question) (remedies []Remedy) {
	for _, c := range d.Trial.Checks {
		add := func(remedy Remedy, helps bool) {
			t := d.Trial
			t.Checks = append(slices.DeleteFunc(slices.Clone(t.Checks), func(o quota.Check) bool { return o == c }), remedy.checks...)
			remedy.Left = t.Blockers()
			if helps {
				remedies = append(remedies, remedy)
			}
		}
		group := quota.Scope(c.Name)
		switch {
		case c.Rule == GroupQuota && (!c.Passes() || q.Quota > 0):
			add(r.moveQuota(group, d.Job.Group, q.Quota))
			add(r.lend(group, d.Job.Group))
		case c.Rule == Concurrency && (!c.Passes() || q.Limit > 0):
			add(r.raiseLimit(c, q.Limit))
		}
	}
	return remedies
}

func (r *reading) roomRemedies(d Diagnosis, tuning Tuning) (remedies []Remedy) {
	c := d.Contest
	if c == nil {
		return nil
	}
	add := func(remedy Remedy, helps bool) {
		remedy.Left = slices.DeleteFunc(slices.Clone(d.Blockers), func(b quota.Blocker) bool { return b.Cause != quota.OverQuota })
		if helps && len(remedy.Changes) > 0 {
			remedies = append(remedies, remedy)
		}
	}
	p := c.Preemption
	if len(p.victims) > 0 && len(p.changes) > 0 {
		merge := p.TooSmall || r.config.isOn(mergeSlots)
		exposed := r.exposed(p.rule, merge)
		add(Remedy{Kind: Preempt, Changes: p.changes, Evicts: r.losses(p.victims), Exposes: r.losses(exposed)}, true)
	}
	if c.Has(Fragmentation) {
		add(r.drainRemedy(d.Job, d.Trial, c, tuning))
		add(r.stopRegrouping(d.Job, c))
	}
	const short = 5 * time.Minute
	life := cmp.Or(tuning.ClaimLife, short)
	if c.ClaimLife > 0 && c.ClaimLife <= life {
		life = 0
	}
	add(Remedy{Kind: ShortenClaims, Changes: r.config.setNumber(claimLife, life.Seconds())}, c.Has(ClaimReuse))
	return remedies
}
