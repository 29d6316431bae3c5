package slurm

import (
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
)

// wall is a clause that says what is in the job's way, with the figures.
func (v jobView) wall(w slurm.Wall) prose.Text {
	switch {
	case w.Rule == slurm.Said:
		return prose.Joined([]prose.Text{prose.Sayf("Slurm gives the reason `%s`", w.Detail), reported(w.Finding())}, ", which means that ")
	case slurm.KindOf(w.Rule).Rule != "":
		return v.limitWall(w) + prose.Sayf(" (%s)", w.Rule)
	case w.Cause == quota.Held:
		return v.ownWall(w)
	case w.Cause == quota.TooLarge || w.Cause == quota.NoRoomNow:
		return v.roomWall(w)
	}
	switch w.Rule {
	case slurm.PartitionClosed:
		return prose.Sayf("an admin has closed the partition %s (%s)", w.Name, w.Detail)
	case slurm.NotAllowed:
		return prose.Sayf("the partition %s takes no jobs of the %s", w.Name, w.Detail)
	case slurm.WrongQOS:
		return prose.Sayf("%s may no longer use its QOS, %s", v.Job.User, v.Job.QOS)
	case slurm.MemoryCap:
		return prose.Sayf("it asks for %s on a node, and the partition %s allows %s", amountOf(w.Resource, w.Asked), w.Name, size(w.Resource, w.Limit))
	case slurm.Licence:
		return prose.Sayf("it needs %s of %s, and %s of %s are free", prose.Counted(w.Asked, "licence"), w.Name, prose.Number(w.Limit-w.Used), prose.Number(w.Limit))
	case slurm.OneUser:
		return "the nodes that have room run other users' jobs, and take only one user's at a time"
	case slurm.TmpDisk:
		return prose.Sayf("it asks for %s of temporary disk, and no node of the partition %s has that much", prose.Size(quota.Memory, w.Asked), v.Partition)
	case slurm.Features:
		if w.Detail == "" {
			return prose.Sayf("no node of the partition %s is one that it may use", v.Partition)
		}
		return prose.Sayf("no node of the partition %s that it may use has the features `%s`", v.Partition, w.Detail)
	case slurm.NodesClosed:
		nodes := prose.Sayf("the node %s, which is", w.Name)
		if w.Count != 1 {
			nodes = prose.Sayf("some of %s, such as %s, which are", prose.Counted(w.Count, "node"), w.Name)
		}
		return prose.Sayf("it needs %s out of service%s", nodes, prose.When(w.Detail != "", prose.Sayf(" (%s)", prose.Quoted(w.Detail))))
	case slurm.Priority:
		other := prose.Either(v.Sees(w.Job.Account), prose.Sayf("job %s", w.Job.ID), "a job")
		return prose.Sayf("the free room is kept for %s with a higher priority, which is to start %s, before this one's %s would be up",
			other, when(w.From, v.AsOf), span(v.Minutes))
	default:
		return v.reservationWall(w)
	}
}

func (v jobView) reservationWall(w slurm.Wall) prose.Text {
	what := prose.Either(w.Rule == slurm.Maintenance, prose.Sayf("maintenance (%s)", w.Name), prose.Sayf("the reservation %s", w.Name))
	if !w.From.After(v.AsOf) {
		return prose.Sayf("the nodes that it needs are taken by %s, which ends %s", what, when(w.Until, v.AsOf))
	}
	return prose.Sayf("it may run for %s, but %s takes its nodes %s, and ends %s",
		amountOf(slurm.Minutes, v.Minutes), what, when(w.From, v.AsOf), when(w.Until, v.AsOf))
}

func (v jobView) ownWall(w slurm.Wall) prose.Text {
	switch w.Rule {
	case slurm.HeldByOwner:
		return "its owner has put it on hold"
	case slurm.HeldByAdmin:
		return "an admin has put it on hold"
	case slurm.HeldBySlurm:
		return prose.Sayf("Slurm has put it on hold (%s)", w.Detail)
	case slurm.BeginTime:
		return prose.Sayf("it is set to begin %s", when(w.From, v.AsOf))
	case slurm.OwnReservation:
		return prose.Sayf("its reservation %s begins %s", w.Name, when(w.From, v.AsOf))
	case slurm.Throttle:
		return prose.Sayf("its array is set to run %s at once, and %s running", prose.Counted(w.Limit, "task"), areNow(w.Used))
	default:
		return dependencyWall(w)
	}
}

func areNow(count quota.Amount) prose.Text {
	return prose.Number(count) + prose.Either(count == 1, " is", " are")
}

var conditions = map[string]prose.Text{"after": "has started", "afterok": "has succeeded", "afternotok": "has failed", "aftercorr": "has done the same task"}

func dependencyWall(w slurm.Wall) prose.Text {
	if w.Name == "" {
		return prose.Sayf("it is set to wait for its owner's other jobs of the same name (%s)", w.Detail)
	}
	awaited := prose.Either(conditions[w.Detail] == "", "has ended", conditions[w.Detail])
	clause := prose.Sayf("it is set to start %s job %s %s", prose.Either(w.Asked > 0, span(w.Asked)+" after", "once"), w.Name, awaited)
	switch {
	case w.Lasting && w.Job != nil && w.Job.State.Verdict() == quota.Ended:
		return prose.Sayf("%s, but %s", clause, ending(w.Job, "that job"))
	case w.Lasting:
		return clause + ", which can no longer happen"
	default:
		others := prose.Either(w.IsAny, ", or another of its conditions is met", prose.Sayf(", and has %s", prose.Counted(w.Count-1, "more condition")))
		return clause + prose.When(w.Count > 1, others)
	}
}

func (v jobView) limitWall(w slurm.Wall) prose.Text {
	k, holder := slurm.KindOf(w.Rule), holderWords(w.Holder)
	asked, limit, used := amountOf(w.Resource, w.Asked), size(w.Resource, w.Limit), size(w.Resource, w.Used)
	if w.Holder.Kind == slurm.OfQOS && w.Holder.Name != v.Job.QOS {
		holder = prose.Sayf("its partition's QOS %s", w.Holder.Name)
	}
	who := holder
	switch {
	case w.Holder.Kind == slurm.OfAccount && w.Holder.Scope() != v.Job.Account:
		who = prose.Sayf("%s, which %s is part of,", holder, v.Job.Account)
	case w.Holder.Kind != slurm.OfQOS:
	case k.Reach == slurm.EachUser:
		who = "each user of " + holder
	case k.Reach == slurm.EachAccount:
		who = "each account in " + holder
	default:
		who = "all jobs in " + holder + " together"
	}
	switch {
	case k.Measure == slurm.Least:
		return prose.Sayf("it asks for %s, and %s takes only jobs of at least %s", asked, holder, limit)
	case k.IsCap():
		whose := "in " + holder
		if w.IsInherited {
			whose = prose.Sayf("in the account %s", w.Holder.Account)
		} else if w.Holder.Kind == slurm.OfUser {
			whose = "of " + holder
		}
		onNode := prose.When(k.Reach == slurm.EachNode, " on a node")
		return prose.Sayf("it needs %s%s, and the most for one job %s is %s", asked, onNode, whose, limit)
	case k.Measure == slurm.Queued:
		return prose.Sayf("%s may have %s in the queue, and %s there", who, amountOf(w.Resource, w.Limit), areNow(w.Used))
	case w.Resource == slurm.Jobs:
		return prose.Sayf("%s may run %s at once, and %s running", who, amountOf(w.Resource, w.Limit), areNow(w.Used))
	case k.Measure == slurm.Spent:
		return prose.Sayf("%s may spend %s, of which %s are used up, and it may need %s", who, amountOf(w.Resource, w.Limit), used, size(w.Resource, w.Asked))
	case k.Measure == slurm.Remaining:
		return prose.Sayf("%s may have %s left to run; running jobs have %s, and it adds %s", who, amountOf(w.Resource, w.Limit), used, size(w.Resource, w.Asked))
	case w.Lasting:
		return prose.Sayf("it needs %s, and %s may have only %s at once", asked, who, limit)
	default:
		return prose.Sayf("it needs %s, and %s may have %s at once, with %s in use", asked, who, limit, used)
	}
}

func (v jobView) roomWall(w slurm.Wall) prose.Text {
	asked, has := amountOf(w.Resource, w.Asked), size(w.Resource, w.Limit)
	isNow := w.Cause == quota.NoRoomNow
	switch {
	case w.Resource == slurm.Nodes:
		would := prose.Either(isNow, "would have room for it", "would be large enough")
		return prose.Sayf("it needs %s at once, and %s in the partition %s %s", asked, has, v.Partition, would)
	case w.Rule == slurm.OverNodes:
		return prose.Sayf("it needs %s, and the nodes that it may take together have %s%s", asked, has, prose.When(isNow, " free"))
	case isNow && v.Job.Exclusive && w.Resource == quota.CPU:
		return prose.Sayf("it asks for a node to itself, and every one in the partition %s has jobs", v.Partition)
	case w.Rule == quota.Combination:
		return prose.Sayf("it needs %s on one node, and those with enough of the rest have at most %s%s", asked, has, prose.When(isNow, " free"))
	case isNow:
		return prose.Sayf("it needs %s on one node, and the most that a suitable one in the partition %s has free is %s", asked, v.Partition, has)
	default:
		usable := prose.When(v.NamesNodes, " that it may use")
		return prose.Sayf("it needs %s on one node, and the largest in the partition %s%s has %s", asked, v.Partition, usable, has)
	}
}

// ending is a clause on how a job has ended.
func ending(j *slurm.Job, it prose.Text) prose.Text {
	switch j.State {
	case slurm.Completed:
		return it + " ran to its end"
	case slurm.TimedOut:
		return prose.Sayf("%s was stopped at its time limit of %s", it, size(slurm.Minutes, j.Minutes))
	case slurm.OutOfMemory:
		return it + " used more memory than it asked for"
	case "FAILED":
		return it + " failed"
	case "CANCELLED":
		return it + " was cancelled"
	default:
		return prose.Sayf("%s is %s", it, j.State)
	}
}
