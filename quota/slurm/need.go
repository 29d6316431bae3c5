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

// needOf takes the smallest nodes that the job could use, as many as it needs, or none.
func (c *Cluster) needOf(r Request, p *Partition, smallest []*Node) need {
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
func (n *need) countWhole(smallest []*Node) {
	whole := quota.Amounts{}
	for _, node := range smallest {
		n.total[quota.CPU] = n.total[quota.CPU].RoundUp(node.threads * quota.Core)
		whole.Add(node.Size)
	}
	for r, size := range whole {
		if n.isExclusive && r != quota.Memory {
			n.total[r] = max(n.total[r], size)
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
	switch {
	case len(counts) == 0 && len(rooms) > 0:
		return withoutKinds(quota.Shortages(cause, n.perNode, rooms))
	case quota.Amount(len(counts)) < n.minNodes:
		return short(Nodes, n.minNodes, quota.Amount(len(counts)))
	case sumOfLargest(counts, n.maxNodes) < n.tasks:
		r := n.scarcest(rooms)
		return short(r, n.tasks.Times(n.perTask[r]), sumOfLargest(counts, n.maxNodes).Times(n.perTask[r]))
	case sumOfLargest(gpus, n.maxNodes) < n.total[GPUs] && !n.isExclusive:
		return short(GPUs, n.total[GPUs], sumOfLargest(gpus, n.maxNodes))
	default:
		return nil
	}
}

// scarcest is the resource that leaves room for the fewest tasks.
func (n need) scarcest(rooms []quota.Amounts) quota.Resource {
	tasksBy := func(r quota.Resource) (count quota.Amount) {
		if n.perTask[r] == 0 {
			return quota.MaxAmount
		}
		for _, room := range rooms {
			count += max(room[r], 0) / n.perTask[r]
		}
		return count
	}
	return slices.MinFunc(n.perTask.Resources(), func(a, b quota.Resource) int { return cmp.Compare(tasksBy(a), tasksBy(b)) })
}

// withoutKinds drops a shortage of GPUs beside one of a type of them, which is the same.
func withoutKinds(shortages []quota.Blocker) []quota.Blocker {
	hasType := slices.ContainsFunc(shortages, func(b quota.Blocker) bool { return strings.HasSuffix(string(b.Resource), " gpus") })
	return slices.DeleteFunc(shortages, func(b quota.Blocker) bool { return hasType && b.Resource == GPUs })
}

func sumOfLargest(amounts []quota.Amount, most quota.Amount) (sum quota.Amount) {
	slices.Sort(amounts)
	for _, amount := range amounts[max(len(amounts)-int(most), 0):] {
		sum = sum.Plus(amount)
	}
	return sum
}

// raisesCores reports whether Slurm has given a request its cores for the memory that it asks for.
func (c *Cluster) raisesCores(r Request) bool {
	first, _, _ := strings.Cut(r.Partition, ",")
	most := cmp.Or(c.partition(first), &Partition{}).memoryRules.mostPerCore
	if most == 0 || r.coresPerNode <= r.askedCores {
		return false
	}
	return r.memoryPerCore > 0 && r.coresPerTask > r.askedCores || r.memoryPerNode.RoundUp(most)/most*quota.Core >= r.coresPerNode
}
