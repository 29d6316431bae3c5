package cloud

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
)

// Terms implements platform.Explainer.
func (Platform) Terms() []answer.Term { return terms }

var terms = []answer.Term{
	{
		Names: []string{"pool", "worker pool"},
		Answer: []prose.Text{
			"A pool is a group of like cloud machines that grows and shrinks with its queue of tasks.",
			"The pools of one project share its cloud quotas, so one can starve another.",
		},
	},
	{
		Names: []string{"maxcapacity"},
		Answer: []prose.Text{
			"maxCapacity is the most tasks that a pool may run at once, over all its regions.",
			"The pool never looks at cloud quotas, so with a cap above its ceiling it keeps asking for machines that are refused. A lower cap stops no busy machine.",
		},
	},
	{
		Names: []string{"ceiling"},
		Answer: []prose.Text{
			"A pool's ceiling is the most that it could run with the whole cloud quota to itself.",
			"In each region, divide the limit by what one machine takes and round down; then add up the regions. The suggested cap also leaves a reserve for the other pools.",
		},
	},
	{
		Names: []string{"spot", "preemptible"},
		Answer: []prose.Text{
			"A spot or preemptible machine is a cheap one that the provider may take back at any time.",
			"On Google it draws on the PREEMPTIBLE_ quotas instead of the standard ones, where those have been granted.",
		},
	},
	{
		Names: []string{"stock-out", "stockout"},
		Answer: []prose.Text{
			"A stock-out is the provider having no machine of a kind left in a zone. It has nothing to do with your quota: wait, or use another zone or type.",
		},
	},
}
