package kube

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// A ClusterQueue's quota in a file of manifests.

// queueField is the key that a change to a ClusterQueue sets.
func queueField(change quota.Change) string {
	if change.Rule == quota.Borrowing {
		return "borrowingLimit"
	}
	return "nominalQuota"
}

// QueueLimitName names the limit of such a change as the manifest does.
func QueueLimitName(change quota.Change) string {
	return fmt.Sprintf("ClusterQueue %s: %s of %s in flavor %s", nameOfObject(change), queueField(change), change.Resource, change.Name)
}

// slotInQueue is the path of a flavor's entry for a resource, or nil if the queue has none.
func slotInQueue(queue *patch.Node, change quota.Change) []string {
	for g, group := range queue.Get("spec", "resourceGroups").Items() {
		for f, flavor := range group.Get("flavors").Items() {
			for r, entry := range flavor.Get("resources").Items() {
				if flavor.Get("name").Text() == change.Name && entry.Get("name").Text() == string(change.Resource) {
					return []string{"spec", "resourceGroups", strconv.Itoa(g), "flavors", strconv.Itoa(f), "resources", strconv.Itoa(r)}
				}
			}
		}
	}
	return nil
}

// editQueue may add or remove a borrowing limit, and never a flavor or a resource.
func (p Plan) editQueue(file *patch.File, change quota.Change) ([]patch.Edit, error) {
	object, err := findObject(file, change, true)
	if err != nil {
		return nil, err
	}
	slot := slotInQueue(file.Root().Get(object...), change)
	value := slices.Concat(object, slot, []string{queueField(change)})
	mayBeUnset := change.Old == quota.NoLimit || change.New == quota.NoLimit
	if slot == nil || file.Root().Get(value...) == nil && !mayBeUnset {
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: limitName(change)}
	}
	edits, err := p.setValue(file, value, limitName(change), change)
	if err != nil || change.New == quota.NoLimit {
		return edits, err
	}
	// Queues look much alike, so the patch must show which queue, flavor and resource it is about.
	const withinFlavor = 2
	file.Tie(value, slices.Concat(object, slot, []string{"name"}))
	file.Tie(value, slices.Concat(object, slot[:len(slot)-withinFlavor], []string{"name"}))
	file.Tie(value, slices.Concat(object, []string{"metadata", "name"}))
	return edits, nil
}
