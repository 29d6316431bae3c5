package layout_test

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
)

func TestAChangeThatBreaksAFileIsNotTakenForOneThatRemovesLimits(t *testing.T) {
	resource := resourceOf("", `"team-a"`, `{ "limits.memory" = "8Gi" }`)
	chart := chartOf(templateOf("team-a", "{{ .Values.memory }}"), "memory: 8Gi\n").With(files{"team-a.yaml": "memory: 8Gi\n"})
	for name, c := range map[string]struct {
		before, change files
		want           patch.Obstacle
	}{
		"a manifest":  {files{"q.yaml": ours}, files{"q.yaml": ours + " ]"}, patch.Broken},
		"an amount":   {files{"q.yaml": ours}, files{"q.yaml": strings.Replace(ours, "8Gi", "8GB", 1)}, patch.NoAmount},
		"Terraform":   {files{"a.tf": resource}, files{"a.tf": resource + "}"}, patch.Broken},
		"some values": {chart, files{"team-a.yaml": "memory: ["}, patch.Broken},
		"a namespace": {files{"a.tf": resource}, files{"a.tf": strings.Replace(resource, `"team-a"`, "data.a.b.c", 1)}, patch.Generated},
	} {
		open := func(all files) *layout.Index {
			index, err := layout.Open(all.Repository(), layout.Site{Cluster: cluster{}, Namespaces: namespaces})
			if err != nil {
				t.Fatal(err)
			}
			return index
		}
		got := layout.Compare(t.Context(), open(c.before), open(c.before.With(c.change)), func(quota.Scope) []string { return []string{"."} })
		if len(got.Changes) > 0 || len(got.Unrendered) != 1 || got.Unrendered[0].Obstacle != c.want {
			t.Errorf("%s: got %v and %v; want only %q", name, got.Changes, got.Unrendered, c.want)
		}
	}
}
