//go:build live

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/fixtures/gitops"
)

// renderer has a real tool give the objects of one of a repository's builds.
type renderer func(t testing.TB, dir string, arguments []string) []limitObject

// limitObject is as much of a ResourceQuota or a LimitRange as matters here.
type limitObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec struct {
		Hard   corev1.ResourceList     `json:"hard,omitempty"`
		Limits []corev1.LimitRangeItem `json:"limits,omitempty"`
	} `json:"spec"`
}

func tool(t testing.TB, dir string, words ...string) []byte {
	t.Helper()
	var problems bytes.Buffer
	command := exec.CommandContext(t.Context(), words[0], words[1:]...) //nolint:gosec // the test's own words
	command.Dir, command.Stderr = dir, &problems
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", words, err, out, &problems)
	}
	return out
}

func printedBy(words ...string) renderer {
	return func(t testing.TB, dir string, arguments []string) (objects []limitObject) {
		for document := range bytes.SplitSeq(tool(t, dir, slices.Concat(words, arguments)...), []byte("\n---")) {
			var o limitObject
			if err := yaml.Unmarshal(document, &o); err != nil {
				t.Fatal(err)
			}
			objects = append(objects, o)
		}
		return objects
	}
}

// plannedByTofu needs no cluster, as everything is yet to be made.
func plannedByTofu(t testing.TB, dir string, _ []string) (objects []limitObject) {
	plan := filepath.Join(t.TempDir(), "plan")
	if _, err := os.Stat(filepath.Join(dir, ".terraform")); err != nil {
		tool(t, dir, "tofu", "init", "-plugin-dir", os.Getenv("QUOTABOT_TOFU_PLUGINS"))
	}
	tool(t, dir, "tofu", "plan", "-refresh=false", "-out", plan)
	var shown struct {
		Changes []struct {
			Type   string
			Change struct {
				After struct {
					Metadata [1]struct{ Name, Namespace string }
					Spec     [1]struct{ Hard corev1.ResourceList }
				}
			}
		} `json:"resource_changes"`
	}
	if err := json.Unmarshal(tool(t, dir, "tofu", "show", "-json", plan), &shown); err != nil {
		t.Fatal(err)
	}
	for _, c := range shown.Changes {
		o := limitObject{APIVersion: "v1", Kind: "ResourceQuota"}
		o.Metadata.Name, o.Metadata.Namespace = c.Change.After.Metadata[0].Name, c.Change.After.Metadata[0].Namespace
		o.Spec.Hard = c.Change.After.Spec[0].Hard
		if strings.Contains(c.Type, "quota") {
			objects = append(objects, o)
		}
	}
	return objects
}

// deploy renders a repository, writes that as a cluster's dump, and returns each limit by its namespace and its key.
func deploy(t testing.TB, dir string, r *gitops.Repository, render renderer) map[string]string {
	var objects []limitObject
	for _, build := range r.Builds {
		objects = append(objects, render(t, filepath.Join(dir, "repo"), build)...)
	}
	objects = slices.DeleteFunc(objects, func(o limitObject) bool { return o.Kind != "ResourceQuota" && o.Kind != "LimitRange" })
	items, _ := json.Marshal(objects)
	for name, text := range map[string]string{
		"cluster.json":  `{"apiVersion": "v1", "kind": "List", "items": ` + string(items) + "}",
		"quotabot.yaml": "sources: [{name: cluster, from: cluster.json, files: [{repository: repo}]}]",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	limits := map[string]string{}
	for _, o := range objects {
		set := func(prefix string, list corev1.ResourceList) {
			for name, value := range list {
				limits[o.Metadata.Namespace+" "+prefix+string(name)] = value.String()
			}
		}
		set("", o.Spec.Hard)
		for _, item := range o.Spec.Limits {
			set("max.", item.Max)
			set("default.", item.Max)
			set("default.", item.Default)
		}
	}
	return limits
}

// wishFor asks for a tier's values, or for some that no tier has.
func wishFor(r *gitops.Repository, namespace string, now map[string]string) (settings []string) {
	tier := gitops.Tiers[r.IntN(len(gitops.Tiers))]
	choices := [][]string{
		{fmt.Sprintf("limits.cpu=%d", tier.CPU), fmt.Sprintf("limits.memory=%dGi", tier.GiB)},
		{"limits.memory=40Gi"}, {"limits.memory=6Gi", "pods=45"}, {"limits.cpu=10", "limits.memory=48Gi", "pods=50"},
	}
	if now[namespace+" max.memory"] != "" {
		choices = append(choices, []string{"max.memory=5Gi", "limits.memory=50Gi"})
	}
	settings = slices.DeleteFunc(choices[r.IntN(len(choices))], func(setting string) bool {
		key, value, _ := strings.Cut(setting, "=")
		return now[namespace+" "+key] == value
	})
	if len(settings) == 0 {
		return []string{"pods=99"}
	}
	return settings
}

func TestRealToolsAgreeWithEachPatch(t *testing.T) {
	first, _ := strconv.ParseUint(os.Getenv("QUOTABOT_FIRST_SEED"), 10, 64)
	for name, layout := range map[string]struct {
		seeds  uint64
		make   func(seed uint64, namespaces int) *gitops.Repository
		render renderer
	}{
		"kustomize": {40, gitops.Kustomize, printedBy("kustomize", "build")},
		"helm":      {25, gitops.Helm, printedBy("helm", "template")},
		"terraform": {6, gitops.Terraform, plannedByTofu},
	} {
		for seed := first; seed < first+layout.seeds; seed++ {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				namespaces := 4
				if name == "kustomize" && seed%8 == 0 {
					namespaces = 25 // of which only a part is built
				}
				askThreeTimes(t, layout.make(seed, namespaces), layout.render)
			})
		}
	}
}

// askThreeTimes applies each patch unedited, and wants the real tool to give the asked values and no other change.
func askThreeTimes(t *testing.T, r *gitops.Repository, render renderer) {
	dir := t.TempDir()
	must(t, r.Write(filepath.Join(dir, "repo")))
	limits := deploy(t, dir, r, render)
	for range 3 {
		namespace := r.Namespaces[r.IntN(3)]
		settings := wishFor(r, namespace, limits)
		want := maps.Clone(limits)
		for _, setting := range settings {
			key, value, _ := strings.Cut(setting, "=")
			want[namespace+" "+key] = new(resource.MustParse(value)).String()
		}
		draft := quotabot(t, "", slices.Concat([]string{"request", namespace}, settings, []string{"--draft", "--config", filepath.Join(dir, "quotabot.yaml")})...)
		if !strings.Contains(draft, "\n+++ ") || regexp.MustCompile(`(?m)^(-\s*#|\+\+\+ b/(base|tiers|limits|modules)/)`).MatchString(draft) {
			t.Fatalf("%s %s gets no patch, or one that drops a comment or edits what is shared:\n%s", namespace, settings, draft)
		}
		must(t, os.WriteFile(filepath.Join(dir, "draft.patch"), []byte(draft), 0o600))
		git(t, filepath.Join(dir, "repo"), "apply", "../draft.patch")
		limits = deploy(t, dir, r, render)
		if diff := gocmp.Diff(want, limits); diff != "" {
			t.Fatalf("%s %s:\n%s\n%s", namespace, settings, diff, draft)
		}
	}
}

func BenchmarkDraftBesideKustomize(b *testing.B) {
	const rounds, target = 9, 12
	median := func(rounds int, do func()) time.Duration {
		var times []time.Duration
		for range rounds {
			start := time.Now()
			do()
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		return times[rounds/2]
	}
	drafts, builds := map[int]time.Duration{}, map[int]time.Duration{}
	for _, namespaces := range []int{100, 1000} {
		dir, r := b.TempDir(), gitops.Kustomize(1, namespaces)
		if err := r.Write(filepath.Join(dir, "repo")); err != nil {
			b.Fatal(err)
		}
		builds[namespaces] = median(1, func() { deploy(b, dir, r, printedBy("kustomize", "build")) })
		drafts[namespaces] = median(rounds, func() {
			draft := tool(b, dir, os.Getenv("QUOTABOT_BINARY"), "request", "team-50", "limits.memory=40Gi", "--draft", "--config", "quotabot.yaml")
			if !bytes.Contains(draft, []byte("\n+++ ")) {
				b.Fatalf("there is no patch:\n%s", draft)
			}
		})
	}
	b.Logf("a draft takes %v for 100 namespaces and %v for 1,000: %.1f times as long, and the target is at most %d", drafts[100], drafts[1000], float64(drafts[1000])/float64(drafts[100]), target)
	b.Logf("kustomize build takes %v for the 1,000: the draft takes %.3f of that, and the target is under 1", builds[1000], float64(drafts[1000])/float64(builds[1000]))
}
