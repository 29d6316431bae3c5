package sentence

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed intents.txt
var intentsText string

// Intent is what a sentence wants of the bot.
type Intent string

// Talk that asks for nothing, and answers to the bot.
const (
	Unknown  Intent = ""
	Silence  Intent = "silence" // it is to someone else, or has no words
	Greeting Intent = "greeting"
	Thanks   Intent = "thanks"
	Noted    Intent = "noted"
	Yes      Intent = "yes"   // and nothing else
	Maybe    Intent = "maybe" // a yes among other words
	Decline  Intent = "decline"
	Postpone Intent = "postpone"
	Pick     Intent = "pick"
	Send     Intent = "send" // the request that the last answer has offered
	Claim    Intent = "claim"
	Help     Intent = "help"
	HowToAsk Intent = "how-to-ask"
	Define   Intent = "define"
)

// Questions about a job or a pool.
const (
	Why        Intent = "why"
	Details    Intent = "details"
	Simpler    Intent = "simpler"
	QuotaHelps Intent = "quota-helps"
	When       Intent = "when"
	WhatToDo   Intent = "what-to-do"
	Largest    Intent = "largest"
	Size       Intent = "size"
	Estimate   Intent = "estimate"
	Watch      Intent = "watch"
	StopWatch  Intent = "stop-watch"
)

// Questions about scopes and sources.
const (
	Status    Intent = "status"
	Overview  Intent = "overview"
	Holders   Intent = "holders"
	Left      Intent = "left"
	OverLimit Intent = "over-limit"
	JobCap    Intent = "job-cap"
	Jobs      Intent = "jobs"
	Scopes    Intent = "scopes"
	Audit     Intent = "audit"
	Idle      Intent = "idle"
	Capacity  Intent = "capacity"
	NearLimit Intent = "near-limit"
)

// Questions about requests.
const (
	Requests     Intent = "requests"
	Record       Intent = "record" // of past requests
	Show         Intent = "show"
	RequestState Intent = "request-state"
	RequestEnd   Intent = "request-end"
	Approvers    Intent = "approvers"
	WouldHelp    Intent = "would-help"
	WhyDenied    Intent = "why-denied"
	Fixing       Intent = "fixing"
)

// Wishes for a change. The bot answers each by showing the change, or the command for it.
const (
	Change  Intent = "change"
	Revise  Intent = "revise"
	Extend  Intent = "extend"
	Undo    Intent = "undo"
	Cancel  Intent = "cancel"
	Comment Intent = "comment"
	Decide  Intent = "decide"
	Mute    Intent = "mute"
	Unmute  Intent = "unmute"
)

// These two are settled with the help of the thread, and no Meaning has them.
const (
	followUp    Intent = "follow-up"
	someAmounts Intent = "amounts"
)

// rule is one line of intents.txt.
type rule struct {
	intent Intent
	needs  [][]cue // one of each
	lacks  []cue
}

var rules = sync.OnceValue(func() (all []rule) {
	for line := range dataLines(intentsText) {
		words := strings.Fields(line)
		r := rule{intent: Intent(words[0])}
		for _, condition := range words[1:] {
			if absent, isNegated := strings.CutPrefix(condition, "!"); isNegated {
				r.lacks = append(r.lacks, cue(absent))
				continue
			}
			var alternatives []cue
			for name := range strings.SplitSeq(condition, "|") {
				alternatives = append(alternatives, cue(name))
			}
			r.needs = append(r.needs, alternatives)
		}
		all = append(all, r)
	}
	return all
})

func intentOf(cues map[cue]bool) Intent {
	hasAny := func(some []cue) bool { return slices.ContainsFunc(some, func(c cue) bool { return cues[c] }) }
	for _, r := range rules() {
		if !hasAny(r.lacks) && !slices.ContainsFunc(r.needs, func(some []cue) bool { return !hasAny(some) }) {
			return r.intent
		}
	}
	return Unknown
}
