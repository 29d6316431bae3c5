package commands

import (
	"regexp"
	"strings"
)

// Which part of a message is said to the bot.

var (
	quotedLines = regexp.MustCompile(`(?m)^[ \t]*(?:>>>(?s:.*)|>.*\n?)`)
	citation    = regexp.MustCompile("^(?:```(?s:.*?)```|`[^`]+`)[^`]*\\pL")
	address     = regexp.MustCompile(`^(?i)(?:[/!@]quota(?:bot)?|quotabot)[:,]?(?:[\s\x{a0}]+|$)`)
)

// Mention is what a listener puts in a text where its chat names the bot.
const Mention = "\x00"

// Addressed takes each Mention out of a text, and reports whether one was outside any quotation. One in mid-text
// stays as a word, so that talk about a command does not become one.
func Addressed(text string) (string, bool) {
	addressed := strings.Contains(Unquoted(text), Mention)
	text = strings.TrimSuffix(strings.TrimSpace(text), Mention)
	return strings.ReplaceAll(text, Mention, "quotabot"), addressed
}

// ownWords is a text without its quotations, its marks of code, and the bot's name at its start.
func ownWords(text string) string {
	text = fence.ReplaceAllString(Unquoted(text), "$1")
	return address.ReplaceAllString(strings.TrimSpace(text), "")
}

// Cites reports whether a text opens with code and then goes on about it, as in "`cancel R1` would withdraw it".
func Cites(text string) bool { return citation.MatchString(text) }

// Unquoted leaves out the lines that quote someone else.
func Unquoted(text string) string { return strings.TrimSpace(quotedLines.ReplaceAllString(text, "")) }
