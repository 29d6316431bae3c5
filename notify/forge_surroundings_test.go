package notify_test

import (
	"strings"
	"testing"
)

// surroundings has links and kustomizations on a forge turn a request into a ticket.
func surroundings(d forgeDesk) {
	const quota = "kind: ResourceQuota\nmetadata: {name: team-example}\nspec:\n  hard:\n    pods: 16\n"
	for _, folder := range []string{"tier", "base", "own"} {
		d.Push(d.main, folder+"/quota.yaml", quota)
	}
	d.Push(d.main, "base/kustomization.yaml", "resources: [quota.yaml]\n")
	d.Push(d.main, "other/kustomization.yaml", "namespace: other\nresources: [../base]\n")
	d.Link(d.main, "file/quota.yaml", "../tier/quota.yaml")
	d.Link(d.main, "folder", "tier")
	for path, want := range map[string]string{
		"file/quota.yaml": "is a symbolic link", "folder/quota.yaml": "below the symbolic link folder",
		"tier/quota.yaml": "is shared:", "base/quota.yaml": "is shared:", "own/quota.yaml": "+ pods: 20",
	} {
		file := &d.Desk.Sources[1].Files[0]
		file.Scope, file.Path = "team-example", path
		draft := d.Say("ben", "request team-example pods=20 --draft")
		d.Has(strings.Join(strings.Fields(draft), " "), want)
	}
}

func TestWhatSurroundsAFileOnAForgeCanMakeATicket(t *testing.T) {
	for name, newHost := range fakeHosts() {
		t.Run(name, func(t *testing.T) { surroundings(newForgeDesk(t, newHost(t))) })
	}
}
