package kubernetes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// The words for GPUs and other devices.

func tolerationLine(tolerations []corev1.Toleration) prose.Text {
	var items []string
	for _, t := range tolerations {
		match := "operator: Exists"
		if t.Operator != corev1.TolerationOpExists {
			match = "value: " + strconv.Quote(t.Value)
		}
		items = append(items, fmt.Sprintf("{key: %s, %s, effect: %s}", t.Key, match, t.Effect))
	}
	return prose.Sayf("`tolerations: [%s]`", strings.Join(items, ", "))
}

// offeredInstead names the devices that the workers have in place of one that none of them has.
func (j jobWords) offeredInstead() prose.Text {
	offers := prose.Each(j.OtherDevices.Resources(), func(r quota.Resource) prose.Text {
		return prose.Sayf("%s (%s free)", r, prose.Number(j.OtherDevices[r]))
	})
	if len(offers) == 0 {
		return ""
	}
	isSlice := slices.ContainsFunc(j.OtherDevices.Resources(), func(r quota.Resource) bool { return strings.Contains(string(r), "/mig-") })
	return prose.Sayf("The workers offer %s instead%s.", prose.Listed(offers, "and"), prose.When(isSlice, ", as their GPUs are split into slices (MIG)"))
}

func (j jobWords) deviceRemedy(r kube.Remedy, outcome prose.Text) prose.Text {
	var change prose.Text
	switch r.Kind {
	case kube.Tolerate:
		isForDevices := !slices.ContainsFunc(r.Tolerations, func(t corev1.Toleration) bool { return !strings.HasSuffix(t.Key, "/gpu") || t.Value != "" })
		change = prose.Sayf("%s to its pod's spec: %s", prose.Either(isForDevices, "Add this", "If those workers are meant for you, add this"), tolerationLine(r.Tolerations))
	case kube.OtherDevice:
		count := j.Trial.Demand[quota.Resource(r.Old)]
		change = prose.Sayf("If that device will do, write `%s: %d` in place of `%s`%s.",
			r.New, count, r.Old, prose.When(len(r.Tolerations) > 0, ", and add "+tolerationLine(r.Tolerations)))
	default:
		change = prose.Sayf("If it can do with fewer devices, make the claim %s again with `count: %d`.", r.Old, r.Count)
	}
	return prose.Joined([]prose.Text{change, outcome, prose.Spare(j.replaceIfMade(nil))}, "\n")
}
