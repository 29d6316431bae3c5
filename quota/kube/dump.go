package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// DumpCommand writes a dump with everything that Add reads.
const DumpCommand = "kubectl get nodes,ns,pods,quota,limits,events,jobs,cronjobs,deploy,rs,sts,pvc,pv,sc,pc,runtimeclass -A -o json > cluster.json"

var errCutShort = errors.New("the dump is cut short; save it again with " + strconv.Quote(DumpCommand))

// envelope is what every object and list has.
type envelope struct {
	Kind       string            `json:"kind"`
	APIVersion string            `json:"apiVersion"`
	Items      []json.RawMessage `json:"items"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Sight *Sight `json:"quotabot"` // in a dump that Write made
}

// Add reads what "kubectl get -o json" or "-o yaml" wrote: lists or single objects, one or several in a row, in
// UTF-8. Kinds that play no part are passed over, but a kind that is misspelt or missing is an error.
func (c *Cluster) Add(data []byte) error {
	defer c.settle()
	packer := &Packer{}
	data = separated(data)
	decoder, err := decoderFor(data)
	if err != nil {
		return fmt.Errorf("%w, or save the dump again with %q", err, DumpCommand)
	}
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errCutShort
		case errors.Is(err, io.EOF):
			return nil
		case isSyntax:
			line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
			return fmt.Errorf("line %d is not valid JSON (%w); save the dump again with %q", line, err, DumpCommand)
		case err != nil:
			return fmt.Errorf("the dump is damaged or cut short (%w); save it again with %q", err, DumpCommand)
		}
		if err := c.addValue(packer, raw, "", 0); err != nil {
			return err
		}
	}
}

type valueDecoder interface{ Decode(into any) error }

// decoderFor reads what starts like JSON only as JSON, so that a mistake in it is not taken for YAML.
func decoderFor(data []byte) (valueDecoder, error) {
	start := bytes.TrimSpace(data)
	if bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		return json.NewDecoder(bytes.NewReader(data)), nil
	}
	if err := patch.CheckAliases(data); err != nil {
		return nil, err
	}
	const peek = 4096
	return yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), peek), nil
}

// separated puts "---" between YAML lists that were appended to one file. Without it, the last would replace the rest.
func separated(data []byte) []byte {
	if bytes.Count(data, []byte("\napiVersion:")) == 0 {
		return data
	}
	var out []byte
	started := false
	for line := range bytes.Lines(data) {
		opens := bytes.HasPrefix(line, []byte("apiVersion:"))
		if opens && started {
			out = append(out, "---\n"...)
		}
		out = append(out, line...)
		if opens {
			started = true
		} else if bytes.HasPrefix(line, []byte("---")) {
			started = false
		}
	}
	return out
}

// addValue takes a list or an object. The items of a list such as PodList need not say their kind.
func (c *Cluster) addValue(packer *Packer, raw json.RawMessage, kind string, depth int) error {
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	}
	e, err := readEnvelope(raw, depth)
	if err != nil {
		return err
	}
	kind = cmp.Or(e.Kind, kind)
	if kind == "" && e.Items == nil && (depth > 0 || e.Metadata.Name != "") {
		return fmt.Errorf("the object %q in it has no kind; give it one, or save the dump again with %q", e.Metadata.Name, DumpCommand)
	}
	if e.Items != nil && len(kind) >= len("List") && !strings.HasSuffix(kind, "List") {
		return fmt.Errorf("its list has the kind %q; write List, or save the dump again with %q", kind, DumpCommand)
	}
	if kind == "" || e.Items != nil && !strings.HasSuffix(kind, "List") {
		// kubectl writes a list's kind after its items, so YAML that is cut short can be valid but for this.
		return errCutShort
	}
	itemKind, isList := strings.CutSuffix(kind, "List")
	if isList {
		if e.Sight != nil {
			c.Sight = *e.Sight
		}
		for _, item := range e.Items {
			if err := c.addValue(packer, item, itemKind, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	if err := checkKind(Kind(kind), e.APIVersion, e.Metadata.Name); err != nil {
		return err
	}
	// Other projects reuse names such as Job and Node.
	f, read := feedOf(Kind(kind))
	group := groupOf(e.APIVersion)
	isOtherProjects := isProjectGroup(group)
	if f.Custom {
		isOtherProjects = group != groupOf(f.APIVersion)
	}
	if !read || isOtherProjects {
		c.Put(packUnread(raw))
		return nil
	}
	if err := c.addObject(packer, Kind(kind), e.APIVersion, raw); err != nil {
		return fmt.Errorf("a %s in it cannot be read (%w); save the dump again with %q", kind, err, DumpCommand)
	}
	return nil
}

// readEnvelope takes a bare array for a list.
func readEnvelope(raw json.RawMessage, depth int) (envelope, error) {
	const deepest = 4
	var e envelope
	if raw[0] == '[' && depth <= deepest {
		e.Kind = "List"
		_ = json.Unmarshal(raw, &e.Items) // it has been decoded once already
		return e, nil
	}
	err := json.Unmarshal(raw, &e)
	if err != nil || depth > deepest {
		return e, fmt.Errorf("it holds something that is no Kubernetes object; save a dump with %q", DumpCommand)
	}
	return e, nil
}

func (c *Cluster) addObject(packer *Packer, kind Kind, apiVersion string, raw []byte) error {
	if strings.HasPrefix(apiVersion, "events.k8s.io/") {
		raw = []byte(strings.NewReplacer(`"regarding":`, `"involvedObject":`, `"note":`, `"message":`).Replace(string(raw)))
	}
	object, newest, err := packer.JSON(kind, raw)
	if err != nil {
		return err
	}
	c.Put(object)
	if newest.After(c.AsOf) && !c.Live {
		c.AsOf = newest
	}
	return nil
}

// HasNodes reports whether any node has been read.
func (c *Cluster) HasNodes() bool { return len(c.nodes) > 0 }

// Empty reports whether no node, job or limit has been read.
func (c *Cluster) Empty() bool { return len(c.nodes) == 0 && len(c.Namespaces()) == 0 }
