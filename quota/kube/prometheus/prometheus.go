// Package prometheus works out past free room from what kube-state-metrics has told a Prometheus. That leaves out init
// containers, sidecars, overhead and the count of pods, so each sample is an upper bound.
package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input/replies"
)

// Options say which Prometheus.
type Options struct {
	URL   string
	Token string // sent as a bearer, if it is set
	// Labels pick out this cluster's series, where one Prometheus has several clusters.
	Labels map[string]string
}

// Source is one Prometheus.
type Source struct {
	api      v1.API
	name     string
	matchers string
}

var labelName = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// Open contacts nothing yet.
func Open(o Options) (*Source, error) {
	address, err := url.Parse(o.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("url must be an address such as http://prometheus.example.org:9090")
	}
	s := &Source{name: address.Host}
	for _, name := range slices.Sorted(maps.Keys(o.Labels)) {
		if !labelName.MatchString(name) {
			return nil, fmt.Errorf("%q is no name of a label; write it with letters, digits and underscores", name)
		}
		s.matchers += "," + name + "=" + strconv.Quote(o.Labels[name])
	}
	client, err := api.NewClient(api.Config{Address: o.URL, Client: &http.Client{
		Transport: replies.Guard(bearer(o.Token), o.Token),
		// No redirect is followed, so that the token goes nowhere else.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	s.api = v1.NewAPI(client)
	return s, err
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return api.DefaultRoundTripper.RoundTrip(r)
}

// Each series is taken once, however many replicas export it. Finished pods still export their requests.
const (
	offeredQuery   = `max by (node, resource) (kube_node_status_allocatable{node!=""%[1]s})`
	requestedQuery = `sum by (node, resource) (max by (namespace, pod, container, node, resource) (kube_pod_container_resource_requests{node!=""%[1]s})
		and on (namespace, pod) (kube_pod_status_phase{phase=~"Pending|Running|Unknown"%[1]s} == 1))`
	taintsQuery = `max by (node, key, value, effect) (kube_node_spec_taint{node!=""%[1]s})
		or max by (node, key, effect) (label_replace(label_replace(kube_node_spec_unschedulable{node!=""%[1]s} == 1,
			"key", "node.kubernetes.io/unschedulable", "", ""), "effect", "NoSchedule", "", ""))
		or max by (node, key, effect) (label_replace(label_replace(kube_node_status_condition{condition="Ready", status="true"%[1]s} == 0,
			"key", "node.kubernetes.io/not-ready", "", ""), "effect", "NoSchedule", "", ""))`
)

func (s *Source) query(ctx context.Context, query string, r v1.Range) (model.Matrix, error) {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	value, warnings, _, err := s.api.QueryRange(ctx, fmt.Sprintf(query, s.matchers), r)
	failure, is := errors.AsType[*url.Error](err)
	if is {
		err = failure.Err // its address may hold a password
	}
	matrix, isMatrix := value.(model.Matrix)
	switch {
	case err != nil:
	case len(warnings) > 0: // a part may be missing, which would read as free room
		err = errors.New(strings.Join(warnings, "; "))
	case !isMatrix:
		err = errors.New("the answer is no range of series")
	default:
		return matrix, nil
	}
	return nil, fmt.Errorf("query the Prometheus at %s: %w; check its url and token", s.name, err)
}

// Samples has one for each step from the first time to the last at which both nodes and pods were exported. The rest
// are gaps. The cluster's present nodes and resources supply the labels and the names that the metrics lack.
func (s *Source) Samples(ctx context.Context, from, to time.Time, step time.Duration, present []*quota.Profile, resources []quota.Resource) ([]quota.Sample, error) {
	period := v1.Range{Start: from, End: to, Step: step}
	offered, err := s.query(ctx, offeredQuery, period)
	if err != nil {
		return nil, err
	}
	requested, err := s.query(ctx, requestedQuery, period)
	if err != nil {
		return nil, err
	}
	taints, err := s.query(ctx, taintsQuery, period)
	if err != nil {
		return nil, err
	}
	past := newPast(present, resources)
	past.add(offered, requested, taints)
	samples := past.samples()
	slices.SortFunc(samples, func(a, b quota.Sample) int { return cmp.Compare(a.At.UnixMilli(), b.At.UnixMilli()) })
	return samples, nil
}
