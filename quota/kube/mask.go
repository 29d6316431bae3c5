package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/quotabot/quotabot/quota/kube/internal/wire"
	"github.com/quotabot/quotabot/quota/secret"
)

// messagesOf points to each free text that is kept of an object.
func messagesOf(object message) []*string {
	var texts []*string
	switch o := object.(type) {
	case *corev1.Event:
		texts = append(texts, &o.Message)
	case *batchv1.Job:
		for i := range o.Status.Conditions {
			texts = append(texts, &o.Status.Conditions[i].Message)
		}
	case *appsv1.Deployment:
		for i := range o.Status.Conditions {
			texts = append(texts, &o.Status.Conditions[i].Message)
		}
	case *kueueWorkload:
		texts = append(texts, o.Status.Conditions.messages()...)
		for i := range o.Status.AdmissionChecks {
			texts = append(texts, &o.Status.AdmissionChecks[i].Message)
		}
	case *clusterQueue:
		texts = o.Status.Conditions.messages()
	case *custom[struct{}, claimStatus]:
		for i := range o.Status.Conditions {
			texts = append(texts, &o.Status.Conditions[i].Message)
		}
	case *corev1.Pod:
		texts = append(texts, &o.Status.Message)
		for i := range o.Status.Conditions {
			texts = append(texts, &o.Status.Conditions[i].Message)
		}
		for _, statuses := range [][]corev1.ContainerStatus{o.Status.InitContainerStatuses, o.Status.ContainerStatuses} {
			for _, status := range statuses {
				if status.State.Waiting != nil {
					texts = append(texts, &status.State.Waiting.Message)
				}
			}
		}
	}
	return texts
}

// maskSecrets reports whether an object's messages had any.
func maskSecrets(object message) (found bool) {
	for _, text := range messagesOf(object) {
		if *text == "" {
			continue
		}
		masked := secret.Mask(*text)
		if masked != *text {
			*text = masked
			found = true
		}
	}
	return found
}

// textPaths lead to the part of a packed object that has its messages.
var textPaths = map[Kind]wire.Path{
	Event: messagePath, Job: wire.PathOf[batchv1.Job]("Status"), Deployment: wire.PathOf[appsv1.Deployment]("Status"),
}

// maskedBody unpacks only an object that seems to have a secret, as few do.
func maskedBody(f feed, body []byte) ([]byte, error) {
	path, hasText := textPaths[f.Kind]
	if !hasText {
		return body, nil
	}
	text := string(path.In(body))
	if secret.Mask(text) == text {
		return body, nil
	}
	object := f.blank()
	if err := object.Unmarshal(body); err != nil {
		return nil, err
	}
	maskSecrets(object)
	return object.Marshal()
}
