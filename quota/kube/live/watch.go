package live

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/internal/wire"
)

// informer keeps one kind up to date. client-go's reflector decides when to list and when to watch; the informer is
// both its source and its store, so that no object is ever held whole.
type informer struct {
	*Source
	feed kube.Feed

	listed  listing // until Replace takes it
	watched bool    // since then
}

// item carries a packed object through the reflector.
type item struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	object kube.Object
}

func (i *item) DeepCopyObject() runtime.Object { return new(*i) }

func (in *informer) run(ctx context.Context) {
	// The default backs off for up to a minute, all of which the answers would be stale for.
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 10, Cap: 3 * time.Second}
	cache.NewReflectorWithOptions(in, &item{}, in, cache.ReflectorOptions{Name: in.feed.Resource, Backoff: &backoff}).RunWithContext(ctx)
}

// IsWatchListSemanticsUnSupported has the reflector list first, as every server can.
func (in *informer) IsWatchListSemanticsUnSupported() bool { return true }

var errNoContext = errors.New("the reflector should have passed its context")

func (in *informer) List(metav1.ListOptions) (runtime.Object, error)   { return nil, errNoContext }
func (in *informer) Watch(metav1.ListOptions) (watch.Interface, error) { return nil, errNoContext }

// ListWithContext gives the reflector only the list's version. Once there has been one, it asks for the newest
// state: a cache that is behind must not bring back what has gone.
func (in *informer) ListWithContext(ctx context.Context, options metav1.ListOptions) (_ runtime.Object, err error) {
	if options.ResourceVersion != anyVersion {
		options.ResourceVersion = ""
	}
	in.listed, err = in.server.list(ctx, in.feed, in.known(), options.ResourceVersion)
	if err != nil {
		in.report(in.feed.Kind, err)
	}
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: in.listed.version}}, err
}

func (in *informer) Replace([]any, string) error {
	in.take(in.feed.Kind, in.listed)
	in.listed.objects = nil
	in.watched = false
	return nil
}

func (in *informer) Add(object any) error    { return in.change(object, (*kube.Cluster).Put) }
func (in *informer) Update(object any) error { return in.Add(object) }
func (in *informer) Delete(object any) error { return in.change(object, (*kube.Cluster).Remove) }
func (in *informer) Resync() error           { return nil }

func (in *informer) change(object any, apply func(*kube.Cluster, kube.Object)) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	apply(&in.cluster, object.(*item).object)
	in.view = nil
	return nil
}

// lookAgain is how long a kind that is missing or refused is left alone.
const lookAgain = 5 * time.Minute

var errLookAgain = errors.New("the rights or the kinds may have changed")

// WatchWithContext ends with an error where the kind could not be read in full, so that it is listed again.
func (in *informer) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	if in.listed.refused || in.listed.absent {
		in.report(in.feed.Kind, nil)
		sleep(ctx, lookAgain)
		return nil, errLookAgain
	}
	// One named object is all that its feed wants, wherever it was found.
	if in.watched && in.feed.Name == "" && in.listed.namespace != in.server.scopes(in.feed)[0] {
		return nil, errLookAgain
	}
	in.watched = true
	query := url.Values{"watch": {"true"}, "resourceVersion": {options.ResourceVersion}, "allowWatchBookmarks": {"true"}}
	query.Set("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10))
	// A proxy may stall one stream and pass the rest, so the server's own time-out is not enough.
	ctx, cancel := context.WithCancelCause(ctx)
	deadline := time.AfterFunc(in.server.Patience, func() { cancel(errSilent) })
	stop := func() {
		deadline.Stop()
		cancel(nil)
	}
	feed := in.feed
	feed.APIVersion = in.listed.apiVersion
	response, err := in.server.ask(ctx, feed, in.listed.namespace, query) //nolint:bodyclose // the watcher does
	if apierrors.IsForbidden(err) {
		err = errors.New("the right to watch " + in.feed.Resource + " is missing")
	}
	in.report(in.feed.Kind, err)
	if err != nil {
		stop()
		return nil, err
	}
	deadline.Reset(time.Duration(*options.TimeoutSeconds)*time.Second + in.server.Patience)
	d := &decoder{informer: in, Closer: response.Body, stop: stop, next: jsonEvents(response.Body)}
	d.protobuf = strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf)
	if d.protobuf {
		d.next = protobufEvents(response.Body)
	}
	return watch.NewStreamWatcher(d, apierrors.NewClientErrorReporter(0, "GET", "ClientWatchDecoding")), nil
}

func jsonEvents(body io.Reader) func(*metav1.WatchEvent) error {
	decoder := wire.JSON(body)
	return func(e *metav1.WatchEvent) error { return decoder.Decode(e) }
}

func protobufEvents(body io.ReadCloser) func(*metav1.WatchEvent) error {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, metav1.Unversioned)
	frames := streaming.NewDecoder(protobuf.LengthDelimitedFramer.NewFrameReader(body), protobuf.NewRawSerializer(scheme, scheme))
	return func(e *metav1.WatchEvent) error {
		_, _, err := frames.Decode(nil, e)
		return err
	}
}

// decoder packs the objects of one watch.
type decoder struct {
	*informer
	io.Closer
	stop     func()
	packer   kube.Packer
	protobuf bool
	next     func(*metav1.WatchEvent) error
}

func (d *decoder) Close() {
	_ = d.Closer.Close()
	d.stop()
}

var (
	envelopeBody = wire.PathOf[runtime.Unknown]("Raw")
	versionPath  = wire.PathOf[metav1.PartialObjectMetadata]("ObjectMeta.ResourceVersion")
)

// Decode reports the kind as out of touch when its watch ends, until the next one begins.
func (d *decoder) Decode() (_ watch.EventType, _ runtime.Object, err error) {
	defer func() {
		if err != nil {
			d.report(d.feed.Kind, errWatchEnded)
		}
	}()
	var e metav1.WatchEvent
	if err := d.next(&e); err != nil {
		return "", nil, err
	}
	action := watch.EventType(e.Type)
	raw := e.Object.Raw
	if action == watch.Error { // mostly that its version is too old; any error has the reflector list again
		d.report(d.feed.Kind, errWatchEnded)
		return action, &apierrors.NewResourceExpired(errWatchEnded.Error()).ErrStatus, nil
	}
	i := &item{}
	if d.protobuf {
		raw = envelopeBody.In(raw[min(len(raw), len(wire.Magic)):])
		i.ResourceVersion = string(versionPath.In(raw))
	} else {
		var meta metav1.PartialObjectMetadata
		err = json.Unmarshal(raw, &meta)
		i.ResourceVersion = meta.ResourceVersion
	}
	switch {
	case err != nil || action == watch.Bookmark:
	case d.protobuf:
		i.object, err = d.packer.Protobuf(d.feed.Kind, raw)
	default:
		i.object, _, err = d.packer.JSON(d.feed.Kind, raw)
	}
	return action, i, err
}
