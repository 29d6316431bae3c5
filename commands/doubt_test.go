package commands_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// withThings has ana's request R1, and the bot's proposal R2 for the incident I1.
func withThings(t *testing.T) *rig.Rig {
	t.Helper()
	r := asked(t)
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2))
	return r
}

var errWouldChange = errors.New("the line would change something")

// rehearse runs a line, and rolls back what it would change.
func rehearse(t *testing.T, r *rig.Rig, p storage.Person, line string) error {
	t.Helper()
	_, err := r.Desk.Hear(t.Context(), commands.Call{Person: p, Keep: func(*storage.Tx, commands.Reply) error { return errWouldChange }}, line)
	return err
}

// offered lists the commands that a question shows.
func offered(err error) (lines []string) {
	for _, block := range notify.Failure(err).Blocks {
		for _, item := range block.Items {
			for _, span := range item.Spans() {
				if span.Kind == prose.CommandSpan {
					lines = append(lines, span.Text)
				}
			}
		}
	}
	return lines
}

func TestALineWithTwoMeaningsGetsAQuestionWithTheExactCommand(t *testing.T) {
	r := withThings(t)
	for _, c := range []struct {
		line  string
		kind  notify.DoubtKind
		offer string
	}{
		{"deny R1 --help", notify.FlagInReason, "help deny"},
		{"cancel R1 --dry-run", notify.FlagInReason, "cancel R1"},
		{"approve R1 --dry-run", notify.FlagInReason, "approve R1"},
		{"revise R2 caps=split --draft", notify.FlagInReason, "help revise"},
		{"cancel R1 and R2", notify.IDInReason, "cancel R1"},
		{"approve R1 R2", notify.IDInReason, "approve R1"},
		{"deny R1 too large\napprove R2", notify.CommandInReason, "deny R1"},
		{"cancel 1 of my jobs please", notify.BareNumber, "cancel R1 of my jobs please"},
		{"approve #1", notify.BareNumber, "approve R1"},
		{"cancel R1 was a joke", notify.SentenceInReason, `cancel R1 "was a joke"`},
		{"deny R1 would be harsh", notify.SentenceInReason, `comment R1 "would be harsh"`},
		{"deny R1 8Gi is enough", notify.AmountInReason, `deny R1 "8Gi is enough"`},
		{"deny R1 it's $5 for 2 days", notify.DurationInReason, `deny R1 'it'\''s $5 for 2 days'`},
		{"approve R1 only if cleo agrees", notify.UnquotedRemark, `comment R1 "only if cleo agrees"`},
		{"approve R1 rev=1 thanks", notify.UnquotedRemark, "approve R1 rev=1 reason=thanks"},
		{"approve R1 2", notify.UnquotedRemark, "approve R1"},
		{"revise R1 only 10Gi please", notify.AmountInReason, "revise R1 memory=10Gi"},
		{"revise R1 please explain why you need this much", notify.NoValue, `comment R1 "please explain why you need this much"`},
		{"revise R2 these caps look too low to me", notify.NoValue, `comment R2 "these caps look too low to me"`},
		{"revise R2 caps=split leave gpu-1 alone", notify.SettingInReason, `revise R2 caps=split "leave gpu-1 alone"`},
		{"request ml/cpu-64 up to 20 machines", notify.StepInReason, "request ml/cpu-64 machines=20"},
		{"request ml/cpu-64 our tasks are queueing", notify.ValueLeftToBot, `request ml/cpu-64 max=6 "our tasks are queueing"`},
		{`request ml/cpu-64 "we need more machines"`, notify.ValueLeftToBot, `request ml/cpu-64 max=6 "we need more machines"`},
		{"request ml/cpu-64 max=7 please raise it", notify.OppositeMeaning, `request ml/cpu-64 max=7 "please raise it"`},
		{"request team-example total=20Gi to lower our quota", notify.OppositeMeaning, `request team-example total=20Gi "to lower our quota"`},
		{"request team-example give back memory=8Gi", notify.SettingInReason, ""},
		{"request team-example memory=8Gi to give back", notify.LoweringInReason, `request team-example memory=8Gi "to give back"`},
		{"request big-job memory=14Gi more", notify.StepInReason, "request big-job memory=14Gi reason=more"},
		{"request big-job memory=14Gi for 2 days only --preview", notify.DurationInReason, `request big-job memory=14Gi --preview "for 2 days only"`},
		{"request big-job memory=14Gi for the backfill concurent=3", notify.SettingInReason, `request big-job memory=14Gi concurrent=3 "for the backfill"`},
		{`request big-job "memory=14Gi cpu=2"`, notify.SettingInReason, "request big-job memory=14Gi cpu=2"},
		{"request big-job memory=14Gi draft", notify.FlagInReason, "request big-job memory=14Gi --draft"},
		{"request big-job memory=14Gi cpu: 2", notify.AmountInReason, "request big-job memory=14Gi cpu=2"},
		{"revise R2 gpu-1=20 please raise it", notify.OppositeMeaning, `revise R2 gpu-1=20 "please raise it"`},
		{`approve R1 "only" if cleo agrees`, notify.UnquotedRemark, "approve R1"},
		{"mute I1 forever", notify.NoTime, "mute I1 1h"},
		{"mute I1 1 2h", notify.NoTime, "mute I1 1h"},
		{"mute I1 2h 3h", notify.DurationInReason, "mute I1 2h reason=3h"},
		{"mute I1 I2", notify.IDInReason, "mute I1"},
		{"mute I1 2h would be enough", notify.SentenceInReason, `mute I1 2h "would be enough"`},
		{"mute 1 2h", notify.BareNumber, "mute I1 2h"},
	} {
		err := rehearse(t, r, "ben", c.line)
		question, asks := errors.AsType[*notify.UnclearError](err)
		if !asks || question.Kind != c.kind || c.offer != "" && !slices.Contains(offered(err), c.offer) {
			t.Errorf("%q got %v\nwant a question of the kind %q that offers %q", c.line, err, c.kind, c.offer)
			continue
		}
		// What the bot offers must have one meaning itself.
		for _, line := range offered(err) {
			if err := rehearse(t, r, "ben", line); err != nil && !errors.Is(err, errWouldChange) {
				t.Errorf("%q offers %q, which gets %v", c.line, line, err)
			}
		}
	}
}

func TestAnOrdinaryReasonIsKeptAsItWasTyped(t *testing.T) {
	for line, want := range map[string]string{
		"deny R1 too large":                               "too large",
		"deny r1: would be unfair to others":              "would be unfair to others",
		"deny R1 — split the job":                         "split the job",
		"cancel R1, no longer needed":                     "no longer needed",
		"deny R1 “8Gi is enough; see R2 --help, or not?”": "8Gi is enough; see R2 --help, or not?",
		"deny R1 reason=8Gi":                              "8Gi",
		`approve R1 "only because it is due"`:             "only because it is due",
		"approve R1 revision 1.":                          "",
	} {
		r := asked(t)
		_, err := r.Try("ben", line)
		r.Must(err)
		request, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(1) })
		r.Must(err)
		if len(request.Steps) != 2 || request.Steps[1].Note != want {
			t.Errorf("%q gave %+v", line, request.Steps)
		}
	}
	if err := rehearse(t, withThings(t), "ben", "revise R2 gpu-1=220 that is too low"); !errors.Is(err, errWouldChange) {
		t.Errorf("a cut that is less deep than before got %v", err)
	}
	r := rig.New(t)
	r.Say("ana", `request big-job memory=14 GB, the input has grown "--draft for=2d"`)
	if got := r.Request(1, storage.Proposed, 1).Revision.Reason; got != "the input has grown --draft for=2d" {
		t.Errorf("the reason is %q", got)
	}
}

func TestAMuteTakesItsTimeAsPeopleWriteIt(t *testing.T) {
	r := withThings(t)
	for words, want := range map[string]time.Duration{
		"": time.Hour, "2h": 2 * time.Hour, "for 2 hours": 2 * time.Hour, "for=3d": 72 * time.Hour, "1h 30m": 90 * time.Minute,
		"2h we know of it": 2 * time.Hour, `"we know of it"`: time.Hour,
	} {
		r.Say("ben", "mute I1 "+words)
		incident, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) (storage.Incident, error) { return tx.Incident(1) })
		r.Must(err)
		if got := incident.MutedUntil.Sub(r.Now); got != want {
			t.Errorf("%q mutes for %s", words, got)
		}
	}
	r.Say("ben", "mute I1 5h we have asked Google")
	r.Has(r.Chat.Text("I1"), `("we have asked Google")`)
	_, err := r.Desk.Run(t.Context(), commands.Call{Person: "ben", Pressed: true, Words: []string{"mute", "I1", "2h", "mark=" + string(storage.Topic{}.Mark())}})
	if !errors.Is(err, commands.ErrOtherCard) {
		t.Errorf("another incident's button got %v", err)
	}
}

func TestALongLineIsRefusedWithoutBeingReadForDoubts(t *testing.T) {
	r := asked(t)
	for _, word := range []string{`"a `, "'a ", "ticket 1 "} {
		r.Refuses("ben", fmt.Sprint("deny R1 ", strings.Repeat(word, 20_000)), "longer than")
	}
}
