package wire

import (
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Filter keeps some fields of a message, and drops all the others. A nil Filter keeps everything.
type Filter struct {
	rules  []rule   // by the number of their field, which is quicker than a map
	keys   []string // of a map, the entries that are kept
	needed Path     // a message in which this is empty is dropped
}

// rule is what becomes of one field. The zero value drops it.
type rule struct {
	isKept bool
	inner  *Filter
}

// Keep builds a filter from Go field names, apart by spaces:
//
//	Spec.NodeName          all of that field
//	Spec.Volumes.Source.   that the field is there, and nothing in it
//	Spec.Volumes.Source!   only the volumes of whose Source something is kept
//	Annotations=some/key   one entry of a map
func Keep[T any](paths string) *Filter {
	root := &Filter{}
	for path := range strings.FieldsSeq(paths) {
		path, key, _ := strings.Cut(path, "=")
		f := root
		t := reflect.TypeFor[T]()
		names := strings.Split(path, ".")
		for i, name := range names {
			if name == "" {
				break
			}
			name, needed := strings.CutSuffix(name, "!")
			var number protowire.Number
			number, t = fieldOf(t, name)
			for len(f.rules) <= int(number) {
				f.rules = append(f.rules, rule{})
			}
			r := &f.rules[number]
			last := i == len(names)-1
			switch {
			case needed:
				f.needed = Path{number}
			case last && key == "":
				*r = rule{isKept: true}
			case r.inner == nil:
				*r = rule{isKept: true, inner: &Filter{}}
			}
			f = r.inner
		}
		if key != "" {
			f.keys = append(f.keys, key)
		}
	}
	return root
}

// Under puts a prefix before each of some paths.
func Under(prefix, paths string) string {
	return " " + prefix + "." + strings.Join(strings.Fields(paths), " "+prefix+".") + " "
}

// Append adds what the filter keeps of a message to out.
func (f *Filter) Append(out, message []byte) ([]byte, error) {
	for len(message) > 0 {
		number, value, length := next(message)
		if length < 0 {
			return nil, errDamaged
		}
		var r rule
		if int(number) < len(f.rules) {
			r = f.rules[number]
		}
		inner := r.inner
		switch {
		case !r.isKept: // it is dropped
		case inner == nil, inner.keys != nil && slices.Contains(inner.keys, string(entryKey.In(value))):
			out = append(out, message[:length]...)
		case inner.keys == nil:
			start := len(out)
			var err error
			out, err = inner.Append(out, value)
			if err != nil {
				return nil, err
			}
			if inner.needed != nil && len(inner.needed.In(out[start:])) == 0 {
				out = out[:start]
				break
			}
			var room [16]byte
			header := protowire.AppendTag(room[:0], number, protowire.BytesType)
			header = protowire.AppendVarint(header, uint64(len(out[start:])))
			out = slices.Insert(out, start, header...)
		}
		message = message[length:]
	}
	return out, nil
}
