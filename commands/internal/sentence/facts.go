package sentence

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// noteFacts adds to a sentence's cues what the rules write in capitals.
func (r *reading) noteFacts() {
	const short = 4
	last := r.thread.Last
	isBare := func(a Amount) bool { return a.Of == "" && a.Role != Factor }
	hasAmount := len(r.Settings) > 0 || slices.ContainsFunc(r.Amounts, func(a Amount) bool { return !isBare(a) })
	maps.Copy(r.cues, map[cue]bool{
		// Of the sentence.
		"EMPTY":        len(r.tokens) == 0,
		"SHORT":        len(r.tokens) <= short,
		"QUESTION":     r.Asks,
		"ONLY-YES":     r.isOnlyYes(),
		"NAME":         r.Named || len(r.Choices) > 0,
		"JOB-NAME":     r.Named && r.world.IsJob(r.Name),
		"SOURCE":       r.Source != "",
		"ID":           strings.HasPrefix(r.ID, "R"),
		"INCIDENT":     strings.HasPrefix(r.ID, "I"),
		"AMOUNT":       hasAmount,
		"NUMBER":       slices.ContainsFunc(r.Amounts, isBare),
		"GOAL":         slices.ContainsFunc(r.Amounts, func(a Amount) bool { return a.isGoal }),
		"HAD":          r.hadAny,
		"TERM":         r.Term != "",
		"PERIOD":       r.pastPeriod() != nil,
		"MACHINE-TYPE": len(r.Words) > 0,
		"DEFINED":      r.termAskedAbout() != "",
		"PERSON":       slices.ContainsFunc(r.tokens, func(t token) bool { return t.kind == personToken }),
		"TO-PERSON":    r.isToPerson(),
		"RELAYS":       r.relayed() != "",
		// Of its thread.
		"SUBJECT":    last.Name != "",
		"WISHED":     !last.IsEmpty() || r.thread.OnRequest && !r.changesTopic(),
		"ON-STATUS":  slices.Contains([]Intent{Status, Left, Holders}, last.Intent),
		"REMEDIES":   len(r.thread.Remedies) > 0,
		"ON-REQUEST": r.thread.OnRequest && !r.changesTopic(),
		"OFFERED":    r.thread.Offered,
		"ASKED":      r.thread.Asked,
		// Of both: it is about a job, picks a remedy by its number or its words, or has what the bot may have asked for.
		"ON-JOB":  r.world.IsJob(cmp.Or(r.Name, last.Name)),
		"PICK":    r.Pick != 0,
		"ECHO":    r.echo != 0,
		"ANSWERS": r.Named && last.Name == "" || len(r.Amounts) > 0 && !r.Named || r.ID != "" && len(r.tokens) <= short,
	})
}

// changesTopic reports whether a sentence has something of its own to be about, other than a request.
func (r *reading) changesTopic() bool {
	isOwnThings := r.Mine && r.has("job", "quota", "scope") && !r.has("request")
	isOthersUse := r.has("holder") && r.has("memory", "cores", "gpus", "quota", "status")
	return r.Named || r.Source != "" || r.has("alarm") || isOwnThings || isOthersUse
}

// plainWords have no question mark, markup or emoji that might take a yes back.
var plainWords = regexp.MustCompile(`^(?:[\pL ,.!'🙏🙂✅-]|:\))*$`)

// isOnlyYes is the one test of consent: every word must say yes, or be politeness, and nothing may be asked.
func (r *reading) isOnlyYes() bool {
	saysYes := r.has("yes") || r.has("send")
	hasDoubt := !plainWords.MatchString(r.text) || strings.Contains(r.text, "..")
	return saysYes && !hasDoubt && known().covers(r.tokens, "yes", "send", "polite", "sounds-good")
}

// isToPerson reports whether a sentence opens or ends by calling someone else, as in "ben, can you look?".
func (r *reading) isToPerson() bool {
	first := skip(r.tokens, 0, "hi", "hey", "hello", "thanks", "cc", "fyi", "ok", "sorry")
	for i, t := range r.tokens {
		isCalled := strings.HasPrefix(t.word, "@") || t.closes || i+1 < len(r.tokens) && slices.Contains([]string{"can", "could", "do", "did", "any", "please", "what"}, r.tokens[i+1].word)
		isLast := i == len(r.tokens)-1 && (t.afterStop || strings.HasPrefix(t.word, "@") && !r.has("relay"))
		if t.kind == personToken && (i == first && isCalled || isLast) && !r.thread.Asked {
			return true
		}
	}
	return false
}

// relayed is the message of "ask ana on R5 how large it is", as it was typed. It is empty for any other sentence.
func (r *reading) relayed() string {
	verb := skip(r.tokens, 0, "please", "can", "could", "you", "ok", "and", "just", "quotabot")
	if known().lengthAt("relay", r.tokens, verb) == 0 {
		return ""
	}
	leadIn := strings.Fields("the on in about for to that know a note comment my request her him them reviewer reviewers requester admin admins")
	start := verb + 1
	for start < len(r.tokens) && (r.tokens[start].kind == personToken || r.tokens[start].kind == idToken || slices.Contains(leadIn, r.tokens[start].word)) {
		start++
		if r.tokens[start-1].word == "that" || r.tokens[start-1].word == "know" || start < len(r.tokens) && r.tokens[start].afterStop {
			break
		}
	}
	return strings.TrimLeft(r.text[r.tokens[start-1].end:], " ,:;-")
}

// termAskedAbout is the text to look up in the glossary, or empty if the sentence asks for no meaning.
func (r *reading) termAskedAbout() string {
	if r.world.Defines(r.text) && len(r.tokens) > 1 {
		return r.text
	}
	if !r.has("define", "confused") {
		return ""
	}
	for i, t := range slices.Backward(r.tokens) {
		isAsked := known().endsBefore("define", r.tokens, i) || known().lengthAt("define", r.tokens, i+1) > 0 || i > 0 && r.tokens[i-1].word == "by"
		isCited := i > 0 && slices.Contains([]string{"word", "term"}, r.tokens[i-1].word) || strings.Contains(r.text, `"`+t.typed+`"`)
		if (isCited || isAsked && (t.closes || r.has("mean"))) && t.kind == wordToken && r.world.Defines(t.word) {
			return t.word
		}
	}
	return ""
}
