package patch

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Value is something to write: a scalar, or a mapping of more values.
type Value struct {
	text    string
	quoted  bool
	fields  []Field
	isBlock bool
	isJSON  bool // its keys are quoted too
}

// Field is one key of a mapping.
type Field struct {
	Key   string
	Value Value
}

var (
	plainLiteral = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_./-]*$`)
	plainString  = regexp.MustCompile(`^([A-Za-z/]|\.\.?/)[A-Za-z0-9_./~=-]*$`)
	jsonNumber   = regexp.MustCompile(`^(0|[1-9]\d*)(\.\d+)?$`)
)

// Literal is a number or quantity, such as 50 or 12Gi, which goes without quotes unless the old value had them.
func Literal(text string) Value { return Value{text: text, quoted: !plainLiteral.MatchString(text)} }

// String is text, which gets quotes wherever some YAML loader would take it for anything else.
func String(text string) Value {
	special := slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(text))
	return Value{text: text, quoted: special || !plainString.MatchString(text)}
}

// Quantity is a Literal that gets quotes if it is a bare number, as Kubernetes writes one.
func Quantity(text string) Value {
	v := Literal(text)
	v.quoted = v.quoted || jsonNumber.MatchString(text)
	return v
}

// asJSON quotes all but numbers.
func (v Value) asJSON() Value {
	v.isJSON = true
	v.quoted = v.quoted || !jsonNumber.MatchString(v.text)
	v.fields = slices.Clone(v.fields)
	for i, f := range v.fields {
		v.fields[i].Value = f.Value.asJSON()
	}
	return v
}

// Block is a text of several lines, such as a patch, which is written as such outside of brackets.
func Block(text string) Value {
	return Value{text: strings.TrimSuffix(text, "\n"), quoted: true, isBlock: true}
}

// Mapping holds fields in the given order.
func Mapping(fields ...Field) Value { return Value{fields: fields} }

// Nested wraps a value in one mapping for each key of a path.
func Nested(path []string, v Value) Value {
	for _, key := range slices.Backward(path) {
		v = Mapping(Field{key, v})
	}
	return v
}

// inline writes the value on one line.
func (v Value) inline() string {
	switch {
	case v.fields != nil:
		parts := make([]string, len(v.fields))
		for i, f := range v.fields {
			parts[i] = f.inline()
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case v.quoted:
		return strconv.QuoteToASCII(v.text)
	default:
		return v.text
	}
}

func (f Field) inline() string {
	key := String(f.Key)
	key.quoted = key.quoted || f.Value.isJSON
	return key.inline() + ": " + f.Value.inline()
}

// lines writes the field in block style.
func (f Field) lines(indent, step int) []string {
	pad := strings.Repeat(" ", indent)
	if f.Value.isBlock {
		inner := strings.Repeat(" ", indent+step)
		return append([]string{pad + String(f.Key).inline() + ": |-"}, indented(inner, strings.Split(f.Value.text, "\n"))...)
	}
	if f.Value.fields == nil {
		return []string{pad + f.inline()}
	}
	return append([]string{pad + String(f.Key).inline() + ":"}, f.Value.lines(indent+step, step)...)
}

func (v Value) lines(indent, step int) []string {
	var lines []string
	for _, f := range v.fields {
		lines = append(lines, f.lines(indent, step)...)
	}
	return lines
}

// itemLines writes the value as an item of a list in block style.
func (v Value) itemLines(indent, step int) []string {
	const dash = "- "
	pad := strings.Repeat(" ", indent)
	if v.fields == nil {
		return []string{pad + dash + v.inline()}
	}
	lines := v.lines(indent+len(dash), step)
	lines[0] = pad + dash + strings.TrimLeft(lines[0], " ")
	return lines
}

func indented(pad string, lines []string) []string {
	result := make([]string, len(lines))
	for i, line := range lines {
		if line != "" {
			result[i] = pad + line
		}
	}
	return result
}

// Document writes a mapping as a text of its own.
func Document(v Value) string { return strings.Join(v.lines(0, 2), "\n") + "\n" }

// ListOfOne writes a list as a text of its own.
func ListOfOne(item Value) string { return strings.Join(item.itemLines(0, 2), "\n") + "\n" }

// readBackAs reports whether a node holds exactly this value.
func (v Value) readBackAs(n *Node) bool {
	if v.fields == nil {
		return n.Scalar() && n.Text() == v.text
	}
	if len(n.Keys()) != len(v.fields) {
		return false
	}
	for _, f := range v.fields {
		if !f.Value.readBackAs(n.Get(f.Key)) {
			return false
		}
	}
	return true
}
