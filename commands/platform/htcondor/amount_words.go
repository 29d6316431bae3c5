package htcondor

import (
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
)

// inOwnUnit writes memory as a submit file does.
func inOwnUnit(r quota.Resource, a quota.Amount) prose.Text {
	if r == quota.Memory {
		return prose.Number(a/quota.MiB) + " MB"
	}
	if r == condor.Disk && a < quota.MiB {
		return prose.Number(a/quota.KiB) + " KB"
	}
	return prose.Size(r, a)
}

func inOwnUnitOf(r quota.Resource, a quota.Amount) prose.Text {
	return prose.Either(r == quota.Memory, inOwnUnit(r, a)+" of memory", prose.SizeOf(r, a))
}

func cores(a quota.Amount) prose.Text {
	const many = 100 * quota.Core // a fraction of one says nothing then
	if a >= many {
		return prose.Number((a+quota.Core/2)/quota.Core) + " cores"
	}
	return prose.Size(quota.CPU, (a + quota.Core/200).RoundDown(quota.Core/100))
}

// charged words an amount of a quota or a ceiling, or of their use.
func charged(s condor.Sight, a quota.Amount) prose.Text {
	if !s.Weighted {
		return cores(a)
	}
	return bare(a) + prose.Either(a == quota.Core, " unit", " units")
}

func coresAndMemory(a quota.Amounts) prose.Text {
	return cores(a[quota.CPU]) + prose.When(a[quota.Memory] > 0, " and "+inOwnUnit(quota.Memory, a[quota.Memory]))
}

// tenths is a share to one decimal.
func tenths(s quota.Share) prose.Text { return prose.Sayf("%.1f%%", float64(s)/float64(quota.Percent)) }

// bare is a number of cores without its unit.
func bare(a quota.Amount) prose.Text {
	figure, _, _ := strings.Cut(string(cores(a)), " ")
	return prose.Text(figure)
}
