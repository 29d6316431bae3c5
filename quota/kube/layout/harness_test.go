package layout_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/repofake"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
)

type files = repofake.Files

// cluster has a quota named compute, with 8Gi of memory, in each of three namespaces.
type cluster struct{}

var namespaces = []quota.Scope{"team-a", "team-a-dev", "team-b"}

func (c cluster) Current(change quota.Change) (quota.Amount, bool) {
	return 8 * quota.GiB, c.HasObjectOf(change) && change.Resource == "limits.memory"
}

func (cluster) HasObjectOf(change quota.Change) bool {
	return change.Name == "compute" && slices.Contains(namespaces, change.Scope)
}

var moreMemory = []quota.Change{{Kind: quota.TotalQuota, Scope: "team-a", Name: "compute", Resource: "limits.memory", Old: 8 * quota.GiB, New: 16 * quota.GiB}}

// draftIn takes the path that the configuration names for the scope.
func draftIn(ctx context.Context, repository *patch.Repository, path string, plan layout.Plan) (*layout.Patch, error) {
	scope := plan.Changes[0].Scope
	site := layout.Site{Cluster: cluster{}, Namespaces: namespaces, Named: map[string][]quota.Scope{path: {scope}}, Near: path, Scope: scope}
	index, err := layout.Open(repository, site)
	if err != nil {
		return nil, err
	}
	made := layout.NewPatch(repository.Draft())
	return made, index.Edit(ctx, made, layout.Task{Scope: scope, Plan: plan, Paths: []string{path}})
}

// outcome is the obstacle, or else the Summary of the patch. Any patch must also be found merged afterwards, and be taken
// back to the byte.
func outcome(t *testing.T, all files, path string, changes []quota.Change) string {
	t.Helper()
	made, err := draftIn(t.Context(), all.Reading(120), path, layout.Plan{Changes: changes})
	if obstacle, is := errors.AsType[*patch.UnpatchableError](err); is {
		return string(obstacle.Obstacle)
	} else if err != nil {
		t.Fatal(err)
	}
	merged := all.After(made.Draft)
	again, err := draftIn(t.Context(), merged.Repository(), path, layout.Plan{Changes: changes})
	if err != nil || again.Diff() != "" {
		t.Errorf("once it is merged: %v\n%s", err, again.Diff())
	}
	reverse := layout.Plan{Reverts: true, Earlier: made.Edits, EarlierDiff: made.Diff()}
	for _, change := range changes {
		reverse.Changes = append(reverse.Changes, change.Reversed())
	}
	back, err := draftIn(t.Context(), merged.Repository(), path, reverse)
	replacesLink := strings.Contains(made.Diff(), "mode 120000")
	if err != nil || !replacesLink && !maps.Equal(merged.After(back.Draft), all) {
		t.Errorf("taking it back: %v\n%s", err, back.Diff())
	}
	return repofake.Summary(made.Draft)
}

// scenario is a repository in which team-a asks for more memory, unless it has other changes.
type scenario struct {
	files files
	want  string
}

func play(t *testing.T, common files, path string, changes []quota.Change, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			if got := outcome(t, common.With(s.files), path, changes); got != s.want {
				t.Errorf("\n got %q\nwant %q", got, s.want)
			}
		})
	}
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

func quotaWith(metadata, memory string) string {
	return "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: compute" + metadata + "}\nspec:\n  hard:\n    limits.memory: " + memory + "\n"
}

var (
	plain  = quotaWith("", "8Gi")
	ours   = quotaWith(", namespace: team-a", "8Gi")
	theirs = quotaWith(", namespace: team-b, labels: {tier: big}", "8Gi")
)
