package condor

import (
	"cmp"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Counts are jobs by their state.
type Counts struct{ Running, Idle, Held int }

// Count adds them up.
func Count(jobs []*Job) (c Counts) {
	for _, j := range jobs {
		switch {
		case j.Placed():
			c.Running++
		case j.Status == Idle:
			c.Idle++
		case j.Status == Held:
			c.Held++
		}
	}
	return c
}

// User is one who is charged for jobs.
type User struct {
	Name     quota.Scope
	Scope    quota.Scope
	Priority float64
	Used     quota.Amount
	Counts
}

// Overview is a pool's use.
type Overview struct {
	Sight
	Machines    int
	Cores, Free quota.Amount
	// Weight is what the quotas share out, and Claimed how much of it is in use.
	Weight, Claimed quota.Amount
	Promised        quota.Amount // to the groups together
	Groups          []Group      // each with its subgroups counted in
	Users           []User       // the best priority first
}

// Overview goes by present use alone.
func (p *Pool) Overview() Overview {
	o := Overview{Sight: p.Sight, Machines: len(p.machines)}
	for _, g := range p.groups {
		o.Groups = append(o.Groups, p.subtree(g))
		if p.groupOf(g.Name) == "" {
			o.Promised += g.Subtree
		}
	}
	o.Cores, o.Free = p.cores()
	weight, unclaimed := p.weight()
	o.Weight = weight
	o.Claimed = weight - unclaimed
	jobs := map[quota.Scope][]*Job{}
	for name, a := range p.accounts {
		if a.used > 0 {
			jobs[name] = nil
		}
	}
	for _, j := range p.jobs {
		jobs[j.Account] = append(jobs[j.Account], j)
	}
	for name, own := range jobs {
		o.Users = append(o.Users, User{
			Name:     name,
			Scope:    p.ScopeOf(name),
			Priority: p.priorityOf(name),
			Used:     p.accounts[name].used,
			Counts:   Count(own),
		})
	}
	slices.SortFunc(o.Users, func(a, b User) int { return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name)) })
	return o
}
