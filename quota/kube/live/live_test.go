package live_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/kubefake"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/live"
)

// start has a worker with 6 GiB free, and a job in "team" that waits for 8.
func start(t *testing.T, manner kubefake.Manner, o live.Options) (*kubefake.Server, *kubedump.Dump, *live.Source) {
	t.Helper()
	t.Parallel()
	server, d := kubefake.New(t), kubedump.New(time.Now())
	server.Behave(manner)
	d.Pod("other", "filler", "a", kubedump.Spec("1", "10Gi"))
	d.Node("a", "8", "16Gi")
	d.Quota("team", "all", "requests.memory=12Gi")
	d.PodOf(d.Job("team", "job", kubedump.Spec("1", "8Gi")), "")
	server.Apply(d.Items...)
	o.Kubeconfig = server.Kubeconfig
	source, err := live.Open(o)
	if err != nil {
		t.Fatal(err)
	}
	return server, d, source
}

func gist(t *testing.T, source *live.Source) string {
	t.Helper()
	cluster, err := source.Read(t.Context())
	if err != nil {
		return err.Error()
	}
	d, err := cluster.Diagnose(kube.Question{Job: kube.Ref{Kind: kube.Job, Namespace: "team", Name: "job"}})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s %s gaps=%v scaling=%s lost=%s.", d.Verdict, quota.Bytes.Literal(d.LargestNow[quota.Memory]), d.Gaps, d.Scaling.State, d.Lost)
}

func becomes(t *testing.T, source *live.Source, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(gist(t, source), want); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %q; want %q", gist(t, source), want)
		}
	}
}

func TestOneReading(t *testing.T) {
	onlyTeam := func(_, namespace string) bool { return namespace != "team" }
	for name, c := range map[string]struct {
		kubefake.Manner
		live.Options
		want string
	}{
		"protobuf":                {want: "waiting 6Gi gaps=[] "},
		"json":                    {Manner: kubefake.Manner{JSONOnly: true}, want: "waiting 6Gi gaps=[] "},
		"narrowed":                {Options: live.Options{Namespace: "team", Narrow: true}, want: "waiting 6Gi gaps=[] "},
		"a list that breaks off":  {Manner: kubefake.Manner{CutShort: true}, want: "breaks off"},
		"down":                    {Manner: kubefake.Manner{Down: true}, want: "it answers 503"},
		"hanging":                 {kubefake.Manner{Hanging: true}, live.Options{Patience: time.Second}, "it does not answer"},
		"the context's namespace": {kubefake.Manner{Refuses: onlyTeam}, live.Options{Context: "team"}, "unknown 0 gaps=[{no-nodes }]"},
		"a namespace in the name": {kubefake.Manner{Refuses: onlyTeam}, live.Options{Hint: "team"}, "unknown 0 gaps=[{no-nodes }]"},
		"the wrong namespace":     {Manner: kubefake.Manner{Refuses: onlyTeam}, want: "may read no pods or jobs, in the namespace default"},
		"nodes, and one namespace": {
			kubefake.Manner{Refuses: func(resource, namespace string) bool { return resource != "nodes" && namespace != "team" }}, live.Options{Namespace: "team"},
			"unknown 0 gaps=[{others-hidden }]",
		},
		"no quotas": {Manner: kubefake.Manner{Refuses: func(resource, _ string) bool { return resource == "resourcequotas" }}, want: "gaps=[{no-limits }]"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, source := start(t, c.Manner, c.Options)
			if got := gist(t, source); !strings.Contains(got, c.want) {
				t.Errorf("got %q; want %q", got, c.want)
			}
		})
	}
}

func TestFollowingSurvivesAnOutage(t *testing.T) {
	for name, healthy := range map[string]kubefake.Manner{"protobuf": {}, "json": {JSONOnly: true}} {
		t.Run(name, func(t *testing.T) {
			server, d, source := start(t, healthy, live.Options{})
			server.Apply(d.YAML("apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: {name: general}"))
			t.Cleanup(source.Start(t.Context()))
			becomes(t, source, "waiting 6Gi gaps=[] scaling=may-grow lost=.")
			server.Delete(d.Items[len(d.Items)-1])
			killed := d.Pod("other", "second", "a", kubedump.Spec("1", "1Gi"))
			server.Apply(killed)
			becomes(t, source, "waiting 5Gi gaps=[] scaling= lost=.")
			kubedump.Kill(killed, "OOMKilled", time.Now())
			server.Delete(killed)
			becomes(t, source, "waiting 6Gi")
			if endings := source.Endings(); len(endings) != 1 || endings[0].End.How != quota.OutOfMemory {
				t.Errorf("it recorded %+v", endings)
			}

			down := healthy
			down.Down = true
			server.Behave(down)
			server.Delete(d.Items[0])
			becomes(t, source, "waiting 6Gi gaps=[] scaling= lost=it answers 503")
			server.Behave(healthy)
			becomes(t, source, "waiting 12Gi gaps=[] scaling= lost=.")
			if endings := source.Endings(); len(endings) != 0 {
				t.Errorf("it cannot know how a pod went during the outage, and recorded %+v", endings)
			}
		})
	}
}

func TestAServerThatHangsMakesTheViewStale(t *testing.T) {
	server, _, source := start(t, kubefake.Manner{Down: true}, live.Options{Patience: 2 * time.Second})
	t.Cleanup(source.Start(t.Context()))
	becomes(t, source, "cannot be read")
	server.Behave(kubefake.Manner{})
	becomes(t, source, "lost=.")
	server.Behave(kubefake.Manner{Hanging: true})
	becomes(t, source, "lost=it does not answer")
	server.Behave(kubefake.Manner{})
	becomes(t, source, "lost=.")
}

func TestTheAutoscalersStatusIsFoundWhereItIsWritten(t *testing.T) {
	const usual = "cluster-autoscaler-status"
	for name, c := range map[string]struct {
		namespace, name string
		granted         string // the one namespace whose ConfigMaps may be read; empty for all
		live.Options
		want string
	}{
		"with the shipped rights":    {"kube-system", usual, "kube-system", live.Options{}, "scaling=may-grow"},
		"elsewhere, with all rights": {"autoscaling", usual, "", live.Options{}, "scaling=may-grow"},
		"elsewhere, and named":       {"autoscaling", "scaler", "autoscaling", live.Options{StatusNamespace: "autoscaling", StatusName: "scaler"}, "scaling=may-grow"},
		"not where it is named":      {"team", usual, "", live.Options{StatusNamespace: "autoscaling"}, "scaling= "},
	} {
		t.Run(name, func(t *testing.T) {
			refuses := func(resource, namespace string) bool {
				return resource == "configmaps" && c.granted != "" && namespace != c.granted
			}
			server, d, source := start(t, kubefake.Manner{Refuses: refuses}, c.Options)
			status := fmt.Sprintf("time: %s\nautoscalerStatus: Running\nnodeGroups: [{name: big, health: {maxSize: 4}}]\n", time.Now().UTC())
			server.Apply(kubedump.Add(d, "v1", "ConfigMap", &corev1.ConfigMap{ObjectMeta: d.Meta(c.namespace, c.name), Data: map[string]string{"status": status}}))
			if got := gist(t, source); !strings.Contains(got, c.want) {
				t.Errorf("got %q; want %q", got, c.want)
			}
		})
	}
}
