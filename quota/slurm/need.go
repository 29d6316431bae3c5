package slurm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// need is what Slurm makes of a request in one partition, which may be more than was asked for.
type need struct {
	total              quota.Amounts // what counts against limits
	perNode, perTask   quota.Amounts // the least that each of its nodes must have, and what each task takes there
	tasks              quota.Amount
	tasksPerNode       quota.Amount // 0 for any number
	minNodes, maxNodes quota.Amount
	minutes            quota.Amount
	isExclusive        bool
	// coresForMemory says that its memory has raised its cores.
	coresForMemory bool
}

// needOf takes the smallest node that the job could use, or nil.
func (c *Cluster) needOf(r Request, p *Partition, smallest *Node) need {
	n := need{minNodes: max(r.minNodes, 1), tasksPerNode: r.tasksPerNode, isExclusive: r.Exclusive || p.isExclusive}
	n.minutes = cmp.Or(r.leastMinutes, r.Minutes, p.limits[Key{MaxTime, Minutes}], quota.NoLimit)
	perTask := max(r.coresPerTask, quota.Core)
	n.tasks = max(cmp.Or(r.taskCount, r.cores/perTask), n.minNodes)
	n.maxNodes = max(min(cmp.Or(r.maxNodes, n.tasks), n.tasks), n.minNodes)
	onNode := max(r.coresPerNode, perTask)
	perCore := r.memoryPerCore
	if most := p.memoryRules.mostPerCore; most > 0 {
		onNode = max(onNode, (r.memoryPerNode.RoundUp(most) / most).Times(quota.Core))
		if factor := perCore.RoundUp(most) / most; factor > 1 {
			perTask, perCore = perTask.Times(factor), perCore/factor
		}
	}
	cores := max(r.cores, n.tasks.Times(perTask), onNode.Times(n.minNodes))
	asksMuch := r.memoryPerNode > 0 || perCore.Times(cores/r.wholeCores()) > p.memoryRules.mostPerCore
	n.coresForMemory = p.memoryRules.mostPerCore > 0 && asksMuch && cores > r.askedCores && r.askedCores > 0

	n.perTask = parseGRES(r.gresPerTask)
	n.perNode = parseGRES(r.gresPerNode)
	n.total = parseGRES(r.gresPerJob)
	n.total.Add(n.perNode.Times(n.minNodes))
	n.total.Add(n.perTask.Times(n.tasks))
	n.perNode.Add(n.perTask)
	n.perTask[quota.CPU], n.perTask[quota.Memory] = perTask, perCore.Times(perTask/quota.Core)
	n.perNode[quota.CPU], n.perNode[quota.Memory] = onNode, max(r.memoryPerNode, perCore.Times(onNode/quota.Core))
	n.total[quota.CPU] = cores
	n.total[quota.Memory] = cmp.Or(r.memoryPerNode.Times(n.minNodes), perCore.Times(cores/quota.Core), r.memory)
	if n.maxNodes == 1 {
		n.perNode = maps.Clone(n.total)
	}
	if r.wantsAllMemory {
		delete(n.perNode, quota.Memory)
	}
	n.countWhole(smallest)
	for name, count := range licencesOf(r) {
		n.total[quota.Resource("license/"+name)] = count
	}
	n.total[Nodes] = n.minNodes
	n.total[Billing] = c.billing(n.total, p)
	return n
}

func (r Request) wholeCores() quota.Amount { return max(r.askedCores, quota.Core) }

// countWhole adds what a job gets without asking: the other threads of its cores, or all of its nodes.
func (n *need) countWhole(smallest *Node) {
	if smallest == nil {
		return
	}
	n.total[quota.CPU] = n.total[quota.CPU].RoundUp(smallest.threads * quota.Core)
	for r, size := range smallest.Size {
		if n.isExclusive && r != quota.Memory {
			n.total[r] = max(n.total[r], size.Times(n.minNodes))
		}
	}
}

func (c *Cluster) billing(total quota.Amounts, p *Partition) quota.Amount {
	if len(p.weights) == 0 {
		return total[quota.CPU] / quota.Core
	}
	var sum, largest float64
	for _, r := range total.Resources() {
		part := p.weights[r] * float64(total[r]/unitOf(r))
		if c.billsLargest && !strings.HasPrefix(string(r), "license/") {
			largest = max(largest, part)
		} else {
			sum += part
		}
	}
	return quota.Amount(min(sum+largest, float64(quota.MaxAmount)))
}

// licencesOf is empty for a request that any of several licences would meet.
func licencesOf(r Request) map[string]quota.Amount {
	if r.licences == "" || strings.Contains(r.licences, "|") {
		return nil
	}
	counts := map[string]quota.Amount{}
	for item := range strings.FieldsFuncSeq(r.licences, func(c rune) bool { return c == ',' || c == ';' }) {
		name, figure, _ := strings.Cut(strings.ReplaceAll(item, "*", ":"), ":")
		count, _ := parseAmount("", cmp.Or(figure, "1"))
		counts[name] += count
	}
	return counts
}

// tasksOn is how many of its tasks have room on one node.
func (n need) tasksOn(room quota.Amounts) quota.Amount {
	if !room.Covers(n.perNode) {
		return 0
	}
	count := cmp.Or(n.tasksPerNode, n.tasks)
	for r, each := range n.perTask {
		if each > 0 && n.maxNodes > 1 {
			count = min(count, room[r]/each)
		}
	}
	return count
}

// shortage says what some rooms lack for it. It is empty if it fits.
func (n need) shortage(cause quota.Cause, rooms []quota.Amounts) []quota.Blocker {
	var counts, gpus []quota.Amount
	for _, room := range rooms {
		if count := n.tasksOn(room); count > 0 && n.maxNodes == 1 {
			return nil
		} else if count > 0 {
			counts, gpus = append(counts, count), append(gpus, room[GPUs])
		}
	}
	short := func(r quota.Resource, asked, has quota.Amount) []quota.Blocker {
		return []quota.Blocker{{Check: quota.Check{Cause: cause, Rule: OverNodes, Resource: r, Asked: asked, Limit: has}, Lasting: cause == quota.TooLarge}}
	}
	switch perTask := n.perTask[quota.CPU]; {
	case len(counts) == 0 && len(rooms) > 0:
		return quota.Shortages(cause, n.perNode, rooms)
	case quota.Amount(len(counts)) < n.minNodes:
		return short(Nodes, n.minNodes, quota.Amount(len(counts)))
	case sumOfLargest(counts, n.maxNodes) < n.tasks:
		return short(quota.CPU, n.tasks.Times(perTask), sumOfLargest(counts, n.maxNodes).Times(perTask))
	case sumOfLargest(gpus, n.maxNodes) < n.total[GPUs] && !n.isExclusive:
		return short(GPUs, n.total[GPUs], sumOfLargest(gpus, n.maxNodes))
	default:
		return nil
	}
}

func sumOfLargest(amounts []quota.Amount, most quota.Amount) (sum quota.Amount) {
	slices.Sort(amounts)
	for _, amount := range amounts[max(len(amounts)-int(most), 0):] {
		sum = sum.Plus(amount)
	}
	return sum
}
