package condor

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// What keeps room from coming to a job that is only waiting for it. Each is a blocker with the cause Policy.
const (
	BrokenRule    quota.Rule = "preemption-rule"
	NoPreempting  quota.Rule = "preemption-off"
	SlotsTooSmall quota.Rule = "slots-too-small"
	ClaimReuse    quota.Rule = "claim-reuse"
	Fragmentation quota.Rule = "fragmentation"
)

// Contest is how a job stands against those that hold the machines which could run it.
type Contest struct {
	Causes []quota.Rule // the main one first
	// Holders have the cores of those machines, by group or else by user.
	Holders  []quota.Standing
	Small    quota.Share  // of those cores, in claims whose end alone would not make room
	Typical  quota.Amount // cores of most such claims
	Fitting  int          // claims that are as large as the job
	Draining int          // machines
	Priority float64
	Ahead    int // users with waiting jobs who are served first

	Preemption Preemption
	Reusers    []quota.Scope // who are served later, and keep starting jobs on their claims
	ClaimLife  time.Duration // negative for no end
	Drain      Drain

	machines []*machine
	rivals   []*Job // one waiting job of each other cluster
}

// Has reports whether something is among the causes.
func (c Contest) Has(cause quota.Rule) bool { return slices.Contains(c.Causes, cause) }

// waitingKinds has the first idle job of each cluster, since the rest are mostly like it.
func (p *Pool) waitingKinds() (kinds []*Job) {
	const most = 2000
	for _, j := range p.jobs {
		if j.Status != Idle || len(kinds) >= most {
			continue
		}
		if len(kinds) == 0 || !kinds[len(kinds)-1].sameCluster(j) {
			kinds = append(kinds, j)
		}
	}
	return kinds
}

func (j *Job) sameCluster(other *Job) bool {
	return j.cluster == other.cluster && j.Schedd == other.Schedd
}

func (r *reading) contest(j *Job, t quota.Trial) *Contest {
	c := &Contest{Priority: r.priorityOf(j.Account), rivals: slices.DeleteFunc(r.waitingKinds(), j.sameCluster)}
	for i, m := range t.Machines {
		if m.Size.Covers(t.Demand) && (m.Bar == nil || !m.Bar.Lasting) {
			c.machines = append(c.machines, r.machines[i])
		}
	}
	waiting := map[quota.Scope]bool{}
	for _, rival := range c.rivals {
		if !waiting[rival.Account] && r.servedBefore(rival.Account, j.Account) {
			c.Ahead++
		}
		waiting[rival.Account] = true
	}
	life, _ := r.config.number(claimLife)
	c.ClaimLife = time.Duration(life) * time.Second
	r.survey(c, j, t.Demand, waiting)
	if r.config.Known() {
		c.Preemption = r.preemption(j, t.Demand, c.machines)
		c.Causes = c.Preemption.causes()
	}
	if len(c.Reusers) > 0 && c.ClaimLife != 0 && r.config.Known() && !c.Preemption.Due {
		c.Causes = append(c.Causes, ClaimReuse)
	}
	c.rivals = slices.DeleteFunc(c.rivals, func(rival *Job) bool { return !r.isSmallerRival(rival, t.Demand, c.machines) })
	// Where few claims are large enough, the job mostly needs several to end at once, which smaller jobs prevent.
	if c.Small > 75*quota.Percent && r.idleIn(c.rivals) > 1 && !c.Preemption.Due {
		c.Causes = slices.Insert(c.Causes, len(c.Preemption.causes()), Fragmentation)
		c.Drain = r.drain(j, t.Demand, c)
	}
	return c
}

// AllDrain reports whether every machine that could run the job is draining.
func (c *Contest) AllDrain() bool { return c.Draining > 0 && c.Draining == len(c.machines) }

// isSmallerRival reports whether a job asks for less than demand, and could run on one of the first few machines.
func (r *reading) isSmallerRival(rival *Job, demand quota.Amounts, machines []*machine) bool {
	const mostTried = 20
	theirs := r.demandOf(rival.ad)
	if theirs[quota.CPU] >= demand[quota.CPU] && theirs[quota.Memory] >= demand[quota.Memory] {
		return false
	}
	tried := machines[:min(len(machines), mostTried)]
	return slices.ContainsFunc(tried, func(m *machine) bool { return r.takesWhenEmpty(m, rival.ad, theirs) })
}

// idleIn is above 1 if the clusters of some jobs have several waiting. A single one cannot keep taking room.
func (p *Pool) idleIn(kinds []*Job) (n int) {
	if len(kinds) != 1 {
		return len(kinds)
	}
	for _, j := range p.jobs {
		if j.Status == Idle && j.sameCluster(kinds[0]) {
			n++
		}
	}
	return n
}

// survey looks at each claim on the machines that could run the job.
func (r *reading) survey(c *Contest, j *Job, demand quota.Amounts, waiting map[quota.Scope]bool) {
	held := map[quota.Scope]quota.Amount{}
	sizes := map[quota.Amount]int{}
	behind := map[quota.Scope]bool{}
	var all, small quota.Amount
	for _, m := range c.machines {
		if m.draining {
			c.Draining++
		}
		lacking := demand
		if m.partitionable {
			lacking = demand.Minus(m.has)
		}
		for _, claim := range m.claims {
			cores := claim.has[quota.CPU]
			_, seen := behind[claim.submitter]
			if !seen {
				behind[claim.submitter] = r.servedBefore(j.Account, claim.submitter)
			}
			held[claim.submitter] += cores
			all += cores
			if claim.has.Covers(demand.Minus(quota.Amounts{Disk: demand[Disk]})) {
				c.Fitting++
			}
			if !claim.has.Covers(lacking) {
				small += cores
				sizes[cores]++
			} else if behind[claim.submitter] && waiting[claim.submitter] && !slices.Contains(c.Reusers, claim.submitter) {
				c.Reusers = append(c.Reusers, claim.submitter)
			}
		}
	}
	for cores, count := range sizes {
		commonest := sizes[c.Typical]
		if count > commonest || count == commonest && cores < c.Typical {
			c.Typical = cores
		}
	}
	var holdings []quota.Holding
	for submitter, cores := range held {
		holder := r.ScopeOf(submitter)
		i := slices.IndexFunc(holdings, func(h quota.Holding) bool { return h.Holder == holder })
		if i >= 0 {
			holdings[i].Used += cores
		} else {
			holdings = append(holdings, quota.Holding{Holder: holder, Used: cores})
		}
	}
	slices.Sort(c.Reusers)
	c.Small = quota.ShareOf(small, all)
	c.Holders = quota.Standings(all, holdings)
}

// Loss is the running jobs of one user that a remedy may evict.
type Loss struct {
	User     quota.Scope
	Jobs     int
	Stranded int // of them, those that may not restart
}

// jobOn is nil if the claim is idle, or its queue was not read.
func (r *reading) jobOn(claim *slot) *classad.Ad {
	j := claim.job
	if j != nil {
		return j.ad
	}
	return nil
}

func (r *reading) losses(claims []*slot) (losses []Loss) {
	type kind struct {
		submitter    quota.Scope
		requirements *classad.Expr
	}
	restarts := map[kind]bool{}
	for _, claim := range claims {
		i := slices.IndexFunc(losses, func(l Loss) bool { return l.User == claim.submitter })
		if i < 0 {
			i = len(losses)
			losses = append(losses, Loss{User: claim.submitter})
		}
		job := r.jobOn(claim)
		k := kind{claim.submitter, r.Expr("Requirements", job)}
		_, seen := restarts[k]
		if !seen {
			restarts[k] = r.mayRestart(job)
		}
		losses[i].Jobs++
		if !restarts[k] {
			losses[i].Stranded++
		}
	}
	slices.SortFunc(losses, func(a, b Loss) int { return cmp.Or(cmp.Compare(b.Jobs, a.Jobs), cmp.Compare(a.User, b.User)) })
	return losses
}
