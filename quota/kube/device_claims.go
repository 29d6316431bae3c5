package kube

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// claimedDevices is what a pod's ResourceClaims ask for.
type claimedDevices struct {
	requests []deviceRequest // those that can be held against the nodes
	missing  []quota.Check
	// charges are what the claims that are made for each pod count for under a quota.
	charges quota.Amounts
	// isRough is set where a node may lack what it seems to have. A shortage is sure all the same.
	isRough bool
}

type deviceRequest struct {
	resource quota.Resource
	count    quota.Amount
	test     deviceTest
	claim    string // the object that has it
}

func (claimed claimedDevices) demand() quota.Amounts {
	demand := quota.Amounts{}
	for _, r := range claimed.requests {
		demand[r.resource] = demand[r.resource].Plus(r.count)
	}
	return demand
}

// madeClaim is nil unless the waiting pod has got its own claim from a template, which may have changed since.
func (s *situation) madeClaim(reference string) *deviceClaim {
	if s.state != Pending {
		return nil
	}
	for _, pod := range s.gone {
		for _, status := range pod.Status.ResourceClaimStatuses {
			if pod.Name == s.pod.Name && status.Name == reference && status.ResourceClaimName != nil {
				return deviceClaims.get(s.cluster, pod.Namespace, *status.ResourceClaimName)
			}
		}
	}
	return nil
}

func (s *situation) claimedDevices() claimedDevices {
	c, pod := s.cluster, s.pod
	claimed := claimedDevices{charges: quota.Amounts{}}
	for _, reference := range pod.Spec.ResourceClaims {
		made := s.madeClaim(reference.Name)
		switch {
		case made != nil && made.Status.Allocation != nil:
			claimed.isRough = true // it has its devices, and with them its node
		case made != nil && reference.ResourceClaimTemplateName != nil:
			claimed.addSpec(c, *reference.ResourceClaimTemplateName, made.Spec, claimed.charges)
		case reference.ResourceClaimTemplateName != nil:
			claimed.addTemplate(c, pod.Namespace, *reference.ResourceClaimTemplateName)
		case reference.ResourceClaimName != nil:
			claimed.addShared(c, pod.Namespace, *reference.ResourceClaimName)
		default:
			claimed.isRough = true
		}
	}
	claimed.addExtended(c, pod)
	return claimed
}

func (claimed *claimedDevices) addTemplate(c *Cluster, namespace, name string) {
	template := claimTemplates.get(c, namespace, name)
	if template == nil {
		claimed.lack(c, claimTemplates.kind, name)
		return
	}
	claimed.charges["count/resourceclaims.resource.k8s.io"]++
	claimed.addSpec(c, name, template.Spec.Spec, claimed.charges)
}

func (claimed *claimedDevices) addShared(c *Cluster, namespace, name string) {
	claim := deviceClaims.get(c, namespace, name)
	if claim == nil {
		claimed.lack(c, deviceClaims.kind, name)
		return
	}
	// All pods that name it share its devices, and go to the node that has those.
	claimed.isRough = true
	if claim.Status.Allocation == nil {
		claimed.addSpec(c, name, claim.Spec, quota.Amounts{})
	}
}

// addExtended notes a plain request that a DeviceClass may serve, which the nodes' own figures do not show.
func (claimed *claimedDevices) addExtended(c *Cluster, pod *corev1.Pod) {
	if c.counts[deviceClasses.kind] == 0 {
		return
	}
	for _, class := range deviceClasses.in(c, "") {
		if demandOf(pod)[quota.Resource(class.Spec.ExtendedResourceName)] > 0 {
			test, _ := testOf(class.Spec.Selectors)
			claimed.requests = append(claimed.requests, deviceRequest{resource: quota.Resource(class.Spec.ExtendedResourceName), test: test})
			claimed.isRough = true
		}
	}
}

func (claimed *claimedDevices) lack(c *Cluster, kind Kind, name string) {
	if !c.sees(kind) {
		claimed.isRough = true
		return
	}
	claimed.missing = append(claimed.missing, quota.Check{Cause: quota.InvalidRequest, Rule: DeviceUnknown, Test: quota.Never, Name: name, Detail: string(kind)})
}

func (claimed *claimedDevices) addSpec(c *Cluster, name string, spec deviceClaimSpec, charges quota.Amounts) {
	claimed.isRough = claimed.isRough || len(spec.Devices.Constraints) > 0
	for _, either := range spec.Devices.Requests {
		asked := *cmp.Or(either.Exactly, &either.exactRequest)
		class := deviceClasses.get(c, "", asked.Class)
		if asked.Class == "" || asked.AdminAccess || asked.AllocationMode == "All" {
			claimed.isRough = true
			continue
		}
		r := deviceRequest{resource: quota.Resource(asked.Class + classSuffix), count: min(quota.Amount(max(asked.Count, 1)), quota.MaxAmount), claim: name}
		charges[r.resource] = charges[r.resource].Plus(r.count)
		if class == nil {
			claimed.lack(c, deviceClasses.kind, asked.Class)
			continue
		}
		var isExact bool
		r.test, isExact = testOf(slices.Concat(class.Spec.Selectors, asked.Selectors))
		isCountable := c.sees(deviceSlices.kind) && !c.devices().has(r.test, func(node string, d device) bool { return node == "" || d.Shareable })
		isPlain := !c.devices().has(r.test, func(_ string, d device) bool { return len(d.Counters) > 0 || len(d.Taints) > 0 })
		seesHolders := c.sees(deviceClaims.kind) && c.Only == "" || !c.Live && !c.anyPlacedPodClaims()
		claimed.isRough = claimed.isRough || !isExact || !isCountable || !isPlain || !seesHolders || len(claimed.requests) > 0
		if isCountable {
			claimed.requests = append(claimed.requests, r)
		}
	}
}

func (stock deviceStock) has(test deviceTest, wanted func(node string, d device) bool) bool {
	for node, devices := range stock {
		if slices.ContainsFunc(devices, func(d device) bool { return wanted(node, d) && test.passes(d) }) {
			return true
		}
	}
	return false
}

func (c *Cluster) anyPlacedPodClaims() bool {
	return c.podWith(func(spec *corev1.PodSpec) bool { return spec.NodeName != "" && len(spec.ResourceClaims) > 0 }) != nil
}

// addTo gives each machine the devices that would do. One is free if its pod has been taken off the node.
func (claimed claimedDevices) addTo(machines []quota.Machine, nodes []*host, c *Cluster) {
	for i, n := range nodes {
		devices := c.devices()[n.name]
		if len(devices) == 0 {
			continue
		}
		m := &machines[i]
		m.Size = maps.Clone(m.Size)
		m.Free = maps.Clone(m.Free)
		for _, d := range devices {
			isHolder := func(p *pod) bool { return p.name == d.holder.Name && p.namespace == string(d.holder.Namespace) }
			isReleased := slices.ContainsFunc(c.hosts.get(n.name).pods, isHolder) && !slices.ContainsFunc(n.pods, isHolder)
			counted := quota.Amounts{}
			for _, r := range claimed.requests {
				if r.test.passes(d) {
					counted[r.resource] = 1
				}
			}
			m.Size.Add(counted)
			if !d.taken || isReleased {
				m.Free.Add(counted)
			}
		}
	}
}

// claimQuotaChecks holds the claims that are made for a pod, after the pod itself, against the quotas.
func (s *situation) claimQuotaChecks() []quota.Check {
	charges := quota.Amounts{}
	isNew := len(s.gone) == 0 || s.state == NoPod
	if isNew || slices.ContainsFunc(s.gone, func(p *corev1.Pod) bool { return unplaced(p) && len(p.Status.ResourceClaimStatuses) == 0 }) {
		charges.Add(s.claimed.charges)
	}
	for _, v := range s.pod.Spec.Volumes {
		if v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil && (isNew || s.lacksClaim(v.Name)) {
			charges.Add(chargesOfClaim(v.Ephemeral.VolumeClaimTemplate.Spec))
		}
	}
	var checks []quota.Check
	for _, l := range s.ledgers {
		for _, r := range l.hard.Resources() {
			if charges[r] > 0 && len(scopesOf(l.quota)) == 0 {
				checks = append(checks, quota.Check{Cause: quota.OverQuota, Name: l.quota.Name, Resource: r, Asked: charges[r], Limit: l.hard[r], Used: l.used[r]})
			}
		}
	}
	return checks
}

// lacksClaim reports whether the claim for an ephemeral volume of the waiting pod is known not to have been made.
func (s *situation) lacksClaim(volume string) bool {
	c := s.cluster
	if s.state != Pending || c.space(s.pod.Namespace).has(claims.kind, s.pod.Name+"-"+volume) {
		return false
	}
	return c.sees(claims.kind) || c.complaintAbout(s.pod) != nil
}
