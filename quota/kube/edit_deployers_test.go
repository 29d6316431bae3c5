package kube_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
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
	setsLimitOf := func(name string) string {
		return "patches: [{target: {name: " + name + "}, patch: '[{op: replace, path: /spec/hard/limits.memory, value: 8Gi}]'}]"
	}
	const (
		based, loose = "x/base/q.yaml", "y/plain/q.yaml"
		plain        = "kind: ResourceQuota\nmetadata: {name: compute}\nspec: {hard: {limits.memory: 8Gi}}\n"
		named        = "kind: ResourceQuota\nmetadata: {name: compute, namespace: team-a}\nspec: {hard: {limits.memory: 8Gi}}\n"
		toA, toB     = "path: ./x/base, targetNamespace: team-a", "path: ./x/base/, targetNamespace: team-b"
		overlay      = "resources: [../x/base]\n"
	)
	many := repoFiles{}
	for i := range 150 {
		many[fmt.Sprintf("x/more/%d.yaml", i)] = "kind: ConfigMap"
	}
	for name, c := range map[string]struct {
		edited, deployers string
		files             repoFiles
		want              patch.Obstacle
	}{
		"two targets":                  {based, flux(toA) + flux(toB), nil, patch.SharedFile},
		"its own target":               {based, flux(toA), nil, ""},
		"its own target twice":         {based, flux(toA) + flux(toA), nil, ""},
		"another folder's target":      {based, flux(toA) + flux("path: x/base2, targetNamespace: team-b"), nil, ""},
		"a target beats a namespace":   {based, flux(toB), repoFiles{based: named}, patch.SharedFile},
		"a target above an overlay":    {based, flux("path: b, targetNamespace: team-b"), repoFiles{"b/kustomization.yaml": overlay}, patch.SharedFile},
		"a target below an overlay":    {based, flux(toB), repoFiles{"a/kustomization.yaml": overlay + "namespace: team-a"}, patch.SharedFile},
		"an overlay's own value":       {based, flux(toA) + flux("path: b"), repoFiles{"b/kustomization.yaml": overlay + "namespace: team-b\n" + setsLimitOf("compute")}, ""},
		"a target through a link":      {based, flux("path: b, targetNamespace: team-b"), repoFiles{based: named, "b": "->x/base"}, patch.SharedFile},
		"a folder above":               {based, flux("path: x, targetNamespace: team-b"), nil, patch.SharedFile},
		"a component":                  {based, flux("path: b, components: [../x/base], targetNamespace: team-b"), nil, patch.SharedFile},
		"no kustomization":             {loose, flux("path: y, targetNamespace: team-b"), nil, patch.SharedFile},
		"a tenant's own repository":    {loose, flux("path: ./, sourceRef: {name: shop}, targetNamespace: team-b"), nil, ""},
		"in kustomize's file name":     {based, "", repoFiles{"b/kustomization.yaml": flux(toB)}, patch.SharedFile},
		"a patch by Flux":              {based, flux(toA + ", " + setsLimitOf("compute")), nil, patch.Overridden},
		"a patch to another object":    {based, flux(toA + ", " + setsLimitOf("storage")), nil, ""},
		"two destinations":             {based, argo("path: x/base", "team-a") + argo("path: x/base", "team-b"), nil, patch.SharedFile},
		"its own destination":          {based, argo("path: x/base", "team-a"), nil, ""},
		"a namespace beats Argo's":     {based, argo("path: x/base", "argocd"), repoFiles{based: named}, ""},
		"Argo's kustomize namespace":   {based, argo("path: x/base, kustomize: {namespace: team-b}", "team-a"), repoFiles{based: named}, patch.SharedFile},
		"a patch by Argo":              {based, argo("path: x/base, kustomize: {"+setsLimitOf("compute")+"}", "team-a"), nil, patch.Overridden},
		"Argo stays in its folder":     {loose, argo("path: y", "team-b"), nil, ""},
		"Argo recurses":                {loose, argo("path: y, directory: {recurse: true}", "team-b"), nil, patch.SharedFile},
		"Argo includes it":             {loose, argo("path: y/plain, directory: {include: '{b,q}.y*'}", "team-b"), nil, patch.SharedFile},
		"Argo includes another":        {loose, argo("path: y/plain, directory: {include: b.yaml}", "team-b"), nil, ""},
		"Argo excludes it":             {loose, argo("path: y/plain, directory: {exclude: q.yaml}", "team-b"), nil, ""},
		"a set for two":                {based, argoSet("{list: {elements: [{team: team-a}, {team: team-b}]}}"), nil, patch.SharedFile},
		"a set for one":                {based, argoSet("{list: {elements: [{team: team-a}]}}"), nil, ""},
		"a set for unknown namespaces": {based, argoSet("{git: {}}"), nil, patch.SharedFile},
		"among too many files":         {based, flux(toA) + flux(toB), many, patch.SharedFile},
		"too many files to be sure":    {based, flux(toA), many, patch.Unsurveyed},
	} {
		t.Run(name, func(t *testing.T) {
			files := repoFiles{c.edited: plain, "x/base/kustomization.yaml": "resources: [q.yaml]", "flux.yaml": c.deployers}
			maps.Copy(files, c.files)
			file, err := patch.Open([]byte(files[c.edited]))
			if err != nil {
				t.Fatal(err)
			}
			wantObstacle(t, kube.CheckManifestUsers(files.repository(), c.edited, file, moreMemory), c.want)
		})
	}
}
