package classad

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	deepest     = 200    // of parentheses and the like
	mostNodes   = 20_000 // which also bounds a chain of operators
	longestText = 1 << 20
)

// Parse reads an expression in the syntax of JSON ads and of classad_eval.
func Parse(text string) (*Expr, error) { return (&parser{text: text}).whole() }

// ParseOld reads one in the syntax of -long and of configuration files, in which a backslash escapes only a quote.
func ParseOld(text string) (*Expr, error) { return (&parser{text: text, old: true}).whole() }

// parser stops at its first error, after which every step gives a blank.
type parser struct {
	text         string
	at, end      int // of the next token, and of the last
	old          bool
	depth, nodes int
	err          error
}

func (p *parser) whole() (*Expr, error) {
	if len(p.text) > longestText {
		return nil, errors.New("the expression is too long")
	}
	p.skip(0)
	e := p.expression()
	if p.at < len(p.text) {
		p.fail("an operator")
	}
	return e, p.err
}

func (p *parser) fail(wanted string) *Expr {
	if p.err == nil {
		p.err = fmt.Errorf("it needs %s at %.20q", wanted, p.text[p.at:])
	}
	p.at = len(p.text)
	return &Expr{}
}

// skip passes a token of some length, and the space after it.
func (p *parser) skip(length int) {
	p.at += length
	p.end = p.at
	for p.at < len(p.text) && p.text[p.at] <= ' ' {
		p.at++
	}
}

func (p *parser) take(token string) bool {
	if !strings.HasPrefix(p.text[p.at:], token) {
		return false
	}
	p.skip(len(token))
	return true
}

func (p *parser) need(token string) {
	if !p.take(token) {
		p.fail(token)
	}
}

func (p *parser) node(start int, e Expr) *Expr {
	p.nodes++
	if p.nodes > mostNodes {
		return p.fail("fewer parts")
	}
	e.at = start
	e.source = p.text[start:max(p.end, start)]
	return &e
}

func (p *parser) nested(parse func() *Expr) *Expr {
	p.depth++
	if p.depth > deepest {
		return p.fail("less nesting")
	}
	e := parse()
	p.depth--
	return e
}

func (p *parser) expression() *Expr {
	start := p.at
	condition := p.binary(1)
	switch {
	case !p.take("?"):
		return condition
	case p.take(":"):
		return p.node(start, Expr{op: fallback, args: []*Expr{condition, p.nested(p.expression)}})
	}
	yes := p.nested(p.expression)
	p.need(":")
	return p.node(start, Expr{op: choice, args: []*Expr{condition, yes, p.nested(p.expression)}})
}

// operators has the longer of two that start alike first.
var operators = []struct {
	token string
	op    operator
	level int
}{
	{"||", or, 1}, {"&&", and, 2}, {"|", bitOr, 3}, {"^", bitXor, 4}, {"&", bitAnd, 5},
	{"==", equal, 6}, {"!=", unequal, 6}, {"=?=", identical, 6}, {"=!=", different, 6}, {"isnt", different, 6}, {"is", identical, 6},
	{"<<", shiftLeft, 8}, {">>>", shiftZeros, 8}, {">>", shiftRight, 8}, {"<=", atMost, 7}, {">=", atLeast, 7}, {"<", less, 7}, {">", greater, 7},
	{"+", plus, 9}, {"-", minus, 9}, {"*", times, 10}, {"/", divide, 10}, {"%", modulo, 10},
}

func (p *parser) operator(least int) (op operator, level int) {
	for _, o := range operators {
		if !p.nextIs(o.token) {
			continue
		}
		if o.level < least {
			break
		}
		p.skip(len(o.token))
		return o.op, o.level
	}
	return literal, 0
}

// nextIs takes an operator that is a word, such as isnt, only as a whole word.
func (p *parser) nextIs(token string) bool {
	if isLetter(token[0]) {
		return strings.EqualFold(p.word(), token)
	}
	return strings.HasPrefix(p.text[p.at:], token)
}

func (p *parser) binary(least int) *Expr {
	start := p.at
	left := p.unary()
	for {
		op, level := p.operator(least)
		if level == 0 {
			return left
		}
		right := p.binary(level + 1)
		left = p.node(start, Expr{op: op, args: []*Expr{left, right}})
	}
}

var prefixes = []struct {
	token string
	op    operator
}{{"!", not}, {"-", negative}, {"+", positive}, {"~", complement}}

func (p *parser) unary() *Expr {
	start := p.at
	for _, prefix := range prefixes {
		if p.take(prefix.token) {
			operand := p.nested(p.unary)
			return p.node(start, Expr{op: prefix.op, args: []*Expr{operand}})
		}
	}
	e := p.primary()
	for {
		switch {
		case p.take("."):
			e = p.node(start, Expr{op: selection, name: p.name(), args: []*Expr{e}})
		case p.take("["):
			index := p.nested(p.expression)
			p.need("]")
			e = p.node(start, Expr{op: subscript, args: []*Expr{e, index}})
		default:
			return e
		}
	}
}

func isLetter(c byte) bool { return c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// word is the identifier that comes next, if one does.
func (p *parser) word() string {
	end := p.at
	for end < len(p.text) && (isLetter(p.text[end]) || end > p.at && isDigit(p.text[end])) {
		end++
	}
	return p.text[p.at:end]
}

func (p *parser) name() name {
	word := p.word()
	if strings.HasPrefix(p.text[p.at:], "'") {
		return nameOf(p.quoted('\''))
	}
	if word == "" {
		p.fail("a name or a value")
	}
	p.skip(len(word))
	return nameOf(word)
}

func (p *parser) primary() *Expr {
	start := p.at
	rest := p.text[p.at:]
	switch {
	case rest == "":
		return p.fail("more")
	case isDigit(rest[0]) || len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]):
		return p.node(start, Expr{value: p.number()})
	case rest[0] == '"':
		var text strings.Builder
		for strings.HasPrefix(p.text[p.at:], `"`) {
			text.WriteString(p.quoted('"'))
		}
		return p.node(start, Expr{value: Text(text.String())})
	case p.take("("):
		inner := p.nested(p.expression)
		p.need(")")
		return p.node(start, Expr{op: group, args: []*Expr{inner}})
	case p.take("{"):
		return p.node(start, Expr{op: list, args: p.items("}")})
	case p.take("["):
		return p.node(start, Expr{op: record, ad: p.record()})
	}
	n := p.name()
	v, is := keyword(n.text)
	if is && rest[0] != '\'' {
		return p.node(start, Expr{value: v})
	}
	if p.take("(") {
		return p.node(start, Expr{op: call, name: nameOf(strings.ToLower(n.text)), args: p.items(")")})
	}
	return p.node(start, Expr{op: reference, name: n})
}

func keyword(word string) (Value, bool) {
	switch {
	case strings.EqualFold(word, "true"):
		return Bool(true), true
	case strings.EqualFold(word, "false"):
		return Bool(false), true
	case strings.EqualFold(word, "error"):
		return failed, true
	default:
		return Value{}, strings.EqualFold(word, "undefined")
	}
}

func (p *parser) items(closing string) (items []*Expr) {
	for p.err == nil && !p.take(closing) {
		if len(items) > 0 {
			p.need(",")
		}
		items = append(items, p.nested(p.expression))
	}
	return items
}

func (p *parser) record() *Ad {
	ad := &Ad{}
	for p.err == nil && !p.take("]") {
		n := p.name()
		p.need("=")
		ad.set = append(ad.set, binding{n, p.nested(p.expression)})
		if !p.take(";") {
			p.need("]")
			break
		}
	}
	return ad
}

func (p *parser) number() Value {
	end := p.at
	for ; end < len(p.text); end++ {
		c := p.text[end]
		isSign := (c == '-' || c == '+') && p.text[end-1]|0x20 == 'e'
		if !isDigit(c) && !isLetter(c) && c != '.' && !isSign {
			break
		}
	}
	v, is := numberIn(p.text[p.at:end])
	if !is {
		p.fail("a decimal number")
		return v
	}
	p.skip(end - p.at)
	return v
}

// numberIn refuses a leading zero, as HTCondor does.
func numberIn(text string) (Value, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		return Int(n), n == 0 || text[0] != '0'
	}
	f, err := strconv.ParseFloat(text, 64)
	isDecimal := strings.ContainsAny(text, ".eE") && strings.Trim(text, "0123456789.eE+-") == ""
	return Float(f), err == nil && isDecimal
}

func (p *parser) quoted(quote byte) string {
	var text strings.Builder
	for i := p.at + 1; i < len(p.text); i++ {
		c := p.text[i]
		switch {
		case c == quote:
			p.skip(i + 1 - p.at)
			return text.String()
		case c != '\\' || i+1 == len(p.text):
		case p.old:
			// A backslash before the very last quote ends a path, and escapes nothing.
			if p.text[i+1] == quote && strings.TrimSpace(p.text[i+2:]) != "" {
				c = quote
				i++
			}
		default:
			c, i = p.escape(i + 1)
		}
		text.WriteByte(c)
	}
	p.fail("a closing quote")
	return ""
}

func (p *parser) escape(i int) (c byte, last int) {
	at := strings.IndexByte("abfnrtv", p.text[i])
	if at >= 0 {
		return "\a\b\f\n\r\t\v"[at], i
	}
	for last = i; last < min(i+3, len(p.text)) && p.text[last] >= '0' && p.text[last] <= '7'; last++ {
		c = c<<3 | (p.text[last] - '0')
	}
	if last == i {
		return p.text[i], i
	}
	return c, last - 1
}
