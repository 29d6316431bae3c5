//go:build live

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubelab"
)

// The pods of one round are equal, so no order in which the scheduler takes them can change how many workers they need.
func TestTheRealSchedulerNeedsTheCountedWorkers(t *testing.T) {
	lab := kubelab.Connect(t)
	lab.Kubectl("", "create namespace counted")
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // it must repeat
		workers := 0
		addWorkers := func(d *kubedump.Dump, count int) {
			for range count {
				d.Node(fmt.Sprint("counted-", workers), "16", "64Gi")
				workers++
			}
		}
		spec := kubedump.Spec(fmt.Sprint(2+random.IntN(5)), fmt.Sprint(6+random.IntN(25), "Gi"))
		submit := func(d *kubedump.Dump) {
			for i := range 24 {
				d.Pod("counted", fmt.Sprint("job-", i), "", spec).Labels = map[string]string{"waits": "yes"}
			}
		}
		create(lab, func(d *kubedump.Dump) {
			addWorkers(d, 2)
			for i := range workers {
				d.Pod("counted", fmt.Sprint("busy-", i), fmt.Sprint("counted-", i), kubedump.Spec("3", fmt.Sprint(10+random.IntN(50), "Gi")))
			}
			submit(d)
		})
		refusedPods(lab)

		var report struct {
			Sources []struct{ Workers struct{ More int } }
		}
		must(t, json.Unmarshal([]byte(quotabot(t, "", "capacity", "--json", "--kubeconfig", lab.Kubeconfig)), &report))
		more := report.Sources[0].Workers.More

		lab.Kubectl("", "delete pods -n counted -l waits=yes --force --wait=false")
		create(lab, func(d *kubedump.Dump) { addWorkers(d, more-1) })
		create(lab, submit)
		if refusedPods(lab) == 0 {
			t.Errorf("seed %d: %d more workers were counted, and one fewer is enough", seed, more)
		}
		create(lab, func(d *kubedump.Dump) { addWorkers(d, 1) })
		lab.Await(fmt.Sprintf("all pods of seed %d to be placed on %d more workers", seed, more), func() bool { return refusedPods(lab) == 0 })
		lab.Kubectl("", "delete pods,nodes --all -n counted --force --wait=false")
	}
}

// refusedPods counts those without a place, once the scheduler has looked at each.
func refusedPods(lab kubelab.Lab) (refused int) {
	lab.Await("the scheduler's verdicts", func() bool {
		refused = 0
		for _, pod := range kubelab.Get[corev1.PodList](lab, "/api/v1/namespaces/counted/pods").Items {
			if pod.Spec.NodeName != "" {
				continue
			}
			if len(pod.Status.Conditions) == 0 {
				return false
			}
			refused++
		}
		return true
	})
	return refused
}
