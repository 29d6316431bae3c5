package commands_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// owning gives ana the namespace of big-job.
func owning(t *testing.T) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "team-example", People: []storage.Person{"ana"}}}
	return r
}

// inThread is all that a person gets for a line in a thread.
func inThread(t *testing.T, r *rig.Rig, p storage.Person, thread, line string) string {
	t.Helper()
	place := storage.Place{Destination: "help", Thread: storage.ChatID(thread)}
	reply, err := r.Desk.Converse(t.Context(), commands.Call{Person: p, Place: place}, line)
	return fmt.Sprint(prose.Plain{}.Render(reply.Message), err)
}

func filed(t *testing.T, r *rig.Rig) []storage.Request {
	t.Helper()
	requests, err := storage.Read(t.Context(), r.Desk.Store, func(tx *storage.Tx) ([]storage.Request, error) { return tx.RecentRequests(100) })
	r.Must(err)
	return requests
}

func noneFiled(t *testing.T, r *rig.Rig, after string) {
	t.Helper()
	if requests := filed(t, r); len(requests) > 0 {
		t.Fatalf("%q filed %v", after, requests[0].Revision.Settings)
	}
}

const (
	wish  = "please raise our pods to 20"
	shown = "This would raise"
)

func TestAThreadGoesFromAQuestionToARequest(t *testing.T) {
	r := owning(t)
	r.Has(r.Say("ana", "why is my job stuck?"), "big-job is waiting")
	if said := r.Say("ana", "would more quota help?"); !strings.HasPrefix(said, "No") {
		t.Errorf("the answer does not come first: %s", said)
	}
	r.Has(r.Say("ana", "show me the numbers"), "why big-job details")
	r.Has(r.Say("ana", "do 3"), "workers=24Gi", "Nothing has been sent")
	noneFiled(t, r, "do 3")
	r.Has(r.Say("ana", "yes please"), "R1")
	r.Request(1, storage.Proposed, 1)
	r.Say("ana", "yes")
	if n := len(filed(t, r)); n != 1 {
		t.Errorf("a second yes left %d requests", n)
	}
	r.Has(r.Say("ana", "can big-job have 4 GB?"), "suggest big-job memory=4Gi")
	r.Has(r.Say("ana", "and with 8G?"), "suggest big-job memory=8G")
}

func TestOnlyAPlainYesFiles(t *testing.T) {
	for _, line := range []string{
		"ok", "thanks", "yes?", "yes but later", "maybe", "yes, if ben agrees", "no", "not yet", "yeah no", "sure, why would that help",
		"yes with 30", "> yes", "ben said yes", "hmm yes...", "yes @ben", "is yes all I have to say", "don't send it", "I'll send it tomorrow",
		"ok that's it, thanks", "why not", "go on", "that one", "yes 👎", "~yes~", "please don't",
	} {
		r := owning(t)
		r.Has(r.Say("ana", wish), shown)
		told(r, "ana", line)
		noneFiled(t, r, line)
	}
}

func TestAYesCountsOnlyFromThatPersonInThatThreadAndAtOnce(t *testing.T) {
	r := owning(t)
	r.Has(inThread(t, r, "ana", "1", wish), shown)
	inThread(t, r, "ben", "1", "yes")
	inThread(t, r, "ana", "2", "yes")
	noneFiled(t, r, "a yes from elsewhere")

	inThread(t, r, "ana", "1", "what is my quota?")
	inThread(t, r, "ana", "1", "yes")
	noneFiled(t, r, "a yes after another answer")

	r.Has(inThread(t, r, "ana", "3", wish), shown)
	r.Wait(2 * time.Hour)
	r.Has(inThread(t, r, "ana", "3", "yes"), "pods=20")
	noneFiled(t, r, "a late yes")
	inThread(t, r, "ana", "3", "yes")
	r.Request(1, storage.Proposed, 1)
}

func TestAYesIsToTheValuesThatWereShown(t *testing.T) {
	r := owning(t)
	r.Has(r.Say("ana", "I need 14 GB for big-job, please request it"), shown)
	r.Edit(demo.ClusterFile, `"limits.memory": "16Gi"`, `"limits.memory": "13Gi"`)
	r.Has(r.Say("ana", "yes"), "changed")
	noneFiled(t, r, "a yes to other values")
}

func TestATalkSurvivesARestart(t *testing.T) {
	r := owning(t)
	r.Has(r.Say("ana", wish), shown)
	store, err := storage.Open(t.Context(), storage.Options{Path: r.Database, Now: func() time.Time { return r.Now }})
	r.Must(err)
	defer store.Close()
	restarted := &commands.Desk{Platforms: r.Desk.Platforms, Sources: r.Desk.Sources, Store: store, Forge: r.Desk.Forge, Tracker: r.Desk.Tracker, People: r.Desk.People}
	_, err = restarted.Converse(t.Context(), commands.Call{Person: "ana"}, "yes")
	r.Must(err)
	r.Request(1, storage.Proposed, 1)
}

func TestMyIsAskedOnceAndGivesNoRight(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "team-example", People: []storage.Person{"ben"}}}
	r.Has(inThread(t, r, "ana", "1", "what is my quota?"), "yours?")
	r.Has(inThread(t, r, "ana", "1", "team-example"), "team-example")
	said := inThread(t, r, "ana", "2", "how much quota do I have left?")
	r.Has(said, "team-example")
	r.Lacks(said, "yours?", "big-job")
	inThread(t, r, "ana", "2", wish)
	inThread(t, r, "ana", "2", "yes")
	noneFiled(t, r, "a claim")
}

func TestNoTalkWithoutAYesChangesAnything(t *testing.T) {
	r := owning(t)
	r.Say("ana", "request team-example pods=20")
	lines := []string{
		"why is my job stuck", "do 3", "the first one", "and with 14G?", "raise it to 30 pods", "for a week", "thanks", "ok", "lgtm", "approve it", "looks good to me",
		"never mind", "cancel my request", "undo that", "make it 25", "R1 is fine", "give back 4 GB", "mute it", "I approve R1", "ask ana why", "no", "maybe", "+1",
	}
	rapid.Check(t, func(t *rapid.T) {
		person := rapid.SampledFrom([]storage.Person{"ana", "ben"}).Draw(t, "person")
		told(r, person, rapid.SampledFrom(lines).Draw(t, "line"))
	})
	if steps := r.Request(1, storage.Proposed, 1).Steps; len(steps) != 1 || len(filed(t, r)) != 1 {
		t.Errorf("talk changed something: %+v", filed(t, r))
	}
}

func TestANewWishStartsFromThePresentLimits(t *testing.T) {
	for _, c := range []struct{ earlier, line, want string }{
		{"raise team-example to 20 cores for 2 days", "raise team-example to 32 GB", "total=32Gi`"},
		{"raise team-example to 32 GB", "raise team-example by 50%", "total=24Gi`"},
		{"raise team-example to 32 GB", "double our quota", "total=32Gi`"},
		{"raise team-example to 32 GB", "set team-example to twenty four GB", "total=24Gi`"},
		{"can I run 3 jobs of 4 GB in team-example?", "will 6 GB start now in team-example?", "suggest team-example memory=6Gi`"},
		{"status", "raise team-example to 32 GB for 2 weeks and 3 days", "for=17d`"},
		{"status", "raise team-example to 32 GB for half a day", "for=12h`"},
		{"status", "raise team-example to 32 GB in 2 days", "cannot put a change off"},
		{"status", "don't raise team-example to 32 GB", "Nothing has changed"},
	} {
		r := owning(t)
		r.Say("ana", c.earlier)
		said := r.Say("ana", c.line)
		r.Has(said, c.want)
		r.Lacks(said, "cpu=", "for=2d")
	}
}

func TestADeclinedChangeIsNoPartOfTheNext(t *testing.T) {
	r := owning(t)
	r.Say("ana", "raise team-example to 20 cores")
	r.Say("ana", "no")
	r.Has(r.Say("ana", "32 GB then"), "request team-example total=32Gi`")
}

func TestWhatNowAfterARequestGivesItsState(t *testing.T) {
	r := owning(t)
	r.Say("ana", "request team-example total=32Gi")
	r.Has(r.Say("ana", "what now?"), "R1 is waiting for review")
	for _, line := range []string{"cancel R1 keep it", "cancel R1 never mind keep it", "cancel R1 button broken",
		"cancel R1 actually no I still want it", "cancel R1 hmm we still need it", "cancel R1 sorry don't cancel", "cancel R1 I take that back",
		"request team-example pods=40 got rejected"} {
		r.Refuses("ana", line, "Nothing has changed")
	}
}

func TestAQuotaThatTheProviderHasRefusedIsNotHeldOut(t *testing.T) {
	r := rig.New(t)
	r.Has(r.Say("ben", "why ml/gpu-4-300gb"), "The provider has refused more")
	r.Has(r.Say("ben", "would more quota help?"), "but the provider has refused more")
}

func TestTheQuotasOfTwoScopesFitInOneShortAnswer(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources[1].Owners = []commands.Owners{{Scope: "*-example", People: []storage.Person{"ana"}}}
	said := r.Say("ana", "what's my quota?")
	r.Has(said, "team-example uses 75%", "tool-example uses 50%", "One job may have at most 6 cores")
	if words := len(strings.Fields(said)); words > prose.MostWords {
		t.Errorf("%d words:\n%s", words, said)
	}
}
