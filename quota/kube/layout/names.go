package layout

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// What the names of files and keys tell. They only say where to look and what to try: a proof has the last word.

const defaultNamespace = "default"

var (
	// filler matches what people put around a namespace's name in that of a file.
	filler = regexp.MustCompile(`^(\d+|values|ns|namespace|tenant|project)[-_.]|[-_.](values|(resource-?)?quotas?|limit-?ranges?|limits)$|^(resource-?)?quotas?[-_.]`)
	// tierName matches the names of what is meant for many scopes, even while only one uses it.
	tierName = regexp.MustCompile(`(?i)tier|size|profile|preset|small|medium|large|gold|silver|bronze|standard|premium|(^|/)(plans?|classes|basic)($|[/.])`)
	// undeployedPath matches templates, examples and tests.
	undeployedPath = regexp.MustCompile(`(^|/)(templates|examples?|samples?|testdata|tests|e2e|goldens?|fixtures|__snapshots?__|docs)/|(\.|values[_-])(example|sample)\.\w+$`)
)

// namespaceIn takes the last folder or file of a path that has a namespace's name.
func (x *Index) namespaceIn(name string) quota.Scope {
	for _, part := range slices.Backward(strings.Split(strings.TrimSuffix(name, path.Ext(name)), "/")) {
		for _, word := range []string{part, filler.ReplaceAllString(part, "")} {
			if word != defaultNamespace && x.isNamespace[quota.Scope(word)] {
				return quota.Scope(word)
			}
		}
	}
	return ""
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

// namingKeys are those by which a mapping says whose it is.
var namingKeys = []string{"namespace", "name", "tenant", "project", "team", "id"}

// keyThatNames returns the key by which a mapping says that it is name's, or "". A namespace outranks the other keys.
func keyThatNames(mapping *patch.Node, name string) string {
	for _, key := range namingKeys {
		if mapping.Get(key).Text() == name {
			return key
		}
		if key == "namespace" && mapping.Get(key).Scalar() {
			break
		}
	}
	return ""
}

var punctuation = strings.NewReplacer("-", "", "_", "", ".", "")

// standsFor takes team-a, team_a, teamA, team-a-quota and a for the namespace team-a.
func standsFor(key string, scope quota.Scope) bool {
	_, err := strconv.Atoi(key)
	if err == nil {
		return key == string(scope)
	}
	sameLetters := strings.EqualFold(punctuation.Replace(key), punctuation.Replace(string(scope)))
	return sameLetters || mentions(key, scope) || strings.HasSuffix(string(scope), "-"+key)
}

// mentions reports whether a key or a file's path has a namespace's name in it as a whole word.
func mentions(text string, scope quota.Scope) bool {
	words := "-" + separators.Replace(text) + "-"
	return strings.Contains(words, "-"+string(scope)+"-")
}

var separators = strings.NewReplacer("/", "-", ".", "-", "_", "-")
