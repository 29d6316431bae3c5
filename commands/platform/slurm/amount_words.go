package slurm

import (
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
)

// size is an amount with its unit, where it has one.
func size(r quota.Resource, a quota.Amount) prose.Text {
	switch {
	case a == quota.NoLimit:
		return "unlimited"
	case r == slurm.Minutes:
		return span(a)
	default:
		return prose.Size(r, a)
	}
}

// amountOf also says what it is of.
func amountOf(r quota.Resource, a quota.Amount) prose.Text {
	switch r {
	case slurm.Minutes:
		return prose.Either(a == quota.NoLimit, "unlimited time", span(a))
	case slurm.Billing:
		return prose.Counted(a, "billing unit")
	default:
		return prose.Text(strings.Replace(string(prose.SizeOf(r, a)), "gpu", "GPU", 1))
	}
}

// span writes minutes exactly, since one more may not fit.
func span(minutes quota.Amount) prose.Text {
	const hour, day = 60, 24 * 60
	return prose.Joined([]prose.Text{
		prose.When(minutes >= day, prose.Counted(minutes/day, "day")),
		prose.When(minutes%day >= hour, prose.Counted(minutes%day/hour, "hour")),
		prose.When(minutes%hour > 0 || minutes == 0, prose.Counted(minutes%hour, "minute")),
	}, " ")
}

// when says how far off a moment is, which needs no time zone.
func when(at, now time.Time) prose.Text {
	if at.Sub(now) < time.Minute {
		return "about now"
	}
	return prose.Sayf("in %s%s", prose.Duration(at.Sub(now)), prose.Detail(prose.Sayf(" (%s)", prose.Moment(at))))
}

func holderWords(h slurm.Holder) prose.Text {
	if h.Kind == slurm.OfUser {
		return prose.Sayf("%s in the account %s", h.Name, h.Account)
	}
	return prose.Sayf("the %s", h.String())
}
