package prose

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// Plain renders messages as plain text.
type Plain struct {
	Width int // where to wrap; 0 leaves each paragraph on one line
	// Command turns "why big-job" into what the reader types. The default puts "/quota" before it.
	Command func(command string) string
	// Coloured has Render add a terminal's colours. The words and the lines stay the same.
	Coloured bool
}

// Render writes a message, with a blank line between blocks. The first line is never wrapped.
func (p Plain) Render(m Message) string {
	var blocks []string
	for i, b := range m.Full().WithoutImage().Blocks {
		if i == 0 && b.Kind == Paragraph {
			lead := p.paintBlock(b, p.Line(m.Headline()))
			blocks = append(blocks, p.Paint(Bold, lead)+"\n")
		} else {
			blocks = append(blocks, p.paintBlock(b, p.Block(b)))
		}
	}
	return strings.Join(blocks, "\n")
}

// Block writes one block, ending in a line break.
func (p Plain) Block(b Block) string {
	if b.Kind == Table {
		return p.table(b.Rows)
	}
	var out strings.Builder
	for i, item := range b.Items {
		switch b.Kind {
		case Bullets:
			out.WriteString(p.wrap("- ", item))
		case Steps:
			out.WriteString(p.wrap(fmt.Sprintf("%d. ", i+1), item))
		case Verbatim:
			out.WriteString(strings.TrimRight("    "+string(item), " ") + "\n")
		default:
			out.WriteString(p.wrap("", item))
		}
	}
	return out.String()
}

// unbreakable stands for a space inside code while lines are wrapped.
const unbreakable = "\x04"

func (p Plain) flatten(t Text) string {
	var out strings.Builder
	for _, span := range t.Spans() {
		if span.Kind == CodeSpan || span.Kind == CommandSpan {
			out.WriteString(strings.ReplaceAll(p.code(span), " ", unbreakable))
		} else {
			out.WriteString(span.Text)
		}
	}
	return out.String()
}

// code writes a span of code, or a command as the reader types it, in backquotes.
func (p Plain) code(span Span) string {
	switch {
	case span.Kind == CommandSpan && p.Command != nil:
		span.Text = p.Command(span.Text)
	case span.Kind == CommandSpan:
		span.Text = "/quota " + span.Text
	}
	return "`" + span.Text + "`"
}

// Line writes a text on one line.
func (p Plain) Line(t Text) string {
	return toSpaces.Replace(p.flatten(t))
}

var toSpaces = strings.NewReplacer(unbreakable, " ", "\n", " ", "\t", " ")

func (p Plain) wrap(lead string, t Text) string {
	var out strings.Builder
	indent := strings.Repeat(" ", len(lead))
	for paragraph := range strings.SplitSeq(p.flatten(t), "\n") {
		line := lead
		words := strings.Fields(paragraph)
		if p.Width == 0 {
			words = []string{strings.Join(words, " ")}
		}
		for i, word := range words {
			switch {
			case i == 0:
				line += word
			case p.Width > 0 && utf8.RuneCountInString(line+" "+word) > p.Width:
				out.WriteString(line + "\n")
				line = indent + word
			default:
				line += " " + word
			}
		}
		out.WriteString(line + "\n")
		lead = indent
	}
	return strings.ReplaceAll(out.String(), unbreakable, " ")
}

func (p Plain) table(rows [][]Text) string {
	const gap = 2
	var padded bytes.Buffer
	columns := tabwriter.NewWriter(&padded, 0, 0, gap, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(columns, p.Line(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	_ = columns.Flush() // a buffer takes everything
	var out strings.Builder
	for line := range strings.Lines(padded.String()) {
		out.WriteString(strings.TrimRight("  "+line, " \n") + "\n")
	}
	return out.String()
}

// Listing writes a table or verbatim block for a chat's box of fixed-width text.
func Listing(b Block) string {
	margin := "    "
	if b.Kind == Table {
		margin = "  "
	}
	unindented := strings.ReplaceAll("\n"+Plain{}.Block(b), "\n"+margin, "\n")
	return strings.TrimSuffix(unindented[1:], "\n")
}
