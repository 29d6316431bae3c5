package commands_test

import (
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

// sayInThread says a line in a thread, a second after the last. It names the bot only if it starts with "quotabot".
func sayInThread(t *testing.T, r *rig.Rig, person storage.Person, text string) string {
	t.Helper()
	r.Wait(time.Second)
	call := commands.Call{Person: person, Place: storage.Place{Destination: "ops", Thread: "1"}, Unaddressed: !strings.HasPrefix(text, "quotabot")}
	reply, err := r.Desk.Converse(t.Context(), call, text)
	if err != nil {
		reply.Message = notify.Failure(err)
	}
	return prose.Plain{}.Render(reply.Message)
}

func TestTalkInAThreadChangesNothingAndGetsNoError(t *testing.T) {
	r := rig.New(t)
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	sayInThread(t, r, "ben", "quotabot show R1")
	for _, text := range []string{
		"approve R1 tomorrow maybe", "cancel R1 is what I'd do", "approve R1?", "`approve R1`", "```\napprove R1\n```", "~approve R1~",
		"> what do I type?\napprove R1", "@U01CLEO approve R1", "hey @cleo why is big-job stuck", "deny everything", "watch out",
		"mute that noise", "estimate is 3 days", "explain it to me at lunch", "help is on the way", "``", "> Quota 'N2_CPUS' exceeded.",
		"@cleo Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region us-west1.", strings.Repeat("long ", commands.LongestText),
	} {
		for _, person := range []storage.Person{"ben", "dana"} {
			if said := sayInThread(t, r, person, text); said != "" {
				t.Errorf("%s> %.60q got: %s", person, text, said)
			}
		}
	}
	r.Lacks(sayInThread(t, r, "dana", "should we cancel R1?"), "did not work")
	for _, text := range []string{"deny R1 too large", "approve R1 @cleo", "request big-job memory=14Gi would do it", "comment R1 was rude", "mute I1 2h sounds fine"} {
		if said := sayInThread(t, r, "ben", text); said != "" {
			r.Has(said, "Nothing has changed")
		}
	}
	r.Has(sayInThread(t, r, "ben", "deny R1 too large"), "mention me")
	r.Request(1, storage.Proposed, 1)
	r.Has(r.Say("ben", "requests"), "1 request is open")
}

func TestACommandThatStandsAloneNeedsNoMentionInItsOwnThread(t *testing.T) {
	r := rig.New(t)
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	r.Has(sayInThread(t, r, "ben", "approve R1"), "mention me")
	r.Request(1, storage.Proposed, 1)
	for _, person := range []storage.Person{"ben", "ana"} {
		sayInThread(t, r, person, "quotabot show R1")
	}
	r.Has(sayInThread(t, r, "ana", "approve R1"), "only a reviewer")
	r.Has(sayInThread(t, r, "ben", `deny R1 "too large"`), "denied")
	r.Request(1, storage.Denied, 1)
}

func TestAYesAfterSomeoneElsesQuestionIsAskedForAgain(t *testing.T) {
	r := rig.New(t)
	sayInThread(t, r, "ana", "quotabot request big-job memory=14Gi --preview")
	sayInThread(t, r, "ben", "is that for the import?")
	r.Has(sayInThread(t, r, "ana", "yes"), "I have sent nothing")
	sayInThread(t, r, "ben", "yes")
	r.Has(r.Say("ben", "requests"), "No request")
	sayInThread(t, r, "ana", "yes")
	r.Request(1, storage.Proposed, 1)
}

func TestOnlyAWishToBeToldStartsAWatchInAThread(t *testing.T) {
	r := rig.New(t)
	sayInThread(t, r, "ana", "quotabot why big-job")
	r.Lacks(sayInThread(t, r, "ana", "I will watch it"), "I will tell you")
	r.Has(sayInThread(t, r, "ana", "tell me when it starts"), "I will tell you")
}
