package cloud

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// A provider raises a quota without a word, so a limit that an error once stated holds only until the counters refute it.

// goesOn reports whether errors still state a limit. Those of one region can keep an incident open long after those of
// another have stopped.
func goesOn(s storage.StatedLimit) bool {
	return s.Open && s.LastErrorAt.Sub(s.StatedAt) <= recentErrors
}

func samePlace(a, b quota.CloudLimit) bool {
	return a.Project == b.Project && a.Region == b.Region && a.Metric == b.Metric
}

// findRefuted lists the limits from past errors that the pools now run beyond.
func (p pools) findRefuted() quota.CloudLimits {
	isPast := func(l quota.CloudLimit) bool {
		stillStated := slices.ContainsFunc(p.limits, func(s storage.StatedLimit) bool { return samePlace(s.CloudLimit, l) && goesOn(s) })
		return l.FromError() && !stillStated
	}
	var refuted quota.CloudLimits
	for _, l := range p.known {
		if !isPast(l) {
			continue
		}
		exceeded := p.cloud.Quota(l.Project, l.Metric).Refuted()
		if slices.ContainsFunc(exceeded, func(other quota.CloudLimit) bool { return samePlace(other, l) }) {
			refuted = append(refuted, l)
		}
	}
	return refuted
}

// withoutStated leaves out all that errors have said of some limits, since an older error is no better.
func withoutStated(stated []storage.StatedLimit, dropped quota.CloudLimits) []storage.StatedLimit {
	return slices.DeleteFunc(slices.Clone(stated), func(s storage.StatedLimit) bool {
		return slices.ContainsFunc(dropped, func(l quota.CloudLimit) bool { return samePlace(s.CloudLimit, l) })
	})
}

// RefutedLimits implements platform.Refuter.
func (p pools) RefutedLimits() quota.CloudLimits { return p.refuted }
