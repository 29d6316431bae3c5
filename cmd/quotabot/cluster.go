package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/kube/live"
	"github.com/quotabot/quotabot/quota/kube/prometheus"
	"github.com/quotabot/quotabot/storage"
)

// How a running cluster is named, in the configuration and by flags.

type kubernetesConfig struct {
	Kubeconfig string            `yaml:"kubeconfig"`
	Context    string            `yaml:"context"`
	Namespace  string            `yaml:"namespace"`
	AlertAfter config.Duration   `yaml:"alert_after"`
	Sample     config.Schedule   `yaml:"sample"`
	Prometheus *prometheusConfig `yaml:"prometheus"`
	Autoscaler autoscalerConfig  `yaml:"autoscaler"`

	OwnerRoles        []string         `yaml:"owner_roles"`
	OwnerAnnotation   string           `yaml:"owner_annotation"`
	OwnerGroups       storage.ChatName `yaml:"owner_groups"`
	ChannelAnnotation string           `yaml:"channel_annotation"`
}

// autoscalerConfig repeats the cluster autoscaler's --namespace and --status-config-map-name.
type autoscalerConfig struct {
	Namespace string `yaml:"namespace"`
	Status    string `yaml:"status_config_map"`
}

func (a autoscalerConfig) check() error {
	if a.Namespace != "" && len(validation.IsDNS1123Label(a.Namespace)) > 0 {
		return config.At(fmt.Errorf("%q is no namespace; write the one that the autoscaler runs in, such as kube-system", a.Namespace), "namespace")
	}
	if a.Status != "" && len(validation.IsDNS1123Subdomain(a.Status)) > 0 {
		return config.At(fmt.Errorf("%q is no ConfigMap's name; write it without its namespace, as in cluster-autoscaler-status", a.Status), "status_config_map")
	}
	return nil
}

type prometheusConfig struct {
	URL    string            `yaml:"url"`
	Token  *string           `yaml:"token"`
	Labels map[string]string `yaml:"labels"`
}

const usualSampling config.Schedule = "*/5 * * * *"

// connectCluster gives a source its cluster. It contacts nothing yet.
func (c configuration) connectCluster(k kubernetesConfig, s *commands.Source) error {
	sampling, err := cmp.Or(k.Sample, usualSampling).Parse()
	if err != nil {
		return config.Under("sample", err)
	}
	if err := k.Autoscaler.check(); err != nil {
		return config.Under("autoscaler", err)
	}
	if err := c.checkTenancy(k); err != nil {
		return err
	}
	reader := &kubernetes.Live{}
	if p := k.Prometheus; p != nil {
		reader.Prometheus, err = prometheus.Open(prometheus.Options{URL: p.URL, Token: secret(p.Token), Labels: p.Labels})
		if err != nil {
			return config.Under("prometheus", err)
		}
	}
	if k.Kubeconfig != "" {
		k.Kubeconfig = c.Resolve(k.Kubeconfig)
	}
	cluster, err := live.Open(live.Options{
		Kubeconfig: k.Kubeconfig, Context: k.Context, Namespace: k.Namespace,
		StatusNamespace: k.Autoscaler.Namespace, StatusName: k.Autoscaler.Status,
	})
	if errors.Is(err, live.ErrNoCluster) {
		return config.At(fmt.Errorf("%w; name the file under kubeconfig", err), "kubeconfig")
	}
	if err != nil {
		return err
	}
	reader.Cluster = cluster
	s.Reader = reader
	s.Tenancy = k.tenancy(cluster)
	s.Live = &commands.Live{AlertAfter: cmp.Or(time.Duration(k.AlertAfter), 10*time.Minute), Sampling: sampling}
	return nil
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
			words = append(words, flag[0], prose.Quote(flag[1]))
		}
	}
	return words
}

// source is the cluster that kubectl would talk to. The name that is asked about may start with its namespace.
func (f clusterFlags) source(name string, isAboutOneJob bool) (commands.Source, error) {
	options := live.Options{Kubeconfig: f.kubeconfig, Context: f.context, Namespace: f.namespace, Narrow: f.namespace != "" && name != clusterSource}
	options.Hint, _, _ = strings.Cut(name, "/")
	if isAboutOneJob {
		options.Job = name
	}
	cluster, err := live.Open(options)
	if errors.Is(err, live.ErrNoCluster) {
		err = fmt.Errorf("there is nothing to read: %w; name one with --kubeconfig FILE, a dump or a folder with --from PATH, or a configuration with --config FILE", err)
	}
	if err != nil {
		return commands.Source{}, err
	}
	return commands.Source{Name: clusterSource, Reader: &kubernetes.Live{Cluster: cluster}, Live: &commands.Live{}, Home: cluster.Home()}, nil
}

// findsCluster reports whether there is a kubeconfig, or a cluster that the program runs in.
func (clusterFlags) findsCluster() bool {
	_, err := live.Open(live.Options{})
	return !errors.Is(err, live.ErrNoCluster)
}

// clusterSource names the cluster of a kubeconfig. "status cluster" is about all of it.
const clusterSource = "cluster"
