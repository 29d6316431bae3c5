package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/fixtures/flaky"
	"github.com/quotabot/quotabot/notify/matrix"
)

func TestWhatOnlyMatrixHas(t *testing.T) {
	t.Parallel()
	onlyMatrix(t, "", homeserver{})
}

// onlyMatrix hands each play a scene that has not started.
func onlyMatrix(t *testing.T, binary string, h homeserver) {
	t.Helper()
	tests := map[string]func(*testing.T){}
	for name, play := range map[string]func(*scene, *matrixChat){
		"downtime": downtime, "history": history, "ways to call the bot": waysToCall, "reactions": reactions, "an upgraded room": upgrade,
		"a chain of replies": chainOfReplies, "replies to people": repliesToPeople,
	} {
		tests[name] = func(t *testing.T) {
			c := newMatrix(t, h)
			play(newScene(t, binary, "", c), c)
		}
	}
	together(t, tests)
}

// downtime has more said than a sync returns, and commands that work only in their order.
func downtime(s *scene, c *matrixChat) {
	const revisions = 4
	s.start().ask("ana", help, "help")
	s.settle()
	s.stop()
	s.say("ana", help, "", "request tool-example memory=7GB", toTheBot)
	for i := range revisions {
		for range 40 {
			c.send("dana", help, &event.MessageEventContent{MsgType: event.MsgText, Body: "chatter"})
		}
		s.say("ana", help, "", fmt.Sprintf("revise R1 memory=%dGB", 8+i), toTheBot)
	}
	s.say("ben", help, "", "approve R1 rev=5", toTheBot)
	// A new name is a join event too, and must not hide what came before it.
	_, err := c.users["bot"].SendStateEvent(s.t.Context(), c.rooms[help], event.StateMember, c.id("bot"), event.MemberEventContent{Membership: event.MembershipJoin, Displayname: "Renamed"})
	must(s.t, err)
	c.gate.Fail("/sync$", flaky.Hollow, 1)
	c.gate.Fail("/messages$", flaky.Down, 1)
	c.gate.Fail("/messages$", flaky.Hollow, 1)
	s.start().shows(help, "R1 is approved and written")
	s.settle()
	before := len(s.read(help))
	s.stop()
	s.start().ask("ana", help, "show R1", "R1 (revision 5) is approved and opened", "11 GiB")
	s.settle()
	s.equal("commands", s.count("inbox"), revisions+4)
	s.hasMessages(before+1, help)
}

func history(s *scene, c *matrixChat) {
	// The account is in one room before the program first runs, is invited to another, and to a third later.
	_, err := c.users["bot"].JoinRoomByID(s.t.Context(), c.rooms[help])
	must(s.t, err)
	s.say("ana", help, "", "audit", toTheBot)
	s.say("ana", ops, "", "audit", toTheBot)
	s.chats = nil
	s.start().await("connected to Matrix")
	s.say("ana", team, "", "audit", toTheBot)
	c.connect(s.server)
	for _, room := range []string{help, ops, team} {
		s.ask("cleo", room, "requests", "No request is open")
	}
	s.settle()
	s.equal("commands", s.count("inbox"), 3)
	s.equal("messages", len(s.read(help))+len(s.read(ops))+len(s.read(team)), 3)

	c.createRoom("stranger", false)
	c.invite("stranger", "bot")
	if s.await("is invited to a Matrix room"); c.hasBot("stranger") {
		s.t.Error("the bot has joined a room that is not listed")
	}
}

func waysToCall(s *scene, c *matrixChat) {
	s.start()
	bot := id.UserID(c.id("bot"))
	pinged := &event.Mentions{UserIDs: []id.UserID{bot}}
	pill := `<a href="` + bot.URI().MatrixToURL() + `">Quota Bot</a>`
	answer := s.ask("ana", help, "help")
	reply := new(event.RelatesTo).SetReplyTo(id.EventID(answer.ID))
	calls := []event.MessageEventContent{
		{Body: "/quota why big-job"},
		{Body: "`!Quota why big-job`"},
		{Body: "Quota Bot: why big-job", FormattedBody: pill + ": why big-job", Mentions: pinged},
		{Body: "why is big-job stuck, Quota Bot", FormattedBody: "why is big-job stuck, " + pill},
		{Body: string(bot) + " why big-job"},
		{Body: "> <@ben:localhost> !quota audit\n\n!quota why big-job", RelatesTo: reply},
		{Body: "> <" + string(bot) + "> I say why\n\nwhy big-job", Mentions: pinged, RelatesTo: reply},
	}
	for _, content := range append([]event.MessageEventContent{
		{Body: "why big-job"},
		{Body: "!quotas are hard"},
		{Body: "type !quota audit"},
		{Body: "`!quota audit` is what you would type"},
		{Body: "> ben wrote:\n!quota audit", FormattedBody: "<blockquote><p>ben wrote:<br>!quota audit</p></blockquote>"},
	}, calls...) {
		content.MsgType = event.MsgText
		c.send("ana", help, &content)
	}
	eventually(s.t, func() (bool, string) {
		return len(s.matching(help, "big-job is waiting", "!quota why big-job details")) == len(calls), fmt.Sprintf("got %+v", s.read(help))
	})
	s.equal("commands", s.count("inbox"), 1+len(calls))
}

func reactions(s *scene, c *matrixChat) {
	s.start().post(refusals(0, 2))
	incident, card := s.shows(ops, "I1 in ci-workers"), s.shows(ops, "R1 is waiting for review: lower", "react to this message with 👍")
	c.react("ben", ops, card.ID, "👀")
	c.react("ben", ops, incident.ID, "👍")
	// A look-alike from someone else stands for nothing.
	fake, err := c.users["ana"].SendMessageEvent(s.t.Context(), c.rooms[ops], event.EventMessage,
		json.RawMessage(`{"msgtype": "m.text", "body": "Lunch?", "com.github.quotabot.message": {"mark": "x", "approves": ["approve", "R1"]}}`))
	must(s.t, err)
	c.react("ben", ops, string(fake.EventID), "👍")
	s.ask("ben", ops, "requests", "proposed")
	s.equal("commands", s.count("inbox"), 1)
	s.settle()

	s.stop()
	c.gate.Fail("/event/", flaky.Down, 1)
	c.gate.Fail("/directory/", flaky.Down, 1000) // the alias's own server
	c.react("ben", ops, card.ID, "👍🏽")
	c.react("cleo", ops, card.ID, "✅")
	s.start().shows(ops, "R1 is approved and written")
	s.shows(ops, "so there is nothing to approve")
	s.equal("approvals", s.count("steps WHERE action = 'approved'"), 1)
}

func upgrade(s *scene, c *matrixChat) {
	s.start().post(refusals(0, 2))
	s.shows(ops, "R1 is waiting for review: lower")
	// An event that the server does not find yet is edited all the same.
	c.gate.Fail("/event/", flaky.Lagging, 1)
	s.post(refusals(0, 3))
	s.equal("edits", s.shows(ops, "I1 in ci-workers", "(3 errors").Edits, 1)
	s.settle()
	old, ben := c.rooms[ops], c.users["ben"]
	_, err := ben.DeleteAlias(s.t.Context(), id.RoomAlias(c.destination(ops).ID()))
	must(s.t, err)
	c.createRoom(ops, c.equip != nil)
	_, err = ben.SendStateEvent(s.t.Context(), old, event.StateTombstone, "", event.TombstoneEventContent{Body: "moved", ReplacementRoom: c.rooms[ops]})
	must(s.t, err)
	c.invite(ops, "bot")
	eventually(s.t, func() (bool, string) { return c.hasBot(ops), "the bot does not follow" })
	s.post(refusals(2, 2))
	s.shows(ops, "I1 in ci-workers", "(4 errors")
}

func TestABuildWithoutEncryptionSaysSo(t *testing.T) {
	if t.Parallel(); matrix.Encrypts {
		t.Skip("this build has encryption")
	}
	withoutEncryption(t, "", homeserver{})
}

func withoutEncryption(t *testing.T, binary string, h homeserver) {
	t.Helper()
	c := newMatrix(t, h)
	_, err := c.users["ben"].SendStateEvent(t.Context(), c.rooms[ops], event.StateEncryption, "", event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1})
	must(t, err)
	s := newScene(t, binary, "", c).start()
	s.shows(ops, "This room is encrypted", "-tags goolm")
	s.post(refusals(0, 2))
	s.await("the room is encrypted, and the bot has no encryption")
	s.stop()
	s.start().ask("ana", help, "why big-job", "big-job is waiting")
	s.equal("messages in the clear", len(s.read(ops)), 1)
}
