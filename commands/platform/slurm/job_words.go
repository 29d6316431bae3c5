package slurm

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
)

// jobView is the diagnosis of a job, and how much of it to show.
type jobView struct {
	slurm.Diagnosis
	Details bool
	Sees    func(quota.Scope) bool // whether another account's job may be named
	Others  []slurm.JobID          // that were asked about too
}

// answer says why the job is not running.
func (v jobView) answer() prose.Message {
	m := prose.New(v.headline())
	m.Say(answer.StaleSince(v.Lost, v.AsOf))
	if len(v.Walls) > 1 {
		m.List(prose.Bullets, prose.Each(v.Walls, func(w slurm.Wall) prose.Text { return prose.Sentence(v.wall(w)) })...)
	}
	m.Say(v.extraCores(), v.expectedStart())
	if v.Outlook != nil {
		m.Say(answer.HowItFared(*v.Outlook, v.Focus, v.Needed, false)...)
		m.Image = answer.ChartOf(v.job(), v.Focus, v.Needed, v.Past, v.Outlook, answer.ChartOptions{})
	}
	first, remedies := v.firstSteps(), v.remedies()
	if len(remedies) == 0 {
		first, remedies = nil, first
	}
	for _, step := range first {
		m.SayVital(step)
	}
	m.Say(prose.When(len(first) > 0, prose.Either(len(remedies) > 1, "Do one of these as well:", "Do this as well:")))
	m.Steps(remedies...)
	if v.Details {
		m = m.Then(v.sums())
	}
	if len(v.Others) > 0 {
		m.Say(prose.Sayf("This one has waited longest. Also waiting, each with its own answer: %s.", prose.Listed(prose.Each(v.Others, prose.Plainly), "and")))
	}
	m.Say(append(v.caveats(), answer.AsOf(v.AsOf))...)
	return m
}

func (v jobView) job() prose.Text {
	return prose.Either(v.IsNew, "Such a job", prose.Sayf("Job %s", v.Job.ID))
}

func (v jobView) headline() prose.Text {
	state := prose.Either(v.IsNew, "would wait", "is waiting")
	if v.Verdict == quota.Blocked {
		state = prose.Either(v.IsNew, "would not start", "cannot start")
	}
	switch {
	case v.Job.IsPaused():
		return prose.Sayf("%s has started on %s, but is paused there, by a person or to make way for another job.", v.job(), v.Job.NodeList)
	case v.Verdict == quota.Running:
		return prose.Sayf("%s is not stuck: it is running on %s.", v.job(), v.Job.NodeList)
	case v.Verdict == quota.Ended:
		return prose.Sayf("%s has ended: %s.", v.job(), ending(v.Job, "it"))
	case v.Verdict == quota.Unknown:
		return prose.Sayf("I cannot tell how job %s stands: I do not know its state, %s.", v.Job.ID, v.Job.State)
	case len(v.Walls) == 1:
		return prose.Sayf("%s %s: %s.", v.job(), state, v.wall(v.Walls[0]))
	case len(v.Walls) > 1:
		return prose.Sayf("%s %s: %s are in its way.", v.job(), state, prose.Counted(len(v.Walls), "thing"))
	case v.IsNew:
		return prose.Sayf("Such a job would have room in the partition %s now, and no limit that I can see would hold it.", v.Partition)
	default:
		return prose.Sayf("%s is waiting, but nothing that I can check is in its way. Slurm tries again within about a minute.", v.job())
	}
}

func (v jobView) extraCores() prose.Text {
	isOfCores := func(w slurm.Wall) bool {
		return w.Resource != quota.Memory && w.Resource != "" && w.Resource != slurm.Jobs && w.Resource != slurm.Minutes
	}
	if v.CoresAsked == 0 || !v.IsNew && !slices.ContainsFunc(v.Walls, isOfCores) {
		return ""
	}
	counted := prose.Sayf("It asks for %s, but counts as %s", size(quota.CPU, v.CoresAsked), size(quota.CPU, v.Counted[quota.CPU]))
	if v.MemoryPerCore == 0 {
		return counted + ", since it takes whole nodes."
	}
	return prose.Sayf("%s, since each core comes with at most %s MB of memory here.", counted, prose.Number(v.MemoryPerCore/quota.MiB))
}

func (v jobView) expectedStart() prose.Text {
	if v.Verdict != quota.Waiting || !v.Job.Start.After(v.AsOf) || v.has(slurm.BeginTime) {
		return ""
	}
	isFixed := v.has(slurm.Maintenance) || v.has(slurm.Reserved) || v.has(slurm.OwnReservation)
	return prose.Sayf("Slurm expects it to start %s%s.", when(v.Job.Start, v.AsOf), prose.When(!isFixed, ", or sooner if other jobs end early"))
}

func (v jobView) has(rule quota.Rule) bool {
	return slices.ContainsFunc(v.Walls, func(w slurm.Wall) bool { return w.Rule == rule })
}

// sums shows what the answer went by.
func (v jobView) sums() prose.Message {
	var m prose.Message
	if !v.Job.Waits() {
		return m
	}
	var counted []prose.Text
	for _, r := range v.Counted.Resources() {
		counted = append(counted, prose.When(v.Counted[r] > 0, amountOf(r, v.Counted[r])))
	}
	m.Say(prose.Sayf("It counts as %s, for %s, in the partition %s.", prose.Joined(counted, ", "), amountOf(slurm.Minutes, v.Minutes), v.Partition),
		prose.When(v.Job.QOS != "", prose.Sayf("Its account is %s, and its QOS is %s.", v.Job.Account, v.Job.QOS)),
		prose.When(v.Ahead > 0, prose.Sayf("Waiting there with a higher priority: %s.", prose.Counted(v.Ahead, "job"))),
		prose.When(v.Job.Reason != "", prose.Sayf("Slurm's own reason is `%s`; it names only the first wall.", v.Job.Reason)))
	limitTable(&m, v.Limits, 0)
	return m
}

func (v jobView) caveats() []prose.Text {
	if !v.Job.Waits() {
		return nil
	}
	isUnexplained := slices.ContainsFunc(v.Walls, func(w slurm.Wall) bool { return w.Rule == slurm.Said && w.Detail != "Priority" })
	lacksRoom := slices.ContainsFunc(v.Walls, func(w slurm.Wall) bool { return w.Cause == quota.NoRoomNow })
	whyHidden := prose.When(v.HidesAccounts, " (PrivateData)")
	return append([]prose.Text{
		prose.When(isUnexplained && !v.AccountsHidden, "I cannot work that reason out from what I see. It can be a minute old."),
		prose.When(v.AccountsHidden, prose.Sayf("I cannot see the limits of the account %s, or of those above it%s.", v.Job.Account, whyHidden)),
		prose.When(v.HidesJobs && v.SeesOneUser, "Other people's jobs are hidden, so some may be ahead of it."),
		prose.When(v.HidesReservations && v.SeesOneUser, "Reservations are hidden, so a maintenance may be in its way."),
		prose.When(v.PartitionUnseen, prose.Sayf("The partition %s is not in %s, so it and its room are unchecked.", v.Partition, slurm.PartitionsPart)),
		prose.When(v.PartitionRestricted && v.IsNew, prose.Sayf("Not everyone may use the partition %s, and I cannot see who may.", v.Partition)),
		prose.When(v.Unmodelled != "", prose.Sayf("The QOS %s scales limits, which I do not work out.", v.Unmodelled)),
		prose.When(v.Job.IsHeterogeneous, "It is one part of a heterogeneous job, whose other parts must be able to start too."),
		prose.When(v.Preempts && lacksRoom, "It may start sooner by preempting other jobs, which I do not work out."),
	}, sightWords(v.Sight)...)
}

var unchecked = map[slurm.Part]prose.Text{
	slurm.ConfigPart: "whether limits are enforced", slurm.NodesPart: "room", slurm.PartitionsPart: "partitions and room",
	slurm.ReservationsPart: "reservations", slurm.LimitsPart: "the limits of accounts and QOS", slurm.QOSPart: "the flags of QOS",
}

func sightWords(s slurm.Sight) []prose.Text {
	words := prose.Each(s.Troubles, func(trouble string) prose.Text { return prose.Plainly(trouble) + "." })
	if len(s.Missing) > 0 {
		what := prose.Each(s.Missing, func(part slurm.Part) prose.Text { return prose.Sayf("%s (%s)", unchecked[part], part) })
		words = append(words, prose.Sayf("Missing, and so unchecked: %s.", prose.Joined(what, "; ")))
	}
	return words
}

// report is the answer for programs.
func (v jobView) report() answer.Report {
	r := answer.NewReport(string(v.Job.ID), v.Verdict, v.headline(), slices.Concat(v.firstSteps(), v.remedies()))
	r.AsOf, r.Stale = v.AsOf, v.Lost != ""
	for _, w := range v.Walls {
		r.Blockers = append(r.Blockers, answer.BlockerOf(w.Blocker))
	}
	if v.Job.Waits() {
		r.Said = v.Job.Reason
		r.ExpectedStart = v.Job.Start
	}
	r.Ending = endings[v.Job.State]
	r.AddCaveats(append(v.caveats(), answer.StaleSince(v.Lost, v.AsOf)))
	if v.Outlook != nil {
		r.History = answer.HistoryOf(*v.Outlook, v.Focus)
	}
	return r
}

var endings = map[slurm.State]quota.Ending{
	slurm.Completed: quota.Completed, slurm.TimedOut: quota.TimedOut, slurm.OutOfMemory: quota.OutOfMemory,
	"FAILED": quota.Failed, "CANCELLED": quota.Deleted, "NODE_FAIL": quota.MachineLost, "PREEMPTED": quota.Preempted,
}
