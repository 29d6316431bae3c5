package layout

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// toolforgeKey is the key of a tool's override, and how many of the resource's units its 1 grants.
type toolforgeKey struct {
	name string
	unit quota.Amount
}

var (
	toolforgeCaps   = map[quota.Resource]string{quota.Memory: "pod_memory", quota.CPU: "pod_cpu"}
	toolforgeTotals = map[quota.Resource]string{
		"limits.memory": "memory", "requests.memory": "memory", "limits.cpu": "cpu", "requests.cpu": "cpu",
		kube.Pods: "pods", "services": "services", "count/jobs.batch": "jobs", "count/cronjobs.batch": "cronjobs", "count/deployments.apps": "deployments",
	}
)

// IsToolforgeValues reports whether a file is Toolforge's list of overrides, in which each has a version.
func IsToolforgeValues(text []byte) bool {
	if !bytes.Contains(text, []byte("overrides")) {
		return false
	}
	documents, _ := patch.Parse(text)
	overrides := documents.Get("0", "quotas", "overrides")
	hasVersion := func(tool string) bool { return overrides.Get(tool, "version") != nil }
	return overrides != nil && (len(overrides.Keys()) == 0 || slices.ContainsFunc(overrides.Keys(), hasVersion))
}

func toolforgeKeyOf(change quota.Change) (toolforgeKey, bool) {
	keys := toolforgeTotals
	if change.Kind == quota.JobCap {
		keys = toolforgeCaps
	}
	name, known := keys[change.Resource]
	return toolforgeKey{name, kube.ToolforgeUnit(change.Resource)}, known
}

func toolforgeEntry(scope quota.Scope) []string {
	return []string{"0", "quotas", "overrides", strings.TrimPrefix(string(scope), kube.ToolPrefix)}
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

// EditToolforge sets one tool's quota in Toolforge's values file. A new tool goes in alphabetical order, and the
// entry's version always changes, since that is what makes Toolforge apply it. The task, such as T123456, may be empty.
func EditToolforge(file *patch.File, plan Plan, task string) ([]patch.Edit, error) {
	changes, err := oneForEachKey(plan)
	if err != nil {
		return nil, err
	}
	path := toolforgeEntry(changes[0].Scope)
	tool := path[len(path)-1]
	entry := file.Root().Get(path...)
	var edits []patch.Edit
	for _, change := range changes {
		more, err := plan.toolforgeEdit(file, change)
		if err != nil {
			return nil, err
		}
		edits = append(edits, more...)
	}
	if len(edits) == 0 {
		return nil, nil
	}
	version := patch.Edit{Name: tool + ".version", Old: entry.Get("version").Text()}
	setsSome := slices.ContainsFunc(edits, func(e patch.Edit) bool { return e.New != "" })
	if !setsSome && version.Old != "" && len(entry.Keys()) == len(edits)+1 {
		// With no entry, the tool has the version of the defaults again.
		return append(edits, version), file.Remove(path)
	}
	version.New = nextVersion(version.Old, task)
	return append(edits, version), writeToolforge(file, path, version.New, edits)
}

// oneForEachKey picks, of the limits that one number sets, the change that decides it: the plan's own before a carried
// one, and then the highest.
func oneForEachKey(plan Plan) ([]quota.Change, error) {
	var chosen []quota.Change
	index := map[string]int{}
	units := func(c quota.Change) float64 {
		key, _ := toolforgeKeyOf(c)
		return float64(c.New) / float64(key.unit)
	}
	for _, change := range plan.All() {
		key, known := toolforgeKeyOf(change)
		isTools := change.Name == string(change.Scope) && change.Rule != kube.PodMax
		// Toolforge gives every tool each of these limits, so the file cannot add one or take one away.
		staysSet := change.Old != quota.NoLimit && change.New != quota.NoLimit
		if !known || !isTools || !staysSet {
			return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: change.Name + " " + string(change.Resource)}
		}
		i, seen := index[key.name]
		if !seen {
			index[key.name] = len(chosen)
			chosen = append(chosen, change)
			continue
		}
		isOwn := slices.Contains(plan.Changes, change)
		wasOwn := slices.Contains(plan.Changes, chosen[i])
		if isOwn && !wasOwn || isOwn == wasOwn && units(change) > units(chosen[i]) {
			chosen[i] = change
		}
	}
	return chosen, nil
}

// toolforgeEdit works out what a change needs of its key, if anything. A raise is rounded up to a whole number.
func (p Plan) toolforgeEdit(file *patch.File, change quota.Change) ([]patch.Edit, error) {
	key, _ := toolforgeKeyOf(change)
	path := toolforgeEntry(change.Scope)
	amountOf := func(text string) (quota.Amount, bool) {
		units, err := strconv.ParseFloat(text, 64)
		return quota.Amount(math.Round(units * float64(key.unit))), err == nil
	}
	now := inFile{name: path[len(path)-1] + "." + key.name, text: file.Root().Get(path...).Get(key.name).Text()}
	var isNumber bool
	now.amount, isNumber = amountOf(now.text)
	if !isNumber && now.text != "" {
		return nil, &patch.UnpatchableError{Obstacle: patch.Generated, Name: now.name}
	}
	earlier, _ := p.earlier(now.name)
	if isNumber && now.text == earlier.New && now.amount == change.Old.RoundUp(key.unit) { // as that raise was rounded
		now.amount = change.Old
	}
	todo, err := p.actionFor(change, now)
	if todo == leave {
		return nil, err
	}
	fallback, hasDefault := amountOf(file.Root().Get("0", "quotas", "defaults", key.name).Text())
	before, wasSet := amountOf(earlier.Old)
	text := quota.Count.Literal(change.New.RoundUp(key.unit) / key.unit)
	switch {
	case todo == remove && (!hasDefault || fallback == change.New):
		text = ""
	case wasSet && before == change.New:
		text = earlier.Old
	case change.Lowers() && change.New%key.unit != 0:
		return nil, &patch.UnpatchableError{Obstacle: patch.Absent, Name: "a fraction in " + now.name}
	}
	return []patch.Edit{p.editOf(change, now, text)}, nil
}

func writeToolforge(file *patch.File, entry []string, version string, edits []patch.Edit) error {
	fields := []patch.Field{{Key: "version", Value: patch.String(version)}}
	var removed []string
	for _, e := range edits {
		key := strings.TrimPrefix(e.Name, entry[len(entry)-1]+".")
		if e.New == "" {
			removed = append(removed, key)
		} else {
			fields = append(fields, patch.Field{Key: key, Value: patch.Literal(e.New)})
		}
	}
	if file.Root().Get(entry...).Null() {
		return file.Set(entry, patch.Mapping(fields...), patch.Alphabetical)
	}
	for i, field := range fields {
		place := patch.Last
		if i == 0 {
			place = patch.First
		}
		if err := file.Set(append(entry, field.Key), field.Value, place); err != nil {
			return err
		}
		file.Tie(append(entry, field.Key), entry)
	}
	for _, key := range removed {
		if err := file.Remove(append(entry, key)); err != nil {
			return err
		}
	}
	return nil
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
