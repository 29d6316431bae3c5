package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/fixtures/seeded"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

func TestMain(m *testing.M) { seeded.Main(m, 200) }

func TestWhatPeopleWriteReachesTheRightCommand(t *testing.T) {
	r := rig.New(t)
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	const refusal = "Quota 'N2_CPUS' exceeded.  Limit: 256.0 in region us-west1."
	for command, texts := range map[string][]string{
		"why big-job": {
			"why is big-job stuck?", "Why isn\u2019t `big-job` starting??", "big-job", "big-job is pending for 30m, help", "*big-job* won't start",
			"show me why big-job is stuck", "help me, big-job is stuck", "explain why big-job is stuck", "big-job needs 12 GB, why is it stuck?",
			"wyh big-job", "WHY big\u2011job", "```sh\n/quota why big-job\n```", "why \u201cbig-job\u201d", "why <http://big-job|big-job>", "why [big-job](http://big-job)",
			"> approve R1\nwhy big-job", "quotabot, why is big-job stuck", "why is big-job stuck? it says 0/3 nodes are available: 3 Insufficient memory.",
		},
		"why team-example/big-job":                     {"my job big-job in team-example won't start"},
		"why ml/gpu-4-300gb":                           {"why is ml/gpu-4-300gb stuck"},
		"suggest big-job memory=12GB":                  {"I need 12 GB for big-job", "can big-job have 12 gigs?", "would 12\u00a0GB work for big-job"},
		"suggest big-job memory=8GB cpu=2":             {"i need 8GB of RAM and 2 cores for big-job"},
		"suggest ml/cpu-64 machines=20":                {"we want 20 machines for ml/cpu-64", "sugest ml/cpu-64 machines=20"},
		"suggest tool-example memory=8GB concurrent=2": {"I need 2 jobs of 8 GB at once in tool-example"},
		"explain " + refusal:                           {refusal, "```" + refusal + "```", "what does this mean?\n> " + refusal, "explain\n> " + refusal},
		"explain worker":                               {"What is a worker?"},
		"status team-example":                          {"how much quota does team-example have", "status of team-example", "> " + refusal + "\nstatus team-example"},
		"status N2_CPUS":                               {"who holds N2_CPUS?"},
		"requests":                                     {"what requests are open?", "show requests"},
		"show R1":                                      {"tell me about R1", "what about r1"},
		"show I1":                                      {"what is I1 about"},
		"audit":                                        {"audit please"},
		"help":                                         {"what can you do?", "hlep", "/quota"},
	} {
		want, err := r.Try("ben", command)
		r.Must(err)
		want, _, _ = strings.Cut(want, "More: ") // that repeats the command as it was spelt
		for _, text := range texts {
			if got, err := r.Try("ben", text); err != nil || !strings.HasPrefix(got, want) {
				t.Errorf("%q gave %v:\n%s\nwant the answer to %q", text, err, got, command)
			}
		}
	}
}

func TestASentenceThatIsUnclearGetsAQuestionAndNoNumber(t *testing.T) {
	for text, want := range map[string]string{
		"I need more memory for big-job":            "How much should big-job have?",
		"I need 12 for big-job":                     "How much should big-job have?",
		"why is train-model in team-example stuck?": `named "team-example/train-model"`,
		"estimate big-job":                          `the machine type "big-job" is not known`,
		"I need 8-12 GB for big-job":                "is not an amount",
		"I need 4 GB of GPU memory for big-job":     "?",
		"I need a 100 GB volume for big-job":        "?",
		"big-job needs a GPU with 40 GB":            "?",
		"request memory=14Gi":                       "Which",
		"I need 12 GB":                              "Which",
		"why is my job stuck":                       "yours?",
		"the quick brown fox":                       "?",
	} {
		r := rig.New(t)
		said := told(r, "ana", text)
		if !strings.Contains(said, want) || strings.Contains(said, "I took that as") || strings.Contains(said, "This would") {
			t.Errorf("%q gave:\n%s\nwant only a question with %q", text, said, want)
		}
	}
}

func TestALooseSentenceSaysHowItWasTaken(t *testing.T) {
	for text, want := range map[string]string{
		"I need 4 GB more for big-job":                   "suggest big-job memory=16Gi",
		"big-job uses 4 GB but needs 12 GB":              "suggest big-job memory=12Gi",
		"I need 2 GB and a GPU for big-job":              "suggest big-job memory=2Gi gpu=1",
		"can big-job have 4,5 Go?":                       "suggest big-job memory=4.5Gi",
		"big-job reads a 90 GB dataset, is 8 GB enough?": "suggest big-job memory=8Gi",
		"suggest big-job memroy=12Gi":                    "suggest big-job memory=12Gi",
		"why is bigjob stuck":                            "why big-job",
		"status of tem-example":                          "status team-example",
		"are big-job and ml/cpu-64 stuck":                "why ml/cpu-64",
		"can you raise ml/cpu-64 to 20?":                 "request ml/cpu-64 machines=20",
		"raise the quota of big-job to 20 GB":            "request big-job memory=20Gi",
		"is training in team-example stuck?":             "why team-example",
		"reqest big-job memory=14Gi":                     "request big-job memory=14Gi",
		"request bgi-job memory=14Gi":                    "request big-job memory=14Gi",
	} {
		r := rig.New(t)
		r.Has(told(r, "ana", text), want)
		r.Has(r.Say("ben", "requests"), "No request")
	}
}

func TestASentenceChangesNothing(t *testing.T) {
	r := rig.New(t)
	r.Send(demo.Errors("ml/cpu-32", "N2_CPUS", 256, 0, 2))
	for _, text := range []string{"please approve R1", "I approve R1", "lgtm", "ok R1", "we should deny R1"} {
		r.Has(r.Say("ben", text), "Words decide nothing")
	}
	r.Has(r.Say("ben", "don't approve R1"), "Nothing has changed")
	for _, text := range []string{"approve R1?", "`revise R1 caps=split` would be the other option", "quotabot `cancel R1` withdraws it"} {
		r.Has(r.Say("ben", text), "reads as talk")
	}
	for _, text := range []string{"approve R1 only if ana agrees", "cancel R1 if I don't need it, is that how it works?", "deny R1 or approve it? what do you think"} {
		r.Refuses("ben", text, "Nothing has changed")
	}
	mentioned, _ := commands.Addressed("you could say " + commands.Mention + " approve R1")
	r.Has(r.Say("ben", mentioned), "Words decide nothing")

	openers := strings.Fields("please can I why show help explain status aprove denny muet reqest ok > big-job R1 `")
	words := append(strings.Fields("approve deny cancel revise mute request rev=1 I1 2h 12 GB memory=14Gi for ? quotabot"), openers...)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(openers[:len(openers)-1]).Draw(t, "opener") + " " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 6).Draw(t, "words"), " ")
		_, _ = r.Desk.Hear(t.Context(), commands.Call{Person: "ben", Keep: func(*storage.Tx, commands.Reply) error {
			t.Errorf("%q changed something", text)
			return fmt.Errorf("%q must not", text)
		}}, text)
	})
	r.Request(1, storage.Proposed, 1)
}

func TestAReviewerInASharedRoomShowsNoOtherTenant(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "tool-*", People: []storage.Person{"ana"}}}
	r.Lacks(r.Say("ana", "request tool-example memory=10GB a secret project"), "other-example")
	hear := func(room storage.Destination, text string) string {
		reply, err := r.Desk.Hear(t.Context(), commands.Call{Person: "ben", Place: storage.Place{Destination: room}, Overheard: true}, text)
		return fmt.Sprint(prose.Plain{}.Render(reply.Message), err)
	}
	for _, text := range []string{"requests", "show R1"} {
		r.Has(hear("ops", text), "tool-example")
		r.Has(hear("help", text), "read along here")
		r.Lacks(hear("help", text), "tool-example")
	}
	r.Has(hear("ops", "show R1 details"), "other-example")
	r.Lacks(hear("help", "revise R1 memory=9GB"), "tool-example", "secret")
	r.Has(hear("help", "request big-job memory=14Gi --preview"), "This would raise")
}
