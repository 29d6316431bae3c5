package notify

import (
	"encoding/json"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func person(p storage.Person) Text { return either(p == "", "quotabot", sayf("%s", p)) }

// title says in a few words what a revision does.
func title(rev storage.Revision) Text {
	first := rev.Changes[0]
	ofKind := func(kind quota.ChangeKind) []quota.Change {
		return slices.DeleteFunc(slices.Clone(rev.Changes), func(c quota.Change) bool { return c.Kind != kind })
	}
	switch caps, clouds := ofKind(quota.PoolCap), ofKind(quota.CloudQuota); {
	case first.Kind == quota.Setting:
		return settingsTitle(rev.Changes)
	case len(clouds) > 0:
		return sayf("raise the cloud quota %s of %s", listed(each(clouds, func(c quota.Change) Text { return name(c.Resource) }), "and"), clouds[0].Scope)
	case len(caps) > 0:
		verb := either(slices.ContainsFunc(caps, func(c quota.Change) bool { return c.New > c.Old }), "change", "lower")
		return sayf("%s maxCapacity of %s", verb, either(len(caps) == 1, name(first.Scope), counted(len(caps), "pool")))
	case len(ofKind(quota.MachineSize)) == len(rev.Changes):
		return sayf("add workers that offer %s", sizeOf(first.Resource, first.New))
	default:
		var nouns []Text
		for _, c := range rev.Changes {
			if c.Kind != quota.MachineSize && !slices.Contains(nouns, noun(c.Resource)) {
				first, nouns = c, append(nouns, noun(c.Resource))
			}
		}
		return sayf("raise the %s quota of %s", listed(nouns, "and"), first.Scope)
	}
}

// standing is where a request stands, after its name.
func standing(r storage.Request) Text {
	_, merged := r.Last(storage.Merged)
	lastSeen, _ := r.Last(storage.Action(storage.Live), storage.Action(storage.Closed), storage.RolledBack, storage.Replaced, storage.WrittenDown)
	switch {
	case r.State == storage.Proposed && r.Revision.CounterOffer && r.Revision.ConfirmedBy == "":
		return "is a counter-offer, waiting for a reviewer to confirm its values"
	case r.State == storage.Proposed && r.Revision.CounterOffer:
		return sayf("is a counter-offer, waiting for %s", person(r.Requester))
	case r.State == storage.Proposed:
		return "is waiting for review"
	case lastSeen.Action == storage.RolledBack && (r.State == storage.Opened || r.State == storage.Closed):
		return "was live, but has been rolled back"
	case lastSeen.Action == storage.Replaced:
		return "was live, until a later request replaced it"
	case r.State == storage.MergedOnly:
		return "is merged"
	case lastSeen.Action == storage.WrittenDown:
		return "is done, as far as I can see"
	case r.State == storage.Opened:
		return either(merged, "is merged, but not live yet", "is approved and opened, but not live yet")
	case r.State == storage.Live:
		return "is live"
	case r.State == storage.Failed:
		return "is approved, but could not be opened"
	case r.State == storage.Approved:
		return "is approved"
	case r.State == storage.Expired:
		return "has expired"
	default:
		return sayf("was %s", r.State)
	}
}

var changeHeading = []Text{"Limit", "Now", "New"}

func changeRows(changes []quota.Change) [][]Text {
	var rows [][]Text
	for _, c := range changes {
		label := limitName(c)
		if c.Name != "" && c.Kind != quota.CloudQuota && c.Name != string(c.Scope) {
			label += sayf(" (%s)", c.Name)
		}
		rows = append(rows, []Text{label, size(c.Resource, c.Old), size(c.Resource, c.New)})
	}
	return rows
}

func newValue(c quota.Change) Text {
	return either(c.Kind == quota.Setting, sayf("`%s`", c.To), size(c.Resource, c.New))
}

// adviceOf is the bot's reasoning on a revision, with its warnings apart.
func adviceOf(rev storage.Revision) (warnings, advice Message) {
	var whole Message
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

// substance is what an approval covers, and why: the same in a card, a patch and a ticket.
func substance(rev storage.Revision, changes []quota.Change) Message {
	m, advice := adviceOf(rev)
	m.changes(changes)
	m.say(withheld(rev))
	return m.Then(advice)
}

// withheld says that a tenant is not shown all of the changes.
func withheld(rev storage.Revision) Text {
	if !rev.Partial || len(rev.Withheld) == 0 {
		return ""
	}
	return sayf("It also changes the quota of %s, which only reviewers see.", counted(len(rev.Withheld), "other group"))
}

// changes adds the values that an approval covers, which are the last to be cut.
func (m *Message) changes(changes []quota.Change) {
	if len(changes) > 0 && changes[0].Kind == quota.Setting { // an expression is too long for a column
		m.list(Bullets, each(changes, exactValue)...)
		m.Blocks[len(m.Blocks)-1].Vital = true
	} else if m.table(changeHeading, changeRows(changes)); len(changes) > 0 {
		m.Blocks[len(m.Blocks)-1].Vital = true
	}
}

// AllChanges lists the changes of a revision that has too many for a card, in as many messages as that takes.
func AllChanges(r storage.Request) (pages []Message) {
	all, first := r.Revision.Changes, 1
	if len(all) <= mostVitalRows {
		return nil
	}
	for changes := range slices.Chunk(all, mostVitalRows) {
		m := message(sayf("%s, changes %d to %d of %d.", revisionName(r), first, first+len(changes)-1, len(all)))
		m.changes(changes)
		pages, first = append(pages, m), first+len(changes)
	}
	return pages
}

// Requests lists requests. elsewhereOnly counts those that the asker could see elsewhere.
func Requests(requests []RequestView, all bool, elsewhereOnly int) Message {
	const elsewhere Text = "Others read along here, so ask in private or among the alerts for those of other tenants."
	if len(requests) == 0 && elsewhereOnly > 0 {
		return message(elsewhere)
	} else if len(requests) == 0 {
		return message(either(all, "There are no requests.", sayf("No request is open. For those that have ended: `/requests all`")))
	}
	m := message(sayf("%s%s.", counted(len(requests), "request"), when(!all, either(len(requests) == 1, " is open", " are open"))))
	var rows [][]Text
	for _, r := range requests {
		what := title(r.Revision)
		if r.Gone != NothingGone {
			what += sayf(" (%s)", r.Gone.Clause(r.Request))
		}
		rows = append(rows, []Text{revisionName(r.Request), name(r.State), person(r.Requester), what})
	}
	m.table([]Text{"Request", "State", "Asked by", "To"}, rows)
	m.say(when(elsewhereOnly > 0, elsewhere))
	return m
}
