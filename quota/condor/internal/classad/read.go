package classad

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/input"
)

// Read finds the ads that a client printed with -json or -long. It only notes where each attribute is. A client
// prints nothing for no ads, and with -global one list for each queue.
func Read(text string) ([]*Ad, error) {
	if len(text) > math.MaxInt32 {
		return nil, errors.New("it is over 2 GiB")
	}
	r := newReader(text, 0)
	c := r.next()
	if c == '[' || c == '{' {
		return r.json()
	}
	type part struct {
		ads []*Ad
		err error
	}
	parts := input.InParts(text, "\n\n", func(start, end int) part {
		ads, err := newReader(text[:end], max(start, min(r.at, end))).long()
		return part{ads, err}
	})
	var ads []*Ad
	for _, p := range parts {
		if p.err != nil {
			return nil, p.err
		}
		ads = append(ads, p.ads...)
	}
	return ads, nil
}

func newReader(text string, at int) *reader {
	return &reader{text: text, at: at, layouts: map[string]*layout{}}
}

type reader struct {
	text    string
	at      int
	ads     []*Ad
	layouts map[string]*layout // by their names, as those are in the field below

	// These are of the ad that is being read.
	start  int
	names  []byte // each with nameEnd after it
	values []span
}

// nameEnd is in no name: it ends one in the long form, and JSON may not have it within a string.
const nameEnd = "\n"

// next passes white space, and is 0 at the end.
func (r *reader) next() byte {
	for ; r.at < len(r.text); r.at++ {
		c := r.text[r.at]
		if c > ' ' {
			return c
		}
	}
	return 0
}

func (r *reader) note(name string, value, end int) {
	r.names = append(r.names, name...)
	r.names = append(r.names, nameEnd...)
	r.values = append(r.values, span{uint32(value - r.start), uint32(end - r.start)}) //nolint:gosec // Read has bounded the text
}

func (r *reader) finish(isJSON bool) {
	if len(r.values) == 0 {
		return
	}
	l := r.layouts[string(r.names)]
	if l == nil {
		names := string(r.names)
		l = newLayout(strings.Split(strings.TrimSuffix(names, nameEnd), nameEnd))
		r.layouts[names] = l
	}
	r.ads = append(r.ads, &Ad{text: r.text[r.start:r.at], json: isJSON, layout: l, values: slices.Clone(r.values)})
	r.names = r.names[:0]
	r.values = r.values[:0]
}

func (r *reader) damaged() error {
	if r.next() == 0 {
		return errors.New("it is cut short")
	}
	return fmt.Errorf("line %d is no part of a ClassAd", 1+strings.Count(r.text[:r.at], "\n"))
}

// trimEnd is several times as fast as strings.TrimRight, which shows in a million lines.
func trimEnd(text string) string {
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// cutAtEquals is strings.Cut for one byte, which that function takes twice as long over.
func cutAtEquals(line string) (name, value string, found bool) {
	i := strings.IndexByte(line, '=')
	if i < 0 {
		return line, "", false
	}
	return line[:i], line[i+1:], true
}

func leadingSpace(text string) (n int) {
	for n < len(text) && text[n] <= ' ' {
		n++
	}
	return n
}

func (r *reader) long() ([]*Ad, error) {
	r.start = r.at
	for line := range strings.Lines(r.text[r.at:]) {
		whole := trimEnd(line)
		name, value, isPair := cutAtEquals(whole)
		switch {
		case whole == "" || strings.HasPrefix(whole, "-- "):
			r.finish(false)
			r.start = r.at + len(line)
		case !isPair || name == "" || !isLetter(name[0]):
			return nil, r.damaged()
		default:
			r.note(trimEnd(name), r.at+len(whole)-len(value)+leadingSpace(value), r.at+len(whole))
		}
		r.at += len(line)
	}
	r.finish(false)
	return r.ads, nil
}

func (r *reader) json() ([]*Ad, error) {
	inList := false
	for {
		c := r.next()
		switch {
		case c == 0 && !inList:
			return r.ads, nil
		case c == '[' && !inList, c == ']' && inList:
			inList = !inList
			r.at++
		case c == ',' && inList:
			r.at++
		case c == '{':
			if !r.object() {
				return nil, r.damaged()
			}
		default:
			return nil, r.damaged()
		}
	}
}

func (r *reader) object() bool {
	r.start = r.at
	r.at++
	for r.next() == '"' {
		name := r.at + 1
		if !r.skipString() {
			return false
		}
		afterName := r.at - 1
		if r.next() != ':' || strings.Contains(r.text[name:afterName], nameEnd) {
			return false
		}
		r.at++
		r.next()
		value := r.at
		if !r.skipValue() {
			return false
		}
		r.note(r.text[name:afterName], value, r.at)
		if r.next() == ',' {
			r.at++
		}
	}
	if r.next() != '}' {
		return false
	}
	r.at++
	r.finish(true)
	return true
}

func (r *reader) skipString() bool {
	r.at++
	for {
		length := strings.IndexByte(r.text[r.at:], '"')
		if length < 0 {
			r.at = len(r.text)
			return false
		}
		r.at += length + 1
		backslashes := 0
		for r.text[r.at-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return true
		}
	}
}

func (r *reader) skipValue() bool {
	depth := 0
	start := r.at
	for r.at < len(r.text) {
		c := r.text[r.at]
		switch {
		case c == '"':
			if !r.skipString() {
				return false
			}
			continue
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == '}' || c <= ' '):
			return r.at > start
		}
		r.at++
	}
	return false
}

func fromJSON(raw json.RawMessage, depth int) (*Expr, error) {
	var items []json.RawMessage
	var attributes map[string]json.RawMessage
	var text string
	switch {
	case depth > deepest:
		return nil, errors.New("it is nested too deeply")
	case string(raw) == "null":
		return constantOf(Value{}), nil
	case json.Unmarshal(raw, &text) == nil:
		inner, opens := strings.CutPrefix(text, exprOpens)
		if opens && strings.HasSuffix(inner, exprCloses) {
			return Parse(strings.TrimSuffix(inner, exprCloses))
		}
		return constantOf(Text(text)), nil
	case json.Unmarshal(raw, &items) == nil:
		e := &Expr{op: list, source: string(raw)}
		for _, item := range items {
			parsed, err := fromJSON(item, depth+1)
			if err != nil {
				return nil, err
			}
			e.args = append(e.args, parsed)
		}
		return e, nil
	case json.Unmarshal(raw, &attributes) == nil:
		e := &Expr{op: record, ad: &Ad{}, source: string(raw)}
		for attribute, value := range attributes {
			parsed, err := fromJSON(value, depth+1)
			if err != nil {
				return nil, err
			}
			e.ad.set = append(e.ad.set, binding{nameOf(attribute), parsed})
		}
		return e, nil
	default:
		return Parse(string(raw))
	}
}
