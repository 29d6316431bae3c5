// Package patch reads YAML with positions and edits it in place. An edit changes the fewest bytes, so that comments,
// anchors and layout stay, and is read back to check that it changed the one value and nothing else.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// LargestFile is the most bytes of one file that is parsed.
	LargestFile = 16 << 20
	// mostNodes bounds a file with its aliases expanded. The largest real one seen has about 20,000.
	mostNodes    = 2_000_000
	bytesPerNode = 64 // a long text counts as several
)

// Node is a YAML value, with aliases and merges resolved. Its methods accept nil, which stands for a missing value.
type Node struct {
	source  *yaml.Node
	entries []entry        // of a mapping
	index   map[string]int // of the entries, if there are many
	items   []*Node        // of a list
	size    int            // nodes below and including this one, aliases expanded
}

type entry struct {
	key     string
	value   *Node
	keyAt   *yaml.Node
	valueAt *yaml.Node // as written, so perhaps an alias
	merged  bool       // it came through <<
}

// Parse reads every document of a UTF-8 file, as the items of one list.
func Parse(text []byte) (*Node, error) {
	if len(text) > LargestFile {
		return nil, fmt.Errorf("it is over %d MiB, which is too much YAML; split it", LargestFile>>20)
	}
	if countValues(text, mostNodes) > mostNodes {
		return nil, fmt.Errorf("it has more than %d values, which is too much YAML; split it", mostNodes)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	stream := &yaml.Node{Kind: yaml.SequenceNode}
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return resolver{}.resolve(stream)
		}
		if err != nil {
			return nil, invalid(text, err)
		}
		stream.Content = append(stream.Content, doc.Content...)
	}
}

var (
	anchorOrAlias = regexp.MustCompile(`(?:^|[\s\[{,:?])([&*])([\w-]+)`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// invalid does not repeat an unknown alias, which may be a secret that starts with a star.
func invalid(text []byte, err error) error {
	m := unknownAnchor.FindStringSubmatch(err.Error())
	if m != nil {
		before, _, _ := bytes.Cut(text, []byte("*"+m[1]))
		line := 1 + bytes.Count(before, []byte("\n"))
		return fmt.Errorf("not valid YAML: line %d: a value starts with *, and no anchor has its name; if it is text, put it in quotes", line)
	}
	return fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
}

// CheckAliases refuses YAML that would grow without bound in a reader that copies what its aliases name. YAML that has
// none may be of any size.
func CheckAliases(text []byte) error {
	anchors := map[string]bool{}
	for line := range bytes.Lines(text) {
		if !bytes.ContainsAny(line, "&*") {
			continue
		}
		for _, m := range anchorOrAlias.FindAllSubmatch(line, -1) {
			if m[1][0] == '&' {
				anchors[string(m[2])] = true
			} else if anchors[string(m[2])] {
				_, err := Parse(text)
				return err
			}
		}
	}
	return nil
}

// resolver maps each node that has an anchor to its resolved form, which is nil while the node is being resolved.
type resolver map[*yaml.Node]*Node

func (r resolver) resolve(source *yaml.Node) (*Node, error) {
	if source.Kind == yaml.AliasNode {
		source = source.Alias
	}
	if n, seen := r[source]; seen {
		if n == nil {
			return nil, fmt.Errorf("line %d: an anchor contains itself", source.Line)
		}
		return n, nil
	}
	if source.Anchor != "" {
		r[source] = nil
	}
	n := &Node{source: source, size: 1 + len(source.Value)/bytesPerNode}
	children := make([]*Node, len(source.Content))
	for i, child := range source.Content {
		resolved, err := r.resolve(child)
		if err != nil {
			return nil, err
		}
		children[i] = resolved
		n.size += children[i].size
		if n.size > mostNodes {
			return nil, fmt.Errorf("line %d: aliases expand to more than %d values; repeat less", source.Line, mostNodes)
		}
	}
	if source.Kind == yaml.MappingNode {
		n.fill(children)
	} else {
		n.items = children
	}
	if source.Anchor != "" {
		r[source] = n
	}
	return n, nil
}

// fill builds a mapping as the common loaders do: the last of a repeated key wins, and own keys beat merged ones.
func (n *Node) fill(children []*Node) {
	var merges []*Node
	index := map[string]int{}
	for i := 0; i+1 < len(children); i += 2 {
		keyAt := n.source.Content[i]
		value := children[i+1]
		if keyAt.ShortTag() == "!!merge" {
			merges = append(merges, value)
			merges = append(merges, value.items...)
			continue
		}
		e := entry{key: children[i].source.Value, value: value, keyAt: keyAt, valueAt: n.source.Content[i+1]}
		if at, repeated := index[e.key]; repeated {
			n.entries[at] = e
		} else {
			index[e.key] = len(n.entries)
			n.entries = append(n.entries, e)
		}
	}
	for _, merge := range merges {
		for _, e := range merge.entries {
			if _, own := index[e.key]; !own {
				e.merged = true
				index[e.key] = len(n.entries)
				n.entries = append(n.entries, e)
			}
		}
	}
	const few = 8
	if len(n.entries) > few {
		n.index = index
	}
}

func (n *Node) entry(key string) (entry, bool) {
	if n == nil {
		return entry{}, false
	}
	if n.index != nil {
		i, found := n.index[key]
		if !found {
			return entry{}, false
		}
		return n.entries[i], true
	}
	i := slices.IndexFunc(n.entries, func(e entry) bool { return e.key == key })
	if i < 0 {
		return entry{}, false
	}
	return n.entries[i], true
}

// RepeatedKey finds a key that some mapping within the value has twice, and the line of the second.
func (n *Node) RepeatedKey() (key string, line int, found bool) { return repeatedKey(n.source) }

func repeatedKey(source *yaml.Node) (key string, line int, found bool) {
	seen := map[string]bool{}
	for i, child := range source.Content {
		if source.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[child.Value] {
				return child.Value, child.Line, true
			}
			seen[child.Value] = true
		}
		key, line, found = repeatedKey(child)
		if found {
			return key, line, true
		}
	}
	return "", 0, false
}

// Scalar makes a value that is in no file.
func Scalar(text string) *Node {
	return &Node{source: &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}, size: 1}
}

// Quoted reports whether a scalar is written in quotation marks.
func (n *Node) Quoted() bool { return n.Scalar() && quoteOf(n.source) != "" }

// Flow reports whether a mapping or a list is written in brackets.
func (n *Node) Flow() bool { return n != nil && isFlow(n) }

// List reports whether the value is a list, even an empty one.
func (n *Node) List() bool { return n != nil && n.source.Kind == yaml.SequenceNode }

// Get follows a path of keys and list positions.
func (n *Node) Get(path ...string) *Node {
	for _, step := range path {
		n = n.child(step)
	}
	return n
}

func (n *Node) child(step string) *Node {
	if len(n.Items()) == 0 {
		e, _ := n.entry(step)
		return e.value
	}
	i, err := strconv.Atoi(step)
	if err != nil || i < 0 || i >= len(n.items) {
		return nil
	}
	return n.items[i]
}

// Keys lists a mapping's keys in the file's order.
func (n *Node) Keys() []string {
	if n == nil {
		return nil
	}
	keys := make([]string, len(n.entries))
	for i, e := range n.entries {
		keys[i] = e.key
	}
	return keys
}

// Items returns the members of a list.
func (n *Node) Items() []*Node {
	if n == nil {
		return nil
	}
	return n.items
}

// Null reports whether the value is missing or null.
func (n *Node) Null() bool { return n == nil || n.source.ShortTag() == "!!null" }

// Scalar reports whether the value is one string, number or boolean.
func (n *Node) Scalar() bool { return !n.Null() && n.source.Kind == yaml.ScalarNode }

// Mapping reports whether the value has keys.
func (n *Node) Mapping() bool { return n != nil && n.source.Kind == yaml.MappingNode }

// Text returns a scalar as written, without its quotes. Anything else gives "".
func (n *Node) Text() string {
	if !n.Scalar() {
		return ""
	}
	return n.source.Value
}

// Texts returns the scalars of a list.
func (n *Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Line is where the value starts, or 0 if it is missing.
func (n *Node) Line() int {
	if n == nil {
		return 0
	}
	return n.source.Line
}

// LineOf is where the last step of a path that exists is written, or 0 if not even the first does.
func (n *Node) LineOf(path ...string) (line int) {
	for _, step := range path {
		e, isKey := n.entry(step)
		n = n.Get(step)
		if isKey {
			line = e.keyAt.Line
		} else if n != nil {
			line = n.Line()
		}
	}
	return line
}
