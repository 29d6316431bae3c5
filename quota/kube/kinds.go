package kube

import (
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// Kind is the type of a Kubernetes object.
type Kind string

// The kinds that can be asked about.
const (
	Pod         Kind = "Pod"
	Job         Kind = "Job"
	CronJob     Kind = "CronJob"
	Deployment  Kind = "Deployment"
	ReplicaSet  Kind = "ReplicaSet"
	StatefulSet Kind = "StatefulSet"
	// Namespace stands for a job that does not exist yet.
	Namespace Kind = "Namespace"
)

// Other kinds that an answer may name.
const (
	Node  Kind = "Node"
	Event Kind = "Event"
)

// These lists are all that is ever kept of an object. A field that is not here, such as env, args or any other
// annotation, is dropped as it arrives, and so can reach no answer and no snapshot.
var (
	identityFields = wire.Under("ObjectMeta", "Name UID CreationTimestamp DeletionTimestamp")
	sharedFields   = wire.Under("ObjectMeta", "Namespace Labels OwnerReferences")
	ownerFields    = identityFields + wire.Under("ObjectMeta", "Namespace OwnerReferences Labels="+queueLabel)
	batchFields    = ownerFields + wire.Under("ObjectMeta", "Annotations="+queueLabel)
	nameFields     = wire.Under("ObjectMeta", "Name Namespace")

	containerFields = "Name Resources RestartPolicy " + wire.Under("Ports", "HostPort ContainerPort Protocol HostIP")
	specFields      = wire.Under("Containers", containerFields) + wire.Under("InitContainers", containerFields) +
		wire.Under("Volumes", "Name VolumeSource.PersistentVolumeClaim VolumeSource.Ephemeral. VolumeSource!"+
			wire.Under("VolumeSource.Ephemeral.VolumeClaimTemplate.Spec", "Resources StorageClassName")) +
		`Resources Overhead RuntimeClassName ActiveDeadlineSeconds NodeSelector Affinity Tolerations TopologySpreadConstraints HostNetwork
		PriorityClassName Priority PreemptionPolicy SchedulerName SchedulingGates ResourceClaims`
	templateFields = "ObjectMeta.Labels Spec.NodeName" + wire.Under("Spec", specFields)

	stateFields    = "Waiting.Reason " + wire.Under("Terminated", "Reason ExitCode FinishedAt")
	statusFields   = "Name Resources AllocatedResources" + wire.Under("State", stateFields) + wire.Under("LastTerminationState", stateFields)
	podStateFields = wire.Under("Spec", specFields) + wire.Under("Status", "Phase Reason Resize NominatedNodeName Resources AllocatedResources ResourceClaimStatuses"+
		wire.Under("Conditions", "Type Status Reason Message")+wire.Under("ContainerStatuses", statusFields)+wire.Under("InitContainerStatuses", statusFields))
	evictedFields    = podStateFields + " Status.Message" // there the kubelet says which limit it was
	stalledFields    = podStateFields + " Status.ContainerStatuses.State.Waiting.Message Status.InitContainerStatuses.State.Waiting.Message"
	replicatedFields = ownerFields + "ObjectMeta.Annotations=" + revisionAnnotation + " Spec.Replicas Status.Replicas" + wire.Under("Spec.Template", templateFields)
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// Feed is a kind as an API server offers it.
type Feed struct {
	Kind       Kind
	APIVersion string
	Resource   string
	Namespaced bool
	// Namespace and Name are set where only one object is wanted, and say where that usually is.
	Namespace, Name string
	// Shared kinds bear on the jobs of other namespaces too.
	Shared bool
	// OnePerJob kinds grow with the number of jobs, and an answer about one job needs few of their objects.
	OnePerJob bool
	// Custom kinds are not in every cluster, and come as JSON.
	Custom bool
	// Older lists the other versions that are understood, the newest first.
	Older []string
}

// Feeds lists every kind that plays a part.
func Feeds() []Feed {
	var all []Feed
	for _, f := range feeds {
		all = append(all, f.Feed)
	}
	return all
}

type feed struct {
	Feed
	filter func() *wire.Filter
	blank  func() message
	// quantities says where its objects have those.
	quantities func() *wire.Places
}

// feeds is filled by the calls of newKindReader below.
var feeds []feed

func feedOf(kind Kind) (feed, bool) {
	i := slices.IndexFunc(feeds, func(f feed) bool { return f.Kind == kind })
	if i >= 0 {
		return feeds[i], true
	}
	return feed{}, false
}

// message is an object that can be packed.
type message interface {
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

type pointer[T any] interface {
	*T
	message
}

// customFeed takes a group's versions, the newest first.
func customFeed(f Feed, group string, versions ...string) Feed {
	f.Custom = true
	f.APIVersion = group + "/" + versions[0]
	for _, version := range versions[1:] {
		f.Older = append(f.Older, group+"/"+version)
	}
	return f
}

// kindReader unpacks the objects of one kind.
type kindReader[T any, P pointer[T]] struct{ kind Kind }

func newKindReader[T any, P pointer[T]](f Feed, fields string) kindReader[T, P] {
	feeds = append(feeds, feed{
		Feed:       f,
		filter:     sync.OnceValue(func() *wire.Filter { return wire.Keep[T](fields) }),
		blank:      func() message { return P(new(T)) },
		quantities: sync.OnceValue(func() *wire.Places { return wire.PlacesOf(reflect.TypeFor[T](), quantityType) }),
	})
	return kindReader[T, P]{f.Kind}
}

func global(kind Kind, apiVersion, resource string) Feed {
	return Feed{Kind: kind, APIVersion: apiVersion, Resource: resource}
}

func namespaced(kind Kind, apiVersion, resource string) Feed {
	return Feed{Kind: kind, APIVersion: apiVersion, Resource: resource, Namespaced: true}
}

// PodFeed is the largest of the Feeds.
var PodFeed = sharedAmong(Pod, "v1", "pods")

func onePerJob(f Feed) Feed {
	f.OnePerJob = true
	return f
}

func sharedAmong(kind Kind, apiVersion, resource string) Feed {
	return Feed{Kind: kind, APIVersion: apiVersion, Resource: resource, Namespaced: true, Shared: true}
}

var (
	_        = newKindReader[corev1.Pod](PodFeed, podStateFields)
	allNodes = newKindReader[corev1.Node](global(Node, "v1", "nodes"), "ObjectMeta.Name ObjectMeta.Labels Spec.ProviderID Spec.Unschedulable Spec.Taints"+
		" Status.Allocatable Status.NodeInfo.KubeletVersion"+
		wire.Under("Status.Conditions", "Type Status"))
	namespaces = newKindReader[corev1.Namespace](global(Namespace, "v1", "namespaces"), "ObjectMeta.Name ObjectMeta.Labels Status.Phase"+
		wire.Under("ObjectMeta", "Annotations="+openShiftSelector+" Annotations="+pluginSelector))
	quotas      = newKindReader[corev1.ResourceQuota](namespaced("ResourceQuota", "v1", "resourcequotas"), nameFields+"Spec Status")
	limitRanges = newKindReader[corev1.LimitRange](namespaced("LimitRange", "v1", "limitranges"), nameFields+"Spec")
	events      = newKindReader[corev1.Event](namespaced(Event, "v1", "events"), nameFields+
		"ObjectMeta.CreationTimestamp Reason Message EventTime LastTimestamp Series"+wire.Under("InvolvedObject", "APIVersion Kind Namespace Name UID"))
	jobs = newKindReader[batchv1.Job](onePerJob(namespaced(Job, "batch/v1", "jobs")), batchFields+wire.Under("Spec.Template", templateFields)+
		wire.Under("Spec", "Parallelism Completions Suspend ManagedBy")+wire.Under("Status", "Active Succeeded FailedIndexes")+
		wire.Under("Status.Conditions", "Type Status Reason Message LastTransitionTime"))
	cronJobs = newKindReader[batchv1.CronJob](onePerJob(namespaced(CronJob, "batch/v1", "cronjobs")), batchFields+"Spec.Suspend Status.Active.Name"+
		wire.Under("Spec.JobTemplate.ObjectMeta", "Labels="+queueLabel+" Annotations="+queueLabel)+
		wire.Under("Spec.JobTemplate.Spec", "Parallelism Completions")+wire.Under("Spec.JobTemplate.Spec.Template", templateFields))
	deployments = newKindReader[appsv1.Deployment](onePerJob(namespaced(Deployment, "apps/v1", "deployments")), replicatedFields+"Spec.Paused Spec.Strategy"+
		wire.Under("Status.Conditions", "Type Status Reason Message"))
	replicaSets  = newKindReader[appsv1.ReplicaSet](onePerJob(namespaced(ReplicaSet, "apps/v1", "replicasets")), replicatedFields)
	statefulSets = newKindReader[appsv1.StatefulSet](onePerJob(namespaced(StatefulSet, "apps/v1", "statefulsets")), replicatedFields+"Status.UpdateRevision"+
		wire.Under("Spec", "Ordinals PodManagementPolicy")+wire.Under("Spec.VolumeClaimTemplates", "ObjectMeta.Name Spec.Resources Spec.StorageClassName"))
	claims = newKindReader[corev1.PersistentVolumeClaim](namespaced("PersistentVolumeClaim", "v1", "persistentvolumeclaims"), nameFields+
		"ObjectMeta.DeletionTimestamp Status.Phase"+wire.Under("Spec", "AccessModes StorageClassName VolumeName Resources"))
	volumes = newKindReader[corev1.PersistentVolume](global("PersistentVolume", "v1", "persistentvolumes"), "ObjectMeta.Name ObjectMeta.Labels Status.Phase"+
		wire.Under("Spec", "NodeAffinity Capacity AccessModes StorageClassName"))
	storageClasses  = newKindReader[storagev1.StorageClass](global("StorageClass", "storage.k8s.io/v1", "storageclasses"), "ObjectMeta.Name VolumeBindingMode Provisioner")
	runtimeClasses  = newKindReader[nodev1.RuntimeClass](global("RuntimeClass", "node.k8s.io/v1", "runtimeclasses"), "ObjectMeta.Name Overhead Scheduling")
	priorityClasses = newKindReader[schedulingv1.PriorityClass](global("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses"),
		"ObjectMeta.Name Value GlobalDefault PreemptionPolicy")
	autoscalerStatus = newKindReader[corev1.ConfigMap](Feed{
		Kind: "ConfigMap", APIVersion: "v1", Resource: "configmaps", Namespaced: true, Namespace: metav1.NamespaceSystem, Name: autoscalerStatusName,
	}, nameFields+"Data=status")
	nodePools  = newKindReader[custom[poolSpec, poolStatus]](Feed{Kind: "NodePool", APIVersion: "karpenter.sh/v1", Resource: "nodepools", Custom: true}, "")
	nodeClaims = newKindReader[custom[struct{}, claimStatus]](Feed{Kind: "NodeClaim", APIVersion: "karpenter.sh/v1", Resource: "nodeclaims", Custom: true}, "")
)

// custom is an object that is read without its project's types. It packs to the JSON of its name, its owners and the
// fields that its types have.
type custom[Spec, Status any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

func (c *custom[Spec, Status]) Marshal() ([]byte, error) {
	kept := metav1.ObjectMeta{Name: c.Name, Namespace: c.Namespace}
	if c.Namespace != "" {
		kept.UID = c.UID
		kept.CreationTimestamp = c.CreationTimestamp
		kept.OwnerReferences = c.OwnerReferences
	}
	return json.Marshal(custom[Spec, Status]{kept, c.Spec, c.Status})
}

func (c *custom[Spec, Status]) Unmarshal(data []byte) error { return json.Unmarshal(data, c) }

// unpack gives nil for nil.
func (kindReader[T, P]) unpack(p *packed) P {
	if p == nil {
		return nil
	}
	object := P(new(T))
	_ = object.Unmarshal(p.body) // an API server or Marshal wrote it
	return object
}

func (s kindReader[T, P]) unpackAll(list []*packed) []P {
	var objects []P
	for _, p := range list {
		if p.kind == s.kind {
			objects = append(objects, s.unpack(p))
		}
	}
	return objects
}

// get is nil if there is no such object. The namespace of a global kind is "".
func (s kindReader[T, P]) get(c *Cluster, namespace, name string) P {
	return s.unpack(c.space(namespace).objects[s.kind].get(name))
}

// in lists a namespace's objects by name, so that no answer depends on the order in which they came.
func (s kindReader[T, P]) in(c *Cluster, namespace string) []P {
	return s.unpackAll(c.space(namespace).objects[s.kind])
}

// of lists the objects whose owner has a name; for events, those about something of that name.
func (s kindReader[T, P]) of(c *Cluster, namespace, name string) []P {
	return s.unpackAll(c.space(namespace).index().objects[name])
}
