package kube

import (
	"errors"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// A ResourceQuota that a patch adds to a file of manifests, or takes out of it again.

// quotaManifest is a ResourceQuota with the new values of some changes, which are all to that one.
func quotaManifest(changes []quota.Change) patch.Value {
	var hard []patch.Field
	for _, c := range changes {
		hard = append(hard, patch.Field{Key: string(c.Resource), Value: patch.Literal(c.Resource.Unit().Literal(c.New))})
	}
	return patch.Mapping(
		patch.Field{Key: "apiVersion", Value: patch.String("v1")},
		patch.Field{Key: "kind", Value: patch.String("ResourceQuota")},
		patch.Field{Key: "metadata", Value: patch.Mapping(
			patch.Field{Key: "name", Value: patch.String(changes[0].Name)},
			patch.Field{Key: "namespace", Value: patch.String(string(changes[0].Scope))},
		)},
		patch.Field{Key: "spec", Value: patch.Mapping(patch.Field{Key: "hard", Value: patch.Mapping(hard...)})},
	)
}

// QuotaManifest writes the ResourceQuota that some changes make, which are all to that one.
func QuotaManifest(changes []quota.Change) string { return patch.Document(quotaManifest(changes)) }

func isAbsent(err error) bool {
	obstacle, is := errors.AsType[*patch.UnpatchableError](err)
	return is && obstacle.Obstacle == patch.Absent
}

// addQuota adds the ResourceQuota of a first limit, with all of the lines that the plan has for it.
func (p Plan) addQuota(file *patch.File, first quota.Change) ([]patch.Edit, error) {
	kind := file.Root().Get("0", "kind").Text()
	if kind == "" || kind == "Kustomization" || kind == "Component" { // it is no file of manifests
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: "ResourceQuota " + first.Name}
	}
	lines := slices.DeleteFunc(p.All(), func(c quota.Change) bool { return c.Old != quota.NoLimit || c.Name != first.Name })
	var edits []patch.Edit
	for _, c := range lines {
		edits = append(edits, patch.Edit{Name: limitName(c), New: c.Resource.Unit().Literal(c.New)})
	}
	return edits, file.AddDocument(quotaManifest(lines))
}

// removeEmptyQuota takes out a ResourceQuota that has no line left. Where it cannot, the object stays and limits nothing.
func removeEmptyQuota(file *patch.File, object []string) (removed bool) {
	if len(object) > 1 || len(file.Root().Get(object...).Get("spec", "hard").Keys()) > 0 {
		return false
	}
	index, _ := strconv.Atoi(object[0])
	return file.RemoveDocument(index)
}

// WithFirstLimits gives a copy of a file of manifests that has the limits which the changes add, and the changes whose
// limits it then has, so that what becomes of those objects can be checked.
func WithFirstLimits(file *patch.File, changes []quota.Change) (*patch.File, []quota.Change, error) {
	with := *file
	firsts := slices.DeleteFunc(slices.Clone(changes), func(c quota.Change) bool { return c.Old != quota.NoLimit })
	if _, err := EditManifests(&with, Plan{Changes: firsts}, true); err != nil {
		return nil, nil, err
	}
	isGone := func(c quota.Change) bool {
		_, isSet := ManifestValue(&with, c)
		return c.New == quota.NoLimit && !isSet
	}
	return &with, slices.DeleteFunc(slices.Clone(changes), isGone), nil
}
