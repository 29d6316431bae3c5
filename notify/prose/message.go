// Package prose is the one message type that every chat shows, and the helpers that write its words and amounts. Text
// from outside gets into it only as an argument of Sayf, and so cannot format anything.
package prose

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/storage"
)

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
	Vital bool      `json:"vital,omitempty"` // the last to be cut from a message that is too long
	// Title is set on a paragraph that says whose the blocks after it are. It is cut only after all of those.
	Title bool `json:"title,omitempty"`
	// OnlyStep is set on a paragraph that is a list of one remedy.
	OnlyStep bool `json:"-"`
	// Warning is set on a paragraph that a request's card puts before its values.
	Warning bool `json:"warning,omitempty"`
	// Detail is set on a block that a short answer leaves out.
	Detail bool `json:"detail,omitempty"`
}

// Message is the same for every chat. Its first block is one line: the answer.
type Message struct {
	Blocks  []Block  `json:"blocks"`
	Image   *Image   `json:"image,omitempty"`
	Actions []Action `json:"actions,omitempty"`
	// Calls are the people whom it notifies, and Urgent says that it is news for the whole room. An edit notifies nobody.
	Calls  []storage.Person `json:"calls,omitempty"`
	Urgent bool             `json:"urgent,omitempty"`
}

// Image is a picture that follows the words.
type Image struct {
	PNG []byte `json:"png"`
	Alt Text   `json:"alt"` // what it shows, for those who cannot see it

	Draw func() ([]byte, error) `json:"-"` // makes the PNG, which takes far longer than the words do
}

// Drawn returns the message with its chart drawn or, after an error, without it. A chart that has not been drawn is
// not shown.
func (m Message) Drawn() (Message, error) {
	if m.Image == nil || m.Image.Draw == nil {
		return m, nil
	}
	png, err := m.Image.Draw()
	if err != nil {
		return m.WithoutChart(), fmt.Errorf("draw the chart: %w", err)
	}
	m.Image = &Image{PNG: png, Alt: m.Image.Alt}
	return m, nil
}

// WithoutChart drops a chart that has yet to be drawn. A finished picture stays.
func (m Message) WithoutChart() Message {
	if m.Image != nil && m.Image.Draw != nil {
		m.Image = nil
	}
	return m
}

// WithoutImage returns the message with the picture's description in its place.
func (m Message) WithoutImage() Message {
	m = m.WithoutChart()
	if m.Image != nil {
		m = m.Then(New(Sayf("Picture: %s", m.Image.Alt)))
		m.Image = nil
	}
	return m
}

// Headline returns the first line.
func (m Message) Headline() Text {
	if len(m.Blocks) == 0 || len(m.Blocks[0].Items) == 0 {
		return ""
	}
	return m.Blocks[0].Items[0]
}

// Then returns the message followed by another.
func (m Message) Then(more Message) Message {
	return Message{
		Blocks:  slices.Concat(m.Blocks, more.Blocks),
		Image:   cmp.Or(m.Image, more.Image),
		Actions: slices.Concat(m.Actions, more.Actions),
		Calls:   slices.Concat(m.Calls, more.Calls),
		Urgent:  m.Urgent || more.Urgent,
	}
}

// ThenNew is Then, but says only once, and last, a block that both messages have.
func (m Message) ThenNew(more Message) Message {
	m.Blocks = slices.DeleteFunc(slices.Clone(m.Blocks), func(b Block) bool {
		return slices.ContainsFunc(more.Blocks, func(other Block) bool { return reflect.DeepEqual(b, other) })
	})
	return m.Then(more)
}

// Calling returns the message as it notifies only those of its people who are to be reached in one place.
func (m Message) Calling(here func(storage.Person) bool) Message {
	m.Calls = slices.DeleteFunc(slices.Clone(m.Calls), func(p storage.Person) bool { return p == "" || !here(p) })
	return m
}

// WithoutHints leaves out what to type next, for where that is too late or there is a button.
func (m Message) WithoutHints() Message {
	m.Blocks = slices.DeleteFunc(slices.Clone(m.Blocks), func(b Block) bool { return b.Kind == Hint })
	return m
}

// New starts a message with a paragraph of the sentences that are not empty.
func New(sentences ...Text) Message {
	var m Message
	m.Say(sentences...)
	return m
}

// Say adds a paragraph of the sentences that are not empty.
func (m *Message) Say(sentences ...Text) { m.List(Paragraph, Joined(sentences, " ")) }

// Warn adds a warning, unless its clause is empty.
func (m *Message) Warn(clause Text, more ...Text) {
	if clause == "" {
		return
	}
	text := Joined(append([]Text{"Warning: " + clause + "."}, more...), " ")
	m.Blocks = append(m.Blocks, Block{Kind: Paragraph, Items: []Text{text}, Vital: true, Warning: true})
}

// SayFirst adds a paragraph that a request's card puts before its values, as it does a warning.
func (m *Message) SayFirst(sentences ...Text) {
	text := Joined(sentences, " ")
	if text != "" {
		m.Blocks = append(m.Blocks, Block{Kind: Paragraph, Items: []Text{text}, Vital: true, Warning: true})
	}
}

// SayVital adds a paragraph that is the last to be cut, unless its text is empty.
func (m *Message) SayVital(text Text) {
	if text != "" {
		m.Blocks = append(m.Blocks, Block{Kind: Paragraph, Items: []Text{text}, Vital: true})
	}
}

// List adds a block of the items that are not empty, if there are any.
func (m *Message) List(kind BlockKind, items ...Text) {
	items = slices.DeleteFunc(slices.Clone(items), func(t Text) bool { return t == "" })
	if len(items) > 0 {
		m.Blocks = append(m.Blocks, Block{Kind: kind, Items: items})
	}
}

// Steps adds remedies. A single one needs no number.
func (m *Message) Steps(items ...Text) {
	before := len(m.Blocks)
	m.List(Steps, items...)
	if len(m.Blocks) == before {
		return
	}
	added := &m.Blocks[before]
	added.Vital = true
	if len(added.Items) == 1 {
		added.Kind = Paragraph
		added.OnlyStep = true
	}
}

// Table adds a table, unless it has no rows.
func (m *Message) Table(heading []Text, rows [][]Text) {
	if len(rows) > 0 {
		m.Blocks = append(m.Blocks, Block{Kind: Table, Rows: append([][]Text{heading}, rows...)})
	}
}

// MarkVital makes the last block, if there is one, the last to be cut.
func (m *Message) MarkVital() {
	if len(m.Blocks) > 0 {
		m.Blocks[len(m.Blocks)-1].Vital = true
	}
}

// Verbatim adds the lines of a file or a diff, cleaned of control characters. An empty text adds nothing.
func (m *Message) Verbatim(text string) {
	block := Block{Kind: Verbatim}
	for line := range strings.Lines(text) {
		block.Items = append(block.Items, Text(Clean(strings.TrimRight(line, "\r\n"))))
	}
	if len(block.Items) > 0 {
		m.Blocks = append(m.Blocks, block)
	}
}
