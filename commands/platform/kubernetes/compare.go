package kubernetes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/storage"
)

// Compare implements platform.Comparer.
func (c cluster) Compare(ctx context.Context, before, after platform.Survey) (quota.Audit, prose.Message, error) {
	var indexes []*layout.Index
	for _, survey := range []platform.Survey{before, after} {
		index, err := (&repository{cluster: c, Survey: survey}).open(ctx, "")
		switch {
		case err != nil:
			return quota.Audit{}, prose.Message{}, err
		case !index.IsWhole():
			return quota.Audit{}, prose.Message{}, fmt.Errorf("%s has too many files to read; name the folder in it that holds the quotas", survey.Where.Repository)
		}
		indexes = append(indexes, index)
	}
	if !indexes[1].HasLimits() {
		return quota.Audit{}, prose.Message{}, fmt.Errorf("%s holds no quotas that I can render; name the changed checkout with --repository", after.Where.Repository)
	}
	difference := layout.Compare(ctx, indexes[0], indexes[1], c.pathsOf)
	audit := quota.Audit{Measured: max(len(c.Namespaces()), 1), Changes: difference.Changes} // a cluster may have only queues
	changes := c.fromLive(difference.Changes)
	audit.Harms = c.Harms(changes, difference.HasDefault)
	audit.Harms = append(audit.Harms, c.HarmsOfRanges(difference.Ranges, changes, audit.Harms)...)
	var unchecked []prose.Text
	for _, obstacle := range difference.Unrendered {
		audit.Unread = append(audit.Unread, obstacle.File)
		unchecked = append(unchecked, notify.Obstacle(storage.Revision{Obstacle: obstacle})+", so its change is not checked.")
	}
	m := comparisonWords(audit, len(difference.Ranges))
	m.Say(unchecked...)
	m.Say(prose.When(!c.HasNodes(), "The cluster's nodes cannot be seen, so the totals are not checked."))
	return audit, m, nil
}

// pathsOf is all of the repository for a scope that the configuration names no file for.
func (c cluster) pathsOf(scope quota.Scope) []string {
	var paths []string
	for _, f := range c.filesOf(scope) {
		paths = append(paths, f.Path)
	}
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// fromLive gives each change the value that the cluster has as its old one.
func (c cluster) fromLive(changes []quota.Change) []quota.Change {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if live, isKnown := c.Current(change); isKnown && change.Old != quota.NoLimit {
			changes[i].Old = live
		}
	}
	return changes
}

func comparisonWords(a quota.Audit, ranges int) prose.Message {
	if len(a.Changes) == 0 && ranges == 0 {
		return prose.New(prose.Either(len(a.Unread) == 0, "The change moves no limit.", "I see no limit that the change moves."))
	}
	moved := prose.Counted(len(a.Changes), "limit")
	if ranges > 0 {
		moved = prose.When(len(a.Changes) > 0, moved+" and ") + prose.Sayf("the minimums or defaults of %s", prose.Counted(ranges, "LimitRange"))
	}
	m := prose.New(prose.Sayf("The change moves %s, and I found no harm in that.", moved))
	if len(a.Harms) > 0 {
		m = prose.New(prose.Sayf("The change moves %s, and has %s:", moved, prose.Counted(len(a.Harms), "problem")))
	}
	m.List(prose.Bullets, prose.Each(a.Harms, harmWords)...)
	var rows [][]prose.Text
	for _, c := range a.Changes {
		rows = append(rows, []prose.Text{prose.Plainly(c.Scope), prose.Plainly(shortName(c)), prose.Plainly(c.Resource.LimitLiteral(c.Old)), prose.Plainly(c.Resource.LimitLiteral(c.New))})
	}
	if len(rows) > 0 {
		m.Table([]prose.Text{"Scope", "Limit", "Before", "After"}, rows)
	}
	return m
}

// shortName leaves out the object, which the scope mostly tells.
func shortName(c quota.Change) string {
	_, name, _ := strings.Cut(layout.LimitName(c), ": ")
	return name
}

func harmWords(h quota.Harm) prose.Text {
	c := h.Change
	needed, limit := prose.Size(c.Resource, h.Needed), prose.Size(c.Resource, c.New)
	switch {
	case h.Kind == quota.BelowUse:
		return prose.Sayf("%s uses %s of %s now, which is above the new %s, so it could start nothing more.", c.Scope, needed, shortName(c), limit)
	case h.Kind == quota.AboveCluster:
		return prose.Sayf("The quotas for %s%s would add up to %s, up from %s, and the cluster has %s.",
			c.Resource, prose.When(c.Name != "", prose.Sayf(" in flavor %s", c.Name)), limit, prose.Size(c.Resource, c.Old), needed)
	case h.Wall.Cause != "":
		return prose.Sayf("%s/%s would be refused at its next start: %s.", c.Scope, h.Job, refusalWords(h.Wall))
	case h.Needed == 0:
		return prose.Sayf("%s/%s would be refused at its next start: it states no %s, and no LimitRange has a default.", c.Scope, h.Job, c.Resource)
	default:
		return prose.Sayf("%s/%s would be refused at its next start: it asks for %s, and %s would be %s%s.", c.Scope, h.Job, needed, shortName(c), limit,
			prose.When(h.Needed <= c.New, ", which it shares with the other jobs"))
	}
}

// refusalWords is for a job under a changed LimitRange.
func refusalWords(wall quota.Check) prose.Text {
	asked, limit := prose.Size(wall.Resource, wall.Asked), prose.Size(wall.Resource, wall.Limit)
	switch {
	case wall.Rule == kube.MustSpecify:
		return prose.Sayf("it states no %s, and no LimitRange would have a default", wall.Detail)
	case wall.Rule == kube.RequestAboveLimit:
		return prose.Sayf("it asks for %s of %s, and its limit would be %s by default", asked, wall.Resource, limit)
	case wall.Test == quota.AtLeast:
		return prose.Sayf("it asks for %s of %s, and the minimum would be %s", asked, wall.Resource, limit)
	case wall.Cause == quota.OverQuota || wall.Cause == quota.OverJobCap:
		return prose.Sayf("with the new defaults it asks for %s of %s, and %s allows %s", asked, wall.Resource, wall.Name, limit)
	default:
		return prose.Sayf("the LimitRange %s would not accept its %s", wall.Name, wall.Resource)
	}
}
