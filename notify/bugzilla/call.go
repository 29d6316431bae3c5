package bugzilla

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
)

// keyPlace is where a call carries the API key.
type keyPlace int

const (
	inHeader keyPlace = iota // Mozilla's site, Harmony and the 5.1 series read X-BUGZILLA-API-KEY
	asBearer                 // Red Hat's site reads only Authorization
	// Stock 5.0 and 5.2 read no header. The key is then in the body of a POST, and in the URL of a GET.
	asArgument
)

// request is a POST if it has fields, and else a GET.
type request struct {
	path   string
	query  url.Values
	fields map[string]string
}

type reply[Bugs any] struct {
	ID      int64  `json:"id"`
	Bugs    Bugs   `json:"bugs"`
	Version string `json:"version"`
	Error   bool   `json:"error"`
	Message string `json:"message"`
}

// call sends the key in a header, since URLs end up in logs. A site that ignores the header answers as to a stranger.
// Only where that may have made a difference is the call repeated, with the key where the site looks for it.
func call[Bugs any](ctx context.Context, t *Tracker, r request) (reply[Bugs], error) {
	first := inHeader
	if known := t.keyPlace.Load(); known != nil && *known == asBearer {
		first = asBearer
	}
	answer, callErr := send[Bugs](ctx, t, r, first)
	if !answer.mayBeForStranger(callErr) {
		return answer, reworded(callErr)
	}
	place, err := t.findKeyPlace(ctx)
	if err != nil {
		return reply[Bugs]{}, err
	}
	if place != first {
		answer, callErr = send[Bugs](ctx, t, r, place)
	}
	return answer, reworded(callErr)
}

// mayBeForStranger is so for a call for a login, and for a search that has found nothing, since bugs may be private.
func (r reply[Bugs]) mayBeForStranger(err error) bool {
	if refusal, is := errors.AsType[*remote.Refusal](err); is {
		return asksForLogin(refusal)
	}
	found, isList := any(r.Bugs).([]bug)
	return err == nil && isList && found != nil && len(found) == 0
}

func asksForLogin(r *remote.Refusal) bool {
	if strings.Contains(r.Reason, "API key") { // so it has read the key
		return false
	}
	return r.Status == http.StatusUnauthorized || strings.Contains(r.Reason, "log in")
}

// findKeyPlace asks the site once. The versions that read the header are those that also have the call whoami.
func (t *Tracker) findKeyPlace(ctx context.Context) (keyPlace, error) {
	if known := t.keyPlace.Load(); known != nil {
		return *known, nil
	}
	me, whoErr := send[[]bug](ctx, t, request{path: "whoami"}, inHeader)
	about, versionErr := send[[]bug](ctx, t, request{path: "version"}, inHeader)
	if passing, is := errors.AsType[*notify.PassingError](errors.Join(whoErr, versionErr)); is {
		return 0, passing
	}
	place := asArgument
	switch {
	case me.ID != 0:
		place = inHeader
	case strings.Contains(about.Version, ".rh"):
		place = asBearer
	case whoErr == nil || remote.Is(whoErr, http.StatusUnauthorized):
		return asArgument, nil // the site may have whoami after all, so it is asked again next time
	}
	t.keyPlace.Store(&place)
	return place, nil
}

func send[Bugs any](ctx context.Context, t *Tracker, r request, place keyPlace) (reply[Bugs], error) {
	built, err := t.build(ctx, r, place)
	if err != nil {
		return reply[Bugs]{}, remote.Plain(err)
	}
	answer, err := remote.Call[reply[Bugs]](remote.Client(t.transport), built)
	if err == nil && answer.Error {
		err = remote.Refused("Bugzilla", http.StatusBadRequest, t.transport.Clean(answer.Message))
	}
	return answer, err
}

func (t *Tracker) build(ctx context.Context, r request, place keyPlace) (*http.Request, error) {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	query := url.Values{}
	maps.Copy(query, r.query)
	fields := maps.Clone(r.fields)
	switch {
	case place == inHeader:
		header.Set("X-Bugzilla-API-Key", t.options.Key)
	case place == asBearer:
		header.Set("Authorization", "Bearer "+t.options.Key)
	case fields != nil:
		fields["api_key"] = t.options.Key
	default:
		query.Set("api_key", t.options.Key)
	}
	method := http.MethodGet
	var body bytes.Buffer
	if fields != nil {
		method = http.MethodPost
		if err := json.NewEncoder(&body).Encode(fields); err != nil {
			return nil, err
		}
	}
	built, err := http.NewRequestWithContext(ctx, method, t.options.URL+"/rest/"+r.path+"?"+query.Encode(), &body)
	if err != nil {
		return nil, err
	}
	built.Header = header
	return built, nil
}

// reworded gives a refusal the right advice. Bugzilla answers 400 to a key that has been revoked, and 401 to a bug or
// a product that is out of reach.
func reworded(err error) error {
	refusal, is := errors.AsType[*remote.Refusal](err)
	switch {
	case !is:
		return err
	case strings.Contains(refusal.Reason, "API key"):
		return remote.Refused(refusal.Site, http.StatusUnauthorized, refusal.Reason)
	case strings.Contains(refusal.Reason, "authorized to"):
		return remote.Refused(refusal.Site, http.StatusForbidden, refusal.Reason)
	default:
		return err
	}
}
