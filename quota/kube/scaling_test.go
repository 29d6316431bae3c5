package kube_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota/kube"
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
	claimSays := func(reason, message string) func(*kubedump.Dump) {
		return func(d *kubedump.Dump) {
			d.YAML("apiVersion: karpenter.sh/v1\nkind: NodeClaim\nmetadata: {name: general-x7k2p}\n" +
				"status: {conditions: [{type: Launched, status: Unknown, reason: " + reason + ", message: '" + message + "'}]}")
		}
	}
	groupFails := func(namespace, code, scaleUp string) func(*kubedump.Dump) {
		return func(d *kubedump.Dump) {
			status := groupStatus(d, now, 0, 4, scaleUp)
			status.Namespace = namespace
			d.Event(status, "ConfigMap", "ScaleUpFailed", "Failed adding 1 nodes to group https://example.invalid/instanceGroups/big due to OutOfResource."+code)
		}
	}
	statusAt := func(namespace, name string) func(*kubedump.Dump) {
		return func(d *kubedump.Dump) {
			status := groupStatus(d, now, 0, 4, "{status: NoActivity}")
			status.Namespace, status.Name = namespace, name
		}
	}
	const (
		atLimit = unplanned + "all available instance types exceed limits for nodepool (NodePool=general)"
		noneFit = unplanned + "no instance type which had enough resources and the required offering met the scheduling requirements"
		tainted = "{template: {spec: {taints: [{key: gpu, effect: NoSchedule}]}}}"
	)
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

		"the cluster's maximum from 1.35": {tooLarge, []string{`NotTriggerScaleUp pod didn't trigger scale-up: 1 exceeded quota: "cluster-wide", resources: cpu, memory`}, nil, "waiting at-maximum"},
		"out of resources on AWS":         {tooLarge, []string{triggered}, groupFails("kube-system", "placeholder-cannot-be-fulfilled", idle), "waiting failing big"},
		"out of resources on Azure":       {tooLarge, []string{triggered}, groupFails("kube-system", "provisioning-state-failed", idle), "waiting failing big"},
		"out of resources, and the status says why": {
			tooLarge, []string{triggered}, groupFails("kube-system", "placeholder-cannot-be-fulfilled", "{status: Backoff, backoffInfo: {errorMessage: VcpuLimitExceeded}}"),
			"waiting cloud-quota big",
		},
		"a status in its own namespace": {tooLarge, nil, statusAt("autoscaling", "cluster-autoscaler-status"), "waiting may-grow big"},
		"a status of another name":      {tooLarge, nil, statusAt("autoscaling", "scaler"), "waiting may-grow big"},
		"an event in its own namespace": {tooLarge, []string{triggered}, groupFails("autoscaling", "QUOTA_EXCEEDED", idle), "waiting cloud-quota big"},
		"a tenant's copy of the status": {tooLarge, nil, func(d *kubedump.Dump) {
			group(2, 4, idle)(d)
			statusAt("other", "cluster-autoscaler-status")(d)
		}, "blocked cannot-serve"},

		"no type that fits meets the requirements": {tooLarge, []string{noneFit}, nil, "blocked cannot-serve"},
		"the same words after a stock-out":         {tooLarge, []string{nominated, noneFit}, claimFails("UnfulfillableCapacity"), "waiting stock-out general"},
		"no type meets the requirements":           {tooLarge, []string{unplanned + "no instance type met the scheduling requirements or had a required offering"}, nil, "blocked cannot-serve"},
		"no type is offered":                       {tooLarge, []string{unplanned + "no instance type had enough resources or had a required offering"}, nil, "waiting failing"},
		"one of two pools is not offered":          {tooLarge, []string{noneFit + "; no instance type has the required offering"}, nil, "waiting failing"},
		"the limit of a pool that repels it":       {tooLarge, []string{atLimit + "; no instance type has enough resources"}, pool(tainted, "0"), "blocked cannot-serve"},
		"the limit of the second pool":             {tooLarge, []string{atLimit + "; node limits have been exhausted for nodepool (NodePool=spare)"}, pool(tainted, "0"), "waiting at-maximum spare"},
		"a full subnet":                            {tooLarge, []string{nominated}, claimFails("with fleet error(s), InsufficientFreeAddressesInSubnet: none is free"), "waiting failing general"},
		"a type that the zone lacks":               {tooLarge, []string{nominated}, claimFails("with fleet error(s), Unsupported: not in this zone"), "waiting failing general"},
		"types that failed before, for any cause":  {tooLarge, []string{nominated}, claimFails("all requested instance types were unavailable during launch"), "waiting failing general"},
		"too many fleets":                          {tooLarge, []string{nominated}, claimFails("with fleet error(s), MaxFleetCountExceeded: refused"), "waiting cloud-quota general"},
		"Azure's regional quota":                   {tooLarge, []string{nominated}, claimFails("regional on-demand vCPU quota limit for subscription has been reached."), "waiting cloud-quota general"},
		"a claim over the vCPU quota":              {tooLarge, []string{nominated}, claimSays("VCPULimitExceeded", "refused"), "waiting cloud-quota general"},
		"a claim over the spot quota":              {tooLarge, []string{nominated}, claimSays("SpotQuotaExceeded", "refused"), "waiting cloud-quota general"},
		"a claim over Azure's quota":               {tooLarge, []string{nominated}, claimSays("SubscriptionQuotaReached", "refused"), "waiting cloud-quota general"},
		"a claim that Azure cannot place":          {tooLarge, []string{nominated}, claimSays("ZonalAllocationFailure", "refused"), "waiting stock-out general"},

		"karpenter has a claim":     {tooLarge, []string{nominated}, nil, "waiting coming general"},
		"karpenter meets a quota":   {tooLarge, []string{nominated}, claimFails("with fleet error(s), VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows"), "waiting cloud-quota general"},
		"karpenter has a stock-out": {tooLarge, []string{nominated, unplanned + "no instance type has the required offering"}, claimFails("with fleet error(s), InsufficientInstanceCapacity: none is left"), "waiting stock-out general"},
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

func TestAPoolsLimitCountsOnlyIfThePodsAffinityAllowsThePool(t *testing.T) {
	for rule, want := range map[string]kube.ScalingState{
		"team In ml": kube.AtMaximum, "team In web": kube.CannotServe, "team NotIn ml": kube.CannotServe, "team NotIn web": kube.AtMaximum,
		"team Exists": kube.AtMaximum, "team DoesNotExist": kube.CannotServe, "disk Exists": kube.CannotServe, "disk NotIn ssd": kube.AtMaximum,
		"kubernetes.io/arch In arm64": kube.CannotServe, "topology.kubernetes.io/zone In a": kube.AtMaximum, "karpenter.sh/nodepool NotIn gpu": kube.CannotServe,
	} {
		d := small()
		d.YAML("apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: gpu}\n" +
			"spec: {template: {metadata: {labels: {team: ml}}, spec: {requirements: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}}}")
		words := strings.Fields(rule)
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: words[0], Operator: corev1.NodeSelectorOperator(words[1]), Values: words[2:]}}}
		spec := kubedump.Spec("1", "20Gi")
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
		}}
		d.Event(d.PodOf(d.Job("own", "job", spec), ""), "Pod", "FailedScheduling", "Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=gpu)")
		if got := diagnose(t, d.JSON(), "job").Scaling.State; got != want {
			t.Errorf("%s: got %s; want %s", rule, got, want)
		}
	}
}

func TestTheSnapshotOfANamespaceKeepsTheAutoscalerAndHidesItsNamespace(t *testing.T) {
	d := small()
	d.Pod("other-tenant", "scaler", "", kubedump.Spec("1", "1Gi"))
	d.Event(d.PodOf(d.Job("own", "job", kubedump.Spec("1", "20Gi")), ""), "Pod", "TriggeredScaleUp", strings.TrimPrefix(triggered, "TriggeredScaleUp "))
	status := groupStatus(d, now, 0, 4, "{status: NoActivity}")
	status.Namespace = "other-tenant"
	d.Event(status, "ConfigMap", "ScaleUpFailed", "Failed adding 1 nodes to group https://example.invalid/instanceGroups/big due to OutOfResource.QUOTA_EXCEEDED")
	var saved bytes.Buffer
	if err := load(t, d.JSON()).WriteNamespace(&saved, "own"); err != nil {
		t.Fatal(err)
	}
	if got := diagnose(t, saved.Bytes(), "job").Scaling.State; got != kube.CloudQuota || strings.Contains(saved.String(), "other-tenant") {
		t.Errorf("got %s from:\n%s", got, &saved)
	}
}
