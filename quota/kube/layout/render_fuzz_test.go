package layout_test

import (
	"regexp"
	"testing"

	"github.com/quotabot/quotabot/quota/kube/layout"
)

// checkRefusedOrSettled asks for more memory. If that gives a patch, nothing must be left to change once it is merged.
func checkRefusedOrSettled(t *testing.T, all files) {
	t.Helper()
	plan := layout.Plan{Changes: moreMemory}
	made, err := draftIn(t.Context(), all.Repository(), ".", plan)
	if err != nil {
		return
	}
	again, err := draftIn(t.Context(), all.After(made.Draft).Repository(), ".", plan)
	if err != nil {
		t.Fatalf("%v, after\n%s", err, made.Diff())
	}
	if again.Diff() != "" {
		t.Errorf("after\n%s\nit still wants\n%s", made.Diff(), again.Diff())
	}
}

func FuzzAChartIsRefusedOrSettledByOnePatch(f *testing.F) {
	const tenants = "tenants:\n- {name: team-a, gb: 8}\n- {name: team-b, gb: 8, memory: 8Gi}\n"
	for _, memory := range []string{"{{ .gb }}Gi", `{{ .memory | default "8Gi" | quote }}`, `{{ tpl "{{ mul .gb 1024 }}Mi" . }}`} {
		f.Add("{{ range .Values.tenants }}\n"+templateOf("{{ .name }}", memory)+"{{ end }}", tenants)
	}
	f.Fuzz(func(t *testing.T, template, values string) {
		checkRefusedOrSettled(t, chartOf(template, values))
	})
}

func FuzzAHelmfileIsRefusedOrSettledByOnePatch(f *testing.F) {
	for _, rest := range []string{"chart: c, values: [v.yaml]", "chart: c, values: [{memory: 8Gi}]", "chart: c, set: [{name: memory, value: 8Gi}]", "chart: m", "chart: '{{ .Values.c }}'"} {
		f.Add("releases:\n- {name: q, namespace: team-a, " + rest + "}\n")
	}
	chart := chartOf(templateOf("{{ .Release.Namespace }}", "{{ .Values.memory }}"), "memory: 4Gi\n")
	f.Fuzz(func(t *testing.T, helmfile string) {
		checkRefusedOrSettled(t, chart.With(files{"helmfile.yaml": helmfile, "v.yaml": "memory: 8Gi\n", "m/q.yaml": plain}))
	})
}

func FuzzTerraformIsRefusedOrSettledByOnePatch(f *testing.F) {
	f.Add("variable \"memory\" {}\n"+resourceOf("", `"team-a"`, `{ "limits.memory" = var.memory }`), "memory = \"8Gi\"\n")
	forEach := resourceOf("  for_each = var.teams\n", "each.key", `{ "limits.memory" = "${lookup(each.value, "gb", 8)}Gi" }`)
	f.Add("variable \"teams\" {}\n"+forEach, "teams = {\n  team-a = { gb = 8 }\n  team-b = {}\n}\n")
	f.Add("resource \"kubectl_manifest\" \"q\" {\n  yaml_body = <<YAML\n"+ours+"YAML\n}\n", "")
	f.Fuzz(func(t *testing.T, module, variables string) {
		checkRefusedOrSettled(t, files{"main.tf": module, "terraform.tfvars": variables})
	})
}

func FuzzAnOverlayIsRefusedOrSettledByOnePatch(f *testing.F) {
	f.Add(onBase+"namespace: team-a\n", plain)
	f.Add(onBase+"namespace: team-a\n"+setting("name: compute", "8Gi"), quotaWith("", "1Gi"))
	f.Add(onBase+"labels: [{pairs: {tier: small}}]\n", ours)
	// kustomize can fetch what a file names. A fuzzer must not reach another host, even if our guard against that fails.
	f.Setenv("PATH", "")
	mayNameAHost := regexp.MustCompile(`(?i)http|git|[@\\!\x00]`)
	f.Fuzz(func(t *testing.T, overlay, manifest string) {
		if mayNameAHost.MatchString(overlay + manifest) {
			t.Skip()
		}
		checkRefusedOrSettled(t, files{
			base: "resources: [q.yaml]\n", baseQuota: manifest,
			overlayA: overlay, overlayB: onBase + "namespace: team-b\n",
		})
	})
}
