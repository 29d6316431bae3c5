package kubernetes

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

func (j jobWords) remedies(subject string) []prose.Text {
	if j.isStuckOnNode() {
		return j.onNodeRemedies()
	}
	return append(prose.Each(j.Remedies, func(r kube.Remedy) prose.Text { return j.remedy(r, subject) }), j.outsideRemedies()...)
}

// outsideRemedies go by the figures of a refusal, so they cannot be tried.
func (j jobWords) outsideRemedies() []prose.Text {
	f, isOutside := j.outsideQuota()
	if !isOutside || f.Limit == nil || f.Used == nil {
		return nil
	}
	left := *f.Limit - *f.Used
	return []prose.Text{
		prose.When(!f.Lasting && len(j.Blockers) == 0, "Wait: it is tried again, and gets through once other jobs under that quota end."),
		prose.When(left > 0, prose.Sayf("If it can do with less, that quota had %s left.", prose.SizeOf(f.Resource, left))),
		prose.Sayf("Ask an admin to raise %s. I cannot request that.", f.Name),
	}
}

func (j jobWords) remedy(r kube.Remedy, subject string) prose.Text {
	if j.Queue != nil { // a remedy may lead to other nodes
		j.Trial.MachinesUnknown = false
		j.Trial.RoomUnknown = r.RoomUnknown
	}
	outcome := j.outcome(r.Left, r.Starts)
	switch r.Kind {
	case kube.Shrink:
		return j.shrink(r)
	case kube.Enlarge:
		larger := r.Settings[0]
		try := prose.Sayf("It needs more than %s. Try %s %s. %s",
			prose.Size(quota.Memory, j.Killed.Limit), written(larger), place(larger), outcome)
		return try + j.enlarged(r, subject)
	case kube.Correct:
		return prose.Sayf("Write %s. %s", placed(r.Settings), outcome)
	case kube.Recreate:
		return prose.Sayf("Its template has been made smaller since, but that does not replace what is already waiting. Delete that: `kubectl delete %s -n %s`\n%s",
			j.waitingObjects(), prose.QuoteName(j.Job.Namespace), outcome)
	case kube.FixLabel:
		return prose.Sayf("If you meant `%s`, write that in place of `%s`. %s", r.New, r.Old, outcome)
	case kube.DropPriority:
		return prose.Sayf("That quota counts only jobs of its priority class. If it can do without, take out `priorityClassName: %s`. %s", r.Old, outcome)
	case kube.Tolerate, kube.OtherDevice, kube.ClaimFewer:
		return j.deviceRemedy(r, outcome)
	case kube.OtherQueue, kube.OtherFlavor, kube.DropRequest, kube.Reclaim, kube.WaitInQueue:
		return j.queueRemedy(r, outcome)
	case kube.FewerPods:
		return j.fewerPods(r)
	case kube.StopOldFirst:
		return j.stopOldFirst(r)
	case kube.StopOtherJobs:
		if len(r.Left) == 0 {
			outcome = prose.Either(j.State == kube.Planned, "It then fits your quota.", "This one then starts by itself.")
		}
		return prose.Shorter("Let another job end, or stop one.", "Wait for your other jobs to end, or stop one.") + " " + outcome
	case kube.DeleteOldJobs:
		if len(j.Finished.Jobs) > 0 {
			return j.deleteFinished(outcome)
		}
		return prose.Sayf("That quota counts what has finished too, until it is deleted. Delete a job that you no longer need; `kubectl get jobs,pods -n %s` lists them. %s",
			prose.QuoteName(j.Job.Namespace), outcome)
	case kube.Wait:
		return j.wait()
	case kube.RaiseLimits:
		return j.askForRaise(r.Changes, subject, prose.Joined([]prose.Text{forRivals(r), outcome}, " "))
	default:
		needed := max(j.Settings[j.Focus].Size, j.Trial.Demand[j.Focus])
		bigger := r.Changes[0]
		setting := prose.Quote(workersKey(bigger.Resource) + "=" + bigger.Resource.Unit().Literal(bigger.New))
		return prose.Sayf("%s for bigger workers: `/request %s %s`%s",
			prose.Shorter("Ask", prose.Sayf("If it needs all %s, ask", prose.Size(j.Focus, needed))), j.requestWords(subject), setting, prose.When(len(r.Left) > 0, "\n"+outcome))
	}
}

func (j jobWords) deleteFinished(outcome prose.Text) prose.Text {
	const most = 5
	var names []string
	for _, ref := range j.Finished.Jobs[:min(len(j.Finished.Jobs), most)] {
		names = append(names, object(ref))
	}
	more := prose.When(len(j.Finished.Jobs) > most, prose.Sayf("Delete %s more of those that have finished. ", prose.Number(len(j.Finished.Jobs)-most)))
	return prose.Sayf("That quota counts what has finished too. Delete that, once you have its logs: `kubectl delete %s -n %s`\n%s%s%s",
		strings.Join(names, " "), prose.QuoteName(j.Job.Namespace), more, outcome,
		prose.Detail(prose.Sayf(" With `ttlSecondsAfterFinished`, a Job is deleted by itself.")))
}

func (j jobWords) wait() prose.Text {
	starts := prose.Either(j.Scaling.State == kube.MayGrow,
		"If you leave it, it starts by itself if room comes free or is added.",
		prose.Shorter("Wait: it starts once there is room.", "If you leave it, it starts by itself once there is room."))
	if j.Outlook != nil || j.Scaling.Adds() || j.IsBeyondHistory() {
		return starts
	}
	return starts + " " + prose.Spare(j.noPast()+", so I cannot say how soon.")
}

func (j jobWords) askForRaise(changes []quota.Change, subject string, more prose.Text) prose.Text {
	limits := prose.Each(answer.WithoutTwins(changes), answer.ChangeText)
	var newValues []prose.Text
	for _, c := range answer.WithoutTwins(changes) {
		followsTotal := j.Toolforge && c.Resource == "requests.memory" && len(limits) > 1
		if !followsTotal {
			newValues = append(newValues, prose.Sayf("%s %s", answer.LimitName(c), answer.NewValue(c)))
		}
	}
	values := prose.Shorter(prose.Joined(newValues, ", "), prose.Listed(limits, "and"))
	if len(changes) == 1 && kube.IsQueueChange(changes[0]) {
		flavor := prose.When(j.hasFlavorsOf(changes[0].Resource), prose.Sayf(", on %s", changes[0].Name))
		return prose.Sayf("Ask for more for the queue (%s%s): `/request %s`\n%s", limits[0], flavor, j.requestWords(subject), more)
	}
	return prose.Sayf("Ask for higher limits (%s): `/request %s`\n%s", values, j.requestWords(subject), more)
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
	if !hasCause(r.Left, quota.OverJobCap, quota.OverQuota) {
		return fitted
	}
	return fitted + prose.Sayf("\nTo ask for higher limits: `/request %s %s`",
		prose.QuoteName(subject), prose.KeyValue(quota.Memory, r.Settings[0].Size))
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
	if j.Replicas > 0 {
		words = append(words, prose.KeyValue(replicasKey, j.Replicas))
	}
	if j.jobsAtOnce() > 1 && j.State == kube.Planned {
		words = append(words, prose.KeyValue("concurrent", j.jobsAtOnce()))
	}
	if j.StatedQueue != "" {
		words = append(words, prose.Quote(queueKey+"="+j.StatedQueue))
	}
	return strings.Join(words, " ")
}

// jobsAtOnce is the value of concurrent= that the answer is for.
func (j jobWords) jobsAtOnce() quota.Amount {
	countsPods := j.Trial.Count < j.Replicas
	if countsPods {
		return j.Copies / j.Replicas
	}
	return j.Copies
}

// outcome says what a remedy leaves unsolved.
func (j jobWords) outcome(left []quota.Blocker, starts quota.Amount) prose.Text {
	isOtherWall := func(b quota.Blocker) bool { return b.Cause != quota.OverJobCap && b.Cause != quota.OverQuota }
	if len(left) > 1 && !slices.ContainsFunc(left, isOtherWall) {
		return prose.Shorter("That needs higher limits too.", "That alone would not start it: it would need higher limits too.")
	}
	if len(left) > 0 {
		after := j
		after.Blockers = left
		walls := prose.Joined(prose.Each(answer.DistinctWalls(left), after.wall), "; ")
		return prose.Sayf("That alone would not start it%s.", prose.Detail(": "+walls))
	}
	if j.Trial.Undecided {
		return "I cannot tell whether it would then start."
	}
	if !j.Trial.KnowsRoom() {
		return "Whether a worker has room for it then is unknown."
	}
	who := prose.Either(j.Copies > 1, j.some(starts), "it")
	verb := prose.Either(j.UpperBound(), " should then start", " would then start")
	return prose.Sentence(who + verb)
}

// some says how many of several pods would start. Above one it is a bound, since their own rules may keep them apart.
func (j jobWords) some(starts quota.Amount) prose.Text {
	pods := prose.Either(j.Placed > 0 && j.State != kube.Planned, "waiting pods", "pods")
	if starts >= j.Copies {
		return prose.Sayf("up to all %s of its %s", prose.Number(j.Copies), pods)
	}
	few := prose.Either(starts > 1, "up to "+prose.Number(starts), "one")
	return prose.Sayf("only %s of its %s %s", few, prose.Number(j.Copies), pods)
}

func (j jobWords) shrink(r kube.Remedy) prose.Text {
	var options []prose.Text
	var first kube.Setting
	if len(r.Settings) > 0 {
		first = r.Settings[0]
		sizes := prose.Either(len(r.Settings) > 1, placed(r.Settings), written(first))
		starts := j.startsIfShrunk(r)
		if r.Fitted != nil && r.Steady == nil {
			often := prose.Sayf(", and had room %s of the time", prose.Percent(*r.Fitted))
			starts += prose.Either(*r.Fitted == 100*quota.Percent, prose.Detail(often), often)
		}
		options = append(options, prose.Sayf("%s (%s)", sizes, starts))
	} else {
		first = r.Steady.Setting
	}
	if r.Steady != nil {
		options = append(options, prose.Sayf("%s (had room %s of the time)", written(r.Steady.Setting), prose.Percent(r.Steady.Fitted)))
	}
	killed := first.Resource == quota.Memory && first.Limit == first.Size
	where := prose.When(len(r.Settings) <= 1, prose.Sayf(" Write it %s.", place(first)))
	if len(j.Stated) > 0 { // the answer ends with where a size goes
		where = prose.Detail(where)
	}
	lines := []prose.Text{
		prose.Sayf("%s %s.%s", prose.Shorter("Ask for less:", "If it can do with less, ask for"), prose.Listed(options, "or"), where),
		prose.When(killed, prose.ShorterOrNone("It is killed above that.",
			"It is killed if it uses more than that; splitting it or using temporary files helps.")),
	}
	return prose.Joined(append(lines, j.replaceIfMade(r.Holds)), "\n")
}

func (j jobWords) replaceIfMade(holds *quota.Check) prose.Text {
	return prose.When(j.State == kube.Pending || j.State == kube.NoPod, j.replace(holds))
}

func (j jobWords) startsIfShrunk(r kube.Remedy) prose.Text {
	switch {
	case j.Trial.Undecided:
		return "the most that your limits allow now; I cannot tell whether it would start"
	case !j.Trial.KnowsRoom():
		return "the most that your limits allow now; whether a worker has room for it is unknown"
	case len(r.Left) > 0:
		return "it would wait its turn"
	case j.Copies > 1:
		return j.some(r.Starts) + " would start now"
	case j.UpperBound():
		return "should start now"
	default:
		return "starts now"
	}
}

// replace says how to get rid of the job that waits. Jobs and pods cannot be resized in place.
func (j jobWords) replace(holds *quota.Check) prose.Text {
	namespace := prose.QuoteName(j.Job.Namespace)
	var why prose.Text
	if holds != nil {
		held := prose.Range(holds.Resource, holds.Used, holds.Limit, " of your ")
		if holds.Resource.Unit() == quota.Count {
			held = prose.Sayf("%s of your %s", prose.Number(holds.Used), prose.SizeOf(holds.Resource, holds.Limit))
		}
		why = prose.Detail(prose.Sayf(", as it holds %s", held))
	}
	remove := prose.Sayf("`kubectl delete %s -n %s`", j.waitingObjects(), namespace)
	running := prose.When(j.Placed > 0, prose.Sayf(" (that also stops the %s that it has running)", prose.Counted(j.Placed, "pod")))
	switch {
	case j.podGroup() != "":
		return prose.Sayf("Delete the waiting group first: `kubectl delete pods -n %s -l %s`", namespace, prose.Quote("kueue.x-k8s.io/pod-group-name="+j.podGroup()))
	case j.Maker == j.Job:
		return prose.Sayf("Make the change in the %s itself.", j.Maker.Kind)
	case j.Maker.Name != "" && j.Maker != j.Owner:
		return prose.Sayf("Make the change in its %s %s, which would undo one made here.", j.Maker.Kind, j.Maker.Name)
	case j.Job.Kind == kube.Pod && j.Owner.Kind != kube.Pod && !j.Toolforge && j.Waiting.Kind == kube.Pod:
		return prose.Sayf("Make the change in its %s %s, or in whatever made that. Then delete the waiting pod%s: %s",
			j.Owner.Kind, j.Owner.Name, why, remove)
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
