package notify

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

func changesOfKind(changes []quota.Change, kind quota.ChangeKind) []quota.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c quota.Change) bool { return c.Kind != kind })
}

// title says in a few words what a revision does.
func title(rev storage.Revision) prose.Text {
	words, _ := titleAndScope(rev)
	return withSequel(words, rev)
}

func titleNamesSubject(rev storage.Revision) bool {
	_, named := titleAndScope(rev)
	return string(named) == rev.Subject
}

// titleAndScope also gives the scope that the title names, if it names one.
func titleAndScope(rev storage.Revision) (prose.Text, quota.Scope) {
	first := rev.Changes[0]
	caps := changesOfKind(rev.Changes, quota.PoolCap)
	clouds := changesOfKind(rev.Changes, quota.CloudQuota)
	switch {
	case rev.Title != "":
		return prose.Plainly(rev.Title), ""
	case first.Kind == quota.Setting:
		return settingsTitle(rev.Changes), ""
	case len(clouds) > 0:
		metrics := prose.Each(clouds, func(c quota.Change) prose.Text { return prose.Plainly(c.Resource) })
		return prose.Sayf("%s the cloud quota %s of %s", answer.VerbOf(clouds), prose.Listed(metrics, "and"), clouds[0].Scope), clouds[0].Scope
	case len(caps) > 0:
		verb := answer.VerbOf(caps)
		if len(caps) > 1 {
			return prose.Sayf("%s maxCapacity of %s", verb, prose.Counted(len(caps), "pool")), ""
		}
		return prose.Sayf("%s maxCapacity of %s", verb, first.Scope), first.Scope
	case len(changesOfKind(rev.Changes, quota.MachineSize)) == len(rev.Changes):
		return prose.Sayf("add workers that offer %s", prose.SizeOf(first.Resource, first.New)), ""
	}
	var nouns []prose.Text
	var scope quota.Scope
	limits := quota.Without(rev.Changes, changesOfKind(rev.Changes, quota.MachineSize))
	for _, c := range limits {
		if !slices.Contains(nouns, prose.Noun(c.Resource)) {
			scope = c.Scope
			nouns = append(nouns, prose.Noun(c.Resource))
		}
	}
	return prose.Sayf("%s the %s quota of %s", answer.VerbOf(limits), prose.Listed(nouns, "and"), scope), scope
}

// settingsTitle is for settings to which their platform has given no title.
func settingsTitle(changes []quota.Change) prose.Text {
	const longestValue = 20
	if !slices.ContainsFunc(changes, func(c quota.Change) bool { return c.To != "" }) {
		return "unset " + prose.Listed(prose.Each(changes, answer.LimitName), "and")
	}
	settings := prose.Each(changes, func(c quota.Change) prose.Text {
		if c.To == "" || len(c.To) > longestValue {
			return prose.Plainly(c.Name)
		}
		return prose.Sayf("%s to %s", c.Name, c.To)
	})
	return "set " + prose.Listed(settings, "and")
}
