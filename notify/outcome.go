package notify

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// outcomeOf says what an approval would open.
func outcomeOf(rev storage.Revision) Text {
	var sentences []Text
	if p := rev.Patch; p != nil {
		sameAsTable := rev.Changes[0].Kind == quota.Setting || !slices.ContainsFunc(p.Edits, func(e patch.Edit) bool {
			return !slices.ContainsFunc(rev.Changes, func(c quota.Change) bool { return string(c.Scope) == e.Name && quota.Count.Literal(c.Old) == e.Old })
		})
		edits := each(p.Edits, func(e patch.Edit) Text {
			return sayf("%s %sto %s", e.Name, when(e.Old != "", sayf("from %s ", e.Old)), either(p.WithTicket && p.IsVersion(e) && rev.Task == "", "the ticket's id", name(e.New)))
		})
		file := name(p.File) + when(p.Forge != "", sayf(" of %s", p.Repository))
		sentences = append(sentences, either(sameAsTable, sayf("The patch changes only these values in %s.", file), sayf("The patch sets, in %s: %s.", file, joined(edits, "; "))), carrying(rev.Carried),
			when(p.WithTicket && len(rev.Ticket) == 0, "A ticket goes beside it."))
	}
	if len(rev.Ticket) > 0 {
		sentences = append(sentences, obstacle(rev)+", so "+either(rev.Patch == nil, "this", "that part")+" becomes a ticket.")
	}
	return joined(sentences, " ")
}

func carrying(carried []quota.Change) Text {
	return when(len(carried) > 0, sayf("It also carries what is live but not merged yet: %s.", listed(each(shown(carried), change), "and")))
}
