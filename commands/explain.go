package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/secret"
)

// LongestText is the most that "explain" reads, in bytes.
const LongestText = 1 << 20

var errTooLong = fmt.Errorf("the text is over %d MiB; paste only the lines around the error", LongestText>>20)

func explainCommand() command {
	usage := notify.Usage{
		Name: "explain", Arguments: "TEXT", Summary: "Read a pasted error, or explain a word",
		More:     "In a terminal, the text may come on standard input.",
		Examples: []string{"explain what is a worker", "explain terms"},
	}
	onPlatform := func(h platform.Help) string { return h.Explain }
	return command{Usage: usage, onPlatform: onPlatform, run: func(d *Desk, _ context.Context, call Call) (Reply, error) {
		text := strings.Join(call.Words, " ")
		if strings.TrimSpace(text) == "" {
			return Reply{}, misuse(usage, "there is no text to explain")
		}
		if len(text) > LongestText {
			return Reply{}, errTooLong
		}
		return d.explain(secret.Mask(text)), nil
	}}
}

func (d *Desk) explain(text string) Reply {
	if a, isOutput := d.Platforms.ExplainOutput(text); isOutput {
		return replyOf(a)
	}
	var explained []answer.Explained
	for _, f := range d.Platforms.Findings(text) {
		explained = append(explained, d.Platforms.Explain(f))
	}
	terms := d.Platforms.Terms()
	if len(explained) == 0 {
		if m, isTerm := terms.Define(input.Plain(text)); isTerm {
			return Reply{Message: m, Report: answer.TextReport(m)}
		}
	}
	known := answer.Known{Terms: terms, Systems: d.Platforms.Systems()}
	return Reply{Message: answer.Explanation(explained, text, known), Report: answer.ExplanationReport(explained, text, known)}
}

// hasError reports whether a text holds a message or an output that some platform can explain.
func (d *Desk) hasError(text string) bool {
	if len(d.Platforms.Findings(text)) > 0 {
		return true
	}
	_, isOutput := d.Platforms.ExplainOutput(text)
	return isOutput
}
