package live

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota/kube"
)

// Ownership asks the server each time, since a right must not outlast a watch that has silently stalled. RoleBindings
// need a right of their own, so they are read only if they are wanted.
func (s *Source) Ownership(ctx context.Context, withBindings bool) (o kube.Ownership, err error) {
	o.Namespaces, err = listWhole[corev1.Namespace](ctx, s.server, kube.NamespaceFeed)
	if err != nil || !withBindings {
		return o, err
	}
	o.Bindings, err = listWhole[rbacv1.RoleBinding](ctx, s.server, kube.RoleBindingFeed)
	return o, err
}

// whole is an object that is unpacked with all of its fields.
type whole[T any] interface {
	*T
	metav1.Object
	Unmarshal([]byte) error
}

func listWhole[T any, P whole[T]](ctx context.Context, s *server, f kube.Feed) ([]*T, error) {
	var objects []*T
	keep := func(object P, err error) error {
		object.SetManagedFields(nil) // they are most of its size
		objects = append(objects, object)
		return err
	}
	_, err := s.readList(ctx, f, metav1.NamespaceAll, anyVersion, itemReader{
		protobuf: func(item []byte) error {
			object := P(new(T))
			return keep(object, object.Unmarshal(item))
		},
		json: func(item []byte) error {
			object := P(new(T))
			return keep(object, json.Unmarshal(item, object))
		},
	})
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("the right to list %s in all of the cluster is missing; apply docs/kubernetes-rbac.yaml, and for RoleBindings also docs/kubernetes-rbac-owners.yaml", f.Resource)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return objects, nil
}
