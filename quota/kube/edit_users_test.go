package kube_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
)

// repoFiles has a link wherever a text starts with "->".
type repoFiles map[string]string

func (f repoFiles) repository() patch.Repository {
	repository := patch.Repository{MostRead: 100}
	for _, name := range slices.Sorted(maps.Keys(f)) {
		repository.Entries = append(repository.Entries, patch.Entry{Path: name, Link: strings.HasPrefix(f[name], "->")})
	}
	repository.Read = func(entries []patch.Entry) ([][]byte, error) {
		var texts [][]byte
		for _, entry := range entries {
			texts = append(texts, []byte(strings.TrimPrefix(f[entry.Path], "->")))
		}
		return texts, nil
	}
	return repository
}

func wantObstacle(t *testing.T, err error, want patch.Obstacle) {
	t.Helper()
	var got patch.Obstacle
	if unpatchable, is := errors.AsType[*patch.UnpatchableError](err); is {
		got = unpatchable.Obstacle
	} else if err != nil {
		t.Fatal(err)
	}
	if got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

var moreMemory = []quota.Change{{Kind: quota.TotalQuota, Scope: "team-a", Name: "compute", Resource: "limits.memory", Old: 8 * quota.GiB, New: 16 * quota.GiB}}

func TestAManifestIsPatchedOnlyIfItComesOutForItsScopeAlone(t *testing.T) {
	object := func(metadata string) string {
		return "kind: ResourceQuota\nmetadata: {name: compute, " + metadata + "}\nspec: {hard: {limits.memory: 8Gi}}\n"
	}
	plain, ours, theirs := object(""), object("namespace: team-a"), object("namespace: team-b, labels: {tier: big}")
	const (
		top, base, a, b = "kustomization.yaml", "x/base/kustomization.yaml", "a/kustomization.yaml", "b/kustomization.yaml"
		edited          = "x/base/q.yaml"
		onBase          = "resources: [../x/base]\n"
		both            = "resources: [x/base, b.yaml]\n"
		move            = "patches: [{target: {kind: ResourceQuota}, patch: '[{op: replace, path: /metadata/namespace, value: team-b}]'}]"
		forBig          = "patches: [{target: {labelSelector: tier=big}, patch: '[{op: replace, path: /spec/hard/limits.memory, value: 8Gi}]'}]"
		transformer     = "kind: NamespaceTransformer\nmetadata: {namespace: team-b}"
		broad           = "patches: [{path: q.yaml, target: {kind: ResourceQuota}}]\n"
	)
	copyFrom := func(namespace string) string {
		return both + "replacements: [{source: {namespace: " + namespace + ", fieldPath: 'spec.hard.[limits.memory]'}, targets: [{select: {kind: ConfigMap}}]}]"
	}
	for name, c := range map[string]struct {
		files repoFiles
		want  patch.Obstacle
	}{
		"two overlays under one root": {repoFiles{edited: plain, top: "resources: [a, b]", a: onBase, b: onBase + "namePrefix: b-"}, patch.SharedFile},
		"moved by a transformer":      {repoFiles{b: onBase + "transformers: [ns.yaml]", "b/ns.yaml": transformer}, patch.SharedFile},
		"moved only if unset":         {repoFiles{b: onBase + "transformers: [ns.yaml]", "b/ns.yaml": transformer + "\nunsetOnly: true"}, ""},
		"moved by a patch":            {repoFiles{b: onBase + move}, patch.SharedFile},
		"moved by a component":        {repoFiles{b: onBase + "components: [../a]", a: "namespace: team-b"}, patch.SharedFile},
		"a replacement's source":      {repoFiles{top: copyFrom("team-a"), "b.yaml": theirs}, patch.Shared},
		"another source":              {repoFiles{top: copyFrom("team-b"), "b.yaml": theirs}, ""},
		"another's label":             {repoFiles{top: both + forBig, "b.yaml": theirs}, ""},
		"its own label":               {repoFiles{edited: object("labels: {tier: big}"), top: both + forBig}, patch.Overridden},
		"a label from below":          {repoFiles{base: "resources: [q.yaml]\nlabels: [{pairs: {tier: big}}]", top: both + forBig}, patch.Overridden},
		"a patch for two":             {repoFiles{base: broad + "resources: [a.yaml, b.yaml]", "x/base/a.yaml": ours, "x/base/b.yaml": theirs}, patch.Shared},
		"a broad patch for one":       {repoFiles{base: broad + "resources: [a.yaml]", "x/base/a.yaml": ours}, ""},
		"a component's patch for two": {repoFiles{base: broad, top: "resources: [a.yaml, b.yaml]\ncomponents: [x/base]", "a.yaml": ours, "b.yaml": theirs}, patch.Shared},
		"a link far above":            {repoFiles{edited: plain, "y": "->x"}, patch.SharedFile},
		"a link back to the top":      {repoFiles{edited: plain, "docs/top": "->.."}, ""},
		"a base through a link":       {repoFiles{"b/base": "->../x/base", b: "namespace: team-b\nresources: [base]"}, patch.SharedFile},
		"left out":                    {repoFiles{base: "resources: [new.yaml]", "x/base/new.yaml": ours}, patch.Overridden},
	} {
		t.Run(name, func(t *testing.T) {
			files := repoFiles{edited: ours, base: "resources: [q.yaml]"}
			maps.Copy(files, c.files)
			file, err := patch.Open([]byte(files[edited]))
			if err != nil {
				t.Fatal(err)
			}
			wantObstacle(t, kube.CheckManifestUsers(files.repository(), edited, file, moreMemory), c.want)
		})
	}
}

func TestValuesArePatchedOnlyIfTheyDecideForTheirScopeAlone(t *testing.T) {
	const flat, keyed, chart = "memory: 8Gi", "team-a: {memory: 8Gi}", "name: tenant"
	const application = "kind: Application\nspec: {source: {path: c}, destination: {namespace: team-z}}"
	for name, c := range map[string]struct {
		edited, text string
		files        repoFiles
		want         patch.Obstacle
	}{
		"another tenant's link":    {"team-a.yaml", flat, repoFiles{"team-b.yaml": "->team-a.yaml"}, patch.SharedFile},
		"a link to keyed values":   {"all.yaml", keyed, repoFiles{"team-b.yaml": "->all.yaml"}, ""},
		"an inherited default":     {"c/values.yaml", flat, repoFiles{"c/Chart.yaml": chart, "tenants/team-b.yaml": "cpu: 1"}, patch.SharedFile},
		"another release":          {"c/values.yaml", flat, repoFiles{"c/Chart.yaml": chart, "apps/z.yaml": application}, patch.SharedFile},
		"a default that is unused": {"c/values.yaml", flat, repoFiles{"c/Chart.yaml": chart, "tenants/team-b.yaml": flat}, ""},
		"an environment's file":    {"base/values.yaml", keyed, repoFiles{"envs/prod/values.yaml": keyed}, patch.Overridden},
		"the environment's own":    {"envs/prod/values.yaml", keyed, repoFiles{"base/values.yaml": keyed, "envs/dev/values.yaml": keyed}, ""},
		"a later link":             {"values.yaml", keyed, repoFiles{"values-prod.yaml": "->p/more", "p/more": keyed}, patch.Overridden},
		"a longer namespace":       {"team-a.yaml", flat, repoFiles{"team-a-dev.yaml": flat}, ""},
		"a longer name of its own": {"team-a.yaml", flat, repoFiles{"team-a-prod.yaml": flat}, patch.Overridden},
		"tests and examples":       {"values.yaml", keyed, repoFiles{"Chart.yaml": chart, "ci/test-values.yaml": keyed, "values.example.yaml": keyed}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[c.edited] = c.text
			paths := func(string) []string {
				if c.text == keyed {
					return []string{"team-a", "memory"}
				}
				return []string{"memory"}
			}
			err := kube.CheckValuesHaveLastWord(c.files.repository(), c.edited, moreMemory, paths, []quota.Scope{"team-a-dev", "team-b"})
			wantObstacle(t, err, c.want)
		})
	}
}
