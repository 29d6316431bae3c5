package layout

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// source is the deployment from which a cluster has an object.
type source struct {
	*deployment
	output
	object object // it has no Node if the deployment does not give it yet
}

func (j job) subject() kustomize.Subject {
	subject := kustomize.Subject{Name: string(j.Scope), IsNamespace: true}
	if queue, isQueue := kube.QueueOfScope(j.Scope); isQueue {
		subject = kustomize.Subject{Name: string(queue)}
	}
	for _, name := range j.Paths {
		subject.Files = append(subject.Files, j.Resolve(name))
	}
	return subject
}

// finder looks for the sources of one scope's objects, and renders each deployment at most once for that.
type finder struct {
	job
	outputs map[*deployment]output
	// doubt is the likeliest reason for which a limit is not found.
	doubt error
}

// sourceOf goes by the configured paths in their order, and then by the manifests beside them.
func (f *finder) sourceOf(ctx context.Context, change quota.Change) (source, error) {
	for _, name := range f.Paths {
		found, err := f.among(ctx, f.readersOf(name), change)
		if err != nil || len(found) > 0 {
			return f.choose(found, change, err)
		}
	}
	if change.Old == quota.NoLimit || change.New == quota.NoLimit {
		return f.homeOf(change)
	}
	for _, name := range f.Paths {
		isOther := func(d *deployment) bool {
			return d.method != patch.ByReading || path.Dir(d.place) != path.Dir(name) || len(f.readers[name]) == 0 || f.isTakenIn(name)
		}
		found, err := f.among(ctx, slices.DeleteFunc(slices.Clone(f.deployments), isOther), change)
		if err != nil || len(found) > 0 {
			return f.choose(found, change, err)
		}
	}
	return source{}, f.whyNotFound(change)
}

// readersOf takes a file, or a folder.
func (f *finder) readersOf(name string) []*deployment {
	if _, isFile := f.Find(f.Resolve(name)); isFile {
		if readers := f.readers[name]; len(readers) > 0 {
			return readers
		}
		return f.readers[f.Resolve(name)]
	}
	isWithin := func(file string) bool { return patch.Within(file, name) }
	return slices.DeleteFunc(slices.Clone(f.deployments), func(d *deployment) bool {
		return !slices.ContainsFunc(d.reads, isWithin) || name == "." && !isDeployed(d, f.Scope)
	})
}

// isDeployed passes over examples and tests, but not over a folder that has the scope's own name.
func isDeployed(d *deployment, scope quota.Scope) bool {
	place := strings.NewReplacer("/templates/", "/", "/"+string(scope)+"/", "/").Replace("/" + d.place)
	return d.method == patch.ByTemplate || !undeployedPath.MatchString(place)
}

// among renders the deployments that name the scope and, if none of those gives the object, the others that may.
func (f *finder) among(ctx context.Context, deployments []*deployment, change quota.Change) ([]source, error) {
	var likely, others []*deployment
	name := f.subject().Name
	hasName := func(file string) bool {
		text, _ := f.Text(file)
		return kustomize.HasWord(text, name) || mentions(file, quota.Scope(name))
	}
	hasQueue := func(file string) bool { return f.has(file, queueKind) } // which kustomize may give a prefix
	for _, d := range deployments {
		switch {
		case d.isFixed && d.namespace != f.Scope && !kube.IsQueueChange(change):
		case d.namespace == f.Scope || slices.ContainsFunc(d.reads, hasName):
			likely = append(likely, d)
		case d.mayCompute || len(deployments) == 1 || kube.IsQueueChange(change) && slices.ContainsFunc(d.reads, hasQueue):
			others = append(others, d)
		}
	}
	found, err := f.giving(ctx, likely, change)
	if err != nil || len(found) > 0 {
		return found, err // one that cannot be rendered may be the very one that is live
	}
	found, err = f.giving(ctx, others, change)
	if len(found) == 0 {
		f.doubt = cmp.Or(f.doubt, err)
	}
	return found, nil
}

func (f *finder) giving(ctx context.Context, deployments []*deployment, change quota.Change) (found []source, failure error) {
	for _, d := range deployments {
		out, isRendered := f.outputs[d]
		if !isRendered {
			var err error
			out, err = d.give(ctx, view{draft: f.Draft(), subject: f.subject()})
			if err != nil && (d.mayCompute || slices.ContainsFunc(d.reads, f.hasLimits)) {
				failure = cmp.Or(failure, err)
			}
			if err != nil {
				continue
			}
			f.outputs[d] = out
		}
		if o, gives := f.objectIn(out, change); gives {
			found = append(found, source{d, out, o})
		} else {
			f.doubt = cmp.Or(f.doubt, out.gap, nearMiss(d, out, change))
		}
	}
	return found, failure
}

// objectIn also takes the one other object that has the limit, where a tier has given that the place of the change's own.
func (f *finder) objectIn(out output, change quota.Change) (object, bool) {
	id, l := objectOf(change), lineOf(change)
	if o, exists := out.get(id); exists || id.kind == queueKind {
		return o, exists
	}
	others := slices.DeleteFunc(slices.Clone(out.objects), func(o object) bool {
		return o.kind != id.kind || o.namespace != id.namespace || l.valueIn(o.Node) == nil
	})
	if len(others) != 1 {
		return object{}, false
	}
	value, _ := kube.ParseAmount(change.Resource, l.valueIn(others[0].Node).Text())
	renamed := change
	renamed.Name = others[0].name
	hasOld, hasNew := f.site.Cluster.HasObjectOf(change), f.site.Cluster.HasObjectOf(renamed)
	isMoved := hasNew && !hasOld || !hasNew && (value == change.New || f.Plan.Reverts)
	return others[0], isMoved
}

// nearMiss is for an object that has the right name, and no namespace that can be told.
func nearMiss(d *deployment, out output, change quota.Change) error {
	id := objectOf(change)
	for namespace, obstacle := range map[quota.Scope]patch.Obstacle{"": patch.SharedFile, unknownNamespace: patch.Generated} {
		id.namespace = namespace
		_, exists := out.get(id)
		switch {
		case exists && d.method == patch.ByTerraform:
			return &patch.UnpatchableError{Obstacle: obstacle, File: d.place, Name: "the namespace of " + id.String()}
		case exists:
			return &patch.UnpatchableError{Obstacle: obstacle, File: d.place}
		}
	}
	return nil
}

// choose picks the deployment that is this cluster's, where a repository serves several.
func (f *finder) choose(found []source, change quota.Change, err error) (source, error) {
	if err != nil {
		return source{}, err
	}
	has := func(amounts ...quota.Amount) func(source) bool {
		return func(s source) bool {
			value, isSet := kube.ParseAmount(change.Resource, lineOf(change).valueIn(s.object.Node).Text())
			return isSet && slices.Contains(amounts, value)
		}
	}
	found = preferring(found, func(s source) bool { return !s.isOutput })
	found = preferring(found, has(change.Old, change.New))
	found = preferring(found, func(s source) bool { return len(found) == 1 || f.agreesWithCluster(s) })
	found = preferring(found, has(change.Old))
	isDone := has(change.New)(found[0])
	if len(found) > 1 && !isDone {
		var places []string
		for _, s := range found[:min(len(found), 3)] {
			places = append(places, s.place)
		}
		return source{}, &patch.UnpatchableError{Obstacle: patch.Ambiguous, Name: objectOf(change).String(), Others: places}
	}
	return found[0], found[0].checkSingle()
}

// preferring keeps those that pass a test, if any does.
func preferring(sources []source, passes func(source) bool) []source {
	kept := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return !passes(s) })
	if len(kept) == 0 {
		return sources
	}
	return kept
}

// agreesWithCluster reports whether every quota that a deployment gives is live, apart from the lines that are to change.
func (f *finder) agreesWithCluster(s source) bool {
	asked := quota.ByTarget(f.Plan.All())
	for _, o := range s.objects {
		for _, key := range o.Get("spec", "hard").Keys() {
			change := quota.Change{Kind: quota.TotalQuota, Scope: o.namespace, Name: o.name, Resource: quota.Resource(key)}
			written, _ := kube.ParseAmount(change.Resource, o.Get("spec", "hard", key).Text())
			live, isLive := f.site.Cluster.Current(change)
			if _, isAsked := asked[change.Target()]; o.kind == quotaKind && !isAsked && (!isLive || live != written) {
				return false
			}
		}
	}
	return true
}

// checkSingle refuses an object that is given twice, since only the one that is applied last counts.
func (s source) checkSingle() error {
	if i := slices.IndexFunc(s.objects, func(o object) bool { return o.objectID == s.object.objectID && o.Node != s.object.Node }); i >= 0 {
		return &patch.UnpatchableError{Obstacle: patch.Shared, File: s.place, Name: s.object.String()}
	}
	return nil
}

// homeOf is where a scope's first quota goes: the one deployment that the configuration names for it, or else the one
// that has its Namespace or its other limits.
func (f *finder) homeOf(change quota.Change) (source, error) {
	isHome := func(o object) bool {
		return o.kind == "Namespace" && o.name == string(f.Scope) || o.holdsLimits() && o.namespace == f.Scope
	}
	named := f.readers[f.Paths[0]]
	var homes []source
	for _, d := range f.deployments {
		out, isRendered := f.outputs[d]
		if isRendered && (len(named) == 1 && named[0] == d || slices.ContainsFunc(out.objects, isHome)) {
			homes = append(homes, source{d, out, object{objectID: objectOf(change)}})
		}
	}
	if len(homes) == 1 || len(homes) > 1 && change.New == quota.NoLimit {
		return homes[0], nil
	}
	return source{}, f.whyNotFound(change)
}

func (f *finder) whyNotFound(change quota.Change) error {
	name := f.Paths[0]
	_, isFile := f.Find(name)
	if !isFile && !f.HasFolder(name) {
		return &patch.UnpatchableError{Obstacle: patch.Missing, File: name}
	}
	if !isFile {
		return cmp.Or(f.doubt, error(&patch.UnpatchableError{Obstacle: patch.NotFound, Name: objectOf(change).String(), File: name}))
	}
	open := f.Draft().Open
	if patch.LanguageOfName(name) == patch.Terraform {
		open = f.Draft().OpenPlain
	}
	if _, err := open(name); err != nil || f.doubt != nil {
		return cmp.Or(f.doubt, err)
	}
	if plan := f.graph.At(path.Dir(name)); plan != nil && len(f.readers[name]) == 0 { // it leaves the file out
		return &patch.UnpatchableError{Obstacle: patch.Overridden, File: name, Name: LimitName(change), Others: []string{plan.File}}
	}
	if f.has(name, "{{") && f.hasLimits(name) {
		return &patch.UnpatchableError{Obstacle: patch.Generated, File: name}
	}
	return &patch.UnpatchableError{Obstacle: patch.Absent, File: name, Name: objectOf(change).String()}
}
