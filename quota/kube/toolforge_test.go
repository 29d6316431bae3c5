package kube_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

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

func raise(r quota.Resource, from, to quota.Amount) quota.Change {
	return quota.Change{Kind: quota.TotalQuota, Scope: "t", Name: "t", Resource: r, Old: from * quota.GiB, New: to * quota.GiB}
}

func TestToolforgeTiesItsTwoTotalsAndLowersNeither(t *testing.T) {
	for name, c := range map[string]struct {
		hard  string
		asked quota.Change
		want  []quota.Change
	}{
		"requests follow": {"limits.memory=8Gi requests.memory=4Gi", raise("limits.memory", 8, 16),
			[]quota.Change{raise("limits.memory", 8, 16), raise("requests.memory", 4, 8)}},
		"limits follow": {"limits.memory=8Gi requests.memory=4Gi", raise("requests.memory", 4, 12),
			[]quota.Change{raise("limits.memory", 8, 24), raise("requests.memory", 4, 12)}},
		"half of 10 would lower 8": {"limits.memory=8Gi requests.memory=8Gi", raise("limits.memory", 8, 10),
			[]quota.Change{raise("limits.memory", 8, 16)}},
	} {
		d := kubedump.New(now)
		d.Quota("t", "t", c.hard)
		if diff := cmp.Diff(c.want, load(t, d.JSON()).TieToolforge([]quota.Change{c.asked})); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
