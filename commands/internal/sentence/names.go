package sentence

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// World is what a sentence can name.
type World struct {
	// Names lists those that the speaker may be told of. Only they are found when they are split or misspelt.
	Names func() []string
	// Exists reports whether a word, as it stands, names something.
	Exists func(string) bool
	// IsJob reports whether a name is a job's, and not that of a scope or a quota.
	IsJob func(string) bool
	// Defines reports whether a text asks what a term means, or is such a term.
	Defines func(string) bool
	Sources []string
	People  []string
	Now     time.Time
}

var (
	recordID   = regexp.MustCompile(`^#?(?i)[RI][1-9]\d{0,17}$`)
	identifier = regexp.MustCompile(`^\w[\w.:#]*[-/_#][\w./:#-]*\w$|^[a-z]+\d+$`)
	jobNumber  = regexp.MustCompile(`^\d+(?:\.\d+)?$`)
)

// IsRecordID reports whether a word is the id of a request or an incident.
func IsRecordID(word string) bool { return recordID.MatchString(word) }

// IsIdentifier reports whether a word looks like a name, as big-job and gpu1 do.
func IsIdentifier(word string) bool {
	return identifier.MatchString(word) && strings.ContainsFunc(word, unicode.IsLetter) && !withUnit.MatchString(word) && !times.MatchString(word)
}

// Bare takes the punctuation and the markup from around a word.
func Bare(word string) string { return strings.TrimSuffix(strings.Trim(word, "`*_~\"'()?!.,:;"), "'s") }

// namer finds the names among some tokens.
type namer struct {
	World
	tokens  []token
	byKey   func() map[string][]string
	lookUps int
	guessed bool
}

// findNames marks the ids, the people and the names. Each name's token then has it as its typed text.
func findNames(tokens []token, world World) (marked []token, guessed bool) {
	n := &namer{World: world, tokens: tokens}
	n.byKey = sync.OnceValue(func() map[string][]string { return indexNames(world.Names()) })
	for i, t := range tokens {
		isPerson := strings.HasPrefix(t.word, "@") || slices.ContainsFunc(world.People, func(p string) bool { return strings.EqualFold(p, t.word) })
		switch {
		case IsRecordID(t.word):
			tokens[i].kind = idToken
		case isPerson && t.word != "@quotabot":
			tokens[i].kind = personToken
		case n.looksLikeName(i) && n.exists(t.typed):
			tokens[i].kind = nameToken
		}
	}
	n.joinSplitNames()
	for i := range n.tokens {
		n.guess(i)
	}
	return n.tokens, n.guessed
}

// exists looks up only so many words, since each is a search of every source.
func (n *namer) exists(word string) bool {
	const mostLookUps = 12
	n.lookUps++
	return n.lookUps <= mostLookUps && n.Exists(word)
}

// looksLikeName tells the 12 of "job 12", and 12.0, from that of "12 GB".
func (n *namer) looksLikeName(i int) bool {
	t := n.tokens[i]
	if !jobNumber.MatchString(t.word) {
		return IsIdentifier(t.word) || t.inCode || strings.Contains(t.word, "://") || len(t.word) > 20
	}
	afterNoun := i > 0 && slices.Contains([]string{"job", "cluster", "why"}, n.tokens[i-1].word)
	measure, _ := measureAfter(n.tokens, i)
	return measure == "" && (afterNoun || strings.Contains(t.word, "."))
}

// keyOf is a name without its case and its punctuation.
func keyOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// indexNames has each name under its key, and under that of its last part.
func indexNames(names []string) map[string][]string {
	index := map[string][]string{}
	for _, name := range names {
		for _, form := range slices.Compact([]string{name, path.Base(name)}) {
			if key := keyOf(form); !slices.Contains(index[key], form) {
				index[key] = append(index[key], form)
			}
		}
	}
	return index
}

// joinSplitNames finds "big job" and "n2 cpus". After "a", such words describe a thing, and do not name one.
func (n *namer) joinSplitNames() {
	const mostWords = 4
	for i := 0; i < len(n.tokens); i++ {
		if i > 0 && slices.Contains([]string{"a", "an", "how"}, n.tokens[i-1].word) {
			continue
		}
		for end := min(i+mostWords, len(n.tokens)); end > i+1; end-- {
			names := n.spelledBy(n.tokens[i:end])
			if len(names) == 1 {
				n.tokens = slices.Delete(n.tokens, i+1, end)
				n.mark(i, names[0])
				break
			}
		}
	}
}

func (n *namer) spelledBy(tokens []token) []string {
	var joined strings.Builder
	for i, t := range tokens {
		if t.kind != wordToken && t.kind != nameToken || i > 0 && t.afterStop {
			return nil
		}
		joined.WriteString(t.word)
	}
	return n.byKey()[keyOf(joined.String())]
}

func (n *namer) mark(i int, name string) {
	n.guessed = n.guessed || !strings.EqualFold(n.tokens[i].typed, name)
	n.tokens[i].typed = name
	n.tokens[i].kind = nameToken
}

// guess takes an unknown word for the one name that it is, is a slip for, or is a telling part of.
func (n *namer) guess(i int) {
	t := n.tokens[i]
	if t.kind != wordToken || !unicode.IsLetter([]rune(t.word)[0]) || strings.Contains(t.word, "=") || known().has(known().corrected(t.word)) {
		return
	}
	if slices.Contains(n.Sources, t.word) {
		return
	}
	key := keyOf(t.word)
	names := n.byKey()[key]
	if len(names) == 0 {
		names = n.nearest(key)
	}
	if len(names) == 0 && strings.ContainsAny(key, "0123456789") {
		names = n.containing(t.word)
	}
	if len(names) == 1 {
		n.mark(i, names[0])
	}
}

// nearest allows a slip or two in a long name, but none in its numbers, which tell gpu-1 from gpu-4.
func (n *namer) nearest(key string) (names []string) {
	const shortest, long = 5, 10
	digits := func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsLetter), " ") }
	for other, forms := range n.byKey() {
		allowed := 1
		if len(other) >= long {
			allowed = 2
		}
		isNear := len(other) >= shortest && max(len(key)-len(other), len(other)-len(key)) <= allowed && digits(key) == digits(other)
		if isNear && (isTransposed(key, other) || levenshtein.ComputeDistance(key, other) <= allowed) {
			names = append(names, forms...)
		}
	}
	return names
}

// containing lists the names that have a word as one of their parts, as NVIDIA_V100_GPUS has "v100".
func (n *namer) containing(word string) (names []string) {
	for _, forms := range n.byKey() {
		for _, name := range forms {
			parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' })
			if !strings.Contains(name, "/") && slices.Contains(parts, strings.TrimSuffix(word, "s")) {
				names = append(names, name)
			}
		}
	}
	return names
}

// namesIn lists the names of some tokens, once each. A job and its scope count as one.
func namesIn(tokens []token, world World) []string {
	var names, plain []string
	for _, t := range tokens {
		if t.kind == nameToken && !slices.Contains(names, t.typed) {
			names = append(names, t.typed)
		}
		if t.kind == nameToken && !IsIdentifier(t.typed) && !jobNumber.MatchString(t.typed) {
			plain = append(plain, t.typed)
		}
	}
	if len(names) == 2 {
		for _, both := range []string{names[1] + "/" + names[0], names[0] + "/" + names[1]} {
			if world.Exists(both) {
				return []string{both}
			}
		}
	}
	// In "big-job is my import", the ordinary word is not meant as a name.
	if len(plain) < len(names) {
		return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(plain, name) })
	}
	return names
}

// strangeName picks the word that can only be meant as a name, although it is none of those that were found. So a job
// that is not there gets an error, and no answer about another.
func strangeName(tokens []token, world World) string {
	var unknown []string
	for i, t := range tokens {
		if t.kind != wordToken || known().has(t.word) || strings.Contains(t.word, "=") || numberIn(t.word) != "" || slices.Contains(world.Sources, t.word) {
			continue
		}
		beforeScope := i+2 < len(tokens) && tokens[i+1].word == "in" && tokens[i+2].kind == nameToken && i > 0 && tokens[i-1].word == "is"
		if IsIdentifier(t.word) || t.inCode || beforeScope {
			return t.typed
		}
		unknown = append(unknown, t.typed)
	}
	const mostLookUps = 3
	if len(unknown) > mostLookUps || slices.ContainsFunc(tokens, func(t token) bool { return t.kind == nameToken }) {
		return ""
	}
	i := slices.IndexFunc(unknown, world.Exists)
	if i < 0 {
		return ""
	}
	return unknown[i]
}
