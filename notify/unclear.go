package notify

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// DoubtKind is why a line that would change something has more than one meaning.
type DoubtKind string

// The kinds of doubt.
const (
	FlagInReason     DoubtKind = "flag"
	CommandInReason  DoubtKind = "second command"
	IDInReason       DoubtKind = "second id"
	SettingInReason  DoubtKind = "setting"
	QuestionInReason DoubtKind = "question"
	LoweringInReason DoubtKind = "lowering" // such as "give back"
	StepInReason     DoubtKind = "step"     // such as "up to" or "more"
	DurationInReason DoubtKind = "duration"
	AmountInReason   DoubtKind = "amount"
	SentenceInReason DoubtKind = "sentence"

	BareNumber      DoubtKind = "bare number"      // in place of an id
	UnquotedRemark  DoubtKind = "unquoted remark"  // after an approval
	NoTime          DoubtKind = "no time"          // for a mute, while its words may give one
	NoValue         DoubtKind = "no value"         // in a revision
	ValueLeftToBot  DoubtKind = "value left to me" // while the reason may name another
	OppositeMeaning DoubtKind = "opposite meaning" // of the reason and the change
)

// Line is a command as it would be typed.
type Line struct {
	Words  []string
	Reason string
}

// Exact gives the words that run the line, as a button has them.
func (l Line) Exact() []string {
	if l.Reason == "" {
		return l.Words
	}
	return append(slices.Clone(l.Words), "reason="+l.Reason)
}

// Reading is one thing that a line may have meant.
type Reading struct {
	Kind ReadingKind
	Line Line
}

// ReadingKind says how a Reading takes the words that are in doubt.
type ReadingKind int

// The kinds of reading.
const (
	AsCommand ReadingKind = iota // they are a part of the command
	LeftOut
	AsReason
	AsComment
	AsTrial
	AsHelp
)

// UnclearError asks what a line means. Nothing has changed.
type UnclearError struct {
	Kind     DoubtKind
	Words    string           // those in doubt
	Revision storage.Revision // what the line would ask for, if that has been worked out
	Readings []Reading
}

func (e *UnclearError) Error() string {
	inTerminal := prose.Plain{Command: func(command string) string { return "quotabot " + command }}
	return strings.TrimSpace(inTerminal.Render(e.message()))
}

func (e *UnclearError) message() prose.Message {
	m := prose.New(prose.Sayf("Nothing has changed: %s", e.cause()))
	m.List(prose.Bullets, prose.Each(e.Readings, Reading.offer)...)
	return m
}

func (e *UnclearError) cause() prose.Text {
	words := prose.Quoted(e.Words)
	switch e.Kind {
	case FlagInReason:
		return prose.Sayf("%s reads like a flag, but is not one that this command has.", words)
	case CommandInReason:
		return prose.Sayf("%s reads like a second command, and I take one command a message.", words)
	case IDInReason:
		return prose.Sayf("%s is a second id, and a command acts on only one.", words)
	case SettingInReason:
		return prose.Sayf("%s reads like a setting, and within the reason it would set nothing.", words)
	case QuestionInReason:
		return "that reads like a question, and not like a command."
	case LoweringInReason:
		return prose.Sayf("%s reads like a wish for less, and could mean less by that much. I take each value as the new limit itself, as in total=8Gi.", words)
	case StepInReason:
		return prose.Sayf("%s could change what a value means. I take each value as the whole amount, written as KEY=VALUE.", words)
	case DurationInReason:
		return prose.Sayf("%s reads like a length of time, and within the reason it would set no end. A request is permanent unless it has for=3d or until=DATE.", words)
	case AmountInReason:
		return prose.Sayf("%s reads like an amount, and within the reason it would set nothing.", words)
	case BareNumber:
		return prose.Sayf("%s is a bare number, which could also be a count or a job. Write the id with its letter.", words)
	case UnquotedRemark:
		return prose.Sayf("an approval has no conditions, so I take words such as %s only in quotes.", words)
	case NoTime:
		return prose.Sayf("%s is not a length of time. Write one such as 30m, 2h or 7d, before any reason.", words)
	case NoValue:
		return "a revision needs a new value, written as KEY=VALUE."
	case ValueLeftToBot:
		return prose.Sayf("your line gives no value, so I would choose one myself, and %s. Your words may ask for something else.", title(e.Revision))
	case OppositeMeaning:
		return prose.Sayf("your reason reads like the opposite of your values, which would %s.", title(e.Revision))
	default:
		return prose.Sayf("with %s, that reads like talk about the command, or like a condition.", words)
	}
}

func (r Reading) offer() prose.Text {
	command := commandLine(r.Line.Words, r.Line.Reason)
	switch r.Kind {
	case LeftOut:
		return "Without that, it would be: " + command
	case AsReason:
		return "If those words are only your reason, put them in quotes: " + command
	case AsComment:
		return "To say that without deciding anything: " + command
	case AsTrial:
		return "To try it without sending anything: " + command
	case AsHelp:
		return "To see what it takes: " + command
	default:
		return "Did you mean this? " + command
	}
}

// commandLine writes a command so that a chat and a shell both read it back as the same words.
func commandLine(words []string, reason string) prose.Text {
	typed := prose.Each(words, func(w string) prose.Text { return prose.Plainly(prose.Quote(w)) })
	return prose.Sayf("`/%s`", prose.Joined(append(typed, prose.Plainly(quotedReason(reason))), " "))
}

func quotedReason(reason string) string {
	first, _, hasSpace := strings.Cut(reason, " ")
	switch {
	case reason == "":
		return ""
	case !hasSpace || strings.HasPrefix(first, "-") || strings.Contains(first, "="):
		// A shell takes the quotes off, and it would then be a bare word, a flag or a setting.
		return "reason=" + prose.Quote(reason)
	case strings.ContainsAny(reason, "\"$`\\!"):
		return prose.Quote(reason)
	default:
		return `"` + reason + `"`
	}
}
