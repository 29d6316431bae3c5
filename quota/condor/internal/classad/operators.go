package classad

import (
	"cmp"
	"math"
	"strings"
)

// exceptional gives the value that an operator passes on: unknown, or else error, or else undefined.
func exceptional(values ...Value) (worst Value, is bool) {
	for _, v := range values {
		switch {
		case v.kind == Unknown:
			return v, true
		case v.kind == Error, v.kind == Undefined && !is:
			worst = v
			is = true
		}
	}
	return worst, is
}

func unary(op operator, v Value) Value {
	passed, is := exceptional(v)
	switch {
	case is:
		return passed
	case op == not && v.isNumber():
		return Bool(!v.True())
	case op == complement && v.kind == Integer:
		return Int(^v.whole)
	case op == positive && (v.kind == Integer || v.kind == Real):
		return v
	case op == negative && v.kind == Integer:
		return Int(-v.whole)
	case op == negative && v.kind == Real:
		return Float(-v.real)
	default:
		return failed
	}
}

func binary(op operator, a, b Value) Value {
	v, is := exceptional(a, b)
	switch {
	case v.kind == Unknown:
		return v
	case op == identical || op == different:
		if a.kind == b.kind && (a.kind == List || a.kind == Record) {
			return failed
		}
		same := a.kind == b.kind && a.whole == b.whole && a.real == b.real && a.text == b.text
		return Bool(same == (op == identical))
	case is:
		return v
	case op >= equal && op <= atLeast:
		return compare(op, a, b)
	case op >= plus:
		return arithmetic(op, a, b)
	case a.kind != Integer || b.kind != Integer:
		return failed
	default:
		return bits(op, a.whole, b.whole)
	}
}

// folded has only ASCII's letters in lower case, as C's strcasecmp does.
func folded(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if c >= 'A' && c <= 'Z' {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}

func compare(op operator, a, b Value) Value {
	x, _ := a.Number()
	y, _ := b.Number()
	var order int
	switch {
	case a.kind == String && b.kind == String:
		if a.text != b.text {
			order = strings.Compare(folded(a.text), folded(b.text))
		}
	case !a.isNumber() || !b.isNumber():
		return failed
	case math.IsNaN(x) || math.IsNaN(y):
		return Bool(op == unequal)
	case a.kind == Real || b.kind == Real:
		order = cmp.Compare(x, y)
	default:
		order = cmp.Compare(a.whole, b.whole)
	}
	switch {
	case order < 0:
		return Bool(op == less || op == atMost || op == unequal)
	case order > 0:
		return Bool(op == greater || op == atLeast || op == unequal)
	default:
		return Bool(op == equal || op == atMost || op == atLeast)
	}
}

func arithmetic(op operator, a, b Value) Value {
	if !a.isNumber() || !b.isNumber() {
		return failed
	}
	if a.kind != Real && b.kind != Real {
		return wholeArithmetic(op, a.whole, b.whole)
	}
	x, _ := a.Number()
	y, _ := b.Number()
	var result float64
	switch op {
	case plus:
		result = x + y
	case minus:
		result = x - y
	case times:
		result = x * y
	case divide:
		result = x / y
	default:
		return failed
	}
	if math.IsInf(result, 1) { // HTCondor lets the negative one pass
		return failed
	}
	return Float(result)
}

func wholeArithmetic(op operator, x, y int64) Value {
	switch {
	case op == plus:
		return Int(x + y)
	case op == minus:
		return Int(x - y)
	case op == times:
		return Int(x * y)
	case y == 0:
		return failed
	case op == divide:
		return Int(x / y)
	default:
		return Int(x % y)
	}
}

func bits(op operator, x, y int64) Value {
	switch {
	case op == bitOr:
		return Int(x | y)
	case op == bitXor:
		return Int(x ^ y)
	case op == bitAnd:
		return Int(x & y)
	case y < 0 || y > 63 || y == 0 && op == shiftZeros:
		return unknown("a shift whose result depends on the processor")
	case op == shiftLeft:
		return Int(x << y)
	case op == shiftRight:
		return Int(x >> y)
	default:
		return Int(int64(uint64(x) >> y)) //nolint:gosec // the bits are meant
	}
}
