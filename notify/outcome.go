package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// outcomeOf says what an approval would open. It follows the table of changes, and so does not repeat that.
func outcomeOf(rev storage.Revision) prose.Text { return outcome(rev, editsBeyondTable(rev)) }

// outcomeInFull is outcomeOf with every edit, in the file's own names.
func outcomeInFull(rev storage.Revision) prose.Text {
	if rev.Patch == nil || isToldByName(rev) {
		return outcomeOf(rev)
	}
	return outcome(rev, rev.Patch.Edits)
}

func outcome(rev storage.Revision, listed []patch.Edit) prose.Text {
	var sentences []prose.Text
	if p := rev.Patch; p != nil {
		sentences = append(sentences, patchEdits(rev, listed), proofOf(*p), carrying(rev.Carried))
		sentences = append(sentences, prose.When(p.WithTicket && len(rev.Ticket) == 0, "A ticket goes beside it."))
	}
	if len(rev.Ticket) > 0 {
		sentences = append(sentences, Obstacle(rev)+", so "+prose.Either(rev.Patch == nil, "this", "that part")+" becomes a ticket.")
	}
	return prose.Joined(sentences, " ")
}

// isToldByName reports whether the table has each edit under the name that it has in the file.
func isToldByName(rev storage.Revision) bool {
	inTable := map[patch.Edit]bool{}
	for _, c := range rev.Changes {
		inTable[patch.Edit{Name: string(c.Scope), Old: quota.Count.Literal(c.Old)}] = true
	}
	notInTable := func(e patch.Edit) bool { return !inTable[patch.Edit{Name: e.Name, Old: e.Old}] }
	return rev.Changes[0].Kind == quota.Setting || !slices.ContainsFunc(rev.Patch.Edits, notInTable)
}

// editsBeyondTable keeps the edits whose values are those of no change. If more edits have a change's values than
// there are such changes, it cannot tell which is the extra one, and keeps all.
func editsBeyondTable(rev storage.Revision) []patch.Edit {
	if rev.Patch == nil || isToldByName(rev) {
		return nil
	}
	var beyond []patch.Edit
	unmatched := rev.Patched()
	for _, e := range rev.Patch.Edits {
		makes := func(c quota.Change) bool {
			return writes(e.New, c.Resource, c.New) && (e.Old == "" || writes(e.Old, c.Resource, c.Old))
		}
		i := slices.IndexFunc(unmatched, makes)
		switch {
		case i >= 0:
			unmatched = slices.Delete(unmatched, i, i+1)
		case slices.ContainsFunc(rev.Changes, makes):
			return rev.Patch.Edits
		default:
			beyond = append(beyond, e)
		}
	}
	return beyond
}

// writes reports whether a file's text is an amount, with its unit or as a bare number of GiB.
func writes(text string, r quota.Resource, a quota.Amount) bool {
	literal := r.Unit().Literal(a)
	return text == literal || text+"Gi" == literal
}

// patchEdits names a revision's file, and lists some of the edits.
func patchEdits(rev storage.Revision, listed []patch.Edit) prose.Text {
	p := rev.Patch
	file := filesOf(*p) + prose.When(p.Forge != "", prose.Sayf(" of %s", p.Repository))
	if len(p.Edits) == 0 {
		return prose.Sayf("%s has these values already, so they only need deploying.", file)
	}
	if len(listed) == 0 && p.Proof.Method != "" {
		return prose.Sayf("The patch is to %s.", file)
	}
	if len(listed) == 0 {
		return prose.Sayf("The patch changes only these values in %s.", file)
	}
	edits := prose.Each(listed, func(e patch.Edit) prose.Text {
		if e.New == "" {
			return prose.Sayf("%s from %s to nothing (it is taken out)", e.Name, e.Old)
		}
		from := prose.When(e.Old != "", prose.Sayf("from %s ", e.Old))
		awaitsTicket := p.WithTicket && p.RecordsTicket(e) && rev.Task == ""
		return prose.Sayf("%s %sto %s", e.Name, from, prose.Either(awaitsTicket, "the ticket's id", prose.Plainly(e.New)))
	})
	if len(listed) < len(p.Edits) {
		return prose.Sayf("The patch changes these values in %s, and also sets %s.", file, prose.Joined(edits, "; "))
	}
	return prose.Sayf("The patch sets, in %s: %s.", file, prose.Joined(edits, "; "))
}

func filesOf(p storage.Patch) prose.Text {
	return prose.Listed(prose.Each(p.Files(), prose.Plainly), "and")
}

var methodWords = map[patch.Method]prose.Text{
	patch.ByReading: "on the manifests", patch.ByKustomize: "with kustomize", patch.ByHelm: "by rendering the chart",
	patch.ByTerraform: "on Terraform's files", patch.ByTemplate: "by filling in the template", patch.BySettings: "on the settings",
}

// proofOf says what is known of a patch's effect.
func proofOf(p storage.Patch) prose.Text {
	switch {
	case len(p.Edits) == 0 || p.Proof.Method == "":
		return ""
	case p.Proof.Method == patch.ByValues:
		return "I cannot render what uses these values, so I have checked only that no other value in the file changes."
	case p.Proof.FromLive:
		return prose.Sayf("Proved %s: it starts from the live values, and nothing else changes.", methodWords[p.Proof.Method])
	default:
		return prose.Sayf("Proved %s: nothing else changes. An earlier change is not both merged and live yet.", methodWords[p.Proof.Method])
	}
}

func carrying(carried []quota.Change) prose.Text {
	return prose.When(len(carried) > 0,
		prose.Sayf("It also carries what is live but not merged yet: %s.",
			prose.Listed(prose.Each(answer.WithoutTwins(carried), answer.ChangeText), "and")))
}
