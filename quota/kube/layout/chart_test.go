package layout_test

import (
	"strings"
	"testing"
)

func templateOf(namespace, memory string) string {
	return "---\nkind: ResourceQuota\nmetadata: {name: compute, namespace: '" + namespace + "'}\nspec:\n  hard:\n    limits.memory: " + memory + "\n"
}

func chartOf(template, values string) files {
	return files{"c/Chart.yaml": "name: c", "c/templates/q.yaml": template, "c/values.yaml": values}
}

func TestAChartsValuesAreEditedWhereTheTenantsOwnAre(t *testing.T) {
	const names, defaults = "namespaces: [team-a, team-b]\n", "defaults:\n  cpu: 2\n  memory: 8Gi\n"
	merging := "{{ range .Values.namespaces }}{{ $q := merge (deepCopy (get $.Values.overrides . | default dict)) $.Values.defaults }}\n" + templateOf("{{ . }}", "{{ $q.memory }}") + "{{ end }}"
	listed := func(memory string) string {
		return "{{ range .Values.tenants }}\n" + templateOf("{{ .name }}", memory) + "{{ end }}"
	}
	const tenants, tiers = "tenants:\n- name: team-b\n  memory: 8Gi\n  tier: s\n- name: team-a\n", "tiers:\n  s: {memory: 8Gi}\n  l: {memory: 16Gi}\n"
	byTier := listed(`{{ .memory | default (get $.Values.tiers (.tier | default "s")).memory }}`)
	single := templateOf("{{ .Release.Namespace }}", "{{ .Values.quota.memory }}")
	const quotaValues, own = "quota:\n  memory: 8Gi\n", "quota:\n    memory: 8Gi\n"
	application := func(namespace, helm string) string {
		return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  destination: {namespace: " + namespace + "}\n  source:\n    path: c\n    helm:\n      " + helm + "\n"
	}
	play(t, files{}, ".", moreMemory, map[string]scenario{
		"its override":           {chartOf(merging, names+defaults+"overrides:\n  team-a: {memory: 8Gi}\n"), "c/values.yaml: team-a: {memory: 16Gi}"},
		"its second override":    {chartOf(merging, names+defaults+"overrides:\n  team-a:\n    cpu: 1\n"), "c/values.yaml: memory: 16Gi"},
		"the first of all":       {chartOf(merging, names+defaults+"overrides: {}\n"), "c/values.yaml: overrides: {team-a: {memory: 16Gi}}"},
		"the only tenant":        {chartOf(merging, "namespaces: [team-a]\n"+defaults+"overrides: {}\n"), "c/values.yaml: overrides: {team-a: {memory: 16Gi}}"},
		"an item":                {chartOf(listed("{{ .memory }}"), tenants+"  memory: 8Gi\n"), "c/values.yaml: memory: 16Gi"},
		"a unit in the template": {chartOf(listed("{{ .gb }}Gi"), "tenants: [{name: team-a, gb: 8}]\n"), "c/values.yaml: tenants: [{name: team-a, gb: 16}]"},
		"a template's default":   {chartOf(listed(`{{ .memory | default "8Gi" }}`), tenants), "c/values.yaml: memory: 16Gi"},
		"all or nothing":         {chartOf(listed(`{{ (.quota | default $.Values.defaults).memory }}`+"\n    cpu: {{ (.quota | default $.Values.defaults).cpu }}"), defaults+"tenants:\n- {name: team-b, quota: {cpu: 1, memory: 1Gi}}\n- name: team-a\n"), "c/values.yaml: quota: | cpu: 2 | memory: 16Gi"},
		"its tier":               {chartOf(byTier, tiers+tenants+"  tier: s\n"), "c/values.yaml: tier: l"},
		"its first tier":         {chartOf(byTier, tiers+tenants), "c/values.yaml: tier: l"},
		"no such tier":           {chartOf(byTier, strings.Replace(tiers, "16", "32", 1)+tenants), "c/values.yaml: memory: 16Gi"},
		"only tiers":             {chartOf(listed("{{ (get $.Values.tiers .tier).memory }}"), "tiers: {s: {memory: 8Gi}}\ntenants: [{name: team-a, tier: s}]"), "ineffective"},
		"a plan by any name":     {chartOf(listed("{{ (get $.Values.kinds .plan).memory }}"), "kinds: {s: {memory: 8Gi}}\ntenants: [{name: team-a, plan: s}]"), "ineffective"},
		"a key nobody has yet":   {chartOf(listed(`{{ .maxRam | default "8Gi" }}`), tenants), "c/values.yaml: maxRam: 16Gi"},
		"only comments":          {chartOf(single, quotaValues).With(files{"t/team-a.yaml": "# none yet\n", "t/team-b.yaml": own}), "t/team-a.yaml: quota: | memory: 16Gi"},
		"no byte yet":            {chartOf(single, quotaValues).With(files{"t/team-a.yaml": "", "t/team-b.yaml": own}), "t/team-a.yaml: quota: | memory: 16Gi"},
		"against its schema":     {chartOf(single, quotaValues).With(files{"t/team-a.yaml": own, "c/values.schema.json": `{"required": ["secret"], "properties": {"quota": {"properties": {"memory": {"enum": ["8Gi"]}}}}}`}), "invalid"},
		"a secret is lacking":    {chartOf(single, quotaValues).With(files{"t/team-a.yaml": own, "c/values.schema.json": `{"required": ["secret"]}`}), "t/team-a.yaml: memory: 16Gi"},
		"one value for two":      {chartOf(listed("{{ .memory }}\n    requests.memory: {{ .memory }}"), tenants+"  memory: 8Gi\n"), "tied"},
		"written in":             {chartOf(listed("8Gi"), tenants), "ineffective"},

		"a file for each":    {chartOf(single, quotaValues).With(files{"t/team-a.yaml": own, "t/team-b.yaml": own}), "t/team-a.yaml: memory: 16Gi"},
		"an empty file":      {chartOf(single, quotaValues).With(files{"t/team-a.yaml": "owner: ana\n", "t/team-b.yaml": own}), "t/team-a.yaml: quota: | memory: 16Gi"},
		"over a common file": {chartOf(single, "quota: {memory: 1Gi}").With(files{"t/common.yaml": own, "t/team-a.yaml": "quota:\n  cpu: 1\n"}), "t/team-a.yaml: memory: 16Gi"},
		"a later file":       {chartOf(single, quotaValues).With(files{"t/team-a.yaml": own, "t/team-a-prod.yaml": own}), "ambiguous"},
		"the live stage":     {chartOf(listed("{{ .memory }}"), tenants+"  memory: 1Gi\n").With(files{"c/values-prod.yaml": tenants + "  memory: 8Gi\n"}), "c/values-prod.yaml: memory: 16Gi"},
		"Argo's text":        {chartOf(single, quotaValues).With(files{"apps.yaml": application("team-a", "values: |\n        owner: ana") + application("team-b", "{}")}), "apps.yaml: quota: | memory: 16Gi"},
		"Argo's parameter":   {chartOf(single, quotaValues).With(files{"apps.yaml": application("team-a", "parameters: [{name: quota.memory, value: 8Gi}]")}), "apps.yaml: parameters: [{name: quota.memory, value: 16Gi}]"},
		"Flux's release":     {chartOf(single, quotaValues).With(files{"r.yaml": "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: r, namespace: team-a}\nspec:\n  chart: {spec: {chart: ./c}}\n"}), "r.yaml: values: | quota: | memory: 16Gi"},
		"a library":          {chartOf(`{{ include "q" . }}`, tenants+"  memory: 8Gi\n").With(files{"c/charts/l/Chart.yaml": "{name: l, type: library}", "c/charts/l/templates/_q.tpl": `{{ define "q" }}` + listed("{{ .memory }}") + "{{ end }}"}), "c/values.yaml: memory: 16Gi"},
		"a secret elsewhere": {chartOf(listed("{{ .memory }}"), tenants+"  memory: 8Gi\n").With(files{"c/templates/s.yaml": `{{ required "it" .Values.key }}`, "c/templates/r.yaml": "a: {{ randAlpha 9 }}{{ now }}"}), "c/values.yaml: memory: 16Gi"},
	})
}

func TestATemplateThatWouldNotEndIsStopped(t *testing.T) {
	scenarios := map[string]scenario{}
	for name, text := range map[string]string{
		"a long loop":  "{{ range 99999999999 }}{{ end }}",
		"a long list":  "{{ until 999999999 }}",
		"a long text":  `{{ repeat 999999999 "x" }}`,
		"a doubling":   `{{ $x := "x" }}{{ range 99 }}{{ $x = printf "%s%s" $x $x }}{{ end }}`,
		"nested lists": `{{ $x := list 1 }}{{ range 99 }}{{ $x = list $x $x }}{{ end }}{{ $x }}`,
		"a ring":       `{{ $x := dict }}{{ set $x "a" $x }}`,
		"a recursion":  `{{ define "r" }}{{ include "r" . }}{{ end }}{{ include "r" . }}`,
	} {
		scenarios[name] = scenario{chartOf(text+"\n"+ours, ""), "too-large"}
	}
	play(t, files{}, ".", moreMemory, scenarios)
}

func TestATemplateOfOpenShiftHasItsParameterChanged(t *testing.T) {
	template := func(hard, memory string) string {
		return "kind: Template\nobjects:\n- kind: ResourceQuota\n  metadata: {name: compute, namespace: '${PROJECT}'}\n  spec:\n    hard:\n      " + hard +
			"\nparameters:\n- name: PROJECT\n- name: MEMORY\n  value: " + memory + "\n"
	}
	const once, own, shared = "limits.memory: ${MEMORY}", "p/team-a.yaml", "t.yaml"
	play(t, files{}, ".", moreMemory, map[string]scenario{
		"its own":           {files{own: template(once, "8Gi")}, own + ": value: 16Gi"},
		"a unit after it":   {files{own: template(once+"Gi", `"8"`)}, own + `: value: "16"`},
		"used twice":        {files{own: template(once+"\n      requests.memory: ${MEMORY}", "8Gi")}, own + ": limits.memory: 16Gi"},
		"for a whole tier":  {files{shared: template(once, "8Gi")}, "shared-file"},
		"a file of its own": {files{shared: template(once, "1Gi"), "a.env": "PROJECT=team-a\nMEMORY=8Gi\n", "b.env": "PROJECT=team-b\n"}, "a.env: MEMORY=16Gi"},
		"its first value":   {files{shared: template(once, "8Gi"), "a.env": "PROJECT=team-a\n"}, "a.env: MEMORY=16Gi"},
	})
}

func TestALinkIsReplacedByACopy(t *testing.T) {
	const link = "team-a/q.yaml"
	play(t, files{"tiers/s.yaml": plain, link: "->../tiers/s.yaml"}, ".", moreMemory, map[string]scenario{
		"to a tier":  {nil, link + ": apiVersion: v1 | kind: ResourceQuota | metadata: {name: compute} | spec: | hard: | limits.memory: 16Gi"},
		"to its own": {files{"tiers/s.yaml": ours}, "tiers/s.yaml: limits.memory: 16Gi"},
	})
}

func TestAHelmReleaseIsTakenAsKustomizeLeavesIt(t *testing.T) {
	const head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: tenant}\nspec:\n"
	values := func(memory string) string { return "  values:\n    memory: " + memory + "\n" }
	overlay := func(namespace, more string) string {
		return "namespace: " + namespace + "\nresources: [../base]\n" + more
	}
	common := chartOf(templateOf("{{ .Release.Namespace }}", "{{ .Values.memory }}"), "memory: 1Gi\n").With(files{
		"base/kustomization.yaml": "resources: [r.yaml]\n",
		"base/r.yaml":             head + "  chart: {spec: {chart: ./c}}\n" + values("8Gi"),
		"b/kustomization.yaml":    overlay("team-b", ""),
	})
	const inline = "patches:\n- target: {kind: HelmRelease}\n  patch: |\n    - {op: add, path: /spec/values/memory, value: 8Gi}\n"
	play(t, common, ".", moreMemory, map[string]scenario{
		"its patch":     {files{"a/kustomization.yaml": overlay("team-a", "patches: [{path: p.yaml}]\n"), "a/p.yaml": head + values("8Gi")}, "a/p.yaml: memory: 16Gi"},
		"its operation": {files{"a/kustomization.yaml": overlay("team-a", inline)}, "a/kustomization.yaml: - {op: add, path: /spec/values/memory, value: 16Gi}"},
		"only the base": {files{"a/kustomization.yaml": overlay("team-a", "")}, "ineffective"},
	})
}
