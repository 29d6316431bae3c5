package answer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify/prose"
)

// Term is something that a beginner asks about.
type Term struct {
	Names    []string       // the first is its own; each also answers "what is a …?"
	Question *regexp.Regexp // other ways to ask, in lower case; it may be nil
	Answer   []prose.Text   // paragraphs; the first is the short answer
	// Adapt, if it is set, fits a paragraph to the question.
	Adapt func(paragraph prose.Text, question string) prose.Text
}

func (t Term) isAskedIn(text string) bool {
	if t.Question != nil && t.Question.MatchString(text) {
		return true
	}
	names := make([]string, len(t.Names))
	for i, n := range t.Names {
		names[i] = regexp.QuoteMeta(n)
	}
	word := `(?:an? |the |my )?["']?(?:` + strings.Join(names, "|") + `)s?["']?`
	asked := regexp.MustCompile(`^` + word + `\??$|\bwhat(?:'s| is| are| does| do) ` + word + `(?: mean)?(?:$|[?,.]| and\b| in\b| on\b)`)
	return asked.MatchString(text)
}

// Terms are answered in their order where a text asks about several.
type Terms []Term

func (terms Terms) names() []string {
	var names []string
	for _, t := range terms {
		names = append(names, t.Names[0])
	}
	slices.Sort(names)
	return names
}

// Define answers a beginner's questions, or explains a word. An error message that merely contains such a word is
// neither, and gets false.
func (terms Terms) Define(text string) (prose.Message, bool) {
	const longest = 400
	text = strings.ReplaceAll(text, "`", "")
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if len(text) > longest {
		return prose.Message{}, false
	}
	if text == "terms" {
		return prose.New(prose.Sayf("I can explain %s.", prose.Joined(prose.Each(terms.names(), prose.Plainly), ", "))), true
	}
	var m prose.Message
	for _, t := range terms {
		if !t.isAskedIn(text) {
			continue
		}
		for _, paragraph := range t.Answer {
			if t.Adapt != nil {
				paragraph = t.Adapt(paragraph, text)
			}
			m.Say(paragraph)
		}
	}
	return m, len(m.Blocks) > 0
}

// TextReport gives programs an answer that is about no job, and so has no verdict.
func TextReport(m prose.Message) Report {
	r := NewReport("", "", m.Headline(), nil)
	r.Text = prose.Plain{}.Render(m)
	return r
}
