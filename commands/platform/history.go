package platform

import (
	"context"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Lowerer is a State whose scopes have limits that a request can lower. Their use is kept as history, for "idle".
type Lowerer interface {
	// LimitUses lists the limits whose use is known, each scope's together, and says when that was read. The time is
	// zero if it is unknown. A use that could not be read is left out, and never given as zero.
	LimitUses() ([]quota.LimitUse, time.Time)
	// Lowering takes all of one scope's limits. It keeps the idle ones that a request can lower, with the values that
	// they would then have, and gives that request's settings.
	Lowering([]quota.Idleness) ([]quota.Idleness, Settings)
}

// Sampler is a State whose free room or load is kept as history.
type Sampler interface {
	// HistorySample is false if there is nothing to keep.
	HistorySample() (quota.Sample, bool)
}

// Backfiller is a Reader that can tell what room there was while the bot did not run.
type Backfiller interface {
	// Past is nil if none can be had.
	Past(context.Context) (*Past, error)
}

// Past gives samples of earlier times.
type Past struct {
	Machines int // how many values a sample has for each resource
	Samples  func(ctx context.Context, from, to time.Time, step time.Duration) ([]quota.Sample, error)
}

// Recorder is a Reader that sees jobs end, and keeps how they did.
type Recorder interface {
	// Record stores the endings that are new. After a failure, the next call tries again.
	Record(ctx context.Context, source storage.SourceName, store *storage.Store) error
}
