package secret

import "strings"

// keywords finds any of hundreds of words in one pass over a text, which spares most texts every rule.
type keywords struct {
	byStart [256][]string // by a hash of their first two bytes
}

// newKeywords takes words of two bytes or more, in lower case.
func newKeywords(words ...string) *keywords {
	var k keywords
	for _, word := range words {
		k.byStart[startOf(word)] = append(k.byStart[startOf(word)], word)
	}
	return &k
}

func startOf(text string) byte { return text[0]*31 + text[1] }

// in takes a text in lower case.
func (k *keywords) in(text string) bool {
	for ; len(text) >= 2; text = text[1:] {
		for _, word := range k.byStart[startOf(text)] {
			if word[0] == text[0] && strings.HasPrefix(text, word) {
				return true
			}
		}
	}
	return false
}
