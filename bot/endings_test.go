package bot_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/quota/kube"
)

func (w *world) disrupt(pod *corev1.Pod, reason string) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason}}
	pod.DeletionTimestamp = new(metav1.NewTime(w.Now))
	w.cluster.Apply(pod)
}

func (w *world) cronJob(memory string) *batchv1.CronJob {
	cron := kubedump.Add(w.Dump, "batch/v1", "CronJob", &batchv1.CronJob{ObjectMeta: w.Meta("team", "nightly")})
	cron.Spec.JobTemplate.Spec.Template.Spec = kubedump.Spec("1", memory)
	w.cluster.Apply(cron)
	return cron
}

func (w *world) deployment(memory string) (*appsv1.Deployment, *corev1.Pod) {
	d := kubedump.Add(w.Dump, "apps/v1", "Deployment", &appsv1.Deployment{ObjectMeta: w.Meta("team", "web")})
	d.Spec.Template.Spec = kubedump.Spec("1", memory)
	pod := w.Pod("team", "web-abc-1", "a", d.Spec.Template.Spec)
	pod.Labels = map[string]string{"pod-template-hash": "abc"}
	kubedump.Own(&metav1.ObjectMeta{Name: "web-abc", UID: "set"}, "ReplicaSet", pod)
	w.cluster.Apply(d, pod)
	return d, pod
}

func TestAMishapThatAJobSurvivedIsNotItsEnding(t *testing.T) {
	w := newWorld(t)
	job, pod := w.job("train", "2Gi", "a")
	web, webPod := w.deployment("1Gi")
	unseen, unseenPod := w.job("unseen", "1Gi", "a")
	hungry, hungryPod := w.job("hungry", "1Gi", "a")
	kubedump.Kill(hungryPod, "OOMKilled", w.Now)
	w.cluster.Apply(hungryPod)
	for _, p := range []*corev1.Pod{pod, webPod, unseenPod} {
		w.disrupt(p, "EvictionByEvictionAPI")
		w.cluster.Delete(p)
	}
	w.Wait(72 * time.Hour)
	w.cluster.Delete(job, web, hungry, hungryPod)
	w.cluster.Replace(kube.Job, nil)
	w.answers("why train", "train has ended: it was deleted before it had finished", "2026-03-05")
	w.answers("why web", "web has ended: it was deleted.")
	w.answers("why hungry", "it was deleted before", "At 2026-03-02 09:00 UTC, it was killed", "Try `memory: 2Gi`")
	w.answers("why "+unseen.Name, "I did not see how it ended", "emptied for maintenance")
}

func TestAnEarlierRunIsNotTakenForThisOne(t *testing.T) {
	w := newWorld(t)
	job, pod := w.job("nightly", "2Gi", "a")
	pod.Status.Phase = corev1.PodSucceeded
	kubedump.Finish(job, "", w.Now)
	w.cluster.Apply(pod, job)
	w.cluster.Delete(job, pod)
	w.answers("suggest nightly memory=3Gi", "would start now")
	w.Wait(72 * time.Hour)
	again := kubedump.New(w.Now).Job("team", "nightly", kubedump.Spec("1", "2Gi"))
	again.UID = "second"
	w.cluster.Apply(again)
	w.answers("watch nightly")
	w.cluster.Replace(kube.Job, nil)
	w.Wait(time.Second)
	w.says("watch/1/true", "does not tell why")
	w.answers("why nightly", "does not tell why")
}

func TestAWatchKeepsToOneRunOfACronJob(t *testing.T) {
	w := newWorld(t)
	cron := w.cronJob("2Gi")
	run := func(name string) (*batchv1.Job, *corev1.Pod) {
		job, pod := w.job(name, "2Gi", "a")
		kubedump.Own(cron, "CronJob", job)
		w.cluster.Apply(job)
		return job, pod
	}
	w.answers("watch nightly")
	first, pod := run("nightly-1")
	w.Wait(time.Hour)
	run("nightly-2")
	kubedump.Kill(pod, "OOMKilled", w.Now)
	kubedump.Finish(first, "BackoffLimitExceeded", w.Now)
	w.cluster.Apply(pod, first)
	w.Wait(time.Minute)
	w.says("watch/1/true", "nightly-1 has ended: it was killed")
}

func TestEndingsThatLookLikeOthers(t *testing.T) {
	w := newWorld(t)
	job, pod := w.job("late", "100Gi", "")
	w.cluster.Delete(pod)
	kubedump.Finish(job, "DeadlineExceeded", w.Now)
	w.cluster.Apply(job)
	w.answers("why late", "while it was still waiting to start")
	w.cluster.Delete(job)
	w.answers("why late", "while it was still waiting to start", "suggest team/late")
	w.answers("suggest team/late", "could not start")

	job, pod = w.job("writer", "1Gi", "a")
	pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: "Pod ephemeral local storage usage exceeds the total limit of containers 1Gi. "}
	kubedump.Finish(job, "BackoffLimitExceeded", w.Now)
	w.cluster.Apply(pod, job)
	w.answers("why writer", "temporary disk", "A retry would end the same way")

	job, pod = w.job("parallel", "1Gi", "a")
	sibling := pod.DeepCopy()
	sibling.Name, sibling.UID, sibling.DeletionTimestamp = pod.Name+"z", "sibling", new(metav1.NewTime(w.Now))
	w.disrupt(pod, "PreemptionByScheduler")
	kubedump.Finish(job, "BackoffLimitExceeded", w.Now)
	w.cluster.Apply(sibling, job)
	w.answers("why parallel", "higher priority took its place")
}
