package platform

import (
	"time"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Gauger is a State that lists every limit and scope, for "status all", the exports of "status", and the metrics.
type Gauger interface {
	Gauges() Gauges
}

// Gauges are a source's limits, with a gauge too for each scope that has none.
type Gauges struct {
	List    []quota.Gauge
	AsOf    time.Time    // zero if it is unknown
	Caveats []prose.Text // what the list lacks; any may be empty
}

// Gauged is a Subject whose status is of other limits than its scope's.
type Gauged interface {
	Concerns(quota.Gauge) bool
}

// Planner is a State that answers "capacity".
type Planner interface {
	// Capacity takes the revisions that are approved, and not live yet. It names only the tenants that the viewer sees.
	Capacity(approved []storage.Revision, v Viewer) answer.Capacity
}
