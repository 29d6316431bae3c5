// Package sentence works out what a sentence means, by rules. It first finds the things in it: names, ids, amounts and
// a length of time. Then it finds the cues of vocabulary.txt, and takes the first rule of intents.txt that fits.
// It runs nothing, so no guess of its own can change anything.
package sentence

import (
	"slices"
	"strings"
)

// Meaning is what a sentence asks for, with what it has left to its thread filled in.
type Meaning struct {
	Intent Intent `json:"intent"`
	Name   string `json:"name,omitempty"` // empty if neither it nor its thread has one
	Wish
	// The rest is not remembered.
	Others      []string `json:"-"` // further names
	Choices     []string `json:"-"` // the names that it may mean, where it gives only a part of one
	Guessed     bool     `json:"-"` // the name was split or misspelt
	Named       bool     `json:"-"` // the name is the sentence's own
	Mine        bool     `json:"-"`
	OnlyMine    bool     `json:"-"` // it says "my", where "we" might be the whole site
	Source      string   `json:"-"`
	ID          string   `json:"-"` // of a request or an incident, in upper case
	Pick        int      `json:"-"` // the number of a remedy
	About       Measure  `json:"-"` // what it speaks of, with or without an amount
	Words       []string `json:"-"` // to pass on: a comment, a term to explain, or machines to estimate
	Asks        bool     `json:"-"` // it is a question
	StartsLater bool     `json:"-"` // it wishes for a change at a later time
	EndIsUnread bool     `json:"-"` // it may name an end, but not as a date or a length
	Denies      bool     `json:"-"` // it leans against a request
}

// Wish is the values that a sentence asks about.
type Wish struct {
	Amounts  []Amount `json:"amounts,omitempty"`
	Settings []string `json:"settings,omitempty"` // those that are typed as KEY=VALUE
	Term     string   `json:"term,omitempty"`     // the setting for= or until=
	InAll    bool     `json:"in_all,omitempty"`   // of a whole scope, and not of one job
	Down     bool     `json:"down,omitempty"`
	Declined bool     `json:"declined,omitempty"` // they have said no to it, so no later wish builds on it
}

// IsEmpty reports whether there is no value in it.
func (w Wish) IsEmpty() bool { return len(w.Amounts)+len(w.Settings) == 0 }

// Has reports whether another wish asks for nothing but amounts that this one has.
func (w Wish) Has(other Wish) bool {
	isNew := func(a Amount) bool {
		return !slices.ContainsFunc(w.Amounts, func(own Amount) bool { return own.Of == a.Of && own.Text() == a.Text() && own.Role == a.Role })
	}
	return other.Term == "" && len(other.Settings) == 0 && !slices.ContainsFunc(other.Amounts, isNew)
}

// Thread is what has gone before a sentence.
type Thread struct {
	Last      Meaning
	Remedies  []string // the words of the numbered ones
	Choices   []string // the names that the bot has asked about, or has left for another question
	OnRequest bool     // the last answer was about a request
	Offered   bool     // a change has been shown, and waits for a yes
	Asked     bool     // the bot has asked for what Last lacks
}

// reading is a sentence on its way to a Meaning.
type reading struct {
	Meaning
	text           string
	tokens         []token
	cues           map[cue]bool
	hadAny         bool // it has an amount that is no wish
	echo           int
	isStrange      bool // its name is none that exists
	onlyKnownNames bool
	world          World
	thread         Thread
}

// Read works out what a text on one line means.
func Read(text string, world World, thread Thread) Meaning {
	r := &reading{text: text, world: world, thread: thread}
	r.read()
	if !r.isStrange {
		return r.Meaning
	}
	// A word such as "over-provisioned" only looks like a name. That shows where the sentence is whole without one.
	plain := &reading{text: text, world: world, thread: thread, onlyKnownNames: true}
	plain.read()
	if slices.Contains(needNoName, plain.Intent) {
		return plain.Meaning
	}
	return r.Meaning
}

var needNoName = []Intent{
	Thanks, Noted, Greeting, Silence, Decline, Postpone, Pick, Idle, Audit, Overview, Holders, Requests, Capacity, NearLimit, Approvers, Decide, Comment,
	Revise, Extend, Cancel, Undo, Show, RequestState, RequestEnd, WouldHelp, WhyDenied, Simpler,
}

func (r *reading) read() {
	r.findThings()
	r.noteFacts()
	r.Intent = intentOf(r.cues)
	r.complete()
}

// has reports whether the sentence has any of some cues.
func (r *reading) has(cues ...cue) bool {
	return slices.ContainsFunc(cues, func(c cue) bool { return r.cues[c] })
}

// findThings goes from what is surest to what is least so, since each token can be only one thing.
func (r *reading) findThings() {
	tokens, guessed := findNames(tokenize(r.text), r.world)
	r.findPartialName(tokens)
	r.tokens = asWords(tokens)
	r.cues = known().cuesIn(r.tokens)
	r.Guessed = guessed
	r.Asks = r.has("question") && !r.has("statement") || strings.Contains(r.text, "?")
	r.Denies = r.has("deny")
	r.StartsLater = r.has("starts-later")
	r.Term = termIn(r.tokens, r.world.Now)
	r.takeNames()
	r.cues["my"] = r.has("my") || r.asksAboutOwnUse()
	r.cues["not-need"] = r.has("not-need") || r.has("beyond") && r.has("negation") && !r.has("why", "trouble")
	r.Mine = r.has("my")
	r.OnlyMine = r.has("my-own")
	if r.answersHowMany() {
		return
	}
	if len(r.thread.Remedies) > 0 {
		r.Pick = pickIn(r.tokens, len(r.thread.Remedies), r.Asks)
		r.echo = echoIn(r.tokens, r.thread.Remedies)
	}
	r.takeAmounts(amountsIn(r.tokens))
	for _, setting := range settingsIn(r.tokens) {
		if strings.HasPrefix(setting, "for=") || strings.HasPrefix(setting, "until=") {
			r.Term = setting
		} else {
			r.Settings = append(r.Settings, setting)
		}
	}
}

// asksAboutOwnUse takes "how close am I to the ceiling?" for a question about "my" quota.
func (r *reading) asksAboutOwnUse() bool {
	isAboutUse := r.has("status", "left", "quota", "over", "cap")
	isAboutOthers := r.Named || r.Source != "" || r.has("everything", "holder", "alarm", "idle", "queue", "audit")
	return r.has("i") && isAboutUse && !isAboutOthers && r.thread.Last.Name == ""
}

func (r *reading) takeNames() {
	names := namesIn(r.tokens, r.world)
	strange := strangeName(r.tokens, r.world)
	if count := r.machineCount(strange); count != "" {
		r.Words = []string{count, "x", strange}
		return
	}
	switch {
	case strange == "" || r.onlyKnownNames:
	case len(names) == 0:
		names = []string{strange}
		r.isStrange = !r.world.Exists(strange) && !strings.ContainsAny(strange, "0123456789/_")
	case len(names) == 1 && !r.world.IsJob(names[0]) && r.precedes(strange, "in", names[0]):
		names = []string{names[0] + "/" + strange}
	}
	if len(names) > 0 {
		r.Name, r.Others, r.Named = names[0], names[1:], true
	}
	for _, t := range r.tokens {
		switch {
		case t.kind == idToken && r.ID == "":
			r.ID = strings.ToUpper(strings.TrimPrefix(t.word, "#"))
		case t.kind == wordToken && slices.Contains(r.world.Sources, t.word):
			r.Source = t.word
		}
	}
}

// precedes reports whether some words follow each other in the sentence.
func (r *reading) precedes(words ...string) bool {
	return strings.Contains(strings.ToLower(strings.ReplaceAll(r.text, "`", "")), strings.ToLower(strings.Join(words, " ")))
}

// machineCount is the 20 of "20 n1-standard-8", where a word that names nothing follows a number.
func (r *reading) machineCount(word string) string {
	i := slices.IndexFunc(r.tokens, func(t token) bool { return t.typed == word })
	if i < 1 || !strings.Contains(word, "-") || !strings.ContainsAny(word, "0123456789") {
		return ""
	}
	if i > 1 && r.tokens[i-1].word == "x" {
		i--
	}
	return numberIn(r.tokens[i-1].word)
}

// takeAmounts keeps those that are wished for. A bare number counts what the sentence otherwise speaks of.
func (r *reading) takeAmounts(amounts []Amount) {
	var unit string
	for _, a := range amounts {
		if a.Of != "" && r.About == "" {
			r.About, unit = a.Of, a.Unit
		}
	}
	wished := slices.DeleteFunc(slices.Clone(amounts), func(a Amount) bool { return a.Role == had })
	r.hadAny = len(wished) < len(amounts)
	hasMeasured := slices.ContainsFunc(wished, func(a Amount) bool { return a.Of != "" && a.Of != Copies })
	for _, a := range wished {
		if a.Of == "" && hasMeasured && !a.isGoal {
			continue
		}
		if a.Of == "" && r.About != Copies {
			a.Of, a.Unit = r.About, unit
		}
		r.Amounts = with(r.Amounts, a)
	}
	for _, m := range []Measure{GPUs, Memory, Cores, Disk, Pods} {
		if r.About == "" && r.cues[cue(m)] {
			r.About = m
		}
	}
}

// with puts an amount in the place of any earlier one of its measure, and last.
func with(amounts []Amount, a Amount) []Amount {
	return append(slices.DeleteFunc(slices.Clone(amounts), func(other Amount) bool { return other.Of == a.Of }), a)
}
