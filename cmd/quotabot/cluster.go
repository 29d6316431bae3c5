package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/kube/live"
	"github.com/quotabot/quotabot/quota/kube/prometheus"
)

// How a running cluster is named, in the configuration and by flags.

type kubernetesConfig struct {
	Kubeconfig string            `yaml:"kubeconfig"`
	Context    string            `yaml:"context"`
	Namespace  string            `yaml:"namespace"`
	AlertAfter duration          `yaml:"alert_after"`
	Sample     schedule          `yaml:"sample"`
	Prometheus *prometheusConfig `yaml:"prometheus"`
}

type prometheusConfig struct {
	URL    string            `yaml:"url"`
	Token  *string           `yaml:"token"`
	Labels map[string]string `yaml:"labels"`
}

const usualSampling schedule = "*/5 * * * *"

// connect gives a source its cluster. It contacts nothing yet.
func (c config) connect(k kubernetesConfig, s *commands.Source) (err error) {
	s.Live = &commands.Live{AlertAfter: cmp.Or(time.Duration(k.AlertAfter), 10*time.Minute)}
	if s.Live.Sampling, err = cmp.Or(k.Sample, usualSampling).parse(); err != nil {
		return under("sample", err)
	}
	if p := k.Prometheus; p != nil {
		if s.Live.Past, err = prometheus.Open(prometheus.Options{URL: p.URL, Token: secret(p.Token), Labels: p.Labels}); err != nil {
			return under("prometheus", err)
		}
	}
	if k.Kubeconfig != "" {
		k.Kubeconfig = c.path(k.Kubeconfig)
	}
	cluster, err := live.Open(live.Options{Kubeconfig: k.Kubeconfig, Context: k.Context, Namespace: k.Namespace})
	if errors.Is(err, live.ErrNoCluster) {
		return at(fmt.Errorf("%w; name the file under kubeconfig", err), "kubeconfig")
	} else if err != nil {
		return err
	}
	s.Reader, s.Live.Endings = cluster, cluster.Endings
	return nil
}

// follow keeps every live source up to date. The function that it returns ends that, and waits.
func (a *app) follow(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	type follower interface {
		Start(context.Context) (wait func())
	}
	var waits []func()
	for _, s := range a.bot.Desk.Sources {
		if reader, isLive := s.Reader.(follower); isLive {
			waits = append(waits, reader.Start(ctx))
		}
	}
	return func() {
		cancel()
		for _, wait := range waits {
			wait()
		}
	}
}

// clusterFlags are kubectl's.
type clusterFlags struct{ kubeconfig, context, namespace string }

func (f *clusterFlags) add(set *pflag.FlagSet, namespace string) {
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE` (default: $KUBECONFIG, ~/.kube/config, or the cluster that this runs in)")
	set.StringVar(&f.context, "context", "", "the kubeconfig's `CONTEXT` (default: the current one)")
	set.StringVarP(&f.namespace, "namespace", "n", "", namespace)
}

func (f clusterFlags) given() bool { return f.kubeconfig != "" || f.context != "" }

// words repeats the flags that say which cluster.
func (f clusterFlags) words() (words []string) {
	for _, flag := range [][2]string{{"--kubeconfig", f.kubeconfig}, {"--context", f.context}, {"-n", f.namespace}} {
		if flag[1] != "" {
			words = append(words, flag[0], notify.Quote(flag[1]))
		}
	}
	return words
}

// source is the cluster that kubectl would talk to. The name that is asked about may start with its namespace.
func (f clusterFlags) source(name string) (commands.Source, error) {
	hint, _, _ := strings.Cut(name, "/")
	const sourceName = "cluster" // "status cluster" is about all of it
	cluster, err := live.Open(live.Options{Kubeconfig: f.kubeconfig, Context: f.context, Namespace: f.namespace, Narrow: f.namespace != "" && name != sourceName, Hint: hint})
	if errors.Is(err, live.ErrNoCluster) {
		err = fmt.Errorf("there is nothing to read: %w; name one with --kubeconfig FILE, a dump or a folder with --from PATH, or a configuration with --config FILE", err)
	}
	if err != nil {
		return commands.Source{}, err
	}
	return commands.Source{Name: sourceName, Reader: cluster, Live: &commands.Live{Endings: cluster.Endings}, Home: cluster.Home()}, nil
}

// checkCluster says what the rights leave out, and whether Prometheus has the cluster.
func checkCluster(ctx context.Context, source commands.Source) (checks notify.Checks) {
	snap, err := source.Reader.Read(ctx)
	if err != nil || source.Live == nil {
		return nil
	} else if snap.Condor != nil {
		for _, trouble := range snap.Condor.Troubles {
			checks.Add(notify.Broken, "%s; check that it is running, and that the bot's user may read the pool", trouble)
		}
		return checks
	}
	c := snap.Cluster
	if c.Only != "" {
		checks.Add(notify.Doubted, "only the namespace %s may be read, so free room is unknown and no history is kept", c.Only)
	}
	if len(c.Refused) > 0 {
		checks.Add(notify.Doubted, "these kinds may not be read: %s; docs/kubernetes-rbac.yaml grants them", strings.Join(input.Strings(c.Refused), ", "))
	}
	if past := source.Live.Past; past != nil {
		switch samples, err := past.Samples(ctx, c.AsOf.Add(-time.Hour), c.AsOf, time.Hour/4, c.Profiles(), c.Offered()); {
		case err != nil:
			checks.Add(notify.Broken, "%v", err)
		case len(samples) == 0:
			checks.Add(notify.Broken, "Prometheus has no nodes and pods from the last hour; it needs kube-state-metrics v2, and labels must match this cluster's series")
		default:
			checks.Add(notify.Passed, "Prometheus has its nodes and pods")
		}
	}
	return checks
}
