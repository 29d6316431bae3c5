// Package classad reads and evaluates HTCondor's ClassAds, as version 23 does. An attribute is parsed only when it is
// needed. What this package cannot work out is Unknown, which is neither true nor false.
package classad

import (
	"math"
	"strconv"
	"strings"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds.
const (
	Undefined Kind = iota
	Error
	Boolean
	Integer
	Real
	String
	List
	Record
	// Unknown is ours, for a function that is not written here, or an expression that is too deep or takes too long.
	Unknown
)

// Value is what an expression comes to. The zero Value is undefined.
type Value struct {
	kind   Kind
	whole  int64 // also a boolean's 0 or 1
	real   float64
	text   string // also why it is unknown
	items  []Value
	record *scope
}

var failed = Value{kind: Error}

func unknown(why string) Value { return Value{kind: Unknown, text: why} }

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{kind: Boolean, whole: 1}
	}
	return Value{kind: Boolean}
}

// Int makes an integer.
func Int(n int64) Value { return Value{kind: Integer, whole: n} }

// Float makes a real.
func Float(f float64) Value { return Value{kind: Real, real: f} }

// Text makes a string.
func Text(s string) Value { return Value{kind: String, text: s} }

func listOf(items []Value) Value { return Value{kind: List, items: items} }

// Kind tells its type.
func (v Value) Kind() Kind { return v.kind }

// Number takes a boolean for 0 or 1.
func (v Value) Number() (float64, bool) {
	if v.kind == Real {
		return v.real, true
	}
	return float64(v.whole), v.kind == Integer || v.kind == Boolean
}

func (v Value) isNumber() bool { return v.kind == Integer || v.kind == Real || v.kind == Boolean }

// True reports whether it counts as true in a match, as any number but zero does.
func (v Value) True() bool {
	n, is := v.Number()
	return is && n != 0
}

// Text is a string's content, and empty for any other kind.
func (v Value) Text() string {
	if v.kind != String {
		return ""
	}
	return v.text
}

// Why names what made it Unknown.
func (v Value) Why() string {
	if v.kind != Unknown {
		return ""
	}
	return v.text
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\r", `\r`)

// String writes it as HTCondor does.
func (v Value) String() string {
	switch v.kind {
	case Boolean:
		return strconv.FormatBool(v.whole != 0)
	case Integer:
		return strconv.FormatInt(v.whole, 10)
	case Real:
		return realText(v.real)
	case String:
		return `"` + escapes.Replace(v.text) + `"`
	case List:
		items := make([]string, len(v.items))
		for i, item := range v.items {
			items[i] = item.String()
		}
		return "{ " + strings.Join(items, ",") + " }"
	case Undefined:
		return "undefined"
	case Error:
		return "error"
	case Record:
		return "[ … ]"
	default:
		return "unknown"
	}
}

func realText(f float64) string {
	switch {
	case f == 0:
		return strconv.FormatFloat(f, 'f', 1, 64)
	case math.IsNaN(f):
		return `real("NaN")`
	case math.IsInf(f, 1):
		return `real("INF")`
	case math.IsInf(f, -1):
		return `real("-INF")`
	default:
		return strconv.FormatFloat(f, 'E', 15, 64)
	}
}
