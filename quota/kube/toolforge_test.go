package kube_test

import (
	"testing"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func TestANameAloneHalvesNoRequest(t *testing.T) {
	for name, c := range map[string]struct {
		sign func(*kubedump.Dump)
		want quota.Amount
	}{
		"nothing of Toolforge's": {func(*kubedump.Dump) {}, 8 * quota.GiB},
		"its workers": {func(d *kubedump.Dump) {
			d.Node("b", "8", "6Gi").Labels["kubernetes.wmcloud.org/nfs-mounted"] = "true"
		}, 4 * quota.GiB},
		"another tool's pod":  {func(d *kubedump.Dump) { d.PodOf(d.ToolforgeJob("tool-other", "web", "2Gi", "1Gi"), "a") }, 4 * quota.GiB},
		"a job without a pod": {func(d *kubedump.Dump) { d.ToolforgeJob("tool-chain", "refused", "20Gi", "10Gi") }, 4 * quota.GiB},
	} {
		d := kubedump.New(now)
		d.Node("a", "8", "6Gi")
		d.Pod("other", "small", "a", kubedump.Spec("1", "100Mi"))
		d.Quota("tool-chain", "tool-chain", "limits.memory=16Gi")
		d.LimitRange("tool-chain", "memory=12Gi", "memory=512Mi")
		c.sign(d)
		cluster := load(t, d.JSON())
		got, err := cluster.Diagnose(kube.Question{Job: cluster.Find("tool-chain")[0], Planned: true, Sizes: quota.Amounts{quota.Memory: 8 * quota.GiB}})
		if err != nil || got.Trial.Demand[quota.Memory] != c.want {
			t.Errorf("%s: it needs %d free, %v; want %d", name, got.Trial.Demand[quota.Memory], err, c.want)
		}
	}
}
