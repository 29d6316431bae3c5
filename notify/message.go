// Package notify is what goes out: one neutral message type, and every sentence that the bot says. The engine and
// the platforms hand it facts. Its sub-packages each deliver to one kind of chat, forge or tracker.
package notify

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// Text is words with marks around what is to be typed. Only this package can set those marks, so nothing that a user
// or a cluster wrote can format anything.
type Text string

const (
	codeMark    = '\x01'
	commandMark = '\x02'
	endMark     = '\x03'
)

// sayf is Sprintf for Text. In the format, `x` is code and `/x` one of the bot's commands. Arguments other than Text
// are cleaned, and stay plain text on one line.
func sayf(format string, args ...any) Text {
	var marked strings.Builder
	for i, part := range strings.Split(format, "`") {
		switch command, isCommand := strings.CutPrefix(part, "/"); {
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
		if !isText && (hasString || reflect.ValueOf(arg).Kind() == reflect.String) {
			cleaned[i] = clean(fmt.Sprint(arg))
		}
	}
	return Text(fmt.Sprintf(marked.String(), cleaned...))
}

// clean takes out what could move a terminal's cursor, start a new line or reverse the text.
func clean(text string) string {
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

// Printable makes a text of several lines safe for a terminal.
func Printable(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		lines[i] = clean(line)
	}
	return strings.Join(lines, "\n")
}

// SpanKind is how a piece of Text is shown.
type SpanKind int

// The kinds of span.
const (
	Words   SpanKind = iota
	Code             // to be copied as it is
	Command          // to be typed after the chat's prefix for the bot
)

// Span is a piece of Text. A chat must escape it, whatever its kind.
type Span struct {
	Kind SpanKind
	Text string
}

// Spans splits the text at its marks.
func (t Text) Spans() []Span {
	var spans []Span
	for rest := string(t); rest != ""; {
		start := strings.IndexAny(rest, string(codeMark)+string(commandMark))
		if start < 0 {
			return append(spans, Span{Words, rest})
		}
		kind := Code
		if rest[start] == commandMark {
			kind = Command
		}
		inner, after, _ := strings.Cut(rest[start+1:], string(endMark))
		spans, rest = append(spans, Span{Words, rest[:start]}, Span{kind, inner}), after
	}
	return spans
}

// BlockKind is the shape of a Block.
type BlockKind string

// The kinds of block.
const (
	Paragraph BlockKind = "paragraph"
	Hint      BlockKind = "hint" // a paragraph on what to type next, which is left out once that is too late
	Bullets   BlockKind = "bullets"
	Steps     BlockKind = "steps"    // numbered, best first
	Table     BlockKind = "table"    // the first row is the heading
	Verbatim  BlockKind = "verbatim" // lines of a file or a diff
)

// Block is a paragraph, list, table or listing.
type Block struct {
	Kind  BlockKind `json:"kind"`
	Items []Text    `json:"items,omitempty"` // a paragraph has one, and a listing one for each line
	Rows  [][]Text  `json:"rows,omitempty"`
}

// Message is the same for every chat. Its first block is one line: the answer.
type Message struct {
	Blocks []Block `json:"blocks"`
}

// Headline returns the first line.
func (m Message) Headline() Text {
	if len(m.Blocks) == 0 || len(m.Blocks[0].Items) == 0 {
		return ""
	}
	return m.Blocks[0].Items[0]
}

// Then returns the message followed by another.
func (m Message) Then(more Message) Message { return Message{slices.Concat(m.Blocks, more.Blocks)} }

func (m Message) withoutHints() Message {
	return Message{slices.DeleteFunc(slices.Clone(m.Blocks), func(b Block) bool { return b.Kind == Hint })}
}

func message(sentences ...Text) Message {
	var m Message
	m.say(sentences...)
	return m
}

// say adds a paragraph of the sentences that are not empty.
func (m *Message) say(sentences ...Text) { m.list(Paragraph, joined(sentences, " ")) }

func (m *Message) list(kind BlockKind, items ...Text) {
	if items = slices.DeleteFunc(slices.Clone(items), func(t Text) bool { return t == "" }); len(items) > 0 {
		m.Blocks = append(m.Blocks, Block{Kind: kind, Items: items})
	}
}

// steps adds remedies. A single one needs no number.
func (m *Message) steps(items ...Text) {
	if m.list(Steps, items...); len(m.Blocks) > 0 {
		if last := &m.Blocks[len(m.Blocks)-1]; last.Kind == Steps && len(last.Items) == 1 {
			last.Kind = Paragraph
		}
	}
}

func (m *Message) table(heading []Text, rows [][]Text) {
	if len(rows) > 0 {
		m.Blocks = append(m.Blocks, Block{Kind: Table, Rows: append([][]Text{heading}, rows...)})
	}
}

func (m *Message) verbatim(text string) {
	block := Block{Kind: Verbatim}
	for line := range strings.Lines(text) {
		block.Items = append(block.Items, Text(clean(strings.TrimRight(line, "\r\n"))))
	}
	if len(block.Items) > 0 {
		m.Blocks = append(m.Blocks, block)
	}
}

// Failure words an error for the person who typed the command.
func Failure(err error) Message {
	text := strings.TrimSpace(err.Error())
	if !strings.HasSuffix(text, "?") && !strings.Contains(text, ": kubectl") {
		text += "."
	}
	return message(sayf("That did not work: %s", text))
}
