package prose

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/quotabot/quotabot/storage"
)

// Text is words with marks around what is to be typed. Only a format of Sayf can set those marks, so nothing that a
// user or a cluster wrote can format anything.
type Text string

const (
	codeMark    = '\x01'
	commandMark = '\x02'
	endMark     = '\x03'
	personMark  = '\x05'
	linkMark    = '\x06'
	marks       = string(codeMark) + string(commandMark) + string(personMark) + string(linkMark) // those that open a span
)

// literal is unexported so that other packages can pass only constants.
type literal string

// Sayf is Sprintf for Text. In the format, `x` is code and `/x` one of the bot's commands. Arguments other than Text
// are cleaned, and stay plain text on one line. A Person is marked as one.
func Sayf(format literal, args ...any) Text {
	var marked strings.Builder
	for i, part := range strings.Split(string(format), "`") {
		command, isCommand := strings.CutPrefix(part, "/")
		switch {
		case i%2 == 0:
			marked.WriteString(part)
		case isCommand:
			marked.WriteString(string(commandMark) + command + string(endMark))
		default:
			marked.WriteString(string(codeMark) + part + string(endMark))
		}
	}
	cleaned := slices.Clone(args)
	for i, arg := range cleaned {
		_, isText := arg.(Text)
		_, hasString := arg.(fmt.Stringer)
		if p, isPerson := arg.(storage.Person); isPerson {
			cleaned[i] = string(personMark) + Clean(string(p)) + string(endMark)
		} else if !isText && (hasString || reflect.ValueOf(arg).Kind() == reflect.String) {
			cleaned[i] = Clean(fmt.Sprint(arg))
		}
	}
	return Text(fmt.Sprintf(marked.String(), cleaned...))
}

// Clean takes out what could move a terminal's cursor, start a new line or reverse the text.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		default:
			return r
		}
	}, text)
}

var webAddress = regexp.MustCompile(`^https?://[^\s<>"[:cntrl:]]+$`)

// LinkTo is plain text for anything but a web address.
func LinkTo(target string) Text {
	if !webAddress.MatchString(target) {
		return Plainly(target)
	}
	return Text(string(linkMark) + Clean(target) + string(endMark))
}

// Printable makes a text of several lines safe for a terminal.
func Printable(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\n")
}

// SpanKind is how a piece of Text is shown.
type SpanKind int

// The kinds of span.
const (
	PlainWords  SpanKind = iota
	CodeSpan             // to be copied as it is
	CommandSpan          // to be typed after the chat's prefix for the bot
	PersonName           // a storage.Person
	WebLink              // a URL that a forge or tracker gave
)

// Span is a piece of Text. A chat must escape it, whatever its kind.
type Span struct {
	Kind SpanKind
	Text string
}

var spanKinds = map[byte]SpanKind{codeMark: CodeSpan, commandMark: CommandSpan, personMark: PersonName, linkMark: WebLink}

// Spans splits the text at its marks.
func (t Text) Spans() []Span {
	var spans []Span
	for rest := string(t.full()); rest != ""; {
		start := strings.IndexAny(rest, marks)
		if start < 0 {
			return append(spans, Span{PlainWords, rest})
		}
		kind := spanKinds[rest[start]]
		inner, after, _ := strings.Cut(rest[start+1:], string(endMark))
		spans = append(spans, Span{PlainWords, rest[:start]}, Span{kind, inner})
		rest = after
	}
	return spans
}
