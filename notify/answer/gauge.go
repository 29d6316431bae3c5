package answer

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// Mark flags a limit whose use is at the share that a source warns at, or above. It is empty for any other.
func Mark(g quota.Gauge, near quota.Share) prose.Text {
	switch {
	case !g.Reaches(near):
		return ""
	case g.Used > g.Limit && g.Borrows:
		return "borrows"
	case g.Used > g.Limit:
		return "! over"
	case g.Used == g.Limit:
		return "! full"
	default:
		return "! near"
	}
}

// Fullness writes a gauge's use as a share of its limit, with its Mark.
func Fullness(g quota.Gauge, near quota.Share) prose.Text {
	if !g.Measured() {
		return "-"
	}
	if g.Limit == 0 && g.Used > 0 { // which is no share of anything
		return Mark(g, near)
	}
	return prose.Joined([]prose.Text{prose.Percent(g.Fullness()), Mark(g, near)}, " ")
}

// NearTheirLimits names the scopes that have a Mark. It takes one gauge of each, the fullest first.
func NearTheirLimits(fullest []quota.Gauge, near quota.Share) prose.Text {
	marked := slices.DeleteFunc(slices.Clone(fullest), func(g quota.Gauge) bool { return !g.Reaches(near) })
	names := prose.Each(marked, func(g quota.Gauge) prose.Text { return prose.Plainly(g.Scope) })
	return prose.When(len(marked) > 0, prose.Sayf("At %s of a quota or more: %s.", prose.Percent(near), prose.FirstFew(names, 3)))
}
