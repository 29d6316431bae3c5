package notify

import (
	"slices"
	"strings"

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
func written(s kube.Setting) Text { return sayf("`%s: %s`", key(s), s.Resource.Unit().Literal(s.Size)) }

// place says where a setting goes.
func place(s kube.Setting) Text {
	if s.Toolforge {
		return sayf("in jobs.yaml, or as `--%s %s` on the command line", key(s), s.Resource.Unit().Literal(s.Size))
	}
	of := either(s.Container == "", " of the pod", when(!s.Only, sayf(" of its container %s", s.Container)))
	switch {
	case s.Request == s.Limit:
		return sayf("under both `requests` and `limits`%s", of)
	case s.Size == s.Request:
		return sayf("under `requests`%s", of)
	default:
		return sayf("under `limits`%s", of)
	}
}

// placed writes settings, each run of them with where it goes.
func placed(settings []kube.Setting) Text {
	var parts []Text
	for i, s := range settings {
		last := i+1 == len(settings) || place(settings[i+1]) != place(s)
		parts = append(parts, written(s)+when(last, " "+place(s)))
	}
	return listed(parts, "and")
}

func (j jobWords) remedies(subject string) []Text {
	return each(j.Remedies, func(r kube.Remedy) Text { return j.remedy(r, subject) })
}

func (j jobWords) remedy(r kube.Remedy, subject string) Text {
	outcome := j.outcome(r.Left, r.Starts)
	switch r.Kind {
	case kube.Shrink:
		return j.shrink(r)
	case kube.Enlarge:
		return sayf("It needs more than %s. Try %s %s. %s", size(quota.Memory, j.Killed.Limit), written(r.Settings[0]), place(r.Settings[0]), outcome) + j.enlarged(r, subject)
	case kube.Correct:
		return sayf("Write %s. %s", placed(r.Settings), outcome)
	case kube.Recreate:
		return sayf("Its template has been made smaller since, but that does not replace what is already waiting. Delete that: `kubectl delete %s -n %s`\n%s",
			j.waitingObjects(), word(j.Job.Namespace), outcome)
	case kube.FixLabel:
		return sayf("If you meant `%s`, write that in place of `%s`. %s", r.New, r.Old, outcome)
	case kube.DropPriority:
		return sayf("That quota counts only jobs of its priority class. If it can do without, take out `priorityClassName: %s`. %s", r.Old, outcome)
	case kube.StopOtherJobs:
		return "Wait for your other jobs to end, or stop one. " + either(len(r.Left) > 0, outcome, either(j.State == kube.Planned, "It then fits your quota.", "This one then starts by itself."))
	case kube.DeleteOldJobs:
		return sayf("That quota counts what has finished too, until it is deleted. Delete a job that you no longer need; `kubectl get jobs,pods -n %s` lists them. %s",
			word(j.Job.Namespace), outcome)
	case kube.Wait:
		return either(j.Scaling.State == kube.MayGrow, "If you leave it, it starts by itself if room comes free or is added.", "If you leave it, it starts by itself once there is room.") + when(j.Outlook == nil && !j.Scaling.Adds(), " "+j.noPast()+", so I cannot say how soon.")
	case kube.RaiseLimits:
		return sayf("Ask for higher limits (%s): `/request %s`\n%s", listed(each(shown(r.Changes), change), "and"), j.requestWords(subject), outcome)
	default:
		needed, bigger := max(j.Settings[j.Focus].Size, j.Trial.Demand[j.Focus]), r.Changes[0]
		return sayf("If it needs all %s, ask for bigger workers: `/request %s %s`%s", size(j.Focus, needed), j.requestWords(subject),
			Quote(workersKey(bigger.Resource)+"="+bigger.Resource.Unit().Literal(bigger.New)), when(len(r.Left) > 0, "\n"+outcome))
	}
}

// enlarged says how often the larger size had room, and how to get it past the limits.
func (j jobWords) enlarged(r kube.Remedy, subject string) Text {
	if j.Deleted {
		subject = string(j.Job.Namespace)
	}
	var fitted Text
	if r.Fitted != nil && j.Outlook != nil {
		fitted = sayf(" That size had room %s of %s.", percent(*r.Fitted), onRecord(*j.Outlook))
	}
	limited := slices.ContainsFunc(r.Left, func(b quota.Blocker) bool { return b.Cause == quota.OverJobCap || b.Cause == quota.OverQuota })
	if !limited {
		return fitted
	}
	return fitted + sayf("\nTo ask for higher limits: `/request %s %s`", word(subject), setting(quota.Memory, r.Settings[0].Size))
}

func workersKey(r quota.Resource) string {
	if r == quota.Memory {
		return "workers"
	}
	return "worker_" + string(r)
}

// requestWords repeats the question as a request's arguments.
func (j jobWords) requestWords(subject string) string {
	words := []string{Quote(subject)}
	for _, r := range j.Stated.Resources() {
		words = append(words, setting(r, j.Stated[r]))
	}
	if j.Copies > 1 && j.State == kube.Planned {
		words = append(words, setting("concurrent", j.Copies))
	}
	return strings.Join(words, " ")
}

// outcome says what a remedy leaves unsolved.
func (j jobWords) outcome(left []quota.Blocker, starts quota.Amount) Text {
	if len(left) > 1 && !slices.ContainsFunc(left, func(b quota.Blocker) bool { return b.Cause != quota.OverJobCap && b.Cause != quota.OverQuota }) {
		return "That alone would not start it: it would need higher limits too."
	} else if len(left) > 0 {
		after := j
		after.Blockers = left
		return sayf("That alone would not start it: %s.", joined(each(distinct(left), after.wall), "; "))
	}
	if j.Trial.Undecided {
		return "I cannot tell whether it would then start."
	}
	if !j.Trial.KnowsRoom() {
		return "Whether a worker has room for it then is unknown."
	}
	return sentence(either(j.Copies > 1, j.some(starts), "it") + either(j.UpperBound(), " should then start", " would then start"))
}

// some says how many of several pods would start. Above one it is a bound, since their own rules may keep them apart.
func (j jobWords) some(starts quota.Amount) Text {
	pods := either(j.Placed > 0 && j.State != kube.Planned, "waiting pods", "pods")
	return either(starts >= j.Copies, sayf("up to all %s of its %s", number(j.Copies), pods),
		sayf("only %s of its %s %s", either(starts > 1, "up to "+number(starts), "one"), number(j.Copies), pods))
}

func (j jobWords) shrink(r kube.Remedy) Text {
	var options []Text
	var first kube.Setting
	if len(r.Settings) > 0 {
		first = r.Settings[0]
		starts := either(len(r.Left) > 0, "it would wait its turn", either(j.UpperBound(), "should start now", "starts now"))
		switch {
		case j.Trial.Undecided:
			starts = "the most that your limits allow now; I cannot tell whether it would start"
		case !j.Trial.KnowsRoom():
			starts = "the most that your limits allow now; whether a worker has room for it is unknown"
		case j.Copies > 1 && len(r.Left) == 0:
			starts = j.some(r.Starts) + " would start now"
		}
		if r.Fitted != nil && r.Steady == nil {
			starts += sayf(", and had room %s of the time", percent(*r.Fitted))
		}
		options = append(options, sayf("%s (%s)", either(len(r.Settings) > 1, placed(r.Settings), written(first)), starts))
	} else {
		first = r.Steady.Setting
	}
	if r.Steady != nil {
		options = append(options, sayf("%s (had room %s of the time)", written(r.Steady.Setting), percent(r.Steady.Fitted)))
	}
	killed := first.Resource == quota.Memory && first.Limit == first.Size
	lines := []Text{
		sayf("If it can do with less, ask for %s.%s", listed(options, "or"), when(len(r.Settings) <= 1, sayf(" Write it %s.", place(first)))),
		when(killed, "It is killed if it uses more than that; splitting it or using temporary files helps."),
	}
	if j.State == kube.Pending || j.State == kube.NoPod {
		lines = append(lines, j.replace(r.Holds))
	}
	return joined(lines, "\n")
}

// replace says how to get rid of the job that waits. Jobs and pods cannot be resized in place.
func (j jobWords) replace(holds *quota.Check) Text {
	namespace := word(j.Job.Namespace)
	var why Text
	if holds != nil {
		why = sayf(", as it holds %s", either(holds.Resource.Unit() == quota.Count,
			sayf("%s of your %s", number(holds.Used), sizeOf(holds.Resource, holds.Limit)), span(holds.Resource, holds.Used, holds.Limit, " of your ")))
	}
	remove := sayf("`kubectl delete %s -n %s`", j.waitingObjects(), namespace)
	running := when(j.Placed > 0, sayf(" (that also stops the %s that it has running)", counted(j.Placed, "pod")))
	switch {
	case j.Maker.Name != "" && j.Maker != j.Owner:
		return sayf("Make the change in its %s %s, which would undo one made here.", j.Maker.Kind, j.Maker.Name)
	case j.Job.Kind == kube.Pod && j.Owner.Kind != kube.Pod && !j.Toolforge && j.Waiting.Kind == kube.Pod:
		return sayf("Make the change in its %s %s, or in whatever made that. Then delete the waiting pod%s: %s", j.Owner.Kind, j.Owner.Name, why, remove)
	case j.Toolforge && j.Owner.Kind != kube.Pod:
		return sayf("Delete the waiting job first%s%s: `toolforge jobs delete %s`", running, why, word(j.Owner.Name))
	case j.Waiting.Kind == kube.Job || j.Owner.Kind == kube.Pod:
		return sayf("Delete the waiting job first%s%s: %s", running, why, remove)
	case j.State == kube.Pending && (holds != nil || j.Owner.Kind == kube.StatefulSet):
		return sayf("After the edit, delete the waiting pod%s: %s", why, remove)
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

// shown drops a raise of a quota's requests line where its limits line moves alike.
func shown(changes []quota.Change) []quota.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c quota.Change) bool {
		twin := c
		twin.Resource = "limits." + c.Resource.Base()
		return twin != c && slices.Contains(changes, twin)
	})
}

// limitName names the limit that a change moves, for someone who does not know the object.
func limitName(c quota.Change) Text {
	switch c.Kind {
	case quota.Setting:
		return name(c.Name)
	case quota.PoolCap:
		return sayf("maxCapacity of %s", c.Scope)
	case quota.JobCap:
		return sayf("%s for one %s", noun(c.Resource), either(c.Rule == kube.PodMax, "pod", "job"))
	case quota.CloudQuota:
		return sayf("%s %s", c.Resource, where(quota.Region(c.Name)))
	case quota.MachineSize:
		return sayf("%s of the largest worker", c.Resource)
	default:
		return sayf("%s%s in all", when(takes(c.Resource) == "reserves", "reserved "), noun(c.Resource))
	}
}

func change(c quota.Change) Text {
	return sayf("%s from %s", limitName(c), span(c.Resource, c.Old, c.New, " to "))
}

func where(region quota.Region) Text {
	return either(region == quota.Global, "over all regions", when(region != "", sayf("in %s", region)))
}
