package wire

import (
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Places leads to every value of one type within a message, such as each quantity of a pod. It is nil if there is none.
type Places struct {
	inner map[protowire.Number]*Places // nil for the value itself
}

// PlacesOf finds where a message type, which must not contain itself, has values of the wanted type.
func PlacesOf(t, wanted reflect.Type) *Places {
	const entryValue = 2
	inner := map[protowire.Number]*Places{}
	add := func(number protowire.Number, t reflect.Type) {
		places := PlacesOf(t, wanted)
		if places != nil {
			inner[number] = places
		}
	}
	switch {
	case t == wanted:
		return &Places{}
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice:
		return PlacesOf(t.Elem(), wanted)
	case t.Kind() == reflect.Map:
		add(entryValue, t.Elem())
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			_, tag, _ := strings.Cut(field.Tag.Get("protobuf"), ",")
			digits, _, _ := strings.Cut(tag, ",")
			number, err := strconv.ParseInt(digits, 10, 32)
			if err == nil {
				add(protowire.Number(number), field.Type)
			}
		}
	}
	if len(inner) == 0 {
		return nil
	}
	return &Places{inner: inner}
}

// Rewrite gives replace the text of each value, which is a message of one string. It returns a new message if any
// was replaced, and else nil.
func (p *Places) Rewrite(message []byte, replace func(text []byte) (string, bool)) []byte {
	if p == nil {
		return nil
	}
	var out []byte
	copied := 0
	for at := 0; at < len(message); {
		number, value, length := next(message[at:])
		if length < 0 {
			break // whoever decodes it reports the damage
		}
		rewritten := p.rewriteField(number, value, replace)
		if rewritten != nil {
			out = append(out, message[copied:at]...)
			out = protowire.AppendTag(out, number, protowire.BytesType)
			out = protowire.AppendBytes(out, rewritten)
			copied = at + length
		}
		at += length
	}
	if out == nil {
		return nil
	}
	return append(out, message[copied:]...)
}

func (p *Places) rewriteField(number protowire.Number, value []byte, replace func([]byte) (string, bool)) []byte {
	if p.inner != nil {
		return p.inner[number].Rewrite(value, replace)
	}
	text, replaced := replace(value)
	if !replaced {
		return nil
	}
	return []byte(text)
}
