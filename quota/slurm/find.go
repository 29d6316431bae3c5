package slurm

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// OfJob is the kind of a Ref to a job, an array, or the jobs of one name.
const OfJob HolderKind = "job"

// Ref is what a name stands for.
type Ref struct {
	Kind  HolderKind
	Name  string
	Scope quota.Scope
}

// Qualified is a name that stands for nothing else.
func (r Ref) Qualified() string {
	if r.Kind == OfJob && IsJobID(r.Name) {
		return r.Name
	}
	return string(r.Kind) + "/" + r.Name
}

var jobID = regexp.MustCompile(`^\d+(_\d+|_\[[-\d,:%]+\])?$`)

// IsJobID reports whether a name has the form of one.
func IsJobID(name string) bool { return jobID.MatchString(name) }

// Find takes a job's number, or a name with or without its kind, as in account/physics. A user or an account comes before
// a job of the same name, and that before a QOS or a partition.
func (c *Cluster) Find(name string) []Ref {
	kind, local, isQualified := strings.Cut(name, "/")
	ranks := [][]HolderKind{{OfUser, OfAccount}, {OfJob}, {OfQOS, OfPartition}}
	switch {
	case IsJobID(name):
		local, ranks = name, [][]HolderKind{{OfJob}}
	case isQualified:
		ranks = [][]HolderKind{{HolderKind(strings.ToLower(kind))}}
	default:
		local = name
	}
	for _, rank := range ranks {
		var refs []Ref
		for _, kind := range rank {
			if scope, exists := c.scopeOf(Ref{Kind: kind, Name: local}); exists {
				refs = append(refs, Ref{kind, local, scope})
			}
		}
		if len(refs) > 0 {
			return refs
		}
	}
	return nil
}

func (c *Cluster) scopeOf(r Ref) (scope quota.Scope, exists bool) {
	h := Holder{Kind: r.Kind, Name: r.Name}
	jobs := c.Jobs(r)
	switch r.Kind {
	case OfJob:
		if len(jobs) == 0 {
			return "", false
		}
		return jobs[0].Account, true
	case OfUser:
		return c.homeOf(User(r.Name)), len(jobs) > 0 || len(c.associationsOf(User(r.Name))) > 0
	default:
		return h.Scope(), len(jobs) > 0 || c.setBy(h) != nil || r.Kind == OfAccount && c.isParent(h.Scope())
	}
}

// isParent also finds an account that is hidden, by a user's place in it.
func (c *Cluster) isParent(account quota.Scope) bool {
	for _, a := range c.associations {
		if a.parent == account && account != "" {
			return true
		}
	}
	return false
}

// Jobs lists those of a Ref: first those that wait, the oldest first, and then those that run.
func (c *Cluster) Jobs(r Ref) (jobs []*Job) {
	if r.Kind == OfJob && IsJobID(r.Name) {
		jobs = c.numbered(JobID(r.Name))
	}
	isWithin := map[quota.Scope]bool{}
	for _, j := range c.jobs {
		if _, isKnown := isWithin[j.Account]; !isKnown && r.Kind == OfAccount {
			isWithin[j.Account] = c.IsWithin(j.Account, quota.Scope(r.Name))
		}
		switch {
		case r.Kind == OfJob && j.Name == r.Name && !IsJobID(r.Name), r.Kind == OfUser && string(j.User) == r.Name, isWithin[j.Account],
			r.Kind == OfQOS && j.QOS == r.Name, r.Kind == OfPartition && hasWord(j.Partition, r.Name):
			jobs = append(jobs, j)
		}
	}
	rank := map[quota.Verdict]int{quota.Waiting: -2, quota.Running: -1}
	slices.SortStableFunc(jobs, func(a, b *Job) int {
		return cmp.Or(rank[a.State.Verdict()]-rank[b.State.Verdict()], a.Submitted.Compare(b.Submitted))
	})
	return jobs
}

// numbered finds a job, all of an array, or one task. One that has left the queue may still be among the past ones.
func (c *Cluster) numbered(id JobID) (jobs []*Job) {
	array, task, isTask := strings.Cut(string(id), "_")
	for _, j := range c.jobs {
		isOfArray := string(j.Array) == array && (!isTask || hasTask(j.tasks, task) || task[0] == '[' && j.Waits())
		if j.Number == id || isOfArray {
			jobs = append(jobs, j)
		}
	}
	if len(jobs) > 0 {
		return jobs
	}
	for _, j := range c.past {
		if (j.ID == id || strings.HasPrefix(string(j.ID), string(id)+"_")) && j.State.Verdict() == quota.Ended {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// hasTask takes a list such as 1,3-9:2.
func hasTask(list, task string) bool {
	wanted, err := strconv.Atoi(task)
	for item := range strings.SplitSeq(list, ",") {
		span, every, _ := strings.Cut(item, ":")
		from, to, _ := strings.Cut(span, "-")
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(cmp.Or(to, from))
		step, _ := strconv.Atoi(every)
		if err == nil && wanted >= first && wanted <= last && (wanted-first)%max(step, 1) == 0 {
			return true
		}
	}
	return false
}

// Queue lists the jobs that Slurm still has.
func (c *Cluster) Queue() []*Job { return c.jobs }

// Partitions lists them in Slurm's order.
func (c *Cluster) Partitions() []*Partition { return c.partitions }

// Nodes lists them in Slurm's order.
func (c *Cluster) Nodes() []*Node { return c.nodes }

// LimitsFor lists the limits that count for a Ref. Those of a user are for a job with no options.
func (c *Cluster) LimitsFor(r Ref) []Limit {
	request := Request{User: User(r.Name), Account: r.Scope}
	switch jobs := c.Jobs(r); {
	case r.Kind != OfJob && r.Kind != OfUser:
		return c.LimitsOf(Holder{Kind: r.Kind, Name: r.Name})
	case len(jobs) > 0 && (r.Kind == OfJob || jobs[0].Waits()):
		request = jobs[0].Request
	}
	name, _, _ := strings.Cut(request.Partition, ",")
	p := cmp.Or(c.partition(name), &Partition{})
	request.Partition = p.Name
	_ = c.fillAccounting(&request) // the limits of what is left still count
	return c.binding(request, p)
}

// Uses lists the limits on what all of an account's jobs, or all in a QOS, may hold at once.
func (c *Cluster) Uses(kind HolderKind) (uses []quota.LimitUse) {
	waiting := c.waitingIn()
	for _, h := range c.Holders() {
		for _, key := range c.setBy(h).keys() {
			if h.Kind != kind || key.Rule != GrpTRES && key.Rule != GrpJobs || !c.Enforces {
				continue
			}
			l := c.Limit(h, key)
			id := quota.LimitID{Scope: h.Scope(), Resource: l.Resource}
			uses = append(uses, quota.LimitUse{LimitID: id, Limit: l.Amount, Used: l.Used, Waiting: waiting[id.Scope][l.Resource]})
		}
	}
	return uses
}

// waitingIn adds up what the jobs ask for that only Slurm holds back, for each account and QOS.
func (c *Cluster) waitingIn() map[quota.Scope]quota.Amounts {
	sums := map[quota.Scope]quota.Amounts{}
	for _, j := range c.jobs {
		if !j.Waits() || readReason(j.Reason).Cause == quota.Held {
			continue
		}
		total := c.needOf(j.Request, cmp.Or(c.partition(j.Partition), &Partition{}), nil).total
		total[Jobs] = 1
		scopes := []quota.Scope{Holder{Kind: OfQOS, Name: j.QOS}.Scope()}
		for _, a := range c.chain(c.associations[accountNamed(j.Account)]) {
			scopes = append(scopes, a.Scope())
		}
		for _, scope := range scopes {
			if sums[scope] == nil {
				sums[scope] = quota.Amounts{}
			}
			sums[scope].Add(total)
		}
	}
	return sums
}
