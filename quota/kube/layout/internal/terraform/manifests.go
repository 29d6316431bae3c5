package terraform

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/quota/patch"
)

// manifestWriters turn a resource's arguments into the objects that its provider makes. A type's _v1 is the same.
var manifestWriters = map[string]func(cty.Value) *patch.Node{
	"kubernetes_resource_quota": func(r cty.Value) *patch.Node {
		return manifest("ResourceQuota", r, scope{"hard": at(r, "spec", "hard"), "scopes": at(r, "spec", "scopes"), "scopeSelector": at(r, "spec", "scope_selector")})
	},
	"kubernetes_limit_range": func(r cty.Value) *patch.Node {
		return manifest("LimitRange", r, scope{"limits": limitItems(at(r, "spec", "limit"))})
	},
	"kubernetes_manifest": func(r cty.Value) *patch.Node { return nodeOf(cty.TupleVal([]cty.Value{at(r, "manifest")})) },
	"kubectl_manifest": func(r cty.Value) *patch.Node {
		text, _ := textOf(at(r, "yaml_body"))
		documents, _ := patch.Parse([]byte(text))
		return documents
	},
}

// HasLimitTypes reports whether a text names a resource that may hold limits.
func HasLimitTypes(text []byte) bool {
	for name := range manifestWriters {
		if strings.Contains(string(text), name) {
			return true
		}
	}
	return false
}

func manifest(kind string, resource cty.Value, spec scope) *patch.Node {
	namespace := at(resource, "metadata", "namespace")
	if namespace.IsNull() {
		namespace = cty.StringVal("default")
	}
	metadata := cty.ObjectVal(scope{"name": at(resource, "metadata", "name"), "namespace": namespace})
	return nodeOf(cty.TupleVal([]cty.Value{cty.ObjectVal(scope{"kind": cty.StringVal(kind), "metadata": metadata, "spec": cty.ObjectVal(spec)})}))
}

// ArgumentFor gives the provider's name for a key of a LimitRange's item.
func ArgumentFor(key string) string {
	return strings.NewReplacer("defaultRequest", "default_request", "maxLimitRequestRatio", "max_limit_request_ratio").Replace(key)
}

func limitItems(blocks cty.Value) cty.Value {
	if !blocks.IsKnown() || blocks.IsNull() || !blocks.CanIterateElements() {
		return blocks
	}
	var items []cty.Value
	for _, limit := range blocks.Elements() {
		item := scope{}
		for _, key := range []string{"type", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio"} {
			item[key] = at(limit, ArgumentFor(key))
		}
		items = append(items, cty.ObjectVal(item))
	}
	return cty.TupleVal(items)
}

// unknownText stands for a value that only a provider or the state knows.
const unknownText = "${unknown}"

func nodeOf(value cty.Value) *patch.Node {
	node, _ := patch.NodeOf(yamlOf(value)) // it is nil if it is too large
	return node
}

// yamlOf leaves out what is null.
func yamlOf(value cty.Value) *yaml.Node {
	if !value.IsKnown() || value.IsNull() || !value.CanIterateElements() {
		text, isText := textOf(value)
		if !isText {
			text = unknownText
		}
		return scalar(text)
	}
	hasKeys := value.Type().IsObjectType() || value.Type().IsMapType()
	node := &yaml.Node{Kind: yaml.SequenceNode}
	if hasKeys {
		node.Kind = yaml.MappingNode
	}
	for key, item := range value.Elements() {
		if item.IsNull() {
			continue
		}
		if hasKeys {
			node.Content = append(node.Content, scalar(key.AsString()))
		}
		node.Content = append(node.Content, yamlOf(item))
	}
	return node
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
