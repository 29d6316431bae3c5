package live

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// listing is one kind, as far as the rights reach.
type listing struct {
	objects   []kube.Object
	version   string
	namespace string // empty for all of them
	refused   bool
	absent    bool // the cluster has no such kind
}

// list takes the objects from the server's cache, in one stream. Pages would have an older server read them from etcd.
func (s *server) list(ctx context.Context, f kube.Feed, packer *kube.Packer, version string) (l listing, err error) {
	for _, namespace := range s.scopes(f) {
		if l, err = s.listIn(ctx, f, namespace, packer, version); !apierrors.IsForbidden(err) {
			break
		}
	}
	switch {
	case apierrors.IsForbidden(err):
		return listing{refused: true}, nil
	case apierrors.IsNotFound(err) && f.Kind != kube.Pod:
		return listing{absent: true}, nil
	default:
		return l, err
	}
}

func (s *server) listIn(ctx context.Context, f kube.Feed, namespace string, packer *kube.Packer, version string) (listing, error) {
	// A server may put a large list together before it sends any of it.
	const longerForPods = 6
	patience := s.Patience
	if f.Kind == kube.Pod {
		patience *= longerForPods
	}
	ctx, heard, stop := impatient(ctx, patience)
	defer stop()
	response, err := s.askAgain(ctx, f, namespace, version)
	if err != nil {
		return listing{}, err
	}
	defer response.Close()
	const chunk = 64 << 10
	body, l := bufio.NewReaderSize(noticingReader{response, heard}, chunk), listing{namespace: namespace}
	keep := func(o kube.Object, err error) error {
		if o != (kube.Object{}) {
			l.objects = append(l.objects, o)
		}
		return err
	}
	var meta metav1.ListMeta
	if start, _ := body.Peek(len(wire.Magic)); string(start) == wire.Magic {
		var packed []byte
		if packed, err = wire.ReadList(body, func(item []byte) error { return keep(packer.Protobuf(f.Kind, item)) }); err == nil {
			err = meta.Unmarshal(packed)
		}
	} else {
		meta, err = readJSONList(wire.JSON(body), func(item []byte) error {
			o, _, err := packer.JSON(f.Kind, item)
			return keep(o, err)
		})
	}
	if l.version = meta.ResourceVersion; err != nil {
		return listing{}, fmt.Errorf("its list of %s breaks off or is no such list (%w)", f.Resource, cmp.Or(context.Cause(ctx), err))
	}
	return l, nil
}

// askAgain waits out a server that is busy, or still filling its cache.
func (s *server) askAgain(ctx context.Context, f kube.Feed, namespace, version string) (io.ReadCloser, error) {
	for pause := 100 * time.Millisecond; ; pause *= 2 {
		response, err := s.ask(ctx, f, namespace, url.Values{"resourceVersion": {version}})
		if err == nil {
			return response.Body, nil
		} else if !apierrors.IsTooManyRequests(err) {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, err
		}
	}
}

var errNoItems = errors.New("it has no items")

// readJSONList is for custom kinds, and for proxies that speak no protobuf.
func readJSONList(decoder *json.Decoder, item func([]byte) error) (meta metav1.ListMeta, err error) {
	_, err = decoder.Token()
	listed := false
	for err == nil && decoder.More() {
		var key json.Token
		var raw json.RawMessage
		switch key, err = decoder.Token(); {
		case err != nil:
		case key == "metadata":
			err = decoder.Decode(&meta)
		case key == "items":
			listed = true
			var opening json.Token
			if opening, err = decoder.Token(); opening == nil {
				continue
			}
			for err == nil && decoder.More() {
				if err = decoder.Decode(&raw); err == nil {
					err = item(raw)
				}
			}
			if err == nil {
				_, err = decoder.Token()
			}
		default:
			err = decoder.Decode(&raw)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err == nil && !listed {
		err = errNoItems
	}
	return meta, err
}
