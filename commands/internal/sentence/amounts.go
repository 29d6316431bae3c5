package sentence

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/internal/grammar"
)

// An amount starts a word, so that the end of "gpu-4-300gb" is none.
var amountRules = []struct {
	key     string
	pattern *regexp.Regexp
}{
	{"ephemeral-storage", anyOf(`(\d[\d.,-]* ?[mgt]i?b?) (?:of )?(?:disk|storage|space|scratch)`)},
	{"memory", anyOf(`(\d[\d.,-]* ?(?:[gt]i?b?|mi?b|mi|(?:mega|giga|tera)bytes?|gigs?))`)},
	{"cpu", anyOf(`(\d[\d.,-]*) ?(?:cores?|v?cpus?)`)},
	{"gpu", anyOf(`(\d[\d.,-]*) ?gpus?`)},
	{"machines", anyOf(`(\d[\d.,-]*) (?:machines?|instances?|vms?)`)},
	{"concurrent", anyOf(`(\d+) (?:(?:such )?(?:jobs|copies|of them)(?: at once| at a time| in parallel)?|at once|at a time|in parallel)`)},
}

// AmountsIn returns the settings that a text gives, and the text without them. It returns both even with an error,
// which says that one thing has two amounts.
func AmountsIn(text string) (settings []string, rest string, err error) {
	for _, rule := range amountRules {
		for n := 0; rule.pattern.MatchString(text); n++ {
			match := rule.pattern.FindStringSubmatch(text)
			value := strings.ReplaceAll(match[1], " ", "")
			value = gigs.ReplaceAllString(value, "GB")
			settings = append(settings, rule.key+"="+value)
			text = strings.Replace(text, match[0], " ", 1)
			if n > 0 {
				err = errors.New("two amounts of one thing")
			}
		}
	}
	for _, word := range strings.Fields(text) {
		if grammar.IsSetting(Bare(word)) {
			settings = append(settings, Bare(word))
		}
	}
	return settings, text, err
}

// jobNumber is a name such as 12, 12.0 or queue#12.0.
var jobNumber = regexp.MustCompile(`^(?:[^#]*#)?\d+(?:\.\d+)?$`)

// isAmount tells the 12 of "12 GB" from that of "job 12" and from 12.0, which name jobs.
func isAmount(words []string, i int) bool {
	word := Bare(words[i])
	if !jobNumber.MatchString(word) {
		return false
	}
	if i > 0 && comesBeforeJob(words[i-1]) {
		return false
	}
	if !strings.ContainsAny(word, ".#") {
		return true
	}
	if i+1 == len(words) {
		return false
	}
	next := Bare(words[i+1])
	return grammar.IsUnit(next) || resource.MatchString(next)
}

func comesBeforeJob(word string) bool {
	return slices.Contains([]string{"job", "cluster", "why", "about"}, strings.ToLower(Bare(word)))
}
