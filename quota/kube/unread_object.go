package kube

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/secret"
)

// unreadKind stands for the objects of every kind that has no feed, such as a JobSet.
const unreadKind Kind = "*"

// unreadObject is all that is kept of one: the fields that most controllers fill in alike.
type unreadObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string                  `json:"name"`
		Namespace string                  `json:"namespace"`
		Labels    map[string]string       `json:"labels,omitempty"`
		Owners    []metav1.OwnerReference `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Suspend   bool `json:"suspend,omitempty"`
		RunPolicy struct {
			Suspend bool `json:"suspend,omitempty"`
		} `json:"runPolicy,omitzero"`
		Roles []role `json:"roles,omitempty"`
	} `json:"spec,omitzero"`
	Status struct {
		Phase      string     `json:"phase,omitempty"`
		Refusal    string     `json:"refusal,omitempty"` // the API server's words, from wherever in the status they were
		Conditions conditions `json:"conditions,omitempty"`
		// These are a DaemonSet's.
		Desired   int `json:"desiredNumberScheduled,omitempty"`
		Scheduled int `json:"currentNumberScheduled,omitempty"`
	} `json:"status,omitzero"`
}

// kindIn tells apart a project's own kind from the one of Kubernetes whose name it shares: Volcano's Job is a VolcanoJob.
func kindIn(apiVersion, kind string) Kind {
	if !slices.Contains(jobKinds, Kind(kind)) || !isProjectGroup(groupOf(apiVersion)) {
		return Kind(kind)
	}
	labels := strings.Split(groupOf(apiVersion), ".")
	project := cmp.Or(labels[len(labels)-2], "other")
	return Kind(strings.ToUpper(project[:1]) + project[1:] + kind)
}

func isProjectGroup(group string) bool {
	// Spark's operator has a name that is otherwise kept for Kubernetes itself.
	return strings.Contains(group, ".") && (!strings.HasSuffix(group, ".k8s.io") || group == "sparkoperator.k8s.io")
}

func unreadKey(kind Kind, name string) string { return name + "/" + strings.ToLower(string(kind)) }

// packUnread gives the zero Object for one that can own no pod.
func packUnread(data []byte) Object {
	// Any field may have another type in some project. Unmarshal then leaves it out, and reads the rest.
	var o unreadObject
	_ = json.Unmarshal(boundedJSON(reflect.TypeOf(o), data), &o)
	mayOwnPods := isProjectGroup(groupOf(o.APIVersion)) || o.Kind == string(daemonSet) || o.Kind == "ReplicationController"
	if !mayOwnPods || o.Metadata.Name == "" || o.Metadata.Namespace == "" {
		return Object{}
	}
	var loose struct {
		Metadata     struct{ Annotations map[string]string }
		Spec, Status map[string]any
	}
	_ = json.Unmarshal(data, &loose)
	o.Spec.Roles = rolesIn(loose.Spec)
	o.Status.Phase = phaseIn(loose.Status)
	o.Status.Refusal = secret.Mask(refusalIn(loose.Status))
	maps.DeleteFunc(o.Metadata.Labels, func(key, _ string) bool { return key != queueLabel })
	queue := loose.Metadata.Annotations[queueLabel]
	if queue != "" && len(o.Metadata.Labels) == 0 {
		o.Metadata.Labels = map[string]string{queueLabel: queue}
	}
	for i, condition := range o.Status.Conditions {
		o.Status.Conditions[i].Message = ""
		o.Status.Conditions[i].LastTransitionTime = metav1.Time{}
		if isBadNews(condition.Type, string(condition.Status)) {
			o.Status.Conditions[i].Message = secret.Mask(condition.Message)
		}
	}
	body, _ := json.Marshal(o) // it holds only strings and numbers
	return Object{
		namespace: o.Metadata.Namespace,
		packed:    &packed{kind: unreadKind, name: unreadKey(o.kind(), o.Metadata.Name), owner: o.parent().Name, body: body},
	}
}

// phaseIn finds the one word that sums up a status. Its shape is the project's own, so it has no type here.
func phaseIn(status map[string]any) string {
	for _, key := range []string{"phase", "state", "jobStatus", "applicationState"} {
		switch value := status[key].(type) {
		case string:
			return value
		case map[string]any:
			return phaseIn(value)
		}
	}
	return ""
}

// refusalIn finds the API server's refusal of a pod anywhere in a status. Argo keeps it among a Workflow's steps.
func refusalIn(value any) string {
	var parts []any
	switch value := value.(type) {
	case string:
		if quotesRefusal([]byte(value)) {
			return value
		}
	case []any:
		parts = value
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, value[key])
		}
	}
	for _, part := range parts {
		refusal := refusalIn(part)
		if refusal != "" {
			return refusal
		}
	}
	return ""
}

func unpackUnread(p *packed) *unreadObject {
	var o unreadObject
	_ = json.Unmarshal(p.body, &o) // packUnread wrote it
	return &o
}

// unreadObject is nil unless the object has been seen.
func (c *Cluster) unreadObject(ref Ref) *unreadObject {
	p := c.space(string(ref.Namespace)).objects[unreadKind].get(unreadKey(ref.Kind, ref.Name))
	if p != nil {
		return unpackUnread(p)
	}
	return nil
}

func (o *unreadObject) kind() Kind { return kindIn(o.APIVersion, o.Kind) }

func (o *unreadObject) ref() Ref {
	return Ref{o.kind(), quota.Scope(o.Metadata.Namespace), o.Metadata.Name}
}

// parent has no name if the object has no owner.
func (o *unreadObject) parent() Ref {
	if len(o.Metadata.Owners) == 0 {
		return Ref{}
	}
	owner := o.Metadata.Owners[0]
	return Ref{kindIn(owner.APIVersion, owner.Kind), quota.Scope(o.Metadata.Namespace), owner.Name}
}

func (o *unreadObject) suspended() bool { return o.Spec.Suspend || o.Spec.RunPolicy.Suspend }

// says reports whether the phase, or a condition that holds, is one of some words.
func (o *unreadObject) says(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.EqualFold(o.Status.Phase, word) ||
			slices.ContainsFunc(o.Status.Conditions, func(c condition) bool { return c.Type == word && c.holds() })
	})
}

// ending is empty unless the object says that it is over.
func (o *unreadObject) ending() quota.Ending {
	switch {
	case o.says("Failed", "Error"):
		return quota.Failed
	case o.says("Succeeded", "Completed", "Complete"):
		return quota.Completed
	default:
		return ""
	}
}

// complaint is nil unless the object's status reports trouble.
func (o *unreadObject) complaint() *Doubt {
	if o.Status.Scheduled < o.Status.Desired {
		return &Doubt{Kind: NoPodMade, About: o.ref()}
	}
	for _, condition := range o.Status.Conditions {
		isUnfinished := slices.Contains([]string{"Succeeded", "Completed", "Complete"}, condition.Type)
		said := cmp.Or(condition.Message, condition.Reason)
		if isBadNews(condition.Type, string(condition.Status)) && !isUnfinished && said != "" {
			return &Doubt{Kind: OddCondition, About: o.ref(), Name: condition.Type, Said: said}
		}
	}
	return nil
}

// isJob reports whether someone may ask about the object although it has no pod.
func (o *unreadObject) isJob() bool {
	namedAsJob := strings.Contains(o.Kind, "Job") || o.Kind == "Workflow" || o.Kind == "SparkApplication" || o.kind() == daemonSet
	return namedAsJob || o.Status.Refusal != "" || o.Metadata.Labels[queueLabel] != "" || len(o.Spec.Roles) > 0
}
