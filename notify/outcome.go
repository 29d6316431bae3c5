package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// outcomeOf says what an approval would open.
func outcomeOf(rev storage.Revision) prose.Text {
	var sentences []prose.Text
	if p := rev.Patch; p != nil {
		sentences = append(sentences, patchEdits(rev), carrying(rev.Carried))
		sentences = append(sentences, prose.When(p.WithTicket && len(rev.Ticket) == 0, "A ticket goes beside it."))
	}
	if len(rev.Ticket) > 0 {
		sentences = append(sentences, obstacle(rev)+", so "+prose.Either(rev.Patch == nil, "this", "that part")+" becomes a ticket.")
	}
	return prose.Joined(sentences, " ")
}

// patchEdits lists what a revision's patch sets, unless the table of changes has said the same.
func patchEdits(rev storage.Revision) prose.Text {
	p := rev.Patch
	file := prose.Plainly(p.File) + prose.When(p.Forge != "", prose.Sayf(" of %s", p.Repository))
	if len(p.Edits) == 0 {
		return prose.Sayf("%s has these values already, so they only need deploying.", file)
	}
	inTable := map[patch.Edit]bool{}
	for _, c := range rev.Changes {
		inTable[patch.Edit{Name: string(c.Scope), Old: quota.Count.Literal(c.Old)}] = true
	}
	notInTable := func(e patch.Edit) bool { return !inTable[patch.Edit{Name: e.Name, Old: e.Old}] }
	if rev.Changes[0].Kind == quota.Setting || !slices.ContainsFunc(p.Edits, notInTable) {
		return prose.Sayf("The patch changes only these values in %s.", file)
	}
	edits := prose.Each(p.Edits, func(e patch.Edit) prose.Text {
		if e.New == "" {
			return prose.Sayf("%s from %s to nothing (it is taken out)", e.Name, e.Old)
		}
		from := prose.When(e.Old != "", prose.Sayf("from %s ", e.Old))
		awaitsTicket := p.WithTicket && p.RecordsTicket(e) && rev.Task == ""
		return prose.Sayf("%s %sto %s", e.Name, from, prose.Either(awaitsTicket, "the ticket's id", prose.Plainly(e.New)))
	})
	return prose.Sayf("The patch sets, in %s: %s.", file, prose.Joined(edits, "; "))
}

func carrying(carried []quota.Change) prose.Text {
	return prose.When(len(carried) > 0,
		prose.Sayf("It also carries what is live but not merged yet: %s.",
			prose.Listed(prose.Each(answer.WithoutTwins(carried), answer.ChangeText), "and")))
}
