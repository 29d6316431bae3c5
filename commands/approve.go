package commands

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func approveUsage() notify.Usage {
	return notify.Usage{
		Name: "approve", Arguments: `ID [rev=N] ["REASON"]`, Summary: "Approve a request, accept or confirm a counter-offer, or retry one that failed",
		More: "Only a reviewer may approve, and never their own request. The policy may ask for the approvals of several people. Once a request has been revised, name the revision that you have read. " +
			"A reason must be in quotes, and sets no condition.",
		Examples: []string{"approve R2", "approve R3 rev=2", `approve R2 "the import is due"`},
	}
}

func approveCommand() command {
	return command{Usage: approveUsage(), stores: true, changes: true, run: (*Desk).approveRequest}
}

func (d *Desk) approveRequest(ctx context.Context, call Call) (Reply, error) {
	line, seen, err := parseDecision(approveUsage(), call)
	if err != nil {
		return Reply{}, err
	}
	if !line.reason.Quoted() {
		return Reply{}, unclearApproval(line)
	}
	r, _, err := d.request(ctx, line.target)
	if err != nil {
		return Reply{}, err
	}
	gone := d.goneOf(ctx, r) // before the transaction, since it may have to read the source
	return d.decide(ctx, call, line.target, func(s Source, r *storage.Request) (storage.Step, error) {
		if err := s.mayApprove(call.Person, *r, seen, gone); err != nil {
			return storage.Step{}, err
		}
		if until := r.Revision.Term.Until; !until.IsZero() && !d.now().Before(until) {
			return storage.Step{}, refuse(errTooLate, "%s was to end at %s, which has passed; it needs a new request", r.ID, prose.Moment(until))
		}
		action, err := s.agree(d.approvalBy(call), r)
		return storage.Step{Person: call.Person, Action: action, Note: stored(line.reason)}, err
	})
}

func unclearApproval(line typedLine) error {
	// Its quotes are left off, so that no condition is offered as a reason because a part of it had them.
	doubt, _ := reasonIn(grammar.FromArguments(strings.Fields(line.reason.Text()))).Doubt(grammar.Ending)
	switch doubt.Kind {
	case notify.FlagInReason:
		return unclear(doubt.Kind, doubt.Words, line.withoutReason(), line.asHelp())
	case notify.IDInReason, notify.CommandInReason:
		return unclear(doubt.Kind, doubt.Words, line.withoutReason())
	case "":
		return unclear(notify.UnquotedRemark, line.reason.Text(), line.asItStands(), line.asComment())
	default:
		return unclear(notify.UnquotedRemark, line.reason.Text(), line.withoutReason(), line.asComment())
	}
}

// seenRevision is the revision that a decision was made on, as far as its line or its button says.
type seenRevision struct {
	number  int // 0 if none is named
	mark    storage.Mark
	pressed bool
}

var (
	idWithRevision = regexp.MustCompile(`^(?i)(R\d+)\.([1-9]\d{0,5})$`)
	revisionWord   = regexp.MustCompile(`^(?i)-{0,2}rev(?:ision)?[=:]?$`)
	revisionNumber = regexp.MustCompile(`^(?i)-{0,2}rev(?:ision)?[=:]?([1-9]\d{0,5})[.,]?$`)
)

// parseDecision reads "ID [rev=N] [REASON]".
func parseDecision(usage notify.Usage, call Call) (typedLine, seenRevision, error) {
	line, words, err := lineOnRequest(usage, splitRevisionFromID(call.typed))
	if err != nil {
		return typedLine{}, seenRevision{}, err
	}
	seen := seenRevision{pressed: call.Pressed, mark: call.mark}
	if len(words) > 1 && revisionWord.MatchString(words[0].Text) {
		words = append([]grammar.Word{{Text: words[0].Text + words[1].Text}}, words[2:]...)
	}
	i := slices.IndexFunc(words, namesRevision)
	if i >= 0 && reasonIn(words[:i]).Quoted() {
		digits := revisionNumber.FindStringSubmatch(words[i].Text)[1]
		seen.number, _ = strconv.Atoi(digits) // the pattern allows nothing else
		line.settings = platform.Settings{{Key: "rev", Value: digits}}
		words = slices.Delete(slices.Clone(words), i, i+1)
	}
	line.reason = reasonIn(words)
	return line, seen, checkLength(line.reason)
}

func namesRevision(w grammar.Word) bool { return !w.Quoted && revisionNumber.MatchString(w.Text) }

// splitRevisionFromID writes "R3.2" as "R3 rev=2".
func splitRevisionFromID(words []grammar.Word) []grammar.Word {
	if len(words) == 0 {
		return nil
	}
	match := idWithRevision.FindStringSubmatch(words[0].Text)
	if match == nil {
		return words
	}
	return append([]grammar.Word{{Text: match[1]}, {Text: "rev=" + match[2]}}, words[1:]...)
}
