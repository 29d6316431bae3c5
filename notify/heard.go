package notify

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/storage"
)

// What the bot says to words that are not quite a command.

// TakenAs adds which command gave an answer, so that a misreading shows.
func TakenAs(m Message, words []string) Message {
	return m.Then(message(sayf("I took that as %s.", commandLine(words, ""))))
}

// NotUnderstood shows what can be asked.
func NotUnderstood() Message {
	m := message("I did not understand that, so nothing has changed. You can:")
	m.list(Bullets, sayf("ask about a job: `/why is NAME stuck?`"), sayf("try a size: `/I need 12 GB for NAME`"), "paste an error message", sayf("list the commands: `/help`"))
	return m
}

// NoDecision answers a sentence that would approve or end a request. The id may be empty.
func NoDecision(id string) Message {
	m := message("A sentence decides nothing, so nothing has changed.")
	known := either(id == "", "ID", name(id))
	m.say(sayf("Write exactly `/approve %s`, `/deny %s REASON` or `/cancel %s`.", known, known, known), when(id == "", sayf("For the ids: `/requests`")))
	return m
}

// OnlyTalk answers a command that is asked about or cited, rather than given.
func OnlyTalk(command string) Message {
	return message(sayf("That reads as talk about %s, so nothing has changed. To give the command, send it by itself, without a question mark.", command))
}

// NoMute answers a sentence that would mute an incident. The id may be empty.
func NoMute(id string) Message {
	m := message("A sentence mutes nothing, so nothing has changed.")
	known := either(id == "", "ID", name(id))
	m.say(sayf("Write exactly `/mute %s 2h` or `/unmute %s`.", known, known), when(id == "", sayf("For the ids: `/status`")))
	return m
}

// Welcome answers thanks.
func Welcome() Message { return message("You are welcome.") }

// NotHere answers a command in a channel that is not allowed.
func NotHere() Message {
	return message("I do not answer in this channel. Send me a direct message, or ask an admin where I do.")
}

// NotStored answers a command that could not be taken.
func NotStored() Message {
	return message("I could not take that just now, so nothing has changed. Please send it again in a minute.")
}

// TooFast answers a command of someone who has sent too many.
func TooFast() Message {
	return message("You have sent more commands than I take from one person, so I have not run this one. Please send it again in a minute.")
}

// NoEncryption tells an encrypted room why the bot is silent there. built says whether this build has the means.
func NoEncryption(built bool) Message {
	m := message("This room is encrypted, and I cannot read or write encrypted messages, so I will neither answer nor post alerts here.")
	m.say(either(built, sayf("My keys could not be set up. An admin can run `quotabot check` to see why."),
		sayf("An admin can mend that by building quotabot with `-tags goolm`. Until then, use a room without encryption.")))
	return m
}

// Undecryptable tells of a message whose key never came.
func Undecryptable() Message {
	m := message("I could not decrypt this message. If it was meant for me, please send it again.")
	m.say(sayf("If that fails too, let your client send to unverified devices, and type `%s` to make it share new keys.", "/discardsession"))
	return m
}

// ReactionHint says what a thumbs-up on a message does. A message that has been edited approves only what it first showed.
func ReactionHint(a Action, stillValid bool) Message {
	return message(either(stillValid, sayf("Or react to this message with 👍 to %s.", strings.ToLower(a.Label)),
		"This message has changed, so a reaction to it approves nothing. React to the newest revision in the thread instead."))
}

// FromSource adds which source an answer is from, if others that may have the same name could not be read.
func FromSource(m Message, source storage.SourceName, unread []storage.SourceName) Message {
	if len(unread) == 0 || len(m.Blocks) == 0 {
		return m
	}
	var note Message
	note.warn(sayf("this is from the source %s", source), sayf("I cannot read %s just now, which may have that name too.", listed(each(unread, name), "or")))
	m.Blocks = slices.Insert(slices.Clone(m.Blocks), 1, note.Blocks...)
	return m
}
