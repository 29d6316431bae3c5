package sentence

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Which of the thread's numbered remedies a sentence chooses.

var (
	ordinalNumber = regexp.MustCompile(`^([1-9])(?:st|nd|rd|th)$`)
	ordinals      = []string{"first", "second", "third", "fourth", "fifth"}
	// numberWords stand before the number of a remedy, and not before an amount.
	numberWords = strings.Fields("do option number no nr remedy suggestion choice step point alternative pick choose")
)

// pickIn is 0 unless the sentence names a remedy by its number. That number is marked, also where it is turned down.
func pickIn(tokens []token, remedies int, isQuestion bool) int {
	const short = 6
	for i, t := range tokens {
		n, isSure := pickAt(tokens, i, remedies)
		// "6?" and "and with 2?" try another amount.
		isAside := len(tokens) > short && !known().endsBefore("choose", tokens, i) && (!t.opens || !t.closes) // "we tried 1 last year"
		triesAmount := isQuestion || isAside || known().endsBefore("same", tokens, i) && !known().endsBefore("choose", tokens, i)
		if n == 0 || t.kind != wordToken || !isSure && (n > remedies || triesAmount) {
			continue
		}
		tokens[i].kind = numberToken
		if !slices.ContainsFunc(tokens[max(i-3, 0):i], func(before token) bool { return before.word == "not" }) {
			return n
		}
	}
	return 0
}

// pickAt reads a token as the number of a remedy. isSure says that it can be no amount.
func pickAt(tokens []token, i, remedies int) (n int, isSure bool) {
	word := tokens[i].word
	before, after := "", ""
	if i > 0 {
		before = tokens[i-1].word
	}
	if i+1 < len(tokens) && !tokens[i+1].afterStop {
		after = tokens[i+1].word
	}
	namesRemedy := slices.Contains([]string{"one", "option", "suggestion", "remedy", "choice", "idea", "alternative", "thing", "way"}, after) ||
		tokens[i].closes && (before == "the" || len(tokens) <= 2)
	if match := ordinalNumber.FindStringSubmatch(word); match != nil && namesRemedy {
		return int(match[1][0] - '0'), true
	}
	switch {
	case slices.Contains(ordinals, word) && namesRemedy:
		return slices.Index(ordinals, word) + 1, true
	case word == "former":
		return 1, true
	case word == "latter" || word == "last" && namesRemedy:
		return remedies, true
	}
	n, _ = strconv.Atoi(numberIn(strings.TrimPrefix(word, "#"))) // any other word is no pick
	measure, _ := measureAfter(tokens, i)
	isSure = strings.HasPrefix(word, "#") || slices.Contains(numberWords, before) && !tokens[i].afterStop
	isSure = isSure || tokens[i].opens && n <= remedies && slices.Contains([]string{"sounds", "looks", "seems", "suits", "works"}, after)
	if measure != "" || word == "one" && !isSure && len(tokens) > 1 || slices.Contains([]string{"to", "by", "only", "just", "have"}, before) {
		return 0, false
	}
	return n, isSure
}

// echoIn is 0 unless the sentence has telling words of one remedy, and fewer of any other.
func echoIn(tokens []token, remedies []string) int {
	const stem = 5
	stemOf := func(word string) string { return cmp.Or(alike[word], word[:min(len(word), stem)]) }
	owners := map[string][]int{}
	for i, remedy := range remedies {
		for _, t := range asWords(tokenize(remedy)) {
			if key := stemOf(t.word); !slices.Contains(owners[key], i) {
				owners[key] = append(owners[key], i)
			}
		}
	}
	scores := make([]int, len(remedies))
	negated := false
	for i, t := range tokens {
		negated = isNegation(t) || negated && !t.opens
		isTelling := !negated && len(t.word) > 3 && t.kind == wordToken && known().lengthAt("plain", tokens, i) == 0 && known().lengthAt("polite", tokens, i) == 0
		if own := owners[stemOf(t.word)]; isTelling && len(own) == 1 {
			scores[own[0]]++
		}
	}
	if len(scores) == 0 {
		return 0
	}
	best := slices.Index(scores, slices.Max(scores))
	if scores[best] == 0 || slices.Contains(scores[best+1:], scores[best]) {
		return 0
	}
	return best + 1
}

// alike has the words that people use in place of a remedy's own.
var alike = map[string]string{
	"smaller": "less", "shrink": "less", "reduce": "less", "larger": "bigge", "machines": "worke", "machine": "worke", "raise": "highe",
}
