package answer

import (
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
)

// OnRecord is the time that a share of the past is of.
func OnRecord(o quota.Outlook) prose.Text {
	return prose.Either(prose.Duration(o.Covered) == prose.Duration(o.Period), "the last "+prose.Duration(o.Period),
		prose.Sayf("the %s on record from the last %s", prose.Duration(o.Covered), prose.Duration(o.Period)))
}

// HowItFared says how a job that needs so much would have done.
func HowItFared(o quota.Outlook, r quota.Resource, demand quota.Amount, predict bool) []prose.Text {
	return []prose.Text{UsualPeak(o, r, "the roomiest worker"), HowOften(o, prose.Size(r, demand), predict)}
}

// UsualPeak says how much of a resource was usually free, at best, on the worker that is described.
func UsualPeak(o quota.Outlook, r quota.Resource, worker prose.Text) prose.Text {
	return prose.Sayf("Over %s, free %s on %s mostly peaked at %s.", OnRecord(o), r, worker, prose.Range(r, o.UsualLow, o.UsualHigh, "-"))
}

// HowOften says how often what a job needs was free. With predict, it adds what wait to expect if that was rare.
func HowOften(o quota.Outlook, needed prose.Text, predict bool) prose.Text {
	var wait prose.Text
	switch {
	case o.LongestWait >= prose.Day:
		wait = "days"
	case o.LongestWait >= time.Hour:
		wait = "hours"
	default:
		wait = "minutes"
	}
	var how prose.Text
	switch {
	case o.Fitted == 0:
		how = prose.Sayf("%s was never free%s.", needed, prose.When(predict, ", so it may never start"))
	case o.Fitted < 5*quota.Percent:
		how = prose.Sayf("%s was free %s, %s in all (%s of the time). The longest wait for it was %s%s.",
			needed, prose.Either(o.Windows == 1, "once", prose.Counted(o.Windows, "time")),
			prose.Duration(o.FittedFor), prose.Percent(o.Fitted), prose.Duration(o.LongestWait), prose.When(predict, ", so expect to wait "+wait))
	case o.LongestWait == 0:
		how = prose.Sayf("%s was always free.", needed)
	default:
		how = prose.Sayf("%s was free %s of the time, and the longest wait for it was %s.",
			needed, prose.Percent(o.Fitted), prose.Duration(o.LongestWait))
	}
	return how
}

// RoomiestWithRest is the worker that the past is of, where the job's other resources made a difference.
const RoomiestWithRest prose.Text = "the roomiest worker that had room for the rest of the job"
