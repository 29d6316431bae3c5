package bot_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/fixtures/kubedump"
)

func TestAJobThatIsPlacedAndCannotRunIsNotSaidToHaveStarted(t *testing.T) {
	w := newWorld(t)
	_, pod := w.job("big-job", "7Gi", "")
	w.answers("watch big-job", "when it starts")
	w.Wait(11 * time.Minute)
	d := kubedump.New(w.Now)
	w.cluster.Delete(w.filler)
	w.cluster.Apply(d.Event(pod, "Pod", "Scheduled", ""), d.Event(pod, "Pod", "FailedMount", `secret "conf" not found`))
	w.place(pod)
	w.Wait(time.Second)
	w.says("I1", "I1 is closed", "I cannot tell that it runs")
	w.answers("why big-job", "big-job has a worker, but cannot start there: it mounts the secret conf", `secret "conf" not found`)
	w.answers("why team", "it mounts the secret conf")
	w.answers("suggest big-job memory=1Gi", "other trouble now")
}

func TestAJobThatKueueTakesBackKeepsItsIncident(t *testing.T) {
	w := newWorld(t)
	job, pod := w.job("big-job", "7Gi", "")
	w.Wait(11 * time.Minute)
	job.Labels, job.Spec.Suspend, job.Status.Active = map[string]string{"kueue.x-k8s.io/queue-name": "gpus"}, new(true), 0
	w.cluster.Apply(job)
	w.cluster.Delete(pod)
	w.Wait(time.Minute)
	if said := w.Chat.Text("I1"); strings.Contains(said, "resolved") {
		t.Error(said)
	}
	answer := w.Say("ana", "why big-job")
	w.Has(answer, "Kueue holds it in the queue gpus")
	if strings.Contains(answer, "kubectl patch") {
		t.Error(answer)
	}
}

func TestAWorkflowBetweenItsStepsHasNotEnded(t *testing.T) {
	w := newWorld(t)
	done := w.Pod("team", "flow-a", "a", kubedump.Spec("1", "1Gi"))
	done.Status.Phase = corev1.PodSucceeded
	kubedump.Own(&metav1.ObjectMeta{Name: "flow", UID: "flow"}, "Workflow", done)
	w.cluster.Apply(done)
	w.answers("why flow", "I cannot tell whether flow is over")
	w.answers("why flow-a", "flow-a has ended", "does not show that its Workflow flow has ended")
	w.answers("watch flow", "I cannot tell whether flow is over", "I will tell you")
}
