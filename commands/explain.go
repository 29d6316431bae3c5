package commands

import (
	"context"
	"fmt"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/pasted"
	"github.com/quotabot/quotabot/quota/secret"
)

// LongestText is the most that "explain" reads, in bytes.
const LongestText = 1 << 20

var errTooLong = fmt.Errorf("the text is over %d MiB; paste only the lines around the error", LongestText>>20)

func explainCommand() command {
	usage := notify.Usage{
		Name: "explain", Arguments: "TEXT", Summary: "Read a pasted error, or explain a word",
		More:     "It reads errors from Kubernetes, Toolforge, Google Cloud, AWS, Azure and HTCondor, and the output of condor_userprio and condor_q -better-analyze. In a terminal, the text may come on standard input.",
		Examples: []string{"explain what is a worker", "explain terms"},
	}
	return command{Usage: usage, run: func(_ *Desk, _ context.Context, call Call) (Reply, error) {
		text := strings.Join(call.Words, " ")
		if strings.TrimSpace(text) == "" {
			return Reply{}, misuse(usage, "there is no text to explain")
		} else if len(text) > LongestText {
			return Reply{}, errTooLong
		}
		text = secret.Mask(text)
		if tables := condor.ReadPasted(text); tables != nil {
			return Reply{Message: notify.CondorPasted(tables), Report: notify.CondorPastedReport(tables)}, nil
		}
		findings := pasted.Read(text)
		if len(findings) == 0 {
			if m, known := notify.Term(input.Plain(text)); known {
				return Reply{Message: m, Report: notify.TermReport(m)}, nil
			}
		}
		return Reply{Message: notify.Explanation(findings, text), Report: notify.ExplanationReport(findings, text)}, nil
	}}
}
