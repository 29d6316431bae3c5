package kubernetes

import (
	"slices"
	"time"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// The words for a job's place in its queue.

// inLine gives the job's place, what is ahead of it, and how long others have waited.
func (j jobWords) inLine() []prose.Text {
	q := j.Queue
	if q == nil || q.Admitted || j.Verdict != quota.Waiting {
		return nil
	}
	var place, ahead prose.Text
	waited := prose.When(q.Waited >= time.Minute, prose.Sayf(", and has waited %s", prose.Duration(q.Waited)))
	switch {
	case q.Place == 0:
	case q.Workload == "":
		place = prose.When(q.Place > 1, prose.Sayf("It would be number %s in line.", prose.Number(q.Place)))
	case q.Unseen > 0:
		place = prose.Sayf("It is one of %s in line, whose order I cannot see%s.", prose.Number(q.Waiting+q.Unseen), waited)
	case q.Place == 1:
		place = prose.Sayf("It is first in line%s.", waited)
	default:
		place = prose.Sayf("It is number %s of %s in line%s.", prose.Number(q.Place), prose.Number(q.Waiting), waited)
	}
	if q.Place > 1 && q.Unseen == 0 {
		ahead = j.whatIsAhead()
	}
	var waits prose.Text
	const enough = 3
	if len(q.Waits) >= enough {
		waits = prose.Sayf("The last %s jobs that had to wait here did so for %s to %s.",
			prose.Number(len(q.Waits)), prose.Duration(q.Waits[0]), prose.Duration(q.Waits[len(q.Waits)-1]))
	}
	return []prose.Text{place, ahead, prose.Spare(waits)}
}

func (j jobWords) whatIsAhead() prose.Text {
	q := j.Queue
	var names []prose.Text
	for _, ref := range q.Ahead {
		if ref.Name != "" {
			names = append(names, j.nameOf(ref))
		}
	}
	count := q.Place - 1
	who := prose.Either(count == 1, "The job ahead", "The "+prose.Number(count)+" ahead")
	if len(names) > 0 {
		who += prose.Sayf(" (%s%s)", prose.When(len(names) < count, "among them "), prose.Listed(names, "and"))
	}
	r := j.Focus
	for _, other := range j.Trial.Demand.Resources() {
		if !j.isShort(r) && kube.IsDevice(other) && q.AheadAsks[other] > 0 {
			r = other // a device says more than memory does
		}
	}
	return prose.Sayf("%s %s for %s.%s", who, prose.Either(count == 1, "asks", "ask"), prose.SizeOf(r, q.AheadAsks[r]),
		prose.When(!q.Strict && !j.isBehind(), prose.Detail(" A job that fits may overtake those that do not.")))
}

func (j jobWords) isShort(r quota.Resource) bool {
	return slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return b.Resource.Base() == r })
}

func (j jobWords) isBehind() bool {
	return slices.ContainsFunc(j.Blockers, func(b quota.Blocker) bool { return b.Rule == kube.Behind })
}
