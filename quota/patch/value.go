package patch

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Value is something to write: a scalar, or a mapping of more values.
type Value struct {
	text   string
	quoted bool
	fields []Field
}

// Field is one key of a mapping.
type Field struct {
	Key   string
	Value Value
}

var (
	plainLiteral = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_./-]*$`)
	plainString  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_./-]*$`)
)

// Literal is a number or quantity, such as 50 or 12Gi, which goes without quotes unless the old value had them.
func Literal(text string) Value { return Value{text: text, quoted: !plainLiteral.MatchString(text)} }

// String is text, which gets quotes wherever some YAML loader would take it for anything else.
func String(text string) Value {
	special := slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(text))
	return Value{text: text, quoted: special || !plainString.MatchString(text)}
}

// Mapping holds fields in the given order.
func Mapping(fields ...Field) Value { return Value{fields: fields} }

// nested wraps a value in one mapping for each key of a path.
func nested(path []string, v Value) Value {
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

func (f Field) inline() string { return String(f.Key).inline() + ": " + f.Value.inline() }

// lines writes the field in block style.
func (f Field) lines(indent, step int) []string {
	pad := strings.Repeat(" ", indent)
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
