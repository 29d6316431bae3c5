package main

import (
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/fixtures/slackfake"
	"github.com/quotabot/quotabot/storage"
)

// Plays about delivery, for the contract of all chats.

// proposalMessages are an incident, its sums, the card of the bot's proposal and that card's details.
const proposalMessages = 4

func hollowReplies(s *scene) {
	gateway, posts := s.gateway()
	gateway.Fail(posts, flaky.Hollow, 1)
	gateway.Fail(posts, flaky.HollowLate, 1)
	s.post(refusals(0, 2))
	s.shows(ops, "R1 is waiting for review: lower")
	s.settle()

	// An edit and a look-up meet the same.
	gateway.Fail("/chat.update$|/event/", flaky.Hollow, 1)
	s.post(refusals(2, 2))
	s.shows(ops, "I1 in ci-workers", "(4 errors")
	s.settle()
	gateway.Fail(posts, flaky.LostReply, 1)
	gateway.Fail("/(messages|conversations.replies)$", flaky.Hollow, 1)
	s.ask("ana", help, "help")
	s.settle()
	s.hasMessages(proposalMessages+1, ops, help)
	s.equal("faults that never came", gateway.Mend(), 0)
}

var lookUp = regexp.MustCompile(`/(messages|conversations\.\w+)$`)

func noLookUps(s *scene) {
	gateway, posts := s.gateway()
	var lookUps atomic.Int64
	s.ask("ana", help, "help") // the rooms have been read by now
	s.settle()
	gateway.Before(func(_ int, r *http.Request) {
		if lookUp.MatchString(r.URL.Path) {
			lookUps.Add(1)
		}
	})
	gateway.Fail(posts, flaky.Limited, 2)
	s.post(refusals(0, 2))
	s.shows(ops, "R1 is waiting for review: lower")
	s.settle()
	s.hasMessages(proposalMessages, ops)
	s.equal("look-ups", int(lookUps.Load()), 0)
}

func mendedDestination(s *scene) {
	s.stop()
	right, err := os.ReadFile(s.config())
	must(s.t, err)
	name := string(s.destination(ops))
	s.write("chat.yaml", strings.ReplaceAll(string(right), name, strings.NewReplacer("#", "#typo", "C01", "C09").Replace(name)))
	s.start().post(refusals(0, 2))
	eventually(s.t, func() (bool, string) {
		isWorded := s.count("messages WHERE name = 'R1'") > 0 && s.count("work WHERE kind = 'request' AND wanted > delivered") == 0
		isNoted := s.count("alert_destinations WHERE destination LIKE '%#typo%' OR destination LIKE '%C09%'") > 0
		return isWorded && isNoted && s.count("work WHERE refused_at > 0") > 0, "nothing is refused"
	})
	s.stop()
	s.write("chat.yaml", string(right))
	incident := s.start().shows(ops, "I1 in ci-workers")
	if card := s.shows(ops, "R1 is waiting for review: lower"); card.Thread != incident.ID {
		s.t.Errorf("the card is in the thread of %q", card.Thread)
	}
	s.settle()
	s.hasMessages(proposalMessages, ops)
	s.await("the messages that were waiting for it are given up")
}

// Plays about delivery that only Slack has.

func limitedEdits(s *scene, c *slackChat) {
	s.post(refusals(0, 2))
	incident := s.shows(ops, "I1 in ci-workers")
	s.shows(ops, "R1 is waiting for review: lower")
	s.settle()
	c.Gateway.Fail("chat.update", flaky.LongLimited, 1)
	s.post(refusals(2, 2))
	eventually(s.t, func() (bool, string) { return s.count("work WHERE failures > 0") > 0, "no edit waits" })
	s.say("ana", ops, incident.ID, "explain ceiling", toTheBot)
	s.shows(ops, "A pool's ceiling is")
}

func refusedLayouts(s *scene, c *slackChat) {
	command, err := url.ParseQuery(c.Slash(slackfake.Team, c.id("ana"), channel(help), "").Body)
	must(s.t, err)
	private := storage.Place{Destination: s.destination(help), Only: storage.Slack.Account(c.id("ana")), Handle: command.Get("response_url")}
	c.RefuseBlocks("image")
	c.Gateway.Fail("/respond/", flaky.Hollow, 1)
	s.postPictureAt(private, 1)
	if answer := s.shows(help, "Picture: "+pictureAlt); answer.Thread != "only U01ANA" {
		s.t.Errorf("got %+v", answer)
	}
	s.equal("direct messages", len(s.read("ana")), 0)

	// Plain text is found again after a time-out.
	c.RefuseBlocks("rich_text")
	c.Gateway.Before(func(_ int, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "chat.postMessage") && r.FormValue("blocks") == "" && len(c.Messages(channel(ops))) == 0 {
			c.Gateway.Fail("chat.postMessage", flaky.LostReply, 1)
		}
	})
	s.say("ana", ops, "", "help", toTheBot)
	s.settle()
	s.equal("messages in plain text", len(c.Messages(channel(ops))), 1)
}

func postedAnewOnce(s *scene, c *slackChat) {
	s.post(refusals(0, 2))
	incident := s.shows(ops, "I1 in ci-workers")
	s.shows(ops, "R1 is waiting for review: lower")
	s.settle()
	c.Delete(slackfake.Message{TS: incident.ID})
	c.Gateway.Fail("chat.postMessage", flaky.LostReply, 1)
	s.post(refusals(2, 2))
	s.shows(ops, "I1 in ci-workers", "(4 errors")
	s.settle()
	s.equal("alerts", len(s.matching(ops, "I1 in ci-workers")), 1)
}
