package layout_test

import (
	"strings"
	"testing"
)

func resourceOf(more, namespace, hard string) string {
	return "resource \"kubernetes_resource_quota_v1\" \"q\" {\n" + more + "  metadata {\n    name      = \"compute\"\n    namespace = " + namespace + "\n  }\n  spec {\n    hard = " + hard + "\n  }\n}\n"
}

func TestTerraformIsEditedWhereTheValueIsWritten(t *testing.T) {
	const variable = "variable \"memory\" {\n  default = \"8Gi\"\n}\n"
	const fromVariable, each = `{ "limits.memory" = var.memory }`, "  for_each = local.teams\n"
	second := strings.Replace(resourceOf("", `"team-b"`, fromVariable), `"q"`, `"other"`, 1)
	teams := func(a string) string {
		return "locals {\n  defaults = { memory = \"8Gi\" }\n  tiers = {\n    s = { \"limits.memory\" = \"8Gi\" }\n    l = { \"limits.memory\" = \"16Gi\" }\n  }\n" +
			"  teams = {\n    team-a = " + a + "\n    team-b = { memory = \"8Gi\" }\n  }\n}\n"
	}
	merged := resourceOf(each, "each.key", `{ "limits.memory" = merge(local.defaults, each.value).memory }`)
	module := files{"m/main.tf": variable + "variable \"name\" {}\n" + resourceOf("", "var.name", fromVariable)}
	call := func(name, more string) string {
		return "module \"" + name + "\" {\n  source = \"./m\"\n  name   = \"" + name + "\"\n" + more + "}\n"
	}
	const typed = "variable \"teams\" {\n  type = map(object({ gb = optional(number, 8) }))\n}\n"
	play(t, files{}, ".", moreMemory, map[string]scenario{
		"a variable":              {files{"a.tf": variable + resourceOf("", `"team-a"`, fromVariable)}, `a.tf: default = "16Gi"`},
		"its tfvars":              {files{"a.tf": variable + resourceOf("", `"team-a"`, fromVariable), "terraform.tfvars": "memory = \"8Gi\"\n"}, `terraform.tfvars: memory = "16Gi"`},
		"the live tfvars":         {files{"a.tf": variable + resourceOf("", `"team-a"`, fromVariable), "dev.tfvars": `memory = "1Gi"`, "prod.tfvars": `memory = "8Gi"`}, `prod.tfvars: memory = "16Gi"`},
		"a shared variable":       {files{"a.tf": variable + resourceOf("", `"team-a"`, fromVariable) + second}, `a.tf: hard = { "limits.memory" = "16Gi" }`},
		"a shared block":          {files{"a.tf": resourceOf("  for_each = toset([\"team-a\", \"team-b\"])\n", "each.key", `{ "limits.memory" = "8Gi" }`)}, "shared-file"},
		"its entry":               {files{"a.tf": teams(`{ memory = "8Gi" }`) + merged}, `a.tf: team-a = { memory = "16Gi" }`},
		"its first override":      {files{"a.tf": teams(`{ cpu = 1 }`) + merged}, `a.tf: team-a = { cpu = 1, memory = "16Gi" }`},
		"a tier by reference":     {files{"a.tf": teams("{}") + resourceOf("", `"team-a"`, "local.tiers.s")}, "a.tf: hard = local.tiers.l"},
		"beside a tier":           {files{"a.tf": strings.Replace(teams("{}"), "16", "32", 1) + resourceOf("", `"team-a"`, "local.tiers.s")}, `a.tf: hard = merge(local.tiers.s, { "limits.memory" = "16Gi" })`},
		"a module's argument":     {module.With(files{"a.tf": call("team-a", "  memory = \"8Gi\"\n") + call("team-b", "")}), `a.tf: memory = "16Gi"`},
		"a module's default":      {module.With(files{"a.tf": call("team-a", "")}), `a.tf: memory = "16Gi"`},
		"an optional number":      {files{"a.tf": typed + resourceOf("  for_each = var.teams\n", "each.key", `{ "limits.memory" = "${each.value.gb}Gi" }`), "a.auto.tfvars": "teams = {\n  team-a = { gb = 8 }\n  team-b = {}\n}\n"}, "a.auto.tfvars: team-a = { gb = 16 }"},
		"a file of YAML":          {files{"a.tf": resourceOf("  for_each = yamldecode(file(\"${path.module}/t.yaml\"))\n", "each.key", "each.value"), "t.yaml": "team-a: {limits.memory: 8Gi}\n"}, "t.yaml: team-a: {limits.memory: 16Gi}"},
		"used elsewhere too":      {files{"a.tf": variable + resourceOf("", `"team-a"`, fromVariable) + "resource \"x\" \"y\" {\n  size = \"${data.a.b.c}${var.memory}\"\n}\n"}, `a.tf: hard = { "limits.memory" = "16Gi" }`},
		"a named file's first":    {files{"a.tf": variable + resourceOf("", `"team-a"`, fromVariable), "dev.tfvars": `memory = "1Gi"`, "prod.tfvars": "# live\n"}, `prod.tfvars: memory = "16Gi"`},
		"a key that is looked up": {files{"a.tf": teams("{ cpu = 1 }") + resourceOf(each, "each.key", `{ "limits.memory" = lookup(each.value, "ram", "8Gi") }`)}, `a.tf: team-a = { cpu = 1, ram = "16Gi" }`},
		"a heredoc":               {files{"a.tf": "resource \"kubectl_manifest\" \"q\" {\n  yaml_body = <<YAML\n" + ours + "YAML\n}\n"}, "a.tf: limits.memory: 16Gi"},
		"against a validation":    {files{"a.tf": call("team-a", ""), "m/main.tf": strings.Replace(module["m/main.tf"], "}", "  validation {\n    condition = var.memory != \"16Gi\"\n  }\n}", 1)}, "invalid"},
		"an ignored change":       {files{"a.tf": resourceOf("  lifecycle {\n    ignore_changes = [spec]\n  }\n", `"team-a"`, `{ "limits.memory" = "8Gi" }`)}, "overridden"},
		"another is ignored":      {files{"a.tf": resourceOf("  lifecycle {\n    ignore_changes = [metadata, spec[0].hard[\"pods\"]]\n  }\n", `"team-a"`, `{ "limits.memory" = "8Gi" }`)}, `a.tf: hard = { "limits.memory" = "16Gi" }`},
		"from a data source":      {files{"a.tf": resourceOf("", `"team-a"`, `{ "limits.memory" = data.a.b.c }`)}, "generated"},
		"a broken file":           {files{"a.tf": resourceOf("", `"team-a"`, "{")}, "broken"},
		"a deep nest":             {files{"a.tf": resourceOf("", `"team-a"`, strings.Repeat("[", 100_000))}, "broken"},
		"a long loop":             {files{"a.tf": resourceOf("", `"team-a"`, "[for a in range(999) : [for b in range(999) : [for c in range(999) : c]]]")}, "too-large"},
	})
}
