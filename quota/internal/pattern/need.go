package pattern

import (
	"regexp/syntax"
	"slices"
)

// need is which words a text must hold to match an expression. The zero value is met by every text.
type need struct {
	word  words  // one, or nil
	allOf []need // the likeliest to be missing first
	oneOf []need
}

func needOf(tree *syntax.Regexp) need {
	switch tree.Op {
	case syntax.OpLiteral:
		return need{word: literal(tree)}
	case syntax.OpCapture, syntax.OpPlus:
		return needOf(tree.Sub[0])
	case syntax.OpAlternate:
		return need{oneOf: needsOf(tree.Sub)}
	case syntax.OpConcat:
		parts := needsOf(tree.Sub)
		slices.SortStableFunc(parts, func(a, b need) int { return b.length() - a.length() })
		return need{allOf: parts}
	default:
		return need{}
	}
}

func needsOf(trees []*syntax.Regexp) []need {
	needs := make([]need, len(trees))
	for i, tree := range trees {
		needs[i] = needOf(tree)
	}
	return needs
}

// length is that of the longest word that is sure to be needed. A long word is a rare one.
func (n need) length() int {
	switch {
	case n.word != nil:
		return len(n.word[0].text)
	case n.allOf != nil:
		return n.allOf[0].length()
	case n.oneOf != nil:
		return slices.MinFunc(n.oneOf, func(a, b need) int { return a.length() - b.length() }).length()
	default:
		return 0
	}
}

// metBy takes a function that says whether a text may hold a word.
func (n *need) metBy(holds func(word) bool) bool {
	if n.word != nil {
		return holds(n.word[0])
	}
	for i := range n.allOf {
		if !n.allOf[i].metBy(holds) {
			return false
		}
	}
	for i := range n.oneOf {
		if n.oneOf[i].metBy(holds) {
			return true
		}
	}
	return n.oneOf == nil
}
