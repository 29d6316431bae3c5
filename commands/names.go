package commands

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
)

// How the name in a sentence is found.

var fillers = strings.Fields(`a about again all already am an and any anyone are as ask at be been being big bigger blocked but by can
	can't cannot could cpu did didn't do does doesn't for from get give going got happen happened happening has hasn't have hello help
	here hey hi how i i'd i'm if in is isn't it it's its job jobs just keep know like look me mem memory more much my namespace need needs
	never no not now of ok on or our pending please pls pod pool quota quotabot ram run running should show so some start started starting
	status still stuck tell than thank thanks that the there these they this to today tool up us use want wants was waiting we what what's
	whats when where which who why why's will with won't wont would wrong yes yet you your
	details sums explain request once time parallel together anything everything something nothing`)

func isFiller(word string) bool { return slices.Contains(fillers, strings.ToLower(bare(word))) }

// bare takes the punctuation and the markup from around a word.
func bare(word string) string { return strings.TrimSuffix(strings.Trim(word, "`*_~\"'()?!.,:;"), "'s") }

// likelyName picks the one word that can only be meant as a name, so that a slip in it gets "did you mean". Unless a
// name is expected, the word must also look like one.
func likelyName(text string, expected bool) []string {
	var words, identifiers []string
	for _, word := range strings.Fields(text) {
		if word = bare(word); word != "" && !isFiller(word) && !isRuleWord(word) && !strings.Contains(word, "=") {
			if words = append(words, word); identifier.MatchString(word) {
				identifiers = append(identifiers, word)
			}
		}
	}
	if len(identifiers) == 1 {
		return identifiers
	} else if len(words) == 1 && expected {
		return words
	}
	return nil
}

// named returns the words that name something in a source. A job and its namespace count as one name.
func (d *Desk) named(ctx context.Context, words []string) []string {
	const mostWords = 12 // each is a search of every source
	var candidates, names []string
	for i, word := range words {
		if word = bare(word); word != "" && !isFiller(word) && !isAmount(words, i) && !slices.Contains(candidates, word) {
			candidates = append(candidates, word)
		}
	}
	if identifiers := slices.DeleteFunc(slices.Clone(candidates), func(w string) bool { return !identifier.MatchString(w) }); len(candidates) > mostWords {
		candidates = identifiers[:min(len(identifiers), mostWords)]
	}
	var platforms []platform.State
	for _, s := range d.Sources {
		if p, err := d.open(ctx, s, false); err == nil {
			platforms = append(platforms, p)
		}
	}
	exists := func(name string) bool {
		if _, isAddress := d.locatorOf(name); isAddress {
			return true
		}
		return slices.ContainsFunc(platforms, func(p platform.State) bool { return len(p.Subjects(name)) > 0 })
	}
	names = slices.DeleteFunc(candidates, func(word string) bool { return !exists(word) })
	// A job that is not there must not turn into a question about its namespace, and so about another job.
	if len(names) == 1 && slices.ContainsFunc(platforms, func(p platform.State) bool { return holdsJobs(p.Subjects(names[0])) }) {
		_, rest, _ := amountsIn(strings.Join(words, " "))
		for _, word := range strings.Fields(rest) {
			isPlaced := strings.Contains(rest, word+" in ") && !isRuleWord(word)
			if word = bare(word); word != names[0] && !isFiller(word) && !strings.Contains(word, "=") && (identifier.MatchString(word) || isPlaced) {
				return []string{names[0] + "/" + word}
			}
		}
	}
	if len(names) == 2 {
		for _, both := range []string{names[1] + "/" + names[0], names[0] + "/" + names[1]} {
			if exists(both) {
				return []string{both}
			}
		}
	}
	return names
}

// jobNumber is a name such as 12, 12.0 or queue#12.0.
var jobNumber = regexp.MustCompile(`^(?:[^#]*#)?\d+(?:\.\d+)?$`)

// isAmount tells the 12 of "12 GB" from that of "job 12" and from 12.0, which name jobs.
func isAmount(words []string, i int) bool {
	word, next := bare(words[i]), bare(append(slices.Clone(words[i+1:]), "")[0])
	if !jobNumber.MatchString(word) || i > 0 && slices.Contains([]string{"job", "cluster", "why", "about"}, strings.ToLower(bare(words[i-1]))) {
		return false
	}
	return !strings.ContainsAny(word, ".#") || unitWord.MatchString(next) || resource.MatchString(next)
}

func holdsJobs(subjects []platform.Subject) bool {
	return slices.ContainsFunc(subjects, func(s platform.Subject) bool {
		holder, mayHold := s.(platform.Holder)
		return mayHold && holder.HoldsJobs()
	})
}

func isRuleWord(word string) bool {
	return slices.ContainsFunc([]*regexp.Regexp{trouble, wish, resource, overview, number}, func(rule *regexp.Regexp) bool { return rule.MatchString(word) })
}
