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

func (n *need) metBy(text string) bool {
	if n.word != nil {
		return n.word[0].firstIn(text) >= 0
	}
	for i := range n.allOf {
		if !n.allOf[i].metBy(text) {
			return false
		}
	}
	for i := range n.oneOf {
		if n.oneOf[i].metBy(text) {
			return true
		}
	}
	return n.oneOf == nil
}

// ways lists sets of words, of which a text that meets the need holds one whole. It leaves out the words that would
// make the list long.
func (n need) ways() []words {
	const most = 32
	var ways []words
	for _, branch := range n.oneOf {
		ways = append(ways, branch.ways()...)
	}
	if n.oneOf != nil {
		return ways
	}
	ways = []words{n.word}
	for _, part := range n.allOf {
		own := part.ways()
		if len(ways)*len(own) > most {
			continue
		}
		var longer []words
		for _, way := range ways {
			for _, more := range own {
				longer = append(longer, slices.Concat(way, more))
			}
		}
		ways = longer
	}
	return ways
}
