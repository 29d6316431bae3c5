package classad

import (
	"slices"
	"strings"
)

type operator uint8

const (
	literal operator = iota
	reference
	call
	list
	record
	group // in parentheses
	selection
	subscript
	choice
	fallback // ?:
	not
	negative
	positive
	complement
	or
	and
	bitOr
	bitXor
	bitAnd
	equal
	unequal
	identical
	different
	less
	atMost
	greater
	atLeast
	shiftLeft
	shiftRight
	shiftZeros
	plus
	minus
	times
	divide
	modulo
)

// Expr is a parsed expression. It is never changed.
type Expr struct {
	op     operator
	name   name // of an attribute or a function
	value  Value
	args   []*Expr
	ad     *Ad // of a record
	source string
	at     int // where source starts in the whole text
}

// constantOf is the expression that gives a value.
func constantOf(v Value) *Expr { return &Expr{value: v} }

// String is the expression as it was written.
func (e *Expr) String() string {
	if e.source == "" {
		return e.value.String()
	}
	return e.source
}

// Clauses lists the parts that must all hold: what && joins, without the parentheses around each.
func (e *Expr) Clauses() []*Expr {
	switch e.op {
	case group:
		return e.args[0].Clauses()
	case and:
		return append(e.args[0].Clauses(), e.args[1].Clauses()...)
	default:
		return []*Expr{e}
	}
}

// Side says which ad a reference names.
type Side uint8

// The sides. Either looks in the own ad first.
const (
	Either Side = iota
	My
	Target
)

// Reference is an attribute that an expression names.
type Reference struct {
	Side Side
	Name string

	end int // of the name, in the whole text
}

func sideOf(e *Expr) Side {
	switch {
	case e.op != reference:
		return Either
	case e.name.is("my"), e.name.is("self"):
		return My
	case e.name.is("target"), e.name.is("other"):
		return Target
	default:
		return Either
	}
}

// Reference is false unless the expression is just an attribute.
func (e *Expr) Reference() (Reference, bool) {
	if e.op == group {
		return e.args[0].Reference()
	}
	r := Reference{Name: e.name.text, end: e.at + len(e.source)}
	if e.op == selection {
		r.Side = sideOf(e.args[0])
	}
	return r, e.op == reference || r.Side != Either
}

// References lists the attributes in the order written.
func (e *Expr) References() (all []Reference) {
	r, is := e.Reference()
	if is {
		return []Reference{r}
	}
	for _, arg := range e.args {
		all = append(all, arg.References()...)
	}
	return all
}

// Renamed is the text with another attribute in place of one.
func (e *Expr) Renamed(old, replacement string) string {
	text := e.String()
	for _, r := range slices.Backward(e.References()) {
		end := r.end - e.at
		if strings.EqualFold(r.Name, old) && end <= len(text) && strings.HasSuffix(text[:end], r.Name) {
			text = text[:end-len(r.Name)] + replacement + text[end:]
		}
	}
	return text
}

// Wants is for an attribute that must equal a literal, as in OpSys == "LINUX". It gives the literal too.
func (e *Expr) Wants() (Reference, *Expr, bool) {
	if e.op != equal && e.op != identical {
		return Reference{}, nil, false
	}
	for i := range 2 {
		r, isAttribute := e.args[i].Reference()
		other := e.args[1-i]
		if isAttribute && other.op == literal {
			return r, other, true
		}
	}
	return Reference{}, nil, false
}

// Replaced is the text with something else in place of one of its parts.
func (e *Expr) Replaced(part *Expr, text string) string {
	start := part.at - e.at
	if e.source == "" || start < 0 || !strings.HasPrefix(e.source[min(start, len(e.source)):], part.source) {
		return text
	}
	return e.source[:start] + text + e.source[start+len(part.source):]
}
