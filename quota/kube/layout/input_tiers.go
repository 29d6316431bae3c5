package layout

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota"
)

// moves changes the value by which a scope picks its tier, or adds one like those of the other scopes.
func (s valueSearch) moves(wishes []wish) []move {
	alternatives := s.tiersWith(wishes)
	var moves []move
	seen := map[string]bool{}
	add := func(at spot, written string, isSet bool) {
		// In Terraform, a tier may be picked by a reference such as local.tiers.small.
		cut := strings.LastIndex(written, ".") + 1
		for _, tier := range alternatives[written[cut:]] {
			m := move{at.setFor(quota.Scope(s.subject().Name), written[:cut]+tier), written[cut:], tier}
			if !isSet {
				m.from = ""
			}
			if key := at.file + strings.Join(at.path, " ") + " " + tier; !seen[key] && m.from != tier {
				seen[key] = true
				moves = append(moves, m)
			}
		}
	}
	for _, leaf := range leavesOf(s.own) {
		add(leaf, leaf.node().Text(), true)
	}
	for _, own := range s.own {
		for _, other := range s.others {
			for _, leaf := range other.leaves() {
				if at := own.below(leaf.path[len(other.path):]); at.node() == nil {
					add(at, leaf.node().Text(), false)
				}
			}
		}
		for _, leaf := range s.common {
			if at := own.below(leaf.name()); len(own.path) == 0 && at.node() == nil { // its own file, over the defaults
				add(at, leaf.node().Text(), true)
			}
		}
	}
	return moves
}

// tiersWith gives, for the key of each mapping, the keys of those beside it that have the values which are wished for.
func (s valueSearch) tiersWith(wishes []wish) map[string][]string {
	const mostTiers = 50
	alternatives := map[string][]string{}
	for _, in := range s.inputs {
		for path, table := range in.root.Walk() {
			names := table.Keys()
			if len(names) > mostTiers {
				continue
			}
			fitting := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				var texts []string
				for _, leaf := range (spot{in, path}).below([]string{name}).leaves() {
					texts = append(texts, leaf.node().Text())
				}
				return !table.Get(name).Mapping() || s.isNamespace[quota.Scope(name)] && name != defaultNamespace || !hasAll(texts, wishes)
			})
			for _, name := range names {
				alternatives[name] = append(alternatives[name], fitting...)
			}
		}
	}
	return alternatives
}
