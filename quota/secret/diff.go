package secret

import (
	"regexp"
	"strings"
)

// MaskDiff masks the secrets in the lines that a diff changes. The lines around those are of no use in part, and may show
// only a piece of a secret, so each run of them that has one goes as a whole.
func MaskDiff(diff string) string {
	var shown, context strings.Builder
	endContext := func() {
		if mayHoldOne(context.String()) {
			shown.WriteString(" " + masked + "\n")
		} else {
			shown.WriteString(context.String())
		}
		context.Reset()
	}
	isInHunk := false
	for line := range strings.Lines(diff) {
		if isInHunk && strings.HasPrefix(line, " ") {
			context.WriteString(line)
			continue
		}
		endContext()
		shown.WriteString(Mask(line))
		isInHunk = strings.HasPrefix(line, "@@") || isInHunk && strings.ContainsAny(line[:1], `+-\`)
	}
	endContext()
	return shown.String()
}

var (
	// blockStart is the mark after a key whose value is on the next lines.
	blockStart = regexp.MustCompile(`[|>][-+]?\s*\n\s*`)
	// passwordLine may have words for its value, which Mask would take for a sentence.
	passwordLine = regexp.MustCompile(`(?i)pass(?:word|wd|phrase)"?\s*[:=]`)
	// keyLine is one from the midst of a private key.
	keyLine = regexp.MustCompile(`(?m)^\s*[A-Za-z0-9+/]{40,}=*\s*$`)
)

func mayHoldOne(lines string) bool {
	joined := blockStart.ReplaceAllString(lines, "")
	return Mask(joined) != joined || passwordLine.MatchString(lines) || keyLine.MatchString(lines)
}
