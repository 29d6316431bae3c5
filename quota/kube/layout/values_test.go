package layout_test

import (
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
)

func TestValuesArePatchedOnlyIfTheyDecideForTheirScopeAlone(t *testing.T) {
	const flat, keyed, chart = "memory: 8Gi", "team-a: {memory: 8Gi}", "name: tenant"
	const application = "kind: Application\nspec: {source: {path: c}, destination: {namespace: team-z}}"
	for name, c := range map[string]struct {
		edited, text string
		files        files
		want         patch.Obstacle
	}{
		"another tenant's link":    {"team-a.yaml", flat, files{"team-b.yaml": "->team-a.yaml"}, patch.SharedFile},
		"a link to keyed values":   {"all.yaml", keyed, files{"team-b.yaml": "->all.yaml"}, ""},
		"an inherited default":     {"c/values.yaml", flat, files{"c/Chart.yaml": chart, "tenants/team-b.yaml": "cpu: 1"}, patch.SharedFile},
		"another release":          {"c/values.yaml", flat, files{"c/Chart.yaml": chart, "apps/z.yaml": application}, patch.SharedFile},
		"a default that is unused": {"c/values.yaml", flat, files{"c/Chart.yaml": chart, "tenants/team-b.yaml": flat}, ""},
		"an environment's file":    {"base/values.yaml", keyed, files{"envs/prod/values.yaml": keyed}, patch.Overridden},
		"the environment's own":    {"envs/prod/values.yaml", keyed, files{"base/values.yaml": keyed, "envs/dev/values.yaml": keyed}, ""},
		"a later link":             {"values.yaml", keyed, files{"values-prod.yaml": "->p/more", "p/more": keyed}, patch.Overridden},
		"a longer namespace":       {"team-a.yaml", flat, files{"team-a-dev.yaml": flat}, ""},
		"a longer name of its own": {"team-a.yaml", flat, files{"team-a-prod.yaml": flat}, patch.Overridden},
		"tests and examples":       {"values.yaml", keyed, files{"Chart.yaml": chart, "ci/test-values.yaml": keyed, "values.example.yaml": keyed}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			c.files[c.edited] = c.text
			paths := func(string) []string {
				if c.text == keyed {
					return []string{"team-a", "memory"}
				}
				return []string{"memory"}
			}
			err := layout.CheckValuesHaveLastWord(c.files.Repository(), c.edited, moreMemory, paths, []quota.Scope{"team-a-dev", "team-b"})
			wantObstacle(t, err, c.want)
		})
	}
}
