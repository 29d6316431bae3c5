package kube_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

const gpuResource = "nvidia.com/gpu"

// site is a cluster of four workers, each with 4 of its 64 GiB free.
type site struct {
	*kubedump.Dump
	workers []*corev1.Node
}

func newSite() *site {
	s := &site{Dump: kubedump.New(now)}
	for i := range 4 {
		s.workers = append(s.workers, s.worker(fmt.Sprint("worker-", i), "64Gi", "60Gi"))
	}
	return s
}

func (s *site) worker(name, size, used string) *corev1.Node {
	s.Pod("busy", "on-"+name, name, kubedump.Spec("1", used))
	return s.Node(name, "32", size)
}

func (s *site) gpuWorker(name string) *corev1.Node {
	node := s.Node(name, "32", "256Gi")
	node.Status.Allocatable[gpuResource] = kubedump.List("n=4")["n"]
	node.Labels["pool"] = "gpu"
	pod := s.Pod("busy", "on-"+name, name, kubedump.Spec("1", "250Gi"))
	withGPUs("4")(pod)
	return node
}

func (s *site) wait(count int, cpu, memory string, changes ...func(*corev1.Pod)) {
	for range count {
		pod := s.Pod("team", fmt.Sprint("run-", len(s.Items)), "", kubedump.Spec(cpu, memory))
		for _, change := range changes {
			change(pod)
		}
	}
}

func withGPUs(n string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Spec.Containers[0].Resources.Requests[gpuResource] = kubedump.List("n=" + n)["n"]
		p.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
	}
}

func selecting(key, value string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{key: value} }
}

var webPods = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}

func keptApart(key string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Labels = webPods.MatchLabels
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: webPods}},
		}}
	}
}

func spreadOver(key string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Labels = webPods.MatchLabels
		p.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: webPods}}
	}
}

func (s *site) inTwoZones() {
	for i, node := range s.workers {
		node.Labels["zone"] = []string{"a", "b"}[i%2]
	}
}

// outline has the kinds as NAME:WAITING+RAISES, the pods that fit now, and those that no worker helps.
func outline(c kube.Capacity) string {
	var parts []string
	for _, need := range c.Needs {
		parts = append(parts, fmt.Sprintf("%s:%d+%d", need.Name, need.ForWaiting, need.ForRaises))
	}
	if c.Waiting.InFreeRoom > 0 {
		parts = append(parts, fmt.Sprint("now=", c.Waiting.InFreeRoom))
	}
	for _, cause := range c.Waiting.Causes() {
		parts = append(parts, fmt.Sprint(cause, "=", c.Waiting.Unplaced[cause]))
	}
	return strings.Join(parts, " ")
}

func TestHowManyWorkersTheWaitingPodsNeed(t *testing.T) {
	for name, c := range map[string]struct {
		build func(*site)
		want  string
	}{
		"none waits":         {func(*site) {}, ""},
		"two on each":        {func(s *site) { s.wait(18, "1", "24Gi") }, ":9+0"},
		"one on each":        {func(s *site) { s.wait(5, "1", "33Gi") }, ":5+0"},
		"small ones in gaps": {func(s *site) { s.wait(3, "1", "20Gi"); s.wait(3, "1", "40Gi") }, ":3+0"},
		"cpu is tight":       {func(s *site) { s.wait(10, "20", "1Gi") }, ":6+0 now=4"},
		"room is free now":   {func(s *site) { s.wait(8, "1", "2Gi") }, "now=8"},
		"the pod count is tight": {func(s *site) {
			for _, node := range s.workers {
				node.Status.Allocatable["pods"] = kubedump.List("n=3")["n"]
			}
			s.wait(14, "10m", "1Mi")
		}, ":2+0 now=8"},
		"DaemonSets take their share": {func(s *site) {
			for _, node := range s.workers {
				kubedump.Own(&metav1.ObjectMeta{Name: "logs"}, "DaemonSet", s.Pod("system", "logs-"+node.Name, node.Name, kubedump.Spec("1", "2Gi")))
			}
			s.wait(6, "1", "32Gi")
		}, ":6+0"},
		"a cordon is not copied, and hides its room": {func(s *site) {
			for _, node := range s.workers {
				node.Spec.Unschedulable = true
			}
			s.wait(2, "1", "1Gi")
		}, ":1+0"},
		"the control plane is no model": {func(s *site) {
			kubedump.Taint(s.worker("master", "512Gi", "500Gi"), "node-role.kubernetes.io/control-plane", "")
			s.wait(1, "1", "100Gi", func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} })
		}, "too-large=1"},
		"GPU jobs need GPU workers": {func(s *site) {
			kubedump.Taint(s.gpuWorker("gpu-0"), "gpu", "yes")
			s.wait(5, "1", "8Gi", withGPUs("2"))
			s.wait(2, "1", "24Gi")
		}, "gpu:3+0 :1+0"},
		"other jobs get no GPU worker": {func(s *site) {
			for i := range 9 {
				s.gpuWorker(fmt.Sprint("gpu-", i))
			}
			s.wait(4, "1", "24Gi")
		}, ":2+0"},
		"a large job gets the large kind, and shares it": {func(s *site) {
			s.worker("large", "256Gi", "250Gi").Labels["pool"] = "large"
			s.wait(1, "1", "200Gi")
			s.wait(2, "1", "24Gi")
		}, "large:1+0"},
		"a selector picks the kind": {func(s *site) {
			s.workers[0].Labels["disk"] = "ssd"
			s.wait(4, "1", "24Gi", selecting("disk", "ssd"))
		}, "disk=ssd:2+0"},
		"one to a host": {func(s *site) { s.wait(7, "1", "1Gi", keptApart(corev1.LabelHostname)) }, ":3+0 now=4"},
		"one to a zone": {func(s *site) { s.inTwoZones(); s.wait(3, "1", "8Gi", keptApart("zone")) }, "zone=a:1+0 zone=b:1+0 no-eligible-machine=1"},
		"kept off by a running pod's rule": {func(s *site) {
			for _, node := range s.workers {
				keptApart(corev1.LabelHostname)(s.Pod("team", "web-"+node.Name, node.Name, kubedump.Spec("1", "1Gi")))
			}
			s.wait(2, "1", "1Gi", func(p *corev1.Pod) { p.Labels = webPods.MatchLabels })
		}, ":1+0"},
		"spread over zones":           {func(s *site) { s.inTwoZones(); s.wait(4, "1", "8Gi", spreadOver("zone")) }, "zone=a:1+0 zone=b:1+0"},
		"spread over hosts, in turns": {func(s *site) { s.wait(12, "1", "1Gi", spreadOver(corev1.LabelHostname)) }, "now=12"},
		"spread over full hosts":      {func(s *site) { s.wait(3, "1", "8Gi", spreadOver(corev1.LabelHostname)) }, ":3+0"},
		"one host port": {func(s *site) {
			s.wait(6, "1", "1Gi", func(p *corev1.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}} })
		}, ":2+0 now=4"},
		"no worker would help": {func(s *site) {
			s.wait(2, "1", "24Gi")
			s.wait(5, "1", "65Gi")
			s.wait(4, "1", "8Gi", selecting(corev1.LabelHostname, "worker-0"))
			s.wait(3, "1", "8Gi", func(p *corev1.Pod) { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "later"}} })
			kubedump.Add(s.Dump, "v1", "PersistentVolumeClaim", &corev1.PersistentVolumeClaim{ObjectMeta: s.Meta("team", "data")})
			s.wait(2, "1", "8Gi", func(p *corev1.Pod) {
				p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
			})
			s.wait(1, "1", "8Gi", func(p *corev1.Pod) { p.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} })
		}, ":1+0 too-large=5 no-eligible-machine=4 held=3 storage=2 unknown=1"},
		"a quota lets in only some": {func(s *site) { s.sweep(10, "100Gi") }, ":2+0 over-quota=6"},
		"a quota from outside refuses": {func(s *site) {
			s.Quota("team", "compute", "requests.memory=100Gi")
			s.Event(s.Job("team", "train", kubedump.Spec("1", "24Gi")), "Job", "FailedCreate",
				`pods "a" is forbidden: exceeded quota: department, requested: requests.memory=24Gi, used: requests.memory=0, limited: requests.memory=8Gi`)
		}, "over-quota=1"},
		"the scheduler finds no volume": {func(s *site) {
			s.wait(1, "1", "24Gi", func(p *corev1.Pod) {
				p.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{}}}}
				p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse,
					Message: "0/4 nodes are available: 4 node(s) didn't find available persistent volumes to bind."}}
			})
		}, "storage=1"},
		"it does not tolerate the kind that fits": {func(s *site) {
			kubedump.Taint(s.gpuWorker("gpu-0"), "gpu", "yes")
			s.wait(1, "1", "100Gi")
		}, "no-eligible-machine=1"},
		"a webhook refuses": {func(s *site) {
			s.Event(s.Job("team", "odd", kubedump.Spec("1", "24Gi")), "Job", "FailedCreate", "Error creating: something else")
		}, "unknown=1"},
	} {
		s := newSite()
		c.build(s)
		if got := outline(load(t, s.JSON()).Capacity(nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// sweep is a Job of 24 GiB pods that has none yet, under a quota.
func (s *site) sweep(pods int32, limit string) {
	s.Quota("team", "compute", "limits.memory="+limit+" requests.memory="+limit)
	s.Job("team", "sweep", kubedump.Spec("1", "24Gi")).Spec.Parallelism = &pods
}

func raiseOf(r quota.Resource, from, to quota.Amount) quota.Change {
	return quota.Change{Kind: quota.TotalQuota, Scope: "team", Name: "compute", Resource: r, Old: from, New: to}
}

func TestHowApprovedRaisesAreCounted(t *testing.T) {
	memory := func(from, to quota.Amount) []quota.Change {
		return []quota.Change{raiseOf("limits.memory", from*quota.GiB, to*quota.GiB), raiseOf("requests.memory", from*quota.GiB, to*quota.GiB)}
	}
	idle := func(s *site) {
		s.Quota("team", "compute", "limits.memory=16Gi requests.memory=16Gi requests."+gpuResource+"=0")
	}
	for name, c := range map[string]struct {
		build func(*site)
		grant quota.Grant
		want  string
	}{
		"it lets in refused pods":     {func(s *site) { s.sweep(10, "96Gi") }, quota.Grant{Changes: memory(96, 192)}, ":2+2 over-quota=2"},
		"as small jobs":               {idle, quota.Grant{Changes: memory(16, 160)}, ":0+2"},
		"as the jobs that it was for": {idle, quota.Grant{Changes: memory(16, 160), Job: quota.Amounts{quota.Memory: 40 * quota.GiB}}, ":0+4"},
		"it is live already":          {idle, quota.Grant{Changes: memory(8, 16)}, ""},
		"it lowers":                   {idle, quota.Grant{Changes: memory(16, 8)}, ""},
		"the other side holds it":     {idle, quota.Grant{Changes: memory(16, 160)[:1]}, ""},
		"of GPUs": {func(s *site) { idle(s); kubedump.Taint(s.gpuWorker("gpu-0"), "gpu", "yes") },
			quota.Grant{Changes: []quota.Change{raiseOf("requests."+gpuResource, 0, 6)}}, "gpu:0+2"},
	} {
		s := newSite()
		c.build(s)
		if got := outline(load(t, s.JSON()).Capacity([]quota.Grant{c.grant})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNoWorkersAreCountedFromAPartOfACluster(t *testing.T) {
	s := newSite()
	s.wait(2, "1", "24Gi")
	narrow := load(t, s.JSON())
	narrow.Only = "team"
	withoutNodes := &site{Dump: kubedump.New(now)}
	withoutNodes.wait(2, "1", "24Gi")
	for _, cluster := range []*kube.Cluster{narrow, load(t, withoutNodes.JSON())} {
		if c := cluster.Capacity(nil); c.Counted() || outline(c) != "" {
			t.Errorf("got %q with the gaps %v", outline(c), c.Gaps)
		}
	}
}

// crowded is a generated cluster, and as many waiting pods as nodes. Each has its own size, and some have rules.
func crowded(tb testing.TB, nodes int) *kube.Cluster {
	tb.Helper()
	cluster := &kube.Cluster{}
	var packer kube.Packer
	put := func(object runtime.Object) {
		data, err := object.(interface{ Marshal() ([]byte, error) }).Marshal()
		if err != nil {
			tb.Fatal(err)
		}
		packed, err := packer.Protobuf(kube.Kind(object.GetObjectKind().GroupVersionKind().Kind), data)
		if err != nil {
			tb.Fatal(err)
		}
		cluster.Put(packed)
	}
	for object := range kubedump.Large(nodes, now) {
		put(object)
	}
	rules := []func(*corev1.Pod){func(*corev1.Pod) {}, selecting("pool", "pool-3"), keptApart(corev1.LabelHostname), spreadOver(corev1.LabelHostname)}
	d := kubedump.New(now)
	for i := range nodes {
		pod := d.Pod(kubedump.Tenant(i%(nodes/4)), fmt.Sprint("waits-", i), "", kubedump.Spec("1", fmt.Sprint(4096+i*7919%20000, "Mi")))
		rules[i%len(rules)](pod)
		put(pod)
	}
	return cluster.Copy()
}

func TestTheWorkOfACountGrowsInStepWithTheCluster(t *testing.T) {
	work := func(nodes int) float64 {
		cluster := crowded(t, nodes)
		return testing.AllocsPerRun(1, func() {
			if c := cluster.Capacity(nil); c.Waiting.InFreeRoom+c.Waiting.OnAdded != quota.Amount(nodes) {
				t.Errorf("of %d pods: %+v", nodes, c.Waiting)
			}
		})
	}
	if small, large := work(40), work(160); large > 5*small {
		t.Errorf("four times the nodes and pods take %.0f allocations, against %.0f", large, small)
	}
}

func BenchmarkCapacity(b *testing.B) {
	cluster := crowded(b, 5000)
	for b.Loop() {
		b.ReportMetric(float64(cluster.Capacity(nil).More().More()), "workers")
	}
}
