package layout_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
)

func raise(kind quota.ChangeKind, scope quota.Scope, r quota.Resource, from, to quota.Amount) quota.Change {
	c := quota.Change{Kind: kind, Scope: scope, Name: string(scope), Resource: r, Old: from * quota.GiB, New: to * quota.GiB}
	if kind == quota.JobCap {
		c.Rule = kube.ContainerMax
	}
	return c
}

func twelve(scope quota.Scope) []quota.Change {
	return []quota.Change{raise(quota.JobCap, scope, quota.Memory, 6, 12), raise(quota.TotalQuota, scope, "limits.memory", 8, 16)}
}

// edited returns the new text, or the obstacle.
func edited(t *testing.T, text string, edit func(*patch.File) ([]patch.Edit, error)) string {
	t.Helper()
	file, err := patch.Open([]byte(text))
	if err == nil {
		_, err = edit(file)
	}
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
		return string(obstacle.Obstacle)
	} else if err != nil {
		t.Fatal(err)
	}
	return string(file.Text())
}

const tools = `quotas:
  overrides:
    bot: # busy
      version: T100-2
      memory: 10
    large:
      version: T200
      memory: 32
      pod_memory: 16
    # Keep these in order.`

func TestEditToolforge(t *testing.T) {
	for name, c := range map[string]struct{ tool, task, before, after string }{
		"a new tool":         {"example", "T300", "    large:", "    example:\n      version: T300\n      pod_memory: 12\n      memory: 16\n    large:"},
		"the last tool":      {"zebra", "", "    # Keep", "    zebra:\n      version: quotabot-1\n      pod_memory: 12\n      memory: 16\n    # Keep"},
		"a name like false":  {"no", "T300", "    # Keep", "    \"no\":\n      version: T300\n      pod_memory: 12\n      memory: 16\n    # Keep"},
		"the same task":      {"bot", "T100", "T100-2\n      memory: 10", "T100-3\n      memory: 16\n      pod_memory: 12"},
		"no task":            {"bot", "", "T100-2\n      memory: 10", "T100-3\n      memory: 16\n      pod_memory: 12"},
		"another task":       {"bot", "T300", "T100-2\n      memory: 10", "T300\n      memory: 16\n      pod_memory: 12"},
		"nothing is lowered": {"large", "T300", "", ""},
	} {
		got := edited(t, tools, func(f *patch.File) ([]patch.Edit, error) {
			return layout.EditToolforge(f, layout.Plan{Changes: twelve(quota.Scope("tool-" + c.tool))}, c.task)
		})
		if diff := cmp.Diff(strings.Replace(tools, c.before, c.after, 1), got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

const manifests = `kind: ResourceQuota
metadata: {name: team, namespace: other}
spec: {hard: {limits.memory: 8Gi}}
---
# Ours.
kind: ResourceQuota
metadata: {name: team, namespace: team}
spec:
  hard:
    limits.memory: "8192Mi" # agreed
---
kind: LimitRange
metadata: {name: team, namespace: team}
spec:
  limits:
  - type: Pod
    max: {memory: 64Gi}
  - type: Container
    default: {memory: 1Gi}
    max: {memory: 6Gi}
`

// inManifests edits a file by way of a repository that has only that.
func inManifests(named quota.Scope) editor {
	return func(file *patch.File, plan layout.Plan) ([]patch.Edit, error) {
		const name = "q.yaml"
		repository := files{name: string(file.Text())}.Repository()
		index, err := layout.Open(repository, layout.Site{Cluster: cluster{}, Named: map[string][]quota.Scope{name: {named}}})
		if err != nil {
			return nil, err
		}
		made := layout.NewPatch(repository.Draft())
		err = index.Edit(context.Background(), made, layout.Task{Scope: plan.Changes[0].Scope, Plan: plan, Paths: []string{name}})
		text, _ := made.Text(name)
		file.Rewrite(text)
		return made.Edits, err
	}
}

func TestEditManifests(t *testing.T) {
	raised := strings.NewReplacer(`"8192Mi"`, `"16Gi"`, "memory: 6Gi", "memory: 12Gi").Replace
	unscoped := strings.ReplaceAll(manifests, ", namespace: team", "")
	noDefault := strings.Replace(manifests, "    default: {memory: 1Gi}\n", "", 1)
	for name, c := range map[string]struct {
		text  string
		named quota.Scope
		want  string
	}{
		"only its namespace's":          {manifests, "*", raised(manifests)},
		"no namespace, in its own file": {unscoped, "team", raised(unscoped)},
		"no namespace, in a shared one": {unscoped, "*", "shared-file"},
		"no LimitRange":                 {strings.Replace(manifests, "LimitRange", "Secret", 1), "*", "absent"},
		"the default must not follow":   {noDefault, "*", raised(noDefault) + "    default:\n      memory: 6Gi\n"},
	} {
		got := edited(t, c.text, func(f *patch.File) ([]patch.Edit, error) {
			return inManifests(c.named)(f, layout.Plan{Changes: twelve("team")})
		})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestEditValues(t *testing.T) {
	paths := map[string][]string{"limits.memory": {"team", "total"}, "max.memory": {"team", "job"}}
	for text, want := range map[string]string{
		"team:\n  total: 8Gi # all\n":                  "team:\n  total: 16Gi # all\n  job: 12Gi\n",
		"team: {total: 32Gi, job: 6Gi}\n":              "team: {total: 32Gi, job: 12Gi}\n",
		"team: {total: 8, job: 6}\n":                   "generated",
		"team: &t {total: 8Gi, job: 6Gi}\nother: *t\n": "shared",
		"teams: {}\n": "absent",
	} {
		got := edited(t, text, func(f *patch.File) ([]patch.Edit, error) {
			return layout.EditValues(f, layout.Plan{Changes: twelve("team")}, func(key string) []string { return paths[key] })
		})
		if got != want {
			t.Errorf("%q: got %q; want %q", text, got, want)
		}
	}
}
