package kube

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Kueue holds a job by suspending it, or by a gate on its pods. Where its queues cannot be seen, its words are passed on.

// queueOf is empty for an object in no queue. Older versions of Kueue name the queue in an annotation.
func queueOf(object metav1.Object) string {
	return cmp.Or(object.GetLabels()[queueLabel], object.GetAnnotations()[queueLabel])
}

// suspension says who has suspended a Job. It is nil if that was a person, who may resume it.
func (c *Cluster) suspension(ref Ref, job *batchv1.Job) *Doubt {
	doubt := c.queueDoubt(ref, queueOf(job))
	if doubt != nil {
		return doubt
	}
	byKueue := func(e *corev1.Event) bool { return e.Reason == "CreatedWorkload" || e.Reason == "Stopped" }
	if slices.ContainsFunc(c.eventsOf(Job, job), byKueue) || job.Spec.Template.Labels[queueLabel] != "" {
		return &Doubt{Kind: InQueue, About: ref}
	}
	maker, made := c.makerOf(ref)
	if made {
		return &Doubt{Kind: HeldByOwner, About: maker}
	}
	return nil
}

// queueDoubt is nil unless a held job, or what it belongs to, is in a queue. queue is the job's own.
func (c *Cluster) queueDoubt(ref Ref, queue string) *Doubt {
	queued := false
	said := ""
	for _, owner := range c.lineage(ref) {
		object := c.unreadObject(owner)
		if object != nil {
			queue = cmp.Or(queue, object.Metadata.Labels[queueLabel])
		}
		words, found := c.queueWords(owner)
		if found {
			queued = true
			said = cmp.Or(said, words)
		}
	}
	if !queued && queue == "" {
		return nil
	}
	return &Doubt{Kind: InQueue, About: ref, Name: queue, Said: said}
}

// queueWords finds a job's Workload, and what it says. Where Workloads are not read, their events stand in.
func (c *Cluster) queueWords(job Ref) (said string, found bool) {
	entry := c.entryFor(job)
	if entry != nil {
		return wordsOf(c.objectOf(entry)), true
	}
	s := c.space(string(job.Namespace))
	// A Workload is named after its job's kind and name, with a hash. Its events are named after it.
	const hashLength = 5
	prefix := strings.ToLower(string(job.Kind)) + "-" + job.Name + "-"
	list := s.objects[Event]
	var latest *corev1.Event
	for i, _ := list.find(prefix); i < len(list) && strings.HasPrefix(list[i].name, prefix); i++ {
		e := events.unpack(list[i])
		isOwn := Kind(e.InvolvedObject.Kind) == workloadKind && len(e.InvolvedObject.Name) == len(prefix)+hashLength
		if isOwn && (latest == nil || !eventTime(e).Before(eventTime(latest))) {
			latest = e
		}
	}
	if latest == nil {
		return "", false
	}
	return latest.Message, true
}

// wordsOf is why a Workload is not admitted: the lack of quota, a check that is not ready, and an eviction.
func wordsOf(w *kueueWorkload) string {
	words := []string{w.Status.Conditions.get("QuotaReserved").Message}
	for _, check := range w.Status.AdmissionChecks {
		if check.State != "Ready" {
			words = append(words, "admission check "+check.Name+": "+check.State)
		}
	}
	words = append(words, w.Status.Conditions.get("Evicted").Message)
	return strings.Join(slices.DeleteFunc(words, func(text string) bool { return text == "" }), "; ")
}

// heldByOthers reports whether a controller that is not modelled decides when the job may go on.
func (s *situation) heldByOthers() bool {
	gated := s.state == Pending && len(s.pod.Spec.SchedulingGates) > 0
	return s.state != Planned && !s.inQueue() && (s.held != nil || gated)
}

func (s *situation) holdDoubt() *Doubt {
	if s.held != nil {
		return s.held
	}
	gates := s.pod.Spec.SchedulingGates
	doubt := &Doubt{Kind: BehindGate, About: refOfPod(s.pod), Name: gates[0].Name}
	if slices.ContainsFunc(gates, isKueueGate) {
		doubt.Kind = InQueue
		doubt.Name = s.pod.Labels[queueLabel]
		queued := s.cluster.queueDoubt(doubt.About, doubt.Name)
		if queued != nil {
			return queued
		}
	}
	return doubt
}

// passesQueue reports whether Kueue must admit each new pod of the job, from a queue that cannot be followed.
func (s *situation) passesQueue() bool {
	if s.passage != nil {
		return false
	}
	if s.queue != "" || s.held != nil && s.held.Kind == InQueue {
		return true
	}
	for key := range s.pod.Labels {
		if strings.HasPrefix(key, kueueDomain+"/") {
			return true
		}
	}
	return false
}
