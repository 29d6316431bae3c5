//go:build live && linux

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubefake"
	"github.com/quotabot/quotabot/fixtures/kubelab"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/live"
	"github.com/quotabot/quotabot/storage"
)

// stuckJobs are asked about in turn. Each has a size of its own, so that no answer repeats the one before.
const stuckJobs = 20

// addStuckJobs has jobs that lack room, a quarter of them with a selector, and jobs that their quota refuses.
func addStuckJobs(d *kubedump.Dump) {
	for i := range stuckJobs {
		job := d.Job(kubedump.Tenant(i), fmt.Sprint("stuck-", i), kubedump.Spec("1", fmt.Sprintf("%dGi", 20+i)))
		if i%4 == 1 {
			job.Spec.Template.Spec.NodeSelector = map[string]string{"pool": "pool-3"}
		}
		d.Quota(job.Namespace, "all", "pods=500 requests.memory="+map[bool]string{true: "190Gi", false: "400Gi"}[i%4 == 3])
	}
}

type cost struct {
	time   time.Duration
	memory float64 // at its peak, in MB
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func medianCost(costs []cost) cost {
	var times []time.Duration
	var memories []float64
	for _, c := range costs {
		times, memories = append(times, c.time), append(memories, c.memory)
	}
	return cost{median(times), median(memories)}
}

// measure goes through GNU time, since a child of this process would start with our own peak of memory.
func measure(b *testing.B, command *exec.Cmd) cost {
	b.Helper()
	var report strings.Builder
	timed := exec.CommandContext(b.Context(), "time", append([]string{"-f", "%M"}, command.Args...)...) //nolint:gosec // the test's own arguments
	timed.Stderr = &report
	start := time.Now()
	err := timed.Run()
	took := time.Since(start)
	kibibytes, parseErr := strconv.ParseFloat(strings.TrimSpace(report.String()), 64)
	if err != nil || parseErr != nil {
		b.Fatalf("%s: %v: %s", command, err, &report)
	}
	return cost{took, kibibytes * 1024 / 1e6}
}

// queuedJob is the last in its queue.
const queuedJob = "queued-0-49"

func coldWhy(b *testing.B, kubeconfig, job string) *exec.Cmd {
	return exec.CommandContext(b.Context(), os.Getenv("QUOTABOT_BINARY"), "why", job, "--kubeconfig", kubeconfig) //nolint:gosec // the suite built it
}

// endOfAnswer must start its line, since incidents are printed too, behind a margin.
var endOfAnswer = regexp.MustCompile(`^(?:The data is as|As) of `)

// served runs serve with a week of history, and returns the mean time of an answer, from the line that asks to the last
// line of the reply, and the peak of memory. The cluster changes before each question.
func served(b *testing.B, kubeconfig string, change func(i int), afterwards func()) cost {
	b.Helper()
	dir := b.TempDir()
	storeAWeek(b, kubeconfig, filepath.Join(dir, "quotabot.db"))
	config := filepath.Join(dir, "quotabot.yaml")
	text := fmt.Sprintf("listen: 127.0.0.1:0\nevents_token: example\nsources: [{name: cluster, kubernetes: {kubeconfig: %q}}]\n", kubeconfig)
	command := exec.CommandContext(b.Context(), os.Getenv("QUOTABOT_BINARY"), "serve", "--config", config) //nolint:gosec // the suite built it
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := cmp.Or(os.WriteFile(config, []byte(text), 0o600), inErr, outErr, command.Start()); err != nil {
		b.Fatal(err)
	}
	defer func() { _ = cmp.Or(command.Process.Kill(), command.Wait()) }()
	lines := bufio.NewScanner(out)
	ask := func(i int) time.Duration {
		start, answer := time.Now(), ""
		_, _ = io.WriteString(in, fmt.Sprintf("why stuck-%d\n", i%stuckJobs))
		for lines.Scan() && !endOfAnswer.MatchString(lines.Text()) {
			if answer += lines.Text(); strings.HasPrefix(lines.Text(), "That did not work") {
				return 0
			}
		}
		if !strings.Contains(answer, "the last 7 days") {
			b.Fatalf("the answer has no history: %s", answer)
		}
		return time.Since(start)
	}
	for tries := 0; ask(0) == 0; tries++ {
		if tries > 10 {
			b.Fatal("serve does not answer")
		}
	}
	const questions = 500
	var total time.Duration
	for i := range questions {
		change(i)
		time.Sleep(20 * time.Millisecond)
		took := ask(i)
		if total += took; took == 0 {
			b.Fatal("a question failed")
		}
	}
	afterwards()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
	if err != nil {
		b.Fatal(err)
	}
	kibibytes, _ := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s+(\d+)`).FindStringSubmatch(string(status))[1], 64)
	return cost{total / questions, kibibytes * 1024 / 1e6}
}

// storeAWeek has a sample for each five minutes, in which every node's room differs from the last.
func storeAWeek(b *testing.B, kubeconfig, database string) {
	b.Helper()
	source, err := live.Open(live.Options{Kubeconfig: kubeconfig})
	if err != nil {
		b.Fatal(err)
	}
	snap, readErr := source.Read(b.Context())
	store, err := storage.Open(b.Context(), storage.Options{Path: database})
	if err = cmp.Or(readErr, err); err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	now, _ := snap.Sample()
	random := rand.New(rand.NewPCG(1, 1)) //nolint:gosec // seeded test data
	for day := range 7 {
		samples := make([]quota.Sample, 288)
		for i := range samples {
			samples[i] = quota.Sample{At: now.At.Add(-time.Duration(1+day*288+i) * 5 * time.Minute), Fleet: now.Fleet, Amounts: slices.Clone(now.Amounts)}
			for j, amount := range now.Amounts {
				samples[i].Amounts[j] = quota.Amount(float64(amount) * 1.5 * random.Float64())
			}
		}
		if err := store.Update(b.Context(), func(tx *storage.Tx) error { return tx.AddSamples("cluster", samples...) }); err != nil {
			b.Fatal(err)
		}
	}
}

// fill leaves a cluster that has been filled already as it is.
func fill(lab kubelab.Lab, nodes int) {
	if _, filled := lab.Try(http.MethodGet, "/apis/batch/v1/namespaces/"+kubedump.Tenant(0)+"/jobs/stuck-0", nil); filled {
		return
	}
	var group errgroup.Group
	group.SetLimit(16)
	for i := range nodes * 30 / 100 {
		lab.Do(http.MethodPost, "/api/v1/namespaces", fmt.Appendf(nil, `{"metadata":{"name":%q}}`, kubedump.Tenant(i)))
	}
	queues := kubedump.New(time.Now())
	queues.LargeQueues()
	for _, object := range slices.AppendSeq(queues.Items, kubedump.Large(nodes, time.Now())) {
		group.Go(func() error { return createWithStatus(lab, object) })
	}
	if err := group.Wait(); err != nil {
		lab.Fatal(err)
	}
	create(lab, func(d *kubedump.Dump) {
		addStuckJobs(d)
		slices.Reverse(d.Items) // each quota before its job
	})
	time.Sleep(15 * time.Second) // for the controllers to come to rest
}

func createWithStatus(lab kubelab.Lab, object runtime.Object) error {
	if job, isJob := object.(*batchv1.Job); isJob {
		job.Spec.ManagedBy = new("example.org/nobody") // its pod is made here
		job.Spec.ManualSelector = new(true)
		job.Spec.Template.Labels = map[string]string{"batch.kubernetes.io/job-name": job.Name, "batch.kubernetes.io/controller-uid": string(job.UID)}
		job.Spec.Selector = &metav1.LabelSelector{MatchLabels: job.Spec.Template.Labels}
	}
	meta := object.(metav1.Object)
	feeds := kube.Feeds()
	feed := feeds[slices.IndexFunc(feeds, func(f kube.Feed) bool { return string(f.Kind) == object.GetObjectKind().GroupVersionKind().Kind })]
	path := strings.Replace("/apis/"+feed.APIVersion, "/apis/v1", "/api/v1", 1)
	if feed.Namespaced {
		path += "/namespaces/" + meta.GetNamespace()
	}
	path += "/" + feed.Resource
	body := kubelab.Encode(meta)
	reply, ok := lab.Try(http.MethodPost, path, body)
	var whole struct{ Status json.RawMessage }
	if err := json.Unmarshal(body, &whole); ok && err == nil && whole.Status != nil && (feed.Kind == kube.Pod || feed.Custom) {
		reply, ok = lab.Try(http.MethodPatch, path+"/"+meta.GetName()+"/status", fmt.Appendf(nil, `{"status":%s}`, whole.Status))
	}
	if !ok {
		return fmt.Errorf("%s: %s", path, reply)
	}
	return nil
}

// against prints a ratio beside its target. A miss is reported, and fails nothing.
func against(b *testing.B, what string, ratio, target float64) {
	b.Helper()
	b.ReportMetric(ratio, what)
	b.Logf("%s: %.1f (the target is %.0f: %s)", what, ratio, target, map[bool]string{true: "met", false: "MISSED"}[ratio >= target])
}

func BenchmarkAgainstKubectl(b *testing.B) {
	lab := kubelab.Connect(b)
	fill(lab, 500)
	var theirs, theirsWhole, ours, oursQueued []cost
	for range 5 {
		theirs = append(theirs, measure(b, lab.KubectlCommand("get nodes,pods -A -o json")))
		ours = append(ours, measure(b, coldWhy(b, lab.Kubeconfig, "stuck-0")))
		theirsWhole = append(theirsWhole, measure(b, lab.KubectlCommand("get nodes,pods,jobs,workloads,clusterqueues -A -o json")))
		oursQueued = append(oursQueued, measure(b, coldWhy(b, lab.Kubeconfig, queuedJob)))
	}
	kubectl, cold := medianCost(theirs), medianCost(ours)
	whole, queued := medianCost(theirsWhole), medianCost(oursQueued)
	b.Logf("with Jobs and queues, kubectl %v in %.0f MB; a cold why for a job in a queue %v in %.0f MB", whole.time, whole.memory, queued.time, queued.memory)
	against(b, "times-faster-cold-queued", float64(whole.time)/float64(queued.time), 25)
	warm := served(b, lab.Kubeconfig, func(i int) {
		path := fmt.Sprintf("/api/v1/namespaces/%s/pods/batch-%06d-00099", kubedump.Tenant(i%stuckJobs), i%stuckJobs*100+99)
		lab.Do(http.MethodPatch, path, fmt.Appendf(nil, `{"metadata":{"labels":{"round":"%d"}}}`, i))
	}, func() {})
	b.Logf("kubectl %v in %.0f MB; a cold why %v in %.0f MB; an answer from serve %v in %.0f MB", kubectl.time, kubectl.memory, cold.time, cold.memory, warm.time, warm.memory)
	against(b, "times-faster-cold", float64(kubectl.time)/float64(cold.time), 25)
	against(b, "times-less-memory", kubectl.memory/cold.memory, 15)
	against(b, "times-faster-served", float64(kubectl.time)/float64(warm.time), 2000)
}

// BenchmarkTenTimesTheCluster serves generated clusters from the fake, as etcd would need hours to take the larger.
func BenchmarkTenTimesTheCluster(b *testing.B) {
	run := func(nodes int) (cold, warm cost) {
		server, d := kubefake.New(b), kubedump.New(time.Now())
		var changing []*corev1.Pod
		for object := range kubedump.Large(nodes, time.Now()) {
			if server.Apply(object); len(changing) < stuckJobs*100 {
				if pod, isPod := object.(*corev1.Pod); isPod {
					changing = append(changing, pod)
				}
			}
		}
		addStuckJobs(d)
		d.LargeQueues()
		server.Apply(d.Items...)
		var costs []cost
		for range 5 {
			costs = append(costs, measure(b, coldWhy(b, server.Kubeconfig, "stuck-0")))
		}
		warm = served(b, server.Kubeconfig, func(i int) {
			pod := changing[i%stuckJobs*100+99]
			pod.Labels["round"] = strconv.Itoa(i)
			server.Apply(pod)
		}, func() { // an outage has it list everything again, beside what it holds
			server.Behave(kubefake.Manner{Down: true})
			time.Sleep(time.Second)
			server.Behave(kubefake.Manner{})
			time.Sleep(15 * time.Second)
		})
		cold = medianCost(costs)
		b.Logf("%d nodes: a cold why %v in %.0f MB; an answer from serve %v in %.0f MB", nodes, cold.time, cold.memory, warm.time, warm.memory)
		return cold, warm
	}
	smallCold, smallWarm := run(500)
	cold, warm := run(5000)
	b.ReportMetric(warm.memory, "MB-served")
	b.ReportMetric(float64(cold.time)/float64(smallCold.time), "times-as-long-cold")
	b.ReportMetric(float64(warm.time)/float64(smallWarm.time), "times-as-long-served")
	b.Log("the targets are under 400 MB, and at most 10 times as long")
}
