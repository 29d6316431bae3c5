package kube_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
)

// The messages follow the autoscalers' source and public reports, with made-up names.
const (
	triggered  = "TriggeredScaleUp pod triggered scale-up: [{https://example.invalid/instanceGroups/big 0->1 (max: 4)}]"
	backingOff = "NotTriggerScaleUp pod didn't trigger scale-up: 1 in backoff after failed scale-up, 1 Insufficient memory"
	atMaximum  = "NotTriggerScaleUp pod didn't trigger scale-up: 1 max node group size reached"
	nominated  = "Nominated Pod should schedule on: nodeclaim/general-x7k2p"
	unplanned  = "FailedScheduling Failed to schedule pod, "
)

func groupStatus(d *kubedump.Dump, at time.Time, registered, most int, scaleUp string) *corev1.ConfigMap {
	return kubedump.Add(d, "v1", "ConfigMap", &corev1.ConfigMap{ObjectMeta: d.Meta("kube-system", "cluster-autoscaler-status"), Data: map[string]string{"status": fmt.Sprintf(`time: %s
autoscalerStatus: Running
nodeGroups:
- name: https://example.invalid/instanceGroups/big
  health: {status: Healthy, nodeCounts: {registered: {total: %d}}, cloudProviderTarget: %[2]d, minSize: 0, maxSize: %d}
  scaleUp: %s
`, at, registered, most, scaleUp)}})
}

func TestAutoscalers(t *testing.T) {
	group := func(registered, most int, scaleUp string) func(*kubedump.Dump) {
		return func(d *kubedump.Dump) { groupStatus(d, now, registered, most, scaleUp) }
	}
	pool := func(spec, used string) func(*kubedump.Dump) {
		return func(d *kubedump.Dump) {
			d.YAML("apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: general}\nspec: " + spec + "\nstatus: {resources: {cpu: " + used + "}}")
		}
	}
	claimFails := func(message string) func(*kubedump.Dump) {
		return func(d *kubedump.Dump) {
			d.Event(&metav1.ObjectMeta{Namespace: "default", Name: "general-x7k2p"}, "NodeClaim", "InsufficientCapacityError", "NodeClaim general-x7k2p event: creating instance, insufficient capacity, "+message)
		}
	}
	const idle, tooLarge, noRoom = "{status: NoActivity}", "20Gi", "8Gi"
	for name, c := range map[string]struct {
		memory string
		events []string
		setUp  func(*kubedump.Dump)
		want   string
	}{
		"none":                          {tooLarge, nil, nil, "blocked"},
		"a node on its way":             {tooLarge, []string{triggered}, nil, "waiting coming big"},
		"a pool at zero, not yet woken": {tooLarge, nil, group(0, 4, idle), "waiting may-grow big"},
		"only more of the same":         {tooLarge, nil, group(2, 4, idle), "blocked cannot-serve"},
		"more of the same will do":      {noRoom, nil, group(2, 4, idle), "waiting may-grow big"},
		"an autoscaler that has died":   {tooLarge, nil, func(d *kubedump.Dump) { groupStatus(d, now.Add(-time.Hour), 0, 4, idle) }, "blocked"},
		"at its maximum":                {noRoom, []string{atMaximum}, group(2, 2, idle), "waiting at-maximum big"},
		"at its maximum, and too small": {tooLarge, []string{atMaximum}, group(2, 2, idle), "blocked cannot-serve"},
		"the cluster at its maximum":    {tooLarge, []string{"NotTriggerScaleUp pod didn't trigger scale-up: 2 max cluster cpu, memory limit reached"}, nil, "waiting at-maximum"},
		"no pool suits it":              {tooLarge, []string{"NotTriggerScaleUp pod didn't trigger scale-up: 2 Insufficient memory"}, group(0, 4, idle), "blocked cannot-serve"},
		"a quota, by the pod's events":  {tooLarge, []string{triggered, "FailedScaleUp Node scale up in zones us-central1-c associated with this pod failed: GCE quota exceeded.", backingOff}, nil, "waiting cloud-quota big"},
		"a stock-out":                   {tooLarge, []string{triggered, "FailedScaleUp Node scale up in zones us-central1-c associated with this pod failed: GCE out of resources."}, nil, "waiting stock-out big"},
		"a quota, by the status": {
			tooLarge, []string{backingOff}, group(0, 4, `{status: Backoff, backoffInfo: {errorCode: QUOTA_EXCEEDED, errorMessage: "Quota 'CPUS' exceeded. Limit: 57.0 in region us-central1."}}`),
			"waiting cloud-quota big CPUS",
		},
		"a failure that gives no reason": {tooLarge, []string{backingOff}, nil, "waiting failing"},
		"another try after a failure":    {tooLarge, []string{backingOff, triggered}, nil, "waiting coming big"},
		"a stock-out, by the group's event": {tooLarge, []string{triggered}, func(d *kubedump.Dump) {
			d.Event(groupStatus(d, now, 0, 4, idle), "ConfigMap", "ScaleUpFailed", "Failed adding 1 nodes to group https://example.invalid/instanceGroups/big due to OutOfResource.RESOURCE_POOL_EXHAUSTED")
		}, "waiting stock-out big"},
		"the status as text": {tooLarge, nil, func(d *kubedump.Dump) {
			groupStatus(d, now, 0, 0, idle).Data["status"] = "Cluster-autoscaler status at 2026-03-02 08:59:50.5467 +0000 UTC:\nCluster-wide:\n  Health:      Healthy (ready=2 registered=2)\n\nNodeGroups:\n" +
				"  Name:        big\n  Health:      Healthy (ready=0 unready=0 notStarted=0 registered=0 longUnregistered=0 cloudProviderTarget=0 (minSize=0, maxSize=4))\n" +
				"               LastProbeTime:      2026-03-02 08:59:50 +0000 UTC\n  ScaleUp:     NoActivity (ready=0 cloudProviderTarget=0)\n"
		}, "waiting may-grow big"},

		"karpenter has a claim":     {tooLarge, []string{nominated}, nil, "waiting coming general"},
		"karpenter meets a quota":   {tooLarge, []string{nominated}, claimFails("with fleet error(s), VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows"), "waiting cloud-quota general"},
		"karpenter has a stock-out": {tooLarge, []string{nominated, unplanned + "no instance type has the required offering"}, claimFails("all requested instance types were unavailable during launch"), "waiting stock-out general"},
		"karpenter's claim says why": {tooLarge, []string{nominated}, func(d *kubedump.Dump) {
			d.YAML("apiVersion: karpenter.sh/v1\nkind: NodeClaim\nmetadata: {name: general-x7k2p}\nstatus: {conditions: [{type: Launched, status: Unknown, reason: MaxSpotInstanceCountExceeded, message: refused}]}")
		}, "waiting cloud-quota general"},
		"karpenter at its limit":        {tooLarge, []string{unplanned + `all available instance types exceed limits for nodepool: "general"`}, nil, "waiting at-maximum general"},
		"the same, in newer words":      {tooLarge, []string{unplanned + "all available instance types exceed limits for nodepool (NodePool=general)"}, nil, "waiting at-maximum general"},
		"karpenter has no such type":    {tooLarge, []string{unplanned + `incompatible with nodepool "general", no instance type has enough resources`}, pool("{}", "0"), "blocked cannot-serve"},
		"karpenter has yet to look":     {tooLarge, nil, pool("{limits: {cpu: 100}}", "16"), "waiting may-grow general"},
		"karpenter's pool is full":      {tooLarge, nil, pool("{limits: {cpu: 16}}", "16"), "waiting at-maximum general"},
		"karpenter's pool is set aside": {tooLarge, nil, pool("{template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}", "0"), "blocked"},
		"the scheduler's own event":     {tooLarge, []string{"FailedScheduling 0/2 nodes are available: 2 Insufficient memory."}, nil, "blocked"},
	} {
		d := small()
		pod := d.PodOf(d.Job("own", "job", kubedump.Spec("1", c.memory)), "")
		for i, text := range c.events {
			reason, message, _ := strings.Cut(text, " ")
			e := d.Event(pod, "Pod", reason, message)
			e.Name, e.CreationTimestamp = fmt.Sprint("event-", 9-i), metav1.NewTime(now.Add(time.Duration(i-len(c.events))*time.Second))
		}
		if c.setUp != nil {
			c.setUp(d)
		}
		got := diagnose(t, d.JSON(), "job")
		if text := strings.Join(strings.Fields(fmt.Sprintln(got.Verdict, got.Scaling.State, got.Scaling.Pool, got.Scaling.Cloud.Resource)), " "); text != c.want {
			t.Errorf("%s: got %q; want %q", name, text, c.want)
		}
	}
}
