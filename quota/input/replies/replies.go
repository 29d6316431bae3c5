// Package replies guards what other services answer over HTTP, before a client library reads it.
package replies

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
)

const largest = 256 << 20

// Guard refuses a reply of over 256 MiB, and takes the secrets out of any other, since a proxy's error may repeat the
// call. It is not for streams.
func Guard(next http.RoundTripper, secrets ...string) http.RoundTripper { return guard{next, secrets} }

type guard struct {
	next    http.RoundTripper
	secrets []string
}

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	const shortest = 8 // a shorter one would be found in other words
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largest+1))
	if err != nil {
		return nil, fmt.Errorf("the reply breaks off: %w", err)
	}
	if len(body) > largest {
		return nil, fmt.Errorf("the reply is over %d MiB", largest>>20)
	}
	for _, secret := range g.secrets {
		if len(secret) >= shortest && bytes.Contains(body, []byte(secret)) {
			body = bytes.ReplaceAll(body, []byte(secret), []byte("…"))
		}
	}
	guarded := *response
	guarded.Body = io.NopCloser(bytes.NewReader(body))
	guarded.ContentLength = int64(len(body))
	return &guarded, nil
}
