package sentence

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
)

// What a sentence leaves to its thread, as "and with 8G?" does.

// defaultTerm is offered for "temporarily". The preview shows it, so it is easily corrected.
const defaultTerm = "for=7d"

// complete gives a meaning what its intent needs.
func (r *reading) complete() {
	last := r.thread.Last
	r.Down = r.has("down", "give-back", "not-need") || r.has("back") && r.Term == ""
	r.Down = r.Down || r.has("cap") && len(r.Amounts) > 0 && !r.has("up", "each")
	movesScope := r.has("raise", "cap", "quota") || r.has("set") && r.has("GOAL") && r.Named || r.Down && (!r.has("if") || r.Intent == Change)
	r.InAll = !r.has("each") && (r.has("total", "give-back") || movesScope && !r.has("ON-JOB") || r.has("quota") && !r.has("JOB-NAME"))
	switch {
	case r.Term != "":
	case r.has("temporary"):
		r.Term = defaultTerm
	case r.has("for-good"):
		r.Term = "for=ever"
	}
	switch r.Intent {
	case followUp, someAmounts:
		r.continueWish(last)
	case Pick:
		r.Pick = cmp.Or(r.Pick, r.echo)
	case Holders:
		r.Wish = Wish{}
		if r.About == "" && r.has("tenant") { // they are ranked by it
			r.About = Memory
		}
	case Record:
		r.Wish = Wish{}
		r.Words = r.recordWords()
	case Comment:
		r.Words = []string{r.relayed()}
	case Define:
		r.Words = []string{r.termAskedAbout()}
	case Change, Revise, Extend, Mute:
	case Send, WhatToDo, Details, Simpler, When:
		r.Wish = Wish{}
		if !r.Named || r.Name == last.Name {
			r.Wish = last.Wish
		}
	default:
		r.Wish = Wish{} // "pending for 3 hours" wishes for nothing
	}
	r.EndIsUnread = r.Term == "" && r.has("some-end")
	if !r.Named && len(r.Choices) == 0 {
		r.Name = last.Name
	}
}

// continueWish lays a sentence's amounts over the thread's, and settles whether they are to be tried or asked for.
func (r *reading) continueWish(last Meaning) {
	own := r.Wish
	isAnswer := r.Intent == followUp
	if isAnswer && own.IsEmpty() && own.Term == "" && !r.has("total") && !r.has("each") {
		r.Intent, r.Wish = cmp.Or(last.Intent, Why), last.Wish // only the name is new
		return
	}
	if isAnswer || !r.Named || r.Name == last.Name {
		r.Wish = r.laidOver(last.Wish)
	}
	asksForChange := r.Term != "" || r.InAll || r.has("ask") && !r.has("if")
	onRequest := r.has("ON-REQUEST") && !r.has("if")
	switch {
	case onRequest:
		r.Intent, r.Wish = Revise, own
	case r.thread.Asked && last.Intent == Extend:
		r.Intent = Extend
	case asksForChange || last.Intent == Change && !r.Named && !r.has("each") && !r.has("if"):
		r.Intent = Change
	default:
		r.Intent = Size
	}
}

// answersHowMany takes "usually 3" and "just the one", after the size of a job, for how many of them run at once.
func (r *reading) answersHowMany() bool {
	const few = 5
	last := r.thread.Last
	if last.InAll || r.Named || !slices.ContainsFunc(last.Amounts, func(a Amount) bool { return a.Of == Memory || a.Of == Cores || a.Of == GPUs }) {
		return false
	}
	for i, t := range r.tokens {
		count, err := strconv.Atoi(cmp.Or(numberIn(t.word), countWords[t.word]))
		if err != nil || t.kind != wordToken {
			continue
		}
		measure, _ := measureAfter(r.tokens, i)
		isCount := r.has("as-a-rule") || r.has("at-most") && count <= few && !r.has("why", "status", "cap") || r.has("at-once")
		if measure != "" || !isCount || i > 0 && slices.Contains(numberWords, r.tokens[i-1].word) {
			return false
		}
		r.Amounts = []Amount{{Of: Copies, Number: strconv.Itoa(count)}}
		return true
	}
	return false
}

var countWords = map[string]string{"single": "1", "alone": "1", "couple": "2", "pair": "2"}

// laidOver keeps what an earlier wish has and the sentence does not speak of.
func (r *reading) laidOver(earlier Wish) Wish {
	w := earlier
	standsAlone := (r.Named || r.Mine && r.has("quota", "raise")) && !r.has("same", "ASKED")
	startsAfresh := !r.IsEmpty() && (standsAlone || earlier.Declined)
	if startsAfresh {
		w = Wish{InAll: earlier.InAll && !standsAlone}
	}
	for _, a := range r.Amounts {
		if !startsAfresh || a.Role != Factor {
			a = inTermsOf(a, earlier.Amounts)
		}
		w.Amounts = with(w.Amounts, a)
	}
	if len(r.Settings) > 0 {
		w.Settings = r.Settings
	}
	w.Term = cmp.Or(r.Term, w.Term)
	w.InAll = r.InAll || w.InAll && !r.has("each")
	w.Down = r.Down || w.Down && !r.has("up")
	w.Declined = false
	return w
}

// inTermsOf gives a bare number the measure of the amount before it, and works a step or a factor out from that.
func inTermsOf(a Amount, earlier []Amount) Amount {
	for _, before := range slices.Backward(earlier) {
		if a.Of != "" && a.Of != before.Of {
			continue
		}
		a.Of, a.Unit = before.Of, cmp.Or(a.Unit, before.Unit)
		was, wasErr := strconv.ParseFloat(before.Number, 64)
		factor, factorErr := strconv.ParseFloat(a.Number, 64)
		if a.Role == Factor && before.Role == Whole && wasErr == nil && factorErr == nil {
			a.Number, a.Role = strconv.FormatFloat(was*factor, 'f', -1, 64), Whole
		}
		break
	}
	return a
}

// WishOf reads the settings of a typed command, so that a sentence can follow it up.
func WishOf(settings []string) Wish {
	byKey := map[string]Measure{"memory": Memory, "mem": Memory, "total": Memory, "cpu": Cores, "gpu": GPUs, "machines": Machines, "concurrent": Copies}
	var w Wish
	for _, setting := range settings {
		key, value, isSetting := grammar.CutSetting(setting)
		amounts := amountsIn(asWords(tokenize(value)))
		switch {
		case !isSetting:
		case key == "for" || key == "until":
			w.Term = setting
		case byKey[key] != "" && len(amounts) == 1 && !strings.HasSuffix(value, "m"):
			w.Amounts = with(w.Amounts, Amount{Of: byKey[key], Number: amounts[0].Number, Unit: amounts[0].Unit})
			w.InAll = w.InAll || key == "total"
		default:
			w.Settings = append(w.Settings, setting)
		}
	}
	return w
}

// Revising gives a wish for other values the measures of a request's own. A small bare number answers the card's
// question, which is how many such jobs run at once.
func Revising(request, w Wish) Wish {
	const few = 5
	w.Amounts = slices.Clone(w.Amounts)
	w.InAll = w.InAll || request.InAll
	for i, a := range w.Amounts {
		w.Amounts[i] = inTermsOf(a, request.Amounts)
		count, err := strconv.Atoi(a.Number)
		if a.Of == "" && a.Role == Whole && err == nil && count <= few && w.Amounts[i].Of == Memory && !w.InAll {
			w.Amounts[i] = Amount{Of: Copies, Number: a.Number}
		}
	}
	return w
}
