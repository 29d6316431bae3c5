package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"

	"github.com/slack-go/slack"

	"github.com/quotabot/quotabot/notify"
)

// respond answers one person through a response URL, which lasts half an hour and takes five posts.
func (c *Chat) respond(ctx context.Context, o notify.Outgoing, r rendered) (expired bool, err error) {
	if o.Handle == "" {
		return true, nil
	}
	m := slack.WebhookMessage{ResponseType: slack.ResponseTypeEphemeral, Text: r.text, Parse: "none"}
	_, m.ThreadTimestamp = splitID(o.Thread)
	if len(r.blocks) > 0 {
		m.Blocks = &slack.Blocks{BlockSet: r.blocks}
	}
	err = c.limited("response", func() error { return c.postResponse(ctx, o.Handle, m) })
	if err == nil || refusesLayout(err) && len(r.blocks) > 0 {
		return false, err
	}
	// Slack also answers 500 to a message that it does not like, so that is put up with only for a while.
	return refusal(err) != "" || isClientError(err) || overdue(o), err
}

var errorWord = regexp.MustCompile(`^[a-z]+(?:_[a-z]+)+$`)

// postResponse reads the body of the reply, which the library drops. The status is 404 both for a URL that has expired
// and for a layout that is refused.
func (c *Chat) postResponse(ctx context.Context, address string, m slack.WebhookMessage) error {
	encoded, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("encode the answer: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request) // the address is from a call that Slack has signed
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	// The outcome is a bare word, or JSON like the API's.
	text := string(bytes.TrimSpace(body))
	result := outcomeIn(body)
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		return &slack.RateLimitedError{RetryAfter: retryAfter(response.Header)}
	case result.Error != "":
		return slack.SlackErrorResponse{Err: result.Error}
	case errorWord.MatchString(text):
		return slack.SlackErrorResponse{Err: text}
	case response.StatusCode != http.StatusOK:
		return slack.StatusCodeError{Code: response.StatusCode, Status: response.Status}
	case result.OK || text == "ok" || text == "":
		return nil
	default:
		return errNoOutcome
	}
}

// isClientError reports whether a call was turned away with a status below 500, and so was not carried out.
func isClientError(err error) bool {
	status, answered := errors.AsType[slack.StatusCodeError](err)
	return answered && status.Code >= http.StatusBadRequest && status.Code < http.StatusInternalServerError
}
