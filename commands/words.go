package commands

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/quota/input"
)

var (
	prefix = regexp.MustCompile(`^(?i)[/!@]?quota(?:bot)?:?(?:[\s\x{a0}]+|$)`)
	// A word after an opening fence is its language only if it is alone on that line.
	fence = regexp.MustCompile("```(?:sh|bash|shell|console|text|txt|csv|ya?ml)?(\\n)|`")
)

// Words splits a line of chat into a command and its arguments. What follows "explain" stays one text.
func Words(line string) []string { return grammar.Texts(splitLine(line)) }

func splitLine(line string) []grammar.Word {
	line = strings.TrimSpace(fence.ReplaceAllString(line, "$1"))
	line = prefix.ReplaceAllString(line, "")
	fields := strings.Fields(line)
	if len(fields) > 1 && strings.EqualFold(fields[0], "explain") {
		return []grammar.Word{{Text: "explain"}, {Text: strings.TrimSpace(strings.TrimPrefix(line, fields[0]))}}
	}
	return grammar.Split(input.Plain(line))
}

// takeFlag removes a word such as "details" or "--details", and reports whether it was there.
func takeFlag(words *[]string, names ...string) bool {
	before := len(*words)
	*words = slices.DeleteFunc(*words, func(w string) bool { return slices.Contains(names, strings.ToLower(w)) })
	return len(*words) < before
}

// takeOption is takeFlag for a line with a reason, where a flag in quotes is only text. It takes one dash or two.
func takeOption(words *[]grammar.Word, name string) bool {
	before := len(*words)
	*words = slices.DeleteFunc(*words, func(w grammar.Word) bool {
		return !w.Quoted && (strings.EqualFold(w.Text, "--"+name) || strings.EqualFold(w.Text, "-"+name))
	})
	return len(*words) < before
}

// numbered reads an id such as R12, also as r12, #12 or 12.
func numbered(word, letter string) (int64, bool) {
	id := strings.TrimPrefix(strings.ToUpper(word), "#")
	n, err := strconv.ParseInt(strings.TrimPrefix(id, letter), 10, 64)
	return n, err == nil && n > 0
}
