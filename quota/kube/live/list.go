package live

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// listing is one kind, as far as the rights reach.
type listing struct {
	objects    []kube.Object
	version    string
	apiVersion string // in which the kind was read
	namespace  string // empty for all of them
	refused    bool
	absent     bool // the cluster has no such kind
}

// list takes the objects from the server's cache, in one stream. Pages would have an older server read them from etcd.
// Those that are known already take no more memory.
func (s *server) list(ctx context.Context, f kube.Feed, known *kube.Cluster, version string) (l listing, err error) {
	l.absent = true
	for _, f.APIVersion = range s.versionsOf(ctx, f) {
		l, err = s.listWidest(ctx, f, known, version)
		if !l.absent {
			break
		}
	}
	return l, err
}

// listWidest reads as many namespaces as the rights allow.
func (s *server) listWidest(ctx context.Context, f kube.Feed, known *kube.Cluster, version string) (l listing, err error) {
	for _, namespace := range s.scopes(f) {
		l, err = s.listIn(ctx, f, namespace, known, version)
		if !apierrors.IsForbidden(err) {
			break
		}
	}
	switch {
	case apierrors.IsForbidden(err):
		return listing{refused: true}, nil
	case f.Custom && isBroken(err):
		return listing{refused: true}, nil
	case apierrors.IsNotFound(err) && f.Kind != kube.Pod:
		return listing{absent: true}, nil
	default:
		return l, err
	}
}

// isBroken tells a kind whose own webhook is down, which must not keep the rest of the cluster from being read.
func isBroken(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && status.ErrStatus.Code == http.StatusInternalServerError
}

func (s *server) listIn(ctx context.Context, f kube.Feed, namespace string, known *kube.Cluster, version string) (listing, error) {
	l := listing{namespace: namespace, apiVersion: f.APIVersion}
	packer := &kube.Packer{}
	keep := func(o kube.Object, err error) error {
		if o != (kube.Object{}) {
			l.objects = append(l.objects, known.Shared(o))
		}
		return err
	}
	meta, err := s.readList(ctx, f, namespace, version, itemReader{
		protobuf: func(item []byte) error { return keep(packer.Protobuf(f.Kind, item)) },
		json: func(item []byte) error {
			o, _, err := packer.JSON(f.Kind, item)
			return keep(o, err)
		},
	})
	if err != nil {
		return listing{}, err
	}
	l.version = meta.ResourceVersion
	return l, nil
}

// itemReader takes each item of a list, in whichever form the server has sent it.
type itemReader struct{ protobuf, json func(item []byte) error }

func (s *server) readList(ctx context.Context, f kube.Feed, namespace, version string, read itemReader) (meta metav1.ListMeta, err error) {
	// A server may put a large list together before it sends any of it.
	const longerForPods = 6
	patience := s.Patience
	if f.Kind == kube.Pod {
		patience *= longerForPods
	}
	ctx, heard, stop := withIdleTimeout(ctx, patience)
	defer stop()
	response, err := s.askAgain(ctx, f, namespace, version)
	if err != nil {
		return meta, err
	}
	defer response.Close()
	const chunk = 64 << 10
	body := bufio.NewReaderSize(noticingReader{response, heard}, chunk)
	start, _ := body.Peek(len(wire.Magic)) // a reply that is shorter fails as JSON
	if string(start) == wire.Magic {
		meta, err = readProtobufList(body, read.protobuf)
	} else {
		meta, err = readJSONList(wire.JSON(body), read.json)
	}
	if err != nil {
		return meta, fmt.Errorf("its list of %s breaks off or is no such list (%w)", f.Resource, causeOf(ctx, err))
	}
	return meta, nil
}

// askAgain waits out a server that is busy, or still filling its cache.
func (s *server) askAgain(ctx context.Context, f kube.Feed, namespace, version string) (io.ReadCloser, error) {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: math.MaxInt32}
	var response *http.Response
	var err error
	// The server's last answer says more than the end of the wait does.
	_ = backoff.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (done bool, _ error) {
		response, err = s.ask(ctx, f, namespace, url.Values{"resourceVersion": {version}}) //nolint:bodyclose // the caller does
		return !apierrors.IsTooManyRequests(err), nil
	})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

var errNoItems = errors.New("it has no items")

// readJSONList is for custom kinds, and for proxies that speak no protobuf.
func readJSONList(decoder *json.Decoder, item func([]byte) error) (meta metav1.ListMeta, err error) {
	if _, err := decoder.Token(); err != nil { // the opening brace
		return meta, err
	}
	listed := false
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return meta, err
		}
		switch key {
		case "metadata":
			err = decoder.Decode(&meta)
		case "items":
			listed = true
			err = readJSONItems(decoder, item)
		default:
			var skipped json.RawMessage
			err = decoder.Decode(&skipped)
		}
		if err != nil {
			return meta, err
		}
	}
	if _, err := decoder.Token(); err != nil { // the closing brace
		return meta, err
	}
	if !listed {
		return meta, errNoItems
	}
	return meta, nil
}

// readJSONItems takes null for an empty list.
func readJSONItems(decoder *json.Decoder, item func([]byte) error) error {
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	var raw json.RawMessage
	for decoder.More() {
		if err := decoder.Decode(&raw); err != nil {
			return err
		}
		if err := item(raw); err != nil {
			return err
		}
	}
	_, err = decoder.Token() // the closing bracket
	return err
}

func readProtobufList(body *bufio.Reader, item func([]byte) error) (meta metav1.ListMeta, err error) {
	packed, err := wire.ReadList(body, item)
	if err != nil {
		return meta, err
	}
	err = meta.Unmarshal(packed)
	return meta, err
}
