package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota"
)

// Setting is the size of one resource as the user writes it, and what follows from it.
type Setting struct {
	Resource  quota.Resource
	Container string // empty for the pod's own resources
	Only      bool   // the pod has no other container
	Toolforge bool   // it is Toolforge's mem or cpu
	Size      quota.Amount
	Request   quota.Amount
	Limit     quota.Amount // 0 if none is written

	style style
}

// At returns the setting at another size.
func (s Setting) At(size quota.Amount) Setting {
	s.Size = size
	switch s.style {
	case both:
		s.Request = size
		s.Limit = size
	case requestOnly:
		s.Request = size
	case request:
		s.Request = size
		s.Limit = max(s.Limit, size)
	case limit:
		s.Request = min(s.Request, size)
		s.Limit = size
	case halved:
		s.Request = ToolforgeRequest(size)
		s.Limit = size
	}
	return s
}

// style is how a request and a limit follow the one number that a user changes.
type style int

const (
	both        style = iota // request = limit
	requestOnly              // the limit is missing, or a LimitRange's default
	request                  // the limit stays, unless the request passes it
	limit                    // the request stays, unless the limit falls below it
	halved                   // Toolforge's mem
)

// sizeField is one place in a pod where a resource is set.
type sizeField struct {
	resource  quota.Resource
	container string
	style     style
	toolforge bool
}

func (k sizeField) in(pod *corev1.Pod) *corev1.ResourceRequirements {
	for _, c := range containersOf(&pod.Spec) {
		if c.Name == k.container {
			return &c.Resources
		}
	}
	return pod.Spec.Resources
}

func (k sizeField) read(pod *corev1.Pod) Setting {
	r := k.in(pod)
	s := Setting{
		Resource:  k.resource,
		Container: k.container,
		Only:      len(containersOf(&pod.Spec)) == 1 && k.container != "",
		Toolforge: k.toolforge,
		Request:   amountsOf(r.Requests)[k.resource],
		Limit:     amountsOf(r.Limits)[k.resource],
		style:     k.style,
	}
	s.Size = s.Request
	if k.style == limit || k.style == halved {
		s.Size = s.Limit
	}
	if k.style == requestOnly {
		s.Limit = 0
	}
	return s
}

// resized returns a copy of the pod with the setting at another size.
func (k sizeField) resized(pod *corev1.Pod, size quota.Amount) *corev1.Pod {
	pod = pod.DeepCopy()
	next := k.read(pod).At(size)
	r := k.in(pod)
	name := corev1.ResourceName(k.resource)
	r.Requests = filled(corev1.ResourceList{name: quantityOf(k.resource, next.Request)}, r.Requests)
	if k.style != requestOnly {
		r.Limits = filled(corev1.ResourceList{name: quantityOf(k.resource, next.Limit)}, r.Limits)
	}
	return pod
}

// stated is the sizeField for a size that someone asks for outright, which is then both request and limit.
func (k sizeField) stated() sizeField {
	if k.style != halved {
		k.style = both
	}
	return k
}

// sizeFields lists where a resource can be set, the likeliest first: the container that a wall names, an init container
// that outweighs all the rest, and then the largest.
func (s *situation) sizeFields(r quota.Resource, walls []quota.Blocker) []sizeField {
	if k, pinned := s.stated[r]; pinned {
		return []sizeField{k}
	}
	pod := s.pod
	limitIsWall := slices.ContainsFunc(walls, func(b quota.Blocker) bool {
		boundsLimit := b.Cause == quota.OverJobCap || b.Rule == LimitRatio
		return b.Resource == "limits."+r || b.Resource == r && boundsLimit
	})
	own := pod.Spec.Resources
	if own != nil && amountsOf(own.Requests)[r] > 0 {
		return []sizeField{s.sizeFieldAt(r, "", *own, limitIsWall)}
	}
	containers := containersOf(&pod.Spec)
	requested := func(c *corev1.Container) quota.Amount { return amountsOf(c.Resources.Requests)[r] }
	isMain := func(c *corev1.Container) bool {
		return slices.Index(containersOf(&pod.Spec), c) < len(pod.Spec.Containers)
	}
	var mainSum quota.Amount
	for _, c := range containers {
		if isMain(c) {
			mainSum += requested(c)
		}
	}
	rank := func(c *corev1.Container) int {
		switch {
		case slices.ContainsFunc(walls, func(b quota.Blocker) bool { return b.Part == c.Name && b.Resource == r }):
			return 0
		case !isMain(c) && !isSidecar(c) && requested(c) > mainSum:
			return 1
		case isMain(c):
			return 2
		default:
			return 3
		}
	}
	slices.SortStableFunc(containers, func(a, b *corev1.Container) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(requested(b), requested(a)))
	})
	fields := make([]sizeField, len(containers))
	for i, c := range containers {
		fields[i] = s.sizeFieldAt(r, c.Name, c.Resources, limitIsWall)
	}
	return fields
}

// sizeFieldAt picks the style that keeps most of what the user wrote for a container.
func (s *situation) sizeFieldAt(r quota.Resource, container string, resources corev1.ResourceRequirements, limitIsWall bool) sizeField {
	k := sizeField{resource: r, container: container, toolforge: s.toolforge && (r == quota.Memory || r == quota.CPU)}
	requested, hasRequest := amountsOf(resources.Requests)[r]
	limited, hasLimit := amountsOf(resources.Limits)[r]
	wroteRequest, wroteLimit := s.wrote(container, corev1.ResourceName(r))
	switch {
	case k.toolforge && r == quota.Memory:
		k.style = halved
	case k.toolforge, !hasRequest, !wroteRequest && !wroteLimit:
		k.style = both
	case !hasLimit, !wroteLimit && !limitIsWall:
		k.style = requestOnly
	case requested == limited:
		k.style = both
	case limitIsWall:
		k.style = limit
	default:
		k.style = request
	}
	return k
}

// wrote reports whether the user wrote a request or limit, rather than got it by default. A pod without a template
// does not tell, so there everything counts as written.
func (s *situation) wrote(container string, name corev1.ResourceName) (wroteRequest, wroteLimit bool) {
	if s.template == nil {
		return true, true
	}
	for _, c := range containersOf(&s.template.Spec) {
		if c.Name == container {
			_, wroteRequest = c.Resources.Requests[name]
			_, wroteLimit = c.Resources.Limits[name]
			return wroteRequest, wroteLimit
		}
	}
	return true, true
}

// largest finds the largest size of a setting that would start, in the job's place, on these machines.
func (s *situation) largest(k sizeField, pod *corev1.Pod, machines []quota.Machine) quota.Amount {
	if s.passage != nil { // each size may get another flavor, and with it other nodes
		dial := s.dial(k, pod, func(*quota.Trial) {})
		dial.Most = s.mostOnOneNode(k.resource)
		if s.runsElsewhere() {
			dial.Most = quota.MaxAmount
		}
		return dial.Largest()
	}
	deciding := quota.Trial{Demand: s.trialPastQueue(pod).Demand, Machines: machines}.Narrowed(k.resource).Machines
	dial := s.dial(k, pod, func(t *quota.Trial) {
		t.Machines = deciding
		t.MachinesUnknown = false
		t.RoomUnknown = false
	})
	dial.Most = deciding[0].Free[k.resource]
	switch k.style {
	case halved:
		dial.Most *= 2
	case limit:
		// A limit need not fit on a node, so only caps and quotas hold it. None of them is above the present one.
		dial.Most = max(dial.Most, k.read(pod).Size)
	}
	return dial.Largest()
}

// allowed finds the largest size, up to most, that the caps and quotas let through.
func (s *situation) allowed(k sizeField, most quota.Amount) quota.Amount {
	dial := s.dial(k, s.pod, func(t *quota.Trial) { t.MachinesUnknown = true })
	dial.Most = most
	return dial.Largest()
}

func (s *situation) dial(k sizeField, pod *corev1.Pod, adjust func(*quota.Trial)) quota.Dial {
	dial := quota.Dial{Step: stepOf(k.resource), Try: func(size quota.Amount) quota.Trial {
		t := s.trial(k.resized(pod, size))
		adjust(&t)
		return t
	}}
	if k.style == halved {
		dial.Breaks = []quota.Amount{toolforgeDefault}
	}
	return dial
}

func (s *situation) mostOnOneNode(r quota.Resource) (most quota.Amount) {
	for _, n := range s.nodes {
		most = max(most, n.size[r])
	}
	return most
}
