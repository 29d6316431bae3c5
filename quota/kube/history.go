package kube

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// series replays the pod against the past: the roomiest node that its selectors, tolerations and volumes allow, and
// that had room for the rest of it.
func (s *situation) series(r quota.Resource) quota.Series {
	if _, done := s.replays[r]; !done {
		s.replays[r] = s.replay(r, demandOf(s.pod))
	}
	return s.replays[r]
}

func (s *situation) replay(r quota.Resource, rest quota.Amounts) quota.Series {
	static := staticFilter(s.pod)
	reachable := s.cluster.volumeFilter(s.pod)
	node := &corev1.Node{}
	return s.history.Roomiest(r, rest, func(p quota.Profile) bool {
		node.ObjectMeta = metav1.ObjectMeta{Name: string(p.ID), Labels: p.Labels}
		node.Spec.Taints = nil
		for _, t := range p.Taints {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
		}
		bar := static(node)
		if p.LabelsUnknown { // such a sample is an upper bound
			return bar == nil || bar.Rule == Selector
		}
		return bar == nil && reachable(node) == nil
	})
}

// goesByOtherPods reports whether the pod has a rule that history cannot replay, as it keeps no pods.
func goesByOtherPods(pod *corev1.Pod) bool {
	attracts, repels := requiredTerms(pod)
	if len(attracts) > 0 || len(repels) > 0 || len(hostPorts(pod)) > 0 {
		return true
	}
	return slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable == corev1.DoNotSchedule
	})
}

// SteadySize is the largest round size that had room for some share of the time.
type SteadySize struct {
	Setting
	Fitted quota.Share
}

// steadyShare is how often a size must have had room to be called steady.
const steadyShare = 95 * quota.Percent

// fitting is nil if no size that passes every limit had room that often, or there is too little history.
func (s *situation) fitting(k sizeField, share quota.Share) *SteadySize {
	series := s.series(k.resource)
	if !series.Enough() || s.passage != nil || len(s.claimed.requests) > 0 {
		return nil
	}
	room := demandOf(s.pod)
	room[k.resource] = series.Reached(share)
	size := s.largest(k, s.pod, []quota.Machine{{Size: room, Free: room}})
	half := k.resource.Unit().Whole() / 2
	if half > 0 && size > 2*half && half%stepOf(k.resource) == 0 {
		size = size.RoundDown(half)
	}
	if size == 0 {
		return nil
	}
	pod := k.resized(s.pod, size)
	return &SteadySize{k.read(pod), series.Outlook(demandOf(pod)[k.resource]).Fitted}
}

// IsBeyondHistory reports whether the job waits for something that history does not keep: a queue's quota, or claimed devices.
func (d Diagnosis) IsBeyondHistory() bool {
	return d.Queue != nil && !d.Queue.Admitted || slices.ContainsFunc(d.Trial.Demand.Resources(), IsClaimedDevice)
}

// addHistory fills in how the job would have fared.
func (s *situation) addHistory(d *Diagnosis, fields map[quota.Resource]sizeField) {
	d.Scarce = d.Focus
	if d.IsBeyondHistory() {
		return
	}
	// The two replays are the longest part of an answer.
	var focusAlone quota.Series
	var replaying sync.WaitGroup
	replaying.Go(func() { focusAlone = s.replay(d.Focus, nil) })
	d.Past = s.series(d.Focus)
	replaying.Wait()
	if !d.Past.Enough() {
		return
	}
	s.findScarce(d, focusAlone)
	d.Outlook = new(d.Past.Outlook(d.Trial.Demand[d.Scarce]))
	d.PastIgnoresPods = goesByOtherPods(s.pod)
	d.Steady = s.fitting(fields[d.Focus], steadyShare)
	if k, settable := fields[d.Scarce]; settable {
		unlimited := *s
		unlimited.limitRanges = nil
		unlimited.ledgers = nil
		d.SteadyIfAllowed = unlimited.fitting(k, steadyShare)
		d.HalfIfAllowed = unlimited.fitting(k, 50*quota.Percent)
	}
}

// findScarce picks the resource that the past is told by. A series of any one counts only the workers that had room
// for the rest of the job, so it would put the lack of another resource down to its own.
// alone is the series of d.Focus over all workers, whether or not they had room for the rest of the job.
func (s *situation) findScarce(d *Diagnosis, alone quota.Series) {
	demand := d.Trial.Demand
	lackingNow := shortResources(placementBlockers(d.Blockers), demand)
	if len(lackingNow) > 0 && !slices.Contains(lackingNow, d.Focus) && s.series(lackingNow[0]).Enough() {
		d.Scarce = lackingNow[0]
		alone = s.replay(d.Scarce, nil)
	}
	fitted := s.series(d.Scarce).Outlook(demand[d.Scarce]).Fitted
	least := alone.Outlook(demand[d.Scarce]).Fitted
	if !nearly(least, fitted) {
		for _, r := range demand.Resources() {
			if r == d.Scarce || demand[r] == 0 {
				continue
			}
			other := s.replay(r, nil)
			share := other.Outlook(demand[r]).Fitted
			if share < least && other.Enough() {
				d.Scarce = r
				alone = other
				least = share
			}
		}
	}
	d.Past = s.series(d.Scarce)
	if least == 0 {
		d.Past = alone // the rest of the job made no difference
		return
	}
	low, high := d.Past.Usual()
	lowAlone, highAlone := alone.Usual()
	const slack = 10 // a tenth more is no other story
	d.PastWithRest = !nearly(least, fitted) || lowAlone > low+low/slack || highAlone > high+high/slack
}

// nearly reports whether a share would be told in the same words as a smaller one.
func nearly(larger, smaller quota.Share) bool {
	return larger-smaller <= min(quota.Percent, smaller/10)
}

// Profiles lists the nodes as history keeps them.
func (c *Cluster) Profiles() []*quota.Profile {
	profiles := make([]*quota.Profile, len(c.nodes))
	for i, n := range c.nodes {
		profiles[i] = &quota.Profile{ID: quota.MachineID(n.name), Labels: n.Labels}
		for _, t := range taintsOf(n.Node) {
			profiles[i].Taints = append(profiles[i].Taints, quota.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)})
		}
	}
	return profiles
}

// Sample records every node's free room. It fails where that cannot be seen, or is not current.
func (c *Cluster) Sample() (quota.Sample, bool) {
	seesRoom := c.sees(Node) && c.sees(Pod) && c.Only == ""
	isCurrent := !c.AsOf.IsZero() && c.Lost == ""
	if !seesRoom || !isCurrent {
		return quota.Sample{}, false
	}
	offered := quota.Amounts{}
	for _, n := range c.nodes {
		for r, size := range n.size {
			if size > 0 {
				offered[r] = size
			}
		}
	}
	sample := quota.Sample{At: c.AsOf, Fleet: &quota.Fleet{Resources: offered.Resources(), Machines: c.Profiles()}}
	for _, n := range c.nodes {
		for _, r := range sample.Fleet.Resources {
			sample.Amounts = append(sample.Amounts, max(n.free[r], 0))
		}
	}
	return sample, true
}
