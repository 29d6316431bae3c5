package commands

import (
	"context"

	"github.com/quotabot/quotabot/commands/platform"
)

// Uses lists a source's quotas whose use and limit are both known. It fails while the view of the source is stale.
func (d *Desk) Uses(ctx context.Context, s Source) ([]platform.Use, error) {
	state, err := d.openCurrent(ctx, s)
	if err != nil {
		return nil, err
	}
	return usesOf(state), nil
}

func usesOf(state platform.State) []platform.Use {
	meter, measures := state.(platform.Meter)
	if !measures {
		return nil
	}
	return meter.Uses()
}
