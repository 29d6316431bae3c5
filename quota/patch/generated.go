package patch

import (
	"regexp"
	"slices"
	"strings"
)

// origins say that a program writes the file. Like bans and losses, each is tried on one sentence, in lower case.
var origins = []*regexp.Regexp{
	regexp.MustCompile(`\b(auto|machine|tool)[ _-]?(generated|created|gen\b)|@generated\b`),
	regexp.MustCompile(`\b(automatically|dynamically|programmatically) (re)?(generated|created|produced|written|built|rendered|maintained|managed)`),
	regexp.MustCompile(`\b(generated|created|produced|written|built|maintained) automatically\b`),
	regexp.MustCompile(`(^\W*|\b(file|code|this|it|manifests?|yaml|config|configuration|contents?|warning|note)\W+((is|was|are|were|has been|have been|gets) )?(an? )?)(re)?(generated|rendered|templated|synthesi[sz]ed)\b`),
	regexp.MustCompile(`\b(generated|rendered) (file|code|output|manifest)\b`),
	regexp.MustCompile(`\b(file|this) (is|was) (produced|built|compiled|exported|synced|copied) (by|from|with)\b`),
	regexp.MustCompile(`\b(managed|maintained|controlled|written|created|produced) (by|with|via|through) (an? |the )?(` + generators + `)\b`),
	regexp.MustCompile(`\b(` + generators + `)[ _-](managed|generated|controlled)\b|\bunder (` + generators + `) control\b`),
	regexp.MustCompile(`[,:(-] ?(re)?generated (by|from|with)\b`),
	regexp.MustCompile(`\bto regenerate\b|\bregenerate (this|it|with|by|using)\b`),
	regexp.MustCompile(`^source: \S+/templates/`), // as "helm template" writes
}

// bans forbid edits.
var bans = []*regexp.Regexp{
	regexp.MustCompile(`\bdo[ _-]?not[ _-]?edit\b`),
	regexp.MustCompile(`\b(do not|don['’]?t|never) (manually |directly |hand[ -]?)?(edit|modify|change|touch|alter|update|make (any |manual )?(changes|edits))( (or|and) \w+)?( (to |in )?(this|the) file\b| (this|it|me)\W*$|( this| it)? (manually|by hand|directly|here|below)\b|\W*$| ?[,:(-])`),
	regexp.MustCompile(`\b(file|this|it) (must|should|is) (not|never) (to )?be (manually |directly |hand[ -]?)?(edited|modified|changed)`),
	regexp.MustCompile(`\b(no manual (edits|changes)|not for (manual |hand[ -])?editing)\b`),
}

// losses say that edits will not last.
var losses = []*regexp.Regexp{
	regexp.MustCompile(`\b(will|would|may|might|are|is|gets?) (be |get )?(\w+ly )?(overwritten|clobbered)\b`),
	regexp.MustCompile(`\b(changes?|edits?|modifications?)\b.* (will|would|may|are) (be |get )?(lost|discarded|reverted|undone|replaced|overridden)\b`),
	regexp.MustCompile(`\boverwrites (this file|it)\b`),
}

const generators = `puppet|ansible|chef|salt|saltstack|cfengine|quattor|terraform|pulumi|jsonnet|cdk8s|script|generator|configuration management`

var (
	denial = regexp.MustCompile(`\b(not|no longer|isn['’]?t|never|originally|initially) (auto[ -]?|automatically )?(generated|managed|overwritten)\b`)
	// liveEdit matches words about editing the running system instead of the file.
	liveEdit = regexp.MustCompile(`\bkubectl (edit|patch)\b|\b(edit|change|modif)\w*( (this|these|the|it|them|made|directly|manually|by hand|quotas?|resources?|objects?))* (in|on) the (live )?cluster\b`)
	// otherLoss matches a loss that is in the running system, or that is one layer of values over another.
	otherLoss = regexp.MustCompile(`\b(in|on|to) the (live )?cluster\b|\b(overwritten|overridden) (per|for each|(by|in|with) (an? |the |each )?(--set|env|overlay|values|tenant))`)
	// fromGit matches a header by which the file is the source, so that the edits that get lost are those made elsewhere.
	fromGit     = regexp.MustCompile(`\b(edit|change|update) (this file|it here|here) instead\b|\b(managed|synced|deployed|applied|reconciled) (by|with|via) (argo|flux)`)
	ofThisFile  = regexp.MustCompile(`\b(file|here)\b`)
	sentenceEnd = regexp.MustCompile(`[.!;](\s+|$)`)
	commentLine = regexp.MustCompile(`^(?:#+|//+|;+)(.*)$`)
	// outputFolder matches the paths at which generators keep files that have no header.
	outputFolder = regexp.MustCompile(`(?i)(^|/)[_.]?((auto[_-]?)?generated|rendered)([_-]manifests)?/|[._-]generated\.\w+$|\.gen\.\w+$`)
)

// isGenerated looks for a warning in the comments that open a file. A warning may be wrapped over several lines, or
// stand on a line of its own without a full stop.
func isGenerated(text []byte) bool {
	const longestHeader = 16 << 10 // several times a licence; the patterns take seconds on a megabyte
	lines := openingComments(text[:min(len(text), longestHeader)])
	header := strings.Join(lines, " ")
	sentences := sentenceEnd.Split(header, -1)
	for _, line := range lines {
		sentences = append(sentences, sentenceEnd.Split(line, -1)...)
	}
	isSource := fromGit.MatchString(header)
	return slices.ContainsFunc(sentences, func(sentence string) bool { return warns(sentence, isSource) })
}

func warns(sentence string, isSource bool) bool {
	sentence = denial.ReplaceAllString(sentence, "otherwise")
	matches := func(warning *regexp.Regexp) bool { return warning.MatchString(sentence) }
	switch {
	case slices.ContainsFunc(origins, matches):
		return true
	case matches(liveEdit):
		return false
	case slices.ContainsFunc(bans, matches):
		return true
	case matches(otherLoss):
		return false
	case isSource && !ofThisFile.MatchString(fromGit.ReplaceAllString(sentence, "")):
		return false
	default:
		return slices.ContainsFunc(losses, matches)
	}
}

// openingComments gives their words in lower case, without any frame around them.
func openingComments(text []byte) []string {
	var comments []string
	for line := range strings.Lines(strings.TrimPrefix(string(text), byteOrderMark)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "%") {
			continue // a directive of YAML's
		}
		line = strings.TrimSpace(strings.TrimPrefix(line, "---"))
		if line == "" {
			continue
		}
		comment := commentLine.FindStringSubmatch(line)
		if comment == nil {
			break
		}
		words := strings.Fields(strings.Trim(comment[1], "#*=|- \t"))
		if len(words) > 0 {
			comments = append(comments, strings.ToLower(strings.Join(words, " ")))
		}
	}
	return comments
}
