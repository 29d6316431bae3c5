package patch

import (
	"bytes"
	"strings"
)

// A parsed value takes a hundred times the memory of its text, so the values are counted before they are parsed.

// counter skims YAML for the marks that stand for values: a dash or a comma for an item, a colon for a key and its value.
// It checks nothing and expands no alias, and so may count too few.
type counter struct {
	text      []byte
	at        int
	lineStart int
	scalarAt  int    // where the last scalar began, which may turn out to be a key
	indent    int    // of the last key or dash
	brackets  []byte // those that are open
	isFilled  bool   // something has come since the last bracket or comma
	values    int
}

// countValues stops once it is past most.
func countValues(text []byte, most int) int {
	c := counter{text: bytes.TrimPrefix(text, []byte(byteOrderMark))}
	for c.at < len(c.text) && c.values <= most {
		c.step()
	}
	return c.values
}

// step takes one mark, comment or scalar.
func (c *counter) step() {
	start := c.at
	char := c.text[start]
	inFlow := len(c.brackets) > 0
	inFlowMapping := inFlow && c.brackets[len(c.brackets)-1] == '{'
	if inFlow && strings.IndexByte(",]}", char) >= 0 && c.isFilled {
		c.values++
		if inFlowMapping { // it is a pair
			c.values++
		}
	}
	if !c.isBlank(start) && char != '#' {
		c.isFilled = strings.IndexByte(",[{", char) < 0
	}
	c.at++
	switch {
	case char == '\n' || char == '\r':
		c.lineStart = c.at
	case char == ' ' || char == '\t':
	case char == '#':
		c.skipUntil("\r\n")
	case char == '&' || char == '!':
		c.skipUntil(" \t\r\n,]}")
	case char == '[' || char == '{':
		c.brackets = append(c.brackets, char)
	case inFlow && (char == ']' || char == '}'):
		c.brackets = c.brackets[:len(c.brackets)-1]
	case inFlow && char == ',', inFlowMapping && (char == ':' || char == '?'): // the entry's end counts it
	case start == c.lineStart && bytes.HasPrefix(c.text[start:], []byte("---")):
		c.values++
		c.at = start + len("---")
	case (char == '-' || char == '?') && c.isBlank(c.at):
		c.values++
		c.indent = start - c.lineStart
	case char == ':' && (inFlow || c.isBlank(c.at)):
		c.values += 2
		c.indent = max(c.scalarAt-c.lineStart, 0)
	case !inFlow && (char == '|' || char == '>'):
		c.skipBlockScalar()
	case char == '"' || char == '\'':
		c.scalarAt = start
		c.skipQuoted(char)
	default:
		c.scalarAt = start
		c.skipPlain(inFlow)
	}
}

func (c *counter) isBlank(i int) bool { return i >= len(c.text) || c.text[i] <= ' ' }

func (c *counter) skipUntil(ends string) {
	for c.at < len(c.text) && strings.IndexByte(ends, c.text[c.at]) < 0 {
		c.at++
	}
}

func (c *counter) skipQuoted(quote byte) {
	for c.at < len(c.text) && c.text[c.at] != quote {
		if quote == '"' && c.text[c.at] == '\\' {
			c.at++
		}
		c.at++
	}
	c.at++
}

func (c *counter) skipPlain(inFlow bool) {
	for ; c.at < len(c.text); c.at++ {
		char := c.text[c.at]
		endsKey := char == ':' && c.isBlank(c.at+1)
		opensComment := char == '#' && c.isBlank(c.at-1)
		isFlowMark := inFlow && strings.IndexByte(",[]{}", char) >= 0
		if char == '\n' || char == '\r' || endsKey || opensComment || isFlowMark {
			return
		}
	}
}

// skipBlockScalar passes over the lines that are empty, or indented further than its key.
func (c *counter) skipBlockScalar() {
	c.skipUntil("\n")
	c.at = min(c.at+1, len(c.text))
	for line := range bytes.Lines(c.text[c.at:]) {
		depth := len(line) - len(bytes.TrimLeft(line, " "))
		if depth <= c.indent && len(bytes.TrimSpace(line)) > 0 {
			break
		}
		c.at += len(line)
	}
	c.lineStart = c.at
}
