package live

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// catalogue is the API versions that a server offers. One request for it saves one for each kind that the cluster lacks.
type catalogue struct {
	mu       sync.Mutex      // guards the rest
	versions map[string]bool // nil if the server does not tell
	askedAt  time.Time
}

// versionsOf lists those in which to ask for a feed, the best first. It is empty if the cluster has no such kind.
func (s *server) versionsOf(ctx context.Context, f kube.Feed) []string {
	all := append([]string{f.APIVersion}, f.Older...)
	if !f.Custom {
		return all
	}
	offered := s.offered(ctx)
	return slices.DeleteFunc(all, func(version string) bool { return offered != nil && !offered[version] })
}

func (s *server) offered(ctx context.Context) map[string]bool {
	const goodFor = time.Second // for all the feeds that are listed together
	c := &s.catalogue
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.askedAt) < goodFor {
		return c.versions
	}
	var list metav1.APIGroupList
	err := s.getJSON(ctx, "apis", &list)
	c.askedAt = time.Now()
	c.versions = nil
	if err != nil || len(list.Groups) == 0 { // each kind's own request will tell
		return nil
	}
	c.versions = map[string]bool{}
	for _, group := range list.Groups {
		for _, version := range group.Versions {
			c.versions[version.GroupVersion] = true
		}
	}
	return c.versions
}

func (s *server) getJSON(ctx context.Context, path string, into runtime.Object) error {
	ctx, _, stop := withIdleTimeout(ctx, s.Patience)
	defer stop()
	response, err := s.get(ctx, path, nil, runtime.ContentTypeJSON)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return wire.JSON(response.Body).Decode(into)
}

// feedOf is false if the server does not offer an owner's kind. Anyone may write an owner reference, so its version is
// put in a path only if the server has listed it.
func (s *server) feedOf(ctx context.Context, owner kube.OwnerKind) (kube.Feed, bool) {
	var list metav1.APIResourceList
	if !s.offered(ctx)[owner.APIVersion] || s.getJSON(ctx, "apis/"+owner.APIVersion, &list) != nil {
		return kube.Feed{}, false
	}
	for _, r := range list.APIResources {
		if r.Kind == owner.Kind && r.Namespaced && !strings.Contains(r.Name, "/") {
			return owner.FeedAt(r.Name), true
		}
	}
	return kube.Feed{}, false
}
