package kube

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// toolforgeKey is the key of a tool's override, and how many of the resource's units its 1 grants.
type toolforgeKey struct {
	name string
	unit quota.Amount
}

var (
	toolforgeCaps   = map[quota.Resource]toolforgeKey{quota.Memory: {"pod_memory", quota.GiB}, quota.CPU: {"pod_cpu", quota.Core}}
	toolforgeTotals = map[quota.Resource]toolforgeKey{
		"limits.memory": {"memory", quota.GiB}, "requests.memory": {"memory", quota.GiB / 2},
		"limits.cpu": {"cpu", quota.Core}, "requests.cpu": {"cpu", quota.Core},
		Pods: {"pods", 1}, "services": {"services", 1}, jobCount: {"jobs", 1},
		"count/cronjobs.batch": {"cronjobs", 1}, "count/deployments.apps": {"deployments", 1},
	}
)

// IsToolforgeValues reports whether a file is Toolforge's list of overrides.
func IsToolforgeValues(file *patch.File) bool {
	return file.Root().Get("0", "quotas", "overrides") != nil
}

func toolforgeKeyOf(change quota.Change) (toolforgeKey, bool) {
	keys := toolforgeTotals
	if change.Kind == quota.JobCap {
		keys = toolforgeCaps
	}
	key, known := keys[change.Resource]
	return key, known
}

func toolforgeEntry(scope quota.Scope) []string {
	return []string{"0", "quotas", "overrides", strings.TrimPrefix(string(scope), toolPrefix)}
}

// ToolforgeValue is what a tool's override grants of a limit. It is false where the tool has Toolforge's default.
func ToolforgeValue(file *patch.File, change quota.Change) (quota.Amount, bool) {
	key, known := toolforgeKeyOf(change)
	// A quota that was made under an older rule may have another share of its memory as requests.
	if !known || change.Resource == "requests.memory" {
		return 0, false
	}
	text := file.Root().Get(toolforgeEntry(change.Scope)...).Get(key.name).Text()
	units, err := strconv.ParseFloat(text, 64)
	return quota.Amount(math.Round(units * float64(key.unit))), err == nil
}

// EditToolforge raises one tool's quota in Toolforge's values file. A new tool goes in alphabetical order, and the
// entry's version always changes, since that is what makes Toolforge apply it. The task, such as T123456, may be empty.
func EditToolforge(file *patch.File, changes []quota.Change, task string) ([]patch.Edit, error) {
	path := toolforgeEntry(changes[0].Scope)
	tool := path[len(path)-1]
	entry := file.Root().Get(path...)
	var keys []string
	wanted := map[string]quota.Amount{}
	for _, change := range changes {
		key, known := toolforgeKeyOf(change)
		if !known || change.Name != string(change.Scope) || change.Rule == PodMax {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: change.Name + " " + string(change.Resource)}
		}
		if !slices.Contains(keys, key.name) {
			keys = append(keys, key.name)
		}
		wanted[key.name] = max(wanted[key.name], change.New.RoundUp(key.unit)/key.unit)
	}
	var edits []patch.Edit
	fields := []patch.Field{{Key: "version"}}
	for _, key := range keys {
		old := entry.Get(key).Text()
		have, err := strconv.ParseFloat(old, 64)
		if err != nil && old != "" {
			return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: tool + "." + key}
		}
		if have < float64(wanted[key]) {
			value := quota.Count.Literal(wanted[key])
			edits = append(edits, patch.Edit{Name: tool + "." + key, Old: old, New: value})
			fields = append(fields, patch.Field{Key: key, Value: patch.Literal(value)})
		}
	}
	if len(edits) == 0 {
		return nil, nil
	}
	version := patch.Edit{Name: tool + ".version", Old: entry.Get("version").Text()}
	version.New = nextVersion(version.Old, task)
	fields[0].Value = patch.String(version.New)
	edits = append(edits, version)
	if entry.Null() {
		return edits, file.Set(path, patch.Mapping(fields...), patch.Alphabetical)
	}
	for i, field := range fields {
		place := patch.Last
		if i == 0 {
			place = patch.First
		}
		if err := file.Set(append(path, field.Key), field.Value, place); err != nil {
			return nil, err
		}
		file.Tie(append(path, field.Key), path)
	}
	return edits, nil
}

var countedVersion = regexp.MustCompile(`^(.+)-(\d{1,6})$`)

// nextVersion names the task, with a suffix that counts its revisions.
func nextVersion(old, task string) string {
	base := old
	count := 1
	m := countedVersion.FindStringSubmatch(old)
	if m != nil {
		base = m[1]
		count, _ = strconv.Atoi(m[2])
	}
	if old == "" || task != "" && task != base {
		return cmp.Or(task, "quotabot-1")
	}
	return fmt.Sprintf("%s-%d", base, count+1)
}
