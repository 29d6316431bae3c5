package commands_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/storage"
)

// gitops is a rig whose cluster has team-a and team-b, and whose checkout is the folder repo.
type gitops struct {
	*rig.Rig
	t *testing.T
}

type repoFiles map[string]string

// newGitops makes a link of a file whose text starts with "->".
func newGitops(t *testing.T, files repoFiles, entries ...platform.File) gitops {
	t.Helper()
	g := gitops{rig.New(t), t}
	for name, text := range files {
		g.write(name, text)
	}
	for i := range entries {
		entries[i].Repository = g.Path("repo")
	}
	g.Desk.Sources[1].Files = entries
	g.deploy("8Gi")
	return g
}

func (g gitops) write(name, text string) {
	path := g.Path("repo/" + name)
	g.Must(os.MkdirAll(filepath.Dir(path), 0o750))
	if target, isLink := strings.CutPrefix(text, "->"); isLink {
		g.Must(os.Symlink(target, path))
		return
	}
	g.Must(os.WriteFile(path, []byte(text), 0o600))
}

// deploy gives team-a a quota in the cluster.
func (g gitops) deploy(memory string) {
	dump := kubedump.New(g.Now)
	dump.Quota("team-a", "compute", "limits.memory="+memory)
	dump.Quota("team-b", "compute", "limits.memory=8Gi")
	path := g.Path("live-" + memory + ".json")
	g.Must(os.WriteFile(path, dump.JSON(), 0o600))
	g.Desk.Sources[1].Reader = g.Dump(path)
}

func (g gitops) draft(memory string) string {
	reply, err := g.Desk.Run(g.t.Context(), commands.Call{Person: "ben", Words: []string{"request", "team-a", "limits.memory=" + memory, "--draft"}})
	g.Must(err)
	return reply.Draft
}

func gitApply(dir, diff string) error {
	command := exec.CommandContext(context.Background(), "git", "apply")
	command.Dir, command.Stdin = dir, strings.NewReader(diff)
	return command.Run()
}

func quotaOf(namespace, memory string) string {
	metadata := "  name: compute\n"
	if namespace != "" {
		metadata += "  namespace: " + namespace + "\n"
	}
	return "kind: ResourceQuota\nmetadata:\n" + metadata + "spec:\n  hard:\n    limits.memory: " + memory + "\n"
}

func TestARequestBecomesATicketThatSaysWhy(t *testing.T) {
	const patched = "+++ b/"
	own := func(path string) []platform.File { return []platform.File{{Scope: "team-a", Path: path}} }
	values := func(path, key string) []platform.File {
		return []platform.File{{Scope: "team-a", Path: path, Values: map[string]string{"limits.memory": key}}}
	}
	plain, scoped := quotaOf("", "8Gi"), quotaOf("team-a", "8Gi")
	withBase := func(more repoFiles) repoFiles {
		more["base/q.yaml"], more["base/kustomization.yaml"] = plain, "resources: [q.yaml]"
		return more
	}
	const overlay = "namespace: team-a\nresources: [../base]\n"
	operation := func(path, value string) string {
		return overlay + "patches:\n- target: {kind: ResourceQuota}\n  patch: '- {op: replace, path: " + path + ", value: " + value + "}'"
	}
	const tenants = "tenants:\n- name: team-b\n  memory: 8Gi\n- name: team-a\n  memory: 8Gi\n"
	for name, c := range map[string]struct {
		files   repoFiles
		entries []platform.File
		want    string
	}{
		"another spelling": {repoFiles{"q.yaml": quotaOf("", "8192Mi")}, own("q.yaml"), patched},
		"lower":            {repoFiles{"q.yaml": quotaOf("", "4Gi")}, own("q.yaml"), "has `4Gi` for limits.memory, which differs from the live value, `8Gi`"},
		"higher":           {repoFiles{"q.yaml": quotaOf("", "32Gi")}, own("q.yaml"), "differs from the live value"},

		"named for two scopes":       {repoFiles{"q.yaml": plain}, []platform.File{{Scope: "team-a", Path: "q.yaml"}, {Scope: "gone", Path: "q.yaml"}}, "is shared"},
		"named for the rest":         {repoFiles{"team-a.yaml": plain}, []platform.File{{Scope: "team-b", Path: "team-a.yaml"}, {Scope: "*", Path: "{scope}.yaml"}}, "is shared"},
		"named twice, with its name": {repoFiles{"q.yaml": scoped}, []platform.File{{Scope: "team-a", Path: "q.yaml"}, {Scope: "team-b", Path: "q.yaml"}}, patched},
		"a link":                     {repoFiles{"t.yaml": plain, "q.yaml": "->t.yaml"}, own("q.yaml"), patched + "q.yaml"},
		"a linked folder":            {repoFiles{"t/q.yaml": plain, "a": "->t"}, own("a/q.yaml"), "below the symbolic link a"},
		"the target of a link":       {repoFiles{"a/q.yaml": plain, "b/q.yaml": "->../a/q.yaml"}, own("a/q.yaml"), "is shared"},

		"one overlay":             {withBase(repoFiles{"a/kustomization.yaml": overlay}), own("base/q.yaml"), patched},
		"another's overlay":       {withBase(repoFiles{"a/kustomization.yaml": overlay, "b/kustomization.yml": "namespace: team-b\nbases: [../a]"}), own("base/q.yaml"), "is shared"},
		"two clusters":            {withBase(repoFiles{"a/kustomization.yaml": overlay, "b/kustomization.yaml": overlay}), own("base/q.yaml"), "could come from a/kustomization.yaml or b/kustomization.yaml"},
		"overridden alike":        {withBase(repoFiles{"a/kustomization.yaml": operation("/spec/hard/limits.memory", "8Gi")}), own("base/q.yaml"), patched + "a/kustomization.yaml"},
		"another key overridden":  {withBase(repoFiles{"a/kustomization.yaml": operation("/spec/hard/pods", "8")}), own("base/q.yaml"), patched},
		"another cluster's value": {withBase(repoFiles{"a/kustomization.yaml": overlay, "b/kustomization.yaml": operation("/spec/hard/limits.memory", "2Gi")}), own("base/q.yaml"), patched},
		"a patch file":            {withBase(repoFiles{"a/kustomization.yaml": overlay + "patchesStrategicMerge: [p.yaml]", "a/p.yaml": plain}), own("base/q.yaml"), patched + "a/p.yaml"},
		"the patch file itself":   {withBase(repoFiles{"a/kustomization.yaml": overlay + "patches: [{path: p.yaml}]", "a/p.yaml": plain}), own("a/p.yaml"), patched},
		"a component's patch": {
			withBase(repoFiles{"a/kustomization.yaml": overlay + "components: [../c]", "c/kustomization.yaml": "kind: Component\npatches: [{path: p.yaml}]", "c/p.yaml": plain}),
			own("base/q.yaml"), patched + "a/kustomization.yaml",
		},
		"a replacement without a source": {
			withBase(repoFiles{"a/kustomization.yaml": overlay + "replacements: [{targets: [{select: {name: compute}, fieldPaths: ['spec.hard.[limits.memory]']}]}]"}),
			own("base/q.yaml"), "a/kustomization.yaml cannot be rendered",
		},

		"a dump beside it":     {repoFiles{"q.yaml": scoped, "dump.json": `{"kind": "List", "items": [{"kind": "ResourceQuota", "metadata": {"name": "compute", "namespace": "team-a"}, "spec": {"hard": {"limits.memory": "8Gi"}}}]}`}, own("."), patched + "q.yaml"},
		"nowhere":              {repoFiles{"README": ""}, own("."), "I found nothing in the repository that gives ResourceQuota compute"},
		"one cluster's folder": {repoFiles{"prod/q.yaml": scoped, "test/q.yaml": scoped}, own("test"), patched + "test/q.yaml"},
		"a folder of output":   {repoFiles{"auto-generated/q.yaml": scoped}, own("auto-generated/q.yaml"), "is generated"},
		"a chart's template":   {repoFiles{"q.yaml": quotaOf("{{ .Release.Namespace }}", "8Gi")}, own("q.yaml"), "a template"},
		"Jinja":                {repoFiles{"q.yaml.j2": scoped}, own("q.yaml.j2"), "written in Jinja"},
		"Terraform":            {repoFiles{"quotas": "# Quotas\nresource \"kubernetes_resource_quota\" \"a\" {\n  # a: b\n}\n"}, own("quotas"), "written in Terraform"},
		"JSON": {
			repoFiles{"q.json": `{"kind": "ResourceQuota", "metadata": {"name": "compute"}, "spec": {"hard": {"limits.memory": "8Gi"}}}`}, own("q.json"), patched,
		},
		"a new key in JSON": {repoFiles{"v.json": `{"team-a": {"cpu": 1}}`}, values("v.json", "team-a.memory"), `+{"team-a": {"memory": "12Gi", "cpu": 1}}`},

		"another's item":     {repoFiles{"v.yaml": tenants}, values("v.yaml", "tenants.0.memory"), "name: team-a - memory: 8Gi + memory: 12Gi"},
		"an item of no name": {repoFiles{"v.yaml": "tenants:\n- memory: 8Gi\n"}, values("v.yaml", "tenants.0.memory"), "list index"},
		"its own item":       {repoFiles{"v.yaml": tenants}, values("v.yaml", "tenants.1.memory"), patched},
		"a default":          {repoFiles{"v.yaml": "for: [team-a, team-b]\ndefaults: {memory: 8Gi}"}, values("v.yaml", "defaults.memory"), "is shared"},
		"a short key":        {repoFiles{"v.yaml": "a: {memory: 8Gi}\nteam-b: {memory: 8Gi}"}, values("v.yaml", "a.memory"), patched},
		"a second file":      {repoFiles{"values.yaml": "memory: 8Gi", "values-prod.yaml": "memory: 8Gi"}, values("values.yaml", "memory"), "overridden by values-prod.yaml"},
		"the second file":    {repoFiles{"values.yaml": "memory: 8Gi", "values-prod.yaml": "memory: 8Gi", "values-test.yaml": "memory: 8Gi"}, values("values-prod.yaml", "memory"), patched},
		"a neighbour's file": {repoFiles{"team-a.yaml": "memory: 8Gi", "team-b.yaml": "memory: 8Gi"}, values("team-a.yaml", "memory"), patched},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGitops(t, c.files, c.entries...)
			draft := strings.Join(strings.Fields(g.draft("12Gi")), " ")
			g.Has(draft, c.want)
			if !strings.Contains(c.want, "+") {
				g.Lacks(draft, patched, "team-b")
				g.Has(g.Say("ana", "request team-a limits.memory=12Gi --preview"), c.want, "becomes a ticket")
			}
		})
	}
}

func ownQuota(t *testing.T) gitops {
	t.Helper()
	return newGitops(t, repoFiles{"team-a.yaml": quotaOf("team-a", "8Gi")}, platform.File{Scope: "*", Path: "{scope}.yaml"})
}

func (g gitops) open() {
	g.Say("ana", "request team-a limits.memory=12Gi")
	g.Say("ben", "approve R1")
}

func TestAnEarlierRequestExplainsAFileThatIsOutOfStep(t *testing.T) {
	t.Run("merged and not live", func(t *testing.T) {
		g := ownQuota(t)
		g.open()
		g.write("team-a.yaml", quotaOf("team-a", "12Gi"))
		g.Has(g.draft("16Gi"), "-    limits.memory: 12Gi")
		g.Refuses("ana", "request team-a limits.memory=12Gi", "only need deploying")
	})
	t.Run("live and not merged", func(t *testing.T) {
		g := ownQuota(t)
		g.open()
		g.deploy("12Gi")
		g.Wait(0)
		g.Has(g.draft("16Gi"), "-    limits.memory: 8Gi")
	})
	t.Run("but not once it was both", func(t *testing.T) {
		g := ownQuota(t)
		g.open()
		g.write("team-a.yaml", quotaOf("team-a", "12Gi"))
		g.deploy("12Gi")
		g.Wait(0)
		g.Wait(0)
		g.deploy("10Gi")
		g.Has(g.draft("16Gi"), "differs")
	})
}

func TestAHunkLandsOnNoLookAlike(t *testing.T) {
	const filler = "    a: 1\n    b: 1\n    c: 1\n    d: 1\n"
	const spec = "spec:\n  hard:\n" + filler + "    limits.memory: 8Gi\n    e: 1\n    f: 1\n    g: 1\n    h: 1\n"
	const body = filler + "    memory: 8Gi\n    e: 1\n    f: 1\n    g: 1\n"
	for name, c := range map[string]struct{ head, block, key string }{
		"the namespace above": {"", "---\nkind: ResourceQuota\nmetadata:\n  namespace: NAME\n  name: compute\n" + spec, ""},
		"the namespace below": {"", "---\nkind: ResourceQuota\n" + spec + "metadata:\n  name: compute\n  namespace: NAME\n", ""},
		"a tenant's key":      {"tenants:\n", "  NAME:\n" + body, "tenants.{scope}.memory"},
		"an item's name":      {"tenants:\n", "  - x: 1\n" + body + "    name: NAME\n", "tenants.0.memory"},
	} {
		t.Run(name, func(t *testing.T) {
			block := func(name string) string { return strings.Replace(c.block, "NAME", name, 1) }
			entry := platform.File{Scope: "team-a", Path: "q.yaml"}
			if c.key != "" {
				entry.Values = map[string]string{"limits.memory": c.key}
			}
			g := newGitops(t, repoFiles{"q.yaml": c.head + block("team-a")}, entry)
			draft := g.draft("12Gi")
			_, hunks, _ := strings.Cut(draft, "\n@@")
			g.Has(hunks, "team-a")
			if _, err := exec.LookPath("git"); err != nil {
				t.Skip("the rest takes git")
			}
			g.write("q.yaml", c.head+block("team-new")+block("team-a"))
			want := c.head + block("team-new") + strings.Replace(block("team-a"), "8Gi", "12Gi", 1)
			if gitApply(g.Path("repo"), draft) == nil && g.Read("repo/q.yaml") != want {
				t.Errorf("got:\n%s", g.Read("repo/q.yaml"))
			}
			g.write("q.yaml", c.head+block("team-a"))
			g.Must(gitApply(g.Path("repo"), draft))
		})
	}
}

func TestAPoolsHunkHasItsID(t *testing.T) {
	r := rig.New(t)
	draft := r.Say("ben", "request ml/cpu-64 max=5 --draft")
	_, hunks, _ := strings.Cut(draft, "@@")
	r.Has(hunks, "pool_id: ml/cpu-{cores}", "- cores: 64")
}

func TestOnlyOurStopgapExplainsALowerLiveCap(t *testing.T) {
	for live, want := range map[string]string{"6": "-      maxCapacity: 1000", "7": "differs from the live value"} {
		r := rig.New(t)
		r.Must(os.CopyFS(r.Path("repo"), os.DirFS(r.Path("ci"))))
		ci := &r.Desk.Sources[0]
		ci.Reader, ci.Files = rig.AsDeployed{Files: ci.Reader}, []platform.File{{Scope: "*", Repository: r.Path("repo"), Path: "worker-pools.yml"}}
		r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
		r.Say("ben", "deny R1")
		r.Edit("ci/worker-pools.yml", "maxCapacity: 1000\n      regions: *both-regions\n      instance_types:\n        - machine_type: n2-highmem",
			"maxCapacity: "+live+"\n      regions: *both-regions\n      instance_types:\n        - machine_type: n2-highmem")
		reply, err := r.Desk.Run(t.Context(), commands.Call{Person: "ben", Words: []string{"request", "ml/cpu-64", "max=4", "--draft"}})
		r.Must(err)
		r.Has(strings.ReplaceAll(reply.Draft, "\n", " "), want)
	}
}

func TestACheckoutIsOnePlaceHoweverItIsSpelt(t *testing.T) {
	for stored, want := range map[string]storage.State{"link": storage.Opened, "repo": storage.Opened, "../repo": storage.Opened, ".": storage.Opened, "copy": storage.Proposed} {
		g := ownQuota(t)
		g.Must(os.Symlink("repo", g.Path("link")))
		g.Must(os.CopyFS(g.Path("copy"), os.DirFS(g.Path("repo"))))
		g.Say("ana", "request team-a limits.memory=12Gi")
		r := g.Request(1, storage.Proposed, 1)
		r.Revision.Patch.Repository, r.State = stored, storage.Approved
		g.Must(g.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error {
			return tx.Advance(&r, storage.Step{Person: "ben", Action: storage.Action(storage.Approved)})
		}))
		g.Wait(0)
		g.Request(1, want, map[storage.State]int{storage.Opened: 1, storage.Proposed: 2}[want])
	}
}

func TestCancellingRemovesOnlyOurOwnFiles(t *testing.T) {
	const file = "patches/R1.patch"
	cancel := func(g gitops, stays bool, words ...string) {
		g.t.Helper()
		g.Say("ana", "cancel R1")
		g.Has(g.Chat.Text("R1/withdrawn"), words...)
		g.Has(g.Say("ben", "show R1"), words...)
		if (g.Read(file) != "") != stays {
			g.t.Errorf("the file has %q", g.Read(file))
		}
	}
	forget := func(g gitops, change func(*storage.Delivery)) {
		r := g.Request(1, storage.Opened, 1)
		change(&r.Delivery)
		g.Must(g.Desk.Store.Update(g.t.Context(), func(tx *storage.Tx) error { return tx.SetDelivery(r) }))
	}
	for name, play := range map[string]func(gitops){
		"as it was written": func(g gitops) { cancel(g, false, "I removed the patch file "+g.Path(file)) },
		"edited": func(g gitops) {
			g.Edit(file, "ben approved it", "ben and cleo approved it")
			cancel(g, true, "someone has changed it", g.Path(file))
		},
		"moved away": func(g gitops) {
			g.Must(os.Remove(g.Path(file)))
			cancel(g, false, "is no longer there")
		},
		"applied": func(g gitops) {
			g.write("team-a.yaml", quotaOf("team-a", "12Gi"))
			cancel(g, false, "has the new values already")
		},
		"written just before a crash": func(g gitops) {
			forget(g, func(d *storage.Delivery) { d.Patch = nil })
			cancel(g, false, "I removed")
		},
		"written without a digest, under a relative path": func(g gitops) {
			forget(g, func(d *storage.Delivery) { d.Written, d.Patch.At = nil, file })
			cancel(g, false, "I removed")
		},
		"closed without a withdrawal": func(g gitops) {
			r := g.Request(1, storage.Opened, 1)
			before := r
			r.State = storage.Closed
			g.Must(g.Desk.Store.Update(g.t.Context(), func(tx *storage.Tx) error {
				g.Must(tx.Advance(&r, storage.Step{Person: "ana", Action: storage.Action(storage.Closed)}))
				return tx.SetDelivery(before)
			}))
			g.Wait(time.Hour)
			g.Has(g.Read(file), "ben approved it")
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := ownQuota(t)
			g.open()
			play(g)
		})
	}
	t.Run("a ticket, beside another database's", func(t *testing.T) {
		g := newGitops(t, nil)
		g.Must(os.Mkdir(g.Path("tickets"), 0o750))
		g.Must(os.WriteFile(g.Path("tickets/R1.txt"), []byte("Theirs\n\nQuotabot-Request: R1 revision 1\n"), 0o600))
		g.open()
		cancel(g, false, "I removed the ticket file "+g.Path("tickets/R1-2.txt"))
		g.Has(g.Read("tickets/R1.txt"), "Theirs")
	})
}

func TestAnOpenPatchWithLessContextIsMadeAgainOnlyIfItCouldMiss(t *testing.T) {
	g := ownQuota(t)
	g.open()
	r := g.Request(1, storage.Opened, 1)
	r.Revision.Patch.Diff = "--- a/team-a.yaml\n+++ b/team-a.yaml\n@@ -6,2 +6,2 @@\n   hard:\n-    limits.memory: 8Gi\n+    limits.memory: 12Gi\n"
	g.Must(g.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error { return tx.Advance(&r, storage.Step{Action: storage.Delayed}) }))
	for _, lookAlike := range []string{"", quotaOf("team-new", "8Gi") + "---\n"} {
		g.write("team-a.yaml", lookAlike+quotaOf("team-a", "8Gi"))
		g.Wait(time.Minute)
		if _, outdated := g.Request(1, storage.Opened, 1).Last(storage.Outdated); outdated != (lookAlike != "") {
			t.Errorf("below %q, outdated is %v", lookAlike, outdated)
		}
	}
}
