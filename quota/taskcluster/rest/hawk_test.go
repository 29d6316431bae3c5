package rest

import (
	"net/url"
	"testing"
)

// The figures are those of the example in Hawk's specification.
func TestTheSignatureIsHawks(t *testing.T) {
	address := &url.URL{Scheme: "http", Host: "example.com:8000", Path: "/resource/1", RawQuery: "b=1&a=2"}
	if got := signature("werxhqb98rpaxn39848xrunpaw3489ruxnpa98w4rxn", address, 1353832234, "j4h3g2", "some-app-ext-data"); got != "6R4rV5iE+NPoym+WwjeHzjAGXUtLNIxmo1vpMofpLAE=" {
		t.Errorf("got %s", got)
	}
}
