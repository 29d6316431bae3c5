package classad

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// name is an attribute's, which counts in any letter case.
type name struct {
	text string
	hash uint32
}

func nameOf(text string) name { return name{text, hashOf(text)} }

func hashOf(text string) uint32 {
	hash := uint32(2166136261)
	for i := range len(text) {
		hash = (hash ^ uint32(text[i]|0x20)) * 16777619
	}
	return hash
}

func (n name) is(text string) bool { return strings.EqualFold(n.text, text) }

// Ad is a set of attributes. It is never changed, and so safe for concurrent use. A nil one is empty.
type Ad struct {
	text   string // its part of a file
	json   bool
	layout *layout
	values []span // one for each of the layout's names

	set  []binding // which come before all else
	base *Ad
}

// span says where a value is in an ad's text.
type span struct{ start, end uint32 }

// layout is the names of an ad's attributes, in their order. The thousands of ads of a pool share a few.
type layout struct {
	names  []string
	byHash map[uint32]int // the last of the names with each hash
}

func newLayout(names []string) *layout {
	l := &layout{names: names, byHash: make(map[uint32]int, len(names))}
	for i, text := range names {
		l.byHash[hashOf(text)] = i
	}
	return l
}

// index gives the position of the last attribute of a name.
func (l *layout) index(n name) (int, bool) {
	if l == nil {
		return 0, false
	}
	i, found := l.byHash[n.hash]
	for ; found && i >= 0; i-- { // it takes a second step only if two names have one hash
		if l.names[i] == n.text || n.is(l.names[i]) {
			return i, true
		}
	}
	return 0, false
}

type binding struct {
	name name
	expr *Expr
}

// With returns the ad with one attribute set to a value.
func (a *Ad) With(attribute string, v Value) *Ad { return a.WithExpr(attribute, constantOf(v)) }

// WithExpr returns the ad with one attribute set to an expression.
func (a *Ad) WithExpr(attribute string, e *Expr) *Ad {
	return &Ad{set: []binding{{nameOf(attribute), e}}, base: a}
}

// written is an attribute before it is parsed.
type written struct {
	text string
	json bool
}

// find gives either an expression or its text. Of two with one name, the later stands.
func (a *Ad) find(n name) (e *Expr, w written, found bool) {
	for ; a != nil; a = a.base {
		for i := len(a.set) - 1; i >= 0; i-- {
			b := &a.set[i]
			if b.name.hash == n.hash && n.is(b.name.text) {
				return b.expr, w, true
			}
		}
		if i, has := a.layout.index(n); has {
			return nil, written{a.text[a.values[i].start:a.values[i].end], a.json}, true
		}
	}
	return nil, w, false
}

// Has reports whether an attribute is there.
func (a *Ad) Has(attribute string) bool {
	_, _, found := a.find(nameOf(attribute))
	return found
}

// Names lists the attributes in alphabetical order.
func (a *Ad) Names() []string {
	names := map[string]string{}
	for ; a != nil; a = a.base {
		for _, b := range a.set {
			names[strings.ToLower(b.name.text)] = b.name.text
		}
		for i := range a.values {
			names[strings.ToLower(a.layout.names[i])] = a.layout.names[i]
		}
	}
	return slices.Sorted(maps.Values(names))
}

// plain reads a value that needs no parser, as most do.
func (w written) plain() (Value, bool) {
	text := w.text
	switch {
	case text == "":
		return Value{}, false
	case text[0] == '"':
		inner := strings.TrimSuffix(text[1:], `"`)
		isClosed := len(inner) == len(text)-2
		isExpr := w.json && strings.HasPrefix(inner, exprOpens)
		return Text(inner), isClosed && !isExpr && !strings.ContainsAny(inner, `"\`)
	case isDigit(text[0]) || text[0] == '-':
		return numberIn(text)
	default:
		return keyword(text)
	}
}

const exprOpens, exprCloses = "/Expr(", ")/"

// parse makes what cannot be read Unknown, so that it decides nothing.
func (w written) parse() *Expr {
	var e *Expr
	var err error
	if w.json {
		e, err = fromJSON(json.RawMessage(w.text), 0)
	} else {
		e, err = ParseOld(w.text)
	}
	if err != nil {
		return &Expr{value: unknown("an expression that I cannot read"), source: w.text}
	}
	return e
}

// AppendJSON writes some attributes as "condor_q -json" does.
func (a *Ad) AppendJSON(out []byte, attributes []string) []byte {
	out = append(out, '{')
	for i, attribute := range attributes {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, "\n  "...)
		out = appendString(out, attribute)
		out = append(out, ": "...)
		out = a.appendValue(out, attribute)
	}
	return append(out, "\n}"...)
}

func (a *Ad) appendValue(out []byte, attribute string) []byte {
	e, w, _ := a.find(nameOf(attribute))
	if w.json {
		return append(out, w.text...)
	}
	if e == nil {
		e = w.parse()
	}
	source := e.String()
	if e.op == literal && e.value.kind == String {
		return appendString(out, e.value.text)
	}
	if e.op == literal && e.value.isNumber() && json.Valid([]byte(source)) {
		return append(out, source...)
	}
	if w.text != "" { // in the old syntax
		source = strings.NewReplacer(`\"`, `\"`, `\`, `\\`).Replace(source)
	}
	quoted := appendString(nil, source)
	out = append(out, `"\/Expr(`...)
	out = append(out, quoted[1:len(quoted)-1]...)
	return append(out, `)\/"`...)
}

func appendString(out []byte, text string) []byte {
	var written strings.Builder
	encoder := json.NewEncoder(&written)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be
	return append(out, strings.TrimSpace(written.String())...)
}
