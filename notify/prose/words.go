package prose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/quotabot/quotabot/quota"
)

// Joined puts a separator between the parts that are not empty.
func Joined(parts []Text, separator Text) Text {
	var out Text
	for _, part := range parts {
		if out != "" && part != "" {
			out += separator
		}
		out += part
	}
	return out
}

// Listed writes "a, b and c", and sums up the rest of a long list.
func Listed(parts []Text, conjunction Text) Text {
	const most = 6
	parts = slices.Compact(slices.Clone(parts))
	if len(parts) > most {
		parts = append(parts[:most-1], Sayf("%s more", Number(len(parts)-most+1)))
	}
	if len(parts) < 2 {
		return Joined(parts, "")
	}
	return Joined(parts[:len(parts)-1], ", ") + " " + conjunction + " " + parts[len(parts)-1]
}

// LeftOut counts what a list of at most so many items leaves out. It is empty if that is nothing.
func LeftOut(all, most int, noun Text) Text {
	left := all - most
	return When(left > 0, Sayf("That leaves out %s.", Counted(left, "more "+noun)))
}

// Each words every item, in order.
func Each[T any](items []T, word func(T) Text) []Text {
	texts := make([]Text, len(items))
	for i, item := range items {
		texts[i] = word(item)
	}
	return texts
}

// Plainly makes cleaned Text of a string from outside.
func Plainly[T ~string](s T) Text { return Sayf("%s", s) }

// When is t if the condition holds, and else empty. Unlike the body of an if, t is always evaluated.
func When(condition bool, t Text) Text { return Either(condition, t, "") }

// Either picks one of two texts. Both are always evaluated.
func Either(condition bool, yes, no Text) Text {
	if condition {
		return yes
	}
	return no
}

// Sentence makes one of a clause that starts with our own words.
func Sentence(clause Text) Text {
	if clause == "" {
		return ""
	}
	return Text(strings.ToUpper(string(clause[:1]))) + clause[1:] + "."
}

// Number writes a whole number with commas between the thousands.
func Number[N ~int | ~int64](n N) Text { return Text(humanize.Comma(int64(n))) }

// Counted writes "1 pool" or "3 pools". The noun's plural must be made with a plain s.
func Counted[N ~int | ~int64](n N, noun Text) Text { return Number(n) + " " + noun + When(n != 1, "s") }

var safeWord = regexp.MustCompile(`^[\w./:=@%+,-]+$`)

// Quote makes a text one word of a command line, which no shell will expand.
func Quote(text string) string {
	if safeWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// QuoteName is Quote for a named string type.
func QuoteName[T ~string](text T) string { return Quote(string(text)) }

// Quoted shows someone else's words, cut to a length that a chat takes.
func Quoted(text string) Text {
	const longest = 400
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > longest {
		runes = append(runes[:longest], '…')
	}
	return Sayf(`"%s"`, string(runes))
}

// KeyValue writes key=value as a command takes it.
func KeyValue(r quota.Resource, a quota.Amount) string {
	return Quote(fmt.Sprintf("%s=%s", r, r.Unit().Literal(a)))
}

// CommandLine writes the words of a command for a shell.
func CommandLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
