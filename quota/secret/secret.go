// Package secret masks credentials in text that comes from outside, before it is stored or shown.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// masked stands where a secret was.
const masked = "[masked]"

// Mask replaces each secret in a text with "[masked]", and leaves the rest as it is. Masking twice changes nothing more.
func Mask(text string) string {
	lower := strings.ToLower(text)
	if ruleKeywords.in(lower) {
		for _, r := range rules {
			if containsAny(lower, r.keywords) {
				text = r.apply(text)
			}
		}
	}
	if nameKeywords.in(lower) {
		text = maskNamed(text)
	}
	return maskTokens(text)
}

var ruleKeywords = func() *keywords {
	var all []string
	for _, r := range rules {
		all = append(all, r.keywords...)
	}
	return newKeywords(all...)
}()

// A rule finds a secret by what stands around it.
type rule struct {
	// keywords are in lower case. The pattern is slow, so it runs only on a text that has one of them.
	keywords []string
	// pattern has the secret in its last group.
	pattern *regexp.Regexp
	// ending finds where the secret ends within that group, by its last match. It is nil if the group is all secret.
	ending *regexp.Regexp
	// harmless spares a match. lead is the pattern's first group. It is nil if every match is a secret.
	harmless func(lead, value string) bool
}

func (r rule) apply(text string) string {
	var out strings.Builder
	copied := 0
	for from := 0; from < len(text); {
		match := r.pattern.FindStringSubmatchIndex(text[from:])
		if match == nil {
			break
		}
		lead := text[from+match[2] : from+match[3]]
		start, end := r.narrow(text, from+match[len(match)-2], from+match[len(match)-1])
		value := text[start:end]
		if value == "" || strings.HasPrefix(text[start:], masked) || r.spares(lead, value) {
			from += match[1]
			continue
		}
		out.WriteString(text[copied:start])
		out.WriteString(masked)
		copied = end
		from = end
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

func (r rule) spares(lead, value string) bool { return r.harmless != nil && r.harmless(lead, value) }

var quotes = []struct{ opening, closing string }{{`\"`, `\"`}, {`"`, `"`}, {`'`, `'`}, {"`", "`"}, {"“", "”"}, {"‘", "’"}}

// narrow leaves out a rule's ending, or else the quotes around a value.
func (r rule) narrow(text string, start, end int) (int, int) {
	if r.ending == nil {
		return unquoted(text, start, end)
	}
	endings := r.ending.FindAllStringIndex(text[start:end], -1)
	if len(endings) > 0 {
		end = start + endings[len(endings)-1][0]
	}
	return start, end
}

// unquoted gives the place of what is between a value's quotes, so that JSON stays JSON.
func unquoted(text string, start, end int) (int, int) {
	value := text[start:end]
	for _, quote := range quotes {
		inner, isQuoted := strings.CutPrefix(value, quote.opening)
		if isQuoted {
			start += len(quote.opening)
			return start, start + len(strings.TrimSuffix(inner, quote.closing))
		}
	}
	return start, end
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
