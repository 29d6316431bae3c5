package kubernetes

import (
	"context"
	"errors"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Layout implements platform.Editor.
func (c cluster) Layout(s platform.Survey) platform.Layout { return &repository{cluster: c, Survey: s} }

// repository has the limits of a cluster, in any of the layouts.
type repository struct {
	cluster cluster
	platform.Survey
	index *layout.Index // nil until it is needed
}

// Edit implements platform.Layout.
func (r *repository) Edit(ctx context.Context, rev *storage.Revision) (platform.Edited, error) {
	where, _ := r.cluster.FileOf(rev.Patched()[0].Scope)
	if len(where.Values) == 0 && isToolforge(r.Named, where.Path) {
		return r.editToolforge(where, rev)
	}
	values := valuesLayout{r, where}
	if len(where.Values) > 0 {
		rev.Changes = quota.Merge(slices.Concat(rev.Changes, values.tied(rev.Patched())))
	}
	edited, err := r.editRendered(ctx, rev)
	obstacle, _ := errors.AsType[*patch.UnpatchableError](err)
	if len(where.Values) > 0 && obstacle != nil && slices.Contains(unrendered, obstacle.Obstacle) && len(edited.Edits) == 0 {
		return values.edit(ctx, rev)
	}
	return edited, err
}

// unrendered are the obstacles that leave the configured paths as all that is known.
var unrendered = []patch.Obstacle{patch.Absent, patch.NotFound, patch.Broken, patch.Remote, patch.Plugin}

func (r *repository) open(ctx context.Context, scope quota.Scope) (*layout.Index, error) {
	if r.index != nil {
		return r.index, nil
	}
	files, err := r.Whole(ctx)
	if err != nil {
		return nil, err
	}
	site := layout.Site{Cluster: r.cluster.Cluster, Namespaces: r.cluster.Namespaces(), Named: r.cluster.named(r.Survey), Near: r.Where.Path, Scope: scope}
	r.index, err = layout.Open(files, site)
	return r.index, err
}

// editRendered takes one scope after another, such as a namespace and its queue.
func (r *repository) editRendered(ctx context.Context, rev *storage.Revision) (platform.Edited, error) {
	index, err := r.open(ctx, rev.Scope)
	if err != nil {
		return platform.Edited{}, err
	}
	plan := planOf(rev)
	made := layout.NewPatch(index.Draft())
	for _, scope := range plan.Scopes() {
		where, _ := r.cluster.FileOf(scope)
		task := layout.Task{Scope: scope, Plan: plan.For(scope), Paths: r.cluster.pathsOf(scope), Values: valuePaths(where, scope)}
		if err := index.Edit(ctx, made, task); err != nil {
			return platform.Edited{Edits: made.Edits}, err
		}
	}
	inStep := platform.InStep(r.cluster, rev.Patched(), func(change quota.Change) (platform.InRepository, bool) {
		found, isSet := made.Before[change.Target()]
		return platform.InRepository{Amount: found.Amount, File: found.Place, Name: limitKey(change)}, isSet
	})
	return platform.Edited{Draft: made.Draft, Edits: made.Edits, Method: made.Method, CheckInStep: inStep}, nil
}

// planOf has all that a revision's patch has to set. A limit that the revision lowers or puts back carries nothing.
func planOf(rev *storage.Revision) layout.Plan {
	own := quota.ByTarget(rev.Patched())
	rev.Carried = slices.DeleteFunc(slices.Clone(rev.Carried), func(carried quota.Change) bool {
		change, isChanged := own[carried.Target()]
		return isChanged && (!change.Raises() || !carried.Raises())
	})
	plan := layout.Plan{Changes: rev.Patched(), Carried: rev.Carried, Reverts: rev.Sequel.Reverts()}
	if plan.Reverts {
		plan.Earlier, plan.EarlierDiff = rev.Sequel.Edits, rev.Sequel.Diff
	}
	return plan
}

func limitKey(change quota.Change) string {
	if kube.IsQueueChange(change) {
		return layout.LimitName(change)
	}
	if change.Kind == quota.JobCap {
		return capPrefix + string(change.Resource)
	}
	return string(change.Resource)
}

// inStepWith is for a layout whose one file has all of the values.
func (r *repository) inStepWith(before patch.File, changes []quota.Change, read func(*patch.File, quota.Change) (quota.Amount, bool)) func(platform.Drift) error {
	return platform.InStep(r.cluster, changes, func(change quota.Change) (platform.InRepository, bool) {
		amount, isSet := read(&before, change)
		return platform.InRepository{Amount: amount, Name: limitKey(change)}, isSet
	})
}

func isToolforge(files patch.Files, name string) bool {
	text, _ := files.Text(name)
	return layout.IsToolforgeValues(text)
}

// editToolforge edits the values of Toolforge's maintain-kubeusers.
func (r *repository) editToolforge(where platform.File, rev *storage.Revision) (platform.Edited, error) {
	// One number there sets two limits, and the reviewer must see both.
	rev.Changes = quota.Merge(slices.Concat(rev.Ticket, r.cluster.TieToolforge(rev.Patched())))
	rev.Patch.Style = storage.Style{Title: "maintain-kubeusers: {summary}", Trailers: []string{"Bug: {ticket}"}, TicketKey: "version"}
	edited := platform.Edited{Draft: r.Named.Draft()}
	file, err := edited.Draft.Open(where.Path)
	if err != nil {
		return edited, err
	}
	edited.CheckInStep = r.inStepWith(*file, rev.Patched(), layout.ToolforgeValue)
	edited.Edits, err = layout.EditToolforge(file, planOf(rev), notify.Task(*rev))
	return edited, err
}
