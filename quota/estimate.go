package quota

import (
	"cmp"
	"slices"
)

// Workload is machines that run at the same time, by what they take of each quota.
type Workload struct {
	Name string
	Use  Amounts
}

// Need is what a planned cluster needs of one quota.
type Need struct {
	Limit    CloudLimit // its Metric and Region are always set
	Known    bool       // whether Limit.Value is
	Base     Amount
	Workload Amount
	Largest  string // the workload that takes that much
}

// Needed is for the base and the largest workload.
func (n Need) Needed() Amount { return n.Base.Plus(n.Workload) }

// Short is what the limit lacks for everything, and ShortForBase for the base alone. Both are 0 if it is unknown.
func (n Need) Short() Amount { return n.lack(n.Needed()) }

// ShortForBase must be granted before the cluster can exist at all.
func (n Need) ShortForBase() Amount { return n.lack(n.Base) }

func (n Need) lack(needed Amount) Amount {
	if !n.Known || needed == 0 {
		return 0
	}
	return max(needed.Plus(n.Limit.Taken())-n.Limit.Value, 0)
}

// Estimate adds to the base, for each metric by itself, the most that one workload takes. The quotas that are short
// come first.
func Estimate(base Amounts, workloads []Workload, limit func(Resource) (CloudLimit, bool)) []Need {
	metrics := Amounts{}
	metrics.Add(base)
	for _, w := range workloads {
		metrics.Add(w.Use)
	}
	var needs []Need
	for _, metric := range metrics.Resources() {
		n := Need{Base: base[metric]}
		n.Limit, n.Known = limit(metric)
		n.Limit.Metric = metric
		for _, w := range workloads {
			use := w.Use[metric]
			winsTie := use == n.Workload && use > 0 && w.Name < n.Largest
			if use > n.Workload || winsTie {
				n.Workload = use
				n.Largest = w.Name
			}
		}
		needs = append(needs, n)
	}
	slices.SortStableFunc(needs, func(a, b Need) int { return cmp.Compare(min(b.Short(), 1), min(a.Short(), 1)) })
	return needs
}
