package live

import (
	"context"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
)

// A cluster has about as many Jobs, ReplicaSets and Workloads as pods, and an answer about one job needs few of them.
// So those kinds are first asked for the job's name, and then read only in the namespaces that bear on it.

// probe is what asking one kind for the job's name has shown: whether the cluster has it, and how far the rights reach.
type probe struct {
	kube.Feed
	listing
}

// nameToProbe is empty unless the question is about something that an object could be called.
func (s *server) nameToProbe() string {
	name := path.Base(strings.ToLower(s.Job))
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return ""
	}
	return name
}

// listForJob reads what an answer about the job needs. If there is no such job, that is everything.
func (s *Source) listForJob(ctx context.Context) error {
	// The pods take longest, so most of the rest is done while they come.
	var probes []probe
	var read []quota.Scope
	group, listing := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := s.listKind(listing, kube.PodFeed)
		return err
	})
	group.Go(func() (err error) {
		probes, err = s.listAndProbe(listing)
		read = s.namespacesOfJob()
		if err != nil || len(read) == 0 {
			return err
		}
		return s.listAmong(listing, probes, read)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	namespaces := s.namespacesOfJob() // a pod may have the name too
	if len(namespaces) == 0 || len(namespaces) > len(read) {
		if err := s.listAmong(ctx, probes, namespaces); err != nil {
			return err
		}
	}
	return s.listQueueMates(ctx, probes, namespaces)
}

func (s *Source) namespacesOfJob() []quota.Scope {
	var namespaces []quota.Scope
	for _, job := range s.known().JobsNamed(s.server.Job) {
		namespaces = append(namespaces, job.Namespace)
	}
	return distinct(namespaces)
}

func distinct(namespaces []quota.Scope) []quota.Scope {
	return slices.Compact(slices.Sorted(slices.Values(namespaces)))
}

// listQueueMates adds the Workloads that compete with a job in a queue.
func (s *Source) listQueueMates(ctx context.Context, probes []probe, own []quota.Scope) error {
	view := s.seen()
	var mates []quota.Scope
	for _, job := range view.JobsNamed(s.server.Job) {
		mates = append(mates, view.QueueMates(job)...)
	}
	if len(mates) == 0 {
		return nil
	}
	shared := slices.DeleteFunc(probes, func(p probe) bool { return !p.Shared })
	return s.listAmong(ctx, shared, distinct(append(mates, own...)))
}

// listAndProbe lists the other kinds in full, but for the pods.
func (s *Source) listAndProbe(ctx context.Context) ([]probe, error) {
	feeds := slices.DeleteFunc(kube.Feeds(), func(f kube.Feed) bool { return f.Kind == kube.Pod })
	probes := make([]probe, len(feeds))
	group, ctx := errgroup.WithContext(ctx)
	for i, f := range feeds {
		group.Go(func() error {
			asked := f
			if f.OnePerJob {
				asked.Name = s.server.nameToProbe()
			}
			l, err := s.listKind(ctx, asked)
			probes[i] = probe{f, l}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(probes, func(p probe) bool { return !p.OnePerJob || p.absent || p.refused }), err
}

// listAmong reads some kinds in some namespaces. With none, or with more than it pays to ask for one by one, it reads all.
func (s *Source) listAmong(ctx context.Context, probes []probe, namespaces []quota.Scope) error {
	const mostAskedFor = 20
	group, ctx := errgroup.WithContext(ctx)
	for _, p := range probes {
		group.Go(func() error {
			if p.namespace != "" || len(namespaces) == 0 || len(namespaces) > mostAskedFor {
				_, err := s.listKind(ctx, p.Feed)
				return err
			}
			l, err := s.server.listEach(ctx, p, namespaces)
			if err == nil {
				s.take(p.Kind, l)
			}
			return err
		})
	}
	return group.Wait()
}

func (s *server) listEach(ctx context.Context, p probe, namespaces []quota.Scope) (listing, error) {
	f := p.Feed
	f.APIVersion = p.apiVersion
	parts := make([]listing, len(namespaces))
	group, ctx := errgroup.WithContext(ctx)
	for i, namespace := range namespaces {
		group.Go(func() (err error) {
			parts[i], err = s.listIn(ctx, f, string(namespace), &kube.Cluster{}, anyVersion)
			return err
		})
	}
	err := group.Wait()
	if f.Custom && isBroken(err) {
		return listing{refused: true}, nil
	}
	var all listing
	for _, part := range parts {
		all.objects = append(all.objects, part.objects...)
	}
	return all, err
}
