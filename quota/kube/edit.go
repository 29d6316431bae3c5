package kube

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// EditManifests sets ResourceQuotas, LimitRanges and ClusterQueues in a file of manifests. An object that names no namespace is
// taken to be the scope's only if the file is that scope's alone.
func EditManifests(file *patch.File, plan Plan, ownFile bool) ([]patch.Edit, error) {
	var edits []patch.Edit
	for _, change := range plan.All() {
		more, err := plan.editManifest(file, change, ownFile)
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	return edits, nil
}

func (p Plan) editManifest(file *patch.File, change quota.Change, ownFile bool) ([]patch.Edit, error) {
	if IsQueueChange(change) {
		return p.editQueue(file, change)
	}
	limit, err := findLimit(file, change, ownFile)
	switch {
	case isAbsent(err) && change.New == quota.NoLimit:
		return nil, nil
	case isAbsent(err) && change.Old == quota.NoLimit && limit.object == nil:
		return p.addQuota(file, change)
	case isAbsent(err) && change.Old == quota.NoLimit:
		limit.value = slices.Concat(limit.object, []string{"spec", "hard", string(change.Resource)})
	case err != nil:
		return nil, err
	}
	var defaults []patch.Edit
	if change.Kind == quota.JobCap {
		defaults, err = p.fitDefaults(file, slices.Clone(limit.value[:len(limit.value)-2]), change)
		if err != nil {
			return nil, err
		}
	}
	edits, err := p.setValue(file, limit.value, limitName(change), change)
	if err != nil {
		return nil, err
	}
	if change.New == quota.NoLimit && removeEmptyQuota(file, limit.object) {
		return edits, nil
	}
	for _, key := range []string{"name", "namespace"} {
		file.Tie(limit.value, slices.Concat(limit.object, []string{"metadata", key}))
	}
	return append(defaults, edits...), nil
}

// manifestLimit is where a file has a limit: the paths of its object and of its value.
type manifestLimit struct{ object, value []string }

func objectKind(change quota.Change) string {
	switch {
	case IsQueueChange(change):
		return string(clusterQueues.kind)
	case change.Kind == quota.JobCap:
		return "LimitRange"
	default:
		return "ResourceQuota"
	}
}

func nameOfObject(change quota.Change) string {
	if queue, isQueue := QueueOfScope(change.Scope); isQueue {
		return string(queue)
	}
	return change.Name
}

func limitName(change quota.Change) string {
	if IsQueueChange(change) {
		return QueueLimitName(change)
	}
	return fmt.Sprintf("%s %s: %s", objectKind(change), change.Name, valueKey(change))
}

// findLimit gives the object even if that lacks the value.
func findLimit(file *patch.File, change quota.Change, ownFile bool) (manifestLimit, error) {
	object, err := findObject(file, change, ownFile)
	if err != nil {
		return manifestLimit{}, err
	}
	value := valueInObject(file.Root().Get(object...), change)
	if value == nil {
		return manifestLimit{object: object}, &patch.UnpatchableError{Obstacle: patch.Absent, Name: limitName(change)}
	}
	return manifestLimit{object, slices.Concat(object, value)}, nil
}

// valueInObject is the path of a limit within its object, or nil if the object does not set it.
func valueInObject(object *patch.Node, change quota.Change) []string {
	if IsQueueChange(change) {
		value := append(slotInQueue(object, change), queueField(change))
		if len(value) == 1 || object.Get(value...) == nil {
			return nil
		}
		return value
	}
	resource := string(change.Resource)
	if change.Kind != quota.JobCap {
		if object.Get("spec", "hard", resource) == nil {
			return nil
		}
		return []string{"spec", "hard", resource}
	}
	for i, item := range object.Get("spec", "limits").Items() {
		if item.Get("type").Text() == string(limitTypeOf(change.Rule)) && item.Get("max", resource) != nil {
			return []string{"spec", "limits", strconv.Itoa(i), "max", resource}
		}
	}
	return nil
}

// CheckNamespaced refuses objects that name no namespace, for a file that several scopes have.
func CheckNamespaced(file *patch.File, changes []quota.Change) error {
	for _, change := range changes {
		if _, err := findObject(file, change, false); err != nil {
			return err
		}
	}
	return nil
}

// ManifestValue is what a file of manifests has for a limit, if that is a quantity.
func ManifestValue(file *patch.File, change quota.Change) (quota.Amount, bool) {
	limit, err := findLimit(file, change, true)
	if err != nil {
		return 0, false
	}
	return parseAmount(change.Resource, file.Root().Get(limit.value...).Text())
}

func findObject(file *patch.File, change quota.Change, ownFile bool) ([]string, error) {
	kind := objectKind(change)
	templated := false
	var exact, unscoped [][]string
	consider := func(path ...string) {
		object := file.Root().Get(path...)
		if object.Get("kind").Text() != kind || object.Get("metadata", "name").Text() != nameOfObject(change) {
			return
		}
		if IsQueueChange(change) { // it belongs to no namespace, whichever one it names
			exact = append(exact, slices.Clip(path))
			return
		}
		namespace := object.Get("metadata", "namespace")
		if namespace.Mapping() || strings.Contains(namespace.Text(), "{{") || strings.Contains(namespace.Text(), "$") {
			templated = true // YAML takes {{ name }} without quotes for a mapping
			return
		}
		switch namespace.Text() {
		case string(change.Scope):
			exact = append(exact, slices.Clip(path))
		case "":
			unscoped = append(unscoped, slices.Clip(path))
		}
	}
	for i, document := range file.Root().Items() {
		consider(strconv.Itoa(i))
		for j := range document.Get("items").Items() {
			consider(strconv.Itoa(i), "items", strconv.Itoa(j))
		}
	}
	name := kind + " " + nameOfObject(change)
	switch {
	case len(exact) == 1:
		return exact[0], nil
	case templated:
		return nil, &patch.UnpatchableError{Obstacle: patch.Generated}
	case len(exact) == 0 && len(unscoped) == 1 && ownFile:
		return unscoped[0], nil
	case len(exact) == 0 && len(unscoped) == 1:
		return nil, &patch.UnpatchableError{Obstacle: patch.SharedFile, Name: name}
	case len(exact)+len(unscoped) > 0:
		return nil, &patch.UnpatchableError{Obstacle: patch.Shared, Name: name}
	default:
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: name}
	}
}

// valueKey names a limit in the configuration's paths: a quota's own key, max.RESOURCE for each container, or
// pod-max.RESOURCE.
func valueKey(change quota.Change) string {
	switch {
	case IsQueueChange(change):
		return queueField(change) + "." + change.Name + "." + string(change.Resource)
	case change.Kind != quota.JobCap:
		return string(change.Resource)
	case change.Rule == PodMax:
		return "pod-max." + string(change.Resource)
	default:
		return "max." + string(change.Resource)
	}
}
