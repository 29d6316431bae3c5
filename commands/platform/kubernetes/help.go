package kubernetes

import (
	"fmt"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/kube"
)

var dumpAdvice = fmt.Sprintf("save a cluster with %q", kube.DumpCommand)

// Help implements platform.Platform.
func (Platform) Help() platform.Help {
	return platform.Help{
		Why:     "In Kubernetes, NAME is what you submitted, such as a Job, Deployment or RayJob. If several have that name, write NAMESPACE/NAME.",
		Status:  "In Kubernetes, SCOPE is a namespace, a ClusterQueue or a Toolforge tool.",
		Suggest: "For a Kubernetes job, or a namespace whose job does not exist yet: memory=, cpu=, gpu=, replicas=, queue= and concurrent=.",
		Request: "For a Kubernetes job or namespace: memory=, cpu=, gpu= and concurrent= raise every limit in that job's way; " +
			"total= (of memory), max.memory= (for one job) and a quota's own key, such as pods=, raise or lower that limit; " +
			"like=NAMESPACE copies a first quota; workers= asks for bigger workers; task= names a Toolforge task.",
		Explain: "It reads the errors of Kubernetes and Toolforge.",
		Dump:    dumpAdvice,
	}
}

// Systems implements platform.Explainer.
func (Platform) Systems() []prose.Text {
	return []prose.Text{"Kubernetes", "Kueue", "Volcano", "YuniKorn", "Toolforge"}
}
