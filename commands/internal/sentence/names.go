package sentence

import (
	"regexp"
	"slices"
	"strings"
)

var fillers = strings.Fields(`a about again all already am an and any anyone are as ask at be been being big bigger blocked but by can
	can't cannot could cpu did didn't do does doesn't for from get give going got happen happened happening has hasn't have hello help
	here hey hi how i i'd i'm if in is isn't it it's its job jobs just keep know like look me mem memory more much my namespace need needs
	never no not now of ok on or our pending please pls pod pool quota quotabot ram run running should show so some start started starting
	status still stuck tell than thank thanks that the there these they this to today tool up us use want wants was waiting we what what's
	whats when where which who why why's will with won't wont would wrong yes yet you your
	details sums explain request once time parallel together anything everything something nothing`)

// IsFiller reports whether a word is too common to be a name.
func IsFiller(word string) bool { return slices.Contains(fillers, strings.ToLower(Bare(word))) }

// Bare takes the punctuation and the markup from around a word.
func Bare(word string) string { return strings.TrimSuffix(strings.Trim(word, "`*_~\"'()?!.,:;"), "'s") }

// IsIdentifier reports whether a word looks like a name, as big-job and gpu1 do.
func IsIdentifier(word string) bool { return identifier.MatchString(word) }

func isRuleWord(word string) bool {
	rules := []*regexp.Regexp{trouble, wish, resource, overview, number}
	return slices.ContainsFunc(rules, func(rule *regexp.Regexp) bool { return rule.MatchString(word) })
}

// likelyName picks the one word that can only be meant as a name, so that a slip in it gets "did you mean". Unless a
// name is expected, the word must also look like one.
func likelyName(text string, expected bool) []string {
	var words, identifiers []string
	for _, word := range strings.Fields(text) {
		word = Bare(word)
		if word == "" || IsFiller(word) || isRuleWord(word) || strings.Contains(word, "=") {
			continue
		}
		words = append(words, word)
		if IsIdentifier(word) {
			identifiers = append(identifiers, word)
		}
	}
	if len(identifiers) == 1 {
		return identifiers
	}
	if len(words) == 1 && expected {
		return words
	}
	return nil
}

// PossibleNames lists, once each, the words that are worth looking for in the sources.
func PossibleNames(words []string) []string {
	const mostWords = 12 // each is a search of every source
	var names []string
	for i, word := range words {
		word = Bare(word)
		if word == "" || IsFiller(word) || isAmount(words, i) || slices.Contains(names, word) {
			continue
		}
		names = append(names, word)
	}
	if len(names) <= mostWords {
		return names
	}
	identifiers := slices.DeleteFunc(names, func(word string) bool { return !IsIdentifier(word) })
	return identifiers[:min(len(identifiers), mostWords)]
}

// JobIn finds the word that is meant as a job of a namespace, whether or not there is such a job.
func JobIn(namespace string, words []string) (string, bool) {
	_, rest, _ := AmountsIn(strings.Join(words, " "))
	for _, typed := range strings.Fields(rest) {
		word := Bare(typed)
		if word == namespace || IsFiller(word) || strings.Contains(word, "=") {
			continue
		}
		isPlaced := strings.Contains(rest, typed+" in ") && !isRuleWord(typed)
		if IsIdentifier(word) || isPlaced {
			return word, true
		}
	}
	return "", false
}
