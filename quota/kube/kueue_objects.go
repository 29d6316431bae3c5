package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// Kueue's objects, as far as they are kept. Each type reads both v1beta1 and v1beta2.

const (
	kueueDomain   = "kueue.x-k8s.io"
	queueLabel    = kueueDomain + "/queue-name"
	podGroupLabel = kueueDomain + "/pod-group-name"

	workloadKind Kind = "Workload"
)

type (
	kueueWorkload  = custom[workloadSpec, workloadStatus]
	localQueue     = custom[localQueueSpec, struct{}]
	clusterQueue   = custom[clusterQueueSpec, clusterQueueStatus]
	cohort         = custom[cohortSpec, struct{}]
	resourceFlavor = custom[flavorSpec, struct{}]
	admissionCheck = custom[admissionCheckSpec, struct{}]
)

var (
	kueueWorkloads  = newKindReader[kueueWorkload](onePerJob(kueueFeed(sharedAmong(workloadKind, "", "workloads"))), "")
	localQueues     = newKindReader[localQueue](kueueFeed(sharedAmong("LocalQueue", "", "localqueues")), "")
	clusterQueues   = newKindReader[clusterQueue](kueueFeed(global("ClusterQueue", "", "clusterqueues")), "")
	cohorts         = newKindReader[cohort](kueueFeed(global("Cohort", "", "cohorts")), "")
	resourceFlavors = newKindReader[resourceFlavor](kueueFeed(global("ResourceFlavor", "", "resourceflavors")), "")
	admissionChecks = newKindReader[admissionCheck](kueueFeed(global("AdmissionCheck", "", "admissionchecks")), "")
)

func kueueFeed(f Feed) Feed { return customFeed(f, kueueDomain, "v1beta2", "v1beta1") }

// KueueDumpCommand adds Kueue's objects to a dump.
const KueueDumpCommand = "kubectl get workloads,localqueues,clusterqueues,cohorts,resourceflavors,admissionchecks -A -o json >> cluster.json"

type condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitzero"`
}

type conditions []condition

// get is the zero condition if there is none of the type.
func (list conditions) get(conditionType string) condition {
	i := slices.IndexFunc(list, func(c condition) bool { return c.Type == conditionType })
	if i < 0 {
		return condition{}
	}
	return list[i]
}

func (list conditions) messages() []*string {
	var texts []*string
	for i := range list {
		texts = append(texts, &list[i].Message)
	}
	return texts
}

func (c condition) holds() bool { return c.Status == metav1.ConditionTrue }
func (c condition) fails() bool { return c.Status == metav1.ConditionFalse }

type workloadSpec struct {
	QueueName string       `json:"queueName,omitempty"`
	Active    *bool        `json:"active,omitempty"`
	Priority  int32        `json:"priority,omitempty"`
	PodSets   []podSetSpec `json:"podSets"`
}

type podSetSpec struct {
	Name     string                 `json:"name"`
	Count    *int32                 `json:"count,omitempty"`
	MinCount int32                  `json:"minCount,omitempty"`
	Template corev1.PodTemplateSpec `json:"template"`
}

type workloadStatus struct {
	Conditions conditions `json:"conditions,omitempty"`
	Admission  *struct {
		ClusterQueue kueue.QueueName    `json:"clusterQueue"`
		Assignments  []podSetAssignment `json:"podSetAssignments"`
	} `json:"admission,omitempty"`
	AdmissionChecks []checkState `json:"admissionChecks,omitempty"`
	// ResourceRequests is what Kueue counts for each set of a workload that waits, after its own settings.
	ResourceRequests []struct {
		Name      string              `json:"name"`
		Resources corev1.ResourceList `json:"resources"`
	} `json:"resourceRequests,omitempty"`
	// ReclaimablePods have finished, and need no quota any more.
	ReclaimablePods []struct {
		Name  string `json:"name"`
		Count int32  `json:"count"`
	} `json:"reclaimablePods,omitempty"`
}

type podSetAssignment struct {
	Name    string                              `json:"name"`
	Count   *int32                              `json:"count,omitempty"`
	Flavors map[quota.Resource]kueue.FlavorName `json:"flavors,omitempty"`
	Usage   corev1.ResourceList                 `json:"resourceUsage,omitempty"`
}

type checkState struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
}

// trimWorkload drops the environments and commands of its templates, and the messages that tell of no trouble.
func trimWorkload(w *kueueWorkload) {
	for i, set := range w.Spec.PodSets {
		w.Spec.PodSets[i].Template = keptOf(set.Template)
	}
	for i, c := range w.Status.Conditions {
		tellsWhy := c.Type == "QuotaReserved" && c.fails() || c.Type == "Evicted" && c.holds()
		if !tellsWhy {
			w.Status.Conditions[i].Message = ""
		}
	}
}

// stopPolicy is Hold or HoldAndDrain for a queue that has been stopped.
type stopPolicy string

func (p stopPolicy) stops() bool { return p != "" && p != "None" }

type localQueueSpec struct {
	ClusterQueue kueue.QueueName `json:"clusterQueue"`
	StopPolicy   stopPolicy      `json:"stopPolicy,omitempty"`
}

type clusterQueueSpec struct {
	CohortName        kueue.CohortName      `json:"cohortName,omitempty"`
	Cohort            kueue.CohortName      `json:"cohort,omitempty"` // v1beta1
	ResourceGroups    []resourceGroup       `json:"resourceGroups,omitempty"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	QueueingStrategy  string                `json:"queueingStrategy,omitempty"`
	StopPolicy        stopPolicy            `json:"stopPolicy,omitempty"`
	FlavorFungibility struct {
		WhenCanBorrow  string `json:"whenCanBorrow,omitempty"`
		WhenCanPreempt string `json:"whenCanPreempt,omitempty"`
		Preference     string `json:"preference,omitempty"`
	} `json:"flavorFungibility,omitzero"`
	Preemption struct {
		WithinClusterQueue  kueue.Policy `json:"withinClusterQueue,omitempty"`
		ReclaimWithinCohort kueue.Policy `json:"reclaimWithinCohort,omitempty"`
		BorrowWithinCohort  struct {
			Policy               kueue.Policy `json:"policy,omitempty"`
			MaxPriorityThreshold *int32       `json:"maxPriorityThreshold,omitempty"`
		} `json:"borrowWithinCohort,omitzero"`
	} `json:"preemption,omitzero"`
	AdmissionChecks []string `json:"admissionChecks,omitempty"` // v1beta1
	ChecksStrategy  struct {
		Rules []checkRule `json:"admissionChecks,omitempty"`
	} `json:"admissionChecksStrategy,omitzero"`
	AdmissionScope struct {
		Mode string `json:"admissionMode,omitempty"`
	} `json:"admissionScope,omitzero"`
}

type checkRule struct {
	Name      string             `json:"name"`
	OnFlavors []kueue.FlavorName `json:"onFlavors,omitempty"`
}

func (s *clusterQueueSpec) upgrade() {
	s.CohortName = cmp.Or(s.CohortName, s.Cohort)
	s.Cohort = ""
	for _, name := range s.AdmissionChecks {
		s.ChecksStrategy.Rules = append(s.ChecksStrategy.Rules, checkRule{Name: name})
	}
	s.AdmissionChecks = nil
}

type resourceGroup struct {
	Covered []quota.Resource `json:"coveredResources"`
	Flavors []struct {
		Name      kueue.FlavorName `json:"name"`
		Resources []struct {
			Name           corev1.ResourceName `json:"name"`
			NominalQuota   resource.Quantity   `json:"nominalQuota"`
			BorrowingLimit *resource.Quantity  `json:"borrowingLimit,omitempty"`
			LendingLimit   *resource.Quantity  `json:"lendingLimit,omitempty"`
		} `json:"resources"`
	} `json:"flavors"`
}

type clusterQueueStatus struct {
	Conditions conditions `json:"conditions,omitempty"`
	Pending    int        `json:"pendingWorkloads,omitempty"`
	// Reserved counts the workloads that wait for a check too, unlike flavorsUsage.
	Reserved []struct {
		Name      kueue.FlavorName `json:"name"`
		Resources []struct {
			Name  corev1.ResourceName `json:"name"`
			Total resource.Quantity   `json:"total"`
		} `json:"resources"`
	} `json:"flavorsReservation,omitempty"`
	// FairSharing is there if the controller has that turned on.
	FairSharing *struct{} `json:"fairSharing,omitempty"`
}

type cohortSpec struct {
	ParentName     kueue.CohortName `json:"parentName,omitempty"`
	Parent         kueue.CohortName `json:"parent,omitempty"` // v1alpha1
	ResourceGroups []resourceGroup  `json:"resourceGroups,omitempty"`
}

func (s *cohortSpec) upgrade() {
	s.ParentName = cmp.Or(s.ParentName, s.Parent)
	s.Parent = ""
}

type flavorSpec struct {
	NodeLabels   map[string]string   `json:"nodeLabels,omitempty"`
	NodeTaints   []corev1.Taint      `json:"nodeTaints,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
	TopologyName string              `json:"topologyName,omitempty"`
}

type admissionCheckSpec struct {
	ControllerName string `json:"controllerName"`
}
