package notify

import (
	"cmp"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// The bot's own part in a talk: its questions, its offers, and its few words for what needs no answer.

// TakenAs adds which command gave an answer, so that a misreading shows.
func TakenAs(m prose.Message, words []string) prose.Message {
	return m.Then(prose.New(prose.Sayf("I took that as %s.", commandLine(words, ""))))
}

// WhatIsMeant is the one question for words that the bot cannot place. subject is the thread's, or empty.
func WhatIsMeant(subject string) prose.Message {
	if subject == "" {
		return prose.New("Is that about a job that is stuck, a limit, or a request? A name would help me.")
	}
	return prose.New(prose.Sayf("Is that about %s? I can say why it waits, try another size, or ask for a new limit.", subject))
}

// Greeting answers one.
func Greeting() prose.Message {
	return prose.New(`Hello! Ask me something like "why is my job stuck?" or "what is my quota?".`)
}

// Welcome answers thanks.
func Welcome() prose.Message { return prose.New("You are welcome.") }

// Noted answers a remark.
func Noted() prose.Message { return prose.New("All right. Nothing has changed.") }

// Declined answers a no.
func Declined(wasOffered bool) prose.Message {
	return prose.New(prose.Either(wasOffered, "All right, I have sent nothing.", "All right. Nothing has changed."))
}

// HowToAsk says how to get a higher limit. subject may be empty.
func HowToAsk(subject string) prose.Message {
	name := cmp.Or(subject, "my-job")
	return prose.New(prose.Sayf(`Tell me what you need, as in "I need 12 GB for %s". I try it, and if a limit is in the way, I offer a request for a reviewer.`, name))
}

// SayYes ends a preview in a talk.
func SayYes(preview prose.Message) prose.Message {
	return preview.Then(prose.New(`Or just say "yes".`))
}

// Offer shows a command whose words say all that it does.
func Offer(line Line) prose.Message {
	return prose.New(prose.Sayf(`Shall I send %s? Say "yes", and I will.`, commandLine(line.Words, line.Reason)))
}

// StillOffered answers anything short of a yes to a change that was shown.
func StillOffered(words []string) prose.Message {
	return prose.New(prose.Sayf(`I have sent nothing. Say just "yes" to send %s.`, commandLine(words, "")))
}

// HasChanged goes before a preview that is shown again in place of being sent.
func HasChanged(preview prose.Message) prose.Message {
	return prose.New("The values have changed since I showed them, so please look again.").Then(preview)
}

// CannotEnd goes before the preview of a change that was wished for a time.
func CannotEnd(preview prose.Message) prose.Message {
	return prose.New("This would be permanent, since I cannot take back a provider's quota or new workers.").Then(preview)
}

// CannotWait goes before the preview of a change that was wished for a later day.
func CannotWait(preview prose.Message) prose.Message {
	return prose.New("I cannot put a change off, so this would start once it is approved and deployed.").Then(preview)
}

// EndIsUnread goes before the preview of a change that may have been wished for a time.
func EndIsUnread(preview prose.Message) prose.Message {
	return prose.New(`I found no end that I can read, so this would stay for good. To give it one, say "until April 15" or "for 10 days".`).Then(preview)
}

// OfferApprovers answers "who would review it?" for a change that waits for a yes.
func OfferApprovers(t Tally) prose.Message {
	return prose.New(wouldReview(t), `Say "yes" to send it.`)
}

// NothingOffered answers a yes to no change.
func NothingOffered(remedies int) prose.Message {
	return prose.New("I have no change waiting for your yes, so I have sent nothing.",
		prose.Either(remedies > 1, "Which of the numbered remedies do you mean?", "What would you like to ask for?"))
}

// WhichRemedy answers a choice that fits none, or several.
func WhichRemedy() prose.Message { return prose.New("Which of them do you mean? Say its number.") }

// OfferLasts answers "is that permanent?" for a change that waits for a yes. term is its setting, or empty.
func OfferLasts(term string) prose.Message {
	if term == "" {
		return prose.New(`It would be permanent. Say "yes" to send it so, or give it an end, such as "for a week".`)
	}
	return prose.New(prose.Sayf(`It would end, as it has %s, and then I would put the old values back. Say "yes" to send it.`, term))
}

// NoSuchRemedy answers a number that is too high.
func NoSuchRemedy(remedies int) prose.Message {
	return prose.New(prose.Sayf("My last answer had only %s. Which do you mean?", prose.Counted(remedies, "option")))
}

// YoursToDo answers the choice of a remedy that takes no request.
func YoursToDo(subject string, remedy prose.Text) prose.Message {
	m := prose.New(prose.Sayf("That one needs no request, and is yours to do, as I never change %s myself.", subject))
	m.Say(remedy)
	return m
}

func listOf(names []string, conjunction prose.Text) prose.Text {
	return prose.Listed(prose.Each(names, prose.Plainly), conjunction)
}

// WhichOne asks for a name. It offers the candidates, if there are any.
func WhichOne(candidates []string) prose.Message {
	return prose.New(prose.Either(len(candidates) == 0, "Which job, namespace or pool is that for?", prose.Sayf("Which is that for: %s?", listOf(candidates, "or"))))
}

// HowMuch asks for an amount.
func HowMuch(subject string, inAll bool) prose.Message {
	return prose.New(prose.Sayf(`How much should %s have%s? Give the whole amount with its unit, such as "14 GB", "8 cores" or "20 machines".`,
		subject, prose.When(inAll, " in all")))
}

// HowLong asks for the length of an extension.
func HowLong(id storage.RequestID) prose.Message {
	return prose.New(prose.Sayf(`How much longer should %s last? Say something like "3 days" or "until Friday".`, id))
}

// WhichIsYours asks someone whose scopes are not known.
func WhichIsYours() prose.Message {
	return prose.New("Which namespace, group or pool is yours? I will remember it.")
}

// Claimed confirms what "my" means from now on.
func Claimed(scopes []string) prose.Message {
	return prose.New(prose.Sayf(`From now on I take "my" to mean %s. To correct that, say "NAME is mine".`, listOf(scopes, "and")))
}

// Yours lists someone's scopes.
func Yours(scopes []string) prose.Message {
	return prose.New(prose.Sayf("%s %s yours.", listOf(scopes, "and"), prose.Either(len(scopes) == 1, "is", "are")))
}

// NoneWaits goes before the status of someone's scopes, if none of their jobs is known to be stuck.
func NoneWaits(scopes []string, seesJobs bool) prose.Message {
	if !seesJobs {
		return prose.New(prose.Sayf("Which job do you mean? I list those of %s only for its owners, but you can ask about one by its name.", listOf(scopes, "and")))
	}
	return prose.New(prose.Sayf("I see no job of yours waiting in %s. If one has ended or gone, ask about it by its name.", listOf(scopes, "or")))
}

// OthersToAsk names what an answer has left for another question. It is empty for none.
func OthersToAsk(names []string) prose.Message {
	if len(names) == 0 {
		return prose.Message{}
	}
	return prose.New(prose.Sayf("You can ask the same about %s: `/why %s`", listOf(names, "and"), prose.Quote(names[0])))
}

// ManyScopes gives each a line.
func ManyScopes(lines []prose.Text, all int) prose.Message {
	m := prose.New(prose.Sayf("You have %s. Ask about one by its name for more.", prose.Counted(all, "scope")))
	m.List(prose.Bullets, lines...)
	m.Say(prose.LeftOut(all, len(lines), "scope"))
	return m
}

// MoreOnScope ends the status of several scopes.
func MoreOnScope(scope string) prose.Message {
	return prose.New(prose.Sayf("For every limit of one: `/status %s`", prose.Quote(scope)))
}

// WhichIncident asks what to mute.
func WhichIncident() prose.Message {
	return prose.New(prose.Sayf("Which incident or scope do you mean? Name one, and no pattern, as in `/mute I1 2h`; `/status` lists them."))
}
