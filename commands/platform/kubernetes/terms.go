package kubernetes

import (
	"regexp"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// Terms implements platform.Explainer.
func (Platform) Terms() []answer.Term { return terms }

var terms = []answer.Term{
	{
		Names:    []string{"--mem", "mem flag"},
		Question: regexp.MustCompile(`-mem ?:`),
		Answer: []prose.Text{
			prose.Sayf("On the command line it is `--mem 12Gi`, with a space and no colon."),
			prose.Sayf("The colon belongs only in jobs.yaml, where the line is `mem: 12Gi`. Write the unit as Gi or Mi: a bare G is 7%% less, and GB is refused."),
		},
		Adapt: withOwnSize,
	},
	{
		Names:    []string{"asking for more"},
		Question: regexp.MustCompile(`^how (do|can|to)\b.*\b(request|ask for|get|raise|increase)\b.*\b(more|quota|limit)|^how much\b.*\bcan i\b|^who\b.*\b(approve|review)`),
		Answer: []prose.Text{
			prose.Sayf("First see whether the size is allowed, and would start: `/suggest NAME memory=12Gi`, with the name of your job, tool or namespace."),
			prose.Sayf("If a limit is in the way, ask for it with `/request NAME memory=12Gi` and your reason. The request says who may approve it, and I tell you of each step."),
		},
		Adapt: withOwnSize,
	},
	{
		Names:    []string{"jobs.yaml", "mem"},
		Question: regexp.MustCompile(`^(what|how|where|which)\b.*(jobs\.ya?ml|\b(write|set|put|ask for|request|give)\b.*\b(mem|memory|ram|\d+ ?gi?b?)\b)`),
		Answer: []prose.Text{
			prose.Sayf("In Toolforge's jobs.yaml, write the size under the job's name as `mem: 12Gi`; on the command line it is `--mem 12Gi`."),
			prose.Sayf("Load the file with `toolforge jobs load jobs.yaml`. That sets the most that the job may use, and above 512Mi Toolforge reserves half of it. To see whether a size is allowed and would start: `/suggest TOOL memory=12Gi`"),
		},
		Adapt: withOwnSize,
	},
	{
		Names:    []string{"vanished", "oom", "out of memory", "drain", "drained", "eviction"},
		Question: regexp.MustCompile(`\b(jobs?|it|they|pods?)\b.*\b(vanish|disappear)|\b(nothing|empty)\b.*\b(error|err) (file|log)|\b(error|err) (file|log)\b.*\bempty`),
		Answer: []prose.Text{
			"A job that vanishes with an empty error file was most likely killed for memory, or its worker was drained for maintenance.",
			"Neither gives it time to write anything. Toolforge deletes a finished job after 30 seconds, so afterwards nobody can tell which it was.",
			prose.Sayf("Add `--emails onfailure` to be told how it ended, and `--retry 2` to get past a drain (in jobs.yaml, `emails: onfailure` and `retry: 2`). If it was memory, raise `mem`."),
		},
	},
	{
		Names:    []string{"request", "limit", "request and limit", "requests and limits", "reserved memory"},
		Question: regexp.MustCompile(`\buses? less\b|\b(must|does|do|need)\b.*\b(all|whole|entire|full)\b.*\b(free|available)\b|\b(request|limit)s? (vs\.?|versus|and( a| the)?) (request|limit)`),
		Answer: []prose.Text{
			"What must be free at the start is the job's request, however little it then uses; the limit is only where it gets killed.",
			prose.Sayf("On Toolforge, `mem` is the limit, and above 512Mi the request is half of it: `mem: 12Gi` needs 6 GiB free on one worker, and counts as 12 GiB against your quota. Where request and limit are equal, the same job needs all 12 GiB free."),
			"Memory above the request is not set aside, so a job that uses it can be evicted when its worker runs short.",
		},
		Adapt: withOwnSize,
	},
	{
		Names:    []string{"exit code 137", "137"},
		Question: regexp.MustCompile(`^(what|why)\b.*\b137\b`),
		Answer: []prose.Text{
			"Exit code 137 means that the job was killed from outside, and does not say by what.",
			prose.Sayf("Running out of memory is the usual cause, but only the word OOMKilled proves it; a drain or a deadline ends a job the same way. `/why JOB` tells, while the job is still there."),
		},
	},
	{
		Names:    []string{"worker", "node"},
		Question: regexp.MustCompile(`what happens (if|when) (no|none|there is no|there's no)\b.*\b(found|worker|node|free|available|room)`),
		Answer: []prose.Text{
			whatAWorkerIs,
			prose.Sayf("If none has enough room free, the job waits, with no error and no time limit, and starts by itself when one has. Room on different workers cannot be added up, and more quota makes none. To see how a job stands: `/why JOB`"),
		},
	},
	{
		Names: []string{"quota", "resourcequota"},
		Answer: []prose.Text{
			"A quota is the most that all of your jobs may hold together.",
			prose.Sayf("It is permission, not a reservation: a job within its quota still waits if no worker has room. A separate cap limits each single job. To see yours: `/status NAMESPACE`"),
		},
	},
	{
		Names: []string{"limitrange", "cap", "job cap"},
		Answer: []prose.Text{
			"A LimitRange sets the least and the most that one job may ask for, and the size that it gets by default.",
			"It is apart from the total quota, so a large job often needs both raised.",
		},
	},
	{
		Names: []string{"pod"},
		Answer: []prose.Text{
			"A pod is one running copy of a job: its containers, together on one worker.",
		},
	},
	{
		Names: []string{"namespace"},
		Answer: []prose.Text{
			"A namespace holds one team's or tool's jobs, and has its own quota. On Toolforge it is the tool's name after \"tool-\".",
		},
	},
	{
		Names: []string{"scope"},
		Answer: []prose.Text{
			"A scope is what a limit applies to: a namespace, a worker pool, a cloud project, or an HTCondor group or user.",
		},
	},
	{
		Names: []string{"pending"},
		Answer: []prose.Text{
			prose.Sayf("Pending means that a job has not started yet, mostly because no worker has room for it. To find out: `/why JOB`"),
		},
	},
	{
		Names: []string{"taint", "toleration", "cordon"},
		Answer: []prose.Text{
			"A taint sets a worker aside: only jobs that tolerate it may run there. A cordon closes a worker to all new jobs.",
		},
	},
	{
		Names: []string{"kueue", "clusterqueue", "localqueue", "workload"},
		Answer: []prose.Text{
			whatAQueueIs,
			"A job names a LocalQueue of its namespace, which leads to a ClusterQueue that has the quota. Its place in line is called a Workload.",
		},
	},
	{
		Names: []string{"cohort", "borrowing", "lending"},
		Answer: []prose.Text{
			"The queues of a cohort lend each other the quota that they do not use. A job that runs on borrowed quota may be stopped when its owner wants it back.",
		},
	},
	{
		Names:  []string{"flavor", "flavour", "resourceflavor"},
		Answer: []prose.Text{"A flavor is a kind of worker, such as one model of GPU. A queue has a quota for each, and a job gets all of a resource from one."},
	},
	{
		Names:  []string{"mig", "gpu slice"},
		Answer: []prose.Text{prose.Sayf("MIG splits a GPU into slices. A job asks for those under their own name, such as `nvidia.com/mig-1g.10gb`.")},
	},
}

var ownSize = regexp.MustCompile(`\b(\d+(?:\.\d+)? ?[gm]i?b?)\b`)

// withOwnSize puts the asker's size in place of the example's, since people copy what they are shown.
func withOwnSize(paragraph prose.Text, question string) prose.Text {
	asked, err := quota.Bytes.Parse(ownSize.FindString(question))
	if err != nil {
		return paragraph
	}
	ownSizes := strings.NewReplacer(
		"12Gi", quota.Bytes.Literal(asked),
		"6 GiB", string(prose.Size(quota.Memory, kube.ToolforgeRequest(asked))),
		"12 GiB", string(prose.Size(quota.Memory, asked)),
	)
	return prose.Text(ownSizes.Replace(string(paragraph)))
}
