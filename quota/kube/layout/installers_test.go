package layout_test

import "testing"

func TestAHelmfilesReleasesAreFollowedOrGetATicket(t *testing.T) {
	const own = "memory: 8Gi\n"
	chart := chartOf(templateOf("{{ .Release.Namespace }}", "{{ .Values.memory }}"), "memory: 4Gi\n").With(files{"v/team-a.yaml": own, "v/team-b.yaml": own})
	release := func(namespace, rest string) string {
		return "- name: q\n  namespace: " + namespace + "\n  chart: ./c\n  " + rest + "\n"
	}
	helmfile := func(a, b string) files {
		return files{"helmfile.yaml": "releases:\n- {name: other, chart: example/other, secrets: [s.yaml]}\n" + release("team-a", a) + release("team-b", b)}
	}
	const ofA, ofB = "values: [v/team-a.yaml]", "values: [v/team-b.yaml]"
	play(t, chart, ".", moreMemory, map[string]scenario{
		"a file for each":         {helmfile(ofA, ofB), "v/team-a.yaml: memory: 16Gi"},
		"one file for both":       {helmfile(ofA, ofA), "shared-file"},
		"set has the say":         {helmfile(ofA+"\n  set: [{name: memory, value: 8Gi}]", ofB), "helmfile.yaml: set: [{name: memory, value: 16Gi}]"},
		"values in the list":      {helmfile("values: [v/team-a.yaml, {memory: 8Gi}]", ofB), "helmfile.yaml: values: [v/team-a.yaml, {memory: 16Gi}]"},
		"a template":              {helmfile("values: ['v/{{ .Release.Namespace }}.yaml']", ofB), "installed"},
		"computed values":         {helmfile("values: [v/team-a.yaml, more.yaml.gotmpl]", ofB), "installed"},
		"secret values":           {helmfile(ofA+"\n  secrets: [s.yaml]", ofB), "installed"},
		"of another chart":        {files{"helmfile.yaml.gotmpl": "releases:\n- {name: {{ .Values.name }}, chart: example/other}\n"}, "v/team-a.yaml: memory: 16Gi"},
		"helm_release":            {files{"tf/main.tf": `resource "helm_release" "q" { chart = "${path.module}/../c" }`}, "installed"},
		"a computed chart":        {files{"tf/main.tofu": "resource \"helm_release\" \"q\" {\n  chart = local.chart\n}\n"}, "installed"},
		"with a comment":          {files{"main.tf": "resource \"helm_release\" \"q\" {\n  chart = \"./c\" # ours\n}\n"}, "installed"},
		"from a repository":       {files{"tf/main.tf": "resource \"helm_release\" \"q\" {\n  repository = \"..\"\n  chart = \"c\"\n}\n"}, "installed"},
		"a remote namesake":       {files{"tf/main.tf": `resource "helm_release" "q" { chart = "example/c" }`}, "v/team-a.yaml: memory: 16Gi"},
		"a chart by its name":     {files{"helmfile.yaml": "releases:\n- name: c\n  chart: ./{{ .Release.Name }}\n"}, "installed"},
		"a file that it takes in": {files{"parts.yaml": helmfile(ofA, ofA)["helmfile.yaml"]}, "shared-file"},
		"another's release":       {files{"tf/main.tf": `resource "helm_release" "q" { chart = "ingress-nginx" }`}, "v/team-a.yaml: memory: 16Gi"},
	})
}

func TestATenantInAChartsOwnValuesIsEditedUnderAHelmfile(t *testing.T) {
	all := "{{ range $name, $tenant := .Values.tenants }}\n" + templateOf("{{ $name }}", "{{ $tenant.memory }}") + "{{ end }}"
	chart := chartOf(all, "tenants:\n  team-a:\n    memory: 8Gi\n  team-b:\n    memory: 8Gi\n")
	play(t, chart, ".", moreMemory, map[string]scenario{
		"one release": {files{"helmfile.yaml": "releases: [{name: q, namespace: admin, chart: c}]"}, "c/values.yaml: memory: 16Gi"},
	})
}

func TestAModuleThatTerragruntAppliesGetsATicket(t *testing.T) {
	module := files{"m/quota/main.tf": "variable \"memory\" {\n  default = \"8Gi\"\n}\n" + resourceOf("", `"team-a"`, `{ "limits.memory" = var.memory }`)}
	unit := func(source string) files {
		return files{"live/b/terragrunt.hcl": "terraform {\n  before_hook \"x\" {}\n  source = \"" + source + "\"\n}\n"}
	}
	play(t, module, ".", moreMemory, map[string]scenario{
		"by a path":      {unit("../../m/quota"), "installed"},
		"by an address":  {unit("git::https://git.example/infra.git//m/quota?ref=main"), "installed"},
		"by a local":     {unit("${local.base}?ref=main"), "installed"},
		"in its folder":  {files{"m/quota/terragrunt.hcl": "inputs = {}\n"}, "installed"},
		"another module": {unit("../../m/network"), `m/quota/main.tf: default = "16Gi"`},
	})
}

func TestAManifestThatIsSealedOrOnlyATestsIsNotPatched(t *testing.T) {
	play(t, files{}, ".", moreMemory, map[string]scenario{
		"sealed":               {files{"a.yaml": ours + "sops: {mac: x}\n"}, "sealed"},
		"only its secrets":     {files{"a.yaml": ours + "sops: {mac: x, mac_only_encrypted: true}\n"}, "a.yaml: limits.memory: 16Gi"},
		"one for two releases": {files{"m/q.yaml": plain, "helmfile.yaml": "releases: [{name: a, namespace: team-a, chart: m}, {name: b, namespace: team-b, chart: m}]"}, "shared-file"},
		"a golden file":        {files{"tests/golden/a.yaml": ours}, "not-found"},
	})
}
