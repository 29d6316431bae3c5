package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/slackfake"
	"github.com/quotabot/quotabot/storage"
)

func TestWhatOnlySlackHas(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	for name, play := range map[string]func(*scene, *slackChat){
		"slash commands": slashCommands, "direct messages": directMessages, "buttons": buttons, "the form": form,
		"retries": retries, "outsiders": outsiders, "store, acknowledge, work": storeFirst,
		"what is heard in a channel": heardInAChannel, "talks in private": talksInPrivate,
		"remedies": remedyButtons,
	} {
		for transport, socket := range map[string]bool{"HTTP": false, "socket": true} {
			tests[name+"/"+transport] = func(t *testing.T) {
				c := newSlack(t, socket)
				play(newScene(t, "", "", c).start(), c)
			}
		}
	}
	for name, play := range map[string]func(*scene, *slackChat){
		"limited edits": limitedEdits, "refused layouts": refusedLayouts, "posted anew once": postedAnewOnce,
	} {
		tests[name] = func(t *testing.T) {
			c := newSlack(t, false)
			play(newScene(t, "", "", c).start(), c)
		}
	}
	together(t, tests)
}

func (c *slackChat) slash(person, room, text string) string {
	return c.deliver(c.Slash(slackfake.Team, c.id(person), channel(room), text))
}

func slashCommands(s *scene, c *slackChat) {
	c.SetMember(channel(help), false)
	c.slash("ana", help, "why is big-job stuck?")
	if answer := s.shows(help, "big-job is waiting", "/quota why big-job details"); answer.Thread != "only U01ANA" {
		s.t.Errorf("others see %+v", answer)
	}
	c.slash("ana", help, "request tool-example memory=20GB")
	s.shows(help, "R1 is waiting for review.", "Warning: even with this", "in your direct messages")
	card := s.shows("ana", "R1 is waiting for review: raise")
	s.shows(ops, "R1 is waiting for review: raise")
	c.slash("ben", ops, "approve R1")
	if told := s.shows("ana", "R1 is approved and written"); told.Thread != card.ID {
		s.t.Errorf("got %+v", told)
	}
	if ack := c.slash("ana", elsewhere, "help"); !strings.Contains(ack, "I do not answer in this channel") {
		s.t.Errorf("got %q", ack)
	}

	// An answer that outlives its URL comes as a direct message.
	c.Gateway.Fail("/respond/", flaky.Down, 1)
	late := c.Slash(slackfake.Team, c.id("dana"), channel(help), "explain ceiling")
	c.ExpireResponses()
	c.deliver(late)
	s.shows("dana", "A pool's ceiling is")
	s.settle()
	if printed := s.await(""); strings.Contains(printed, "/respond/") || s.count("messages WHERE place LIKE '%respond%'") > 0 {
		s.t.Errorf("a response URL is kept or printed:\n%s", printed)
	}
}

func directMessages(s *scene, c *slackChat) {
	write := func(e slackfake.Event) {
		e.User, e.Channel = c.id("ben"), slackfake.Direct(c.id("ben"))
		p, _ := c.Said(e)
		c.deliver(p)
	}
	write(slackfake.Event{Text: "&gt; why big-job"})
	write(slackfake.Event{Text: "why big-job", Subtype: "message_changed"})
	write(slackfake.Event{Text: "why big-job", Type: "a_kind_from_the_future"})
	write(slackfake.Event{Text: "<@U01BOT> why big-job details", TS: "1.1"})
	write(slackfake.Event{Text: "<@U01BOT> why big-job details", TS: "1.1", Type: "app_mention"})
	write(slackfake.Event{Text: "why <http://nightly.io|nightly.io>"})
	s.shows("ben", `named "nightly.io"`)
	write(slackfake.Event{Text: "why <weekly.io|weekly.io>"})
	s.shows("ben", `named "weekly.io"`)
	write(slackfake.Event{Subtype: "file_share"})
	s.shows("ben", "I read only text")
	if answer := s.shows("ben", "big-job is waiting", "tenant-"); answer.Thread != "" {
		s.t.Errorf("got %+v", answer)
	}
	s.settle()
	s.equal("answers", len(s.read("ben")), 4)
}

func buttons(s *scene, c *slackChat) {
	s.post(refusals(0, 2))
	incident := s.shows(ops, "I1 in ci-workers", "/quota mute I1 2h")
	card := s.shows(ops, "R1 is waiting for review: lower", "@U01BOT approve R1") // slash commands do not work in a thread
	c.click("ana", incident, "Details")
	s.shows(ops, "I1 in ci-workers", "The sums for N2_CPUS")
	c.click("ana", card, "Details")
	s.shows(ops, "R1 is waiting for review: lower", "Step")
	c.click("ana", card, "Deny")
	s.shows(ops, "only a reviewer may deny R1")
	c.click("ben", card, "Deny")
	s.shows(ops, "R1 was denied by ben")
	c.click("ben", incident, "Mute")
	c.click("ben", s.shows(ops, "ben muted this"), "Unmute")
	s.shows(ops, "I1 is no longer muted")

	s.settle()
	c.Delete(slackfake.Message{TS: incident.ID})
	s.post(refusals(2, 2))
	again := s.shows(ops, "I1 in ci-workers", "(4 errors")
	c.Lock(again.ID)
	s.say("ana", ops, again.ID, "explain ceiling", toTheBot)
	s.shows(ops, "A pool's ceiling is")
}

func remedyButtons(s *scene, c *slackChat) {
	s.post(refusals(0, 2))
	s.shows(ops, "R1 is waiting for review: lower")
	c.click("ben", s.ask("ben", ops, "why ml/cpu-32", "ml/cpu-32 is waiting"), "Suggest ci-workers/N2_CPUS")
	s.shows(ops, "2 pools that share N2_CPUS need a lower maxCapacity")

	answer := s.ask("ana", help, "suggest ml/cpu-64 machines=20", "would need 640 N2_CPUS")
	c.click("ana", answer, "Details")
	s.shows(help, "10 x 64")
	c.Gateway.Fail("views.open", flaky.Down, 1)
	c.click("ana", answer, "Request machines=20")
	s.shows(help, "Nothing has been sent yet", "640")
	s.settle()
	s.equal("requests", s.count("requests"), 1)
}

func form(s *scene, c *slackChat) {
	ana := c.id("ana")
	page := func(parts ...string) (view slackfake.View) {
		s.t.Helper()
		eventually(s.t, func() (open bool, text string) {
			view, open = c.Form(ana)
			return open && hasAll(slackfake.Read(view.Blocks), parts), "the form shows: " + slackfake.Read(view.Blocks)
		})
		return view
	}
	submit := func(typed map[string]string) map[string]string {
		s.t.Helper()
		objections, err := c.Submit(ana, typed)
		must(s.t, err)
		return objections
	}
	c.slash("ana", help, "request")
	page()
	if objections := submit(map[string]string{"name": "tool-example", "memory": "8 or 12 GB"}); objections["memory"] == "" {
		s.t.Errorf("got %v", objections)
	}
	submit(map[string]string{"name": "tool-exampel", "memory": "20 GB"})
	if page("did you mean tool-example").Submit != nil {
		s.t.Error("a request that does not work can be sent")
	}
	c.Back(ana)
	submit(map[string]string{"name": "big-job", "memory": "8 GB"})
	page("there is nothing to request", "(starts now)")
	c.Back(ana)
	submit(map[string]string{"name": "tool-example", "memory": "20 GB", "reason": "it's --draft cpu=64\nfor <!here>"})
	page("Nothing has been sent yet", "Warning: even with this", "ben or cleo would review it")
	s.equal("requests before it is sent", s.count("requests"), 0)
	submit(nil)
	s.shows("ana", "R1 is waiting for review: raise the memory quota", `"it's --draft cpu=64 for <!here>"`)
	s.pinged(s.shows(ops, "R1 is waiting for review"), "ben", "cleo")

	// A remedy's button fills the form in.
	answer := s.ask("ana", help, "why big-job")
	c.click("ana", answer, "Request workers=24Gi")
	page()
	submit(nil)
	page("This would add workers that offer 24 GiB")

	c.Gateway.Fail("views.open", flaky.Down, 1)
	c.click("ana", answer, "Request workers=24Gi")
	s.shows(help, "This would add workers", "To send it:")
}

func retries(s *scene, c *slackChat) {
	mention, _ := c.Said(slackfake.Event{User: c.id("ana"), Channel: channel(help), Text: "<@U01BOT> request tool-example memory=10GB"})
	slash := c.Slash(slackfake.Team, c.id("ana"), channel(help), "revise R1 memory=12GB")
	for range 2 {
		for _, p := range []slackfake.Payload{mention, mention, slash, slash} {
			c.deliver(p)
		}
		s.settle()
		s.stop()
		s.start()
	}
	if c.socket {
		c.Disconnect()
	}
	s.ask("ana", help, "requests", "1 request is open", "R1 (revision 2)")
	s.equal("commands", s.count("inbox"), 3)
}

func outsiders(s *scene, c *slackChat) {
	const other = "T02PARTNER"
	s.ask("ana", help, "request tool-example memory=10GB")
	card := c.Messages(channel(help))[0]
	mention, _ := c.Said(slackfake.Event{User: c.id("dana"), UserTeam: other, Channel: channel(help), Text: "<@U01BOT> approve R1"})
	click, _ := c.Click(other, c.id("dana"), card, "Approve")
	for _, p := range []slackfake.Payload{mention, mention, click} {
		c.deliver(p)
	}
	const refusal = "I do not answer members of your workspace"
	if ack := c.deliver(c.Slash(other, c.id("ben"), channel(help), "approve R1")); !strings.Contains(ack, refusal) {
		s.t.Errorf("got %q", ack)
	}
	s.settle()
	s.equal("refusals", len(s.matching(help, refusal)), 2)
	s.equal("commands", s.count("inbox"), 1)

	// In an Enterprise Grid, a member's click may name another of their workspaces.
	click, _ = c.Click(other, c.id("ben"), card, "Approve")
	c.deliver(click)
	s.shows(help, "R1 is approved and written")
}

// storeFirst shows by order, not by the clock, that an acknowledgement waits for the disk and for nothing else.
func storeFirst(s *scene, c *slackChat) {
	s.await("signed in to Slack")
	c.Gateway.Fail("/api/|/respond/", flaky.Down, 1000)
	s.say("ana", help, "", "why big-job", toTheBot)
	s.equal("commands on disk at the acknowledgement", s.count("inbox"), 1)
	s.stop()
	c.Gateway.Mend()
	s.start().shows(help, "big-job is waiting")

	db, err := storage.OpenSQLite(filepath.Join(s.dir, "quotabot.db"))
	must(s.t, err)
	defer db.Close()
	lock, err := db.BeginTx(s.t.Context(), nil)
	must(s.t, err)
	if ack, err := c.Deliver(c.Slash(slackfake.Team, c.id("ana"), channel(help), "audit")); !strings.Contains(string(ack), "Please send it again") {
		s.t.Errorf("with the database locked, got %q, %v", ack, err)
	}
	must(s.t, lock.Rollback())
}

func TestOnlyWhatSlackSignedIsTaken(t *testing.T) {
	t.Parallel()
	c := newSlack(t, false)
	s := newScene(t, "", "", c).start()
	mention, _ := c.Said(slackfake.Event{User: c.id("ana"), Channel: channel(help), Text: "<@U01BOT> help"})
	for _, p := range []slackfake.Payload{mention, c.Slash(slackfake.Team, c.id("ana"), channel(help), "help"), {Route: "interactions", Body: "payload={}"}} {
		for name, signed := range map[string]struct {
			secret string
			age    time.Duration
		}{"wrong": {"guess", 0}, "empty": {"", 0}, "stale": {slackfake.SigningSecret, 6 * time.Minute}, "early": {slackfake.SigningSecret, -6 * time.Minute}} {
			if status, _, err := slackfake.Post(c.appURL, p, signed.secret, time.Now().Add(-signed.age)); status != http.StatusUnauthorized {
				t.Errorf("%s, %s: got %d, %v", p.Route, name, status, err)
			}
		}
	}
	s.equal("commands", s.count("inbox"), 0)
	if ack := c.deliver(slackfake.Payload{Route: "events", Body: `{"type":"url_verification","challenge":"abc"}`}); ack != `{"challenge":"abc"}` {
		t.Errorf("got %s", ack)
	}
}

func TestSlackDoesWithoutItsOptionalScopes(t *testing.T) {
	t.Parallel()
	c := newSlack(t, false, "files:write", "channels:history", "groups:history")
	s := newScene(t, "", "", c).start()
	c.Gateway.Fail("chat.postMessage", flaky.Down, 1)
	answer := s.ask("ana", help, "why big-job", "big-job is waiting")
	s.answerTo(help, func() { s.say("ana", help, answer.Thread, "and with 8G?", toTheBot) }, "8 GiB")
	s.postPicture(1)
	s.shows(ops, "I1 is no longer muted", "Picture: "+pictureAlt)
}
