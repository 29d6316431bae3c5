// Package layout finds where a repository sets the limits of a namespace or a queue, and edits them there. It knows
// plain manifests, kustomize, Helm, Terraform and OpenShift's templates.
//
// A layout only renders, and proposes edits in the order in which a maintainer would think of them. Each edit is tried
// on a copy, and the first one is kept for which patch.Prove holds.
package layout

import (
	"context"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/kustomize"
	"github.com/quotabot/quotabot/quota/patch"
)

// deployment is something that is rendered and applied as a whole: a file of manifests, an overlay, a release of a
// chart, or a root module.
type deployment struct {
	layout
	place     string // names it, as a rule by a file
	method    patch.Method
	reads     []string    // every file and folder that goes into it
	namespace quota.Scope // of the objects that name none, if that is known
	// isFixed says that all of its objects end up in that namespace.
	isFixed bool
	// mayCompute says that it can give limits to a namespace whose name is in none of its files.
	mayCompute bool
	isOutput   bool    // a program writes it, perhaps from another
	unprovable error   // says which tool gives it values that are not read; nil if none does
	rendered   *output // before any patch, unless that depends on the subject
	// patches has an overlay's files that may change a deployer, by the name of that. It is filled when it is needed.
	patches map[string][]string
}

// layout is how a deployment is written.
type layout interface {
	render(context.Context, view) (output, error)
	// edits are the ways in which one wish might be met, the most usual first.
	edits(job, wish) []edit
}

// tiered is a layout in which a scope may pick one of several sets of limits.
type tiered interface {
	// moves are the ways in which another choice might meet all of the wishes.
	moves(job, []wish) []move
}

// growing is a layout that has a place for a new object.
type growing interface {
	additions(job, patch.Value) []edit
}

// edit changes a draft, which is thrown away if it fails.
type edit func(*patch.Draft) error

// move is an edit that takes a scope from one tier to another.
type move struct {
	edit
	from, to string
}

// job is one scope's part of a patch that is being made.
type job struct {
	*Index
	Task
	draft *patch.Draft // with the edits so far
}

// view is a repository before a draft's edits, or after them.
type view struct {
	draft   *patch.Draft
	isAfter bool
	subject kustomize.Subject
}

func (v view) files() patch.Files {
	if v.isAfter {
		return v.draft
	}
	return v.draft.Repository
}

// give renders it once for all views, where it can.
func (d *deployment) give(ctx context.Context, v view) (output, error) {
	if d.rendered != nil && !v.isAfter {
		return *d.rendered, nil
	}
	out, err := d.render(ctx, v)
	out.fillNamespace(d.namespace)
	if err == nil && !v.isAfter && d.method != patch.ByKustomize {
		d.rendered = &out
	}
	return out, err
}

func (out output) fillNamespace(namespace quota.Scope) {
	for i, o := range out.objects {
		if o.namespace == "" && o.kind != queueKind {
			out.objects[i].namespace = literalOrUnknown(namespace)
		}
	}
}

// inYAML is an edit of one file.
func inYAML(name string, change func(*patch.File) error) edit {
	return func(draft *patch.Draft) error {
		file, err := draft.Open(name)
		if err != nil {
			return err
		}
		return patch.InFile(name, change(file))
	}
}

// documentsOf is nil for a file that is missing, or no YAML.
func documentsOf(files patch.Files, name string) *patch.Node {
	text, _ := files.Text(name)
	documents, _ := patch.Parse(text)
	return documents
}
