package kubernetes

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/kube"
)

// The words for the remedies that only a queue has.

func (j jobWords) queueRemedy(r kube.Remedy, outcome prose.Text) prose.Text {
	switch r.Kind {
	case kube.OtherQueue:
		if j.State == kube.Planned {
			return prose.Sayf("Use the queue %s. %s", r.New, outcome)
		}
		relabel := prose.Sayf("`kubectl label %s -n %s %s --overwrite`", object(j.queued()), prose.QuoteName(j.Job.Namespace), prose.Quote("kueue.x-k8s.io/queue-name="+r.New))
		if j.Queue.Admitted || j.queued().Kind != kube.Job {
			relabel = prose.Sayf("submit it again with the label `kueue.x-k8s.io/queue-name: %s`", r.New)
		}
		return prose.Sayf("Move it to the queue %s: %s\n%s", r.New, relabel, outcome)
	case kube.OtherFlavor:
		var lines []prose.Text
		if len(r.Selector) > 0 {
			lines = append(lines, prose.Sayf("`nodeSelector: {%s}`", selectorLine(r.Selector)))
		}
		if len(r.Tolerations) > 0 {
			lines = append(lines, tolerationLine(r.Tolerations))
		}
		return prose.Sayf("If %s workers will do, submit it%s with %s. %s", r.New, prose.When(j.State != kube.Planned, " again"), prose.Listed(lines, "and"), outcome)
	case kube.DropRequest:
		return prose.Sayf("Take `%s` out of its `requests` and `limits`, and submit it again. %s", r.Old, outcome)
	case kube.Reclaim:
		return prose.Sayf("An admin can have the queue take back what it lends, with `preemption: {reclaimWithinCohort: Any}`. That stops a borrower's job.")
	default:
		return "Wait: Kueue starts it by itself." + prose.Detail(" Do not resume it by hand: Kueue would stop it again.")
	}
}

// queued is what has the label of the queue.
func (j jobWords) queued() kube.Ref {
	if j.Run != "" {
		return j.Waiting
	}
	return cmp.Or(j.Maker, j.Owner)
}

func selectorLine(selector map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		pairs = append(pairs, key+": "+strconv.Quote(selector[key]))
	}
	return strings.Join(pairs, ", ")
}
