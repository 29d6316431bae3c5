package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
)

// The remedies for a job that asks for its devices in the wrong way.

// tolerationOf names a taint's value, unless that only says that the node has GPUs, which each cloud writes otherwise.
func tolerationOf(taint corev1.Taint) corev1.Toleration {
	marksGPUs := strings.HasSuffix(taint.Key, "/gpu") && slices.Contains([]string{"present", "true", "exists"}, strings.ToLower(taint.Value))
	if taint.Value == "" || marksGPUs {
		return corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists, Effect: taint.Effect}
	}
	return corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpEqual, Value: taint.Value, Effect: taint.Effect}
}

// outOfService matches the taints by which clouds, autoscalers and admins keep jobs off a node that is not fit for any.
var outOfService = regexp.MustCompile(`(?i)^(node\.[\w.-]*(kubernetes|k8s)\.io|karpenter\.sh)/|ToBeDeleted|unhealthy|broken|fail|drain|maint|shutdown|not-?ready|startup|upgrad`)

// missingTolerations finds the fewest with which the job could run, where it asks for devices or for labels that only
// tainted nodes have. A job that merely lacks room has no business on nodes that are set aside.
func (s *situation) missingTolerations(walls []quota.Blocker) (best Remedy, found bool) {
	const mostTried = 10
	needsThem := slices.ContainsFunc(walls, func(b quota.Blocker) bool {
		lacksDevice := b.Cause == quota.TooLarge && IsDevice(b.Resource)
		return lacksDevice || b.Cause == quota.NoEligibleMachine && (len(s.pod.Spec.NodeSelector) > 0 || len(requiredNodeTerms(s.pod)) > 0 || s.asksForDevices())
	})
	if !needsThem {
		return best, false
	}
	var tried [][]corev1.Toleration
	for _, n := range s.nodes {
		tolerations := s.tolerationsFor(n.Node)
		isNew := !slices.ContainsFunc(tried, func(other []corev1.Toleration) bool { return slices.Equal(other, tolerations) })
		if len(tolerations) == 0 || !isNew || len(tried) == mostTried {
			continue
		}
		tried = append(tried, tolerations)
		pod := s.pod.DeepCopy()
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, tolerations...)
		t := s.with(pod).trial(pod)
		t.Growing = false
		remedy := Remedy{Kind: Tolerate, Tolerations: tolerations}.tried(t)
		isBetter := !found || cmp.Or(cmp.Compare(len(remedy.Left), len(best.Left)), cmp.Compare(len(tolerations), len(best.Tolerations))) < 0
		if quota.VerdictOf(placementBlockers(remedy.Left)) != quota.Blocked && isBetter {
			best, found = remedy, true
		}
	}
	return best, found
}

func (s *situation) asksForDevices() bool {
	return slices.ContainsFunc(s.trialPastQueue(s.pod).Demand.Resources(), IsDevice)
}

// tolerationsFor is empty for a node that is unwell, closed, or part of the control plane.
func (s *situation) tolerationsFor(node *corev1.Node) []corev1.Toleration {
	var tolerations []corev1.Toleration
	for _, taint := range taintsOf(node) {
		if isControlPlane(taint) || outOfService.MatchString(taint.Key+"="+taint.Value) {
			return nil
		}
		if _, repels := untolerated(s.pod, []corev1.Taint{taint}); repels {
			tolerations = append(tolerations, tolerationOf(taint))
		}
	}
	return tolerations
}

// nameTaint turns "no worker has any" into its cause, where those that have the device are all tainted.
func (s *situation) nameTaint(walls []quota.Blocker) {
	i := slices.IndexFunc(walls, func(b quota.Blocker) bool { return b.Cause == quota.TooLarge && IsDevice(b.Resource) && b.Limit == 0 })
	if i < 0 {
		return
	}
	if remedy, found := s.missingTolerations(walls); found {
		walls[i].Check = quota.Check{Cause: quota.NoEligibleMachine, Rule: Tainted, Test: quota.Never, Name: remedy.Tolerations[0].Key, Resource: walls[i].Resource}
	}
}

func (s *situation) tolerate(d *Diagnosis) []Remedy {
	remedy, found := s.missingTolerations(d.Blockers)
	if !found {
		return nil
	}
	return []Remedy{remedy}
}

// shortDevice is the first device that the job asks for in its containers, and that a wall is about. It may be "".
func shortDevice(walls []quota.Blocker) quota.Resource {
	for _, b := range walls {
		if IsDevice(b.Resource) && !IsClaimedDevice(b.Resource) && (b.Placement() || b.Rule == Uncovered) && b.Rule != Tainted {
			return b.Resource
		}
	}
	return ""
}

// otherDevices adds up what is free of the devices that might do in place of one that is short: the same vendor's under
// another name, such as MIG slices, and those that it may be a slip for.
func (s *situation) otherDevices(walls []quota.Blocker) quota.Amounts {
	short := shortDevice(walls)
	if short == "" {
		return nil
	}
	offered := slices.DeleteFunc(s.cluster.Offered(), func(r quota.Resource) bool { return !IsDevice(r) || r == short })
	near := input.Nearest(string(short), input.Strings(offered))
	vendor, _, _ := strings.Cut(string(short), "/")
	free := quota.Amounts{}
	for _, r := range offered {
		if !strings.HasPrefix(string(r), vendor+"/") && !slices.Contains(near, string(r)) {
			continue
		}
		for _, n := range s.nodes {
			if n.size[r] > 0 {
				free[r] += max(n.free[r], 0)
			}
		}
	}
	return free
}

// renameDevice offers those on which the job would start now, or at least could where it never can as it is.
func (s *situation) renameDevice(d *Diagnosis) []Remedy {
	const mostOffered = 3
	short := corev1.ResourceName(shortDevice(d.Blockers))
	var remedies []Remedy
	largestFirst := func(a, b quota.Resource) int { return cmp.Compare(gigabytesIn(b), gigabytesIn(a)) }
	for _, r := range slices.SortedStableFunc(slices.Values(d.OtherDevices.Resources()), largestFirst) {
		pod := s.pod.DeepCopy()
		for _, container := range containersOf(&pod.Spec) {
			for _, list := range []corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
				if amount, has := list[short]; has {
					list[corev1.ResourceName(r)] = amount
					delete(list, short)
				}
			}
		}
		remedy := Remedy{Kind: OtherDevice, Old: string(short), New: string(r)}.tried(s.trial(pod))
		if tolerating, found := s.with(pod).missingTolerations(remedy.Left); found {
			remedy.Tolerations, remedy.Left, remedy.Starts = tolerating.Tolerations, tolerating.Left, tolerating.Starts
		}
		isBetter := len(remedy.Left) == 0 || d.Verdict == quota.Blocked && quota.VerdictOf(remedy.Left) != quota.Blocked
		if isBetter && len(remedies) < mostOffered {
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}

var sliceSize = regexp.MustCompile(`(\d+)gb`)

// gigabytesIn reads the memory from a name such as nvidia.com/mig-3g.40gb. It is 0 for a name without any.
func gigabytesIn(r quota.Resource) int {
	m := sliceSize.FindStringSubmatch(string(r))
	if m == nil {
		return 0
	}
	size, _ := strconv.Atoi(m[1]) // a number that is too long gives the largest
	return size
}

// claimFewer offers the largest count with which a pod's one claim would be met now.
func (s *situation) claimFewer(d *Diagnosis) []Remedy {
	if len(s.claimed.requests) != 1 || !slices.ContainsFunc(d.Blockers, func(b quota.Blocker) bool { return IsClaimedDevice(b.Resource) }) {
		return nil
	}
	const mostInOneClaim = 32
	request := s.claimed.requests[0]
	for count := min(request.count-1, mostInOneClaim); count > 0; count-- {
		fewer := *s
		fewer.claimed.requests = []deviceRequest{{resource: request.resource, count: count, test: request.test}}
		fewer.attachments = slices.Clone(s.attachments)
		for i, check := range fewer.attachments {
			if check.Resource == request.resource {
				fewer.attachments[i].Asked = count
			}
		}
		remedy := Remedy{Kind: ClaimFewer, Old: request.claim, Count: count}.tried(fewer.trial(s.pod))
		if len(remedy.Left) == 0 {
			return []Remedy{remedy}
		}
	}
	return nil
}
