package answer

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// Fate is how a job stands.
type Fate struct {
	Verdict quota.Verdict
	Words   prose.Text
}
