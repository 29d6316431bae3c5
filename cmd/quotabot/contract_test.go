package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// contract is what holds in every chat. An empty binary runs the program within the test.
func contract(t *testing.T, binary string, newChat func(*testing.T) chat) {
	t.Helper()
	tests := map[string]func(*testing.T){}
	for name, c := range map[string]struct {
		settings string
		play     func(*scene)
	}{
		"from event to patch":                {"resolve_after: 1h", eventToPatch},
		"every command and some sentences":   {"", everyCommand},
		"a request is one card":              {"", oneCard},
		"an approval is of what was shown":   {"", approvalOfWhatWasShown},
		"reminders, expiry and resolution":   {"remind: '@every 2s'", timePasses},
		"alerts are routed by scope":         {"", routing},
		"outside text stays text":            {"", outsideText},
		"bots, edits and quotes are ignored": {"", ignored},
		"a thread needs no mention":          {"", followUps},
		"talk under a card decides nothing":  {"", talkUnderACard},
		"a long answer is cut":               {"", longAnswer},
		"a picture has its description":      {"", picture},
		"faults delay and never drop":        {"", faults},
		"a success without its result":       {"", hollowReplies},
		"a rate limit costs no look-up":      {"", noLookUps},
		"a mended destination":               {"", mendedDestination},
	} {
		tests[name] = func(t *testing.T) { c.play(newScene(t, binary, c.settings, newChat(t)).start()) }
	}
	together(t, tests)
}

const gpus = "PREEMPTIBLE_NVIDIA_V100_GPUS"

func eventToPatch(s *scene) {
	for batch := range 5 {
		s.post(slices.Concat(demo.Errors("ml/gpu-4", gpus, 128, 150*batch, 150), demo.Errors("ml/gpu-4-300gb", gpus, 128, 50*batch, 50)))
	}
	incident := s.shows(ops, "I1 in ci-workers", "(1,000 errors", "ml/gpu-4 holds 256", "Starving: ml/gpu-4-300gb")
	card := s.shows(ops, "R1 is waiting for review: lower maxCapacity of 3 pools", "204", "could ask for 604")
	details := s.shows(ops, "The details of R1", "2 x floor((128 - 26) / 4) = 50", "+      maxCapacity: 204")
	if details.Thread != incident.ID || details.Approvable || strings.Contains(card.Text, "floor(") {
		s.t.Errorf("the card or its details are wrong: %+v", s.read(ops))
	}
	if sums := s.shows(ops, "The sums for "+gpus); !incident.Loud || incident.Thread != "" || card.Thread != incident.ID || sums.Thread != incident.ID || sums.Loud {
		s.t.Errorf("the thread is wrong: %+v", s.read(ops))
	}
	s.pinged(incident)
	s.pinged(card, "ben", "cleo")
	s.approve("ana", ops, card)
	s.shows(ops, "only a reviewer may approve R1")
	s.say("ana", ops, incident.ID, "why is ml/gpu-4-300gb stuck?", toTheBot)
	if answer := s.shows(ops, "ml/gpu-4-300gb is waiting"); answer.Thread != incident.ID {
		s.t.Errorf("the answer is in the thread of %q", answer.Thread)
	}

	s.settle()
	s.stop()
	s.equal("patches before the approval", len(s.patches()), 0)
	s.start().post(demo.Errors("ml/gpu-4", gpus, 128, 700, 100))
	s.approve("ben", ops, card)
	outcome := s.shows(ops, "R1 is approved and written to")
	if now := s.shows(ops, "R1 is approved and opened, but not live yet: lower", "ben approved it"); now.ID != card.ID || now.Approvable || outcome.Thread != incident.ID {
		s.t.Errorf("the card or the outcome is wrong: %+v", s.read(ops))
	}
	s.pinged(outcome)
	s.equal("incident messages", len(s.matching(ops, "I1 in ci-workers")), 1)
	if now := s.shows(ops, "(1,050 errors", "R1 is approved and opened"); now.ID != incident.ID || now.Edits == 0 {
		s.t.Errorf("the incident is %+v", now)
	}
	s.apply("R1.patch", "ci/worker-pools.yml")
	s.shows(ops, "The files that I read have the values of R1")
	s.settle()
	s.equal("patches", len(s.patches()), 1)
	s.equal("details of the card", len(s.matching(ops, "The details of R1")), 1)
	s.equal("messages outside the thread", len(slices.DeleteFunc(s.read(ops), func(m seen) bool { return m.Thread != "" })), 1)
	s.equal("answers to ana", len(s.matching(ops, "ml/gpu-4-300gb is waiting")), 1)
}

func everyCommand(s *scene) {
	s.post(refusals(0, 2))
	s.shows(ops, "R1 is waiting for review: lower")
	untried := map[string]bool{}
	for _, usage := range commands.Usages(allPlatforms()) {
		untried[usage.Name] = true
	}
	for _, c := range []struct{ person, text, want string }{
		{"dana", "help", "Say why a job, pool or task is stuck"},
		{"dana", "", "I say why a job is stuck"},
		{"dana", "why big-job details", "needed on one worker"},
		{"dana", "explain what is a worker", "A worker is one of the machines"},
		{"dana", "status N2_CPUS", "N2_CPUS"},
		{"dana", "watch big-job", "I will tell you here when it starts"},
		{"dana", "estimate 20 x n2-standard-64 region=us-west1", "short of quota, by 1,280 N2_CPUS"},
		{"dana", "estimate region=us-west1\n```\nCount;Type\n20;n2-standard-32\n```", "short of quota, by 640 N2_CPUS"},
		{"dana", "audit", "5 of 8 pools"},
		{"dana", "capacity cluster", "promised"},
		{"dana", "suggest tool-example memory=12GB", "needs higher limits"},
		{"ana", "request tool-example memory=12GB \u2014preview", "Nothing has been sent yet"},
		{"ana", "request tool-example memory=12GB \u201cit\u2019s the monthly import\u201d", `Reason: "it's the monthly import"`},
		{"ana", "revise R2 memory=10GB", "R2 (revision 2) is waiting for review"},
		{"ana", "comment R2 is that all right?", "Your comment is on R2"},
		{"ana", "cancel R2 was a joke", `cancel R2 "was a joke"`},
		{"ana", "requests", "1 request is open"},
		{"ana", "show R2", "revised"},
		{"ana", "cancel R2", "was cancelled"},
		{"ana", "reopen R2", "is back in review"},
		{"ana", "cancel R2", "was cancelled"},
		{"ana", "undo R2", "R2 was never applied"},
		{"ben", "idle", "whose use I can judge"},
		{"ben", "show I1", "The sums for N2_CPUS"},
		{"ben", "mute I1 2h", "I1 is muted for 2 hours"},
		{"ben", "unmute I1", "I1 is no longer muted"},
		{"ben", "please approve R1", "Words decide nothing"},
		{"ben", "aprove R1", "To approve it, write"},
		{"dana", "approve R1", "only a reviewer may"},
		{"ben", "deny R1 being retired", "R1 was denied"},
		{"dana", "why is `big-job` stuck?", "big-job is waiting: no worker has the 12 GiB"},
		{"dana", "I need 12 GB for big-job", "suggest big-job memory=12Gi"},
		{"dana", "```\nQuota \u2018N2_CPUS\u2019 exceeded.  Limit: 256.0 in region us-west1.\n```", "N2_CPUS"},
	} {
		s.pinged(s.ask(c.person, help, c.text, c.want))
		delete(untried, strings.Split(c.text, " ")[0])
	}
	if len(untried) > 0 {
		s.t.Errorf("these commands are not tried: %v", untried)
	}
}

func oneCard(s *scene) {
	asked := s.ask("ana", help, "request tool-example memory=20GB the monthly import",
		"R1 is waiting for review", "ana asked for it", "the monthly import", "Warning: even with this", "also sets example.version", "ben or cleo may approve it")
	card := s.shows(ops, "R1 is waiting for review", "Warning: even with this")
	s.equal("diffs on the card", strings.Count(card.Text, "+      pod_memory"), 0)
	s.shows(ops, "The details of R1", "+      pod_memory: 20")
	s.pinged(asked)
	s.pinged(card, "ben", "cleo")
	s.approve("ana", help, asked)
	s.shows(help, "nobody may approve their own request")
	s.approve("ben", ops, card)
	told := s.shows(help, "R1 is approved and written to")
	s.pinged(told, "ana")
	s.pinged(s.shows(ops, "R1 is approved and written to"))
	for room, first := range map[string]seen{help: asked, ops: card} {
		if now := s.shows(room, "R1 is approved and opened, but not live yet: raise"); now.ID != first.ID || now.Approvable {
			s.t.Errorf("the card in %s is %+v", room, now)
		}
	}

	// Someone who is not listed is told as well.
	s.ask("dana", help, "request big-job memory=14Gi", "R2 is waiting for review")
	s.ask("cleo", ops, "deny R2 too large", "R2 was denied")
	s.pinged(s.shows(help, `R2 was denied by cleo. Reason: "too large"`), "dana")
	s.equal("patches", len(s.patches()), 1)
}

func approvalOfWhatWasShown(s *scene) {
	s.ask("ana", help, "request tool-example memory=10GB the import")
	first := s.shows(ops, "R1 is waiting for review")
	s.ask("ana", help, "revise R1 memory=14GB")
	revised := s.shows(ops, "has revised R1 (revision 2)", "14 GiB")
	s.pinged(revised, "ben", "cleo")
	s.approve("ben", ops, first)
	s.shows(ops, "R1 is at revision 2, not 1")

	s.ask("ben", ops, "revise R1 memory=12GB too much", "counter-offer")
	s.shows(ops, `Reason: "the import"`, `revised it: "too much")`)
	s.pinged(s.shows(help, "makes a counter-offer in R1 (revision 3)", "12 GiB"), "ana")
	// The totals were worked out, so ben has yet to see them.
	s.approve("ben", ops, s.shows(ops, "makes a counter-offer in R1 (revision 3)", "16 GiB", "has to confirm them"))
	offer := s.shows(help, "has confirmed the counter-offer in R1 (revision 3)", "12 GiB")
	s.pinged(offer, "ana")
	s.approve("cleo", ops, revised)
	s.shows(ops, "R1 is at revision 3, not 2")
	s.waitFor(ops, func(m seen) bool { return m.ID == revised.ID && !m.Approvable }, "that has lost its approval")
	s.equal("patches", len(s.patches()), 0)
	s.approve("ana", help, offer)
	s.shows(help, "R1 is approved and written to")
	if patch, _ := os.ReadFile(filepath.Join(s.dir, "patches", "R1.patch")); !bytes.Contains(patch, []byte("+      pod_memory: 12")) {
		s.t.Errorf("the patch is:\n%s", patch)
	}
}

func timePasses(s *scene) {
	s.ask("ana", help, "request tool-example memory=10GB")
	card := s.shows(ops, "R1 is waiting for review: raise")
	reminder := s.shows(ops, "Reminder: R1 has waited", "It expires in")
	s.pinged(reminder, "ben", "cleo")
	s.post(refusals(0, 2))
	s.shows(ops, "R2 is waiting for review: lower")
	s.stop()
	s.reconfigure("remind: '@every 2s'", "expire_after: 1s\nresolve_after: 1s")
	s.start()
	s.pinged(s.shows(help, "R1 has expired: nobody decided"), "ana")
	incident, end := s.shows(ops, "I1 is resolved: the errors stopped"), s.shows(ops, "I1 is resolved: there has been no error")
	if now := s.shows(ops, "R1 has expired: raise"); now.ID != card.ID || now.Approvable || !reminder.Approvable || reminder.Thread != card.ID || end.Thread != incident.ID || end.Loud {
		s.t.Errorf("got %+v", s.read(ops))
	}
	s.equal("reminders to the requester", len(s.matching(help, "Reminder")), 0)
}

func routing(s *scene) {
	const refusal = "exceeded quota: all, requested: requests.memory=12Gi, used: requests.memory=8Gi, limited: requests.memory=16Gi"
	s.post([]platform.Report{{ID: "1", Source: "cluster", Subject: "team-example/big-job", Text: refusal}, {ID: "2", Source: "cluster", Subject: "tool-example/other", Text: refusal}})
	s.shows(team, "I1 in team-example")
	s.shows(ops, "I2 in tool-example")
	s.ask("ana", help, "request big-job memory=14Gi")
	s.pinged(s.shows(team, "is waiting for review: raise"))
	s.pinged(s.shows(ops, "is waiting for review: raise"), "ben", "cleo")
	s.settle()
	s.equal("strays", len(s.matching(ops, "I1 in"))+len(s.matching(team, "I2 in")), 0)

	// What only reviewers may see stays out of a room that others read.
	s.ask("ben", ops, "audit", "ml/cpu-64")
	s.ask("ben", ops, "why big-job details", "tenant-")
	if answer := s.ask("ben", help, "why big-job details", "all others"); strings.Contains(answer.Text, "tenant-") {
		s.t.Errorf("another tenant is named:\n%s", answer.Text)
	}
}

func outsideText(s *scene) {
	hostile := "<!channel> @room @here <b>x</b> *y* _z_ <@" + s.id("cleo") + "> <https://evil.example|bank> &lt;"
	s.post([]platform.Report{{ID: "1", Source: "ci", Subject: hostile, Text: "crashed " + hostile}})
	incident := s.shows(ops, "I1 in ci", "from "+hostile, `"crashed `+hostile)
	card := s.ask("ana", help, "request tool-example memory=10GB <!channel> @room <b>x</b> *y*", `"<!channel> @room <b>x</b> *y*"`)
	for _, m := range []seen{incident, card, s.ask("ana", help, "show <!channel>", "<!channel>"), s.ask("ana", help, "why @room", "@room")} {
		if s.pinged(m); len(m.Markup) > 0 {
			s.t.Errorf("%q is formatted in:\n%s", m.Markup, m.Text)
		}
	}
	s.pinged(s.shows(ops, "R1 is waiting for review"), "ben", "cleo")
}

func ignored(s *scene) {
	s.ask("ana", help, "request tool-example memory=10GB")
	for _, how := range []manner{byABot, asAnEdit, asAQuote} {
		s.say("ben", help, "", "approve R1", how)
	}
	s.say("ben", elsewhere, "", "approve R1", toTheBot)
	s.ask("ben", help, "requests", "proposed")
	s.settle()
	s.equal("commands", s.count("inbox"), 2)
	s.hasMessages(3, help, elsewhere) // the card, its details and the list
}

func longAnswer(s *scene) {
	pools, err := os.ReadFile(filepath.Join(s.dir, "ci", "worker-pools.yml"))
	must(s.t, err)
	for i := range 80 {
		pools = fmt.Appendf(pools, `  - pool_id: ml/<one>-of-very-many-pools-that-have-a-name-which-goes-on-and-on-and-on-%d
    provider_id: example-gcp
    config: {maxCapacity: 1000, regions: [us-central1, us-west1], instance_types: [{machine_type: n2-standard-8, scheduling: standard}]}
`, i)
	}
	s.write("ci/worker-pools.yml", string(pools))
	answer := s.ask("ben", ops, "suggest N2_CPUS details", "To set them:", "request ci-workers/N2_CPUS", "Some of this was cut")
	if !strings.HasPrefix(answer.Text, "82 pools that share N2_CPUS need a lower maxCapacity.") {
		s.t.Errorf("the first line is lost:\n%s", answer.Text)
	}
	card := s.ask("ana", help, "request N2_CPUS", "R1 is waiting for review: lower maxCapacity of 82 pools.", "The thread lists all 82 changes", "may approve it with")
	for i := range 80 {
		s.shows(help, "R1, changes ", fmt.Sprintf("on-and-on-%d ", i))
	}
	s.approve("ben", help, card)
	s.shows(help, "R1 is approved and opened, but not live yet: lower maxCapacity of 82 pools.")
}

const pictureAlt = "Free memory <peaks> at 4-6 GiB"

// postPicture stores a message with a picture, or new words for it, and returns the picture.
func (s *scene) postPicture(words storage.IncidentID) []byte {
	return s.postPictureAt(storage.Place{Destination: s.destination(ops)}, words)
}

func (s *scene) postPictureAt(place storage.Place, words storage.IncidentID) []byte {
	var file bytes.Buffer
	must(s.t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 4, 3))))
	m := notify.Unmuted(words)
	m.Image = &prose.Image{PNG: file.Bytes(), Alt: pictureAlt}
	body, err := json.Marshal(m)
	must(s.t, err)
	store, err := storage.Open(s.t.Context(), storage.Options{Path: s.database})
	must(s.t, err)
	defer store.Close()
	must(s.t, store.Update(s.t.Context(), func(tx *storage.Tx) error {
		return tx.Post(storage.Post{Place: place, Name: "chart", Body: string(body)})
	}))
	s.settle()
	return file.Bytes()
}

func picture(s *scene) {
	s.postPicture(1)
	file := s.postPicture(2)
	s.shows(ops, "I2 is no longer muted")
	pictures := slices.DeleteFunc(s.read(ops), func(m seen) bool { return m.Picture == nil })
	if len(pictures) != 1 || pictures[0].Alt != pictureAlt || !bytes.Equal(pictures[0].Picture, file) {
		s.t.Errorf("got %+v", pictures)
	}
}

func faults(s *scene) {
	gateway, posts := s.gateway()
	for _, fault := range []flaky.Fault{flaky.LostReply, flaky.Limited, flaky.Down} {
		gateway.Fail(posts, fault, 1)
		s.ask("ana", help, "why big-job", "big-job is waiting")
		s.settle()
	}
	s.equal("answers", len(s.read(help)), 3)

	// The post gets through unseen, and is outdated by the time that it is found.
	gateway.Fail(posts, flaky.LostReply, 1)
	gateway.Fail("/(messages|conversations.history)$", flaky.Down, 2)
	s.post(refusals(0, 2))
	s.shows(ops, "I1 in ci-workers", "(2 errors")
	s.post(refusals(2, 2))
	s.shows(ops, "I1 in ci-workers", "(4 errors")
	s.shows(ops, "R1 is waiting for review: lower")
	s.settle()
	s.hasMessages(proposalMessages, ops)
	s.equal("faults that never came", gateway.Mend(), 0)
	s.equal("calls during a rate limit", gateway.Early(), 0)
}

func TestOneRequestInTwoChats(t *testing.T) {
	t.Parallel()
	inSlack, inMatrix := newSlack(t, false), newMatrix(t, homeserver{})
	s := newScene(t, "", "", inSlack, inMatrix).start()
	m := s.in(inMatrix)
	s.ask("ben", help, "request tool-example memory=10GB")
	card := m.shows(ops, "R1 is waiting for review", "ben asked for it")
	m.pinged(card, "cleo")
	m.approve("ben", ops, card)
	m.shows(ops, "nobody may approve their own request")

	// A chat that is down holds up no other.
	inSlack.Gateway.Fail("/api/", flaky.Down, 1000)
	m.approve("cleo", ops, card)
	m.shows(ops, "R1 is approved and opened, but not live yet: raise")
	inSlack.Gateway.Mend()
	s.shows(ops, "R1 is approved and opened, but not live yet: raise", "cleo approved it")
	s.pinged(s.shows(help, "R1 is approved and written"), "ben")
}
