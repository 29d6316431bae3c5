//go:build live

package main

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubelab"
)

// The bot has only the rights that we ship.
func TestFortyRealTeams(t *testing.T) {
	lab := kubelab.Connect(t)
	lab.Kubectl("{apiVersion: v1, kind: Namespace, metadata: {name: quotabot}}", "apply -f -")
	lab.Kubectl("", "apply -f ../../docs/kubernetes-rbac.yaml -f ../../docs/kubernetes-rbac-owners.yaml")
	account := realCluster{scene: &scene{t: t}, lab: lab}
	fortyTeams(t, teamsCluster{
		kubeconfig: account.signIn("quotabot", "quotabot"),
		create: func(add func(*kubedump.Dump)) {
			create(lab, add)
			lab.Await("the quotas to be counted", func() bool {
				return !strings.Contains(lab.Kubectl("", "get quota -A -o custom-columns=USED:.status.used"), "<none>")
			})
		},
		hideBindings: func() {
			lab.Kubectl("", "delete -f ../../docs/kubernetes-rbac-owners.yaml")
			lab.Await("the right to go", func() bool {
				return lab.KubectlCommand("auth can-i list rolebindings -A --as system:serviceaccount:quotabot:quotabot").Run() != nil
			})
		},
	})
}
