package kubernetes

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

var _ platform.Measured = job{}

// Totals implements platform.Measured. Where a quota has both sides of a resource, a sentence moves both.
func (j job) Totals() []platform.Total {
	totals := []platform.Total{{Resource: quota.Memory}, {Resource: quota.CPU}, {Resource: j.cluster.gpu()}, {Resource: "pods"}}
	lines := j.cluster.NamespaceStatus(j.ref.Namespace).Quotas
	for i := range totals {
		t := &totals[i]
		for _, line := range lines {
			key := string(canonical(line.Resource))
			if line.Resource.Base() == t.Resource && !slices.Contains(t.Keys, key) {
				t.Keys = append(t.Keys, key)
				t.Now = max(t.Now, line.Limit)
			}
		}
		switch {
		case t.Resource == quota.Memory:
			t.Keys = []string{totalKey}
		case len(t.Keys) > 0:
		case t.Resource == "pods":
			t.Keys = []string{"pods"}
		default:
			t.Keys = []string{"requests." + string(t.Resource)}
		}
	}
	return totals
}

// Size implements platform.Measured.
func (j job) Size() quota.Amounts {
	size := quota.Amounts{}
	d, err := j.diagnose(nil, false)
	if err != nil || j.ref.Kind == kube.Namespace {
		return size
	}
	for r, setting := range d.Settings {
		size[r] = setting.Size
	}
	return size
}
