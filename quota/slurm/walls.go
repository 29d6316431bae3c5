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
	Dependency      quota.Rule = "dependency"    // Detail is the condition, Job the other one, and Asked the minutes after it
	Throttle        quota.Rule = "array-throttle"
	PartitionClosed quota.Rule = "partition-closed" // Detail is its state
	NotAllowed      quota.Rule = "not-allowed"      // Detail is the account or the QOS, as a Holder's name
	MemoryCap       quota.Rule = "MaxMemPerNode"
	Licence         quota.Rule = "licence"      // Name
	Features        quota.Rule = "features"     // Detail is the constraint, if there is one
	TmpDisk         quota.Rule = "tmp-disk"     // Asked is in bytes
	OneUser         quota.Rule = "one-user"     // the nodes with room are other users' for now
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
	IsAny       bool // one of a dependency's conditions is enough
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
	t := trial{Cluster: c, job: *j, seats: map[*Partition][]seat{}}
	t.job.coresFollowMemory = c.raisesCores(j.Request)
	return t
}

// outcome is how a job would fare in one partition.
type outcome struct {
	partition  *Partition
	need       need
	walls      []Wall
	everywhere []Wall // in each partition that it names
}

// run takes the partition with the fewest walls, where the job names several.
func (t trial) run() outcome {
	var outcomes []outcome
	for name := range strings.SplitSeq(t.job.Partition, ",") {
		outcomes = append(outcomes, t.runIn(cmp.Or(t.partition(name), &Partition{Name: name, State: "UP", lacksNodes: true})))
	}
	best := slices.MinFunc(outcomes, func(a, b outcome) int { return compareWalls(a.walls, b.walls) })
	for _, o := range outcomes {
		best.everywhere = append(best.everywhere, o.walls...)
	}
	return best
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
	n = t.needOf(t.job.Request, p, smallestFor(n, seats))
	walls := slices.Concat(t.ownWalls(), t.partitionWalls(p, n), t.limitWalls(p, n), t.licenceWalls(), t.nodeWalls(p, n, seats))
	return outcome{partition: p, need: n, walls: walls}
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
	case j.priority == 0 && !t.isNew && strings.Contains(strings.ToLower(j.Reason), "held") || readReason(j.Reason).Rule == HeldBySlurm:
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

// condition matches one such as afterok:12(failed) or after:12+60(unfulfilled).
var condition = regexp.MustCompile(`(([a-z]+)(?::(\d+(?:_\d+)?)[^,?(+]*(?:\+(\d+))?)?)(?:\((\w+)\))?`)

// conditions sorts them by whether they have failed.
func (j *Job) conditions() (failed, open [][]string) {
	for _, c := range condition.FindAllStringSubmatch(j.dependency, -1) {
		if c[5] == "failed" {
			failed = append(failed, c)
		} else {
			open = append(open, c)
		}
	}
	return failed, open
}

// dependencyWall names a condition that dooms the job, or else one that it waits for. With ? between them, any one is enough.
func (t trial) dependencyWall() (Wall, bool) {
	failed, open := t.job.conditions()
	if len(failed)+len(open) == 0 {
		return Wall{}, false
	}
	isAny := strings.Contains(t.job.dependency, "?")
	isDoomed := len(open) == 0 || len(failed) > 0 && !isAny
	shown := open
	if isDoomed {
		shown = failed
	}
	w := wallOf(quota.Held, Dependency, isDoomed || t.job.Reason == "DependencyNeverSatisfied")
	w.Detail, w.Name, w.Count, w.IsAny = shown[0][2], shown[0][3], len(shown), isAny
	w.Asked, _ = parseAmount("", shown[0][4])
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
	if own := t.associationOf(t.job.Request, p.Name); own != nil && t.job.Reason == "InvalidQOS" && !slices.Contains(own.qos, t.job.QOS) {
		walls = append(walls, wallOf(quota.InvalidRequest, WrongQOS, true))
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
