//go:build live

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubelab"
)

// realCluster is a scene whose source "cluster" is the lab's, read with the rights that we ship.
type realCluster struct {
	*scene
	lab        kubelab.Lab
	kubeconfig string
}

var uids = regexp.MustCompile(`"uid": "[^"]*",`)

func create(lab kubelab.Lab, add func(*kubedump.Dump)) {
	d := kubedump.New(time.Now())
	add(d)
	lab.Kubectl(uids.ReplaceAllString(string(d.JSON()), ""), "create -f -")
}

// signIn writes a kubeconfig for a service account.
func (c realCluster) signIn(namespace, account string) string {
	admin, err := os.ReadFile(c.lab.Kubeconfig)
	must(c.t, err)
	token := strings.TrimSpace(c.lab.Kubectl("", "create token "+account+" -n "+namespace))
	path := filepath.Join(c.lab.Dir, account+".kubeconfig")
	must(c.t, os.WriteFile(path, regexp.MustCompile(`token: ".*"`).ReplaceAll(admin, []byte("token: "+token)), 0o600))
	return path
}

func (c realCluster) podOf(job string) (pod corev1.Pod) {
	c.lab.Await("a pod of "+job, func() bool {
		pods := kubelab.Get[corev1.PodList](c.lab, "/api/v1/namespaces/tool-example/pods?labelSelector=job-name%3D"+job).Items
		pod = append(pods, corev1.Pod{})[0]
		return pod.Spec.NodeName != ""
	})
	return pod
}

// report plays the kubelet.
func (c realCluster) report(pod corev1.Pod) {
	status, err := json.Marshal(pod.Status)
	must(c.t, err)
	c.lab.Do(http.MethodPatch, "/api/v1/namespaces/tool-example/pods/"+pod.Name+"/status", fmt.Appendf(nil, `{"status":%s}`, status))
}

func (c realCluster) gone(job string) {
	c.lab.Await(job+" to be deleted", func() bool {
		_, exists := c.lab.Try(http.MethodGet, "/apis/batch/v1/namespaces/tool-example/jobs/"+job, nil)
		return !exists
	})
}

// submit makes a job that is deleted as soon as it ends, and is not tried again.
func (c realCluster) submit(name, mem, request string) {
	create(c.lab, func(d *kubedump.Dump) {
		job := d.ToolforgeJob("tool-example", name, mem, request)
		job.Spec.BackoffLimit, job.Spec.TTLSecondsAfterFinished = new(int32(0)), new(int32(0))
		job.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: kubedump.Secret}}
		if name == "slow" {
			job.Spec.ActiveDeadlineSeconds = new(int64(2))
		}
	})
}

// says asks until the answer has every part.
func (c realCluster) says(question string, parts ...string) {
	c.t.Helper()
	eventually(c.t, func() (bool, string) {
		answer := c.ask("ana", help, question).Text
		return hasAll(answer, parts), fmt.Sprintf("%s\ngot: %s\nwant: %q", question, answer, parts)
	})
}

const workerBytes, gibibyte = 15872 << 20, 1 << 30

// exportAWeek is what two replicas of kube-state-metrics would have said. The roomiest worker had 5.5 GiB free by day and
// 4 by night, and 13 three times for ten minutes. Nothing was exported for six hours. All else is a trap.
func exportAWeek(lab kubelab.Lab) {
	const step, steps = 5 * time.Minute, 7 * 288
	start, m := time.Now().Truncate(step).Add(-steps*step-time.Minute), &kubelab.Metrics{}
	for i := range steps + 1 {
		at, free := start.Add(time.Duration(i)*step), map[bool]float64{true: 5.5, false: 4}[i%288 < 173]
		if i/2 == 100 || i/2 == 400 || i/2 == 900 {
			free = 13
		}
		node := func(name, more string, free float64) {
			for _, replica := range []string{"a", "b"} {
				own := fmt.Sprintf(" node=%s instance=%s %s", name, replica, more)
				pod := " namespace=others pod=on-" + name + " instance=" + replica + " " + more
				m.Add(at, workerBytes, "kube_node_status_allocatable", "resource=memory"+own)
				m.Add(at, 8, "kube_node_status_allocatable", "resource=cpu"+own)
				if i >= 1300 && i < 1312 { // the exporter of pods alone is down
					continue
				}
				m.Add(at, workerBytes-free*gibibyte, "kube_pod_container_resource_requests", "resource=memory container=job node="+name+pod)
				m.Add(at, map[bool]float64{true: 8, false: 2}[name == "no-cpu"], "kube_pod_container_resource_requests", "resource=cpu container=job node="+name+pod)
				m.Add(at, 1, "kube_pod_status_phase", "phase=Running"+pod)
			}
		}
		if i >= 1240 && i < 1300 {
			continue
		}
		node("worker-1", "cluster=own", free)
		node("worker-2", "cluster=own", 3)
		node("elsewhere", "cluster=other", 15)
		for _, name := range []string{"tainted", "cordoned", "down", "no-cpu"} {
			node(name, "cluster=own", 15)
		}
		m.Add(at, 1, "kube_node_spec_taint", "cluster=own node=tainted key=dedicated value=ingress effect=NoSchedule")
		m.Add(at, 1, "kube_node_spec_unschedulable", "cluster=own node=cordoned")
		m.Add(at, 0, "kube_node_status_condition", "cluster=own node=down condition=Ready status=true")
		m.Add(at, 3*gibibyte, "kube_pod_container_resource_requests", "cluster=own resource=memory container=job node=worker-1 namespace=others pod=done")
		m.Add(at, 0, "kube_pod_status_phase", "cluster=own phase=Running namespace=others pod=done")
		m.Add(at, 1, "kube_pod_status_phase", "cluster=own phase=Succeeded namespace=others pod=done")
		if i%6 == 0 {
			lab.Send(m)
		}
	}
	lab.Send(m)
}

func TestARealCluster(t *testing.T) {
	lab := kubelab.Connect(t)
	c := realCluster{scene: newScene(t, "", "", newSlack(t, false)), lab: lab}
	lab.Kubectl("{apiVersion: v1, kind: Namespace, metadata: {name: quotabot}}", "apply -f -")
	lab.Kubectl("", "apply -f ../../docs/kubernetes-rbac.yaml")
	lab.Kubectl("", "label namespace quotabot pod-security.kubernetes.io/warn=restricted")
	lab.Kubectl("", "apply --dry-run=server --validate=strict --warnings-as-errors -f ../../docs/kubernetes-deployment.yaml")
	lab.Kubectl("", "create namespace tool-example")
	lab.Kubectl("", "create namespace others")
	create(lab, func(d *kubedump.Dump) {
		for name, taken := range map[string]string{"worker-1": "10Gi", "worker-2": "12800Mi"} {
			d.Node(name, "8", "15872Mi").Labels["kubernetes.wmcloud.org/nfs-mounted"] = "true" // as on Toolforge
			d.Pod("others", "on-"+name, name, kubedump.Spec("2", taken))
		}
		d.Quota("tool-example", "tool-example", "limits.memory=8Gi requests.memory=4Gi")
		d.LimitRange("tool-example", "memory=6Gi", "memory=512Mi")
	})
	t.Cleanup(func() {
		for _, args := range []string{"delete jobs,pods,nodes --all -A --force --wait=false", "delete priorityclass urgent"} {
			_ = exec.Command("kubectl", append(strings.Fields(args), "--kubeconfig", lab.Kubeconfig, "--cache-dir", lab.Dir+"/cache")...).Run() //nolint:gosec,noctx // the test's context has ended
		}
	})
	exportAWeek(lab)
	c.kubeconfig = c.signIn("quotabot", "quotabot")
	c.reconfigure("from: cluster.json", fmt.Sprintf("kubernetes: {kubeconfig: %q, prometheus: {url: %q, labels: {cluster: own}}}", c.kubeconfig, lab.PrometheusURL()))
	if report := quotabot(t, "", "check", "--config", c.config()); !strings.Contains(report, "Prometheus has its nodes and pods") || strings.Contains(report, "may not be read") {
		t.Fatal(report)
	}
	c.start()
	for _, part := range []struct {
		name string
		play func(realCluster)
	}{
		{"a week from Prometheus", aWeekFromPrometheus}, {"from refusal to live", refusalToLive}, {"vanished jobs", vanishedJobs},
		{"one namespace, and a snapshot", oneNamespace}, {"a restart of the API server", restartOfTheAPIServer},
	} {
		start := time.Now()
		part.play(c)
		t.Logf("%s: played in %s", part.name, time.Since(start).Round(time.Second))
	}
}

func aWeekFromPrometheus(c realCluster) {
	c.says("suggest others memory=12Gi cpu=1 details", "within your limits, but it may not start: a worker had room for it only 0.3% of the last 7 days",
		"mostly peaked at 4-5.5 GiB", "12 GiB was free 3 times, 30 minutes in all", "memory: 4Gi would have had room 100%", "comes from Prometheus")
	// Of the 2,016 steps, 72 had no pods.
	if n := c.count("samples WHERE upper_bound"); n < 2016-72-3 || n > 2016-72+2 {
		c.t.Errorf("%d samples came from Prometheus", n)
	}
	answer := c.ask("ana", help, "suggest tool-example memory=12GB", "needs higher limits, and even with them it may not start", "only 0.3% of the last 7 days")
	if _, err := png.Decode(bytes.NewReader(answer.Picture)); err != nil || !strings.Contains(answer.Alt, "the job needs 6 GiB") {
		c.t.Errorf("the chart, %q: %v", answer.Alt, err)
	}
}

func refusalToLive(c realCluster) {
	c.submit("import", "12Gi", "6Gi")
	c.shows(ops, "I1 in tool-example: import cannot start", "the most allowed for one job is 6 GiB", "no worker has the 6 GiB")
	c.ask("ana", help, "watch import", "I will tell you here when it starts")
	c.ask("ana", help, "request import concurrent=1 the monthly import needs it", "R1")
	c.shows(ops, "R1 is waiting for review", "Warning: even with this, it may not start", "only 0.3% of the last 7 days")
	c.ask("ben", ops, "approve R1")
	c.shows(help, "R1.patch")
	c.apply("R1.patch", "deploy/tools.yaml")
	c.shows(help, "R1 is merged")
	c.equal("word of it being live, before it is deployed", len(c.matching(help, "R1 is live")), 0)

	c.lab.Do(http.MethodPatch, "/api/v1/namespaces/tool-example/resourcequotas/tool-example", []byte(`{"spec":{"hard":{"limits.memory":"12Gi","requests.memory":"6Gi"}}}`))
	c.lab.Do(http.MethodPatch, "/api/v1/namespaces/tool-example/limitranges/tool-example", []byte(`{"spec":{"limits":[{"type":"Container","max":{"memory":"12Gi"},"default":{"memory":"512Mi"}}]}}`))
	c.shows(help, "R1 is live")
	c.shows(ops, "I1 is closed: import still waits")
	c.shows(ops, "I2 in tool-example: import is waiting: no worker has the 6 GiB", "mem: 11Gi")
	c.podWaits("import")
	c.ask("ana", help, "status tool-example", "100%", "import 12 GiB")

	c.lab.Kubectl("", "delete pod on-worker-1 -n others --force")
	c.shows(ops, "I2 is resolved: import has started.")
	c.shows(help, "import has started, on the worker worker-1")
	pod := c.podOf("import")
	kubedump.Kill(&pod, "OOMKilled", time.Now())
	c.report(pod)
	c.gone("import")
	c.shows(help, "import has ended: it was killed for using more memory than its limit of 12 GiB")
	c.says("why import", "it was killed for using more memory", "has been deleted since", "request tool-example memory=24Gi")
	c.equal("incidents", c.count("incidents"), 2)
}

func (c realCluster) podWaits(job string) {
	c.lab.Await("the scheduler to turn down "+job, func() bool {
		return strings.Contains(c.lab.Do(http.MethodGet, "/api/v1/namespaces/tool-example/pods?labelSelector=job-name%3D"+job, nil), "Unschedulable")
	})
}

func vanishedJobs(c realCluster) {
	// stop does what the kubelet does to a pod that is being deleted.
	stop := func(job string) {
		var pod corev1.Pod
		c.lab.Await(job+" to be told to stop", func() bool {
			pod = c.podOf(job)
			return pod.DeletionTimestamp != nil
		})
		kubedump.Kill(&pod, "Error", time.Now())
		pod.Status.Conditions = nil
		c.report(pod)
		c.lab.Try(http.MethodDelete, "/api/v1/namespaces/tool-example/pods/"+pod.Name+"?gracePeriodSeconds=0", nil)
		c.gone(job)
	}
	c.submit("slow", "1Gi", "512Mi")
	stop("slow")
	c.says("why slow", "it ran past its deadline")

	c.submit("drained", "1Gi", "512Mi")
	pod := c.podOf("drained")
	c.lab.Do(http.MethodPost, "/api/v1/namespaces/tool-example/pods/"+pod.Name+"/eviction", fmt.Appendf(nil, `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":%q}}`, pod.Name))
	stop("drained")
	c.says("why drained", "its worker was emptied for maintenance")

	c.submit("humble", "8Gi", "4Gi")
	c.podOf("humble")
	c.lab.Kubectl("", "create priorityclass urgent --value=1000")
	create(c.lab, func(d *kubedump.Dump) {
		spec := kubedump.Spec("1", "13Gi")
		spec.PriorityClassName, spec.NodeSelector = "urgent", map[string]string{corev1.LabelHostname: "worker-1"}
		d.Pod("others", "urgent", "", spec)
	})
	stop("humble")
	c.says("why humble", "a job of higher priority took its place")
	c.lab.Kubectl("", "delete pod urgent -n others --force")

	// The size that it offers after a kill is one that the real cluster starts.
	c.submit("hungry", "8Gi", "4Gi")
	pod = c.podOf("hungry")
	kubedump.Kill(&pod, "OOMKilled", time.Now())
	c.report(pod)
	c.gone("hungry")
	c.says("why hungry", "Try mem: 12Gi", "It would then start")
	c.submit("hungry", "12Gi", "6Gi")
	c.podOf("hungry")
	c.says("why hungry", "hungry is not stuck")
}

func oneNamespace(c realCluster) {
	c.submit("second", "4Gi", "2Gi")
	c.shows(ops, "second is waiting", "It is in use by hungry (12 GiB)")
	c.lab.Kubectl("", "create serviceaccount tenant -n tool-example")
	c.lab.Kubectl("", "create rolebinding tenant -n tool-example --clusterrole=quotabot --serviceaccount=tool-example:tenant")
	tenant := c.signIn("tool-example", "tenant")
	for _, args := range []string{"why second -n tool-example", "why tool-example/second"} {
		if got := quotabot(c.t, "", append(strings.Fields(args), "--kubeconfig", tenant)...); !hasAll(got, []string{"nothing is left of its quota", "I may not read nodes"}) {
			c.t.Errorf("%s:\n%s", args, got)
		}
	}
	file := filepath.Join(c.dir, "snapshot.json")
	quotabot(c.t, "", "snapshot", file, "--kubeconfig", c.kubeconfig)
	saved, err := os.ReadFile(file)
	if must(c.t, err); bytes.Contains(saved, []byte(kubedump.Secret)) {
		c.t.Error("the snapshot has a secret")
	}
	varying := regexp.MustCompile(`"as_of": .*`)
	fromFile, live := quotabot(c.t, "", "why", "second", "--json", "--from", file), quotabot(c.t, "", "why", "second", "--json", "--kubeconfig", c.kubeconfig)
	if varying.ReplaceAllString(fromFile, "") != varying.ReplaceAllString(live, "") {
		c.t.Errorf("the snapshot says:\n%s\nand the cluster:\n%s", fromFile, live)
	}
}

func restartOfTheAPIServer(c realCluster) {
	script := func(action string) {
		if out, err := exec.CommandContext(c.t.Context(), "../../fixtures/lab/kubernetes.sh", action, c.lab.Dir).CombinedOutput(); err != nil { //nolint:gosec // the test's own arguments
			c.t.Fatalf("%s: %v\n%s", action, err, out)
		}
	}
	script("stop-api")
	c.says("why second", "second is waiting", "my view of the cluster is stale", "connection refused")
	script("start-api")
	c.lab.Kubectl("", "delete job hungry -n tool-example")
	c.lab.Try(http.MethodDelete, "/api/v1/namespaces/tool-example/pods?gracePeriodSeconds=0&labelSelector=job-name%3Dhungry", nil)
	c.submit("after-restart", "1Gi", "512Mi")
	eventually(c.t, func() (bool, string) {
		answer := c.ask("ana", help, "why after-restart").Text
		return strings.HasPrefix(answer, "after-restart is") && !strings.Contains(answer, "stale"), answer
	})
	c.equal("incidents of the job that waited throughout", c.count("incidents WHERE owner LIKE '%/second'"), 1)
}
