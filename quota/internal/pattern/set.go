package pattern

import (
	"slices"
	"sync"
)

// Set is one reader's patterns. It can tell in one pass that a text matches none of them.
type Set struct {
	patterns []*Pattern
	hashed   sync.Once
	ways     []way
}

// way is one in which a pattern can match.
type way struct {
	hashes []uint16 // of every three bytes in a row of its words
	rarest uint16   // the one of those that the fewest ways have, which a text is the likeliest to lack
}

// New is the function New, for a pattern of the set. It is for a package's variables.
func (s *Set) New(expr string) *Pattern {
	p := New(expr)
	s.patterns = append(s.patterns, p)
	return p
}

func (s *Set) hash() {
	uses := map[uint16]int{}
	for _, p := range s.patterns {
		for _, needed := range p.clues().needed.ways() {
			hashes := hashesOf(needed)
			s.ways = append(s.ways, way{hashes: hashes})
			for _, hash := range hashes {
				uses[hash]++
			}
		}
	}
	for i, w := range s.ways {
		s.ways[i].rarest = slices.MinFunc(w.hashes, func(a, b uint16) int { return uses[a] - uses[b] })
	}
}

// hashesOf starts with one that every text has, so that a way without words matches all.
func hashesOf(needed words) []uint16 {
	hashes := []uint16{inEveryText}
	for _, w := range needed {
		for i := 0; i+3 <= len(w.text); i++ {
			hashes = append(hashes, hashOfTriple(w.text[i:]))
		}
	}
	return hashes
}

const inEveryText = 0

// MayMatch is false only if none of the patterns matches a text.
func (s *Set) MayMatch(text string) bool {
	s.hashed.Do(s.hash)
	triples := tripleSet{inEveryText: true}
	for i := 0; i+3 <= len(text); i++ {
		triples[hashOfTriple(text[i:])] = true
	}
	for i := range s.ways {
		if triples[s.ways[i].rarest] && triples.hasAll(s.ways[i].hashes) {
			return true
		}
	}
	return false
}

// tripleSet has the hash of every three bytes in a row that a text has, in either letter case.
type tripleSet [1 << 12]bool

func (t *tripleSet) hasAll(hashes []uint16) bool {
	for _, hash := range hashes {
		if !t[hash] {
			return false
		}
	}
	return true
}

func hashOfTriple(text string) uint16 {
	const caseBits, golden = 0x202020, 0x9e3779b1
	triple := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16
	return uint16((triple | caseBits) * golden >> 20 & 0xfff)
}
