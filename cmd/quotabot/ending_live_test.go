//go:build live

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/forgefake"
	"github.com/quotabot/quotabot/fixtures/forgelab"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubelab"
)

func podQuota(namespace string, pods int) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: all, namespace: %s}\nspec:\n  hard:\n    pods: %d\n", namespace, pods)
}

// TestARealRaiseEnds deploys whatever Gitea's default branch has, and lets the API server say what that allows.
func TestARealRaiseEnds(t *testing.T) {
	const namespace, file = "for-a-while", "for-a-while.yaml"
	lab := kubelab.Connect(t)
	repository := forgelab.OnGitea(t)
	s := newScene(t, "", fmt.Sprintf("poll_every: 1s\nforges: {hub: {kind: gitea, url: %q, token: %q}}", repository.URL, repository.BotToken), newSlack(t, false))
	s.reconfigure("from: cluster.json", fmt.Sprintf("kubernetes: {kubeconfig: %q}", lab.Kubeconfig))
	s.reconfigure("files: [", fmt.Sprintf("files: [{scope: %s, forge: hub, repository: %s, path: %s}, ", namespace, repository.Name, file))
	deploy := func() string {
		text, _ := repository.Head(forgelab.Main, file)
		lab.Kubectl(text, "apply -f -")
		return text
	}
	const pods = "/api/v1/namespaces/" + namespace + "/pods"
	admits := func(name, query string) bool {
		pod := fmt.Appendf(nil, `{"metadata": {"name": %q}, "spec": {"containers": [{"name": "job", "image": "example.invalid/job"}]}}`, name)
		_, admitted := lab.Try(http.MethodPost, pods+query, pod)
		return admitted
	}
	lab.Kubectl("", "create namespace "+namespace)
	repository.Push(forgelab.Main, file, podQuota(namespace, 1))
	deploy()
	lab.Await("the first pod", func() bool { return admits("first", "") })

	s.start()
	s.ask("ana", help, "request "+namespace+" pods=3 for=20s", "for 20 seconds")
	s.ask("ben", ops, "approve R1")
	s.shows(help, "R1 is approved and opened: ")
	if body := repository.Entries()[0].Body; !strings.Contains(body, "It ends 20 seconds after it is live") {
		t.Errorf("the pull request does not give the end:\n%s", body)
	}
	repository.End(1, true)
	s.shows(help, "R1 is merged")
	deploy()
	lab.Await("a pod above the old limit", func() bool { return admits("second", "") })
	s.shows(help, "R1 is live", "It ends at ")
	s.pinged(s.shows(help, "R1 ends at ", "goes back to 1", "request R1 for=3d"), "ana")
	s.stop()

	s.start().shows(help, "R2 is approved and opened: ")
	repository.End(2, true)
	s.shows(help, "R2 is merged")
	if text := deploy(); text != podQuota(namespace, 1) {
		t.Errorf("the file is not as it was:\n%s", text)
	}
	s.shows(help, "R2 is live")
	lab.Await("a third pod to be refused", func() bool { return !admits("third", "?dryRun=All") })
	s.equal("pull requests", len(repository.Entries()), 2)
	s.equal("approvals by a person", s.count("steps WHERE action = 'approved' AND person <> ''"), 1)
	lab.Do(http.MethodDelete, pods+"?gracePeriodSeconds=0", nil)
}

// TestKilledWhileRaisesEnd has a raise end each second, while the program is killed again and again.
func TestKilledWhileRaisesEnd(t *testing.T) {
	const raises = 24
	c := newCrashing(t)
	random := rand.New(rand.NewPCG(2, 8)) //nolint:gosec // seeded
	c.reconfigure("people:", "poll_every: 1s\npeople:")
	c.start()
	deployed := kubedump.New(time.Now())
	for i := 1; i <= raises; i++ {
		c.ask("ana", help, fmt.Sprintf("request t-%d pods=20 for=%ds", i, 5+i), fmt.Sprintf("R%d ", i))
		c.ask("ben", help, fmt.Sprintf("approve R%d", i))
		deployed.Quota(fmt.Sprint("t-", i), "all", "pods=20")
	}
	c.settle()
	for i := 1; i <= raises; i++ {
		c.site.End(i, true)
	}
	eventually(t, func() (bool, string) { return c.count("steps WHERE action = 'merged'") == raises, "not all are merged" })
	c.write("cluster.json", string(deployed.JSON()))
	eventually(t, func() (bool, string) { return c.count("steps WHERE action = 'live'") == raises, "not all are live" })
	c.stop()

	kills, inForge := 0, 0
	for ; c.count("steps WHERE action = 'ended'") < raises; kills++ {
		c.freeTheRoom()
		c.victim.Store(c.start().server)
		c.fuse.Store(1 + random.Int64N(12))
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
		c.kill()
		if c.fuse.Swap(0) <= 0 {
			inForge++
		}
	}
	c.start().settle()
	t.Logf("%d kills, %d of them within a forge's call", kills, inForge)
	if inForge < 5 {
		t.Error("too few kills met the forge")
	}
	c.equal("requests", c.count("requests"), 2*raises)
	c.equal("returns that are opened", c.count("requests WHERE state = 'opened'"), raises)
	c.equal("ends", c.count("steps WHERE action = 'ended'"), raises)
	for i := 1; i <= raises; i++ {
		returns := slices.DeleteFunc(c.site.Entries(), func(e forgefake.Entry) bool { return !strings.HasSuffix(e.Title, fmt.Sprintf("as R%d has ended", i)) })
		if len(returns) != 1 {
			t.Fatalf("R%d has %d returns", i, len(returns))
		}
		team := fmt.Sprint("t-", i)
		if text, _ := c.site.Head(returns[0].Branch, team+".yaml"); text != podQuota(team, 10) {
			t.Errorf("the return of R%d leaves:\n%s", i, text)
		}
	}
}
