package commands_test

import (
	"errors"
	"os"
	"testing"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// breaks runs a line that one rule must refuse.
func breaks(t *testing.T, r *rig.Rig, p storage.Person, line string, rule error) {
	t.Helper()
	if reply, err := r.Try(p, line); !errors.Is(err, rule) {
		t.Fatalf("%s> %s\ngot %v and %q; want %q", p, line, err, reply, rule)
	}
}

func TestACounterOfferWhoseValuesWereTypedIsTheRequestersToAccept(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request big-job memory=14Gi")
	breaks(t, r, "dan", "revise R1 memory=13Gi", commands.ErrNotParty)
	r.Has(r.Say("ben", "revise R1 memory=13Gi"), "counter-offer, waiting for ana")
	breaks(t, r, "ben", "approve R1 rev=2", commands.ErrOtherPartysTurn)
	breaks(t, r, "cleo", "approve R1 rev=2", commands.ErrOtherPartysTurn)
	breaks(t, r, "dan", "approve R1 rev=2", commands.ErrNotReviewer)
	breaks(t, r, "ana", "approve R1", commands.ErrUnseenRevision)
	r.Say("ana", `approve R1 rev=2 "an example of a private remark"`)
	r.Has(r.Read("patches/R1.patch"), "memory: 13Gi", "ben revised it", "ana accepted that")
	r.Lacks(r.Read("patches/R1.patch"), "private remark")
}

func TestACounterOfferWithAValueThatWasWorkedOutTakesBothPartiesInEitherOrder(t *testing.T) {
	for _, order := range [][2]storage.Person{{"ana", "ben"}, {"ben", "ana"}, {"cleo", "ana"}} {
		r := asked(t)
		r.Say("ben", "revise R1 memory=8Gi") // the totals follow from it
		r.Say(order[0], "approve R1 rev=2")
		breaks(t, r, order[0], "approve R1 rev=2", commands.ErrOtherPartysTurn)
		r.Request(1, storage.Proposed, 2)
		r.Say(order[1], "approve R1 rev=2")
		r.Request(1, storage.Opened, 2)
		r.Has(r.Read("patches/R1.patch"), "pod_memory: 8")
	}
}

func TestACounterOfferDoesNotCoverAValueThatTheRequesterSlippedIn(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request team-example pods=30")
	r.Say("ana", "revise R1 total=900Gi")
	r.Say("ben", "revise R1 pods=25")
	r.Say("ana", "approve R1 rev=3")
	r.Request(1, storage.Proposed, 3)
}

func TestAnsweringACounterOfferNeedsAReviewerAgain(t *testing.T) {
	r := asked(t)
	r.Say("ben", "revise R1 memory=8Gi")
	r.Say("ben", "approve R1 rev=2")
	r.Say("ana", "revise R1 memory=12Gi total=20Gi")
	breaks(t, r, "ana", "approve R1 rev=3", commands.ErrOwnRequest)
	r.Say("ben", "approve R1 rev=3")
	r.Has(r.Read("patches/R1.patch"), "+      pod_memory: 12", "+      memory: 20")
}

func TestACounterOfferLapsesWithItsReviewer(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request big-job memory=14Gi")
	r.Say("ben", "revise R1 memory=13Gi")
	r.Desk.Sources[1].Reviewers = []storage.Person{"cleo"}
	r.Say("ana", "approve R1 rev=2")
	r.Request(1, storage.Proposed, 2)
	r.Say("cleo", "approve R1 rev=2")
	r.Has(oneLine(r.Read("patches/R1.patch")), "cleo confirmed its values")
}

func TestARevisionOfTheBotsProposalWaitsForAnApproval(t *testing.T) {
	r := rig.New(t)
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2))
	breaks(t, r, "ana", "revise R1 gpu-1=200", commands.ErrNotParty)
	r.Has(r.Say("ben", "revise R1 caps=split --preview"), "Nothing has been sent")
	r.Request(1, storage.Proposed, 1)
	r.Say("ben", "revise R1 gpu-1=200 ml/gpu-4=keep")
	r.Request(1, storage.Proposed, 2)
	r.Say("ben", "approve R1 rev=2")
	r.Has(r.Read("patches/R1.patch"), "+      maxCapacity: 200", `+          "300gb": 50`, "+          default: 400")
	r.Lacks(r.Read("patches/R1.patch"), `"": 50`)
}

func TestARevisionThatChangesNoValueIsNone(t *testing.T) {
	r := asked(t)
	for _, p := range []storage.Person{"ana", "ben"} {
		breaks(t, r, p, "revise R1 memory=12GB another reason", commands.ErrNoNewValue)
		breaks(t, r, p, "revise R1 concurrent=1", commands.ErrNoNewValue)
	}
	r.Request(1, storage.Proposed, 1)
}

func TestACommentChangesNothingAndReachesTheThread(t *testing.T) {
	r := asked(t)
	r.Say("ben", `comment R1 why 12Gi, and not "8 or so"? R2 had less`)
	r.Say("ana", "comment R1 it is at postgres://app:an-example-password@db.example/x")
	breaks(t, r, "dan", "comment R1 hello", commands.ErrNotParty)
	r.Refuses("ben", "comment R1", "nothing to say")
	if request := r.Request(1, storage.Proposed, 1); len(request.Steps) != 1 || len(request.Comments) != 2 {
		t.Fatalf("got %+v", request)
	}
	r.Has(r.Chat.Text("R1/comment/1"), `ben comments on R1: "why 12Gi, and not "8 or so"? R2 had less"`)
	r.Has(r.Say("ana", "show R1"), "why 12Gi", "db.example")
	r.Lacks(r.Say("ana", "show R1 details"), "an-example-password")
	r.Say("ben", `approve R1 "the import is due"`)
	r.Has(oneLine(r.Read("patches/R1.patch")), `ben approved it: "the import is due"`)
	r.Lacks(r.Read("patches/R1.patch"), "why 12Gi")
}

// button is an action on the card of R1 as it stands.
func button(t *testing.T, r *rig.Rig, kind prose.ActionKind) []string {
	t.Helper()
	request, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(1) })
	r.Must(err)
	action, _ := notify.Card(r.Desk.View(request)).Action(kind)
	return action.Words
}

func TestAButtonDecidesOnlyOnTheRevisionThatItWasOn(t *testing.T) {
	before, restored := asked(t), asked(t)
	press := func(words []string) error {
		_, err := restored.Desk.Run(t.Context(), commands.Call{Person: "ben", Words: words, Pressed: true})
		return err
	}
	for _, words := range [][]string{button(t, before, prose.Approve), button(t, before, prose.Deny), {"approve", "R1", "rev=1"}, {"deny", "R1"}} {
		if err := press(words); !errors.Is(err, commands.ErrOtherCard) {
			t.Errorf("%q: got %v", words, err)
		}
	}
	deny := button(t, restored, prose.Deny)
	restored.Say("ana", "revise R1 memory=10Gi")
	if err := press(deny); !errors.Is(err, commands.ErrUnseenRevision) {
		t.Errorf("got %v", err)
	}
	restored.Must(press(button(t, restored, prose.Approve)))
	restored.Request(1, storage.Approved, 2)
}

func TestARequesterStaysOneWhateverBecomesOfTheirEntry(t *testing.T) {
	for name, c := range map[string]struct {
		people notify.People
		same   []storage.Person
	}{
		"renamed":               {notify.People{"slack:U01BEN": "ben.k", "system:ben.k": "ben.k"}, []storage.Person{"ben.k"}},
		"split in two":          {notify.People{"slack:U01BEN": "ben.s", "matrix:@ben:example.org": "ben.m"}, []storage.Person{"ben.s", "ben.m"}},
		"swapped with another":  {notify.People{"slack:U01BEN": "cleo", "slack:U01CLEO": "ben"}, []storage.Person{"cleo"}},
		"merged into another's": {notify.People{"matrix:@ben:example.org": "cleo"}, []storage.Person{"cleo"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Desk.People = notify.People{"slack:U01BEN": "ben", "matrix:@ben:example.org": "ben", "slack:U01CLEO": "cleo"}
			r.Say("ben", twelve)
			r.Desk.People = c.people
			r.Desk.Sources[1].Reviewers = append([]storage.Person{"ben"}, c.same...)
			for _, p := range c.same {
				breaks(t, r, p, "approve R1", commands.ErrOwnRequest)
			}
			r.Say("ben", "approve R1") // who is someone else now
		})
	}
}

func TestSomeoneWhoIsListedLaterIsStillTheRequester(t *testing.T) {
	r := rig.New(t)
	r.Say("slack:U01BEN", "request tool-example memory=10GB")
	r.Desk.People = notify.People{"slack:U01BEN": "ben"}
	breaks(t, r, "ben", "approve R1", commands.ErrOwnRequest)
}

func TestARequestOfFormatOneGetsItsAccountsAtTheFirstStart(t *testing.T) {
	for name, c := range map[string]struct {
		atUpgrade notify.People
		rule      error
	}{
		"renamed afterwards": {notify.People{"slack:U01BEN": "ben"}, commands.ErrOwnRequest},
		"renamed before":     {notify.People{"slack:U01BEN": "ben.k"}, commands.ErrRequesterUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.Say("ben", twelve)
			r.Must(r.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error { return tx.SetAccounts(1, []storage.Account{}) }))
			r.Desk.People = c.atUpgrade
			r.Must(r.Desk.BindRequesters(t.Context()))
			r.Desk.People = notify.People{"slack:U01BEN": "cleo", "slack:U01CLEO": "dev"}
			r.Desk.Sources[1].Reviewers = []storage.Person{"cleo", "dev"}
			breaks(t, r, "cleo", "approve R1", c.rule)
			r.Say("cleo", "cancel R1")
		})
	}
}

func TestWhoeverInheritsANameDoesNotInheritItsRequests(t *testing.T) {
	r := rig.New(t)
	r.Desk.People = notify.People{"slack:U01BEN": "ben", "system:ben": "ben"}
	_, err := r.Desk.Hear(t.Context(), commands.Call{Person: "ben", Place: storage.Place{Destination: "slack:C01HELP"}}, twelve)
	r.Must(err)
	r.Desk.People = notify.People{"slack:U01BEN": "cleo", "system:cleo": "cleo", "slack:U01CLEO": "ben", "system:ben": "ben"}
	breaks(t, r, "cleo", "approve R1", commands.ErrOwnRequest)
	r.Say("ben", "approve R1")
}

func TestASecretThatAnEarlierVersionStoredIsNotPublished(t *testing.T) {
	r := asked(t)
	old := r.Request(1, storage.Proposed, 1)
	old.Revision.Reason = "see postgres://app:an-example-password@db.example/x"
	r.Must(r.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error {
		return tx.Advance(&old, storage.Step{Person: "ana", Action: storage.Delayed, Note: old.Revision.Reason})
	}))
	r.Say("ben", "approve R1")
	r.Has(r.Read("patches/R1.patch"), "db.example")
	r.Lacks(r.Read("patches/R1.patch")+r.Say("ben", "show R1"), "an-example-password")
}

func TestARequestWhoseSourceIsGoneSaysSoAndCanBeEnded(t *testing.T) {
	for _, p := range []storage.Person{"ana", "ben"} {
		r := asked(t)
		r.Desk.Sources[1].Name = "renamed"
		r.Wait(0)
		const gone = "source cluster is no longer in the configuration"
		r.Has(r.Chat.Text("R1/2"), gone)
		r.Has(r.Say(p, "show R1"), gone, "cancel R1")
		r.Has(r.Say(p, "requests"), gone)
		breaks(t, r, "ben", "approve R1", commands.ErrGone)
		r.Refuses("ana", twelve, "R1 already asks")
		r.Say(p, "cancel R1")
		r.Say("ana", twelve)
	}
}

func TestARequestWhoseNamespaceIsGoneSaysSoAndCanBeEnded(t *testing.T) {
	r := asked(t)
	r.Say("ana", "request big-job memory=14Gi")
	r.Say("ben", "approve R2")
	empty := kubedump.New(r.Now)
	empty.Node("only", "8", "16Gi")
	r.Must(os.WriteFile(r.Path(demo.ClusterFile), empty.JSON(), 0o600))
	r.Wait(0)
	r.Wait(0)
	r.Has(r.Say("ana", "show R1"), "no longer has tool-example")
	r.Has(r.Chat.Text("R2/4"), "no longer has team-example")
	breaks(t, r, "ben", "approve R1", commands.ErrGone)
	r.Say("ana", "cancel R1")
	r.Say("ana", "cancel R2")
}
