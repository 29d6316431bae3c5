package secret

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// A shape finds a vendor's token by its own look, with nothing around it.
type shape struct {
	keywords []string // in lower case; a word that has none of them cannot match
	pattern  func() *regexp.Regexp
}

// newShape compiles its pattern at first use, as most are never needed.
func newShape(pattern string, keywords ...string) shape {
	return shape{keywords, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })}
}

// shapes are those of gitleaks, after a few of our own. Its scanner is not used: it is made for repositories, and
// passes over a token that a comma follows or a line that says "gitleaks:allow".
var shapes = sync.OnceValue(func() []shape {
	all := []shape{
		// A log may cut a token short, and gitleaks goes by exact lengths.
		newShape(`\b(?:gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w.-]{16,}|xox[a-z]-\d[\w-]{9,}|xapp-\d-[\w-]{10,}|hf_[a-zA-Z0-9]{20,})`, "gh", "github_pat_", "glpat-", "xox", "xapp-", "hf_"),
		newShape(`\b(?:sk-(?:ant|proj)-[\w-]{20,}|sk-[a-zA-Z0-9]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b)`, "sk-", "akia", "asia"),
		newShape(`eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*)*`, "eyj"), // any JWT
		// Google's access tokens and client secrets, Matrix's and Phabricator's tokens, and a PEM block in base64.
		newShape(`\b(?:ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|syt_\w{20,}|(?:api|cli)-[a-z2-7]{28}$|LS0tLS1CRUdJTi[\w+/=]{20,})`, "ya29.", "gocspx-", "syt_", "api-", "cli-", "ls0tls1crudjti"),
	}
	var file struct {
		Rules []struct {
			Regex, Path string
			Keywords    []string
		}
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		panic(err) // the text is part of the binary, and every test reads it
	}
	for _, r := range file.Rules {
		// A rule that starts with a name would take "sentry:" and an image's hash for a key. Names are left to names.go.
		goesByName := strings.Contains(r.Regex, `[\w.-]{0,50}?`)
		if r.Path == "" && !goesByName {
			all = append(all, newShape(r.Regex, r.Keywords...))
		}
	}
	return all
})

var shapeKeywords = sync.OnceValue(func() *keywords {
	var all []string
	for _, s := range shapes() {
		all = append(all, s.keywords...)
	}
	return newKeywords(all...)
})

const shortestToken = 16

// maskTokens tries each long word by itself, which is quick since ordinary text has few.
func maskTokens(text string) string {
	var out strings.Builder
	copied := 0
	for start := 0; start < len(text); {
		end := start
		for end < len(text) && inToken[text[end]] {
			end++
		}
		if end-start >= shortestToken {
			word := strings.TrimRight(text[start:end], ".:")
			if safe := maskWord(word); safe != word {
				out.WriteString(text[copied:start] + safe)
				copied = start + len(word)
			}
		}
		start = end + 1
	}
	return out.String() + text[copied:]
}

// inToken says of each byte whether a token may have it.
var inToken = func() (table [256]bool) {
	for c := range table {
		table[c] = isAlphanumeric(rune(c)) || strings.ContainsRune("_-.+/=:~", rune(c))
	}
	return table
}()

func isAlphanumeric(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}

func maskWord(word string) string {
	if len(word) < shortestToken {
		return word
	}
	lower := strings.ToLower(word)
	if !shapeKeywords().in(lower) {
		return word
	}
	for _, s := range shapes() {
		if containsAny(lower, s.keywords) {
			word = s.pattern().ReplaceAllLiteralString(word, masked)
		}
	}
	return word
}
