package layout_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestAManifestIsPatchedOnlyIfFluxAndArgoDeployItToItsScopeAlone(t *testing.T) {
	flux := func(spec string) string {
		return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nspec: {" + spec + "}\n"
	}
	argo := func(source, namespace string) string {
		return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {source: {" + source + "}, destination: {namespace: " + namespace + "}}\n"
	}
	argoSet := func(generator string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nspec: {generators: [" + generator +
			"], template: {spec: {sources: [{path: x/base}], destination: {namespace: '{{ .team }}'}}}}"
	}
	const (
		apps, loose = "flux.yaml", "y/plain/q.yaml"
		toA, toB    = "path: ./x/base, targetNamespace: team-a", "path: ./x/base/, targetNamespace: team-b"
		setsLimit   = "patches: [{target: {name: compute}, patch: '- {op: replace, path: /spec/hard/limits.memory, value: 8Gi}'}]"
		added       = `patches: [{target: {kind: ResourceQuota, name: compute, namespace: team-a}, patch: "- op: replace\n  path: /spec/hard/limits.memory\n  value: 16Gi"}]`
	)
	own := strings.Replace(added, ", namespace: team-a", "", 1)
	raised := strings.Replace(setsLimit, "8Gi", "16Gi", 1)
	many := files{}
	for i := range 150 {
		many[fmt.Sprintf("x/more/%d.yaml", i)] = "kind: ConfigMap"
	}
	play(t, files{baseQuota: plain, base: "resources: [q.yaml]"}, baseQuota, moreMemory, map[string]scenario{
		"two targets":                {files{apps: flux(toA) + flux(toB)}, apps + ": spec: {" + toA + ", " + own + "}"},
		"its own target":             {files{apps: flux(toA)}, inBase},
		"its own target twice":       {files{apps: flux(toA) + flux(toA)}, inBase},
		"another folder's target":    {files{apps: flux(toA) + flux("path: x/base2, targetNamespace: team-b")}, inBase},
		"a target beats a namespace": {files{apps: flux(toB), baseQuota: ours}, "absent"},
		"a target above an overlay":  {files{apps: flux("path: b, targetNamespace: team-b"), overlayB: onBase}, "absent"},
		"a target below an overlay":  {files{apps: flux(toB), overlayA: onBase + "namespace: team-a\n"}, overlayA + ": " + newPatch},
		"a target through a link":    {files{apps: flux("path: b, targetNamespace: team-b"), baseQuota: ours, "b": "->x/base"}, "absent"},
		"a folder above":             {files{apps: flux("path: x, targetNamespace: team-b")}, "absent"},
		"in kustomize's file name":   {files{overlayB: flux(toB)}, "absent"},
		"a patch by Flux":            {files{apps: flux(toA + ", " + setsLimit)}, apps + ": spec: {" + toA + ", " + raised + "}"},
		"a variable of Flux":         {files{apps: flux(toA + ", postBuild: {substitute: {memory: 8Gi}}"), baseQuota: quotaWith("", "${memory:=1Gi}")}, apps + ": spec: {" + toA + ", postBuild: {substitute: {memory: 16Gi}}}"},
		"two destinations":           {files{apps: argo("path: x/base", "team-a") + argo("path: x/base", "team-b")}, apps + ": spec: {source: {path: x/base, kustomize: {" + own + "}}, destination: {namespace: team-a}}"},
		"its own destination":        {files{apps: argo("path: x/base", "team-a")}, inBase},
		"a namespace beats Argo's":   {files{apps: argo("path: x/base", "argocd"), baseQuota: ours}, inBase},
		"Argo's kustomize namespace": {files{apps: argo("path: x/base, kustomize: {namespace: team-b}", "team-a"), baseQuota: ours}, "absent"},
		"a set for two":              {files{apps: argoSet("{list: {elements: [{team: team-a}, {team: team-b}]}}")}, "shared-file"},
		"a set for one":              {files{apps: argoSet("{list: {elements: [{team: team-a}]}}")}, inBase},
		"a set for unknown teams":    {files{apps: argoSet("{clusters: {}}")}, "generated"},
		"too many files to be sure":  {many.With(files{apps: flux(toA)}), "unsurveyed"},
	})
	const inLoose = loose + ": limits.memory: 16Gi"
	play(t, files{loose: plain}, loose, moreMemory, map[string]scenario{
		"no kustomization":          {files{apps: flux("path: y, targetNamespace: team-b")}, "absent"},
		"a tenant's own repository": {files{apps: flux("path: ./, sourceRef: {name: shop}, targetNamespace: team-b")}, inLoose},
		"Argo stays in its folder":  {files{apps: argo("path: y", "team-b")}, inLoose},
		"Argo recurses":             {files{apps: argo("path: y, directory: {recurse: true}", "team-b")}, "absent"},
		"Argo includes it":          {files{apps: argo("path: y/plain, directory: {include: '{b,q}.y*'}", "team-b")}, "absent"},
		"Argo includes another":     {files{apps: argo("path: y/plain, directory: {include: b.yaml}", "team-b")}, inLoose},
		"Argo excludes it":          {files{apps: argo("path: y/plain, directory: {exclude: q.yaml}", "team-b")}, inLoose},
		"Argo for two":              {files{apps: argo("path: y/plain", "team-a") + argo("path: y/plain", "team-b")}, "shared-file"},
		"a link far above":          {files{"z": "->y"}, "shared-file"},
	})
	folders := strings.NewReplacer("x/base", "'{{path}}'", ".team", "path.basename").Replace(argoSet("{git: {directories: [{path: 'tenants/*'}]}}"))
	play(t, files{apps: folders, "tenants/team-a/q.yaml": plain, "tenants/team-b/q.yaml": plain}, ".", moreMemory, map[string]scenario{
		"a set of folders": {nil, "tenants/team-a/q.yaml: limits.memory: 16Gi"},
	})
}
