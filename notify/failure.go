package notify

import (
	"errors"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
)

// Failure words an error for the person who typed the command.
func Failure(err error) prose.Message {
	if unclear, isUnclear := errors.AsType[*UnclearError](err); isUnclear {
		return unclear.message()
	}
	text := strings.TrimSpace(err.Error())
	if !strings.HasSuffix(text, "?") {
		text += "."
	}
	return prose.New(prose.Sayf("That did not work: %s", text))
}
