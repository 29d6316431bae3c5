package bot_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
)

func TestAStockOutIsOneIncidentHoweverOftenTheAutoscalerTries(t *testing.T) {
	w := newWorld(t)
	_, pod := w.job("big-job", "7Gi", "")
	for range 6 {
		w.cluster.Apply(kubedump.New(w.Now).Event(pod, "Pod", "TriggeredScaleUp", "pod triggered scale-up: [{pool-a 1->2 (max: 5)}]"))
		for range 3 {
			w.Wait(20 * time.Second)
		}
		w.cluster.Apply(kubedump.New(w.Now).Event(pod, "Pod", "FailedScaleUp", "Node scale up in zones us-central1-a associated with this pod failed: ZONE_RESOURCE_POOL_EXHAUSTED"))
		for range 5 {
			w.Wait(time.Minute)
		}
	}
	w.posted("I1")
	w.says("I1", "has run out of that kind of machine")
}

func TestAnOwnerThatIsNotReadIsKnownByItsEvents(t *testing.T) {
	w := newWorld(t)
	set := &appsv1.DaemonSet{ObjectMeta: w.Meta("team", "agent")}
	w.cluster.Apply(w.Event(set, "DaemonSet", "FailedCreate",
		`Error creating: pods "x" is forbidden: exceeded quota: all, requested: requests.memory=9Gi, used: requests.memory=0, limited: requests.memory=8Gi`))
	w.Wait(time.Second)
	w.says("I1", "agent cannot start", "9 GiB", "I see no template of this DaemonSet")
	w.answers("why ds/agent", "agent cannot start")
	w.answers("status team", "Stuck: team/agent")
	w.Refuses("ana", "request agent", "request team memory=")
	w.quota.Spec.Hard = kubedump.List("requests.memory=12Gi")
	w.cluster.Apply(w.quota)
	w.answers("why agent", "That no longer holds")
	w.Wait(time.Minute)
	pod := kubedump.New(w.Now).Pod("team", "agent-1", "a", kubedump.Spec("1", "1Gi"))
	kubedump.Own(set, "DaemonSet", pod)
	w.cluster.Apply(pod)
	w.Wait(time.Second)
	w.says("I1", "agent has started")
}

func TestAPodThatRunsSpeaksForItsOwnerBeforeOneThatIsDone(t *testing.T) {
	w := newWorld(t)
	running, done := w.Pod("team", "flow-a", "a", kubedump.Spec("1", "1Gi")), w.Pod("team", "flow-z", "a", kubedump.Spec("1", "1Gi"))
	done.Status.Phase = corev1.PodSucceeded
	for _, pod := range []*corev1.Pod{running, done} {
		kubedump.Own(&metav1.ObjectMeta{Name: "flow", UID: "flow"}, "Workflow", pod)
		w.cluster.Apply(pod)
	}
	w.answers("why flow", "flow has 1 pod on a worker", "may want more pods later")
}

func TestARefusedRunMustGoAfterItsCronJobIsMended(t *testing.T) {
	w := newWorld(t)
	cron, run := w.cronJob("9Gi"), w.refused("nightly-1")
	kubedump.Own(cron, "CronJob", run)
	w.cluster.Apply(run)
	w.answers("why nightly", "kubectl delete job/nightly-1 -n team")
	cron.Spec.JobTemplate.Spec.Template.Spec = kubedump.Spec("1", "2Gi")
	w.cluster.Apply(cron)
	w.answers("why nightly", "has been made smaller since", "kubectl delete job/nightly-1 -n team")
}

func TestRoomThatIsOnItsWayNeedsNoRemedy(t *testing.T) {
	w := newWorld(t)
	_, pod := w.deployment("5Gi")
	w.disrupt(pod, "PreemptionByScheduler")
	w.answers("why web", "waiting for a pod of its own to finish stopping")
	w.cluster.Delete(pod)

	_, pod = w.job("urgent", "7Gi", "")
	pod.Status.NominatedNodeName = "a"
	w.cluster.Apply(pod)
	w.answers("why urgent", "make room for it on the worker a")
	w.Lacks(w.Say("ana", "why urgent"), "ask for")
}

func TestAJobWhosePodsMayNotBeReadIsNotBlamed(t *testing.T) {
	w := newWorld(t)
	w.cluster.Only = "team"
	w.cluster.Delete(w.filler)
	job, q := w.Job("other", "running", kubedump.Spec("1", "6Gi")), w.Quota("other", "q", "requests.memory=8Gi")
	job.Status.Active, q.Status.Hard, q.Status.Used = 1, q.Spec.Hard, kubedump.List("requests.memory=6Gi")
	w.cluster.Apply(job, q)
	w.answers("why running", "I cannot tell")
}

func TestSuggestNeedsNoSizeWhereAQuotaDoes(t *testing.T) {
	newWorld(t).answers("suggest team", "The largest job that would start now in team has `memory: 6Gi`")
}
