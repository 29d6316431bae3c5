// Package live reads a running Kubernetes cluster: once, or for as long as it is Run. It only lists and
// watches.
package live

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/quotabot/quotabot/quota/input"
)

// Options say which cluster, as kubectl's flags do. With none, it is the current context, or else the cluster that the
// program runs in.
type Options struct {
	Kubeconfig, Context string
	// Namespace is what is read where the rights do not cover them all. The default is the context's.
	Namespace string
	// Hint is a namespace to try before that one. It need not exist.
	Hint string
	// Narrow leaves out the other namespaces' jobs, limits and events, for a question that names this one.
	Narrow bool
	// Job is the name of the one job that a source is read for, if it is not followed. Most other jobs are then left out.
	Job string
	// StatusNamespace and StatusName say where the cluster autoscaler writes its status. By default it is looked for under
	// its usual name: in every namespace if the rights allow, and else in kube-system.
	StatusNamespace, StatusName string
	// Patience is how long the server may be silent. The default is 10 seconds.
	Patience time.Duration
}

// ErrNoCluster is returned where there is no kubeconfig, and the program is not in a cluster.
var ErrNoCluster = errors.New("there is no kubeconfig with a current context, and this is not running in a cluster")

// server is one cluster's API.
type server struct {
	Options
	home    string // the context's namespace, if it has one
	context string // empty within a cluster
	name    string // for messages
	base    *url.URL
	client  *http.Client

	catalogue catalogue
}

// silenceClientGo sets a global that running informers read. Each failure reaches the user through an answer.
var silenceClientGo = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

func connect(o Options) (*server, error) {
	silenceClientGo()
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.Kubeconfig
	rules.MigrationRules = nil
	rules.WarnIfAllMissing = false
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: o.Context})
	file, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w; check its path, and that kubectl can use it", err)
	}
	_, known := file.Contexts[o.Context]
	if !known && o.Context != "" {
		var names []string
		for name := range file.Contexts {
			names = append(names, name)
		}
		return nil, fmt.Errorf("the kubeconfig has no context %q; %s", o.Context, input.Hint(o.Context, names, `"kubectl config get-contexts" lists them`))
	}
	config, err := loader.ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err) && len(file.Contexts) > 0:
		return nil, errors.New(`the kubeconfig has no current context; name one of those that "kubectl config get-contexts" lists`)
	case clientcmd.IsEmptyConfig(err):
		return nil, ErrNoCluster
	case err != nil:
		return nil, fmt.Errorf("read the kubeconfig: %w; check that kubectl can use it", err)
	}
	own, _, _ := loader.Namespace()
	o.Namespace = cmp.Or(o.Namespace, own)
	o.Patience = cmp.Or(o.Patience, 10*time.Second)
	if len(validation.IsDNS1123Label(o.Namespace)) > 0 {
		return nil, fmt.Errorf("%q is no namespace's name; those have lower-case letters, digits and dashes", o.Namespace)
	}
	s := &server{Options: o, context: cmp.Or(o.Context, file.CurrentContext)}
	current := file.Contexts[s.context]
	if current != nil {
		s.home = current.Namespace
	}
	config.UserAgent = "quotabot"
	if err := s.useConfig(config); err != nil {
		return nil, fmt.Errorf("use the kubeconfig: %w; check that kubectl can use it", err)
	}
	return s, nil
}

func (s *server) useConfig(config *rest.Config) (err error) {
	s.base, _, err = rest.DefaultServerUrlFor(config)
	if err != nil {
		return err
	}
	s.name = s.base.Host
	s.client, err = rest.HTTPClientFor(config)
	return err
}

var errSilent = errors.New("it does not answer")

// explain words a failure for someone who may never have seen a kubeconfig.
func (s *server) explain(err error) error {
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the cluster at %s does not accept the credentials; sign in again, and check that kubectl works", s.name)
	}
	return fmt.Errorf("the cluster at %s cannot be read: %s; check that it is up, and that kubectl works", s.name, cause(err))
}

// cause leaves out the request's address and the system call.
func cause(err error) string {
	if failure, is := errors.AsType[*net.OpError](err); is {
		parts := strings.Split(failure.Err.Error(), ": ")
		return parts[len(parts)-1]
	}
	failure, is := errors.AsType[*url.Error](err)
	if is {
		return failure.Err.Error()
	}
	return err.Error()
}
