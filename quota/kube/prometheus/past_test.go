package prometheus

import (
	"testing"

	"github.com/prometheus/common/model"

	"github.com/quotabot/quotabot/quota"
)

func TestADeviceThatNoNodeOfferedWasNotFree(t *testing.T) {
	const gpu = "nvidia.com/gpu"
	stream := func(node, resource model.LabelValue, amount quota.Amount, from int) *model.SampleStream {
		s := &model.SampleStream{Metric: model.Metric{"node": node, "resource": resource}}
		for i := from; i < 100; i++ {
			s.Values = append(s.Values, model.SamplePair{Timestamp: model.Time(1e12 + i*300_000), Value: model.SampleValue(amount)})
		}
		return s
	}
	for _, offeredToday := range [][]quota.Resource{{gpu}, nil} {
		p := newPast(nil, offeredToday)
		p.add(model.Matrix{stream("plain", "memory", 64*quota.GiB, 0), stream("fast", "memory", 16*quota.GiB, 90), stream("fast", "nvidia_com_gpu", 1, 90)},
			model.Matrix{stream("plain", "memory", quota.GiB, 0)}, nil)
		history, demand := quota.History{}.With(p.samples()...), quota.Amounts{quota.Memory: 8 * quota.GiB, gpu: 1, "pods": 1}
		for _, r := range []quota.Resource{quota.Memory, gpu} {
			if fitted := history.Roomiest(r, demand, func(quota.Profile) bool { return true }).Outlook(demand[r]).Fitted; fitted != 10*quota.Percent {
				t.Errorf("by %s, with %v offered today, it fitted %v; want 10%%", r, offeredToday, fitted)
			}
		}
	}
}
