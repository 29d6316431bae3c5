package kubernetes

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// FileOf implements platform.Editor.
func (c cluster) FileOf(scope quota.Scope) (platform.File, bool) {
	if name, isQueue := kube.QueueOfScope(scope); isQueue {
		return c.fileOfQueue(scope, name)
	}
	f, found := c.source.FileFor(scope)
	// A file whose name has the scope in it is that scope's own.
	if strings.Contains(f.Path, platform.ScopeMark) {
		f.Scope = string(scope)
		f.Path = filepath.ToSlash(strings.ReplaceAll(f.Path, platform.ScopeMark, string(scope)))
	}
	return f, found
}

// OpenFile implements platform.Editor.
func (c cluster) OpenFile(where platform.File, text []byte) (*patch.File, platform.Layout, error) {
	file, err := patch.Open(text)
	switch {
	case err != nil:
		return nil, nil, err
	case len(where.Values) > 0:
		return file, valuesLayout{c, where}, nil
	case kube.IsToolforgeValues(file):
		return file, toolforgeLayout{c}, nil
	default:
		return file, manifestLayout{c, where}, nil
	}
}

// planOf has all that a revision's patch has to set. A limit that the revision lowers or puts back carries nothing.
func planOf(rev *storage.Revision) kube.Plan {
	own := quota.ByTarget(rev.Patched())
	rev.Carried = slices.DeleteFunc(slices.Clone(rev.Carried), func(carried quota.Change) bool {
		change, isChanged := own[carried.Target()]
		return isChanged && (!change.Raises() || !carried.Raises())
	})
	plan := kube.Plan{Changes: rev.Patched(), Carried: rev.Carried, Reverts: rev.Sequel.Reverts()}
	if plan.Reverts {
		plan.Earlier = rev.Sequel.Edits
	}
	return plan
}

func limitKey(change quota.Change) string {
	if kube.IsQueueChange(change) {
		return kube.QueueLimitName(change)
	}
	if change.Kind == quota.JobCap {
		return capPrefix + string(change.Resource)
	}
	return string(change.Resource)
}

// manifestLayout is ResourceQuotas and LimitRanges as they are applied, perhaps through kustomize.
type manifestLayout struct {
	cluster cluster
	where   platform.File
}

// Edit implements platform.Layout.
func (l manifestLayout) Edit(file *patch.File, rev *storage.Revision) ([]patch.Edit, error) {
	plan := planOf(rev)
	own, _ := l.cluster.FileOf(rev.Scope)
	ownFile := own.Scope == string(rev.Scope)
	return kube.EditManifests(file, plan, ownFile)
}

// Vouch implements platform.Layout.
func (l manifestLayout) Vouch(ctx context.Context, s platform.Survey) error {
	ofNamespace := slices.DeleteFunc(slices.Clone(s.Changes), kube.IsQueueChange)
	for _, s.Changes = range [][]quota.Change{ofNamespace, quota.Without(s.Changes, ofNamespace)} {
		if err := l.vouchForScope(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (l manifestLayout) vouchForScope(ctx context.Context, s platform.Survey) error {
	file, changes, err := kube.WithFirstLimits(s.File, s.Changes)
	if err != nil || len(changes) == 0 {
		return err
	}
	if !kube.IsQueueChange(changes[0]) && len(l.cluster.alsoNamedFor(l.where, s)) > 0 {
		// The file is not the scope's own after all, so an object must name its namespace.
		if err := kube.CheckNamespaced(file, changes); err != nil {
			return err
		}
	}
	repository, err := s.Repository(ctx)
	if err != nil {
		return err
	}
	if err := kube.CheckManifestUsers(repository, l.where.Path, file, changes); err != nil {
		return err
	}
	return s.CheckAmounts(ctx, l.cluster, platform.Amounts{Read: kube.ManifestValue, KeyOf: limitKey})
}

// toolforgeLayout is the values of Toolforge's maintain-kubeusers.
type toolforgeLayout struct{ cluster cluster }

// Edit implements platform.Layout.
func (l toolforgeLayout) Edit(file *patch.File, rev *storage.Revision) ([]patch.Edit, error) {
	// One number there sets two limits, and the reviewer must see both.
	rev.Changes = quota.Merge(slices.Concat(rev.Ticket, l.cluster.TieToolforge(rev.Patched())))
	rev.Patch.Style = storage.Style{Title: "maintain-kubeusers: {summary}", Trailers: []string{"Bug: {ticket}"}, TicketKey: "version"}
	return kube.EditToolforge(file, planOf(rev), notify.Task(*rev))
}

// Vouch implements platform.Layout.
func (l toolforgeLayout) Vouch(ctx context.Context, s platform.Survey) error {
	return s.CheckAmounts(ctx, l.cluster, platform.Amounts{Read: kube.ToolforgeValue, KeyOf: limitKey})
}

// valuesLayout is Helm's values or the like, in which the configuration gives each limit a dotted path.
type valuesLayout struct {
	cluster cluster
	where   platform.File
}

// Edit implements platform.Layout.
func (l valuesLayout) Edit(file *patch.File, rev *storage.Revision) ([]patch.Edit, error) {
	rev.Changes = quota.Merge(slices.Concat(rev.Changes, l.tied(rev.Patched())))
	plan := planOf(rev)
	changes := plan.All()
	scope := changes[0].Scope
	ownFile := l.where.Scope == string(scope)
	paths := valuePaths(l.where, scope)
	for _, change := range changes {
		path := paths.Of(change)
		sameForAll := path != nil && slices.Equal(path, valuePaths(l.where, platform.ScopeMark).Of(change))
		if sameForAll && !ownFile {
			return nil, &patch.UnpatchableError{Obstacle: patch.Shared, Name: strings.Join(path, ".")}
		}
	}
	return kube.EditValues(file, plan, paths)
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

// Vouch implements platform.Layout.
func (l valuesLayout) Vouch(ctx context.Context, s platform.Survey) error {
	own := s.Changes[0].Scope
	paths := valuePaths(l.where, own)
	others := l.cluster.namespacesBut(own)
	sharers := l.cluster.alsoNamedFor(l.where, s)
	for _, change := range s.Changes {
		for scope, theirs := range sharers {
			if slices.Equal(valuePaths(theirs, scope).Of(change), paths.Of(change)) {
				return &patch.UnpatchableError{Obstacle: patch.SharedFile}
			}
		}
		if err := kube.CheckValuesAreOwn(l.where.Path, s.File, change, paths, others); err != nil {
			return err
		}
	}
	repository, err := s.Repository(ctx)
	if err != nil {
		return err
	}
	if err := kube.CheckValuesHaveLastWord(repository, l.where.Path, s.Changes, paths, others); err != nil {
		return err
	}
	return s.CheckAmounts(ctx, l.cluster, platform.Amounts{Read: paths.Value, KeyOf: limitKey})
}

func valuePaths(f platform.File, scope quota.Scope) kube.ValuePaths {
	return func(key string) []string {
		if f.Values[key] == "" {
			return nil
		}
		return splitPath(f.Values[key], string(scope))
	}
}

// splitPath cuts a dotted path at its dots, except those written "\.", as Helm's --set does.
func splitPath(dotted, scope string) []string {
	const escapedDot = "\x00"
	keys := strings.Split(strings.ReplaceAll(dotted, `\.`, escapedDot), ".")
	for i, key := range keys {
		keys[i] = strings.NewReplacer(escapedDot, ".", platform.ScopeMark, scope).Replace(key)
	}
	return keys
}

func (c cluster) namespacesBut(own quota.Scope) []quota.Scope {
	return slices.DeleteFunc(c.Namespaces(), func(other quota.Scope) bool { return other == own })
}

// alsoNamedFor gives the other scopes for which the configuration names the same file, in any source.
func (c cluster) alsoNamedFor(where platform.File, s platform.Survey) map[quota.Scope]platform.File {
	own := s.Changes[0].Scope
	sharers := map[quota.Scope]platform.File{}
	for _, other := range c.namespacesBut(own) {
		theirs, found := c.FileOf(other)
		if found && where.Holds(theirs.Patch()) {
			sharers[other] = theirs
		}
	}
	// A scope may be missing from a dump, or be another cluster's.
	for _, theirs := range s.AllFiles {
		if theirs.Scope != string(own) && !strings.Contains(theirs.Scope, "/") && where.Holds(theirs.Patch()) {
			sharers[quota.Scope(theirs.Scope)] = theirs
		}
	}
	return sharers
}
