package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A value is a secret if its name ends like one. So "--token-file", "secretName" and the quota "secrets" name none.

var secretName = regexp.MustCompile(`^(?:(?i:.*(?:token|password|passwd|passphrase|secret|credentials?|` +
	`(?:api|access|secret|private|account|auth|license|encryption|signing|master|subscription)[_.-]?key|key[_-](?:data|base))` +
	`|(?:.*[_.-])?(?:pass|pwd|authz?|sig|signature))|.*(?:_KEY|_PAT|_PW))$`)

// nameEndings are a quick test for secretName, and for spokenName.
var nameEndings = strings.Fields("token password passwd passphrase secret credential credentials key data base pass pwd auth authz sig signature _pat _pw bearer")

// nameKeywords are a quick test for a whole text: every name that mayBeSecretName or hasSecretWord holds one.
var nameKeywords = newKeywords(append([]string{"code"}, nameEndings...)...)

// A form is one way to give a name its value.
type form struct {
	// before must match up to the name. It is nil if anything may stand there.
	before *regexp.Regexp
	// after must match from the name's end, and has the value in its one group.
	after    *regexp.Regexp
	harmless func(name, value string) bool
	// inWords is set for a sentence, where only a spokenName counts.
	inWords bool
	// assigns is set where the text plainly gives a name its value, so that a likelyName counts too.
	assigns bool
}

func after(pattern string) *regexp.Regexp { return regexp.MustCompile(`^` + pattern) }

// forms are tried in order, and the first that finds a secret counts.
var forms = []form{
	{ // A container's variable: {"name": "API_KEY", "value": "…"}, in JSON, YAML or as Go prints it.
		before:   regexp.MustCompile(`[nN]ame` + closing + `: *` + closing + `$`),
		after:    after(closing + `(?:[,\s]|\\n)+` + closing + `[vV]alue` + closing + `: *(` + quoted + `|[^\s,}]*)`),
		harmless: isPlaceholder,
		assigns:  true,
	},
	{ // The same without its fields' names: {API_KEY … nil}
		before:   regexp.MustCompile(`\{$`),
		after:    after(` ([^\s{}]+) <?nil>?\}`),
		harmless: isPlaceholder,
		assigns:  true,
	},
	{ // <password>…</password>
		before:   regexp.MustCompile(`<$`),
		after:    after(`>([^<\s]+)</`),
		harmless: isPlaceholder,
	},
	{ // In a link within a link, "=" is %3D and "&" is %26.
		after:    after(`%3[Dd]((?:[^\s&"'<>\\%]|%[^2\s]|%2[^6\s])+)`),
		harmless: isPlaceholder,
	},
	{ // In a link, a value ends at the next parameter.
		before:   regexp.MustCompile(`[?&]$`),
		after:    after(`=([^\s&"'<>\\]*[^\s&"'<>\\.,;:)\]}])`),
		harmless: isPlaceholder,
		assigns:  true,
	},
	{ // --token=…, API_KEY=…
		after:    after(closing + `(?:=|[ \t]+=>?[ \t]+)` + value),
		harmless: isPlaceholder,
		assigns:  true,
	},
	{ // --password …, also as two items of a list.
		after: after(`(?:[ \t]+|\\?["'], *)` + value),
		harmless: func(name, value string) bool {
			isFlag := strings.HasPrefix(name, "-")
			return !isFlag || isPlaceholder(name, value) || strings.HasPrefix(value, "-") || slices.Contains(wordsAfterFlag, value)
		},
	},
	{ // "password": "…"
		after:    after(closing + `[ \t]*:[ \t]*(` + quoted + `)`),
		harmless: isPlaceholder,
		assigns:  true,
	},
	{ // A line of YAML, or a header. Its value is a secret even if it is a plain word.
		before: regexp.MustCompile(`(?:^|\n)[ \t-]*$`),
		after:  after(`:[ \t]+([^\s"']+)[ \t\r]*(?:\n|$)`),
		harmless: func(name, value string) bool {
			return isPlaceholder(name, value) || camelCase.MatchString(value) || assignment.MatchString(value)
		},
	},
	{ // Errors put a colon after any word: "failed to fetch token: timed out".
		after:    after(closing + `:[ \t]*(` + bare + `)`),
		harmless: isOrdinary,
	},
	{ // "the password is …", "Bearer …"
		after:    after(`(?: is| was)?:? ` + value),
		harmless: isOrdinary,
		inWords:  true,
	},
}

var (
	spokenName     = regexp.MustCompile(`(?i)(?:^|[^\w./-])(?:password|passphrase|token|(?:api|access|secret) key|bearer)$`)
	wordsAfterFlag = strings.Fields("is was are flag option argument must may can cannot and or to for in on with not requires required needs has")
)

func isOrdinary(name, value string) bool {
	return isPlaceholder(name, value) || !isPassword(name, value) && !looksRandom(value)
}

const longestName = 100

// maskNamed looks at each word by itself, since a pattern that searched the whole text would slow a storm of events.
func maskNamed(text string) string {
	var out strings.Builder
	copied := 0
	for start := 0; start < len(text); {
		length := strings.IndexFunc(text[start:], endsName)
		if length < 0 {
			break
		}
		end := start + length
		next := end + 1
		word := text[max(start, end-longestName):end]
		if mayBeSecretName(word) || hasSecretWord(word) {
			found := valueAfter(text, start, end)
			if found.isSecret {
				out.WriteString(text[copied:found.start] + masked)
				copied = found.end
				next = found.end
			}
			// A harmless value may hold the next name, as in "token: password=…". Only its last bytes are read
			// again, so that the time stays linear.
			next = max(next, found.end-2*longestName)
		}
		start = next
	}
	return out.String() + text[copied:]
}

func endsName(r rune) bool { return !isAlphanumeric(r) && r != '_' && r != '-' && r != '.' }

func mayBeSecretName(word string) bool {
	endsIn := func(ending string) bool {
		return len(word) >= len(ending) && strings.EqualFold(word[len(word)-len(ending):], ending)
	}
	return slices.ContainsFunc(nameEndings, endsIn)
}

// namedValue is where a value stands in a text.
type namedValue struct {
	start, end int
	isSecret   bool
}

// valueAfter takes the place of a name. If no form finds a secret, it gives the longest value that one found.
func valueAfter(text string, start, end int) (longest namedValue) {
	name := text[start:end]
	before := text[max(start-longestName, 0):start]
	isSecretName := secretName.MatchString(name) || variantName.MatchString(name)
	isLikely := !isSecretName && likelyName(before, name)
	for _, f := range forms {
		applies := isSecretName || isLikely && f.assigns
		if f.inWords {
			applies = spokenName.MatchString(text[max(start-len("access  "), 0):end])
		}
		if !applies {
			continue
		}
		match := f.after.FindStringSubmatchIndex(text[end:])
		if match == nil || f.before != nil && !f.before.MatchString(before) {
			continue
		}
		var found namedValue
		found.start, found.end = unquoted(text, end+match[2], end+match[3])
		if strings.HasPrefix(text[found.start:], masked) {
			return namedValue{}
		}
		value := text[found.start:found.end]
		found.isSecret = value != "" && !f.harmless(name, value)
		if isLikely && !f.inWords {
			found.isSecret = found.isSecret && likelyValue(name, value)
		}
		if found.isSecret {
			return found
		}
		if found.end > longest.end {
			longest = found
		}
	}
	return longest
}
