// Package input reads text as people save and type it: in any of Windows' encodings, through a chat client that
// retypes punctuation, and with slips in names.
package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"html"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a text as UTF-8 without a byte order mark. It knows UTF-16, which PowerShell's > writes.
// Past a limit in bytes, it stops and returns ErrTooLarge.
func Read(r io.Reader, limit int64) ([]byte, error) {
	size := fileSize(r)
	if size > limit {
		return nil, ErrTooLarge
	}
	limited := &io.LimitedReader{R: r, N: limit + 1}
	decoded := transform.NewReader(bufio.NewReaderSize(limited, 64<<10), unicode.BOMOverride(transform.Nop))
	text := bytes.NewBuffer(largeBuffer(size + bytes.MinRead)) // Grow would write to all of it first
	if _, err := text.ReadFrom(decoded); err != nil {
		return nil, err
	}
	if limited.N == 0 {
		return nil, ErrTooLarge
	}
	return text.Bytes(), nil
}

var unmarkedUTF16 = regexp.MustCompile(`\A\x00?(?:[^\x00]\x00){4}`)

// CheckText says what a file is instead, if its start shows that it is no text.
func CheckText(data []byte) error {
	const gzipMark, zipMark = "\x1f\x8b", "PK\x03\x04"
	start := data[:min(len(data), 512)]
	switch {
	case bytes.HasPrefix(start, []byte(gzipMark)), bytes.HasPrefix(start, []byte(zipMark)):
		return errors.New("it is compressed; unpack it first")
	case unmarkedUTF16.Match(start):
		return errors.New("it looks like UTF-16 without a byte order mark; save it again as UTF-8")
	case bytes.IndexByte(start, 0) >= 0:
		return errors.New("it is not a text file; check that it is the one you mean")
	default:
		return nil
	}
}

// fileSize is 0 if it is not known.
func fileSize(r io.Reader) int64 {
	file, isFile := r.(fs.File)
	if !isFile {
		return 0
	}
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// ErrTooLarge is for the caller to put in its own words.
var ErrTooLarge = errors.New("it is too large")

var (
	retyped = strings.NewReplacer(
		"\u2018", "'", "\u2019", "'", "\u201a", "'", "\u201c", `"`, "\u201d", `"`, "\u201e", `"`,
		"\u2014", "--", "\u2013", "-", "\u2010", "-", "\u2011", "-", "\u2212", "-", "\u2026", "...",
		"\u00a0", " ", "\u202f", " ", "\u200b", "", "\ufeff", "", "\u00ad", "", "\r\n", "\n", "\r", "\n",
	)
	autoLink     = regexp.MustCompile(`<(?:https?://|mailto:)[^|<>\s]*\|([^<>]*)>`)
	bareLink     = regexp.MustCompile(`<(https?://[^|<>\s]*)>`)
	markdownLink = regexp.MustCompile(`\[([^\[\]\s]+)\]\((?:https?://|mailto:)[^()\s]*\)`)
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")
	// Only with the semicolon, or "R&regional" would lose letters.
	entity = regexp.MustCompile(`&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,5}|#x[0-9a-fA-F]{1,4});`)
)

// Plain undoes what chat clients and terminals do to text: smart quotes, long dashes, auto-links, entities and colours.
// Every event passes here, so each step first looks for the sign that it needs.
func Plain(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colour.ReplaceAllString(text, "")
	}
	if strings.Contains(text, "<") {
		text = autoLink.ReplaceAllString(text, "$1")
		text = bareLink.ReplaceAllString(text, "$1")
	}
	if strings.Contains(text, "](") {
		text = markdownLink.ReplaceAllString(text, "$1")
	}
	if strings.Contains(text, "&") {
		text = entity.ReplaceAllStringFunc(text, html.UnescapeString)
	}
	if strings.Contains(text, "\r") || utf8.RuneCountInString(text) != len(text) {
		text = retyped.Replace(text)
	}
	return text
}

// Nearest returns up to three candidates that the name may be a slip for, best first. A candidate such as
// "team/big-job" is also compared by its last part.
func Nearest(name string, candidates []string) []string {
	type match struct {
		name     string
		distance int
	}
	const longest = 300
	name = strings.ToLower(name)
	if name == "" || len(name) > longest {
		return nil
	}
	allowed := min(max(len(name)/3, 2), 4, len(name)-1)
	var matches []match
	for _, candidate := range candidates {
		whole := strings.ToLower(candidate)
		last := whole[strings.LastIndex(whole, "/")+1:]
		distance := min(levenshtein.ComputeDistance(name, whole), levenshtein.ComputeDistance(name, last))
		if len(name) >= 3 && strings.Contains(whole, name) {
			distance = min(distance, allowed)
		}
		if distance <= allowed {
			matches = append(matches, match{candidate, distance})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	var names []string
	for _, m := range slices.Compact(matches) {
		if len(names) < 3 && m.distance == matches[0].distance {
			names = append(names, m.name)
		}
	}
	return names
}

// Hint ends an error about an unknown name: with the nearest candidates if there are any, and else with the next step.
func Hint(name string, candidates []string, otherwise string) string {
	nearest := Nearest(name, candidates)
	if len(nearest) > 0 {
		return "did you mean " + strings.Join(nearest, " or ") + "?"
	}
	return otherwise
}

// Strings converts a list of names of any string type.
func Strings[Name ~string](names []Name) []string {
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i] = string(name)
	}
	return plain
}
