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
	needed := prose.Size(r, demand)
	full := UsualPeak(o, r, "the roomiest worker") + " " + HowOften(o, needed, predict)
	return []prose.Text{prose.Shorter(HowOftenInShort(o, needed, predict), full)}
}

// HowOftenInShort is HowOften for a short answer, in which nothing else says what time it is of.
func HowOftenInShort(o quota.Outlook, needed prose.Text, predict bool) prose.Text {
	switch {
	case o.Fitted == 0:
		return prose.Sayf("%s was never free in %s%s.", needed, OnRecord(o), prose.When(predict, ", so it may never start"))
	case o.Fitted < 5*quota.Percent:
		return prose.Sayf("%s was free %s in %s (%s)%s.", needed, times(o), OnRecord(o), prose.Percent(o.Fitted),
			prose.When(predict, ", so expect to wait "+waitToExpect(o)))
	case o.LongestWait == 0:
		return prose.Sayf("%s was always free in %s.", needed, OnRecord(o))
	default:
		return prose.Sayf("%s was free %s of %s; the longest wait was %s.", needed, prose.Percent(o.Fitted), OnRecord(o), prose.Duration(o.LongestWait))
	}
}

func times(o quota.Outlook) prose.Text {
	return prose.Either(o.Windows == 1, "once", prose.Counted(o.Windows, "time"))
}

func waitToExpect(o quota.Outlook) prose.Text {
	switch {
	case o.LongestWait >= prose.Day:
		return "days"
	case o.LongestWait >= time.Hour:
		return "hours"
	default:
		return "minutes"
	}
}

// UsualPeak says how much of a resource was usually free, at best, on the worker that is described.
func UsualPeak(o quota.Outlook, r quota.Resource, worker prose.Text) prose.Text {
	return prose.Sayf("Over %s, free %s on %s mostly peaked at %s.", OnRecord(o), r, worker, prose.Range(r, o.UsualLow, o.UsualHigh, "-"))
}

// HowOften says how often what a job needs was free. With predict, it adds what wait to expect if that was rare.
func HowOften(o quota.Outlook, needed prose.Text, predict bool) prose.Text {
	var how prose.Text
	switch {
	case o.Fitted == 0:
		how = prose.Sayf("%s was never free%s.", needed, prose.When(predict, ", so it may never start"))
	case o.Fitted < 5*quota.Percent:
		how = prose.Sayf("%s was free %s, %s in all (%s of the time). The longest wait for it was %s%s.",
			needed, times(o),
			prose.Duration(o.FittedFor), prose.Percent(o.Fitted), prose.Duration(o.LongestWait), prose.When(predict, ", so expect to wait "+waitToExpect(o)))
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
