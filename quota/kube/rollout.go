package kube

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quotabot/quotabot/quota"
)

// rollout is a Deployment's change from one template to another.
type rollout struct {
	// mayLack is how many of its pods it may do without meanwhile.
	mayLack int
}

// rolloutOf is nil unless old pods run, and stay until new ones do.
func rolloutOf(d *appsv1.Deployment, old []*corev1.Pod) *rollout {
	strategy := d.Spec.Strategy
	if len(old) == 0 || strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return nil
	}
	unavailable := new(intstr.FromString("25%"))
	if strategy.RollingUpdate != nil {
		unavailable = cmp.Or(strategy.RollingUpdate.MaxUnavailable, unavailable)
	}
	mayLack, _ := intstr.GetScaledValueFromIntOrPercent(unavailable, orOne(d.Spec.Replicas), false) // the API server has checked it
	return &rollout{mayLack: mayLack}
}

// stopOldFirst has a rollout stop old pods before it starts new ones. That needs neither quota nor room. It is offered
// only if the rollout would then finish, whichever old pods the controller picks.
func (s *situation) stopOldFirst(d *Diagnosis) []Remedy {
	const mostTried = 10
	if s.rollout == nil || s.state == Planned || len(d.Blockers) == 0 || d.LargestNow == nil {
		return nil
	}
	old := s.outdated
	newPlaced := len(s.staying()) - len(old)
	finished := s.withoutOld(old)
	if len(finished.Blockers()) > 0 || finished.Copies() < quota.Amount(s.wanted-newPlaced) {
		return nil
	}
	stopped := 1
	for _, pod := range old[:min(len(old), mostTried)] {
		if len(s.withoutOld([]*corev1.Pod{pod}).Blockers()) > 0 {
			stopped = len(old)
		}
	}
	lacking := max(s.wanted-len(s.staying()), 0)
	if lacking+stopped <= s.rollout.mayLack {
		return nil // it may do that already, and is about to
	}
	return []Remedy{{Kind: StopOldFirst, Count: quota.Amount(min(lacking+stopped, s.wanted))}}
}

// withoutOld tries a new pod once some old ones have gone, and have given back what they hold of a queue.
func (s *situation) withoutOld(old []*corev1.Pod) quota.Trial {
	after := s.without(old)
	if s.passage == nil {
		return after.trial(s.pod)
	}
	after = after.withPassage(func(p *passage) {
		p.ledgers = after.ledgers
		p.nodes = after.nodes
		p.machines = map[string][]quota.Machine{}
	})
	after.findQueue(after.ownEntries())
	return after.trial(s.pod)
}

// growth is how much more of each quota the job will need than for its next pods, by the time that all its outdated pods
// have been replaced with larger ones.
func (s *situation) growth() quota.Amounts {
	if len(s.outdated) == 0 || s.state == Planned {
		return nil
	}
	growth := quota.Amounts{}
	for r, each := range amountsOf(chargesOf(s.pod)) {
		var old quota.Amount
		for _, pod := range s.outdated {
			old = amountsOf(chargesOf(pod))[r]
			growth[r] += each - old
		}
		if s.rollout != nil { // in its last step, one old pod runs beside all the new ones
			growth[r] += old
			if len(s.staying()) >= s.wanted {
				growth[r] -= each // the next pod is that extra one
			}
		}
		growth[r] = max(growth[r], 0)
	}
	return growth
}
