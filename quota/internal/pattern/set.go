package pattern

// Set is one reader's patterns. It can tell in one pass that a text matches none of them.
type Set struct{ patterns []*Pattern }

// New is the function New, for a pattern of the set. It is for a package's variables.
func (s *Set) New(expr string) *Pattern {
	p := New(expr)
	s.patterns = append(s.patterns, p)
	return p
}

// MayMatch is false only if none of the patterns matches a text.
func (s *Set) MayMatch(text string) bool {
	var triples tripleSet
	for i := 0; i+3 <= len(text); i++ {
		triples[hashOfTriple(text[i:])] = true
	}
	for _, p := range s.patterns {
		if p.needed.metBy(triples.mayHold) {
			return true
		}
	}
	return false
}

// tripleSet has the hash of every three bytes in a row that a text has, in either letter case.
type tripleSet [1 << 12]bool

func (t *tripleSet) mayHold(w word) bool {
	for i := 0; i+3 <= len(w.text); i++ {
		if !t[hashOfTriple(w.text[i:])] {
			return false
		}
	}
	return true
}

func hashOfTriple(text string) uint32 {
	const caseBits, golden = 0x202020, 0x9e3779b1
	triple := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16
	return (triple | caseBits) * golden >> 20
}
