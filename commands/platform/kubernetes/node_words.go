package kubernetes

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// The words for the walls that a pod meets after it has got a worker.

func (j jobWords) onNodeHeadline(pod prose.Text) prose.Text {
	b := j.Blockers[0]
	switch {
	case b.Rule == kube.MountFails:
		return prose.Sayf("%s has a worker, but cannot start there: it mounts the %s %s, which does not exist.", pod, b.Detail, b.Name)
	case b.Rule == kube.ClaimInUse:
		return prose.Sayf("%s has a worker, but is waiting for a volume that is still attached to another one.", pod)
	case b.Cause == quota.TooLarge:
		return prose.Sayf("%s runs, but its resize to %s cannot be carried out: its worker %s has only %s in all.",
			pod, prose.SizeOf(b.Resource, b.Asked), b.Name, prose.Size(b.Resource, b.Limit))
	default:
		return prose.Sayf("%s runs, but its resize to %s is waiting: its worker %s has room for only %s.",
			pod, prose.SizeOf(b.Resource, b.Asked), b.Name, prose.Size(b.Resource, b.Limit))
	}
}

func (j jobWords) onNodeRemedies() []prose.Text {
	b := j.Blockers[0]
	switch b.Rule {
	case kube.MountFails:
		kind := prose.Either(b.Detail == "secret", "secret generic", "configmap")
		return []prose.Text{prose.Sayf("Make it, or correct its name in the job: `kubectl create %s %s -n %s --from-file=FILE`\nThe pod then starts by itself.",
			kind, prose.QuoteName(b.Name), prose.QuoteName(j.Job.Namespace))}
	case kube.ClaimInUse:
		return []prose.Text{"Stop the other pod that uses the volume. It attaches to one worker at a time, and takes a few minutes to move."}
	}
	fits := j.LargestNow[b.Resource]
	return []prose.Text{
		prose.When(fits > 0, prose.Sayf("Resize its container %s to at most `%s: %s`, which fits now.", b.Part, b.Resource, b.Resource.Unit().Literal(fits))),
		prose.When(b.Cause == quota.NoRoomNow, "Wait: it keeps its old size until other jobs leave that worker."),
		prose.Sayf("A resize cannot move it. To look for a worker with room: `/suggest %s %s`", prose.QuoteName(j.Job.String()), prose.KeyValue(b.Resource, b.Asked)),
	}
}

// isStuckOnNode reports whether a placed pod's trouble has a known cause.
func (j jobWords) isStuckOnNode() bool { return j.State == kube.Unclear && len(j.Blockers) > 0 }
