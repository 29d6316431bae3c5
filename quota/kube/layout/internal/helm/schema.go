package helm

import (
	"bytes"
	"errors"
	"path"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/quotabot/quotabot/quota/patch"
)

// SchemaFile has the rules that Helm holds a chart's values against.
const SchemaFile = "values.schema.json"

// checkValues notes each rule that they break. A schema that refers to anything outside itself is passed over.
func (r *rendering) checkValues(c *Chart, values table) {
	const mostRules = 1_000_000
	file := path.Join(c.Folder, SchemaFile)
	text, _ := r.files.Text(file)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil || (ruleCounter{document, map[string]float64{}}).count(document) > mostRules {
		return
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // which loads nothing
	const address = "urn:values"
	if compiler.AddResource(address, document) != nil {
		return
	}
	schema, err := compiler.Compile(address)
	if err != nil {
		return
	}
	if broken, is := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); is {
		r.addFaults(file, broken)
	}
}

func (r *rendering) addFaults(file string, broken *jsonschema.ValidationError) {
	if len(broken.Causes) == 0 {
		r.faults = append(r.faults, patch.Fault{File: file, Rule: strings.Join(broken.InstanceLocation, ".") + " " + broken.SchemaURL})
	}
	for _, cause := range broken.Causes {
		r.addFaults(file, cause)
	}
}

// ruleCounter measures a schema with its references written out, since a few lines of them can stand for billions.
type ruleCounter struct {
	document any
	known    map[string]float64
}

func (c ruleCounter) count(schema any) float64 {
	sum := 1.0
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			sum += c.count(item)
		}
	case table:
		for _, value := range schema {
			sum += c.count(value)
		}
		if pointer, refers := schema["$ref"].(string); refers {
			sum += c.countAt(pointer)
		}
	}
	return sum
}

func (c ruleCounter) countAt(pointer string) float64 {
	if _, isKnown := c.known[pointer]; !isKnown {
		c.known[pointer] = 1 // which ends a loop
		target := c.document
		for _, key := range strings.Split(pointer, "/")[1:] {
			mapping, _ := target.(table)
			target = mapping[key]
		}
		c.known[pointer] = c.count(target)
	}
	return c.known[pointer]
}
