package slurm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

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
	isForOneUser                                   bool // each of its nodes takes the jobs of one user at a time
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
	case "ExclusiveUser":
		p.isForOneUser = value == "YES"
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
