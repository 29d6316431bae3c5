// Package pattern finds a platform's messages in text.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Pattern is a regular expression that first looks for a word that any match must have. A text meets dozens of
// patterns, and matches one or none.
type Pattern struct {
	expr  *regexp.Regexp
	words []string // a match has one of these; nil if that is not known
}

// New compiles one in which each space stands for any white space or none: messages get wrapped, and platforms disagree
// on one space or two.
func New(expr string) *Pattern {
	compiled := regexp.MustCompile(strings.ReplaceAll(expr, " ", `\s*`))
	tree, _ := syntax.Parse(compiled.String(), syntax.Perl) // it has compiled
	return &Pattern{compiled, needed(tree)}
}

func needed(tree *syntax.Regexp) (words []string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			return []string{string(tree.Rune)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needed(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			if own := needed(part); shortest(own) > shortest(words) {
				words = own
			}
		}
	case syntax.OpAlternate:
		for _, branch := range tree.Sub {
			own := needed(branch)
			if own == nil {
				return nil
			}
			words = append(words, own...)
		}
	default:
	}
	return words
}

func shortest(words []string) int {
	if words == nil {
		return 0
	}
	return len(slices.MinFunc(words, func(a, b string) int { return len(a) - len(b) }))
}

var never = regexp.MustCompile(`\A\b\B`)

// For returns the expression to search a text with, which for most texts is one that fails at once.
func (p *Pattern) For(text string) *regexp.Regexp {
	if p.words == nil || slices.ContainsFunc(p.words, func(word string) bool { return strings.Contains(text, word) }) {
		return p.expr
	}
	return never
}

// In reports whether a text has a match.
func (p *Pattern) In(text string) bool { return p.For(text).MatchString(text) }

// Find is the first match, or "".
func (p *Pattern) Find(text string) string { return p.For(text).FindString(text) }

// Groups is the first match and its groups, or nil.
func (p *Pattern) Groups(text string) []string { return p.For(text).FindStringSubmatch(text) }

// All is Groups for every match.
func (p *Pattern) All(text string) [][]string { return p.For(text).FindAllStringSubmatch(text, -1) }
