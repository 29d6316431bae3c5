package commands

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
)

var detailsWords = []string{"details", "--details"}

// takeDetails takes the word that asks for a whole answer out of a call, and reports whether it was there.
func takeDetails(call *Call) bool {
	call.typed = slices.DeleteFunc(call.typed, func(w grammar.Word) bool { return slices.Contains(detailsWords, strings.ToLower(w.Text)) })
	return takeFlag(&call.Words, detailsWords...)
}

// atLength gives the whole answer to a command if its details were asked for, and else the short one.
func (r Reply) atLength(details bool, command string, call Call) Reply {
	switch {
	case details:
		r.Message = r.Message.Full()
	case call.oneOfSeveral:
		r.Message = r.Message.Shortest()
	default:
		r.Message = r.Message.Brief(append([]string{command}, call.Words...))
	}
	return r
}
