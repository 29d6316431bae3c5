package secret

import "strings"

// keywords finds any of hundreds of words in one pass over a text, which spares most texts every rule.
type keywords struct {
	starts  [1 << 16]bool // by the first two bytes of each word
	byStart map[uint16][]string
}

// newKeywords takes words of two bytes or more, in lower case.
func newKeywords(words ...string) *keywords {
	k := &keywords{byStart: map[uint16][]string{}}
	for _, word := range words {
		start := startOf(word)
		k.starts[start] = true
		k.byStart[start] = append(k.byStart[start], word)
	}
	return k
}

func startOf(text string) uint16 { return uint16(text[0])<<8 | uint16(text[1]) }

// in takes a text in lower case.
func (k *keywords) in(text string) bool {
	for ; len(text) >= 2; text = text[1:] {
		if !k.starts[startOf(text)] {
			continue
		}
		for _, word := range k.byStart[startOf(text)] {
			if strings.HasPrefix(text, word) {
				return true
			}
		}
	}
	return false
}
