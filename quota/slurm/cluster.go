// Package slurm reads a Slurm cluster from the text of its own clients, release 22.05 or later. It works out every wall
// of a pending job, where Slurm names only the first, and tries each remedy on a copy.
//
// An association is one user in one account, or an account itself. A QOS is a named set of limits. Associations, QOS and
// partitions are the Holders of limits.
package slurm

import (
	"fmt"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// User is a login name.
type User string

// Sight says how much of a cluster was seen, and when.
type Sight struct {
	AsOf     time.Time
	Lost     string   // why it could not be read again; empty if it could
	Troubles []string // calls that failed, and values that could not be read
	Missing  []Part
	// These say what the site keeps from an ordinary user.
	HidesJobs, HidesAccounts, HidesReservations bool
	Enforces                                    bool // the limits of accounts and QOS
	Preempts                                    bool
}

// Cluster is Slurm at one moment. Nothing changes it once it has been read.
type Cluster struct {
	Sight
	Name string

	jobs         []*Job
	planned      []*Job // those for which the backfill scheduler has picked nodes
	past         []*Job // as sacct has them
	nodes        []*Node
	nodeNamed    map[string]*Node
	partitions   []*Partition
	reservations []reservation
	licences     map[string]licence
	associations map[Holder]*association
	qos          map[string]*qos
	uids         map[User]string

	isSafe, countsMemory, billsLargest bool
	memoryRules                        memoryRules

	dump Dump
	zone *time.Location
}

// unreadable notes a value that is not as any known release prints it, once for each key.
func (c *Cluster) unreadable(part Part, key, value string) {
	start := fmt.Sprintf("%s has a value of %s that I cannot read", part, key)
	if !slices.ContainsFunc(c.Troubles, func(told string) bool { return len(told) > len(start) && told[:len(start)] == start }) {
		c.Troubles = append(c.Troubles, fmt.Sprintf("%s, %.40q", start, value))
	}
}

// Lacks reports whether a part is missing that answers need.
func (s Sight) Lacks(part Part) bool { return slices.Contains(s.Missing, part) }

// memoryRules are the cluster's, or a partition's. Each is 0 where it is not set.
type memoryRules struct{ defaultPerCore, defaultPerNode, mostPerCore, mostPerNode quota.Amount }

func (m *memoryRules) read(key, value string) {
	amount, _ := parseAmount(quota.Memory, value) // UNLIMITED gives 0
	switch key {
	case "DefMemPerCPU":
		m.defaultPerCore = amount
	case "DefMemPerNode":
		m.defaultPerNode = amount
	case "MaxMemPerCPU":
		m.mostPerCore = amount
	case "MaxMemPerNode":
		m.mostPerNode = amount
	}
}

// over takes the cluster's where a partition has none.
func (m memoryRules) over(general memoryRules) memoryRules {
	if m.defaultPerCore+m.defaultPerNode == 0 {
		m.defaultPerCore, m.defaultPerNode = general.defaultPerCore, general.defaultPerNode
	}
	if m.mostPerCore+m.mostPerNode == 0 {
		m.mostPerCore, m.mostPerNode = general.mostPerCore, general.mostPerNode
	}
	return m
}
