package slurm

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota"
)

// Node is one machine.
type Node struct {
	Name          string
	State, Reason string
	Size, Free    quota.Amounts

	features string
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

// Partition is a set of nodes, with its own limits.
type Partition struct {
	Name  string
	State string
	Nodes []*Node

	limits         limits
	memoryRules    memoryRules
	qos            string
	isDefault      bool
	defaultMinutes quota.Amount
	tier           quota.Amount
	mostCores      quota.Amount // on one node; 0 for no limit
	weights        map[quota.Resource]float64
	// These are lists with commas. An empty one lets all in.
	allowAccounts, denyAccounts, allowQOS, denyQOS string
	isRestricted                                   bool // to some groups, or otherwise in a way that cannot be checked
	isExclusive, isOversubscribed                  bool
	lacksNodes                                     bool // some of its nodes were not read
}

func (c *Cluster) readPartitions(text string) error {
	for record := range records(text, "PartitionName") {
		p := &Partition{limits: limits{}}
		for key, value := range fields(record) {
			c.readPartitionField(p, key, value)
		}
		if p.State == "" {
			return cutOff(PartitionsPart, "the partition "+p.Name)
		}
		p.memoryRules = p.memoryRules.over(c.memoryRules)
		c.partitions = append(c.partitions, p)
	}
	return nil
}

func (c *Cluster) readPartitionField(p *Partition, key, value string) {
	if value == "ALL" && key != "Nodes" {
		return
	}
	switch key {
	case "PartitionName":
		p.Name = value
	case "State":
		p.State = value
	case "Nodes":
		c.addNodes(p, value)
	case "QoS":
		p.qos = value
	case "Default":
		p.isDefault = value == "YES"
	case "DefaultTime":
		p.defaultMinutes, _ = ParseMinutes(value)
	case "PriorityTier":
		p.tier, _ = parseAmount("", value)
	case "MaxCPUsPerNode":
		p.mostCores, _ = parseAmount(quota.CPU, value)
	case "TRESBillingWeights":
		p.weights = parseWeights(value)
	case "AllowAccounts":
		p.allowAccounts = value
	case "DenyAccounts":
		p.denyAccounts = value
	case "AllowQos":
		p.allowQOS = value
	case "DenyQos":
		p.denyQOS = value
	case "AllowGroups", "AllocNodes", "RootOnly", "ReqResv", "Hidden":
		p.isRestricted = p.isRestricted || value != "NO"
	case "OverSubscribe":
		p.isExclusive, p.isOversubscribed = value == "EXCLUSIVE", strings.HasPrefix(value, "FORCE") && value != "FORCE:1"
	case string(MaxTime), string(MaxNodes), string(MinNodes):
		if key+"="+value != "MinNodes=0" && !p.limits.read(ruleNamed(key), value, nil) {
			c.unreadable(PartitionsPart, key, value)
		}
	default:
		p.memoryRules.read(key, value)
	}
}

func (c *Cluster) addNodes(p *Partition, expression string) {
	if expression == "ALL" {
		p.Nodes = c.nodes
		return
	}
	for _, name := range hosts(expression) {
		switch n := c.nodeNamed[name]; {
		case n != nil:
			p.Nodes = append(p.Nodes, n)
		case !p.lacksNodes && len(c.nodes) > 0:
			c.Troubles = append(c.Troubles, fmt.Sprintf("%s lacks %.40s, a node of the partition %.40s, and may be cut off", NodesPart, name, p.Name))
			fallthrough
		default:
			p.lacksNodes = true
		}
	}
}

// parseWeights gives the billing for one of each of Slurm's units.
func parseWeights(text string) map[quota.Resource]float64 {
	weights := map[quota.Resource]float64{}
	for item := range strings.SplitSeq(text, ",") {
		name, figure, _ := strings.Cut(item, "=")
		number := strings.TrimRight(figure, "KMGTP")
		weight, _ := strconv.ParseFloat(number, 64)
		if suffix := figure[len(number):]; suffix != "" && resourceOf(name) == quota.Memory {
			weight /= math.Pow(1024, float64(strings.Index("KMGTP", suffix)-1))
		}
		weights[resourceOf(name)] = weight
	}
	return weights
}

func (c *Cluster) partition(name string) *Partition {
	for _, p := range c.partitions {
		if p.Name == name || name == "" && p.isDefault {
			return p
		}
	}
	return nil
}

// reservation keeps whole nodes for some people, or for maintenance.
type reservation struct {
	name          string
	start, end    time.Time
	nodes         []string
	isMaintenance bool
	isOpen        bool // it may let other jobs in, or takes only some cores of its nodes
}

func (c *Cluster) readReservations(text string) {
	for record := range records(text, "ReservationName") {
		var r reservation
		for key, value := range fields(record) {
			switch key {
			case "ReservationName":
				r.name = value
			case "StartTime":
				r.start = c.moment(value)
			case "EndTime":
				r.end = c.moment(value)
			case "Nodes":
				r.nodes = hosts(value)
			case "Flags":
				r.isMaintenance, r.isOpen = hasWord(value, "MAINT"), hasWord(value, "MAGNETIC", "ANY_NODES")
			case "CoreIDs":
				r.isOpen = true
			}
		}
		c.reservations = append(c.reservations, r)
	}
}

type licence struct{ total, free quota.Amount }

func (c *Cluster) readLicences(text string) {
	c.licences = map[string]licence{}
	for record := range records(text, "LicenseName") {
		var name string
		var l licence
		for key, value := range fields(record) {
			switch key {
			case "LicenseName":
				name = value
			case "Total":
				l.total, _ = parseAmount("", value)
			case "Free":
				l.free, _ = parseAmount("", value)
			}
		}
		c.licences[name] = l
	}
}
