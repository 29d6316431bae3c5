package sentence

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Names that a sentence gives only in part: "the gpu pool", and then "the second one" or "the 300gb one".

// partsOf cuts the last part of a name at its punctuation.
func partsOf(name string) []string {
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(strings.ToLower(path.Base(name)), isBreak)
}

func withPart(names []string, word string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(partsOf(name), word) })
}

// described lists the names that "the WORD pool" or "my WORD job" may stand for, and gives that word's place.
func described(tokens []token, world World) (names []string, at int) {
	const mostChoices = 6
	for i := 1; i+1 < len(tokens); i++ {
		noun := tokens[i+1].word
		isJob := slices.Contains([]string{"job", "pod", "task"}, noun)
		isScope := slices.Contains([]string{"pool", "namespace", "group", "project", "tool"}, noun)
		if !isJob && !isScope || !slices.Contains([]string{"the", "my", "our", "that"}, tokens[i-1].word) {
			continue
		}
		names = withPart(world.Names(), tokens[i].word)
		if len(names) > mostChoices {
			continue
		}
		names = slices.DeleteFunc(names, func(name string) bool { return world.IsJob(name) != isJob })
		if len(names) > 0 {
			slices.Sort(names)
			return slices.Compact(names), i
		}
	}
	return nil, 0
}

// chosen finds the one of the bot's choices that a sentence points at, and gives the place of the word that does.
// Unless the bot has asked, only "the other one" counts.
func chosen(tokens []token, thread Thread) (name string, at int) {
	choices := thread.Choices
	for i, t := range tokens {
		if t.word == "other" && len(choices) == 1 {
			return choices[0], i
		}
		if !thread.Asked || len(choices) == 0 {
			continue
		}
		if matches := withPart(choices, t.word); len(matches) == 1 {
			return matches[0], i
		}
		if n, _ := pickAt(tokens, i, len(choices)); n > 0 && n <= len(choices) {
			return choices[n-1], i
		}
	}
	return "", 0
}

// findPartialName marks the word that stands for a name. Where it may stand for several, they are the choices.
func (r *reading) findPartialName(tokens []token) {
	if slices.ContainsFunc(tokens, func(t token) bool { return t.kind == nameToken }) {
		return
	}
	name, at := chosen(tokens, r.thread)
	if name == "" {
		var names []string
		names, at = described(tokens, r.world)
		if len(names) != 1 {
			r.Choices = names
			return
		}
		name = names[0]
	}
	tokens[at].typed = name
	tokens[at].kind = nameToken
}
