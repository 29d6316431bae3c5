package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// key is the name that the user writes a setting under.
func key(s kube.Setting) string {
	if s.Toolforge && s.Resource == quota.Memory {
		return "mem"
	}
	return string(s.Resource)
}

// written is the line to write.
func written(s kube.Setting) prose.Text {
	return prose.Sayf("`%s: %s`", key(s), s.Resource.Unit().Literal(s.Size))
}

// place says where a setting goes.
func place(s kube.Setting) prose.Text {
	if s.Toolforge {
		return prose.Sayf("in jobs.yaml, or as `--%s %s` on the command line", key(s), s.Resource.Unit().Literal(s.Size))
	}
	of := prose.Either(s.Container == "", " of the pod", prose.When(!s.Only, prose.Sayf(" of its container %s", s.Container)))
	switch {
	case s.Request == s.Limit:
		return prose.Sayf("under both `requests` and `limits`%s", of)
	case s.Size == s.Request:
		return prose.Sayf("under `requests`%s", of)
	default:
		return prose.Sayf("under `limits`%s", of)
	}
}

// placed writes settings, each run of them with where it goes.
func placed(settings []kube.Setting) prose.Text {
	var parts []prose.Text
	for i, s := range settings {
		last := i+1 == len(settings) || place(settings[i+1]) != place(s)
		parts = append(parts, written(s)+prose.When(last, " "+place(s)))
	}
	return prose.Listed(parts, "and")
}

func (j jobWords) remedies(subject string) []prose.Text {
	return prose.Each(j.Remedies, func(r kube.Remedy) prose.Text { return j.remedy(r, subject) })
}

func (j jobWords) remedy(r kube.Remedy, subject string) prose.Text {
	outcome := j.outcome(r.Left, r.Starts)
	switch r.Kind {
	case kube.Shrink:
		return j.shrink(r)
	case kube.Enlarge:
		return prose.Sayf("It needs more than %s. Try %s %s. %s", prose.Size(quota.Memory, j.Killed.Limit), written(r.Settings[0]), place(r.Settings[0]), outcome) + j.enlarged(r, subject)
	case kube.Correct:
		return prose.Sayf("Write %s. %s", placed(r.Settings), outcome)
	case kube.Recreate:
		return prose.Sayf("Its template has been made smaller since, but that does not replace what is already waiting. Delete that: `kubectl delete %s -n %s`\n%s",
			j.waitingObjects(), prose.QuoteName(j.Job.Namespace), outcome)
	case kube.FixLabel:
		return prose.Sayf("If you meant `%s`, write that in place of `%s`. %s", r.New, r.Old, outcome)
	case kube.DropPriority:
		return prose.Sayf("That quota counts only jobs of its priority class. If it can do without, take out `priorityClassName: %s`. %s", r.Old, outcome)
	case kube.StopOtherJobs:
		return "Wait for your other jobs to end, or stop one. " + prose.Either(len(r.Left) > 0, outcome, prose.Either(j.State == kube.Planned, "It then fits your quota.", "This one then starts by itself."))
	case kube.DeleteOldJobs:
		return prose.Sayf("That quota counts what has finished too, until it is deleted. Delete a job that you no longer need; `kubectl get jobs,pods -n %s` lists them. %s",
			prose.QuoteName(j.Job.Namespace), outcome)
	case kube.Wait:
		return prose.Either(j.Scaling.State == kube.MayGrow, "If you leave it, it starts by itself if room comes free or is added.", "If you leave it, it starts by itself once there is room.") + prose.When(j.Outlook == nil && !j.Scaling.Adds(), " "+j.noPast()+", so I cannot say how soon.")
	case kube.RaiseLimits:
		return prose.Sayf("Ask for higher limits (%s): `/request %s`\n%s", prose.Listed(prose.Each(answer.WithoutTwins(r.Changes), answer.ChangeText), "and"), j.requestWords(subject), outcome)
	default:
		needed, bigger := max(j.Settings[j.Focus].Size, j.Trial.Demand[j.Focus]), r.Changes[0]
		return prose.Sayf("If it needs all %s, ask for bigger workers: `/request %s %s`%s", prose.Size(j.Focus, needed), j.requestWords(subject),
			prose.Quote(workersKey(bigger.Resource)+"="+bigger.Resource.Unit().Literal(bigger.New)), prose.When(len(r.Left) > 0, "\n"+outcome))
	}
}

// enlarged says how often the larger size had room, and how to get it past the limits.
func (j jobWords) enlarged(r kube.Remedy, subject string) prose.Text {
	if j.Deleted {
		subject = string(j.Job.Namespace)
	}
	var fitted prose.Text
	if r.Fitted != nil && j.Outlook != nil {
		fitted = prose.Sayf(" That size had room %s of %s.", prose.Percent(*r.Fitted), answer.OnRecord(*j.Outlook))
	}
	limited := slices.ContainsFunc(r.Left, func(b quota.Blocker) bool { return b.Cause == quota.OverJobCap || b.Cause == quota.OverQuota })
	if !limited {
		return fitted
	}
	return fitted + prose.Sayf("\nTo ask for higher limits: `/request %s %s`", prose.QuoteName(subject), prose.KeyValue(quota.Memory, r.Settings[0].Size))
}

func workersKey(r quota.Resource) string {
	if r == quota.Memory {
		return "workers"
	}
	return "worker_" + string(r)
}

// requestWords repeats the question as a request's arguments.
func (j jobWords) requestWords(subject string) string {
	words := []string{prose.Quote(subject)}
	for _, r := range j.Stated.Resources() {
		words = append(words, prose.KeyValue(r, j.Stated[r]))
	}
	if j.Copies > 1 && j.State == kube.Planned {
		words = append(words, prose.KeyValue("concurrent", j.Copies))
	}
	return strings.Join(words, " ")
}

// outcome says what a remedy leaves unsolved.
func (j jobWords) outcome(left []quota.Blocker, starts quota.Amount) prose.Text {
	if len(left) > 1 && !slices.ContainsFunc(left, func(b quota.Blocker) bool { return b.Cause != quota.OverJobCap && b.Cause != quota.OverQuota }) {
		return "That alone would not start it: it would need higher limits too."
	} else if len(left) > 0 {
		after := j
		after.Blockers = left
		return prose.Sayf("That alone would not start it: %s.", prose.Joined(prose.Each(answer.DistinctWalls(left), after.wall), "; "))
	}
	if j.Trial.Undecided {
		return "I cannot tell whether it would then start."
	}
	if !j.Trial.KnowsRoom() {
		return "Whether a worker has room for it then is unknown."
	}
	return prose.Sentence(prose.Either(j.Copies > 1, j.some(starts), "it") + prose.Either(j.UpperBound(), " should then start", " would then start"))
}

// some says how many of several pods would start. Above one it is a bound, since their own rules may keep them apart.
func (j jobWords) some(starts quota.Amount) prose.Text {
	pods := prose.Either(j.Placed > 0 && j.State != kube.Planned, "waiting pods", "pods")
	return prose.Either(starts >= j.Copies, prose.Sayf("up to all %s of its %s", prose.Number(j.Copies), pods),
		prose.Sayf("only %s of its %s %s", prose.Either(starts > 1, "up to "+prose.Number(starts), "one"), prose.Number(j.Copies), pods))
}

func (j jobWords) shrink(r kube.Remedy) prose.Text {
	var options []prose.Text
	var first kube.Setting
	if len(r.Settings) > 0 {
		first = r.Settings[0]
		starts := prose.Either(len(r.Left) > 0, "it would wait its turn", prose.Either(j.UpperBound(), "should start now", "starts now"))
		switch {
		case j.Trial.Undecided:
			starts = "the most that your limits allow now; I cannot tell whether it would start"
		case !j.Trial.KnowsRoom():
			starts = "the most that your limits allow now; whether a worker has room for it is unknown"
		case j.Copies > 1 && len(r.Left) == 0:
			starts = j.some(r.Starts) + " would start now"
		}
		if r.Fitted != nil && r.Steady == nil {
			starts += prose.Sayf(", and had room %s of the time", prose.Percent(*r.Fitted))
		}
		options = append(options, prose.Sayf("%s (%s)", prose.Either(len(r.Settings) > 1, placed(r.Settings), written(first)), starts))
	} else {
		first = r.Steady.Setting
	}
	if r.Steady != nil {
		options = append(options, prose.Sayf("%s (had room %s of the time)", written(r.Steady.Setting), prose.Percent(r.Steady.Fitted)))
	}
	killed := first.Resource == quota.Memory && first.Limit == first.Size
	lines := []prose.Text{
		prose.Sayf("If it can do with less, ask for %s.%s", prose.Listed(options, "or"), prose.When(len(r.Settings) <= 1, prose.Sayf(" Write it %s.", place(first)))),
		prose.When(killed, "It is killed if it uses more than that; splitting it or using temporary files helps."),
	}
	if j.State == kube.Pending || j.State == kube.NoPod {
		lines = append(lines, j.replace(r.Holds))
	}
	return prose.Joined(lines, "\n")
}

// replace says how to get rid of the job that waits. Jobs and pods cannot be resized in place.
func (j jobWords) replace(holds *quota.Check) prose.Text {
	namespace := prose.QuoteName(j.Job.Namespace)
	var why prose.Text
	if holds != nil {
		why = prose.Sayf(", as it holds %s", prose.Either(holds.Resource.Unit() == quota.Count,
			prose.Sayf("%s of your %s", prose.Number(holds.Used), prose.SizeOf(holds.Resource, holds.Limit)), prose.Range(holds.Resource, holds.Used, holds.Limit, " of your ")))
	}
	remove := prose.Sayf("`kubectl delete %s -n %s`", j.waitingObjects(), namespace)
	running := prose.When(j.Placed > 0, prose.Sayf(" (that also stops the %s that it has running)", prose.Counted(j.Placed, "pod")))
	switch {
	case j.Maker.Name != "" && j.Maker != j.Owner:
		return prose.Sayf("Make the change in its %s %s, which would undo one made here.", j.Maker.Kind, j.Maker.Name)
	case j.Job.Kind == kube.Pod && j.Owner.Kind != kube.Pod && !j.Toolforge && j.Waiting.Kind == kube.Pod:
		return prose.Sayf("Make the change in its %s %s, or in whatever made that. Then delete the waiting pod%s: %s", j.Owner.Kind, j.Owner.Name, why, remove)
	case j.Toolforge && j.Owner.Kind != kube.Pod:
		return prose.Sayf("Delete the waiting job first%s%s: `toolforge jobs delete %s`", running, why, prose.QuoteName(j.Owner.Name))
	case j.Waiting.Kind == kube.Job || j.Owner.Kind == kube.Pod:
		return prose.Sayf("Delete the waiting job first%s%s: %s", running, why, remove)
	case j.State == kube.Pending && (holds != nil || j.Owner.Kind == kube.StatefulSet):
		return prose.Sayf("After the edit, delete the waiting pod%s: %s", why, remove)
	default:
		return ""
	}
}

func (j jobWords) waitingObjects() string {
	words := []string{object(j.Waiting)}
	for _, run := range j.AlsoWaiting {
		words = append(words, object(run))
	}
	return strings.Join(words, " ")
}
