package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quotabot/quotabot/quota/kube"
)

// get returns only a reply that is a success. Any other becomes an error that apierrors can tell apart.
func (s *server) get(ctx context.Context, path string, query url.Values, accept string) (*http.Response, error) {
	address := s.base.JoinPath(path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := s.client.Do(request)
	if err != nil {
		return nil, causeOf(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	status := apierrors.NewGenericServerResponse(response.StatusCode, http.MethodGet, schema.GroupResource{}, "", "", 0, false)
	status.ErrStatus.Message = "it answers " + response.Status
	return nil, status
}

// causeOf prefers the reason for which a context ended to the error that followed from it.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// ask gets a feed's objects in one namespace, or in all.
func (s *server) ask(ctx context.Context, f kube.Feed, namespace string, query url.Values) (*http.Response, error) {
	path := "apis/" + f.APIVersion
	accept := runtime.ContentTypeProtobuf + ", " + runtime.ContentTypeJSON
	if !strings.Contains(f.APIVersion, "/") {
		path = "api/" + f.APIVersion
	}
	if namespace != "" {
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	if isStatus(f) {
		f.Name = cmp.Or(s.StatusName, f.Name)
	}
	if f.Name != "" {
		query.Set("fieldSelector", "metadata.name="+f.Name)
	}
	if f.Custom {
		accept = runtime.ContentTypeJSON
	}
	return s.get(ctx, path+"/"+f.Resource, query, accept)
}

// withIdleTimeout ends a context once nothing has been heard for too long. A large list may take as long as it needs.
func withIdleTimeout(ctx context.Context, patience time.Duration) (_ context.Context, heard, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() { cancel(errSilent) })
	return ctx, func() { timer.Reset(patience) }, func() {
		timer.Stop()
		cancel(nil)
	}
}

type noticingReader struct {
	io.Reader
	heard func()
}

func (r noticingReader) Read(p []byte) (int, error) {
	defer r.heard()
	return r.Reader.Read(p)
}

// ping tells a server that hangs from one that has no news. Any answer will do, a refusal too.
func (s *server) ping(ctx context.Context) error {
	ctx, _, stop := withIdleTimeout(ctx, s.Patience)
	defer stop()
	response, err := s.get(ctx, "version", nil, runtime.ContentTypeJSON)
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if answered && status.ErrStatus.Code < http.StatusInternalServerError {
		return nil
	}
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// scopes lists where to ask for a feed, the widest first.
func (s *server) scopes(f kube.Feed) []string {
	switch {
	case !f.Namespaced:
		return []string{metav1.NamespaceAll}
	case isStatus(f) && s.StatusNamespace != "":
		return []string{s.StatusNamespace}
	case isStatus(f):
		return []string{metav1.NamespaceAll, f.Namespace}
	case s.Narrow && !f.Shared && f.Kind != kube.Event: // autoscalers report elsewhere
		return []string{s.Namespace}
	case !s.Narrow && len(validation.IsDNS1123Label(s.Hint)) == 0:
		return []string{metav1.NamespaceAll, s.Hint, s.Namespace}
	default:
		return []string{metav1.NamespaceAll, s.Namespace}
	}
}

// isStatus tells the autoscaler's status, which is the one kind with a usual place.
func isStatus(f kube.Feed) bool { return f.Namespace != "" }
