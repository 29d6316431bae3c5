package slurm

import (
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// Node is one machine.
type Node struct {
	Name          string
	State, Reason string
	Size, Free    quota.Amounts

	features string
	tmpDisk  quota.Amount // which jobs may ask for, but do not use up
	owner    User         // who has it to themselves for now
	threads  quota.Amount // of a core, each of which Slurm counts as a CPU
}

// IsClosed reports whether it takes no job until an admin acts. One that is only switched off to save power does.
func (n *Node) IsClosed() bool {
	return hasWord(strings.TrimRight(n.State, "*~#"), "DOWN", "DRAIN", "FAIL", "FUTURE", "NOT_RESPONDING", "INVALID_REG", "UNKNOWN")
}

// Room adds up the nodes that are in service, and counts them under Nodes.
func Room(nodes []*Node) (all, free quota.Amounts) {
	all, free = quota.Amounts{}, quota.Amounts{}
	for _, n := range nodes {
		if !n.IsClosed() {
			all.Add(n.Size)
			all[Nodes]++
			free.Add(n.Free)
		}
	}
	return all, free
}

func (c *Cluster) readNodes(text string) error {
	c.nodeNamed = map[string]*Node{}
	for record := range records(text, "NodeName") {
		n, isWhole := c.readNode(record)
		if !isWhole {
			return cutOff(NodesPart, "the node "+n.Name)
		}
		c.nodes = append(c.nodes, n)
		c.nodeNamed[n.Name] = n
	}
	return nil
}

// readNode never goes by FreeMem, which is the kernel's figure and plays no part in scheduling.
func (c *Cluster) readNode(record string) (n *Node, isWhole bool) {
	n = &Node{Size: quota.Amounts{}, threads: 1}
	taken := quota.Amounts{}
	figure := func(r quota.Resource, key, value string) quota.Amount {
		amount, isRead := parseAmount(r, value)
		if !isRead {
			c.unreadable(NodesPart, key, value)
		}
		return amount
	}
	takeAll := func(amounts quota.Amounts) {
		for r, amount := range amounts {
			if r != quota.Memory { // which is rounded there
				taken[r] = max(taken[r], amount)
			}
		}
	}
	for key, value := range fields(record) {
		switch key {
		case "NodeName":
			n.Name = value
		case "CPUEfctv", "CPUTot": // the first leaves out the cores that are kept for the system
			if n.Size[quota.CPU] == 0 {
				n.Size[quota.CPU] = figure(quota.CPU, key, value)
			}
		case "CPUAlloc":
			taken[quota.CPU] = figure(quota.CPU, key, value)
		case "RealMemory":
			n.Size[quota.Memory] = figure(quota.Memory, key, value)
		case "MemSpecLimit":
			n.Size[quota.Memory] -= figure(quota.Memory, key, value)
		case "AllocMem":
			taken[quota.Memory] = figure(quota.Memory, key, value)
		case "ThreadsPerCore":
			n.threads = max(figure("", key, value), 1)
		case "Gres":
			n.Size.Add(parseGRES(value))
		case "GresUsed":
			takeAll(parseGRES(value))
		case "AllocTRES":
			takeAll(parseTRES(value))
			isWhole = true
		case "TmpDisk":
			n.tmpDisk = figure(quota.Memory, key, value)
		case "Owner":
			name, _ := nameAndNumber(value)
			n.owner = User(name)
		case "AvailableFeatures":
			n.features = value
		case "State":
			n.State = value
		case "Reason":
			n.Reason, _, _ = strings.Cut(value, " [")
		}
	}
	if !c.countsMemory {
		delete(taken, quota.Memory)
	}
	n.Free = n.Size.Minus(taken)
	for r := range n.Free {
		if strings.HasSuffix(string(r), " gpus") { // Slurm counts a type only where a site asks it to
			n.Free[r] = min(n.Free[r], n.Free[GPUs])
		}
	}
	return n, isWhole
}
