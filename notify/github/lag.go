package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
)

// GitHub's API is eventually consistent: for a moment after a write, a call may be answered as if there had been none.

func missesBranch(err error) bool { return remote.Is(err, http.StatusNotFound) }

func missesCommit(err error) bool {
	return says(err, "No commits between") || says(err, "head invalid")
}

// onceCaughtUp repeats a call for about eight seconds while GitHub is behind. After that it counts as an outage.
func onceCaughtUp(ctx context.Context, isBehind func(error) bool, call func() error) error {
	err := remote.Retry(ctx, 250*time.Millisecond, 4*time.Second, isBehind, call)
	if isBehind(err) {
		return lagging(err)
	}
	return err
}

// lagging keeps only the words of a refusal, so that nothing takes it for one.
func lagging(err error) error {
	return &notify.PassingError{Cause: fmt.Errorf("GitHub does not show the bot's new branch yet (%s)", reasonOf(err))}
}

func says(err error, words string) bool { return strings.Contains(reasonOf(err), words) }

func reasonOf(err error) string {
	refusal, is := errors.AsType[*remote.Refusal](err)
	if !is {
		return ""
	}
	return refusal.Reason
}
