package kube_test

import (
	"bufio"
	"bytes"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

func FuzzAProtobufListKeepsNoEnvironment(f *testing.F) {
	list := corev1.PodList{Items: []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Name: "job", Namespace: "example", Labels: map[string]string{"a": "b"}, OwnerReferences: []metav1.OwnerReference{{Kind: "Job", Name: "job"}}},
		Spec: corev1.PodSpec{NodeName: "worker", Containers: []corev1.Container{{
			Name: "main", Env: []corev1.EnvVar{{Name: "A", Value: "b"}}, Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{"memory": resource.MustParse("1Gi")}},
		}}},
	}}}
	body, _ := list.Marshal()
	envelope, _ := (&runtime.Unknown{Raw: body}).Marshal()
	for i := range uint8(len(kube.Feeds())) { //nolint:gosec // there are few
		f.Add(i, append([]byte(wire.Magic), envelope...))
	}
	f.Fuzz(func(t *testing.T, which uint8, reply []byte) {
		kind, packer, c := kube.Feeds()[int(which)%len(kube.Feeds())].Kind, &kube.Packer{}, &kube.Cluster{}
		_, _ = wire.ReadList(bufio.NewReader(bytes.NewReader(reply)), func(item []byte) error {
			object, err := packer.Protobuf(kind, item)
			if err == nil {
				c.Put(object)
			}
			return err
		})
		var saved bytes.Buffer
		if err := c.Copy().Write(&saved); err == nil && bytes.Contains(saved.Bytes(), []byte(`"env":[`)) {
			t.Errorf("it keeps %s", &saved)
		}
	})
}
