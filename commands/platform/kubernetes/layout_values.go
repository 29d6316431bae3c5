package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// valuesLayout is Helm's values or the like, in which the configuration gives each limit a dotted path.
type valuesLayout struct {
	*repository
	where platform.File
}

// edit is for values that cannot be rendered. It goes by the paths, and by the names of the files around this one.
func (l valuesLayout) edit(ctx context.Context, rev *storage.Revision) (platform.Edited, error) {
	files, err := l.Whole(ctx)
	if err != nil {
		return platform.Edited{}, err
	}
	edited := platform.Edited{Draft: files.Draft(), Method: patch.ByValues}
	file, err := edited.Draft.Open(l.where.Path)
	if err != nil {
		return edited, err
	}
	before, plan := *file, planOf(rev)
	scope := rev.Patched()[0].Scope
	paths := valuePaths(l.where, scope)
	for _, change := range plan.All() {
		path := paths.Of(change)
		sameForAll := path != nil && slices.Equal(path, valuePaths(l.where, platform.ScopeMark).Of(change))
		if change.Scope != scope || sameForAll && l.where.Scope != string(scope) {
			return edited, &patch.UnpatchableError{Obstacle: patch.Shared, Name: cmp.Or(strings.Join(path, "."), limitKey(change))}
		}
	}
	edited.Edits, err = layout.EditValues(file, plan, paths)
	if err != nil {
		return edited, err
	}
	edited.CheckInStep = l.inStepWith(before, rev.Patched(), paths.Value)
	return edited, l.checkOwn(files, &before, rev.Patched())
}

// tied lists the other lines of a namespace's quotas that take their value from the same key as a change. They move
// too, so the reviewer must see them.
func (l valuesLayout) tied(changes []quota.Change) (tied []quota.Change) {
	scope := changes[0].Scope
	paths := valuePaths(l.where, scope)
	asked := quota.ByTarget(changes)
	for _, line := range l.cluster.NamespaceStatus(scope).Quotas {
		other := quota.Change{Kind: quota.TotalQuota, Scope: scope, Name: line.Quota, Resource: line.Resource, Old: line.Limit}
		i := slices.IndexFunc(changes, func(c quota.Change) bool { return paths.Of(c) != nil && slices.Equal(paths.Of(c), paths.Of(other)) })
		_, isAsked := asked[other.Target()]
		if i >= 0 && !isAsked && other.Resource != changes[i].Resource && changes[i].New != line.Limit {
			other.New = changes[i].New
			tied = append(tied, other)
		}
	}
	return tied
}

// checkOwn refuses values that other scopes share, or that another file overrides.
func (l valuesLayout) checkOwn(files *patch.Repository, before *patch.File, changes []quota.Change) error {
	own := changes[0].Scope
	paths := valuePaths(l.where, own)
	others := slices.DeleteFunc(l.cluster.Namespaces(), func(other quota.Scope) bool { return other == own })
	sharers := l.alsoNamedFor(own, others)
	for _, change := range changes {
		for scope, theirs := range sharers {
			if slices.Equal(valuePaths(theirs, scope).Of(change), paths.Of(change)) {
				return &patch.UnpatchableError{Obstacle: patch.SharedFile}
			}
		}
		if err := layout.CheckValuesAreOwn(l.where.Path, before, change, paths, others); err != nil {
			return err
		}
	}
	return layout.CheckValuesHaveLastWord(files, l.where.Path, changes, paths, others)
}

// alsoNamedFor gives the other scopes for which the configuration names the same file, in any source.
func (l valuesLayout) alsoNamedFor(own quota.Scope, others []quota.Scope) map[quota.Scope]platform.File {
	sharers := map[quota.Scope]platform.File{}
	for _, other := range others {
		if theirs, found := l.cluster.FileOf(other); found && l.where.Is(theirs) {
			sharers[other] = theirs
		}
	}
	// A scope may be missing from a dump, or be another cluster's.
	for _, theirs := range l.AllFiles {
		if theirs.Scope != string(own) && !strings.Contains(theirs.Scope, "/") && l.where.Is(theirs) {
			sharers[quota.Scope(theirs.Scope)] = theirs
		}
	}
	return sharers
}

func valuePaths(f platform.File, scope quota.Scope) layout.ValuePaths {
	name := string(scope)
	if queue, isQueue := kube.QueueOfScope(scope); isQueue {
		name = string(queue)
	}
	return func(key string) []string {
		if f.Values[key] == "" {
			return nil
		}
		steps := layout.SplitPath(f.Values[key])
		for i, step := range steps {
			steps[i] = strings.ReplaceAll(step, platform.ScopeMark, name)
		}
		return steps
	}
}
