package htcondor

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
)

// Help implements platform.Platform.
func (Platform) Help() platform.Help {
	return platform.Help{
		Why:     "In HTCondor, NAME is a job (12.0), cluster, user or group.",
		Status:  "In HTCondor, SCOPE is a group or a user.",
		Suggest: "For HTCondor: the settings that would help, or with memory=, cpu=, disk= or gpu= whether the job would start.",
		Request: `For HTCondor: fix= as "why" offers it, cores= for a group's quota, or limit= for a concurrency limit; a lower value lowers.`,
		Explain: "It reads HTCondor's errors, and the output of condor_userprio and condor_q -better-analyze.",
		Dump:    `save an HTCondor pool with "quotabot snapshot FOLDER --htcondor"`,
	}
}

// Systems implements platform.Explainer.
func (Platform) Systems() []prose.Text { return []prose.Text{"HTCondor"} }
