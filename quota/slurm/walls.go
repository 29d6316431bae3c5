package slurm

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// The walls that are no limits. The comments say which fields of a Wall each fills.
const (
	HeldByOwner     quota.Rule = "held-by-owner"
	HeldByAdmin     quota.Rule = "held-by-admin"
	HeldBySlurm     quota.Rule = "held-by-slurm" // Detail is its reason
	BeginTime       quota.Rule = "begin-time"    // From
	Dependency      quota.Rule = "dependency"    // Detail is the condition, and Job the other one
	Throttle        quota.Rule = "array-throttle"
	PartitionClosed quota.Rule = "partition-closed" // Detail is its state
	NotAllowed      quota.Rule = "not-allowed"      // Detail is the account or the QOS, as a Holder's name
	MemoryCap       quota.Rule = "MaxMemPerNode"
	Licence         quota.Rule = "licence"      // Name
	Features        quota.Rule = "features"     // Detail is the constraint, if there is one
	NodesClosed     quota.Rule = "nodes-closed" // Name is one of them, Detail its reason, and Count how many there are
	OverNodes       quota.Rule = "over-nodes"   // the amounts are those of several nodes together
	Reserved        quota.Rule = "reservation"  // Name, From and Until
	Maintenance     quota.Rule = "maintenance"  // likewise
	OwnReservation  quota.Rule = "own-reservation"
	Priority        quota.Rule = "priority" // Job is the one for which nodes are kept, and From when it starts
	Said            quota.Rule = "said"     // Detail is Slurm's reason, which could not be worked out
)

// Wall is one thing that keeps a job from starting.
type Wall struct {
	quota.Blocker
	Holder      Holder // of a limit
	From, Until time.Time
	Job         *Job
	Count       int
	// IsInherited says that a user has the limit from their account.
	IsInherited bool
}

// IsLimit reports whether a request could move it.
func (w Wall) IsLimit() bool { return KindOf(w.Rule).Rule != "" && w.Test == quota.AtMost }

func wallOf(cause quota.Cause, rule quota.Rule, isLasting bool) Wall {
	test := quota.NotNow
	if isLasting {
		test = quota.Never
	}
	return Wall{Blocker: quota.Blocker{Check: quota.Check{Cause: cause, Rule: rule, Test: test}, Lasting: isLasting}}
}

// trial is a job in a cluster, either of which a remedy may have changed.
type trial struct {
	*Cluster
	job     Job
	isNew   bool // it has not been submitted
	changes []quota.Change
	// slack is how long its owner may take to act, while a reservation comes nearer.
	slack time.Duration
	seats map[*Partition][]seat // the same for every trial of one job
}

func (c *Cluster) trialOf(j *Job) trial {
	return trial{Cluster: c, job: *j, seats: map[*Partition][]seat{}}
}

// outcome is how a job would fare in one partition.
type outcome struct {
	partition *Partition
	need      need
	walls     []Wall
}

// run takes the partition with the fewest walls, where the job names several.
func (t trial) run() outcome {
	var outcomes []outcome
	for name := range strings.SplitSeq(t.job.Partition, ",") {
		outcomes = append(outcomes, t.runIn(cmp.Or(t.partition(name), &Partition{Name: name, State: "UP", lacksNodes: true})))
	}
	return slices.MinFunc(outcomes, func(a, b outcome) int { return compareWalls(a.walls, b.walls) })
}

// compareWalls puts first the list with fewer that last, and then the shorter.
func compareWalls(a, b []Wall) int { return cmp.Or(lasting(a)-lasting(b), len(a)-len(b)) }

func lasting(walls []Wall) (count int) {
	for _, w := range walls {
		if w.Lasting {
			count++
		}
	}
	return count
}

func (t trial) runIn(p *Partition) outcome {
	seats := t.seatsIn(p)
	n := t.needOf(t.job.Request, p, nil)
	if smallest := smallestFor(n, seats); smallest != nil {
		n = t.needOf(t.job.Request, p, smallest)
	}
	walls := slices.Concat(t.ownWalls(), t.partitionWalls(p, n), t.limitWalls(p, n), t.licenceWalls(), t.nodeWalls(p, n, seats))
	return outcome{p, n, walls}
}

// ownWalls are what the job itself asks for, or has been given.
func (t trial) ownWalls() (walls []Wall) {
	j := &t.job
	// A job that no node suits has no priority either, and mending its request gives that back.
	switch hold := wallOf(quota.Held, HeldBySlurm, true); {
	case j.Reason == "JobHeldUser":
		walls = append(walls, wallOf(quota.Held, HeldByOwner, true))
	case j.Reason == "JobHeldAdmin":
		walls = append(walls, wallOf(quota.Held, HeldByAdmin, true))
	case j.priority == 0 && !t.isNew && strings.Contains(strings.ToLower(j.Reason), "held") || j.Reason == "JobHoldMaxRequeue":
		hold.Detail = j.Reason
		walls = append(walls, hold)
	}
	if j.Eligible.After(t.AsOf) {
		begin := wallOf(quota.Held, BeginTime, false)
		begin.From = j.Eligible
		walls = append(walls, begin)
	}
	if w, waits := t.dependencyWall(); waits {
		walls = append(walls, w)
	}
	if j.throttle > 0 {
		check := quota.Check{Cause: quota.Held, Rule: Throttle, Resource: Jobs, Asked: 1, Limit: j.throttle, Used: t.runningTasks(j.Array)}
		if !check.Passes() {
			walls = append(walls, Wall{Blocker: quota.Blocker{Check: check}})
		}
	}
	return walls
}

func (c *Cluster) runningTasks(array JobID) (count quota.Amount) {
	for _, j := range c.jobs {
		if j.Array == array && j.Runs() {
			count++
		}
	}
	return count
}

var condition = regexp.MustCompile(`([a-z]+)(?::(\d+(?:_\d+)?))?[^,?(]*(?:\((\w+)\))?`)

// dependencyWall names a condition that has failed, or else the first. With ? between them, any one is enough.
func (t trial) dependencyWall() (Wall, bool) {
	all := condition.FindAllStringSubmatch(t.job.dependency, -1)
	if len(all) == 0 {
		return Wall{}, false
	}
	failed := slices.DeleteFunc(slices.Clone(all), func(c []string) bool { return c[3] != "failed" })
	isDoomed := len(failed) == len(all) || len(failed) > 0 && !strings.Contains(t.job.dependency, "?")
	shown := all[0]
	if isDoomed {
		shown = failed[0]
	}
	w := wallOf(quota.Held, Dependency, isDoomed || t.job.Reason == "DependencyNeverSatisfied")
	w.Detail, w.Name, w.Count = shown[1], shown[2], len(all)
	if others := t.numbered(JobID(w.Name)); len(others) > 0 {
		w.Job = others[0]
	}
	return w, true
}

func (t trial) partitionWalls(p *Partition, n need) (walls []Wall) {
	add := func(w Wall, detail string) {
		w.Holder, w.Name, w.Detail = Holder{Kind: OfPartition, Name: p.Name}, p.Name, detail
		walls = append(walls, w)
	}
	// One that is draining still starts the jobs that it has.
	if p.State == "DOWN" || p.State == "INACTIVE" || p.State == "DRAIN" && t.isNew {
		add(wallOf(quota.NoEligibleMachine, PartitionClosed, true), p.State)
	}
	isListed := func(list string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(name string) bool { return t.IsWithin(t.job.Account, quota.Scope(name)) && name != "" })
	}
	if p.allowAccounts != "" && !isListed(p.allowAccounts) && !t.hidesAccountOf(t.job.Request) || hasWord(p.denyAccounts, string(t.job.Account)) {
		add(wallOf(quota.Policy, NotAllowed, true), accountNamed(t.job.Account).String())
	}
	if p.allowQOS != "" && !hasWord(p.allowQOS, t.job.QOS) || hasWord(p.denyQOS, t.job.QOS) {
		add(wallOf(quota.Policy, NotAllowed, true), Holder{Kind: OfQOS, Name: t.job.QOS}.String())
	}
	memory := quota.Check{Cause: quota.OverJobCap, Rule: MemoryCap, Resource: quota.Memory, Asked: n.perNode[quota.Memory], Limit: p.memoryRules.mostPerNode}
	if memory.Limit > 0 && !memory.Passes() {
		add(Wall{Blocker: quota.Blocker{Check: memory, Lasting: true}}, "")
	}
	return walls
}

func (c *Cluster) hidesAccountOf(r Request) bool {
	return c.associations[accountNamed(r.Account)] == nil
}

func (t trial) licenceWalls() (walls []Wall) {
	wanted := licencesOf(t.job.Request)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		l, isKnown := t.licences[name]
		check := quota.Check{Cause: quota.OverQuota, Rule: Licence, Name: name, Resource: "licences", Asked: wanted[name], Limit: l.total, Used: l.total - l.free}
		if isKnown && !check.Passes() {
			walls = append(walls, Wall{Blocker: quota.Blocker{Check: check, Lasting: check.Asked > check.Limit}})
		}
	}
	return walls
}
