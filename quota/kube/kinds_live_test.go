//go:build live

package kube_test

import (
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/kubelab"
	"github.com/quotabot/quotabot/quota/kube"
)

// everyKind has a stuck job of each kind, each in a namespace of its own, and one worker with 6 GiB free.
const everyKind = `
{apiVersion: v1, kind: Node, metadata: {name: kinds}, status: {allocatable: {cpu: 8, memory: 16Gi, pods: 110}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: filler, namespace: default}, spec: {nodeName: kinds, containers: [SIZE(10Gi)]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: pod, namespace: pod}, spec: {containers: [SIZE(8Gi)]}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: cron, namespace: cron},
 spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [SIZE(20Gi)]}}}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: pending, namespace: pending},
 spec: {replicas: 2, selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [SIZE(7Gi)]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: refused, namespace: refused},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [SIZE(5Gi)]}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: set, namespace: set},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [SIZE(9Gi)]}}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: claim, namespace: claim},
 spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [SIZE(1Gi)]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
`

func TestTheRealSchedulerAndKubectlOnEveryKind(t *testing.T) {
	a := apiServer{kubelab.Connect(t)}
	kubectl := func(input, args string) []byte { return []byte(a.Kubectl(input, args)) }
	want := map[string]string{
		"pod": "waiting no-room-now:memory 6Gi", "cron": "blocked too-large:memory 6Gi", "pending": "waiting no-room-now:memory 6Gi",
		"refused": "blocked over-quota:requests.memory 3Gi", "set": "waiting no-room-now:memory 6Gi", "claim": "blocked storage:claim-unbound 0",
	}
	for namespace := range want {
		kubectl("", "create namespace "+namespace)
	}
	kubectl("", "create quota all -n refused --hard=requests.memory=3Gi")
	a.usage("refused")
	kubectl("---"+strings.NewReplacer("SIZE(", "{name: job, image: example.invalid/job, resources: {limits: {memory: ", "Gi)", "Gi}}}").Replace(everyKind), "create -f -")
	kubectl("", "create job run --from=cronjob/cron -n cron")
	for namespace := range want {
		a.Await("the job in "+namespace, func() bool {
			events := a.Do("GET", in(namespace, "events"), nil)
			return strings.Contains(events, "FailedScheduling") || strings.Contains(events, "FailedCreate")
		})
	}
	get := strings.TrimSuffix(strings.TrimPrefix(kube.DumpCommand, "kubectl "), "json > cluster.json")
	for _, format := range []string{"json", "yaml"} {
		dump := kubectl("", get+format)
		for name, want := range want {
			if got := gist(diagnose(t, dump, name)); got != want {
				t.Errorf("%s in %s: got %q; want %q", name, format, got, want)
			}
		}
	}
	kubectl("", "delete node/kinds pod/filler --force --wait=false")
	kubectl("", "delete deployments,statefulsets,cronjobs,pods --all -A --force --wait=false")
}
