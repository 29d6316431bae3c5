package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

// Uses lists a source's quotas whose use and limit are both known. It fails while the view of the source is stale.
func (d *Desk) Uses(ctx context.Context, s Source) ([]quota.Gauge, error) {
	state, err := d.openCurrent(ctx, s)
	if err != nil {
		return nil, err
	}
	return usesOf(state), nil
}

func gaugesOf(state platform.State) platform.Gauges {
	gauger, lists := state.(platform.Gauger)
	if !lists {
		return platform.Gauges{AsOf: state.SavedAt()}
	}
	return gauger.Gauges()
}

// quotasOf lists the quotas whose limit is known, whether or not their use is.
func quotasOf(state platform.State) []quota.Gauge {
	return slices.DeleteFunc(gaugesOf(state).List, func(g quota.Gauge) bool { return g.IsCap || g.Limit == quota.NoLimit })
}

// usesOf leaves out the quotas whose use is unknown, since that is not zero.
func usesOf(state platform.State) []quota.Gauge {
	return slices.DeleteFunc(quotasOf(state), func(g quota.Gauge) bool { return !g.UseKnown })
}
