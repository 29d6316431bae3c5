package notify

import (
	"encoding/json"
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func person(p storage.Person) prose.Text {
	return prose.Either(p == "", "quotabot", prose.Sayf("%s", p))
}

// stateText is where a request stands, after its name.
func stateText(r storage.Request) prose.Text {
	_, merged := r.Last(storage.Merged)
	_, begun := r.TookEffectAt()
	lastSeen, _ := r.Last(storage.Action(storage.Live), storage.Action(storage.Closed), storage.RolledBack, storage.Replaced, storage.WrittenDown, storage.Ended)
	switch {
	case r.State == storage.Proposed && r.Revision.CounterOffer && r.Revision.Accepted && len(r.Revision.Approvals) > 0:
		return "is a counter-offer that was accepted, waiting for a further approval"
	case r.State == storage.Proposed && r.Revision.CounterOffer && (r.Revision.ConfirmedBy == "" || r.Revision.Accepted):
		return "is a counter-offer, waiting for a reviewer to confirm its values"
	case r.State == storage.Proposed && r.Revision.CounterOffer:
		return prose.Sayf("is a counter-offer, waiting for %s", person(r.Requester))
	case r.State == storage.Proposed:
		return "is waiting for review"
	case lastSeen.Action == storage.Ended && begun:
		return "has ended"
	case lastSeen.Action == storage.RolledBack && (r.State == storage.Opened || r.State == storage.Closed):
		return "was live, but has been rolled back"
	case lastSeen.Action == storage.Replaced:
		return "was live, until a later request replaced it"
	case r.State == storage.MergedOnly:
		return "is merged"
	case lastSeen.Action == storage.WrittenDown:
		return "is done, as far as I can see"
	case r.State == storage.Opened:
		return prose.Either(merged, "is merged, but not live yet", "is approved and opened, but not live yet")
	case r.State == storage.Live:
		return "is live"
	case r.State == storage.Failed:
		return "is approved, but could not be opened"
	case r.State == storage.Approved:
		return "is approved"
	case r.State == storage.Expired:
		return "has expired"
	default:
		return prose.Sayf("was %s", r.State)
	}
}

// adviceOf is the bot's reasoning on a revision, with its warnings apart.
func adviceOf(rev storage.Revision) (warnings, advice prose.Message) {
	var whole prose.Message
	// Advice that cannot be read is left out; the values beside it are what is approved.
	_ = json.Unmarshal(rev.Advice, &whole)
	for _, block := range whole.Blocks {
		if block.Warning {
			warnings.Blocks = append(warnings.Blocks, block)
		} else {
			advice.Blocks = append(advice.Blocks, block)
		}
	}
	return warnings, advice
}

// warningsOf has the platform's warnings, and then those of the evidence.
func warningsOf(r storage.Request) prose.Message {
	warnings, _ := adviceOf(r.Revision)
	return warnings.Then(evidenceWarnings(r))
}

// approvalSummary is what an approval covers, and why: the same in a patch and a ticket. More people than the
// reviewers read those, so it names no tenant but those whose limits change.
func approvalSummary(rev storage.Revision, changes []quota.Change) prose.Message {
	if len(rev.PublicAdvice) > 0 {
		rev.Advice = rev.PublicAdvice
	}
	m, advice := adviceOf(rev)
	listChanges(&m, rev, changes)
	m.Say(withheld(rev))
	return m.Then(publishedEvidence(rev)).Then(advice).Full()
}

// withheld says that a tenant is not shown all of the changes.
func withheld(rev storage.Revision) prose.Text {
	if !rev.Partial || len(rev.Withheld) == 0 {
		return ""
	}
	return prose.Sayf("It also changes the quota of %s, which only reviewers see.", prose.Counted(len(rev.Withheld), "other group"))
}

// listChanges adds the values that an approval covers, which are the last to be cut.
func listChanges(m *prose.Message, rev storage.Revision, changes []quota.Change) {
	if len(changes) == 0 {
		return
	}
	if changes[0].Kind == quota.Setting { // an expression is too long for a column
		m.List(prose.Bullets, exactValues(rev, changes)...)
	} else {
		m.Table(changeHeading(rev), answer.ChangeRows(changes))
	}
	m.Blocks[len(m.Blocks)-1].Vital = true
}

func changeHeading(rev storage.Revision) []prose.Text {
	if rev.Sequel.Kind == storage.Extension {
		return []prose.Text{"Limit", "Before", "Kept"}
	}
	return answer.ChangeHeading
}

// AllChanges lists the changes of a revision that has too many for a card, in as many messages as that takes.
func AllChanges(r storage.Request) (pages []prose.Message) {
	all := r.Revision.Changes
	first := 1
	if len(all) <= prose.MostVitalRows {
		return nil
	}
	for changes := range slices.Chunk(all, prose.MostVitalRows) {
		m := prose.New(prose.Sayf("%s, changes %d to %d of %d.", revisionName(r), first, first+len(changes)-1, len(all)))
		listChanges(&m, r.Revision, changes)
		pages = append(pages, m)
		first += len(changes)
	}
	return pages
}
