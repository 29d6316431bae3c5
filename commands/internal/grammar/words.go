// Package grammar reads a line that changes something. It cuts the line into words, and finds what in a reason could
// have been meant as more than a reason.
package grammar

import (
	"regexp"
	"strings"
	"unicode"
)

// Word is one word of a line, or all that stands between a pair of quotes.
type Word struct {
	Text       string // without its quotes
	Quoted     bool   // as a whole, and not only after its KEY=
	StartsLine bool   // a line break comes before it
}

// Texts drops what is known of how the words were typed.
func Texts(words []Word) []string {
	var texts []string
	for _, w := range words {
		texts = append(texts, w.Text)
	}
	return texts
}

// FromArguments takes words that a shell or a button has split already. One with a space in it must have been quoted.
func FromArguments(arguments []string) []Word {
	var words []Word
	for _, text := range arguments {
		words = append(words, Word{Text: text, Quoted: strings.ContainsFunc(text, unicode.IsSpace)})
	}
	return words
}

// Split cuts a typed line into words. A quote counts only where a word or a value starts, so the apostrophe in "it's"
// is just a letter.
func Split(line string) []Word {
	s := splitter{rest: line, quotes: `"'`}
	var words []Word
	for {
		trimmed := strings.TrimLeftFunc(s.rest, unicode.IsSpace)
		if trimmed == "" {
			return words
		}
		gap := strings.TrimSuffix(s.rest, trimmed)
		s.rest = trimmed
		word := s.next()
		word.StartsLine = strings.Contains(gap, "\n")
		words = append(words, word)
	}
}

type splitter struct {
	rest string
	// quotes are those that can still open a quotation. One that has failed to close is a letter from then on, so
	// that the line is not read again for each.
	quotes string
}

var leadingKey = regexp.MustCompile(`^[^\s="']+=`)

func (s *splitter) next() Word {
	key := leadingKey.FindString(s.rest)
	value := s.rest[len(key):]
	if value != "" && strings.Contains(s.quotes, value[:1]) {
		inner, after, closed := cutQuotation(value)
		if closed {
			s.rest = after
			return Word{Text: key + inner, Quoted: key == ""}
		}
		s.quotes = strings.ReplaceAll(s.quotes, value[:1], "")
	}
	end := strings.IndexFunc(s.rest, unicode.IsSpace)
	if end < 0 {
		end = len(s.rest)
	}
	word := Word{Text: s.rest[:end]}
	s.rest = s.rest[end:]
	return word
}

// escapedQuote is how a shell, and the bot in the commands that it offers, writes an apostrophe within single quotes.
const escapedQuote = `'\''`

// endOfWord follows a closing quote.
var endOfWord = regexp.MustCompile(`^[.,;!]?(?:\s|$)`)

// cutQuotation reads a text that opens with a quote, up to the quote that matches it. Quotes may stand within it.
func cutQuotation(text string) (inner, after string, closed bool) {
	quote, depth := text[0], 1
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] != quote:
		case strings.HasPrefix(text[i:], escapedQuote):
			i += len(escapedQuote) - 1
		case endOfWord.MatchString(text[i+1:]):
			depth--
		case quote == '"' && text[i-1] == ' ':
			depth++
		}
		if depth == 0 {
			inner = strings.ReplaceAll(text[1:i], escapedQuote, "'")
			return inner, strings.TrimLeft(text[i+1:], ".,;!"), true
		}
	}
	return "", "", false
}
