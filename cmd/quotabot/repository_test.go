package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/kubedump"
)

// changedSite has a cluster, and its repository before a change and after it.
type changedSite struct {
	t   *testing.T
	dir string
}

const smallTier = "kind: ResourceQuota\nmetadata: {name: small}\nspec: {hard: {requests.memory: 8Gi}}\n---\n" +
	"kind: LimitRange\nmetadata: {name: NAME}\nspec: {limits: [{type: Container, max: {memory: 6Gi}}]}\n"

func newChangedSite(t *testing.T) changedSite {
	s := changedSite{t, t.TempDir()}
	d := kubedump.New(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC))
	d.Node("worker", "16", "32Gi")
	d.Pod("team-a", "import", "worker", kubedump.Spec("1", "5Gi"))
	for _, namespace := range []string{"team-a", "team-b", "team-c"} {
		d.Quota(namespace, "small", "requests.memory=8Gi")
	}
	d.LimitRange("team-a", "memory=6Gi", "")
	s.write("cluster.json", string(d.JSON()))
	s.write("quotabot.yaml", "events_token: a-token-for-the-test\nsources: [{name: cluster, from: cluster.json, files: [{repository: after}]}]")
	for _, version := range []string{"before/", "after/"} {
		s.write(version+"tiers/small/q.yaml", strings.Replace(smallTier, "NAME", "team-a", 1))
		s.write(version+"tiers/small/kustomization.yaml", "resources: [q.yaml]")
		s.write(version+"team-a/kustomization.yaml", "namespace: team-a\nresources: [../tiers/small]\n")
		s.write(version+"team-b/kustomization.yaml", "namespace: team-b\nresources: [../tiers/small]\n")
	}
	return s
}

func (s changedSite) write(name, text string) {
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

// says runs a line in which ./ is the site's folder.
func (s changedSite) says(line string, code int, parts ...string) {
	s.t.Helper()
	var out bytes.Buffer
	got := run(s.t.Context(), strings.Fields(strings.ReplaceAll(line, "./", s.dir+"/")), streams{strings.NewReader(""), &out, &out})
	if text := strings.Join(strings.Fields(out.String()), " "); got != code || !hasAll(text, parts) {
		s.t.Errorf("%s: exit %d; want %d and %q:\n%s", line, got, code, parts, &out)
	}
}

func TestCheckListsEachScopeWithItsFile(t *testing.T) {
	newChangedSite(t).says("check --config ./quotabot.yaml", 0,
		"team-a is patched in team-a/kustomization.yaml ok", "team-c would get a ticket. I found nothing in the repository that gives ResourceQuota small")
}

func TestAnAuditSaysWhatAChangeToTheRepositoryDoes(t *testing.T) {
	const audit = "audit --check --baseline ./before --config ./quotabot.yaml"
	tier := func(old, replacement string) string {
		return strings.NewReplacer("NAME", "team-a", old, replacement).Replace(smallTier)
	}
	for name, c := range map[string]struct {
		file, text string
		code       int
		want       []string
	}{
		"nothing":          {"README", "Words.", 0, []string{"moves no limit"}},
		"a modest raise":   {"tiers/small/q.yaml", tier("8Gi", "10Gi"), 0, []string{"moves 2 limits", "team-b requests.memory 8Gi 10Gi"}},
		"another name":     {"tiers/small/q.yaml", tier("name: small", "name: basic"), 0, []string{"moves no limit"}},
		"below the use":    {"tiers/small/q.yaml", tier("8Gi", "4Gi"), 2, []string{"team-a uses 5 GiB of requests.memory now, which is above the new 4 GiB"}},
		"a lower cap":      {"tiers/small/q.yaml", tier("6Gi", "2Gi"), 2, []string{"team-a/import would be refused at its next start: it asks for 5 GiB, and max.memory would be 2 GiB"}},
		"a higher minimum": {"tiers/small/q.yaml", tier("6Gi}", "6Gi}, min: {memory: 5632Mi}"), 2, []string{"team-a/import would be refused at its next start: it asks for 5 GiB of memory, and the minimum would be 5.5 GiB"}},
		"a low minimum":    {"tiers/small/q.yaml", tier("6Gi}", "6Gi}, min: {memory: 1Gi}"), 0, []string{"moves the minimums or defaults of 2 LimitRanges, and I found no harm"}},
		"above it all":     {"tiers/small/q.yaml", tier("8Gi", "16Gi"), 2, []string{"would add up to 40 GiB, up from 24 GiB, and the cluster has 32 GiB"}},
		"a new tenant":     {"new.yaml", "kind: ResourceQuota\nmetadata: {name: q, namespace: new}\nspec: {hard: {requests.memory: 9Gi}}", 2, []string{"would add up to 33 GiB"}},
		"a broken overlay": {"team-a/kustomization.yaml", "namespace: team-a\nresources: [../tiers/small, gone.yaml]", 1, []string{"team-a/kustomization.yaml cannot be rendered"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newChangedSite(t)
			s.write("after/"+c.file, c.text)
			s.says(audit, c.code, c.want...)
			s.says("audit --check --baseline ./before --repository ./after --from ./cluster.json", c.code, c.want...)
			s.says("audit --check --baseline ./before --from ./after --from ./cluster.json", c.code, c.want...)
		})
	}
	s := newChangedSite(t)
	s.write("after/tiers/small/q.yaml", tier("8Gi", "4Gi"))
	s.says(audit+" --json", 2, `"problem": "below-use", "scope": "team-a"`, `"amount": 5368709120`)
	s.says("audit --baseline ./after --config ./quotabot.yaml", 1, "is both the baseline and the changed repository")
}

func TestAnAuditTriesJobsWithTheNewDefaults(t *testing.T) {
	for replacement, want := range map[string]string{
		"max: {memory: 6Gi}, default: {memory: 1Gi}":   "team-a/sized would be refused at its next start: it asks for 2 GiB of memory, and its limit would be 1 GiB by default",
		"max: {memory: 12Gi}, default: {memory: 10Gi}": "team-a/unsized would be refused at its next start: with the new defaults it asks for 10 GiB of requests.memory, and small allows 8 GiB",
	} {
		s := newChangedSite(t)
		d := kubedump.New(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC))
		d.Node("worker", "16", "32Gi")
		d.Quota("team-a", "small", "requests.memory=8Gi")
		d.LimitRange("team-a", "memory=6Gi", "")
		for name, resources := range map[string]string{"sized": "{requests: {memory: 2Gi}}", "unsized": "{}"} {
			d.YAML("{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name + ", namespace: team-a}, " +
				"spec: {replicas: 1, template: {spec: {containers: [{name: main, resources: " + resources + "}]}}}}")
		}
		s.write("cluster.json", string(d.JSON()))
		s.write("after/tiers/small/q.yaml", strings.NewReplacer("NAME", "team-a", "max: {memory: 6Gi}", replacement).Replace(smallTier))
		s.says("audit --check --baseline ./before --config ./quotabot.yaml", 2, want, "has 1 problem")
	}
}
