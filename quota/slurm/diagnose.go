package slurm

import (
	"cmp"
	"maps"
	"slices"

	"github.com/quotabot/quotabot/quota"
)

// Diagnosis says why a job has not started.
type Diagnosis struct {
	Sight
	Job     *Job
	IsNew   bool // the job has not been submitted
	Verdict quota.Verdict
	Walls   []Wall
	// Partition is the one that the walls are of, and Counted what counts against limits there.
	Partition string
	Counted   quota.Amounts
	Minutes   quota.Amount
	// CoresAsked is set if memory, or having whole nodes, makes more of its cores count.
	CoresAsked     quota.Amount
	MemoryPerCore  quota.Amount // that the partition allows, if that is why
	Ahead          int          // how many jobs of its partition wait with a higher priority
	AccountsHidden bool
	// PartitionUnseen says that it could not be read, and PartitionRestricted that only some groups may use it.
	PartitionUnseen, PartitionRestricted bool
	NamesNodes                           bool    // it may use only some
	SeesOneUser                          bool    // no job of another can be seen
	Limits                               []Limit // that count for it
	Unmodelled                           string  // a QOS whose limits are scaled in a way that is not worked out

	Used Use
	// First must all be done, whichever of the Remedies is then taken.
	First    []Step
	Remedies []Remedy

	Focus   quota.Resource // that a node is short of
	Needed  quota.Amount   // of that, on one node
	Past    quota.Series
	Outlook *quota.Outlook
}

// Judge finds the walls, and no remedies.
func (c *Cluster) Judge(j *Job) Diagnosis { return c.trialOf(j).judge() }

// Diagnose also tries remedies, and replays the job against history.
func (c *Cluster) Diagnose(j *Job, history quota.History) Diagnosis {
	return c.trialOf(j).diagnose(history)
}

// With gives the walls that would be left after some changes.
func (c *Cluster) With(j *Job, changes []quota.Change) []Wall {
	t := c.trialOf(j)
	unexplained := saidOnly(t.judge().Walls)
	t.changes = changes
	return append(t.run().walls, unexplained...)
}

func saidOnly(walls []Wall) []Wall {
	return slices.DeleteFunc(slices.Clone(walls), func(w Wall) bool { return w.Rule != Said })
}

func (t trial) judge() Diagnosis {
	j := &t.job
	d := Diagnosis{Sight: t.Sight, Job: j, IsNew: t.isNew, Verdict: j.State.Verdict(), Used: j.used}
	if !j.Waits() {
		return d
	}
	o := t.run()
	d.Walls, d.Partition, d.Counted, d.Minutes = o.walls, o.partition.Name, o.need.total, o.need.minutes
	if said, isNews := saidWall(j.Reason, o.everywhere); isNews {
		d.Walls = append(d.Walls, said)
	}
	if lasting(d.Walls) > 0 {
		d.Verdict = quota.Blocked
	}
	if o.need.coresForMemory {
		d.MemoryPerCore = o.partition.memoryRules.mostPerCore
	}
	if (o.need.coresForMemory || o.need.isExclusive) && d.Counted[quota.CPU] > j.askedCores {
		d.CoresAsked = j.askedCores
	}
	d.PartitionUnseen, d.PartitionRestricted = t.partition(d.Partition) == nil && !t.Lacks(PartitionsPart), o.partition.isRestricted
	d.NamesNodes = j.required+j.excluded+j.features+j.reservation != "" || j.tmpDisk > 0
	d.AccountsHidden = t.Enforces && !t.Lacks(LimitsPart) && t.hidesAccountOf(j.Request)
	for _, q := range []*qos{t.qos[j.QOS], t.qos[o.partition.qos]} {
		if q != nil && (q.hasFactor || hasWord(q.flags, "Relative")) {
			d.Unmodelled = q.name
		}
	}
	return d
}

func (t trial) diagnose(history quota.History) Diagnosis {
	d := t.judge()
	if !t.job.Waits() {
		return d
	}
	d.SeesOneUser = !slices.ContainsFunc(t.jobs, func(other *Job) bool { return other.User != t.job.User })
	d.Limits = t.binding(t.job.Request, t.run().partition)
	for _, other := range t.jobs {
		if other.Waits() && other.priority > t.job.priority && t.job.priority > 0 && hasWord(other.Partition, d.Partition) {
			d.Ahead++
		}
	}
	d.Used = t.useOf(&t.job)
	d.First, d.Remedies = t.remedies(d)
	t.replay(&d, history)
	return d
}

// replay works out how a job that is short of room on one node would have fared.
func (t trial) replay(d *Diagnosis, history quota.History) {
	i := slices.IndexFunc(d.Walls, func(w Wall) bool { return w.Cause == quota.NoRoomNow && w.Rule != OverNodes && w.Rule != Said })
	o := t.run()
	if i < 0 || o.need.maxNodes > 1 || o.need.isExclusive {
		return
	}
	isUsable := map[quota.MachineID]bool{}
	for _, s := range t.seatsIn(o.partition) {
		isUsable[quota.MachineID(s.Name)] = true
	}
	d.Focus, d.Needed = d.Walls[i].Resource, d.Walls[i].Asked
	d.Past = history.Roomiest(d.Focus, o.need.perNode, func(p quota.Profile) bool { return isUsable[p.ID] })
	if d.Past.Enough() {
		d.Outlook = new(d.Past.Outlook(d.Needed))
	}
}

// Sample is false if there is nothing to keep. A closed node has no room.
func (c *Cluster) Sample() (quota.Sample, bool) {
	all := quota.Amounts{}
	for _, n := range c.nodes {
		maps.Copy(all, n.Size)
	}
	sample := quota.Sample{At: c.AsOf, Fleet: &quota.Fleet{Resources: all.Resources()}}
	for _, n := range c.nodes {
		sample.Fleet.Machines = append(sample.Fleet.Machines, &quota.Profile{ID: quota.MachineID(n.Name)})
		for _, r := range sample.Fleet.Resources {
			free := max(n.Free[r], 0)
			if n.IsClosed() {
				free = 0
			}
			sample.Amounts = append(sample.Amounts, free)
		}
	}
	return sample, len(c.nodes) > 0 && c.Lost == ""
}

// Cause is that of the wall which matters most: the first that lasts, or else the first.
func (d Diagnosis) Cause() (quota.Cause, quota.Resource) {
	if len(d.Walls) == 0 {
		return quota.Policy, ""
	}
	w := d.Walls[max(slices.IndexFunc(d.Walls, func(w Wall) bool { return w.Lasting }), 0)]
	return cmp.Or(w.Cause, quota.Policy), w.Resource
}
