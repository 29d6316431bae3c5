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
// namespaces or clusters. It reads how kustomizations, links, Flux and Argo CD lead to the file, and renders nothing.
func CheckManifestUsers(repository patch.Repository, name string, file *patch.File, changes []quota.Change) error {
	scope := changes[0].Scope
	links, allLinks, err := readLinks(repository, name, scope)
	if err != nil {
		return err
	}
	plans, allPlans, err := readKustomizations(repository, links, name, scope)
	if err != nil {
		return err
	}
	deployers, allDeployers, err := readDeployers(repository, name, scope)
	if err != nil {
		return err
	}
	uses, allUses := plans.usesOf(name)
	deployments := plans.deploymentsOf(name, uses, deployers, links)
	// Where no kustomization gives a namespace, a deployer that was not read may give any.
	isLeftToDeployers := !slices.ContainsFunc(uses, func(u use) bool { return u.namespace() != "" })
	whole := allLinks && allPlans && allUses && (allDeployers || !isLeftToDeployers)
	governing := plans.governing(path.Dir(name))
	for _, change := range changes {
		limit, err := findLimit(file, change, true)
		if err != nil {
			return err
		}
		object := file.Root().Get(limit.object...)
		if err := plans.checkUses(uses, change, object); err != nil {
			return err
		}
		for _, d := range deployments {
			if err := plans.checkDeployment(d, change, object); err != nil {
				return err
			}
		}
		hasNamespace := object.Get("metadata", "namespace").Text() != ""
		switch {
		case !hasNamespace && links.LeadTo(name):
			return &patch.UnpatchableError{Obstacle: patch.SharedFile, Name: limitName(change)}
		case len(uses) == 0 && governing != "": // it leaves the file out
			return &patch.UnpatchableError{Obstacle: patch.Overridden, Name: limitName(change), Others: []string{governing}}
		case !hasNamespace && !whole && !mentions(name, scope):
			return &patch.UnpatchableError{Obstacle: patch.Unsurveyed}
		}
	}
	return nil
}

// checkUses wants an edit of an object to come out in one place, which is the scope's.
func (k *kustomizations) checkUses(uses []use, change quota.Change, object *patch.Node) error {
	shared := &patch.UnpatchableError{Obstacle: patch.SharedFile, Name: limitName(change)}
	var overridden error
	// Kustomize builds no object twice, so two uses are two objects even under one kustomization.
	reached := 0
	for _, u := range uses {
		if err := k.checkTarget(u, change); err != nil {
			return err
		}
		outcome, err := k.outcomeIn(u, change, object)
		if err != nil {
			return err
		}
		isOurs := outcome.namespace == "" || outcome.namespace == string(change.Scope)
		switch {
		case outcome.copied:
			return &patch.UnpatchableError{Obstacle: patch.Shared, Name: limitName(change)}
		case !isOurs && (outcome.last == nil || outcome.guessed):
			return shared
		case outcome.last == nil:
			reached++
		case isOurs:
			overridden = &patch.UnpatchableError{Obstacle: patch.Overridden, Name: limitName(change), Others: []string{outcome.last.file}}
			// An overlay that plainly sets another value than the live one is another cluster's.
			value, isKnown := parseAmount(change.Resource, outcome.last.value)
			if !isKnown || value == change.Old {
				return overridden
			}
		}
	}
	switch reached {
	case 0:
		return overridden
	case 1:
		return nil
	default:
		return shared
	}
}

// readLinks also reports whether it has read them all.
func readLinks(repository patch.Repository, near string, scope quota.Scope) (links patch.Links, whole bool, err error) {
	entries := slices.DeleteFunc(slices.Clone(repository.Entries), func(e patch.Entry) bool { return !e.Link })
	entries, whole = nearest(entries, near, scope, repository.MostRead)
	links, err = repository.ReadLinks(entries)
	return links, whole, err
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
