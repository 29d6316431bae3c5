package sentence

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// tokenKind is what a token has been found to be.
type tokenKind int

const (
	wordToken tokenKind = iota
	nameToken
	personToken
	idToken
	numberToken // one that is part of an amount or a length of time
)

type token struct {
	typed         string // as it was written
	word          string // in lower case, and in the vocabulary's spelling
	end           int    // its end in the text
	kind          tokenKind
	opens, closes bool // a clause
	afterStop     bool // punctuation comes before it
	inCode        bool // it is in backticks or quotes, as a name may be
}

var (
	tokenPattern = regexp.MustCompile(`%|×|👍|\d+,\d+\pL*|[@#+]?[\pL\pN][\pL\pN_./:=#'*+-]*`)
	clauseBreak  = regexp.MustCompile(`[,.;:!?(\n]| -+ `)
	withUnit     = regexp.MustCompile(`^\+?(\d[\d.,-]*)-?(\pL+)$`)
	ordinalWord  = regexp.MustCompile(`^\d\d?(?:st|nd|rd|th)$`)
	times        = regexp.MustCompile(`^x\d+$`)
	contraction  = regexp.MustCompile(`^(\pL.*?)(n't|'ll|'d|'s|'m|'re|'ve)$`)
	writtenOut   = map[string]string{"n't": "not", "'ll": "will", "'d": "would", "'s": "is", "'m": "am", "'re": "are", "'ve": "have"}
	irregular    = map[string]string{"ca": "can", "wo": "will", "ai": "is"}
	letters      = map[string]string{"y": "yes", "n": "no"} // where they are all that is said
	// joiners start a clause, as a comma does.
	joiners = []string{"but", "so", "and", "ok", "then", "also", "hi", "hey", "please", "quotabot"}
)

// tokenize cuts a text into words, and writes contractions and shorthand out.
func tokenize(text string) []token {
	text = cmp.Or(letters[strings.ToLower(text)], text)
	var tokens []token
	last := 0
	for _, span := range tokenPattern.FindAllStringIndex(text, -1) {
		typed := strings.TrimRight(text[span[0]:span[1]], "./:'*+-_")
		end := span[0] + len(typed)
		t := token{typed: typed, word: strings.ToLower(typed), end: end, afterStop: clauseBreak.MatchString(text[last:span[0]])}
		t.inCode = strings.HasSuffix(text[:span[0]], "`") && strings.HasPrefix(text[end:], "`")
		tokens = append(tokens, t.writtenOut()...)
		last = end
	}
	return withClauses(tokens)
}

func (t token) writtenOut() []token {
	if match := contraction.FindStringSubmatch(t.word); match != nil {
		if t.word == "let's" {
			return t.split("let", "us")
		}
		stem := match[1]
		if match[2] == "n't" {
			stem = cmp.Or(irregular[stem], stem)
		}
		parts := t.split(stem, writtenOut[match[2]])
		parts[0].typed = t.typed[:strings.LastIndex(t.typed, "'")] // a name keeps its capitals
		return parts
	}
	if long, isShort := known().spellings[t.word]; isShort && !t.inCode {
		return t.split(long...)
	}
	return []token{t}
}

// split makes several tokens of one.
func (t token) split(words ...string) []token {
	var parts []token
	for i, word := range words {
		parts = append(parts, token{typed: word, word: word, end: t.end, afterStop: t.afterStop && i == 0})
	}
	return parts
}

func withClauses(tokens []token) []token {
	for i := range tokens {
		tokens[i].opens = i == 0 || tokens[i].afterStop || slices.Contains(joiners, tokens[i-1].word)
		tokens[i].closes = i == len(tokens)-1 || tokens[i+1].afterStop || slices.Contains([]string{"please", "but", "though"}, tokens[i+1].word)
	}
	return tokens
}

// asWords takes apart what is no name: "8gb", "two-week" and "on-call". It also corrects slips.
func asWords(tokens []token) []token {
	var words []token
	for _, t := range tokens {
		parts := strings.FieldsFunc(t.word, func(r rune) bool { return r == '-' || r == '/' || r == '.' })
		allKnown := !slices.ContainsFunc(parts, func(part string) bool { return !known().has(part) && numberIn(part) == "" })
		unit := withUnit.FindStringSubmatch(t.word)
		switch {
		case t.kind != wordToken:
			words = append(words, t)
		case unit != nil && !ordinalWord.MatchString(t.word):
			words = append(words, t.split(unit[1], unit[2])...)
		case times.MatchString(t.word):
			words = append(words, t.split("x", t.word[1:])...)
		case len(parts) > 1 && (allKnown || known().spans(t.split(parts...))) && strings.ContainsFunc(t.word, unicode.IsLetter):
			words = append(words, t.split(parts...)...)
		default:
			t.word = known().corrected(t.word)
			words = append(words, t)
		}
	}
	return withClauses(joinNumerals(words))
}

// joinNumerals makes one number of "twenty four" and of "two hundred".
func joinNumerals(tokens []token) []token {
	var joined []token
	for _, t := range tokens {
		last := len(joined) - 1
		if last < 0 || t.afterStop || !unicode.IsLetter([]rune(t.word)[0]) {
			joined = append(joined, t)
			continue
		}
		before, _ := strconv.Atoi(numberIn(joined[last].word)) // any other word counts as 0
		own, _ := strconv.Atoi(numberIn(t.word))
		switch {
		case own == 100 && before > 0:
			joined[last].word = strconv.Itoa(before * own)
		case own > 0 && before >= 20 && before%10 == 0 && (own < 10 || before%100 == 0):
			joined[last].word = strconv.Itoa(before + own)
		default:
			joined = append(joined, t)
		}
	}
	return joined
}
