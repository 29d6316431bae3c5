package notify

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// What the bot says to words that are not quite a command.

// OnlyTalk answers a command that is asked about or cited, rather than given.
func OnlyTalk(command string) prose.Message {
	return prose.New(prose.Sayf("That reads as talk about %s, so nothing has changed. To give the command, send it by itself, without a question mark.", command))
}

// NameMe answers what may be a command, in a line that does not name the bot and has more than the command.
func NameMe(command string) prose.Message {
	return prose.New(prose.Sayf("Nothing has changed. If that %s was meant for me, mention me with it.", command))
}

// NotHere answers a command in a channel that is not allowed.
func NotHere() prose.Message {
	return prose.New("I do not answer in this channel. Send me a direct message, or ask an admin where I do.")
}

// Outsider answers a member of a workspace that is not allowed.
func Outsider() prose.Message {
	return prose.New("I do not answer members of your workspace, so nothing has changed. An admin of the bot can let you in.")
}

// OnlyText answers a file that comes without a word.
func OnlyText() prose.Message {
	return prose.New("I read only text, and cannot open pictures or files. Please paste the error as a message.")
}

// NotStored answers a command that could not be taken.
func NotStored() prose.Message {
	return prose.New("I could not take that just now, so nothing has changed. Please send it again in a minute.")
}

// TooFast answers a command of someone who has sent too many.
func TooFast() prose.Message {
	return prose.New("You have sent more commands than I take from one person, so I have not run this one. Please send it again in a minute.")
}

// NoEncryption tells an encrypted room why the bot is silent there. built says whether this build has the means.
func NoEncryption(built bool) prose.Message {
	m := prose.New("This room is encrypted, and I cannot read or write encrypted messages, so I will neither answer nor post alerts here.")
	m.Say(prose.Either(built, prose.Sayf("My keys could not be set up. An admin can run `quotabot check` to see why."),
		prose.Sayf("An admin can mend that by building quotabot with `-tags goolm`. Until then, use a room without encryption.")))
	return m
}

// Undecryptable tells of a message whose key never came.
func Undecryptable() prose.Message {
	m := prose.New("I could not decrypt this message. If it was meant for me, please send it again.")
	m.Say(prose.Sayf("If that fails too, let your client send to unverified devices, and type `%s` to make it share new keys.", "/discardsession"))
	return m
}

// ReactionHint says what a thumbs-up on a message does. A message that has been edited approves only what it first showed.
func ReactionHint(a prose.Action, stillValid bool) prose.Message {
	return prose.New(prose.Either(stillValid, prose.Sayf("Or react to this message with 👍 to %s.", strings.ToLower(a.Label)),
		"This message has changed, so a reaction to it approves nothing. React to the newest revision in the thread instead."))
}

// FromSource adds which source an answer is from, if others that may have the same name could not be read.
func FromSource(m prose.Message, source storage.SourceName, unread []storage.SourceName) prose.Message {
	if len(unread) == 0 || len(m.Blocks) == 0 {
		return m
	}
	var note prose.Message
	note.Warn(prose.Sayf("this is from the source %s", source),
		prose.Sayf("I cannot read %s just now, which may have that name too.", prose.Listed(prose.Each(unread, prose.Plainly), "or")))
	m.Blocks = slices.Insert(slices.Clone(m.Blocks), 1, note.Blocks...)
	return m
}
