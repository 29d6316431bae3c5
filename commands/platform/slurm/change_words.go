package slurm

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/slurm"
	"github.com/quotabot/quotabot/storage"
)

var (
	_ platform.Adviser      = cluster{}
	_ platform.TicketWriter = cluster{}
)

func titleOf(changes []quota.Change) string {
	names := prose.Each(changes, func(c quota.Change) prose.Text { return prose.Sayf("%s of the %s", answer.LimitName(c), c.Name) })
	return prose.Plain{}.Line(answer.VerbOf(changes) + " " + prose.Listed(names, "and"))
}

// effectOn says what some changes do for a job that waits. It is empty without one.
func (c cluster) effectOn(j *slurm.Job, changes []quota.Change) prose.Text {
	if j == nil || !j.Waits() {
		return ""
	}
	left := c.With(j, changes)
	if len(left) == 0 {
		return prose.Sayf("With this, nothing that I can check is in the way of job %s.", j.ID)
	}
	view := c.viewOf(c.Judge(j), platform.Viewer{})
	return prose.Sayf("Job %s would still wait: %s.", j.ID, view.wall(left[0]))
}

// AdviceOn implements platform.Adviser.
func (c cluster) AdviceOn(changes []quota.Change, _ platform.Viewer) prose.Message {
	var m prose.Message
	for _, change := range changes {
		l, _ := c.LimitOf(change)
		m.SayFirst(c.reachOf(l))
		m.Warn(excess(l, change), nothingStops)
	}
	m.Say(answer.StaleSince(c.Lost, c.AsOf))
	return m
}

const notEnforced prose.Text = "This cluster enforces no limit of an account or a QOS (AccountingStorageEnforce), so those have no effect."

const nothingStops prose.Text = "No running job is stopped, but new ones wait until the use has fallen."

// reachOf says whom a change affects besides the asker.
func (c cluster) reachOf(l slurm.Limit) prose.Text {
	switch {
	case !c.Enforces && l.Holder.Kind != slurm.OfPartition:
		return notEnforced
	case isPublic(l.Holder):
		return prose.Sayf("This changes the limit for everyone who uses %s.", holderWords(l.Holder))
	case l.Holder.Kind == slurm.OfUser:
		return ""
	}
	for _, h := range c.Holders() {
		if h.Kind == slurm.OfQOS && c.Limit(h, l.Key).Amount != quota.NoLimit {
			return prose.Sayf("It does not count for jobs in %s, whose own %s comes first.", holderWords(h), l.Rule)
		}
	}
	return ""
}

// excess is a clause, which is empty unless the use is above the new value.
func excess(l slurm.Limit, change quota.Change) prose.Text {
	return prose.When(l.Used > change.New, prose.Sayf("the use is %s, which is above %s", amountOf(l.Resource, l.Used), size(l.Resource, change.New)))
}

// RunningAbove implements platform.Adviser.
func (c cluster) RunningAbove(changes []quota.Change, _ platform.Viewer) prose.Message {
	var m prose.Message
	for _, change := range changes {
		if l, _ := c.LimitOf(change); l.Used > change.New {
			m.Say(prose.Sentence(excess(l, change)), nothingStops)
		}
	}
	return m
}

// TicketWords has the lines to type, and those that take them back.
func (c cluster) TicketWords(rev storage.Revision) storage.TicketWords {
	words := storage.TicketWords{Limits: map[string]string{}}
	var lines, undo []string
	for _, change := range rev.Ticket {
		words.Limits[change.Target()] = change.Name + ", " + prose.Plain{}.Line(answer.LimitName(change))
		lines = append(lines, prose.CommandLine(c.CommandFor(change)))
		undo = append(undo, "# "+prose.CommandLine(c.CommandFor(change.Reversed())))
		if l, _ := c.LimitOf(change); l.Holder.Kind == slurm.OfPartition {
			lines = append(lines, "# Set "+slurm.Setting(change)+" in slurm.conf too, or the next reconfigure undoes it.")
		}
	}
	words.Whole = strings.Join(slices.Concat(lines, []string{"# To undo it:"}, undo), "\n")
	return words
}
