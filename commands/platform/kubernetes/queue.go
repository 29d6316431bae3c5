package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/kueue"
	"github.com/quotabot/quotabot/storage"
)

// queue is a ClusterQueue of Kueue.
type queue struct {
	cluster cluster
	status  kube.QueueStatus
}

var _ platform.DirectSetter = queue{}

// borrowPrefix makes a key for a borrowing limit of one for a quota.
const borrowPrefix = "borrow."

// queueNamed takes NAME, clusterqueue/NAME and cq/NAME.
func (c cluster) queueNamed(name string) (queue, bool) {
	kind, own, hasKind := strings.Cut(strings.ToLower(name), "/")
	if !hasKind {
		own = kind
	} else if !slices.Contains([]string{"clusterqueue", "clusterqueues", "cq", "queue"}, kind) {
		return queue{}, false
	}
	status, exists := c.QueueStatus(kube.ScopeOfQueue(kueue.QueueName(own)))
	return queue{c, status}, exists
}

// Name implements platform.Subject.
func (q queue) Name() string { return string(q.status.Scope) }

// Scope implements platform.Subject.
func (q queue) Scope() quota.Scope { return q.status.Scope }

// Why implements platform.Subject.
func (q queue) Why(_ context.Context, v platform.Viewer, _ bool) (platform.Answer, error) {
	return platform.Answer{Message: q.StatusFor(v)}, nil
}

// StatusFor implements platform.Subject.
func (q queue) StatusFor(v platform.Viewer) prose.Message {
	return queueAnswer(q.status, q.cluster.Sight, q.cluster.source.Near, v.MayBrowse)
}

// Suggest implements platform.Subject.
func (q queue) Suggest(platform.Viewer, platform.Settings) (prose.Message, error) {
	return prose.Message{}, fmt.Errorf(`%s is a queue, and a job is tried in its namespace; write "suggest NAMESPACE gpu=2"`, q.status.Name)
}

// slotKey is the key that names a quota in full.
func slotKey(flavor kueue.FlavorName, r quota.Resource) string {
	return string(flavor) + "." + string(r)
}

// slots maps each key to the quotas that it may mean. One without a flavor means those of every flavor.
func (q queue) slots() map[string][]kueue.Room {
	keys := map[string][]kueue.Room{}
	for _, room := range q.status.Rooms {
		names := []quota.Resource{room.Resource}
		if strings.HasSuffix(string(room.Resource), "/gpu") {
			names = append(names, "gpu")
		}
		for _, name := range names {
			keys[string(name)] = append(keys[string(name)], room)
			keys[slotKey(room.Flavor, name)] = append(keys[slotKey(room.Flavor, name)], room)
		}
	}
	return keys
}

// Keys implements platform.Subject.
func (q queue) Keys(platform.Viewer) platform.Keys {
	keys := slices.SortedFunc(maps.Keys(q.slots()), func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	for _, key := range slices.Clone(keys) {
		keys = append(keys, borrowPrefix+key)
	}
	return platform.Keys{All: keys}
}

// Sets implements platform.DirectSetter.
func (q queue) Sets(key string, c quota.Change) bool {
	key, borrows := strings.CutPrefix(key, borrowPrefix)
	rooms := q.slots()[key]
	return len(rooms) == 1 && string(rooms[0].Flavor) == c.Name && rooms[0].Resource == c.Resource && borrows == (c.Rule == quota.Borrowing)
}

// Propose sets each quota or borrowing limit that is named.
func (q queue) Propose(s platform.Settings) (platform.Offer, error) {
	var changes []quota.Change
	for _, setting := range s {
		change, err := q.changeFor(setting)
		if err != nil {
			return platform.Offer{}, err
		}
		if _, isRepeated := quota.ByTarget(changes)[change.Target()]; isRepeated {
			return platform.Offer{}, fmt.Errorf("%s is given twice, under two names; give it once", change.Resource)
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return platform.Offer{}, fmt.Errorf(`say which quota to set, as in "request %s gpu=12"; "status %[1]s" lists them`, q.Name())
	}
	changes = slices.DeleteFunc(changes, func(c quota.Change) bool { return c.Old == c.New })
	if len(changes) == 0 {
		return platform.Offer{}, fmt.Errorf(`%s has that already; ask for another value, and see "status %[1]s" for its limits`, q.Name())
	}
	advice := func(v platform.Viewer) prose.Message { return q.cluster.queueAdvice(changes, v) }
	return platform.Offer{Changes: quota.Merge(changes), Advice: advice, Settings: s}, nil
}

func (q queue) changeFor(setting storage.Argument) (quota.Change, error) {
	key, borrows := strings.CutPrefix(setting.Key, borrowPrefix)
	rooms := q.slots()[key]
	if len(rooms) != 1 {
		var ways []string
		for _, room := range rooms {
			ways = append(ways, strings.TrimSuffix(setting.Key, key)+slotKey(room.Flavor, room.Resource)+"="+setting.Value)
		}
		return quota.Change{}, fmt.Errorf("%s has a quota of %s for each of several flavors; write %s", q.status.Name, key, strings.Join(ways, " or "))
	}
	room := rooms[0]
	change := quota.Change{Kind: quota.TotalQuota, Scope: q.Scope(), Name: string(room.Flavor), Resource: room.Resource, Old: room.Nominal}
	if !zero.MatchString(setting.Value) {
		var err error
		change.New, err = platform.Settings{setting}.Amount(setting.Key, room.Resource.Unit())
		if err != nil {
			return change, err
		}
	}
	switch {
	case borrows && q.status.Cohort == "":
		return change, fmt.Errorf("%s is in no cohort, so it has nobody to borrow from; ask for %s=%s, or ask an admin to put it in one", q.status.Name, key, setting.Value)
	case borrows:
		change.Rule = quota.Borrowing
		change.Old = room.BorrowingLimit
	case room.LendingLimit != quota.NoLimit && change.New < room.LendingLimit:
		return change, fmt.Errorf("Kueue refuses a quota below the queue's lending limit of %s; ask for that much or more", //nolint:staticcheck // Kueue is a name
			room.Resource.Unit().Literal(room.LendingLimit))
	}
	return change, nil
}

// queueLowering is Lowering for a queue.
func queueLowering(lines []quota.Idleness) ([]quota.Idleness, platform.Settings) {
	idle := slices.DeleteFunc(quota.OnlyIdle(lines), func(line quota.Idleness) bool { return line.Resource == kube.Pods })
	var settings platform.Settings
	for _, line := range idle {
		settings = append(settings, storage.Argument{Key: slotKey(kueue.FlavorName(line.Name), line.Resource), Value: line.Resource.Unit().Literal(line.Safe)})
	}
	return idle, settings
}
