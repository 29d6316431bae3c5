package notify_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/notify/gitea"
)

const teamsQuota = "kind: ResourceQuota\nmetadata: {name: team-example}\nspec:\n  hard:\n    pods: 16\n"

// surroundings has links and kustomizations on a forge decide between a patch and a ticket.
func surroundings(d forgeDesk) {
	for _, folder := range []string{"tier", "base", "own"} {
		d.Push(d.main, folder+"/quota.yaml", teamsQuota)
	}
	d.Push(d.main, "base/kustomization.yaml", "resources: [quota.yaml]\n")
	d.Push(d.main, "other/kustomization.yaml", "namespace: other\nresources: [../base]\n")
	d.Link(d.main, "file/quota.yaml", "../tier/quota.yaml")
	d.Link(d.main, "folder", "tier")
	ofLink := "new file mode 100644"
	if d.keepsLinks() {
		ofLink = "is a symbolic link"
	}
	for path, want := range map[string]string{
		"file/quota.yaml": ofLink, "folder/quota.yaml": "below the symbolic link folder",
		"tier/quota.yaml": "is shared:", "base/quota.yaml": "has no place for", "own/quota.yaml": "+ pods: 20",
	} {
		file := &d.Desk.Sources[1].Files[0]
		file.Scope, file.Path = "team-example", path
		draft := d.Say("ben", "request team-example pods=20 --draft")
		d.Has(strings.Join(strings.Fields(draft), " "), want)
	}
}

// severalFiles opens one commit that edits a kustomization and adds its patch, and then one that takes both back.
func severalFiles(d forgeDesk) {
	const overlay, added = "team-example/kustomization.yaml", "team-example/more.yaml"
	const before = "namespace: team-example\nresources: [../base]\n"
	d.Push(d.main, "base/quota.yaml", "apiVersion: v1\n"+teamsQuota)
	d.Push(d.main, "base/kustomization.yaml", "resources: [quota.yaml]\n")
	d.Push(d.main, overlay, before)
	d.Push(d.main, "other/kustomization.yaml", "namespace: other\nresources: [../base]\npatches: [{path: more.yaml}]\n")
	d.Push(d.main, "other/more.yaml", "apiVersion: v1\n"+strings.Replace(teamsQuota, "pods", "secrets", 1))
	d.Desk.Sources[1].Files[0].Path = "."
	d.ask("more workers", "team-example", "pods=20")
	d.approve("R1")
	pull := d.only()
	kustomization, message := d.Head(pull.Branch, overlay)
	patch, _ := d.Head(pull.Branch, added)
	d.Has(kustomization+patch+message, "- path: more.yaml", `pods: "20"`, "Quotabot-Request: R1")

	d.Push(d.main, "README", "Something else has changed.")
	d.poll()
	d.End(pull.Number, true)
	d.poll()
	d.Has(d.thread(), "R1 is merged. That does not make it live")
	d.Must(demo.RollOut(d.Path(""), d.request(1).Source, d.request(1).Revision.Changes))
	d.Wait(time.Minute)
	d.Say("ana", "undo R1")
	d.approve("R2")
	undo := d.Entries()[1]
	d.End(undo.Number, true)
	d.poll()
	if text, _ := d.Head(d.main, overlay); text != before || d.request(2).Revision.Patch.MoreFiles[0] != added {
		d.t.Errorf("the undo leaves %q", text)
	}
	d.Has(d.Say("ana", "show R2"), "merged")
}

func (d forgeDesk) keepsLinks() bool {
	site, err := d.host.connect(d.url)
	d.Must(err)
	_, isGitea := site.(*gitea.Site)
	return isGitea
}

// replacedLink gives a namespace a file of its own, where the forge lets it.
func replacedLink(d forgeDesk) {
	const link = "team-example/quota.yaml"
	d.Push(d.main, "tier.yaml", teamsQuota)
	d.Link(d.main, link, "../tier.yaml")
	d.Desk.Sources[1].Files[0].Path = "."
	if d.keepsLinks() {
		d.Has(d.Say("ana", "request team-example pods=20"), "is a symbolic link")
		return
	}
	d.ask("more workers", "team-example", "pods=20")
	d.approve("R1")
	text, _ := d.Head(d.only().Branch, link)
	d.Has(text, "pods: 20")
}

// manyFiles has more than would be read with a call each.
func manyFiles(d forgeDesk) {
	for i := range 105 {
		d.Push(d.main, fmt.Sprintf("a/%d.yaml", i), fmt.Sprint("number: ", i))
	}
	d.Push(d.main, "z/team-example.yaml", teamsQuota)
	d.Desk.Sources[1].Files[0].Path = "."
	draft := func() { d.Has(d.Say("ben", "request team-example pods=20 --draft"), "+    pods: 20") }
	if first, second := d.callsIn(draft), d.callsIn(draft); first > 8 || second >= first {
		d.t.Errorf("two drafts took %d and %d calls", first, second)
	}
}

var layoutPlays = map[string]func(forgeDesk){"surroundings": surroundings, "several files": severalFiles, "a link": replacedLink, "many files": manyFiles}

func TestEveryForgeTakesEveryLayout(t *testing.T) {
	for name, newHost := range fakeHosts() {
		for what, play := range layoutPlays {
			t.Run(name+"/"+what, func(t *testing.T) { play(newForgeDesk(t, newHost(t))) })
		}
	}
}
