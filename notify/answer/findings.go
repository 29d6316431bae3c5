// Package answer is the wording that all platforms share: pasted errors, past room, charts, changes, and the JSON report.
package answer

import (
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/pasted"
)

// Explained is a finding, in the words of its platform.
type Explained struct {
	quota.Finding
	Clause prose.Text // what the message reports
	Advice prose.Text // what follows from that, and what to do
	Next   prose.Text // a command that would tell more
}

// Known is what can be explained, for whoever has pasted something else.
type Known struct {
	Terms   Terms
	Systems []prose.Text
}

// Explanation says what a pasted message means, and no more than it says.
func Explanation(findings []Explained, text string, known Known) prose.Message {
	const most = 8
	var main []Explained
	var asides []prose.Text
	for _, f := range findings {
		if f.Aside {
			asides = append(asides, f.Clause)
		} else {
			main = append(main, f)
		}
	}
	if len(main) == 0 {
		return unrecognised(text, known)
	}
	m := prose.New(prose.Sentence(main[0].Clause))
	further := main[1:min(len(main), most)]
	m.List(prose.Bullets, prose.Each(further, func(f Explained) prose.Text { return prose.Sentence(f.Clause) })...)
	m.Say(prose.LeftOut(len(main), most, "error"))

	sentences := withoutRepeats(adviceOn(main))
	sentences = sentences[:min(len(sentences), most)]
	if main[0].Cause == quota.OverQuota && strings.Contains(text, "403") {
		sentences = append(sentences, "Despite the 403, it is no fault of permissions.")
	}
	if len(asides) > 0 {
		sentences = append(sentences, prose.Sayf("Besides, %s.", prose.Listed(asides, "and")))
	}
	m.Say(sentences...)
	m.Say(main[0].Next)
	return m
}

func unrecognised(text string, known Known) prose.Message {
	var guess prose.Text
	if near := input.Nearest(strings.TrimSpace(text), known.Terms.names()); len(near) > 0 {
		guess = prose.Sayf("Did you mean %s?", prose.Listed(prose.Each(near, prose.Plainly), "or"))
	}
	m := prose.New("I do not recognise this text, so the cause is unknown.")
	m.Say(guess, prose.Sayf("I read quota and scheduling errors from these: %s.", prose.Joined(known.Systems, ", ")),
		prose.Sayf("Paste the whole message, or ask about the job itself: `/why NAME`. For the words that I can explain: `/explain terms`"))
	return m
}

// adviceOn gives each distinct piece of advice once.
func adviceOn(findings []Explained) []prose.Text {
	var advice []prose.Text
	for _, f := range findings {
		if !f.Aside && !slices.Contains(advice, f.Advice) {
			advice = append(advice, f.Advice)
		}
	}
	return advice
}

// withoutRepeats takes out of each piece of advice the sentences that an earlier one starts with too.
func withoutRepeats(advice []prose.Text) []prose.Text {
	var told string
	return prose.Each(advice, func(piece prose.Text) prose.Text {
		rest := string(piece)
		for {
			sentence, after, hasMore := strings.Cut(rest, ". ")
			if !hasMore || !strings.Contains(told, sentence+". ") {
				told += string(piece) + " "
				return prose.Text(rest)
			}
			rest = after
		}
	})
}

// ExplanationReport is Explanation for programs.
func ExplanationReport(explained []Explained, text string, known Known) Report {
	m := Explanation(explained, text, known)
	remedies := adviceOn(explained)
	if len(explained) == 0 {
		remedies = m.Blocks[1].Items
	}
	var findings []quota.Finding
	for _, e := range explained {
		findings = append(findings, e.Finding)
	}
	r := NewReport("", pasted.Verdict(findings), m.Headline(), remedies)
	r.AddFindings(findings)
	return r
}

// OrZero reads an amount that a message may have left out.
func OrZero(a *quota.Amount) quota.Amount {
	if a == nil {
		return 0
	}
	return *a
}
