package layout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/helm"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/terraform"
	"github.com/quotabot/quotabot/quota/patch"
)

// Difference is what one version of a repository does to a cluster's limits, against an earlier one.
type Difference struct {
	Changes []quota.Change
	Ranges  []kube.RangeChange
	// Unrendered says, for each deployment that has changed and cannot be rendered, why not.
	Unrendered []*patch.UnpatchableError
	defaults   map[defaultFor]bool
}

type defaultFor struct {
	namespace quota.Scope
	resource  quota.Resource
}

// HasDefault reports whether a LimitRange that has changed gives containers a default.
func (d Difference) HasDefault(namespace quota.Scope, r quota.Resource) bool {
	return d.defaults[defaultFor{namespace, r}]
}

// HasLimits reports whether anything in the repository may give some.
func (x *Index) HasLimits() bool {
	return slices.ContainsFunc(x.deployments, func(d *deployment) bool { return d.mayCompute || slices.ContainsFunc(d.reads, x.hasLimits) })
}

// IsWhole reports whether all of the repository could be read.
func (x *Index) IsWhole() bool { return x.isWhole }

// Compare renders only the deployments that read a file which differs. pathsOf gives a Task's Paths for a scope.
func Compare(ctx context.Context, before, after *Index, pathsOf func(quota.Scope) []string) Difference {
	c := comparison{before: before, after: after, pathsOf: pathsOf, Difference: Difference{defaults: map[defaultFor]bool{}}}
	later := map[string]*deployment{}
	for _, d := range after.deployments {
		later[d.place] = d
	}
	for _, was := range before.deployments {
		c.add(ctx, was, later[was.place])
		delete(later, was.place)
	}
	for _, now := range after.deployments {
		if later[now.place] != nil {
			c.add(ctx, nil, now)
		}
	}
	c.Changes = joined(c.Changes)
	return c.Difference
}

type comparison struct {
	Difference
	before, after *Index
	pathsOf       func(quota.Scope) []string
}

// add compares two versions of a deployment, of which one may be nil.
func (c *comparison) add(ctx context.Context, was, now *deployment) {
	changed, mayHaveLimits := c.changedFiles(was, now)
	if len(changed) == 0 || !mayHaveLimits {
		return
	}
	old, fresh, err := c.render(ctx, was, now, changed)
	err = cmp.Or(c.checkSyntax(changed), err, fresh.checkFaults(old), checkKnown(cmp.Or(now, was), old, fresh))
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
		if !slices.ContainsFunc(c.Unrendered, func(told *patch.UnpatchableError) bool { return told.File == obstacle.File }) {
			c.Unrendered = append(c.Unrendered, obstacle)
		}
		return
	}
	for _, change := range changesBetween(old, fresh) {
		if c.isThisClusters(ctx, cmp.Or(was, now), change) {
			c.Changes = append(c.Changes, change)
		}
	}
	for _, r := range rangesBetween(old, fresh) {
		itsCap := quota.Change{Kind: quota.JobCap, Rule: kube.ContainerMax, Scope: r.Namespace, Name: r.Name, Resource: quota.Memory}
		if c.isThisClusters(ctx, cmp.Or(was, now), itsCap) {
			c.Ranges = append(c.Ranges, r)
		}
	}
	for _, o := range fresh.objects {
		for _, r := range []quota.Resource{quota.Memory, quota.CPU} {
			if lines := o.lines(); o.kind == rangeKind && lines["Container.default."+string(r)]+lines["Container.max."+string(r)] != "" {
				c.defaults[defaultFor{o.namespace, r}] = true
			}
		}
	}
}

// checkSyntax refuses a file that the change has broken, which would otherwise seem to hold nothing.
func (c *comparison) checkSyntax(changed []string) error {
	for _, name := range changed {
		_, exists := c.after.Text(name)
		isTemplate := c.after.isInChart(name) && path.Base(name) != helm.ValuesFile
		if exists && !isTemplate && c.before.isReadable(name) && !c.after.isReadable(name) {
			return &patch.UnpatchableError{Obstacle: patch.Broken, File: name}
		}
	}
	return nil
}

func (x *Index) isReadable(name string) bool {
	text, _ := x.Text(name)
	if patch.LanguageOfName(name) == patch.Terraform {
		return terraform.Tree(text) != nil
	}
	_, err := patch.Parse(text)
	return err == nil
}

// checkKnown refuses a limit that has become no amount, and one that Terraform gives to a namespace which cannot be told.
func checkKnown(d *deployment, old, fresh output) error {
	for _, o := range fresh.objects {
		earlier, _ := old.get(o.objectID)
		if o.holdsLimits() && o.namespace == unknownNamespace && d.method == patch.ByTerraform {
			return &patch.UnpatchableError{Obstacle: patch.Generated, File: d.place, Name: "the namespace of " + o.String()}
		}
		for name, value := range o.lines() {
			_, wasAmount := kube.ParseAmount(quota.Memory, earlier.lines()[name])
			if _, isAmount := kube.ParseAmount(quota.Memory, value); o.holdsLimits() && wasAmount && !isAmount && value != "" {
				return &patch.UnpatchableError{Obstacle: patch.NoAmount, File: d.place, Name: o.String() + ": " + name, InFile: value}
			}
		}
	}
	return nil
}

func (c *comparison) changedFiles(was, now *deployment) (changed []string, mayHaveLimits bool) {
	for index, d := range map[*Index]*deployment{c.before: was, c.after: now} {
		if d == nil || !isDeployed(d, d.namespace) || d.isOutput {
			continue
		}
		mayHaveLimits = mayHaveLimits || d.mayCompute || slices.ContainsFunc(d.reads, index.hasLimits)
		for _, name := range d.reads {
			old, _ := c.before.Text(name)
			fresh, _ := c.after.Text(name)
			if was == nil || now == nil || !bytes.Equal(old, fresh) {
				changed = append(changed, name)
			}
		}
	}
	return changed, mayHaveLimits
}

func (c *comparison) render(ctx context.Context, was, now *deployment, changed []string) (old, fresh output, err error) {
	oldView := view{draft: c.before.Draft(), subject: kustomize.Subject{Files: changed}}
	freshView := view{draft: c.after.Draft(), subject: oldView.subject}
	if was != nil && now != nil && was.method == patch.ByKustomize && now.method == patch.ByKustomize {
		first, second := was.layout.(overlay), now.layout.(overlay)
		old, err = first.build(ctx, kustomize.SliceBefore(first.root(), second.root(), oldView.subject), oldView)
		if err != nil {
			return old, fresh, err
		}
		fresh, err = second.build(ctx, kustomize.SliceAfter(first.root(), second.root(), oldView.subject), freshView)
		old.fillNamespace(was.namespace)
		fresh.fillNamespace(now.namespace)
		return old, fresh, err
	}
	if was != nil {
		old, err = was.give(ctx, oldView)
	}
	if now != nil && err == nil {
		fresh, err = now.give(ctx, freshView)
	}
	return old, fresh, err
}

// limitsIn lists each limit that an output has, as a change from nothing.
func limitsIn(out output) []quota.Change {
	var limits []quota.Change
	add := func(limit quota.Change, resource string, value *patch.Node) {
		var isAmount bool
		limit.Resource, limit.Old = quota.Resource(resource), quota.NoLimit
		limit.New, isAmount = kube.ParseAmount(limit.Resource, value.Text())
		if isAmount && limit.Scope != "" && limit.Scope != unknownNamespace {
			limits = append(limits, limit)
		}
	}
	for _, o := range out.objects {
		for path, value := range o.Get("spec").Walk() {
			limit := quota.Change{Kind: quota.TotalQuota, Scope: o.scope(), Name: o.name}
			switch {
			case o.kind == quotaKind && len(path) == 2 && path[0] == "hard":
				add(limit, path[1], value)
			case o.kind == rangeKind && len(path) == 4 && path[2] == "max":
				limit.Kind = quota.JobCap
				if limit.Rule = capRules[o.Get("spec").Get(path[:2]...).Get("type").Text()]; limit.Rule != "" {
					add(limit, path[3], value)
				}
			case o.kind == queueKind && len(path) == 6 && path[4] == "resources":
				limit.Name = o.Get("spec").Get(path[:4]...).Get("name").Text()
				add(limit, value.Get("name").Text(), value.Get("nominalQuota"))
				limit.Rule = quota.Borrowing
				add(limit, value.Get("name").Text(), value.Get("borrowingLimit"))
			}
		}
	}
	return limits
}

var capRules = map[string]quota.Rule{"Container": kube.ContainerMax, "Pod": kube.PodMax}

func changesBetween(old, fresh output) []quota.Change {
	var changes []quota.Change
	left := quota.ByTarget(limitsIn(old))
	for _, change := range limitsIn(fresh) {
		if earlier, existed := left[change.Target()]; existed {
			change.Old = earlier.New
			delete(left, change.Target())
		}
		if change.Old != change.New {
			changes = append(changes, change)
		}
	}
	for _, gone := range left {
		changes = append(changes, gone.Reversed())
	}
	return changes
}

// isThisClusters is false only if another deployment is plainly the one from which the cluster has the limit.
func (c *comparison) isThisClusters(ctx context.Context, d *deployment, change quota.Change) bool {
	f := &finder{job: job{c.before, Task{Scope: change.Scope, Paths: c.pathsOf(change.Scope)}, c.before.Draft()}, outputs: map[*deployment]output{}}
	isLeftOut := f.Paths[0] != "." && c.before.HasFolder(f.Paths[0]) && !slices.ContainsFunc(d.reads, func(name string) bool { return patch.Within(name, f.Paths[0]) })
	live, isLive := c.before.site.Cluster.Current(change)
	if isLeftOut || !isLive || change.Old == quota.NoLimit {
		return !isLeftOut
	}
	change.Old, change.New = live, live
	from, err := f.sourceOf(ctx, change)
	return err != nil || from.place == d.place
}

// joined makes one change of a limit that goes in one place and comes in another, as when a file or a quota is renamed.
func joined(changes []quota.Change) []quota.Change {
	slot := func(c quota.Change) string {
		if !kube.IsQueueChange(c) {
			c.Name = ""
		}
		return c.Target()
	}
	come := map[string][]int{}
	for i, c := range changes {
		if c.Old == quota.NoLimit {
			come[slot(c)] = append(come[slot(c)], i)
		}
	}
	for i, gone := range changes {
		if successors := come[slot(gone)]; gone.New == quota.NoLimit && len(successors) > 0 {
			changes[i].New = changes[successors[0]].New
			changes[successors[0]].Old = changes[i].New
			come[slot(gone)] = successors[1:]
		}
	}
	return quota.Merge(slices.DeleteFunc(changes, func(c quota.Change) bool { return c.Old == c.New }))
}
