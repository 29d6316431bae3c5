package slack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/slack-go/slack"
)

const largestBody = 1 << 20

var errUnreadable = errors.New("the body is not what Slack sends to this route")

// Handler serves /slack/commands, /slack/interactions and /slack/events. An empty secret lets nothing in.
func (l *Listener) Handler(signingSecret string) http.Handler {
	mux := http.NewServeMux()
	route := func(path string, take func(context.Context, *http.Request, []byte) (ack, error)) {
		mux.HandleFunc("POST /slack/"+path, func(w http.ResponseWriter, r *http.Request) {
			body, status := signed(w, r, signingSecret)
			if status == http.StatusRequestEntityTooLarge {
				http.Error(w, fmt.Sprintf("the body is over %d MiB", largestBody>>20), status)
				return
			}
			if status != http.StatusOK {
				http.Error(w, http.StatusText(status), status)
				return
			}
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), ackWithin)
			defer cancel()
			r.Body = io.NopCloser(bytes.NewReader(body))
			reply, err := take(ctx, r, body)
			l.acknowledge(w, reply, err)
		})
	}
	route("commands", func(ctx context.Context, r *http.Request, _ []byte) (ack, error) {
		command, err := slack.SlashCommandParse(r)
		if err != nil {
			return nil, errUnreadable
		}
		return l.command(ctx, command)
	})
	route("interactions", func(ctx context.Context, r *http.Request, _ []byte) (ack, error) {
		callback, err := slack.InteractionCallbackParse(r)
		if err != nil {
			return nil, errUnreadable
		}
		return l.interaction(ctx, callback)
	})
	route("events", func(ctx context.Context, _ *http.Request, body []byte) (ack, error) { return l.event(ctx, body) })
	return mux
}

// signed returns the body of a request that Slack has signed within the last five minutes.
func signed(w http.ResponseWriter, r *http.Request, secret string) ([]byte, int) {
	verifier, err := slack.NewSecretsVerifier(r.Header, secret)
	if err != nil {
		return nil, http.StatusUnauthorized
	}
	body, err := io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, largestBody), &verifier))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge
	}
	if err != nil || verifier.Ensure() != nil {
		return nil, http.StatusUnauthorized
	}
	return body, http.StatusOK
}

func (l *Listener) acknowledge(w http.ResponseWriter, reply ack, err error) {
	switch {
	case errors.Is(err, errUnreadable):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		l.Log.Error("something from Slack could not be stored", "error", err)
		http.Error(w, "it could not be stored; send it again", http.StatusServiceUnavailable)
	case reply != nil:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(reply) // a sender that has gone will send again
	}
}
