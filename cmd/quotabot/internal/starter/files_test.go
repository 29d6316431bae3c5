package starter

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
)

func TestFilesAreTheExceptionsAndThenTheRule(t *testing.T) {
	for _, c := range []struct {
		paths map[quota.Scope]string
		want  []File
	}{
		{nil, nil},
		{map[quota.Scope]string{"a": "all.yaml", "b": "all.yaml"}, []File{{Path: "all.yaml"}}},
		{map[quota.Scope]string{"a": "only.yaml"}, []File{{"a", "only.yaml"}}},
		{
			map[quota.Scope]string{"a": "teams/a/a-quota.yaml", "b": "teams/b/b-quota.yaml", "c": "legacy.yaml"},
			[]File{{"c", "legacy.yaml"}, {Path: "teams/{scope}/{scope}-quota.yaml"}},
		},
	} {
		if diff := cmp.Diff(c.want, Files(c.paths)); diff != "" {
			t.Errorf("%v: %s", c.paths, diff)
		}
	}
}
