package prose

import (
	"slices"
	"strings"
)

// Colour is a way to show text in a terminal: the parameters of an ANSI escape sequence.
type Colour string

// The colours. They are among the basic eight, which a terminal's theme keeps readable on its background.
const (
	Bold    Colour = "1"
	Faint   Colour = "2"
	Red     Colour = "31"
	Green   Colour = "32"
	Yellow  Colour = "33"
	Cyan    Colour = "36"
	Magenta Colour = "35"
)

const resetColour = "\x1b[0m"

// Paint colours a text, if p.Coloured is set. Each line ends its own colour, so a margin can be put before it. The
// text may hold parts that are painted already.
func (p Plain) Paint(c Colour, text string) string {
	if !p.Coloured {
		return text
	}
	start := "\x1b[" + string(c) + "m"
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = start + strings.ReplaceAll(line, resetColour, resetColour+start) + resetColour
		}
	}
	return strings.Join(lines, "\n")
}

// paintBlock colours the text that a block was written as. That comes after wrapping, as colours take no room.
func (p Plain) paintBlock(b Block, text string) string {
	if !p.Coloured {
		return text
	}
	switch {
	case b.Kind == Verbatim:
		return p.paintDiff(b, text)
	case b.Kind == Table:
		heading, rows, _ := strings.Cut(text, "\n")
		return p.Paint(Bold, heading) + "\n" + p.paintCode(slices.Concat(b.Rows...), rows)
	case b.Warning:
		return p.Paint(Yellow, p.paintCode(b.Items, text))
	default:
		return p.paintCode(b.Items, text)
	}
}

// paintCode colours what the items mark as code or as a command. Backquotes in a user's words mark nothing.
func (p Plain) paintCode(items []Text, text string) string {
	var pairs []string
	for _, item := range items {
		for _, span := range item.Spans() {
			if span.Kind == CodeSpan || span.Kind == CommandSpan {
				code := p.code(span)
				pairs = append(pairs, code, p.Paint(Cyan, code))
			}
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// paintDiff colours the lines that a diff adds and removes. Any other listing stays as it is.
func (p Plain) paintDiff(b Block, text string) string {
	isDiff := slices.ContainsFunc(b.Items, func(line Text) bool { return strings.HasPrefix(string(line), "@@ ") })
	if !isDiff {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, item := range b.Items {
		starts := func(prefix string) bool { return strings.HasPrefix(string(item), prefix) }
		switch {
		case starts("@@ "), starts("--- "), starts("+++ "):
			lines[i] = p.Paint(Faint, lines[i])
		case starts("+"):
			lines[i] = p.Paint(Green, lines[i])
		case starts("-"):
			lines[i] = p.Paint(Red, lines[i])
		}
	}
	return strings.Join(lines, "\n")
}
