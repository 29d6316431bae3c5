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
		sameAsTable := rev.Changes[0].Kind == quota.Setting || !slices.ContainsFunc(p.Edits, func(e patch.Edit) bool {
			return !slices.ContainsFunc(rev.Changes, func(c quota.Change) bool { return string(c.Scope) == e.Name && quota.Count.Literal(c.Old) == e.Old })
		})
		edits := prose.Each(p.Edits, func(e patch.Edit) prose.Text {
			return prose.Sayf("%s %sto %s", e.Name, prose.When(e.Old != "", prose.Sayf("from %s ", e.Old)), prose.Either(p.WithTicket && p.IsVersion(e) && rev.Task == "", "the ticket's id", prose.Plainly(e.New)))
		})
		file := prose.Plainly(p.File) + prose.When(p.Forge != "", prose.Sayf(" of %s", p.Repository))
		sentences = append(sentences, prose.Either(sameAsTable, prose.Sayf("The patch changes only these values in %s.", file), prose.Sayf("The patch sets, in %s: %s.", file, prose.Joined(edits, "; "))), carrying(rev.Carried),
			prose.When(p.WithTicket && len(rev.Ticket) == 0, "A ticket goes beside it."))
	}
	if len(rev.Ticket) > 0 {
		sentences = append(sentences, obstacle(rev)+", so "+prose.Either(rev.Patch == nil, "this", "that part")+" becomes a ticket.")
	}
	return prose.Joined(sentences, " ")
}

func carrying(carried []quota.Change) prose.Text {
	return prose.When(len(carried) > 0, prose.Sayf("It also carries what is live but not merged yet: %s.", prose.Listed(prose.Each(answer.WithoutTwins(carried), answer.ChangeText), "and")))
}
