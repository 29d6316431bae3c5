package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/google/go-github/v62/github"

	"github.com/quotabot/quotabot/storage"
)

// Forge is how one forge proves that a webhook is its own.
type Forge struct {
	Secret string
	// Unsigned is for GitLab, which sends the secret itself. The rest sign the body with it.
	Unsigned bool
}

// Notice is told the id of a pull request or issue that something has happened to.
type Notice func(ctx context.Context, id string) error

// payload returns a webhook's body, and whether it is proven to come from this forge.
func (f Forge) payload(r *http.Request) (body []byte, proven bool) {
	var err error
	if f.Unsigned {
		body, err = io.ReadAll(r.Body)
	} else {
		body, err = github.ValidatePayload(r, []byte(f.Secret))
	}
	if err != nil || f.Secret == "" { // with an empty secret the library would take anything
		return nil, false
	}
	if f.Unsigned {
		return body, same(r.Header.Get("X-Gitlab-Token"), f.Secret)
	}
	return body, true
}

func (o Options) forge(w http.ResponseWriter, r *http.Request) {
	const largestPayload = 5 << 20
	forge := o.Forges[storage.OutletName(r.PathValue("name"))]
	r.Body = http.MaxBytesReader(w, r.Body, largestPayload)
	payload, proven := forge.payload(r)
	if !proven {
		reply(w, http.StatusUnauthorized, refusal{"the signature is missing or wrong; use this forge's name in the path, and its webhook_secret"})
		return
	}
	type numbered struct {
		Number int64 `json:"number"`
		IID    int64 `json:"iid"`
	}
	var about struct {
		Pull   numbered `json:"pull_request"`
		Issue  numbered `json:"issue"`
		Object numbered `json:"object_attributes"`
	}
	_ = json.Unmarshal(payload, &about) // an event of another shape is about nothing of ours
	id := cmp.Or(about.Pull.Number, about.Object.IID, about.Issue.Number)
	if id != 0 {
		if err := o.Notice(r.Context(), strconv.FormatInt(id, 10)); err != nil {
			o.Log.Error("a forge's webhook could not be stored", "error", err)
			reply(w, http.StatusServiceUnavailable, refusal{"it could not be stored; the next poll will make up for it"})
			return
		}
	}
	w.WriteHeader(http.StatusAccepted)
}
