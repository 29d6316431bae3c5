package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/provider"
)

// ScalingState is what an autoscaler is doing for a job that has no room.
type ScalingState string

// The states. The empty one is for a cluster that shows no autoscaler.
const (
	MayGrow     ScalingState = "may-grow" // it has not spoken of this job, and a pool can grow
	Coming      ScalingState = "coming"
	AtMaximum   ScalingState = "at-maximum"
	CloudQuota  ScalingState = "cloud-quota"
	OutOfStock  ScalingState = "stock-out"
	Failing     ScalingState = "failing" // for another reason, or one that it does not give
	CannotServe ScalingState = "cannot-serve"
)

// Scaling is what the cluster autoscaler or Karpenter says.
type Scaling struct {
	State ScalingState
	Pool  string
	Max   quota.Amount // nodes; 0 if unknown
	At    time.Time
	Said  string
	Cloud quota.Finding // for CloudQuota and OutOfStock
	// Tried is set if the pool is known to suit the job. One that cannot grow is passed over without a look at that.
	Tried bool
	// Overdue is set for a node that has been on its way for longer than the autoscaler waits.
	Overdue bool
	// Full is set if a pool that cannot serve the job is also at its maximum.
	Full bool
	// OfCluster is set if the maximum is the whole cluster's.
	OfCluster bool
	// SubnetFull is set if a node failed for want of an address.
	SubnetFull bool

	// novel is set if the pool's nodes may be unlike any that are there now.
	novel bool
}

// Adds reports whether a node is on its way, or may be.
func (s Scaling) Adds() bool { return s.State == MayGrow || s.State == Coming }

// Cause is empty unless something keeps the autoscaler from adding a node.
func (s Scaling) Cause() quota.Cause {
	return map[ScalingState]quota.Cause{AtMaximum: quota.PoolAtMax, CloudQuota: quota.OverQuota, OutOfStock: quota.StockOut}[s.State]
}

func (s Scaling) failed() bool {
	return s.State == CloudQuota || s.State == OutOfStock || s.State == Failing
}

// grows reports whether the present nodes leave the verdict open.
func (s Scaling) grows() bool { return s.Adds() || s.failed() || s.State == AtMaximum && s.novel }

// failing reads why a node did not come. It goes by the cloud's own error alone: the autoscaler's "OutOfResource" and
// Karpenter's "insufficient capacity" are said of quotas and of other faults too.
func (s Scaling) failing(said string) Scaling {
	s.State, s.Said, s.Cloud = Failing, said, quota.Finding{}
	s.SubnetFull = subnetFull.MatchString(said)
	findings := provider.ReadMessage(said)
	if i := slices.IndexFunc(findings, func(f quota.Finding) bool { return f.Cause == quota.OverQuota }); i >= 0 {
		s.State, s.Cloud = CloudQuota, findings[i]
	} else if i := slices.IndexFunc(findings, func(f quota.Finding) bool { return f.Cause == quota.StockOut }); i >= 0 {
		s.State, s.Cloud = OutOfStock, findings[i]
	}
	return s
}

var subnetFull = regexp.MustCompile(`InsufficientFreeAddressesInSubnet|IP_SPACE_EXHAUSTED|SubnetIsFull`)

// alsoFailing is for a second account of one failure, which counts only if the first gave no cause.
func (s Scaling) alsoFailing(said string) Scaling {
	if !s.failed() {
		return s.failing(said)
	}
	second := s.failing(said)
	if s.State == Failing && (second.State != Failing || second.SubnetFull) {
		return second
	}
	return s
}

// autoscaling follows the autoscalers' events about a waiting pod, and falls back on their status. walls are those
// among the present nodes.
func (s *situation) autoscaling(walls []quota.Blocker) Scaling {
	const patience = 15 * time.Minute // the cluster autoscaler's default for a node to arrive
	if len(walls) == 0 && (s.state != Pending || s.cluster.sees(Node) && s.cluster.Only == "") {
		return Scaling{}
	}
	c := s.cluster
	groups := c.nodeGroups()
	var now Scaling
	var history []*corev1.Event
	if s.state == Pending {
		history = c.eventsOf(Pod, s.pod)
	}
	for _, e := range history {
		if next, says := c.afterEvent(now, e, s.pod, groups); says {
			now, now.At = next, eventTime(e)
		}
	}
	if now.State == "" && len(walls) > 0 {
		now = cmp.Or(c.karpenterOutlook(s.pod), groups.outlook())
	}
	now.Overdue = now.State == Coming && c.AsOf.Sub(now.At) > patience
	// More nodes like the present ones are no use to a job that none of those could ever take.
	if quota.VerdictOf(walls) == quota.Blocked && !now.Tried && !now.novel && now.State != "" {
		return Scaling{State: CannotServe, Said: now.Said, At: now.At, Full: now.State == AtMaximum}
	}
	return now
}

// afterEvent is false for an event that is not an autoscaler's.
func (c *Cluster) afterEvent(before Scaling, e *corev1.Event, pod *corev1.Pod, groups nodeGroups) (Scaling, bool) {
	switch {
	case e.Reason == "TriggeredScaleUp":
		return c.triggered(e, groups), true
	case e.Reason == "FailedScaleUp":
		before.Tried = true
		return before.failing(e.Message), true
	case e.Reason == "NotTriggerScaleUp":
		return c.notTriggered(before, e, groups), true
	case e.Reason == "Nominated" && claimName.MatchString(e.Message):
		return c.nominated(e), true
	case e.Reason == "InsufficientCapacityError":
		return Scaling{Tried: true}.failing(e.Message), true
	case e.Reason == "FailedScheduling" && strings.HasPrefix(e.Message, "Failed to schedule pod"):
		return c.unprovisioned(before, e, pod), true
	default:
		return before, false
	}
}
