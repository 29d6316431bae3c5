package notify

import (
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// noPast says why there are no figures of the past.
func (j jobWords) noPast() Text {
	if covered := j.Past.Covered(); covered >= time.Minute {
		return sayf("I have only %s of this cluster's history", duration(covered))
	}
	return "I have no history of this cluster"
}

// onRecord is the time that a share of the past is of.
func onRecord(o quota.Outlook) Text {
	return either(duration(o.Covered) == duration(o.Period), "the last "+duration(o.Period), sayf("the %s on record from the last %s", duration(o.Covered), duration(o.Period)))
}

// fared says how a job that needs so much would have done.
func fared(o quota.Outlook, r quota.Resource, demand quota.Amount, predict bool) []Text {
	return []Text{usualPeak(o, r, "the roomiest worker"), howOften(o, size(r, demand), predict)}
}

func usualPeak(o quota.Outlook, r quota.Resource, worker Text) Text {
	return sayf("Over %s, free %s on %s mostly peaked at %s.", onRecord(o), r, worker, span(r, o.UsualLow, o.UsualHigh, "-"))
}

func howOften(o quota.Outlook, needed Text, predict bool) Text {
	wait := either(o.LongestWait >= day, "days", either(o.LongestWait >= time.Hour, "hours", "minutes"))
	var how Text
	switch {
	case o.Fitted == 0:
		how = sayf("%s was never free%s.", needed, when(predict, ", so it may never start"))
	case o.Fitted < 5*quota.Percent:
		how = sayf("%s was free %s, %s in all (%s of the time). The longest wait for it was %s%s.", needed, either(o.Windows == 1, "once", counted(o.Windows, "time")),
			duration(o.FittedFor), percent(o.Fitted), duration(o.LongestWait), when(predict, ", so expect to wait "+wait))
	case o.LongestWait == 0:
		how = sayf("%s was always free.", needed)
	default:
		how = sayf("%s was free %s of the time, and the longest wait for it was %s.", needed, percent(o.Fitted), duration(o.LongestWait))
	}
	return how
}

// roomiestWithRest is the worker that the past is of, where the job's other resources made a difference.
const roomiestWithRest Text = "the roomiest worker that had room for the rest of the job"

// past adds which sizes would have done better.
func (j jobWords) past(predict bool) []Text {
	o, r := *j.Outlook, j.Scarce
	sentences := fared(o, r, j.Trial.Demand[r], predict)
	if j.PastWithRest {
		sentences = []Text{usualPeak(o, r, roomiestWithRest), "On such a worker, " + howOften(o, size(r, j.Trial.Demand[r]), predict)}
	}
	return append(sentences, j.smallerSizes(),
		when(o.Overstated > 0, sayf("%s comes from Prometheus, which overstates room, so these figures are upper bounds.",
			either(o.Overstated == o.Covered, "That history", percent(quota.ShareOf(quota.Amount(o.Overstated), quota.Amount(o.Covered)))+" of that history"))),
		when(j.PastIgnoresPods, "They leave out the job's rules about other pods, which can only make room rarer."),
	)
}

// smallerSizes gives those that had room half of the time and nearly always, where the job's own did not.
func (j jobWords) smallerSizes() Text {
	var sizes []Text
	for _, s := range []*kube.SteadySize{j.HalfIfAllowed, j.SteadyIfAllowed} {
		if s != nil && s.Size < j.Settings[j.Scarce].Size {
			sizes = append(sizes, sayf("%s would have had room %s of the time", written(s.Setting), percent(s.Fitted)))
		}
	}
	return when(len(sizes) > 0, "With less, "+listed(sizes, "and")+".")
}
