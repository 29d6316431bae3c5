package kube

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// CheckManifestUsers refuses an edit that the rest of a repository would override, or would pass on to other
// namespaces or clusters. It reads how kustomizations and links lead to the file, and renders nothing.
func CheckManifestUsers(repository patch.Repository, name string, file *patch.File, changes []quota.Change) error {
	scope := changes[0].Scope
	plans, whole, err := readKustomizations(repository, name, scope)
	if err != nil {
		return err
	}
	uses, allUses := plans.usesOf(name)
	whole = whole && allUses
	for _, change := range changes {
		limit, err := findLimit(file, change, true)
		if err != nil {
			return err
		}
		namespace := file.Root().Get(limit.object...).Get("metadata", "namespace").Text()
		if err := plans.checkUses(uses, change, namespace); err != nil {
			return err
		}
		if namespace != "" {
			continue
		}
		linked, allLinks, err := isLinkedTo(repository, name, scope)
		switch {
		case err != nil:
			return err
		case linked:
			return &patch.UnpatchableError{Obstacle: patch.SharedFile, Name: limitName(change)}
		case (!whole || !allLinks) && !mentions(name, scope):
			return &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
		}
	}
	return nil
}

// checkUses wants an edit to come out in one place, which is the scope's. ownNamespace is the one in the file, if any.
func (k *kustomizations) checkUses(uses []use, change quota.Change, ownNamespace string) error {
	shared := &patch.UnpatchableError{Obstacle: patch.SharedFile, Name: limitName(change)}
	var overridden error
	var reached []string // the outermost kustomizations in which the edit would come out
	for _, u := range uses {
		namespace := cmp.Or(u.namespace(), ownNamespace, string(change.Scope))
		isOurs := namespace == string(change.Scope)
		found, err := k.overrideIn(u, change, namespace)
		if err != nil {
			return err
		}
		switch {
		case found == nil && !isOurs:
			return shared
		case found == nil:
			reached = append(reached, u[len(u)-1].in.file)
		case isOurs:
			overridden = &patch.UnpatchableError{Obstacle: patch.Overridden, Name: limitName(change), Others: []string{found.file}}
			// An overlay that plainly sets another value than the live one is another cluster's.
			value, isKnown := parseAmount(change.Resource, found.value)
			if !isKnown || value == change.Old {
				return overridden
			}
		}
	}
	slices.Sort(reached)
	switch len(slices.Compact(reached)) {
	case 0:
		return overridden
	case 1:
		return nil
	default:
		return shared
	}
}

// isLinkedTo reports whether a link leads to a file, or to a folder of which the file is a direct part.
func isLinkedTo(repository patch.Repository, name string, scope quota.Scope) (linked, whole bool, err error) {
	links := slices.DeleteFunc(slices.Clone(repository.Entries), func(e patch.Entry) bool { return !e.Link })
	links, whole = nearest(links, name, scope, repository.MostRead)
	targets, err := repository.Read(links)
	if err != nil {
		return false, false, err
	}
	for i, text := range targets {
		target := path.Join(path.Dir(links[i].Path), string(text))
		if target == name || target == path.Dir(name) {
			return true, whole, nil
		}
	}
	return false, whole, nil
}

// nearest keeps at most some entries: first those whose path names the scope, then those closest to a file.
func nearest(entries []patch.Entry, name string, scope quota.Scope, most int) (kept []patch.Entry, whole bool) {
	if len(entries) <= most {
		return entries, true
	}
	closeness := func(e patch.Entry) int {
		if mentions(e.Path, scope) {
			return len(name)
		}
		folder := path.Dir(name)
		for !patch.Within(e.Path, folder) {
			folder = path.Dir(folder)
		}
		return len(folder) - strings.Count(e.Path, "/")
	}
	slices.SortStableFunc(entries, func(a, b patch.Entry) int { return cmp.Compare(closeness(b), closeness(a)) })
	return entries[:most], false
}
