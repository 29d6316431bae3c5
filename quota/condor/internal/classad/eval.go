package classad

import (
	"regexp"
	"strings"
	"time"
)

// A step is an operator, or 64 bytes of a string. Real expressions take a few hundred. Any evaluation may take
// freeSteps. What it takes beyond those, up to mostSteps, comes out of a reserve that all evaluations share, so that
// one costly expression is not paid for again on every machine.
const (
	freeSteps    = 2_000
	mostSteps    = 100_000
	reserveSteps = 2_000_000
	mostDepth    = 2_000
)

// Evaluator keeps what it has parsed, since the ads of a pool repeat each other. It is not safe for concurrent use.
type Evaluator struct {
	Now time.Time // for time() and CurrentTime

	parsed       map[written]*Expr
	patterns     map[string]*regexp.Regexp
	steps, depth int // of the present evaluation
	allowed      int // the steps that it may take
	drawn        int // from the reserve, by earlier ones
}

// begin starts an evaluation.
func (ev *Evaluator) begin() {
	ev.drawn += max(ev.steps-freeSteps, 0)
	ev.allowed = min(freeSteps+max(reserveSteps-ev.drawn, 0), mostSteps)
	ev.steps = 0
	ev.depth = 0
}

// scope is where names are looked up: in a record and those around it, then in the own ad, then in the other.
type scope struct {
	ad, target *Ad
	outer      *scope
}

// Eval works an expression out as if it stood in one ad, against another. Either may be nil.
func (ev *Evaluator) Eval(e *Expr, my, target *Ad) Value {
	ev.begin()
	return ev.eval(e, scope{ad: my, target: target})
}

// Attribute is the value of one of an ad's own.
func (ev *Evaluator) Attribute(attribute string, my, target *Ad) Value {
	ev.begin()
	v, _ := ev.own(nameOf(attribute), scope{ad: my, target: target})
	return v
}

// Expr is nil if the ad lacks the attribute.
func (ev *Evaluator) Expr(attribute string, ad *Ad) *Expr {
	e, w, found := ad.find(nameOf(attribute))
	if found && e == nil {
		return ev.parse(w)
	}
	return e
}

func (ev *Evaluator) parse(w written) *Expr {
	e := ev.parsed[w]
	if e != nil {
		return e
	}
	if ev.parsed == nil {
		ev.parsed = map[written]*Expr{}
	}
	e = w.parse()
	ev.parsed[w] = e
	return e
}

func (ev *Evaluator) own(n name, s scope) (Value, bool) {
	e, w, found := s.ad.find(n)
	if !found {
		return Value{}, false
	}
	if e != nil {
		return ev.eval(e, s), true
	}
	v, isPlain := w.plain()
	if isPlain {
		return v, true
	}
	return ev.eval(ev.parse(w), s), true
}

func (ev *Evaluator) lookUp(n name, side Side, s scope) Value {
	for ; s.outer != nil; s = *s.outer {
		if side == Either {
			v, found := ev.own(n, s)
			if found {
				return v
			}
		}
	}
	if side != Target {
		v, found := ev.own(n, s)
		if found {
			return v
		}
	}
	if side != My {
		v, found := ev.own(n, scope{ad: s.target, target: s.ad})
		if found {
			return v
		}
	}
	if side == Either && n.is("CurrentTime") {
		return Int(ev.Now.Unix())
	}
	return Value{}
}

var tooMuch = unknown("an expression that is circular, or takes too long")

// spend reports whether there is time left for some steps.
func (ev *Evaluator) spend(steps int) bool {
	ev.steps += steps
	return ev.steps <= ev.allowed
}

func (ev *Evaluator) eval(e *Expr, s scope) Value {
	if !ev.spend(1) || ev.depth >= mostDepth {
		return tooMuch
	}
	ev.depth++
	v := ev.apply(e, s)
	ev.depth--
	ev.spend(len(v.text)/64 + len(v.items))
	return v
}

func (ev *Evaluator) apply(e *Expr, s scope) Value {
	switch e.op {
	case literal:
		return e.value
	case reference:
		return ev.lookUp(e.name, Either, s)
	case group:
		return ev.eval(e.args[0], s)
	case list:
		return listOf(ev.all(e.args, s))
	case record:
		return Value{kind: Record, record: &scope{ad: e.ad, outer: new(s)}}
	case call:
		return ev.call(e, s)
	case selection:
		side := sideOf(e.args[0])
		if side != Either {
			return ev.lookUp(e.name, side, s)
		}
		return ev.member(ev.eval(e.args[0], s), Text(e.name.text))
	case subscript:
		side := sideOf(e.args[0])
		if side != Either {
			return ev.byName(ev.eval(e.args[1], s), side, s)
		}
		return ev.member(ev.eval(e.args[0], s), ev.eval(e.args[1], s))
	case choice:
		return ev.choose(e.args, s)
	case fallback:
		v := ev.eval(e.args[0], s)
		if v.kind != Undefined {
			return v
		}
		return ev.eval(e.args[1], s)
	case and, or:
		return ev.logic(e, s)
	case not, negative, positive, complement:
		return unary(e.op, ev.eval(e.args[0], s))
	default:
		return binary(e.op, ev.eval(e.args[0], s), ev.eval(e.args[1], s))
	}
}

func (ev *Evaluator) all(exprs []*Expr, s scope) []Value {
	values := make([]Value, len(exprs))
	for i, e := range exprs {
		values[i] = ev.eval(e, s)
	}
	return values
}

func (ev *Evaluator) byName(attribute Value, side Side, s scope) Value {
	v, is := exceptional(attribute)
	if is {
		return v
	}
	if attribute.kind != String {
		return failed
	}
	return ev.lookUp(nameOf(attribute.text), side, s)
}

func (ev *Evaluator) member(of, index Value) Value {
	v, is := exceptional(of, index)
	switch {
	case is:
		return v
	case of.kind == List && index.kind == Integer && index.whole >= 0 && index.whole < int64(len(of.items)):
		return of.items[index.whole]
	case of.kind == Record && index.kind == String:
		v, _ := ev.own(nameOf(index.text), *of.record)
		return v
	case of.kind == List && index.kind == String:
		return unknown("an attribute of each item of a list")
	default:
		return failed
	}
}

// truth takes a number for a boolean. Any other value but undefined is an error there.
func truth(v Value) Value {
	switch {
	case v.isNumber():
		return Bool(v.True())
	case v.kind == Undefined || v.kind == Unknown:
		return v
	default:
		return failed
	}
}

func (ev *Evaluator) choose(args []*Expr, s scope) Value {
	condition := truth(ev.eval(args[0], s))
	switch {
	case condition.kind != Boolean:
		return condition
	case condition.True():
		return ev.eval(args[1], s)
	default:
		return ev.eval(args[2], s)
	}
}

func (ev *Evaluator) logic(e *Expr, s scope) Value {
	settles := func(v Value) bool { return v.kind != Undefined && (v.kind != Boolean || v.True() == (e.op == or)) }
	left := truth(ev.eval(e.args[0], s))
	if settles(left) {
		return left
	}
	right := truth(ev.eval(e.args[1], s))
	if left.kind == Boolean || settles(right) {
		return right
	}
	return left
}

// pattern is nil for one that Go cannot read, although HTCondor's library may.
func (ev *Evaluator) pattern(text, options string) *regexp.Regexp {
	const longest = 2000
	options = strings.ToLower(options)
	if len(text) > longest || strings.ContainsAny(options, "xf") {
		return nil
	}
	for _, flag := range "ims" {
		if strings.ContainsRune(options, flag) {
			text = "(?" + string(flag) + ")" + text
		}
	}
	compiled, seen := ev.patterns[text]
	if seen {
		return compiled
	}
	if ev.patterns == nil {
		ev.patterns = map[string]*regexp.Regexp{}
	}
	compiled, _ = regexp.Compile(text)
	ev.spend(len(text))
	ev.patterns[text] = compiled
	return compiled
}
