package main

import (
	"fmt"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/quotabot/quotabot/fixtures/slackfake"
)

// The plays in which people go on without naming the bot.

// answerTo returns the first message of the bot's that follows an act and has every part.
func (s *scene) answerTo(room string, act func(), parts ...string) seen {
	s.t.Helper()
	earlier := map[string]bool{}
	for _, m := range s.read(room) {
		earlier[m.ID] = true
	}
	act()
	return s.waitFor(room, func(m seen) bool { return !earlier[m.ID] && hasAll(m.Text, parts) }, fmt.Sprintf("that is new, with %q", parts))
}

// goOn says something in a thread without a mention, and checks that the answer is in that thread.
func (s *scene) goOn(person, room, thread, text string, parts ...string) {
	s.t.Helper()
	answer := s.answerTo(room, func() { s.say(person, room, thread, text, unnamed) }, parts...)
	if answer.Thread != thread {
		s.t.Errorf("the answer to %q is in the thread of %q", text, answer.Thread)
	}
}

// passesOver checks that the bot takes in some lines, and says nothing to them.
func (s *scene) passesOver(room string, lines int, act func()) {
	s.t.Helper()
	s.settle()
	const answers = "messages WHERE name LIKE 'answer/%' OR name LIKE 'notice/%'"
	heard, said := s.count("inbox"), s.count(answers)
	act()
	eventually(s.t, func() (bool, string) { return s.count("inbox") == heard+lines, "the lines are not taken in" })
	s.settle()
	if s.count(answers) != said {
		s.t.Errorf("the bot has joined in: %+v", s.read(room))
	}
}

func followUps(s *scene) {
	theirs := s.say("dana", help, "", "why is big-job stuck?", unnamed)
	s.say("ben", help, theirs, "why is big-job stuck?", unnamed)
	thread := s.ask("ana", help, "why is big-job stuck?", "big-job is waiting").Thread
	s.equal("lines taken in", s.count("inbox"), 1)

	s.goOn("ana", help, thread, "and with 8G?", "big-job", "8 GiB")
	s.passesOver(help, 2, func() {
		s.say("ben", help, thread, "I had the same last week", unnamed)
		s.say("ana", help, thread, "good to know, see you at lunch", unnamed)
	})
	s.goOn("ana", help, thread, "why is it stuck?", "big-job is waiting")
	s.settle()
	s.stop()
	s.start()
	s.goOn("ana", help, thread, "do 3", "Nothing has been sent yet")
	s.passesOver(help, 1, func() { s.say("dana", help, thread, "yes", unnamed) })
	s.equal("requests before the yes", s.count("requests"), 0)
	s.goOn("ana", help, thread, "yes", "R1 is waiting for review", "ana asked for it")
	s.equal("requests", s.count("requests"), 1)
}

func talkUnderACard(s *scene) {
	s.ask("ana", help, "request tool-example memory=10GB")
	card := s.shows(ops, "R1 is waiting for review: raise")
	s.passesOver(ops, 4, func() {
		s.say("ben", ops, card.ID, "approve R1 tomorrow maybe", unnamed)
		s.say("ben", ops, card.ID, "`approve R1`", unnamed)
		s.say("ben", ops, card.ID, "cancel R1 is what I'd do", unnamed)
		s.say("dana", ops, card.ID, "mute that noise", unnamed)
	})
	s.equal("open requests", s.count("requests WHERE state = 'proposed'"), 1)
	s.goOn("ben", ops, card.ID, "approve R1", "R1 is approved and written")
}

func heardInAChannel(s *scene, c *slackChat) {
	thread := s.ask("ana", help, "request tool-example memory=10GB").Thread
	write := func(e slackfake.Event) {
		e.Channel, e.Thread = channel(help), thread
		c.write(e)
	}
	ben := c.id("ben")
	s.passesOver(help, 0, func() {
		write(slackfake.Event{User: slackfake.Bot, Text: "why big-job"})
		write(slackfake.Event{User: ben, Text: "approve R1", BotID: "B01OTHER"})
		write(slackfake.Event{User: ben, Text: "approve R1", Subtype: "message_changed"})
		write(slackfake.Event{User: ben, Text: "approve R1", Subtype: "message_deleted"})
		write(slackfake.Event{User: ben, Text: "&gt; approve R1"})
		write(slackfake.Event{User: ben, Subtype: "file_share"})
		write(slackfake.Event{User: c.id("dana"), UserTeam: "T02PARTNER", Text: "why big-job"})
	})
	s.passesOver(help, 2, func() {
		write(slackfake.Event{User: ben, Text: "<@U01ANA> why is big-job stuck?"})
		write(slackfake.Event{User: ben, Text: "why is big-job stuck <@U01ANA|ana>"})
	})
	s.answerTo(help, func() { write(slackfake.Event{User: ben, Text: "<@U01BOT> ask <@U01ANA> how big it is"}) }, `comment R1 "how big it is"`)
	for text, e := range map[string]slackfake.Event{
		"big-job is waiting": {Text: "why is big-job stuck?", Subtype: "thread_broadcast"},
		"A pool's ceiling":   {Text: "what is a ceiling?", Subtype: "file_share"},
	} {
		e.User, e.Channel, e.Thread = ben, channel(help), thread
		s.answerTo(help, func() { c.write(e) }, text)
	}

	// A mention in the thread comes as two events.
	heard := s.count("inbox")
	s.answerTo(help, func() { s.say("ana", help, thread, "help", toTheBot) })
	s.equal("lines taken in for a mention", s.count("inbox")-heard, 1)
}

func talksInPrivate(s *scene, c *slackChat) {
	s.answerTo(help, func() { c.slash("ana", help, "why big-job") }, "big-job is waiting")
	s.answerTo(help, func() { c.slash("ana", help, "and with 8G?") }, "big-job", "8 GiB")

	direct := slackfake.Direct(c.id("ana"))
	write := func(text string) func() {
		return func() {
			p, _ := c.Said(slackfake.Event{User: c.id("ana"), Channel: direct, Text: text})
			c.deliver(p)
		}
	}
	s.answerTo("ana", write("why big-job"), "big-job is waiting")
	s.answerTo("ana", write("and with 8G?"), "big-job", "8 GiB")
	preview := c.Slash(slackfake.Team, c.id("ana"), direct, "request big-job memory=14Gi --preview")
	s.answerTo("ana", func() { c.deliver(preview) }, "Nothing has been sent yet")
	s.answerTo("ana", write("yes"), "R1 is waiting for review")
}

// reply is that of a client without threads.
func (c *matrixChat) reply(person, room, to, text string) {
	relation := new(event.RelatesTo).SetReplyTo(id.EventID(to))
	c.send(person, room, &event.MessageEventContent{MsgType: event.MsgText, Body: text, RelatesTo: relation})
}

func chainOfReplies(s *scene, c *matrixChat) {
	answer := s.start().ask("ana", help, "why is big-job stuck?")
	thread := answer.Thread
	quote := "> <" + c.id("bot") + "> big-job is waiting\n> with 64 GiB\n\n"
	for _, step := range []struct{ text, want string }{
		{quote + "and with 8G?", "8 GiB"},
		{"!quota why is it stuck?", "big-job is waiting"},
		{"do 3", "Nothing has been sent yet"},
		{quote + "yes", "R1 is waiting for review"},
		{"cancel R1 seems right", "Nothing has changed"},
	} {
		answer = s.answerTo(help, func() { c.reply("ana", help, answer.ID, step.text) }, step.want)
		if answer.Thread != thread {
			s.t.Errorf("the answer to %q has left the thread", step.text)
		}
	}
	card := s.shows(ops, "R1 is waiting for review")
	s.answerTo(ops, func() { c.reply("ben", ops, card.ID, "approve R1") }, "R1 is approved")
}

func repliesToPeople(s *scene, c *matrixChat) {
	s.start()
	c.reply("ben", help, s.say("dana", help, "", "hello", unnamed), "why is big-job stuck?")
	c.reply("ben", help, "$999999", "why is big-job stuck?")
	thread := s.ask("ana", help, "request big-job memory=14Gi --preview").Thread
	s.equal("lines taken in", s.count("inbox"), 1)
	s.passesOver(help, 3, func() {
		c.reply("ana", help, s.say("ben", help, thread, "nice weather", unnamed), "yes")
		c.send("ben", help, &event.MessageEventContent{
			MsgType: event.MsgText, Body: "Cleo Smith: why is big-job stuck?",
			FormattedBody: `<a href="https://matrix.to/#/` + c.id("cleo") + `">Cleo Smith</a>: why is big-job stuck?`,
			RelatesTo:     new(event.RelatesTo).SetThread(id.EventID(thread), id.EventID(thread)),
		})
	})
	s.equal("requests", s.count("requests"), 0)
}
