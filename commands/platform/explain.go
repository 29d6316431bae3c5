package platform

import (
	"slices"

	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/pasted"
)

// Explainer is a Platform that can explain its error messages and its words.
type Explainer interface {
	// ReadMessage finds the platform's errors anywhere in one line of text.
	ReadMessage(line string) []quota.Finding
	// Explain words a finding. It is false for one of another platform's.
	Explain(quota.Finding) (answer.Explained, bool)
	Terms() []answer.Term
	// Systems names those whose errors it reads.
	Systems() []prose.Text
}

// OutputReader is a Platform that can explain what its own tools print.
type OutputReader interface {
	// ExplainOutput is false for any other text.
	ExplainOutput(text string) (Answer, bool)
}

// QuotaNamer is a Platform that knows more of a quota than an error says.
type QuotaNamer interface {
	// NameQuota fills in a finding's resource and region. It returns another platform's as it is.
	NameQuota(quota.Finding) quota.Finding
}

// Findings reads every platform's errors in a pasted text.
func (l List) Findings(text string) []quota.Finding {
	var readers []pasted.Reader
	for _, e := range Each[Explainer](l) {
		readers = append(readers, e.ReadMessage)
	}
	return pasted.Read(text, readers...)
}

// Explain has a finding worded by the platform that read it.
func (l List) Explain(f quota.Finding) answer.Explained {
	for _, e := range Each[Explainer](l) {
		if explained, isOwn := e.Explain(f); isOwn {
			return explained
		}
	}
	return answer.Explained{Finding: f}
}

// ExplainOutput is false unless the text is what one of the platforms' tools prints.
func (l List) ExplainOutput(text string) (Answer, bool) {
	for _, r := range Each[OutputReader](l) {
		if a, isOwn := r.ExplainOutput(text); isOwn {
			return a, true
		}
	}
	return Answer{}, false
}

// Terms lists every platform's.
func (l List) Terms() answer.Terms {
	var terms answer.Terms
	for _, e := range Each[Explainer](l) {
		terms = append(terms, e.Terms()...)
	}
	return terms
}

// Systems names all whose errors are read, the most general first.
func (l List) Systems() []prose.Text {
	var systems []prose.Text
	for _, e := range slices.Backward(Each[Explainer](l)) {
		systems = append(systems, e.Systems()...)
	}
	return systems
}
