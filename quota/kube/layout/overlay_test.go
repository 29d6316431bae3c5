package layout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

const (
	top, base, overlayA, overlayB = "kustomization.yaml", "x/base/kustomization.yaml", "a/kustomization.yaml", "b/kustomization.yaml"
	baseQuota                     = "x/base/q.yaml"
	onBase                        = "resources: [../x/base]\n"
	inBase                        = baseQuota + ": limits.memory: 16Gi"
	// operation is the Summary of a new JSON patch.
	operation = "patch: |- | - op: replace | path: /spec/hard/limits.memory | value: 16Gi"
	merge     = "apiVersion: v1 | kind: ResourceQuota | metadata: | name: compute | spec: | hard: | limits.memory: 16Gi"
	newPatch  = "patches: | - target: | kind: ResourceQuota | name: compute | " + operation
)

func setting(target, memory string) string {
	return "patches:\n- target: {" + target + "}\n  patch: '- {op: replace, path: /spec/hard/limits.memory, value: " + memory + "}'\n"
}

func TestABaseIsPatchedOnlyIfItComesOutForItsScopeAlone(t *testing.T) {
	const (
		both        = "resources: [x/base, b.yaml]\n"
		transformer = "apiVersion: builtin\nkind: NamespaceTransformer\nmetadata: {name: n, namespace: team-b}\nfieldSpecs: [{path: metadata/namespace, create: true}]"
		component   = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
		inTop       = "kustomization.yaml: patch: '- {op: replace, path: /spec/hard/limits.memory, value: 16Gi}'"
	)
	copyFrom := func(from, to string) string {
		return both + "replacements: [{source: {namespace: " + from + ", fieldPath: 'spec.hard.[limits.memory]'}, targets: [{select: {namespace: " + to + "}, fieldPaths: ['spec.hard.[limits.memory]']}]}]\n"
	}
	play(t, files{baseQuota: ours, base: "resources: [q.yaml]\n"}, baseQuota, moreMemory, map[string]scenario{
		"by itself":                  {nil, inBase},
		"two clusters":               {files{overlayA: onBase, overlayB: onBase}, "ambiguous"},
		"the cluster with the value": {files{overlayA: onBase, overlayB: onBase + setting("name: compute", "2Gi")}, inBase},
		"moved by a transformer":     {files{overlayB: onBase + "transformers: [ns.yaml]", "b/ns.yaml": transformer}, "absent"},
		"moved only if unset":        {files{overlayB: onBase + "transformers: [ns.yaml]", "b/ns.yaml": transformer + "\nunsetOnly: true"}, inBase},
		"moved by a component":       {files{overlayA: onBase, overlayB: onBase + "components: [../c]", "c/kustomization.yaml": component + "namespace: team-b"}, "a/kustomization.yaml: patches: | - target: | kind: ResourceQuota | name: compute | namespace: team-a | " + operation},
		"a replacement's source":     {files{top: copyFrom("team-a", "team-b"), "b.yaml": theirs}, "shared-file"},
		"a replacement's target":     {files{top: copyFrom("team-b", "team-a"), "b.yaml": theirs}, "ineffective"},
		"another's label":            {files{top: both + setting("labelSelector: tier=big", "8Gi"), "b.yaml": theirs}, inBase},
		"its own label":              {files{baseQuota: quotaWith(", labels: {tier: own}", "8Gi"), top: both + setting("labelSelector: tier=own", "8Gi"), "b.yaml": theirs}, inTop},
		"a patch for two":            {files{top: both + setting("kind: ResourceQuota", "8Gi"), "b.yaml": theirs}, "kustomization.yaml: - target: | kind: ResourceQuota | name: compute | namespace: team-a | " + operation},
		"a link back to the top":     {files{"docs/top": "->.."}, inBase},
		"left out":                   {files{base: "resources: [new.yaml]", "x/base/new.yaml": ours}, "overridden"},
		"a remote base beside it":    {files{base: "resources: [q.yaml, 'https://example.invalid/x?ref=1']"}, inBase},
		"a generator":                {files{base: "resources: [q.yaml]\ngenerators: [ksops.yaml]\nhelmCharts: [{name: x}]"}, inBase},
		"a remote component":         {files{base: "resources: [q.yaml]\ncomponents: ['github.com/example/x//y']"}, "remote"},
		"a remote patch":             {files{base: "resources: [q.yaml]\npatches: [{path: 'http://127.0.0.1:1/p'}]"}, "remote"},
		"a transformer's remote":     {files{base: "resources: [q.yaml]\ntransformers: [t.yaml]", "x/base/t.yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\nPath: http://127.0.0.1:1/p"}, "remote"},
		"a patch from outside":       {files{base: "resources: [q.yaml]\npatches: [{path: p.yaml}]", "x/base/p.yaml": "->/etc/hostname"}, "remote"},
		"a plugin":                   {files{base: "resources: [q.yaml]\ntransformers: [t.yaml]", "x/base/t.yaml": "apiVersion: example.org/v1\nkind: Run"}, "plugin"},
		"a missing file":             {files{base: "resources: [q.yaml, gone.yaml]"}, "broken"},
		"a loop":                     {files{overlayA: onBase, base: "resources: [q.yaml, ../again]", "x/again/kustomization.yaml": "resources: [../base]"}, "broken"},
		"a patch that doubles":       {files{base: "resources: [q.yaml]\npatches: [{target: {name: compute}, patch: '[" + strings.Repeat("{op: copy, from: /spec, path: /spec/x},", 30) + "]'}]"}, "too-large"},
	})
}

func TestAnOverlayIsEditedAsItsNeighboursAre(t *testing.T) {
	const a, b = "namespace: team-a\n" + onBase, "namespace: team-b\n" + onBase
	pods := strings.Replace(plain, `limits.memory: 8Gi`, `pods: "3"`, 1)
	inline := "patches:\n  - patch: |-\n      " + strings.ReplaceAll(strings.TrimSpace(plain), "\n", "\n      ") + "\n"
	const replacement = "replacements: [{source: {kind: ConfigMap, fieldPath: data.memory}, targets: [{select: {kind: ResourceQuota}, fieldPaths: ['spec.hard.[limits.memory]']}]}]\n"
	play(t, files{baseQuota: plain, base: "resources: [q.yaml]\n", overlayA: a, overlayB: b}, ".", moreMemory, map[string]scenario{
		"a first patch":          {nil, overlayA + ": " + newPatch},
		"the only user":          {files{overlayB: "resources: []"}, overlayA + ": " + newPatch},
		"like an inline merge":   {files{overlayB: b + inline}, overlayA + ": patches: | - patch: |- | " + merge},
		"like a file":            {files{overlayB: b + "patches: [{path: team-b.yaml}]", "b/team-b.yaml": plain}, overlayA + ": patches: | - path: team-a.yaml; a/team-a.yaml: " + merge},
		"its inline merge":       {files{overlayA: a + inline}, overlayA + ": limits.memory: 16Gi"},
		"with Windows' ends":     {files{overlayA: strings.ReplaceAll(a+inline, "\n", "\r\n")}, overlayA + ": limits.memory: 16Gi"},
		"its file, extended":     {files{overlayA: a + "patchesStrategicMerge: [p.yaml]", "a/p.yaml": pods}, "a/p.yaml: limits.memory: 16Gi"},
		"its JSON, extended":     {files{overlayA: a + "patchesJson6902: [{target: {kind: ResourceQuota, name: compute}, path: p.json}]", "a/p.json": "[\n  {\"op\": \"add\", \"path\": \"/spec/hard/pods\", \"value\": \"3\"}\n]\n"}, `a/p.json: {"op": "add", "path": "/spec/hard/pods", "value": "3"}, | {"op": "replace", "path": "/spec/hard/limits.memory", "value": "16Gi"}`},
		"all of hard at once":    {files{overlayA: a + "patches:\n- target: {name: compute}\n  patch: |\n    - op: replace\n      path: /spec/hard\n      value:\n        limits.memory: 8Gi\n"}, overlayA + ": limits.memory: 16Gi"},
		"a prefix in the base":   {files{baseQuota: strings.Replace(plain, "compute", "pute", 1), base: "namePrefix: com\nresources: [q.yaml]"}, overlayA + ": " + strings.Replace(newPatch, "compute", "pute", 1)},
		"its own file":           {files{overlayA: "namespace: team-a\nresources: [q.yaml]", "a/q.yaml": plain}, "a/q.yaml: limits.memory: 16Gi"},
		"its link to the base's": {files{overlayA: "namespace: team-a\nresources:\n- q.yaml\n", "a/q.yaml": "->../x/base/q.yaml"}, overlayA + ": " + newPatch},
		"a literal":              {files{overlayA: a + replacement + "configMapGenerator:\n- name: c\n  options: {annotations: {config.kubernetes.io/local-config: 'true'}}\n  literals:\n  - memory=8Gi\n"}, overlayA + ": - memory=16Gi"},
		"a rendered copy":        {files{"auto-generated/a.yaml": ours}, overlayA + ": " + newPatch},
		"a remote base":          {files{overlayA: "namespace: team-a\nresources: [https://example.invalid/base]\n" + inline}, "remote"},
		"under two clusters":     {files{"one/" + top: "resources: [../a]", "two/" + top: "resources: [../a]"}, "ambiguous"},
		"under the live cluster": {files{"one/" + top: "resources: [../a]\n", "two/" + top: "resources: [../a, z.yaml]", "two/z.yaml": quotaWith(", namespace: team-z", "8Gi")}, "one/" + top + ": patches: | - target: | kind: ResourceQuota | name: compute | namespace: team-a | " + operation},
	})
}

func TestANamespaceMovesOnlyToATierThatHasJustWhatItAsks(t *testing.T) {
	const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [q.yaml]\n"
	const a = "namespace: team-a\ncomponents:\n  - ../tiers/small\n"
	large := strings.Replace(quotaWith("", "16Gi"), "compute", "large", 1)
	common := files{"tiers/small/" + top: component, "tiers/small/q.yaml": plain, "tiers/large/" + top: component, "tiers/large/q.yaml": large, overlayA: a}
	play(t, common, ".", moreMemory, map[string]scenario{
		"the same lines":      {nil, overlayA + ": - ../tiers/large"},
		"another line too":    {files{"tiers/large/q.yaml": large + "    pods: 9\n"}, overlayA + ": " + newPatch},
		"another object too":  {files{"tiers/large/q.yaml": large + "---\nkind: ConfigMap\nmetadata: {name: c}\n"}, overlayA + ": " + newPatch},
		"a patch by its name": {files{overlayA: a + "patches: [{path: p.yaml}]", "a/p.yaml": plain}, "a/p.yaml: limits.memory: 16Gi"},
		"files as tiers":      {files{overlayA: "namespace: team-a\nresources: [../tiers/small/q.yaml]\n"}, overlayA + ": resources: [../tiers/large/q.yaml]"},
	})
}

func TestALargeOverlayIsBuiltOnlyWhereItMatters(t *testing.T) {
	all := files{baseQuota: plain, base: "resources: [q.yaml]\n", overlayA: "namespace: team-a\n" + onBase}
	list, merges, long := "resources:\n- a\n", "patches:\n", ours
	for i := range 50 {
		name := fmt.Sprint("n", i)
		all[name+"/"+top] = "namespace: " + name + "\n" + onBase + "components: [https://example.invalid/x]" // which cannot be built
		list += "- " + name + "\n"
		merges += "- patch: '{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute, namespace: " + name + "}}'\n"
		long += "---\n" + quotaWith(", namespace: "+name, "8Gi")
	}
	play(t, all, ".", moreMemory, map[string]scenario{
		"a list of overlays":  {files{top: list}, overlayA + ": " + newPatch},
		"patches for others":  {files{top: list + merges}, overlayA + ": patches: | - patch: |- | " + merge},
		"a patch of its own":  {files{top: list + merges + "- path: p.yaml\n", "p.yaml": ours}, "p.yaml: limits.memory: 16Gi"},
		"one file of objects": {files{overlayA: "resources: [all.yaml]", "a/all.yaml": long}, "a/all.yaml: limits.memory: 16Gi"},
	})
}

func TestOnlyTheQuotaOfTheRightQueueIsPatched(t *testing.T) {
	const manifest = `apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: %s}
spec:
  resourceGroups:
    - flavors:
        - name: t4
          resources: [{name: nvidia.com/gpu, nominalQuota: 8}]
        - name: a100
          resources:
            - {name: cpu, nominalQuota: 8}
            - name: nvidia.com/gpu
              nominalQuota: %s # bought in spring
`
	const pointer = "/spec/resourceGroups/0/flavors/1/resources/1/nominalQuota"
	const overlay = "resources: [../base]\nnamespace: kueue-system\n"
	text := fmt.Sprintf(manifest+"---\n"+manifest, "speech", "8", "vision", `"8"`)
	changes := []quota.Change{{Kind: quota.TotalQuota, Scope: kube.ScopeOfQueue("vision"), Name: "a100", Resource: "nvidia.com/gpu", Old: 8, New: 10}}
	built := files{"base/queues.yaml": text, "base/" + top: "resources: [queues.yaml]", "prod/" + top: overlay}
	template := "{{ range $name, $q := .Values.queues }}\n---\n" + fmt.Sprintf(manifest, "{{ $name }}", "{{ $q.gpus }}") + "{{ end }}"
	play(t, files{}, ".", changes, map[string]scenario{
		"plain":        {files{"queues.yaml": text}, `queues.yaml: nominalQuota: "10" # bought in spring`},
		"in a base":    {built, `base/queues.yaml: nominalQuota: "10" # bought in spring`},
		"two clusters": {built.With(files{"test/" + top: overlay}), "ambiguous"},
		"in a patch": {
			built.With(files{"prod/" + top: overlay + "patches:\n- target: {name: vision}\n  patch: |\n    - {op: replace, path: " + pointer + ", value: 8}\n"}),
			"prod/" + top + ": - {op: replace, path: " + pointer + ", value: 10}",
		},
		"in a chart": {files{"Chart.yaml": "name: q", "templates/q.yaml": template, "values.yaml": "queues:\n  speech: {gpus: 8}\n  vision: {gpus: 8}\n"}, "values.yaml: vision: {gpus: 10}"},
		"in Terraform": {
			files{"q.tf": `resource "kubernetes_manifest" "q" {
  manifest = { kind = "ClusterQueue", metadata = { name = "vision" }, spec = { resourceGroups = [{ flavors = [{ name = "a100", resources = [
    { name = "nvidia.com/gpu", nominalQuota = 8 },
  ] }] }] } }
}
`}, `q.tf: { name = "nvidia.com/gpu", nominalQuota = 10 },`,
		},
	})
}
