package htcondor

import (
	"slices"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// What is in the way of an HTCondor job, and what is behind that.

// holdForSpooling is the code of the one hold that ends by itself.
const holdForSpooling = 16

// holdCauses are by HoldReasonCode.
var holdCauses = map[int]prose.Text{
	1:               "someone held it by hand",
	3:               "a rule in its own submit file held it",
	6:               "its program could not be started",
	7:               "its output file could not be opened",
	8:               "its input file could not be opened",
	12:              "its output could not be sent back",
	13:              "its input could not be sent to the machine",
	14:              "its working directory cannot be reached",
	15:              "it was submitted on hold",
	holdForSpooling: "its input is still being copied, and it is released by itself after that",
	21:              "a rule of its machine held it",
	26:              "a rule of the pool held it",
	34:              "it used more than it had asked for",
	46:              "it ran for longer than it may",
	47:              "it ran for longer than it may",
}

func (v jobView) hold() prose.Text {
	asked := v.Trial.Demand[quota.Memory]
	cause, known := holdCauses[v.Hold.Code]
	switch {
	case v.Hold.ForMemory && v.Hold.Usage > asked && asked > 0:
		return prose.Sayf("it used %s of memory, and had asked for %s", inOwnUnit(quota.Memory, v.Hold.Usage), inOwnUnit(quota.Memory, asked))
	case v.Hold.ForMemory:
		return "it was stopped for the memory that it used"
	case known:
		return cause
	default:
		return prose.Sayf("HTCondor gives the code %d", v.Hold.Code)
	}
}

func (v jobView) shortages(cause quota.Cause) []quota.Blocker {
	return slices.DeleteFunc(slices.Clone(v.Blockers), func(b quota.Blocker) bool { return b.Cause != cause })
}

func (v jobView) lacking(cause quota.Cause) prose.Text {
	short := v.shortages(cause)
	amounts := prose.Each(short, func(b quota.Blocker) prose.Text { return inOwnUnitOf(b.Resource, b.Asked) })
	return prose.Listed(amounts, "and") + prose.When(short[0].Rule == quota.Combination, " together")
}

// wall is a clause.
func (v jobView) wall(b quota.Blocker) prose.Text {
	switch {
	case b.Cause == quota.Held:
		return v.hold()
	case b.Rule == condor.GroupQuota && b.Limit < quota.Core:
		return prose.Sayf("the group %s has a quota of less than one core, and may not borrow", b.Name)
	case b.Rule == condor.GroupQuota:
		isOwn := quota.Scope(b.Name) == v.Job.Group
		group := prose.Either(isOwn, prose.Sayf("its group %s", b.Name), prose.Sayf("its parent group %s", b.Name))
		return prose.Sayf("%s uses %s, its quota is %s, and it may not borrow more", group, charged(v.Sight, b.Used), charged(v.Sight, b.Limit))
	case b.Rule == condor.UserCeiling:
		return prose.Sayf("%s uses %s, and an admin has set them a ceiling of %s", b.Name, charged(v.Sight, b.Used), charged(v.Sight, b.Limit))
	case b.Rule == condor.Concurrency && b.Test == quota.NotNow:
		return prose.Sayf("HTCondor says that the concurrency limit %s is reached", b.Name)
	case b.Rule == condor.Concurrency && b.Lasting:
		return prose.Sayf("it needs %s of the concurrency limit %s, which has only %s",
			prose.Counted(b.Asked, "unit"), b.Name, prose.Number(b.Limit))
	case b.Rule == condor.Concurrency:
		return prose.Sayf("running jobs hold %s of the %s of the concurrency limit %s%s",
			prose.Number(b.Used), prose.Counted(b.Limit, "unit"), b.Name, prose.When(b.Asked > 1, ", and it needs "+prose.Number(b.Asked)))
	case b.Cause == quota.TooLarge:
		return prose.Sayf("no machine%s has %s", v.thatItMayUse(), v.lacking(b.Cause))
	case b.Cause == quota.NoEligibleMachine:
		return v.clause()
	case v.Contest != nil && len(v.Contest.Causes) > 0:
		return prose.Sayf("no machine has %s free, and %s", v.lacking(b.Cause), v.contestCause(v.Contest.Causes[0]))
	default:
		return prose.Sayf("no machine%s has %s free", v.thatItMayUse(), v.lacking(b.Cause))
	}
}

// thatItMayUse narrows "no machine" where some are closed to the job.
func (v jobView) thatItMayUse() prose.Text {
	return prose.When(len(v.Trial.Eligible()) < len(v.Trial.Machines), " that it may use")
}

// background is whole sentences.
func (v jobView) background(b quota.Blocker) prose.Text {
	hasFree := v.FreeCores > 0
	free := prose.Sayf("The pool has %s free, but", cores(v.FreeCores))
	var sentences []prose.Text
	switch {
	case b.Cause == quota.Held:
		sentences = []prose.Text{
			prose.When(v.Hold.Code != holdForSpooling, prose.Detail("A held job does not run until it is released.")),
			prose.When(v.Hold.Reason != "", prose.Sayf("HTCondor says: %s.", prose.Quoted(v.Hold.Reason))),
			prose.When(v.Hold.ForMemory, "It was stopped on its way up, so it may need more than that."),
		}
	case b.Rule == condor.GroupQuota:
		sentences = []prose.Text{
			prose.Detail("A group's quota is the most cores that its jobs are given together."),
			prose.When(hasFree, free+" this group takes no surplus."),
			prose.When(b.Used > b.Limit, prose.Detail("A group can be above its quota, as when it has borrowed, or has filled a machine that it was given.")),
			prose.When(!b.Lasting, prose.Spare("The job can start when enough of the group's other jobs have ended.")),
		}
	case b.Rule == condor.UserCeiling:
		return prose.Sayf("It can start when enough of their other jobs have ended. An admin can change that with `condor_userprio -setceiling`.")
	case b.Rule == condor.Concurrency:
		sentences = []prose.Text{
			prose.Detail("Such a limit counts something that all jobs share, such as licences."),
			prose.When(hasFree, free+" that does not help."),
			prose.When(!b.Lasting, prose.Spare("The job can start when a holder ends.")),
		}
	case b.Cause == quota.TooLarge:
		sentences = prose.Each(v.shortages(b.Cause), largestOffer)
		mustFit := prose.Either(v.FixedSlots,
			"A machine that is cut into fixed slots counts as several, and a job must fit in one. Neither waiting nor more quota would help.",
			"A job must fit on one machine, so neither waiting nor more quota would help.")
		sentences = append(sentences, mustFit)
	case b.Cause == quota.NoRoomNow:
		sentences = []prose.Text{prose.Detail("A job must fit on one machine."), prose.Spare(v.holders())}
		// A job that is held, or blocked in another way, is in no contest for room.
		if v.Contest != nil && len(v.Contest.Causes) == 0 {
			sentences = append(sentences, v.prospects())
		}
	default:
		return v.clauseBackground()
	}
	return prose.Joined(sentences, " ")
}

func largestOffer(b quota.Blocker) prose.Text {
	largest := prose.Either(b.Rule == quota.Combination, "Of the machines that have the rest, the largest offers", "The largest offers")
	amount := prose.Either(b.Limit == 0, "no "+prose.Noun(b.Resource), inOwnUnitOf(b.Resource, b.Limit))
	return prose.Sayf("%s %s.", largest, amount)
}
