package kustomize

import (
	"slices"
	"strconv"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

// LimitKinds are the kinds of object that hold limits.
var LimitKinds = []string{"ResourceQuota", "LimitRange", "ClusterQueue", "Cohort"}

// addPatches writes each patch inline, under the keys for which kustomize prints no warning.
func (s *Slice) addPatches(step *Step, spec *types.Kustomization) {
	for i, p := range step.Patches {
		switch {
		case p.Documents == nil:
			s.refuse(s.whyMissing(p.File, p.written.Path), step.File)
		case p.Target == nil:
			spec.Patches = append(spec.Patches, s.merges(step, p)...)
		case s.isForOthers(step, p.Target.Namespace):
		case p.Key == operationsKey: // these come after the namespace and the prefix have been set
			spec.Transformers = append(spec.Transformers, asTransformer(p, i))
		default:
			spec.Patches = append(spec.Patches, types.Patch{Patch: p.text, Target: p.Target, Options: p.written.Options})
		}
	}
}

// isForOthers reports whether a patch is for a namespace that has been cut from a step.
func (s *Slice) isForOthers(step *Step, namespace string) bool {
	return !step.isWhole && s.focus.Name != "" && literal(namespace) != "" && namespace != s.focus.Name
}

// merges gives one patch for each document. Without a target, such a patch fails unless its object is there. So where
// objects are missing, it gets a target, unless it is for a limit that cannot be among them.
func (s *Slice) merges(step *Step, p Patch) []types.Patch {
	var patches []types.Patch
	for _, document := range p.Documents.Items() {
		kind := document.Get("kind").Text()
		namespace, name := document.Get("metadata", "namespace").Text(), document.Get("metadata", "name").Text()
		if document.Null() || s.isForOthers(step, namespace) {
			continue
		}
		merge := types.Patch{Patch: document.YAML(), Options: p.written.Options}
		isSubjects := step.isWhole || s.focus.Name != "" && (namespace == s.focus.Name || name == s.focus.Name)
		mustMatch := isSubjects && slices.Contains(LimitKinds, kind) && len(s.Gaps) == 0
		if step.isPartial && !mustMatch {
			merge.Target = &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: kind}, Namespace: namespace, Name: name}}
		}
		patches = append(patches, merge)
	}
	return patches
}

func asTransformer(p Patch, number int) string {
	text, _ := yaml.Marshal(struct { // it has only text in it
		types.TypeMeta
		Metadata types.ObjectMeta `json:"metadata"`
		Target   *types.Selector  `json:"target"`
		Patch    string           `json:"patch"`
	}{types.TypeMeta{APIVersion: "builtin", Kind: "PatchTransformer"}, types.ObjectMeta{Name: "operations-" + strconv.Itoa(number)}, p.Target, p.text})
	return string(text)
}
