package kustomize

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/quota/patch"
)

// transformers is what one item under that key comes to. Paths are written as from the folder of its plan.
type transformers struct {
	texts    []string // of each transformer
	files    []string // that hold those
	inputs   []string // that they read
	obstacle patch.Obstacle
}

// builtins are the transformers that are part of kustomize, and run nothing else.
var builtins = []string{
	"AnnotationsTransformer", "HashTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PatchJson6902Transformer", "PatchStrategicMergeTransformer", "PatchTransformer", "PrefixSuffixTransformer",
	"PrefixTransformer", "ReplacementTransformer", "ReplicaCountTransformer", "SuffixTransformer", "ValueAddTransformer",
}

// transformersAt takes a text, a file, or a kustomization that does nothing but list more of them.
func transformersAt(files patch.Files, folder, written string, depth int) transformers {
	const deepest = 3
	if strings.Contains(written, "\n") {
		return transformersIn([]byte(written))
	}
	if text, isFile := files.Text(path.Join(folder, written)); isFile {
		found := transformersIn(text)
		found.files = []string{written}
		return found
	}
	for _, name := range FileNames {
		text, exists := files.Text(path.Join(folder, written, name))
		if !exists {
			continue
		}
		var list types.Kustomization
		isRead := patch.CheckAliases(text) == nil && yaml.Unmarshal(text, &list) == nil
		if !isRead || depth == deepest || !reflect.DeepEqual(list, types.Kustomization{TypeMeta: list.TypeMeta, Resources: list.Resources}) {
			return transformers{obstacle: patch.Plugin}
		}
		all := transformers{files: []string{path.Join(written, name)}}
		for _, item := range list.Resources {
			all = all.plus(transformersAt(files, folder, path.Join(written, item), depth+1))
		}
		return all
	}
	return transformers{obstacle: patch.Remote}
}

func (t transformers) plus(more transformers) transformers {
	return transformers{
		texts: slices.Concat(t.texts, more.texts), files: slices.Concat(t.files, more.files), inputs: slices.Concat(t.inputs, more.inputs),
		obstacle: max(t.obstacle, more.obstacle),
	}
}

func transformersIn(text []byte) transformers {
	documents, err := patch.Parse(text)
	if err != nil {
		return transformers{obstacle: patch.Broken}
	}
	var found transformers
	for _, document := range slices.DeleteFunc(slices.Clone(documents.Items()), (*patch.Node).Null) {
		// These are all the fields in which a builtin names a file.
		var config struct {
			Path         string
			Paths        []string
			Replacements []types.ReplacementField
		}
		isBuiltin := document.Get("apiVersion").Text() == "builtin" && slices.Contains(builtins, document.Get("kind").Text())
		if !isBuiltin || yaml.Unmarshal([]byte(document.YAML()), &config) != nil {
			return transformers{obstacle: patch.Plugin}
		}
		found.texts = append(found.texts, document.YAML())
		found.inputs = slices.Concat(found.inputs, config.Paths, pathsOf(config.Replacements))
		if config.Path != "" {
			found.inputs = append(found.inputs, config.Path)
		}
	}
	return found
}
