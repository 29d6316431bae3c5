package kube

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// role is an owner's pods of one kind, such as the workers of a PyTorchJob. Most projects write it alike, so it is found
// by its shape: a number of replicas beside a pod's template.
type role struct {
	Replicas int                    `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template"`
}

// rolesIn is empty for a spec that counts replicas nowhere. The spec's shape is the project's own, so it has no type here.
func rolesIn(spec map[string]any) []role {
	const most = 16
	var roles []role
	isCounted := false
	var search func(value any)
	search = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				search(item)
			}
		case map[string]any:
			r, isRole := roleAt(value)
			if isRole {
				roles = append(roles, r)
				isCounted = isCounted || value["replicas"] != nil
				return
			}
			for _, key := range slices.Sorted(maps.Keys(value)) {
				search(value[key])
			}
		}
	}
	search(spec)
	if !isCounted || len(roles) > most {
		return nil
	}
	return roles
}

func roleAt(mapping map[string]any) (role, bool) {
	if _, has := mapping["template"].(map[string]any); !has {
		return role{}, false
	}
	var fields struct {
		Replicas, NumOfHosts *int32
		Suspend              bool
		Template             corev1.PodTemplateSpec
	}
	data, _ := json.Marshal(mapping) // it was read from JSON
	err := json.Unmarshal(boundedJSON(reflect.TypeOf(fields), data), &fields)
	if err != nil || len(fields.Template.Spec.Containers) == 0 {
		return role{}, false
	}
	r := role{Replicas: max(orOne(fields.Replicas), 0) * max(orOne(fields.NumOfHosts), 1), Template: keptOf(fields.Template)}
	if fields.Suspend {
		r.Replicas = 0
	}
	return r, true
}

// resembles reports whether a pod may have been made from a template: it has its first container, at the stated size.
func resembles(pod *corev1.Pod, template *corev1.PodTemplateSpec) bool {
	if len(template.Spec.Containers) == 0 {
		return false
	}
	written := template.Spec.Containers[0]
	has := func(list, stated corev1.ResourceList) bool {
		return maps.Equal(amountsOf(filled(stated, list)), amountsOf(list))
	}
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == written.Name && has(c.Resources.Requests, written.Resources.Requests) && has(c.Resources.Limits, written.Resources.Limits)
	})
}

// rolesOf gives each role of an owner its pods. It is empty unless the owner makes its pods itself.
func (c *Cluster) rolesOf(owner Ref) []workload {
	object := c.unreadObject(owner)
	if object == nil || len(object.Spec.Roles) == 0 || object.suspended() || object.ending() != "" {
		return nil
	}
	s := c.space(string(owner.Namespace))
	var pods []*corev1.Pod
	for _, child := range s.named(owner.Name) {
		switch {
		case c.parentOf(child) != owner:
		case child.Kind == Pod:
			pods = append(pods, s.pods.get(child.Name).unpack())
		case !isUnread(child.Kind) || len(c.familyOf(child).members) > 0:
			return nil
		}
	}
	roles := make([]workload, len(object.Spec.Roles))
	for i, r := range object.Spec.Roles {
		roles[i] = workload{ref: owner, template: &r.Template, wanted: r.Replicas, together: true}
	}
	// A pod that a webhook has changed resembles no role, and takes any place that is left.
	for _, mustResemble := range []bool{true, false} {
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
			i := slices.IndexFunc(roles, func(w workload) bool { return len(w.pods) < w.wanted && (!mustResemble || resembles(pod, w.template)) })
			if i >= 0 {
				roles[i].pods = append(roles[i].pods, pod)
			}
			return i >= 0
		})
	}
	for i, w := range roles {
		roles[i].wanted -= len(w.pods) - len(w.active()) // those have done their part, or are being replaced
	}
	return roles
}
