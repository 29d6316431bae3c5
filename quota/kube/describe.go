package kube

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

func (s *situation) describe(d *Diagnosis) {
	d.Owner = s.owner()
	d.Waiting = s.waitingObject()
	d.Run = s.runName
	d.State = s.state
	d.Toolforge = s.toolforge
	d.Said = s.said
	d.Gaps = s.gaps
	d.Trial = s.presentTrial()
	d.Queue = s.queueing()
	d.OwnQuotas = s.cluster.space(s.pod.Namespace).names(quotas.kind)
	d.LacksQueues = !s.cluster.seesQueues()
	d.LacksDevices = !s.cluster.sees(deviceSlices.kind)
	d.Rollout = s.rollout != nil
	d.Outdated = len(s.outdated) > 0
	d.AlsoNeeded = s.growth()
	d.Preempted = s.wasPreempted()
	d.End = s.lastEnd()
	d.Killed = largestKill(s.pods)
	d.Wanted = s.wanted
	d.Scaling = s.scaling
	d.AlsoWaiting = s.alsoWaiting()
	s.describePlacedPods(d)
	if s.state == Pending && len(s.gone) == 1 {
		d.Nominated = s.gone[0].Status.NominatedNodeName
	}
	if s.state == NoPod && len(s.gone) > 0 && len(d.Blockers) == 0 {
		ledgers := s.cluster.ledgers(s.pod.Namespace, nil)
		d.Leaving = anyFails(quotaChecks(ledgers, s.pod, s.charges))
	}
}

func (s *situation) describePlacedPods(d *Diagnosis) {
	for _, pod := range s.active() {
		if unplaced(pod) {
			continue
		}
		d.Placed++
		d.Node = pod.Spec.NodeName
		beingMade := starting(pod) && len(pod.Status.ContainerStatuses) > 0
		if beingMade || unreadiness(pod) != nil {
			d.Starting = true
		}
		waiting := stalled(pod)
		if waiting != nil {
			d.Stalled = waiting.Reason
		}
	}
	if s.unready {
		d.Stalled = cmp.Or(d.Stalled, "NotReady")
	}
}

// owner is what the user edits, even if that is not in the dump.
func (s *situation) owner() Ref {
	controller := metav1.GetControllerOf(s.pod)
	if controller == nil || s.ref.Kind != Pod {
		return s.ref
	}
	return Ref{kindIn(controller.APIVersion, controller.Kind), s.ref.Namespace, controller.Name}
}

// waitingObject is what to delete before a smaller one is made.
func (s *situation) waitingObject() Ref {
	if s.state == Pending && s.ref.Kind != Job && s.ref.Kind != CronJob {
		return Ref{Pod, s.ref.Namespace, s.pod.Name}
	}
	if s.runName != "" {
		return Ref{Job, s.ref.Namespace, s.runName}
	}
	return s.ref
}

// lastEnd is how the job ended or, while it is between pods, how its latest pod did.
func (s *situation) lastEnd() *End {
	betweenPods := s.state == NextRun || s.state == NoPod
	if !betweenPods || len(s.pods) == 0 {
		return s.ending
	}
	latest := s.pods[len(s.pods)-1]
	if !finished(latest) {
		return s.ending
	}
	return endOf(latest)
}

func (s *situation) alsoWaiting() []Ref {
	if s.ref.Kind != Namespace {
		return s.otherRuns
	}
	stuck := s.cluster.stuck(s.cluster.space(s.pod.Namespace))
	return slices.DeleteFunc(stuck, func(r Ref) bool {
		w, _ := s.cluster.workload(r)
		return !slices.ContainsFunc(w.active(), unplaced)
	})
}

// describeVanished fills in what the records, or else the events, say of a job that is gone.
func (c *Cluster) describeVanished(d *Diagnosis, rs records) {
	namespace := string(d.Job.Namespace)
	d.State = Vanished
	d.Toolforge = c.isTool(namespace)
	last := rs.latest()
	if last != nil {
		d.End = &last.End
	} else {
		d.End = endInEvents(c.eventsOf(d.Job.Kind, &metav1.ObjectMeta{Namespace: namespace, Name: d.Job.Name}))
		d.LastSeen = false
	}
	d.Verdict = quota.Unknown
	if d.End != nil {
		d.Verdict = quota.Ended
	}
}
