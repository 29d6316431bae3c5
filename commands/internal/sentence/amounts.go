package sentence

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
)

// Measure is what an amount counts. Each is also the cue of the words for it.
type Measure string

// The measures.
const (
	Memory   Measure = "memory"
	Cores    Measure = "cores"
	GPUs     Measure = "gpus"
	Disk     Measure = "disk"
	Machines Measure = "machines"
	Pods     Measure = "pods"
	Copies   Measure = "copies" // of a job, running at once
	// otherSize is that of a volume or of a GPU's own memory. It must not be taken for the job's memory.
	otherSize Measure = "other-size"
)

var measures = []Measure{Memory, Cores, GPUs, Disk, Machines, Pods, Copies}

// Role is the part that an amount plays in a wish.
type Role string

// The roles.
const (
	Whole  Role = ""
	Step   Role = "step"   // what is added or taken away
	Factor Role = "factor" // what the present value is multiplied by
	had    Role = "had"    // what there is now, which is no wish
)

// Amount is a number in a sentence.
type Amount struct {
	Of     Measure `json:"of,omitempty"` // empty for a bare number
	Number string  `json:"number"`
	Unit   string  `json:"unit,omitempty"` // of memory and disk
	Role   Role    `json:"role,omitempty"`
	isGoal bool    // it follows "to" or "try"
}

// Text is the amount as a setting takes it.
func (a Amount) Text() string { return a.Number + a.Unit }

var (
	digits       = regexp.MustCompile(`^\+?(\d+(?:[.,]\d+)?(?:-\d+)?)$`)
	thousands    = regexp.MustCompile(`^\d{1,3},\d{3}$`)
	unitPatterns = map[string]*regexp.Regexp{
		"Mi": regexp.MustCompile(`^(?:mi?b|mi|mo|megs?|me[bg][ai]?bytes?)$`),
		"Gi": regexp.MustCompile(`^(?:gi?b?s?|go|gig(?:s|as?)?|gi[bg][ai]?(?:bytes?|octets?))$`),
		"Ti": regexp.MustCompile(`^(?:ti?b|ti|te[br][ai]bytes?)$`),
	}
	numerals = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty")
	others   = map[string]string{"thirty": "30", "forty": "40", "fifty": "50", "sixty": "60", "seventy": "70", "eighty": "80", "ninety": "90", "hundred": "100", "dozen": "12"}
	factors  = map[string]string{"half": "0.5", "halve": "0.5", "double": "2", "twice": "2", "triple": "3"}
)

// numberIn reads 4.5, 4,5 or "four", and is empty for any other word.
func numberIn(word string) string {
	if i := slices.Index(numerals, word); i >= 0 {
		return strconv.Itoa(i)
	}
	match := digits.FindStringSubmatch(word)
	switch {
	case match == nil:
		return others[word]
	case thousands.MatchString(match[1]):
		return strings.ReplaceAll(match[1], ",", "")
	default:
		return strings.ReplaceAll(match[1], ",", ".")
	}
}

func unitIn(word string) string {
	for unit, pattern := range unitPatterns {
		if pattern.MatchString(word) {
			return unit
		}
	}
	return ""
}

// measureAfter reads what the number at a token counts, as in "8 GB", "4 more cores" and "2 at once".
func measureAfter(tokens []token, number int) (Measure, string) {
	next := skip(tokens, number+1, "more", "extra", "additional", "fewer", "less", "big", "large", "spot", "x")
	if next == len(tokens) || tokens[next].afterStop {
		if tokens[next-1].word == "x" || number > 0 && tokens[number-1].word == "x" {
			return Copies, ""
		}
		return "", ""
	}
	// In "two 8 GB jobs", the first number counts what follows the second.
	if numberIn(tokens[next].word) != "" && known().lengthAt(cue(Copies), tokens, next+2) > 0 {
		return Copies, ""
	}
	if unit := unitIn(tokens[next].word); unit != "" {
		noun := skip(tokens, next+1, "of", "more", "extra", "less")
		if known().lengthAt(cue(Disk), tokens, noun) > 0 {
			return Disk, unit
		}
		if known().lengthAt(cue(otherSize), tokens, noun) > 0 || known().endsBefore("holds-other-size", tokens, number) {
			return otherSize, unit
		}
		return Memory, unit
	}
	noun := skip(tokens, next, "of", "the", "our", "my", "its", "their", "running", "will", "run")
	if noun < len(tokens) && tokens[noun].kind == nameToken { // "4 of team-a's cores"
		noun = skip(tokens, noun+1, "is")
	}
	for _, at := range []int{next, noun} {
		for _, m := range measures {
			if known().lengthAt(cue(m), tokens, at) > 0 {
				return m, map[Measure]string{Memory: "Gi", Disk: "Gi"}[m]
			}
		}
	}
	return "", ""
}

// skip gives the first token from a position on that is none of some words.
func skip(tokens []token, from int, words ...string) int {
	for from < len(tokens) && slices.Contains(words, tokens[from].word) {
		from++
	}
	return min(from, len(tokens))
}

// amountsIn finds the numbers that are part of nothing else, and marks them.
func amountsIn(tokens []token) []Amount {
	var amounts []Amount
	latest := -1 // the token of the last of them
	for i, t := range tokens {
		if t.kind != wordToken {
			continue
		}
		a := Amount{Number: numberIn(t.word)}
		a.Of, a.Unit = measureAfter(tokens, i)
		switch {
		case factors[t.word] != "" && (i == 0 || tokens[i-1].word != "a"):
			a = Amount{Of: a.Of, Number: factors[t.word], Role: Factor}
		case a.Number != "" && i+1 < len(tokens) && tokens[i+1].word == "percent":
			a = percentAt(tokens, i)
		case t.word == "a" && a.Of == GPUs:
			a.Number = "1"
		case a.Number == "" || t.word == "one" && !isCount(tokens, i, a.Of):
			continue
		default:
			a.Role = roleOf(tokens, i)
		}
		if a.Of == "" {
			a.Of, a.Unit = measureBefore(tokens, i)
		}
		a.isGoal = known().endsBefore("goal", tokens, i)
		if (a.Of == "" || isTimes(tokens, i)) && latest >= 0 && corrects(tokens, latest, i) {
			a = inPlaceOf(amounts[len(amounts)-1], a, tokens, latest, i)
		}
		tokens[i].kind = numberToken
		latest = i
		amounts = append(amounts, a)
	}
	return amounts
}

// corrects reports whether a number is meant in place of an earlier one, with no other between them, such as that of a term.
func corrects(tokens []token, earlier, number int) bool {
	isNumber := func(t token) bool { return t.kind == numberToken }
	start := number
	if hasOwnRole(tokens, number) {
		start--
	}
	return known().endsBefore("correction", tokens, start) && !slices.ContainsFunc(tokens[earlier+1:number], isNumber)
}

func hasOwnRole(tokens []token, number int) bool {
	return tokens[number-1].word == "by" || tokens[number-1].word == "to"
}

func isTimes(tokens []token, number int) bool { return wordAfter(tokens, number) == "x" }

func wordAfter(tokens []token, i int) string {
	if i+1 == len(tokens) {
		return ""
	}
	return tokens[i+1].word
}

// inPlaceOf gives a correction what it leaves unsaid. After "double" a number stands for itself, and after "50%" it is a
// percentage too.
func inPlaceOf(earlier, a Amount, tokens []token, earlierAt, at int) Amount {
	followsPercent := wordAfter(tokens, earlierAt) == "percent" && a.Role != Factor && tokens[at-1].word != "to"
	switch {
	case isTimes(tokens, at) && earlier.Of != Copies:
		return Amount{Of: earlier.Of, Number: a.Number, Role: Factor}
	case followsPercent || wordAfter(tokens, at) == "percent":
		return Amount{Of: earlier.Of, Number: factorOfPercentAt(tokens, at), Role: Factor}
	case earlier.Role == Factor || a.Role == Factor || hasOwnRole(tokens, at):
		earlier.Number, earlier.Role = a.Number, a.Role
	default:
		earlier.Number = a.Number
	}
	return earlier
}

// percentAt reads "50% more" and "down by 20%" as factors. Any other share is what the person has seen, and no wish.
func percentAt(tokens []token, i int) Amount {
	factor := factorOfPercentAt(tokens, i)
	if roleOf(tokens, i) != Step || factor == "1" {
		return Amount{Role: had}
	}
	measure, _ := measureAfter(tokens, i+1)
	return Amount{Of: measure, Number: factor, Role: Factor}
}

func factorOfPercentAt(tokens []token, i int) string {
	percent, _ := strconv.ParseFloat(numberIn(tokens[i].word), 64) // a range counts as 0
	if known().cuesIn(tokens)["down"] {
		percent = -percent
	}
	return strconv.FormatFloat((100+percent)/100, 'f', -1, 64)
}

// isCount tells "one core" and "just one" from "that one" and "for one job".
func isCount(tokens []token, i int, of Measure) bool {
	if i > 0 && slices.Contains([]string{"just", "only"}, tokens[i-1].word) && tokens[i].closes {
		return true
	}
	return of != "" && i+1 < len(tokens) && !slices.Contains([]string{"job", "pod", "of", "worker", "machine"}, tokens[i+1].word)
}

// measureBefore reads "cores to 8", "cores from 4 to 8" and "memory: 14".
func measureBefore(tokens []token, number int) (Measure, string) {
	between := strings.Fields("from to at of by for in on down up back quota limit cap count is")
	start := number
	for ; start > 0; start-- {
		before := tokens[start-1]
		isOldValue := before.kind == numberToken && start > 1 && tokens[start-2].word == "from"
		if before.kind != nameToken && !isOldValue && !slices.Contains(between, before.word) {
			break
		}
	}
	for _, m := range []Measure{Memory, Cores, GPUs, Pods} {
		if known().endsBefore(cue(m), tokens, start) {
			return m, map[Measure]string{Memory: "Gi"}[m]
		}
	}
	return "", ""
}

func roleOf(tokens []token, number int) Role {
	v := known()
	isBound := v.endsBefore("beyond", tokens, number) && slices.ContainsFunc(tokens[:number], isNegation)
	stepLeads := v.endsBefore("step", tokens, number) && tokens[number-1].word != "take" || strings.HasPrefix(tokens[number].typed, "+")
	switch {
	case isBound:
		return Whole
	case describes(tokens, number):
		return had
	case v.endsBefore("target", tokens, number):
		return Whole
	case stepLeads || stepFollows(tokens, number):
		return Step
	default:
		return Whole
	}
}

// describes reports whether a number says how things are: "I have 8 GB", "a 90 GB file" or "8 GB is not enough".
func describes(tokens []token, number int) bool {
	v := known()
	isOfData := v.lengthAt("data", tokens, skip(tokens, number+2, "of")) > 0 || v.endsBefore("data-is", tokens, number)
	isJudged := v.lengthAt("had-after", tokens, number+1) > 0 || v.lengthAt("had-after", tokens, number+2) > 0
	isHeld := v.endsBefore("had", tokens, number) && !tokens[number].afterStop && !wishesToHave(tokens, number)
	return isOfData || isJudged || isHeld || numberIn(tokens[number].word) == "0"
}

// stepFollows finds the "more" of "4 GB more", and the "back" of "4 of our cores back".
func stepFollows(tokens []token, number int) bool {
	const near = 3
	for i := number + 1; i < len(tokens) && !tokens[i].opens; i++ {
		isNear := i <= number+near || tokens[number+1].word == "of" && tokens[i].word == "back"
		if isNear && known().lengthAt("step-after", tokens, i) > 0 {
			return true
		}
	}
	return false
}

func isNegation(t token) bool { return t.word == "not" || t.word == "never" || t.word == "no" }

// wishesToHave tells "can I have 8 GB" and "what if it had 8 GB" from "I have 8 GB".
func wishesToHave(tokens []token, number int) bool {
	if !slices.Contains([]string{"have", "had", "has", "got", "used", "using", "for", "uses"}, tokens[number-1].word) {
		return false
	}
	for i := number - 1; i >= 0; i-- {
		if known().lengthAt("modal", tokens, i) > 0 {
			return true
		}
		if tokens[i].afterStop {
			break
		}
	}
	return false
}

// Settings lists the amounts of a text as the settings of one job or pool. It is false if one thing has two.
func Settings(text string) ([]string, bool) {
	keys := map[Measure]string{Memory: "memory", Cores: "cpu", GPUs: "gpu", Disk: "ephemeral-storage", Machines: "machines", Copies: "concurrent"}
	tokens := asWords(tokenize(text))
	seen := map[Measure]bool{}
	var settings []string
	for _, a := range amountsIn(tokens) {
		if keys[a.Of] == "" || a.Role == Factor {
			continue
		}
		if seen[a.Of] {
			return nil, false
		}
		seen[a.Of] = true
		settings = append(settings, keys[a.Of]+"="+a.Text())
	}
	return append(settings, settingsIn(tokens)...), true
}

// settingsIn lists the words that are written as KEY=VALUE.
func settingsIn(tokens []token) (settings []string) {
	for _, t := range tokens {
		if grammar.IsSetting(t.typed) {
			settings = append(settings, WithoutSlip(t.typed))
		}
	}
	return settings
}

// WithoutSlip corrects the key of a setting such as memroy=6Gi. Any other word stays as it is.
func WithoutSlip(word string) string {
	key, value, isSetting := strings.Cut(word, "=")
	if !isSetting {
		return word
	}
	return known().corrected(key) + "=" + value
}
