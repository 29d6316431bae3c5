package htcondor

import (
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
)

// Terms implements platform.Explainer.
func (Platform) Terms() []answer.Term { return terms }

var terms = []answer.Term{
	{
		Names: []string{"priority", "user priority"},
		Answer: []prose.Text{
			"In HTCondor, priority decides whose waiting jobs are served first.",
			whatPriorityIs + " " + howGroupsQueue,
		},
	},
	{
		Names: []string{"slot", "claim"},
		Answer: []prose.Text{
			"In HTCondor, a slot is the part of a machine that one job runs in, and a claim is one user's hold on it.",
			"The holder may start job after job in it for a while, without queueing again.",
		},
	},
	{
		Names: []string{"fragmentation"},
		Answer: []prose.Text{
			"Fragmentation is free room in pieces that are each too small for a job.",
			"Small jobs take each piece as it comes free, so a large job waits until a machine is drained: kept from taking new jobs for a while.",
		},
	},
	{
		Names: []string{"preemption"},
		Answer: []prose.Text{
			"Preemption is stopping a running job to give its room to another. The stopped job goes back to the queue, and loses its work so far.",
		},
	},
}
