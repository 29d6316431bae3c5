package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// word is a literal part of an expression.
type word struct {
	text    string
	anyCase bool // it matches in upper and lower case, as far as its letters are ASCII
}

func (w word) firstIn(text string) int {
	if !w.anyCase {
		return strings.Index(text, w.text)
	}
	const caseBit = 0x20
	initial := w.text[0] | caseBit
	for i := 0; i+len(w.text) <= len(text); i++ {
		if text[i]|caseBit == initial && strings.EqualFold(text[i:i+len(w.text)], w.text) {
			return i
		}
	}
	return -1
}

// words is nil where an expression has no fixed word to look for, so that any text may match.
type words []word

// firstIn is the place of the earliest of them, or -1.
func (ws words) firstIn(text string) int {
	if ws == nil {
		return 0
	}
	first := -1
	for _, w := range ws {
		at := w.firstIn(text)
		if at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

func literal(tree *syntax.Regexp) words {
	w := word{text: string(tree.Rune), anyCase: tree.Flags&syntax.FoldCase != 0}
	if slices.Max(tree.Rune) >= utf8.RuneSelf && (w.anyCase || slices.Contains(tree.Rune, utf8.RuneError)) {
		return nil
	}
	return words{w}
}

// startsOf gives the words with one of which every match starts.
func startsOf(tree *syntax.Regexp) words {
	switch tree.Op {
	case syntax.OpLiteral:
		return literal(tree)
	case syntax.OpCapture, syntax.OpPlus:
		return startsOf(tree.Sub[0])
	case syntax.OpAlternate:
		var all words
		for _, branch := range tree.Sub {
			own := startsOf(branch)
			if own == nil {
				return nil
			}
			all = append(all, own...)
		}
		return all
	case syntax.OpConcat:
		if tree.Sub[0].Op == syntax.OpWordBoundary {
			return startsOf(tree.Sub[1])
		}
		return startsOf(tree.Sub[0])
	default:
		return nil
	}
}
