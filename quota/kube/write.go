package kube

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
)

// Write saves all that has been kept of the cluster as a dump, one object on a line. Add reads it back to the same
// answers.
func (c *Cluster) Write(w io.Writer) error {
	return c.write(w, c.Sight,
		func(_ Kind, _ string, object message) message { return object },
		func(_ string, object *unreadObject) *unreadObject { return object })
}

// write passes each object through a function, which may change it, or return nil to leave it out.
func (c *Cluster) write(w io.Writer, sight Sight, read func(Kind, string, message) message, unread func(string, *unreadObject) *unreadObject) error {
	list := &listWriter{out: bufio.NewWriter(w)}
	list.put(`{"apiVersion":"v1","kind":"List","quotabot":`, sight)
	fmt.Fprint(list.out, `,"items":[`)
	for _, f := range feeds {
		for _, s := range c.spaces {
			for object := range s.all(f) {
				kept := read(f.Kind, s.name, object)
				if kept != nil {
					list.putObject(f, kept)
				}
			}
		}
	}
	for _, s := range c.spaces {
		for _, p := range s.objects[unreadKind] {
			kept := unread(s.name, unpackUnread(p))
			if kept != nil {
				list.put(list.separator(), kept)
			}
		}
	}
	fmt.Fprintln(list.out, "\n]}")
	if list.err == nil {
		list.err = list.out.Flush()
	}
	if list.err != nil {
		return fmt.Errorf("write the dump: %w", list.err)
	}
	return nil
}

// all unpacks a namespace's objects of one kind.
func (s *space) all(f feed) iter.Seq[message] {
	return func(yield func(message) bool) {
		for _, p := range s.objects[f.Kind] {
			object := f.blank()
			_ = object.Unmarshal(p.body) // it was packed here
			if !yield(object) {
				return
			}
		}
		if f.Kind != Pod {
			return
		}
		for _, p := range s.pods {
			if !yield(p.unpack()) {
				return
			}
		}
	}
}

// listWriter writes the items of a JSON list, and keeps the first error.
type listWriter struct {
	out     *bufio.Writer
	started bool
	err     error
}

func (l *listWriter) separator() string {
	if l.started {
		return ",\n"
	}
	l.started = true
	return "\n"
}

func (l *listWriter) put(before string, value any) {
	data := l.encode(value)
	if data != nil {
		fmt.Fprintf(l.out, "%s%s", before, data)
	}
}

// putObject adds the kind, which protobuf leaves out.
func (l *listWriter) putObject(f feed, object message) {
	fields := l.encode(object)
	if fields != nil {
		fmt.Fprintf(l.out, `%s{"apiVersion":%q,"kind":%q,%s`, l.separator(), f.APIVersion, f.Kind, fields[1:])
	}
}

func (l *listWriter) encode(value any) []byte {
	data, err := json.Marshal(value)
	if l.err == nil {
		l.err = err
	}
	return data
}
