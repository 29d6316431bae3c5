package classad

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// function takes arguments that have been worked out, and of which none is unknown.
type function struct {
	least, most int // arguments
	apply       func(*Evaluator, []Value) Value
}

const unbounded = math.MaxInt

func pure(least, most int, apply func([]Value) Value) function {
	return function{least, most, func(_ *Evaluator, args []Value) Value { return apply(args) }}
}

func ofOne(apply func(Value) Value) function {
	return pure(1, 1, func(args []Value) Value { return apply(args[0]) })
}

func isOf(kind Kind) function { return ofOne(func(v Value) Value { return Bool(v.kind == kind) }) }

var functions = map[string]function{
	"isundefined": isOf(Undefined), "iserror": isOf(Error), "isboolean": isOf(Boolean), "isinteger": isOf(Integer),
	"isreal": isOf(Real), "isstring": isOf(String), "islist": isOf(List), "isclassad": isOf(Record),
	"debug": ofOne(func(v Value) Value { return v }),
	"time":  {0, 0, func(ev *Evaluator, _ []Value) Value { return Int(ev.Now.Unix()) }},

	"int": ofOne(toInteger), "real": ofOne(toReal), "string": ofOne(toString), "bool": ofOne(toBoolean),
	"floor": rounding(math.Floor), "ceiling": rounding(math.Ceil), "ceil": rounding(math.Ceil), "round": rounding(math.RoundToEven),
	"pow": pure(2, 2, power), "quantize": pure(2, 2, quantize),
	"min": extreme(less), "max": extreme(greater), "sum": ofOne(sum), "avg": ofOne(average),

	"size": ofOne(size), "member": membership(equal), "identicalmember": membership(identical),
	"strcat": pure(0, unbounded, concatenate), "substr": pure(2, 3, substring),
	"toupper": ofText(upper), "tolower": ofText(folded), "strcmp": ordering(func(s string) string { return s }), "stricmp": ordering(folded),
	"split": pure(1, 2, split), "splitusername": cutAtSign(false), "splitslotname": cutAtSign(true),
	"stringlistmember": listMember(func(s string) string { return s }), "stringlistimember": listMember(folded),
	"stringlistsize": pure(1, 2, listSize), "stringlistsintersect": pure(2, 3, intersect),
	"regexp": {2, 3, matches}, "stringlist_regexpmember": {2, 4, listMatches},
	"versioncmp": versions(literal), "versiongt": versions(greater), "versionge": versions(atLeast),
	"versionlt": versions(less), "versionle": versions(atMost), "versioneq": versions(equal),
}

func (ev *Evaluator) call(e *Expr, s scope) Value {
	f, known := functions[e.name.text]
	switch {
	case e.name.text == "ifthenelse" && len(e.args) == 3:
		return ev.choose(e.args, s)
	case e.name.text == "countmatches" && len(e.args) == 2:
		return ev.countMatches(e.args, s)
	case !known && e.name.text != "ifthenelse":
		return unknown("the function " + e.source[:strings.IndexByte(e.source, '(')])
	case len(e.args) < f.least || len(e.args) > f.most || !known:
		return failed
	}
	args := ev.all(e.args, s)
	for _, arg := range args {
		if arg.kind == Unknown {
			return arg
		}
		worst, _ := exceptional(arg.items...)
		if worst.kind == Unknown {
			return worst
		}
	}
	if ev.steps > ev.allowed {
		return tooMuch
	}
	return f.apply(ev, args)
}

// countMatches is how a job picks among a machine's GPUs: it counts the records in which an expression holds.
func (ev *Evaluator) countMatches(args []*Expr, s scope) Value {
	condition := args[0]
	records := ev.eval(args[1], s)
	r, isAttribute := condition.Reference()
	if isAttribute {
		if r.Side != Target && s.ad.Has(r.Name) {
			condition = ev.Expr(r.Name, s.ad)
		} else if r.Side != My && s.target.Has(r.Name) {
			condition = ev.Expr(r.Name, s.target)
			s = scope{ad: s.target, target: s.ad}
		}
	}
	switch records.kind {
	case Undefined:
		return Int(0)
	case Unknown:
		return records
	case List:
	default:
		return failed
	}
	var count int64
	for _, item := range records.items {
		if item.kind != Record {
			return unknown("the function countMatches, on what is no record")
		}
		v := ev.eval(condition, scope{ad: item.record.ad, outer: &s})
		if v.kind == Unknown {
			return v
		}
		if v.True() {
			count++
		}
	}
	return Int(count)
}

var leadingNumber = regexp.MustCompile(`^\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`)

func toReal(v Value) Value {
	n, is := v.Number()
	if is {
		return Float(n)
	}
	if v.kind == Undefined {
		return v
	}
	digits := strings.TrimSpace(leadingNumber.FindString(v.text))
	f, err := strconv.ParseFloat(digits, 64)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return Float(f)
	}
	f, err = strconv.ParseFloat(v.text, 64) // INF and NaN
	if err != nil {
		return failed
	}
	return Float(f)
}

func wholeOf(f float64) Value {
	if math.IsNaN(f) || math.Abs(f) >= 1<<63 {
		return unknown("a number that is too large for an integer")
	}
	return Int(int64(f))
}

func toInteger(v Value) Value {
	if v.kind == Integer {
		return v
	}
	v = toReal(v)
	if v.kind == Real {
		return wholeOf(v.real)
	}
	return v
}

func toBoolean(v Value) Value {
	if v.kind != String {
		return truth(v)
	}
	word, _ := keyword(v.text)
	if word.kind == Boolean {
		return word
	}
	return Value{}
}

func rounding(round func(float64) float64) function {
	return ofOne(func(v Value) Value {
		if v.kind == Integer {
			return v
		}
		v = toReal(v)
		if v.kind != Real {
			return failed
		}
		return wholeOf(round(v.real))
	})
}

func power(args []Value) Value {
	base := toReal(args[0])
	exponent := toReal(args[1])
	if base.kind != Real || exponent.kind != Real {
		return failed
	}
	result := math.Pow(base.real, exponent.real)
	if args[0].kind == Integer && args[1].kind == Integer && exponent.real >= 0 {
		if math.Abs(result) >= 1<<53 {
			return unknown("a power that is too large to be exact")
		}
		return Int(int64(result + 0.5)) // which is one too high for a negative result, there as here
	}
	return Float(result)
}

// quantize takes the first step of a list that is large enough, and else a multiple of the last.
func quantize(args []Value) Value {
	amount := toReal(args[0])
	step := args[1]
	if amount.kind != Real {
		return failed
	}
	if step.kind == List && len(step.items) == 0 {
		return args[0]
	}
	for _, step = range step.items {
		size := toReal(step)
		if size.kind != Real {
			return failed
		}
		if size.real >= amount.real {
			return step
		}
	}
	size := toReal(step)
	switch {
	case size.kind != Real:
		return failed
	case math.Abs(size.real) <= 1e-8:
		return args[0]
	case args[0].kind == Integer && step.kind == Integer:
		return Int((args[0].whole + step.whole - 1) / step.whole * step.whole)
	default:
		return Float(math.Ceil(amount.real/size.real) * size.real)
	}
}

// numbersIn passes over a list's undefined items. If there is no list of numbers, it gives what comes of that.
func numbersIn(v Value) (numbers []Value, otherwise Value, ok bool) {
	numbers = slices.DeleteFunc(slices.Clone(v.items), func(item Value) bool { return item.kind == Undefined })
	if v.kind == Undefined {
		return nil, v, false
	}
	allNumbers := !slices.ContainsFunc(numbers, func(item Value) bool { return !item.isNumber() })
	return numbers, failed, v.kind == List && allNumbers
}

func extreme(better operator) function {
	return ofOne(func(v Value) (best Value) {
		numbers, otherwise, ok := numbersIn(v)
		if !ok {
			return otherwise
		}
		for i, n := range numbers {
			if i == 0 || compare(better, n, best).True() {
				best = n
			}
		}
		if slices.ContainsFunc(numbers, func(n Value) bool { return n.kind == Real }) {
			return toReal(best)
		}
		if len(numbers) == 1 {
			return best
		}
		return toInteger(best)
	})
}

func sum(v Value) Value {
	numbers, otherwise, ok := numbersIn(v)
	if !ok {
		return otherwise
	}
	if len(numbers) == 1 {
		return numbers[0]
	}
	total := Int(0)
	for _, n := range numbers {
		total = binary(plus, total, n)
	}
	return total
}

func average(v Value) Value {
	numbers, _, ok := numbersIn(v)
	if ok && len(numbers) > 0 {
		return binary(divide, toReal(sum(v)), Int(int64(len(numbers))))
	}
	return sum(v)
}

func size(v Value) Value {
	switch v.kind {
	case String, List:
		return Int(int64(len(v.text) + len(v.items)))
	case Record:
		return Int(int64(len(v.record.ad.Names())))
	case Undefined:
		return v
	default:
		return failed
	}
}

func membership(same operator) function {
	return pure(2, 2, func(args []Value) Value {
		item := args[0]
		of := args[1]
		switch {
		case of.kind == Undefined, item.kind == Undefined && same == equal:
			return Value{}
		case of.kind != List || item.kind == List || item.kind == Record || item.kind == Error && same == equal:
			return failed
		}
		return Bool(slices.ContainsFunc(of.items, func(other Value) bool { return binary(same, item, other).True() }))
	})
}
