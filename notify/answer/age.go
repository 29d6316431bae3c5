package answer

import (
	"time"

	"github.com/quotabot/quotabot/notify/prose"
)

// StaleSince warns that a cluster could not be read again. It is empty if lost, the cause, is.
func StaleSince(lost string, since time.Time) prose.Text {
	return prose.When(lost != "",
		prose.Sayf("Careful: my view of the cluster is stale. I have had no news of it since %s (%s), so this may no longer hold.", prose.Moment(since), lost))
}

// AsOf says when the data was read. It is empty if that is unknown.
func AsOf(t time.Time) prose.Text {
	return prose.When(!t.IsZero(), prose.Shorter(prose.Sayf("As of %s.", prose.Moment(t)), prose.Sayf("The data is as of %s.", prose.Moment(t))))
}
