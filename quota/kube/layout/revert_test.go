package layout_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/layout"
	"github.com/quotabot/quotabot/quota/patch"
)

type editor func(*patch.File, layout.Plan) ([]patch.Edit, error)

func inToolforge(f *patch.File, p layout.Plan) ([]patch.Edit, error) {
	return layout.EditToolforge(f, p, "")
}
func inValues(f *patch.File, p layout.Plan) ([]patch.Edit, error) {
	return layout.EditValues(f, p, func(key string) []string { return []string{"teams", "team", key} })
}

// thereAndBack gives the text after the changes, and after their reverse.
func thereAndBack(t *testing.T, text string, edit editor, changes []quota.Change) (there, back string) {
	t.Helper()
	reverse := layout.Plan{Reverts: true}
	for _, c := range changes {
		reverse.Changes = append(reverse.Changes, c.Reversed())
	}
	there = edited(t, text, func(f *patch.File) (edits []patch.Edit, err error) {
		reverse.Earlier, err = edit(f, layout.Plan{Changes: changes})
		return nil, err
	})
	revert := func(f *patch.File) ([]patch.Edit, error) {
		edits, err := edit(f, reverse)
		f.Diff("file") // must hold with lines gone
		return edits, err
	}
	back = edited(t, there, revert)
	if again := edited(t, back, revert); again != back {
		t.Errorf("a second return changes the file:\n%s", cmp.Diff(back, again))
	}
	return there, back
}

func TestAChangeAndItsReverseLeaveTheFileAsItWas(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded test data
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	for range 300 {
		total := pick("16Gi", "16384Mi", `"16Gi"`, "'17179869184'")
		most := pick("8Gi", "8192Mi")
		defaults := pick("", "    default: {memory: 1Gi}\n", "    default:\n      memory: 7168Mi\n    defaultRequest:\n      memory: 8Gi\n", "    default: { cpu: 1 }\n")
		hard := pick("\n    limits.memory: "+total+" # agreed", " {limits.memory: "+total+"}")
		manifests := "kind: ResourceQuota\nmetadata: {name: team}\nspec:\n  hard:" + hard + "\n---\nkind: LimitRange\nmetadata: {name: team}\n" +
			"spec:\n  limits:\n  - type: Container\n" + defaults + "    max:\n      memory: " + most + pick("\n", "", "\n# End.\n")
		values := pick("teams:\n  team:\n    limits.memory: "+total+"\n"+pick("", "    max.memory: "+most+"\n"), "teams: {team: {limits.memory: "+total+"}}\n")
		changes := []quota.Change{
			raise(quota.JobCap, "team", quota.Memory, 8, []quota.Amount{2, 7, 12}[random.IntN(3)]),
			raise(quota.TotalQuota, "team", "limits.memory", 16, []quota.Amount{0, 4, 32}[random.IntN(3)]),
			{Kind: quota.TotalQuota, Scope: "team", Name: pick("team", "new"), Resource: "pods", Old: quota.NoLimit, New: 20},
		}
		eol := pick("\n", "\r\n")
		for text, edit := range map[string]editor{manifests: inManifests("team"), values: inValues} {
			text = strings.ReplaceAll(text, "\n", eol)
			there, back := thereAndBack(t, text, edit, changes)
			if !strings.Contains(strings.ReplaceAll(there, `"`, ""), "pods: 20") || !strings.Contains(there, fmt.Sprintf("memory: %dGi", changes[0].New/quota.GiB)) || back != text {
				t.Fatalf("%v made\n%s\nand its reverse left:\n%s", changes, there, cmp.Diff(text, back))
			}
		}
	}
}

func TestToolforgeGetsItsOldValuesBackUnderANewVersion(t *testing.T) {
	for tool, want := range map[string]string{"example": tools, "bot": strings.Replace(tools, "T100-2", "T100-4", 1)} {
		scope := quota.Scope("tool-" + tool)
		changes := []quota.Change{raise(quota.JobCap, scope, quota.Memory, 6, 12), raise(quota.TotalQuota, scope, "limits.memory", 10, 16)}
		if there, back := thereAndBack(t, tools, inToolforge, changes); back != want || there == tools {
			t.Errorf("%s:\n%s", tool, cmp.Diff(want, back))
		}
	}
}

func TestAReturnOverwritesNoThirdValue(t *testing.T) {
	plan := layout.Plan{Reverts: true, Changes: []quota.Change{raise(quota.TotalQuota, "team", "limits.memory", 16, 8)}}
	for _, third := range []string{"4", "12", "32"} {
		for text, edit := range map[string]editor{
			"kind: ResourceQuota\nmetadata: {name: team}\nspec: {hard: {limits.memory: " + third + "Gi}}\n": inManifests("team"),
			"teams: {team: {limits.memory: " + third + "Gi}}\n":                                             inValues,
			"quotas: {overrides: {team: {memory: " + third + "}}}\n":                                        inToolforge,
		} {
			if got := edited(t, text, func(f *patch.File) ([]patch.Edit, error) { return edit(f, plan) }); got != "differs" {
				t.Errorf("%q: got %q", text, got)
			}
		}
	}
}

func TestAReturnKeepsAValueThatWasLiveButNotMerged(t *testing.T) {
	first := raise(quota.TotalQuota, "team", "limits.memory", 8, 16)
	second := raise(quota.TotalQuota, "team", "limits.memory", 16, 24)
	got := edited(t, "teams: {team: {pods: 1}}\n", func(f *patch.File) ([]patch.Edit, error) {
		edits, err := inValues(f, layout.Plan{Changes: []quota.Change{second}, Carried: []quota.Change{first}})
		if err != nil {
			return nil, err
		}
		return inValues(f, layout.Plan{Changes: []quota.Change{second.Reversed()}, Reverts: true, Earlier: edits})
	})
	if want := "teams: {team: {limits.memory: 16Gi, pods: 1}}\n"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}
