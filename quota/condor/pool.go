// Package condor translates an HTCondor pool into the engine's terms, and remedies back into its settings. Whether a
// job and a slot match is decided by their own expressions.
package condor

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

// Disk is a slot's scratch space.
const Disk quota.Resource = "disk"

// Pool is what a pool held at one moment. It is never changed, and so safe for concurrent use.
type Pool struct {
	Sight
	config Config

	machines  []*machine
	jobs      []*Job
	byID      map[string]*Job
	accounts  map[quota.Scope]account
	groups    []Group
	limitUse  map[string]float64 // of concurrency limits, as the negotiator counts it
	resources []string           // by their names in a slot's ad
	schedds   int
	ads       struct{ slots, accounts []*classad.Ad }
}

// Sight is how much of a pool was seen, and when.
type Sight struct {
	AsOf time.Time
	// Lost says why there has been no news since AsOf. It is empty while the view is current.
	Lost string
	// Troubles say what could not be read.
	Troubles     []string
	QueueMissing bool // so a job that is not to be found may still be there
	NoNegotiator bool // it gave no answer
	Weighted     bool // its quotas count a SLOT_WEIGHT other than cores
	// Listed has the schedds that the collector knew, if it was asked. One that is shut down drops out of it.
	Listed []string
}

// MayMiss reports whether a job that is not to be found may only be in a queue that was not read.
func (s Sight) MayMiss(job Ref) bool {
	schedd, _, named := strings.Cut(job.Name, "#")
	return s.QueueMissing || named && s.Listed != nil && !slices.Contains(s.Listed, schedd)
}

// slot is a partitionable, static or dynamic one.
type slot struct {
	ad        *classad.Ad
	name      string
	has       quota.Amounts // for a partitionable slot, what is still free
	submitter quota.Scope   // who has claimed it
	jobKey    string        // of what runs on it
	job       *Job          // the same; nil if its queue was not read
}

// machine is a partitionable or a static slot, with the claims on it.
type machine struct {
	slot
	host          string
	size          quota.Amounts
	partitionable bool
	draining      bool
	claims        []*slot
}

func (m *machine) free() quota.Amounts {
	if m.draining || !m.partitionable && len(m.claims) > 0 {
		return quota.Amounts{}
	}
	return m.has
}

// Status is a job's JobStatus.
type Status int

// The statuses that answers tell apart.
const (
	Idle      Status = 1
	Running   Status = 2
	Removed   Status = 3
	Completed Status = 4
	Held      Status = 5
	Suspended Status = 7
)

// Job is one in a queue.
type Job struct {
	ID      string // CLUSTER.PROC
	Schedd  string
	Status  Status
	Since   time.Time
	User    quota.Scope
	Account quota.Scope // who is charged: the user, after any group
	Group   quota.Scope

	ad      *classad.Ad
	cluster string
	proc    int64
}

func (j *Job) key() string { return j.Schedd + "#" + j.ID }

// Scope is the job's group, or else its user.
func (j *Job) Scope() quota.Scope { return cmp.Or(j.Group, j.User) }

// Placed also covers a job that is suspended, or sending its output back.
func (j *Job) Placed() bool { return j.Status == Running || j.Status > Held }

// account is what the negotiator knows of a user.
type account struct {
	priority float64
	used     quota.Amount
	ceiling  float64 // 0 for none
}

// reading works out attributes for one question.
type reading struct {
	*Pool
	classad.Evaluator
	runnable map[shape]bool
}

func (p *Pool) read() *reading { return &reading{p, classad.Evaluator{Now: p.AsOf}, map[shape]bool{}} }

func (r *reading) number(attribute string, ad *classad.Ad) float64 {
	n, _ := r.Attribute(attribute, ad, nil).Number()
	return n
}

func (r *reading) text(attribute string, ad *classad.Ad) string {
	return r.Attribute(attribute, ad, nil).Text()
}

func (r *reading) moment(attribute string, ad *classad.Ad) time.Time {
	seconds := r.number(attribute, ad)
	if seconds > 0 && seconds < 1e11 {
		return time.Unix(int64(seconds), 0).UTC()
	}
	return time.Time{}
}

func resourceOf(attribute string) quota.Resource {
	if strings.EqualFold(attribute, "Cpus") {
		return quota.CPU
	}
	return quota.Resource(strings.ToLower(attribute))
}

// unitOf is what one of HTCondor's is: a core, a MB or a KB.
func unitOf(r quota.Resource) quota.Amount {
	switch r {
	case quota.CPU:
		return quota.Core
	case quota.Memory:
		return quota.MiB
	case Disk:
		return quota.KiB
	default:
		return 1
	}
}

func amountOf(r quota.Resource, n float64) quota.Amount {
	if math.IsNaN(n) {
		return 0
	}
	return quota.Amount(min(max(math.Round(n*float64(unitOf(r))), 0), float64(quota.MaxAmount)))
}

// inOwnUnit is an amount as HTCondor writes it, rounded up.
func inOwnUnit(r quota.Resource, a quota.Amount) int64 {
	return int64(a.RoundUp(unitOf(r)) / unitOf(r))
}

func (p *Pool) attributeOf(r quota.Resource) string {
	i := slices.IndexFunc(p.resources, func(name string) bool { return resourceOf(name) == r })
	return p.resources[max(i, 0)]
}

// amounts reads each resource from the attribute of its name with a prefix.
func (r *reading) amounts(prefix string, ad, target *classad.Ad) quota.Amounts {
	amounts := make(quota.Amounts, len(r.resources))
	for _, name := range r.resources {
		n, _ := r.Attribute(prefix+name, ad, target).Number()
		if n > 0 {
			amounts[resourceOf(name)] = amountOf(resourceOf(name), n)
		}
	}
	return amounts
}

// with is a slot's ad as it would be with these amounts free.
func (p *Pool) with(ad *classad.Ad, free quota.Amounts) *classad.Ad {
	for _, name := range p.resources {
		ad = ad.With(name, classad.Int(inOwnUnit(resourceOf(name), free[resourceOf(name)])))
	}
	return ad
}

// demandOf goes by the first machine where a request depends on the machine.
func (r *reading) demandOf(job *classad.Ad) quota.Amounts {
	var target *classad.Ad
	if len(r.machines) > 0 {
		target = r.machines[0].ad
	}
	return r.amounts("Request", job, target)
}

// cores is the size of the pool. TotalCpus would count each machine once for every slot.
func (p *Pool) cores() (all, free quota.Amount) {
	for _, m := range p.machines {
		all = all.Plus(m.size[quota.CPU])
		free = free.Plus(m.free()[quota.CPU])
	}
	return all, free
}

// Sample records every machine's free room. It fails where that is not current.
func (p *Pool) Sample() (quota.Sample, bool) {
	sample := quota.Sample{At: p.AsOf, Fleet: &quota.Fleet{}}
	for _, name := range p.resources {
		sample.Fleet.Resources = append(sample.Fleet.Resources, resourceOf(name))
	}
	for _, m := range p.machines {
		sample.Fleet.Machines = append(sample.Fleet.Machines, &quota.Profile{ID: quota.MachineID(m.name)})
		for _, r := range sample.Fleet.Resources {
			sample.Amounts = append(sample.Amounts, m.free()[r])
		}
	}
	return sample, len(p.machines) > 0 && p.Lost == "" && !p.AsOf.IsZero()
}

// Hosts lists the machines' names.
func (p *Pool) Hosts() (hosts []string) {
	for _, m := range p.machines {
		hosts = append(hosts, m.host)
	}
	return slices.Compact(hosts)
}
