package slurm

import (
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// JobID is a job's number, or an array's with one task or several: 4711, 12_3 or 12_[4-10].
type JobID string

// State is Slurm's word for how a job stands.
type State string

// The states that answers tell apart.
const (
	Pending     State = "PENDING"
	Completed   State = "COMPLETED"
	Completing  State = "COMPLETING"
	TimedOut    State = "TIMEOUT"
	OutOfMemory State = "OUT_OF_MEMORY"
)

// Verdict is Waiting for any job that has not started.
func (s State) Verdict() quota.Verdict {
	switch s {
	case Pending, "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "SPECIAL_EXIT", "RESV_DEL_HOLD":
		return quota.Waiting
	case "RUNNING", "CONFIGURING", "SUSPENDED", "RESIZING", "SIGNALING", "STOPPED":
		return quota.Running
	case Completed, TimedOut, OutOfMemory, Completing, "STAGE_OUT", "CANCELLED", "FAILED", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "REVOKED":
		return quota.Ended
	default:
		return quota.Unknown
	}
}

// Job is one record of the queue. The waiting tasks of an array are one job.
type Job struct {
	Request
	ID, Number JobID
	Array      JobID // empty unless it is part of one
	Name       string
	State      State
	Reason     string // Slurm's own, for the first wall that it met
	NodeList   string // where it runs
	// Start is when it did start, or when Slurm expects it to. It is zero if Slurm cannot say.
	Submitted, Eligible, Start time.Time
	IsHeterogeneous            bool // it is one component of a heterogeneous job

	priority   int64
	tasks      string // of its array
	throttle   quota.Amount
	dependency string
	plannedOn  string
	used       Use // once it has ended
}

// Request is what a job asks for, and in whose name.
type Request struct {
	User      User
	Account   quota.Scope
	QOS       string
	Partition string // or several, with commas
	// Minutes is the time limit, and 0 for the partition's. Slurm may cut that down to leastMinutes, if that is set.
	Minutes, leastMinutes quota.Amount
	Exclusive             bool
	sharesOnlyWithOwn     bool // with jobs of the same user

	minNodes, maxNodes      quota.Amount // maxNodes is 0 if there is no such bound
	taskCount, tasksPerNode quota.Amount
	// Slurm raises the first three where memory counts as cores. askedCores is as the owner wrote it.
	cores, coresPerTask, coresPerNode, askedCores quota.Amount
	// At most one of the first two is set. Without either, memory is the whole job's.
	memoryPerNode, memoryPerCore, memory quota.Amount
	tmpDisk                              quota.Amount // on each node
	wantsAllMemory, coresFollowMemory    bool
	followsGPUs                          bool // its cores or its memory are given for each GPU
	gresPerNode, gresPerTask, gresPerJob string
	features, required, excluded         string
	reservation, licences                string
}

// Waits reports whether it has yet to start.
func (j *Job) Waits() bool { return j.State.Verdict() == quota.Waiting }

// Runs reports whether it holds nodes.
func (j *Job) Runs() bool { return j.State.Verdict() == quota.Running }

// IsPaused reports whether it keeps its nodes, and makes no progress.
func (j *Job) IsPaused() bool { return j.State == "SUSPENDED" || j.State == "STOPPED" }

// Subject is the name by which it is followed. That of an array's waiting tasks stays the same as they start.
func (j *Job) Subject() JobID {
	if strings.Contains(string(j.ID), "[") {
		return j.Array
	}
	return j.ID
}

// IsDoomed reports whether, by Slurm's own reason, it will not start by itself.
func (j *Job) IsDoomed() bool {
	return j.Waits() && readReason(j.Reason).Lasting && j.Reason != "JobHeldUser"
}

// StuckSince is false unless it waits against its owner's will.
func (j *Job) StuckSince() (time.Time, bool) {
	isMeant := readReason(j.Reason).Cause == quota.Held && !j.IsDoomed()
	if j.Eligible.After(j.Submitted) {
		return j.Eligible, j.Waits() && !isMeant
	}
	return j.Submitted, j.Waits() && !isMeant
}

// Likeness is the same for the jobs of a sweep.
type Likeness struct {
	Request
	reason string
}

// Likeness is only compared.
func (j *Job) Likeness() Likeness { return Likeness{j.Request, j.Reason} }
