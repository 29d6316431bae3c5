package sentence

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"
)

//go:embed vocabulary.txt
var vocabularyText string

// cue is a heading of the vocabulary, or a fact in capitals.
type cue string

// phrase is one entry of the vocabulary.
type phrase struct {
	cue           cue
	words         []string // a stem ends in *
	opens, closes bool     // it must start or end a clause
}

type vocabulary struct {
	phrases     []phrase
	spellings   map[string][]string
	correctable []string
	words       map[string]bool // all that are no stems
	stems       []string
}

var known = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{spellings: map[string][]string{}, words: map[string]bool{}}
	var heading string
	for line := range dataLines(vocabularyText) {
		if strings.HasPrefix(line, "[") {
			heading = strings.Trim(line, "[]")
			continue
		}
		for entry := range strings.SplitSeq(line, ", ") {
			v.add(heading, entry)
		}
	}
	return v
})

// dataLines leaves out blank lines and comments.
func dataLines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line != "" && !strings.HasPrefix(line, "#") && !yield(line) {
				return
			}
		}
	}
}

func (v *vocabulary) add(heading, entry string) {
	switch heading {
	case "spellings":
		short, long, _ := strings.Cut(entry, "=")
		v.spellings[short] = strings.Fields(long)
		v.words[short] = true
	case "correctable":
		v.correctable = append(v.correctable, entry)
		v.words[entry] = true
	default:
		words := strings.Fields(strings.Trim(entry, "^$"))
		v.phrases = append(v.phrases, phrase{cue: cue(heading), words: words, opens: strings.HasPrefix(entry, "^"), closes: strings.HasSuffix(entry, "$")})
		for _, word := range words {
			if stem, isStem := strings.CutSuffix(word, "*"); isStem && len(words) == 1 {
				v.stems = append(v.stems, stem)
			} else {
				v.words[stem] = true
			}
		}
	}
}

func (v *vocabulary) has(word string) bool {
	isPlainWord := !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
	return v.words[word] || isPlainWord && slices.ContainsFunc(v.stems, func(stem string) bool { return strings.HasPrefix(word, stem) })
}

// IsCommon reports whether a word is one of the vocabulary, and so not likely to be a name.
func IsCommon(word string) bool {
	tokens := tokenize(word)
	return len(tokens) > 0 && known().has(tokens[0].word)
}

// corrected gives the word that an unknown one is a slip for, or the word itself. Only a long word may have a wrong
// letter, since that turns most short ones into other words.
func (v *vocabulary) corrected(word string) string {
	const shortest, long = 3, 6
	if len(word) < shortest || v.has(word) {
		return word
	}
	for _, meant := range v.correctable {
		isOneEdit := levenshtein.ComputeDistance(word, meant) == 1 && word[0] == meant[0] && (len(word) != len(meant) || len(meant) >= long)
		if isOneEdit || isTransposed(word, meant) {
			return meant
		}
	}
	return word
}

// isTransposed reports whether two words differ only in the order of two neighbouring letters.
func isTransposed(a, b string) bool {
	for i := 0; i+1 < len(a) && len(a) == len(b); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// matchesAt reports whether the phrase stands at a token.
func (p phrase) matchesAt(tokens []token, start int) bool {
	end := start + len(p.words)
	if start < 0 || end > len(tokens) || p.opens && !tokens[start].opens || p.closes && !tokens[end-1].closes {
		return false
	}
	for i, word := range p.words {
		t := tokens[start+i]
		stem, isStem := strings.CutSuffix(word, "*")
		matches := t.word == word || word == "#" && numberIn(t.word) != "" || isStem && strings.HasPrefix(t.word, stem)
		if !matches || t.kind == nameToken || i > 0 && t.afterStop {
			return false
		}
	}
	return true
}

// lengthAt is the number of tokens in the longest phrase of a cue that starts at one, or 0.
func (v *vocabulary) lengthAt(c cue, tokens []token, start int) int {
	longest := 0
	for _, p := range v.phrases {
		if p.cue == c && p.matchesAt(tokens, start) {
			longest = max(longest, len(p.words))
		}
	}
	return longest
}

// spans reports whether some tokens are one phrase, as "over provisioned" is.
func (v *vocabulary) spans(tokens []token) bool {
	return slices.ContainsFunc(v.phrases, func(p phrase) bool { return len(p.words) == len(tokens) && p.matchesAt(tokens, 0) })
}

// endsBefore reports whether a phrase of a cue stands right before a token.
func (v *vocabulary) endsBefore(c cue, tokens []token, next int) bool {
	return slices.ContainsFunc(v.phrases, func(p phrase) bool { return p.cue == c && p.matchesAt(tokens, next-len(p.words)) })
}

// cuesIn finds every cue of some tokens. Within an idiom, only a phrase that is at least as long counts.
func (v *vocabulary) cuesIn(tokens []token) map[cue]bool {
	shortest := make([]int, len(tokens))
	for start := range tokens {
		length := v.lengthAt("idiom", tokens, start)
		for i := start; i < start+length; i++ {
			shortest[i] = length
		}
	}
	cues := map[cue]bool{}
	for _, p := range v.phrases {
		for start := range tokens {
			cues[p.cue] = cues[p.cue] || len(p.words) >= shortest[start] && p.matchesAt(tokens, start)
		}
	}
	return cues
}

// covers reports whether some tokens hold nothing but phrases of these cues.
func (v *vocabulary) covers(tokens []token, cues ...cue) bool {
	for i := 0; i < len(tokens); {
		length := 0
		for _, c := range cues {
			length = max(length, v.lengthAt(c, tokens, i))
		}
		if length == 0 {
			return false
		}
		i += length
	}
	return true
}
