// Package wire picks fields out of Kubernetes' protobuf without decoding it. That is many times faster than decoding,
// and what is left out never becomes a value in memory.
package wire

import (
	"errors"
	"iter"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// errDamaged is returned for bytes that are not protobuf.
var errDamaged = errors.New("it is not valid protobuf")

// next cuts off the first field. Its value is nil unless it is a string or a message.
func next(message []byte) (number protowire.Number, value []byte, length int) {
	number, kind, tag := protowire.ConsumeTag(message)
	if tag < 0 {
		return 0, nil, tag
	}
	if kind == protowire.BytesType {
		value, length = protowire.ConsumeBytes(message[tag:])
	} else {
		length = protowire.ConsumeFieldValue(number, kind, message[tag:])
	}
	if length < 0 {
		return 0, nil, length
	}
	return number, value, tag + length
}

// each yields every value of a field, up to any damage.
func each(message []byte, field protowire.Number) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(message) > 0 {
			number, value, length := next(message)
			if length < 0 || number == field && !yield(value) {
				return
			}
			message = message[length:]
		}
	}
}

// Path leads to a string or a message within a message.
type Path []protowire.Number

// entryKey is the first half of an entry of a map.
var entryKey = Path{1}

// PathOf looks up Go field names, as in "Spec.NodeName". They are constants of the caller's, so a wrong one panics.
func PathOf[T any](names string) Path {
	var path Path
	t := reflect.TypeFor[T]()
	for name := range strings.SplitSeq(names, ".") {
		var number protowire.Number
		number, t = fieldOf(t, name)
		path = append(path, number)
	}
	return path
}

func fieldOf(t reflect.Type, name string) (protowire.Number, reflect.Type) {
	field, found := t.FieldByName(name)
	_, tag, _ := strings.Cut(field.Tag.Get("protobuf"), ",")
	digits, _, _ := strings.Cut(tag, ",")
	number, err := strconv.ParseInt(digits, 10, 32)
	if !found || len(field.Index) > 1 || err != nil {
		panic(t.String() + " has no protobuf field " + name)
	}
	for t = field.Type; t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice; {
		t = t.Elem()
	}
	return protowire.Number(number), t
}

// In returns the first value at the path, or nil.
func (p Path) In(message []byte) []byte {
	for _, field := range p {
		outer := message
		message = nil
		for message = range each(outer, field) {
			break
		}
	}
	return message
}
