package layout

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout/internal/terraform"
	"github.com/quotabot/quotabot/quota/patch"
)

// valueSearch sorts the places of some inputs by whose they are. Each list has the strongest input first.
type valueSearch struct {
	job
	inputs []input
	own    []spot // the scope's entries, and its own files
	others []spot // the entries of other scopes
	common []spot // the scalars outside of any entry
	// tables are the mappings and lists that have entries of scopes, or nothing yet.
	tables []spot
	// optional are the keys that templates or expressions read where they are set.
	optional []string
}

// keysIn lists what a pattern's groups match in those of some files that have limits.
func (j job) keysIn(files []string, pattern *regexp.Regexp) (keys []string) {
	for _, name := range files {
		text, _ := j.Text(name)
		if !j.hasLimits(name) && !terraform.HasLimitTypes(text) {
			continue
		}
		for _, match := range pattern.FindAllStringSubmatch(string(text), mostTries) {
			keys = append(keys, strings.Join(match[1:], ""))
		}
	}
	return keys
}

func newValueSearch(j job, inputs []input) valueSearch {
	s := valueSearch{job: j, inputs: inputs}
	for _, in := range slices.Backward(inputs) {
		s.visit(spot{input: in})
		if in.isOwn {
			s.own = append(s.own, spot{input: in})
		}
	}
	return s
}

func (s *valueSearch) visit(at spot) {
	node := at.node()
	if node.Scalar() {
		s.common = append(s.common, at)
		return
	}
	steps := node.Keys()
	for i := range node.Items() {
		steps = append(steps, strconv.Itoa(i))
	}
	isTable := slices.ContainsFunc(steps, func(step string) bool { return s.ownerOfEntry(step, node.Get(step)) != "" })
	if isTable || len(steps) == 0 && len(at.path) > 0 {
		s.tables = append(s.tables, at)
	}
	for _, step := range steps {
		entry := at.below([]string{step})
		switch owner := s.ownerOfEntry(step, node.Get(step)); {
		case owner == s.Scope:
			s.own = append(s.own, entry)
		case owner != "" || isTable && len(at.path) > 0 && node.Get(step).Mapping() && !isCommonName(step):
			s.others = append(s.others, entry)
		default:
			s.visit(entry)
		}
	}
}

// ownerOfEntry is the scope that a key names, or that its mapping does. It is empty if there is none.
func (s *valueSearch) ownerOfEntry(key string, entry *patch.Node) quota.Scope {
	names := []string{key, strings.ReplaceAll(key, "_", "-")}
	for _, naming := range namingKeys {
		names = append(names, entry.Get(naming).Text())
	}
	for _, name := range names {
		switch {
		case name == s.subject().Name:
			return s.Scope
		case name != defaultNamespace && s.isNamespace[quota.Scope(name)]:
			return quota.Scope(name)
		}
	}
	if entry.Mapping() && standsFor(key, s.Scope) {
		return s.Scope
	}
	return ""
}

var defaultsName = regexp.MustCompile(`(?i)default|common|global|^base$`)

func isCommonName(key string) bool { return defaultsName.MatchString(key) || tierName.MatchString(key) }

// edits goes from the value that is there for the scope to one that has to be added for it.
func (s valueSearch) edits(w wish) []edit {
	return slices.Concat(s.configured(w), s.ownEdits(w), s.soleEdits(w), s.overrides(w, s.optionalFor(w)), s.overrides(w, s.overridesFor(w)))
}

// configured takes the path that the configuration has for the line, in the named file and in any above it.
func (s valueSearch) configured(w wish) []edit {
	if s.Values == nil || s.Values(w.key()) == nil {
		return nil
	}
	var edits []edit
	for _, in := range s.inputs {
		at := spot{in, byName(in.root, s.Values(w.key()), s.Scope)}
		isCommon := slices.ContainsFunc(at.path, isCommonName) && !slices.Contains(at.path, s.subject().Name)
		if in.file == s.Paths[0] && (in.isOwn || !isCommon) {
			edits = append(edits, s.setting(at, at.node(), w)...)
		}
	}
	return edits
}

// setting writes a number as a string where the example is one, since a chart's schema may insist on that.
func (s valueSearch) setting(at spot, example *patch.Node, w wish) (edits []edit) {
	_, err := strconv.ParseFloat(example.Text(), 64)
	at.quotes = at.node() == nil && (example.Quoted() || example.Scalar() && err != nil)
	for _, text := range w.spellings(example.Text()) {
		edits = append(edits, at.setFor(quota.Scope(s.subject().Name), text))
	}
	return edits
}

// having keeps the scalars that have the line's present value, those first whose keys are most like its name.
func having(spots []spot, w wish) []spot {
	spots = slices.DeleteFunc(slices.Clone(spots), func(at spot) bool { return w.unitOf(at.node().Text(), w.Old) == 0 })
	slices.SortStableFunc(spots, func(a, b spot) int { return cmp.Compare(w.likeness(b.path), w.likeness(a.path)) })
	return spots
}

var letters = regexp.MustCompile(`[a-z]{3}[a-z0-9]*`)

// likeness counts the words of the line's name that some keys have, by their first letters. The resource counts double.
func (l line) likeness(path []string) (count int) {
	keys := strings.ToLower(strings.Join(path, " "))
	words := letters.FindAllString(strings.ToLower(l.key()), -1)
	for i, word := range words {
		if strings.Contains(keys, word[:3]) {
			count += 1 + (i+1)/len(words)
		}
	}
	return count
}

func leavesOf(entries []spot) (leaves []spot) {
	for _, entry := range entries {
		leaves = append(leaves, entry.leaves()...)
	}
	return leaves
}

func (s valueSearch) ownEdits(w wish) (edits []edit) {
	for _, at := range having(leavesOf(s.own), w) {
		edits = append(edits, s.setting(at, at.node(), w)...)
	}
	return edits
}

// soleEdits is for a value that does not name the scope, and yet may be for no other. A default or a tier never is.
func (s valueSearch) soleEdits(w wish) (edits []edit) {
	isPicked := s.pickedNames()
	for _, at := range having(s.common, w) {
		isOfVariable := at.at == nil && len(at.path) > 2 && at.path[0] == "variable"
		isTier := slices.ContainsFunc(at.path, func(key string) bool { return isPicked[key] })
		switch {
		case at.isShared || isTier || slices.ContainsFunc(at.name(), isCommonName):
		case isOfVariable && at.path[2] != "default":
		case isOfVariable && at.givenIn != nil:
			edits = append(edits, s.setting(spot{*at.givenIn, at.name()}, at.node(), w)...)
		default:
			edits = append(edits, s.setting(at, at.node(), w)...)
		}
	}
	return edits
}

// pickedNames has the texts in the scope's entries, by which it may pick one of several sets of limits.
func (s valueSearch) pickedNames() map[string]bool {
	names := map[string]bool{}
	for _, leaf := range leavesOf(s.own) {
		isNaming := len(leaf.path) > 0 && slices.Contains(namingKeys, leaf.path[len(leaf.path)-1])
		_, err := strconv.Atoi(leaf.node().Text())
		names[leaf.node().Text()] = !isNaming && err != nil
	}
	return names
}

// name is the path by which a value is given from outside. That of a Terraform variable's default starts at the variable.
func (s spot) name() []string {
	name := slices.DeleteFunc(slices.Clone(s.path), func(step string) bool { return strings.HasPrefix(step, "(") }) // of a call
	if s.at == nil && len(name) > 2 && name[0] == "variable" {
		return slices.Concat(name[1:2], name[3:])
	}
	return name
}

// override is a key that a scope's entry might have for a line.
type override struct {
	path    []string
	example spot // that has such a value now
}

// optionalFor takes each optional key for the value itself, and for a mapping like that of a default.
func (s valueSearch) optionalFor(w wish) []override {
	var found []override
	for _, key := range s.optional {
		if w.likeness([]string{key}) > 0 || len(s.optional) < 5 {
			found = append(found, override{path: []string{key}})
		}
		for _, leaf := range having(s.common, w) {
			found = append(found, override{[]string{key, leaf.path[len(leaf.path)-1]}, leaf})
		}
	}
	const most = 6
	slices.SortStableFunc(found, func(a, b override) int { return cmp.Compare(w.likeness(b.path), w.likeness(a.path)) })
	return found[:min(len(found), most)]
}

// overridesFor takes the keys that other scopes have for such a value. Then it takes the ends of the paths at which it
// is a default, and the line's own name, each in an entry itself and in the mappings that entries have.
func (s valueSearch) overridesFor(w wish) []override {
	var found []override
	seen := map[string]bool{}
	add := func(path []string, example spot) {
		if key := strings.Join(path, "\x00"); !seen[key] && len(path) > 0 {
			seen[key] = true
			found = append(found, override{path, example})
		}
	}
	mappings := [][]string{nil}
	for _, entry := range slices.Concat(s.own, s.others) {
		for _, leaf := range entry.leaves() {
			within := leaf.path[len(entry.path):]
			if w.likeness(within) > 1 {
				add(within, leaf)
			}
			_, isAmount := kube.ParseAmount(quota.Memory, leaf.node().Text())
			if isAmount && len(within) > 1 && len(mappings) < mostTries && !slices.ContainsFunc(mappings, func(m []string) bool { return slices.Equal(m, within[:len(within)-1]) }) {
				mappings = append(mappings, within[:len(within)-1])
			}
		}
	}
	slices.SortStableFunc(found, func(a, b override) int { return cmp.Compare(w.likeness(b.path), w.likeness(a.path)) })
	defaults := having(s.common, w)
	for _, mapping := range mappings {
		for _, leaf := range defaults {
			for name := leaf.name(); len(name) > 0; name = name[1:] {
				add(slices.Concat(mapping, name), leaf)
			}
		}
		add(slices.Concat(mapping, []string{string(w.resource)}), spot{})
		add(slices.Concat(mapping, []string{string(w.resource.Base())}), spot{})
	}
	return found
}

// overrides gives the scope a value of its own, in an entry that it has or in a new one.
func (s valueSearch) overrides(w wish, keys []override) []edit {
	if w.New == "" {
		return nil
	}
	entries := slices.Clone(s.own)
	var lists []spot
	for _, table := range s.tables {
		hasEntry := slices.ContainsFunc(s.own, func(own spot) bool {
			return own.file == table.file && len(own.path) > 0 && slices.Equal(own.path[:len(own.path)-1], table.path)
		})
		switch {
		case hasEntry || table.isShared:
		case table.node().List():
			lists = append(lists, table)
		default:
			entries = append(entries, table.below([]string{s.subject().Name}))
		}
	}
	var single, whole []edit
	for _, key := range keys {
		example := key.example.node()
		for _, entry := range entries {
			at := entry.below(key.path)
			if at.node() == nil {
				single = append(single, s.setting(at, example, w)...)
				whole = append(whole, s.withSiblings(at, w)...)
			}
		}
		for _, list := range lists {
			single = append(single, s.newItems(list, key, w)...)
		}
	}
	return slices.Concat(single, whole)
}

// withSiblings also copies the defaults around a value, for a template that takes a scope's mapping in place of them all.
func (s valueSearch) withSiblings(at spot, w wish) (edits []edit) {
	key := at.path[len(at.path)-1]
	mapping := spot{at.input, at.path[:len(at.path)-1]}
	for _, fallback := range having(s.common, w) {
		defaults := spot{fallback.input, fallback.path[:len(fallback.path)-1]}
		if fallback.path[len(fallback.path)-1] != key || mapping.node() != nil {
			continue
		}
		edits = append(edits, func(draft *patch.Draft) error {
			for _, leaf := range defaults.leaves() {
				text := leaf.node().Text()
				if slices.Equal(leaf.path, fallback.path) {
					text = w.spellings(text)[0]
				}
				if err := mapping.below(leaf.path[len(defaults.path):]).setFor(s.Scope, text)(draft); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return edits
}

// newItems adds the scope to a list of overrides, under the key by which the first item names its own.
func (s valueSearch) newItems(list spot, key override, w wish) (edits []edit) {
	first := list.node().Get("0")
	naming := slices.IndexFunc(namingKeys, func(name string) bool { return first.Get(name).Scalar() })
	if list.at == nil || naming < 0 {
		return nil
	}
	for _, text := range w.spellings(key.example.node().Text()) {
		item := patch.Mapping(
			patch.Field{Key: namingKeys[naming], Value: patch.String(s.subject().Name)},
			patch.Field{Key: key.path[0], Value: patch.Nested(key.path[1:], patch.Literal(text))},
		)
		edits = append(edits, list.inTree(func(file *patch.File, path []string) error { return file.Append(path, item) }))
	}
	return edits
}
