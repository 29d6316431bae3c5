package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
)

// Ref names a job, or a namespace.
type Ref struct {
	Kind      Kind        `json:"kind"`
	Namespace quota.Scope `json:"namespace"`
	Name      string      `json:"name"`
}

func (r Ref) String() string {
	if r.Kind == Namespace {
		return string(r.Namespace)
	}
	return string(r.Namespace) + "/" + r.Name
}

// Qualified adds the kind, for when two jobs share a name.
func (r Ref) Qualified() string {
	if r.Kind == Namespace {
		return "namespace/" + string(r.Namespace)
	}
	return string(r.Namespace) + "/" + strings.ToLower(string(r.Kind)) + "/" + r.Name
}

func compareRefs(a, b Ref) int { return cmp.Compare(a.Qualified(), b.Qualified()) }

// ParseRef reads what Qualified wrote of a job. A kind that is not read stays in lower case.
func ParseRef(qualified string) Ref {
	namespace, rest, _ := strings.Cut(qualified, "/")
	kind, name, _ := strings.Cut(rest, "/")
	return Ref{cmp.Or(kindOf(kind), Kind(kind)), quota.Scope(namespace), name}
}

// jobKinds has owners before what they own.
var jobKinds = []Kind{CronJob, Job, Deployment, StatefulSet, ReplicaSet, Pod}

func (s *space) names(kind Kind) []string {
	var names []string
	for _, p := range s.objects[kind] {
		names = append(names, p.name)
	}
	if kind == Pod {
		for _, p := range s.pods {
			names = append(names, p.name)
		}
	}
	return names
}

func (s *space) has(kind Kind, name string) bool {
	return kind == Pod && s.pods.get(name) != nil || s.objects[kind].get(name) != nil
}

// Has reports whether a job exists.
func (c *Cluster) Has(ref Ref) bool {
	_, unread := c.unreadOwner(ref)
	return unread || c.has(ref)
}

// has is false for every kind that is not read.
func (c *Cluster) has(ref Ref) bool { return c.space(string(ref.Namespace)).has(ref.Kind, ref.Name) }

// Jobs lists everything that can be asked about, owners before what they own.
func (c *Cluster) Jobs() []Ref {
	var refs []Ref
	for _, kind := range jobKinds {
		for _, s := range c.spaces {
			for _, name := range s.names(kind) {
				refs = append(refs, Ref{kind, quota.Scope(s.name), name})
			}
		}
	}
	return refs
}

// HasNamespace reports whether a namespace exists, or holds a job, a quota or a LimitRange.
func (c *Cluster) HasNamespace(namespace quota.Scope) bool {
	if namespace == "" {
		return false
	}
	if namespace == c.Only || c.space("").has(Namespace, string(namespace)) {
		return true
	}
	s := c.space(string(namespace))
	holds := func(kind Kind) bool { return len(s.objects[kind]) > 0 }
	holdsJob := len(s.pods) > 0 || holds(unreadKind) || holds(workloadKind) || slices.ContainsFunc(jobKinds, holds)
	return holdsJob || holds(quotas.kind) || holds(limitRanges.kind) || holds(localQueues.kind)
}

// Namespaces lists the namespaces.
func (c *Cluster) Namespaces() []quota.Scope {
	var names []quota.Scope
	for _, s := range c.spaces {
		names = append(names, quota.Scope(s.name))
	}
	for _, name := range c.space("").names(Namespace) {
		names = append(names, quota.Scope(name))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name quota.Scope) bool { return !c.HasNamespace(name) })
}

var kindAliases = map[string]Kind{
	"po": Pod, "pod": Pod, "job": Job, "cj": CronJob, "cronjob": CronJob, "deploy": Deployment, "deployment": Deployment,
	"rs": ReplicaSet, "replicaset": ReplicaSet, "sts": StatefulSet, "statefulset": StatefulSet, "ns": Namespace, "namespace": Namespace,
	"ds": "DaemonSet", "daemonset": "DaemonSet",
}

func kindOf(word string) Kind {
	word, _, _ = strings.Cut(word, ".") // as in job.batch
	return cmp.Or(kindAliases[word], kindAliases[strings.TrimSuffix(word, "s")])
}

// named reports whether a job goes by NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME.
func (r Ref) named(parts []string) bool {
	inNamespace := func(word string) bool {
		return r.Namespace == quota.Scope(word) || r.Namespace == quota.Scope(ToolPrefix+word)
	}
	ofKind := func(word string) bool {
		isVolcano := r.Kind == "VolcanoJob" && (word == "vcjob" || kindOf(word) == Job)
		return kindOf(word) == r.Kind || strings.EqualFold(word, string(r.Kind)) || isVolcano
	}
	if parts[len(parts)-1] != r.Name {
		return false
	}
	switch len(parts) {
	case 1:
		return true
	case 2:
		return inNamespace(parts[0]) || ofKind(parts[0])
	default:
		return len(parts) == 3 && inNamespace(parts[0]) && ofKind(parts[1])
	}
}

// GoesBy reports whether Find would take a name for this job.
func (r Ref) GoesBy(name string) bool { return r.named(strings.Split(strings.ToLower(name), "/")) }

// Find returns the jobs that go by a name. Failing that, it returns the namespace or Toolforge tool, then the owners
// of kinds that are not read, then what a missing owner of that name has in the dump, and then the deleted jobs that events still mention.
func (c *Cluster) Find(name string) []Ref {
	parts := strings.Split(strings.ToLower(name), "/")
	spaces, _ := c.spacesNamed(parts)
	return c.findIn(spaces, parts)
}

// JobsNamed is the first step of Find. Where it finds anything, Find returns the same.
func (c *Cluster) JobsNamed(name string) []Ref {
	parts := strings.Split(strings.ToLower(name), "/")
	spaces, _ := c.spacesNamed(parts)
	return findJobs(spaces, parts)
}

// findIn looks for jobs in some namespaces only.
func (c *Cluster) findIn(spaces []*space, parts []string) []Ref {
	searches := []func([]*space, []string) []Ref{findJobs, c.findNamespace, c.findUnreadOwners, findPodGroups, c.standIns, findInEvents}
	for _, search := range searches {
		found := search(spaces, parts)
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func findJobs(spaces []*space, parts []string) []Ref {
	name := parts[len(parts)-1]
	var found []Ref
	for _, kind := range jobKinds {
		for _, s := range spaces {
			r := Ref{kind, quota.Scope(s.name), name}
			if s.has(kind, name) && r.named(parts) {
				found = append(found, r)
			}
		}
	}
	return found
}

func (c *Cluster) findNamespace(_ []*space, parts []string) []Ref {
	saysNamespace := len(parts) == 2 && kindOf(parts[0]) == Namespace
	if len(parts) > 1 && !saysNamespace {
		return nil
	}
	name := parts[len(parts)-1]
	for _, namespace := range []quota.Scope{quota.Scope(name), quota.Scope(ToolPrefix + name)} {
		if c.HasNamespace(namespace) {
			return []Ref{{Kind: Namespace, Namespace: namespace}}
		}
	}
	return nil
}

func (c *Cluster) findUnreadOwners(spaces []*space, parts []string) []Ref {
	name := parts[len(parts)-1]
	var found []Ref
	for _, s := range spaces {
		for _, owner := range c.unreadOwners(s, name) {
			if owner.named(parts) {
				found = append(found, owner)
			}
		}
	}
	return found
}

// findPodGroups gives a pod for each of Kueue's groups of a name, whose Workload is named after it.
func findPodGroups(spaces []*space, parts []string) []Ref {
	name := parts[len(parts)-1]
	var found []Ref
	for _, s := range spaces {
		if !s.has(workloadKind, name) || !(Ref{workloadKind, quota.Scope(s.name), name}).named(parts) {
			continue
		}
		if i := slices.IndexFunc(s.pods, func(p *pod) bool { return p.labels.Get(podGroupLabel) == name }); i >= 0 {
			found = append(found, Ref{Pod, quota.Scope(s.name), s.pods[i].name})
		}
	}
	return found
}

func findInEvents(spaces []*space, parts []string) []Ref {
	name := parts[len(parts)-1]
	var found []Ref
	for _, s := range spaces {
		for _, p := range s.objects[Event] {
			if p.owner != name {
				continue
			}
			r := Ref{Kind(events.unpack(p).InvolvedObject.Kind), quota.Scope(s.name), name}
			if slices.Contains(jobKinds, r.Kind) && r.named(parts) && !slices.Contains(found, r) {
				found = append(found, r)
			}
		}
	}
	return found
}

// standIns finds, for each owner of a name that the dump lacks, the pod or job that speaks for it: one that waits,
// or else one that runs, or else the newest.
func (c *Cluster) standIns(spaces []*space, parts []string) []Ref {
	type claim struct {
		rank int
		made time.Time
	}
	best := map[Ref]Ref{}
	claims := map[Ref]claim{}
	consider := func(kind Kind, object metav1.Object, waits, over bool) {
		controller := metav1.GetControllerOf(object)
		if controller == nil {
			return
		}
		owner := Ref{Kind(controller.Kind), quota.Scope(object.GetNamespace()), controller.Name}
		hash := object.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]
		name, hashed := strings.CutSuffix(owner.Name, "-"+hash)
		if hashed && !owner.named(parts) {
			owner.Kind = Deployment
			owner.Name = name
		}
		now := claim{2, object.GetCreationTimestamp().Time}
		old := claims[owner]
		if over {
			now.rank = 1
		} else if waits {
			now.rank = 3
		}
		isNewer := now.rank == old.rank && !waits && !now.made.Before(old.made)
		if owner.named(parts) && (now.rank > old.rank || isNewer) {
			best[owner] = Ref{kind, owner.Namespace, object.GetName()}
			claims[owner] = now
		}
	}
	last := parts[len(parts)-1]
	for _, s := range spaces {
		for _, p := range s.objects[Job] {
			if p.owner == last {
				job := jobs.unpack(p)
				over := jobCondition(job) != nil
				consider(Job, job, !over, over)
			}
		}
		for _, p := range s.pods {
			if strings.HasPrefix(p.ownerName, last) && (p.ownerName == last || p.deployment() == last) {
				whole := p.unpack()
				waits := !p.finished && (p.node == "" || c.podDoubt(whole) != nil)
				consider(Pod, whole, waits, p.finished)
			}
		}
	}
	return slices.SortedFunc(maps.Values(best), compareRefs)
}

// deployment is the name of the Deployment that a pod belongs to, if any. Its ReplicaSet is named after it and the pod's hash.
func (k *sharedPodFields) deployment() string {
	hash := k.labels.Get(appsv1.DefaultDeploymentUniqueLabelKey)
	name, hashed := strings.CutSuffix(k.ownerName, "-"+hash)
	if hashed && k.ownerKind == ReplicaSet {
		return name
	}
	return ""
}
