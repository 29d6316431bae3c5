package commands

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

var (
	prefix = regexp.MustCompile(`^(?i)[/!@]?quota(?:bot)?:?(?:[\s\x{a0}]+|$)`)
	// A word after an opening fence is its language only if it is alone on that line.
	fence = regexp.MustCompile("```(?:sh|bash|shell|console|text|txt|csv|ya?ml)?(\\n)|`")
	// A quote counts only where a word or a value starts, so that the apostrophe in "it's" is just a letter.
	token = regexp.MustCompile(`([^\s="']+=)?(?:"([^"]*)"|'((?:[^']|'\\'')*)')(?:\s|$)|\S+`)
)

// Words splits a line of chat into a command and its arguments. What follows "explain" stays one text.
func Words(line string) []string {
	line = prefix.ReplaceAllString(strings.TrimSpace(fence.ReplaceAllString(line, "$1")), "")
	if fields := strings.Fields(line); len(fields) > 1 && strings.EqualFold(fields[0], "explain") {
		return []string{"explain", strings.TrimSpace(strings.TrimPrefix(line, fields[0]))}
	}
	var words []string
	for _, m := range token.FindAllStringSubmatch(input.Plain(line), -1) {
		if m[2]+m[3] == "" {
			words = append(words, strings.TrimSpace(m[0]))
		} else {
			words = append(words, m[1]+m[2]+strings.ReplaceAll(m[3], `'\''`, "'"))
		}
	}
	return words
}

// takeFlag removes a word such as "details" or "--details", and reports whether it was there.
func takeFlag(words *[]string, names ...string) bool {
	before := len(*words)
	*words = slices.DeleteFunc(*words, func(w string) bool { return slices.Contains(names, strings.ToLower(w)) })
	return len(*words) < before
}

// settings are a command's key=value arguments, in the order typed.
type settings []storage.Setting

var (
	pair     = regexp.MustCompile(`^-{0,2}([A-Za-z][\w./-]*(?::\w+)?)=(\S*(?: [A-Za-z]+)?)$`)
	unitWord = regexp.MustCompile(`^(?i:[kmgt]i?b?|(?:kilo|mega|giga|tera)bytes?|cores?)$`)
	bareSize = regexp.MustCompile(`^(?i)-?[\d.]+(?:[kmgt]i?b?)?$`)
	taskID   = regexp.MustCompile(`^T\d{1,9}$`)
)

const longestReason = 1000

// parseSettings tells settings from the reason. Before the reason starts, an unknown key is an error; within it, only
// known keys count, so that neither a slip nor a late setting passes as text.
func parseSettings(words []string, keys []string) (settings, string, error) {
	var parsed settings
	var reason []string
	for i := 0; i < len(words); i++ {
		if text, isReason := strings.CutPrefix(words[i], "reason="); isReason {
			reason = append(reason, text)
			continue
		}
		m := pair.FindStringSubmatch(words[i])
		known := -1
		if m != nil {
			known = slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, m[1]) })
		}
		switch {
		case known >= 0:
			s := storage.Setting{Key: keys[known], Value: m[2]}
			if i+1 < len(words) && unitWord.MatchString(words[i+1]) && strings.Trim(s.Value, "-0123456789.") == "" {
				i++
				s.Value += " " + words[i]
			}
			if _, repeated := parsed.get(s.Key); repeated {
				return nil, "", fmt.Errorf("%s is given twice; give it once", s.Key)
			}
			parsed = append(parsed, s)
		case len(reason) > 0:
			reason = append(reason, words[i])
		case m != nil:
			return nil, "", fmt.Errorf("there is no setting %q here; %s", m[1], input.Hint(m[1], keys, "there are "+strings.Join(keys[:min(len(keys), 8)], ", ")))
		case bareSize.MatchString(words[i]) || i+1 < len(words) && slices.Contains(keys, strings.TrimSuffix(words[i], ":")) && strings.ContainsAny(words[i+1], "=0123456789"):
			return nil, "", fmt.Errorf("%q is not a setting; write it as KEY=VALUE, as in %s", words[i], exampleOf(keys))
		default:
			reason = append(reason, words[i])
		}
	}
	if task, given := parsed.get("task"); given && !taskID.MatchString(task) {
		return nil, "", fmt.Errorf("task=%q is not a task's id; write it like T123456", task)
	}
	text, err := reasonOf(reason)
	return parsed, text, err
}

func exampleOf(keys []string) string {
	return map[string]string{"memory": "memory=12Gi", "max": "max=50", "caps": "caps=split", fixKey: "fix=drain", "region": "N2_CPUS=512 region=us-central1"}[keys[0]]
}

func reasonOf(words []string) (string, error) {
	reason := strings.ToValidUTF8(strings.Join(strings.Fields(strings.Join(words, " ")), " "), "?")
	if len([]rune(reason)) > longestReason {
		return "", fmt.Errorf("the reason is longer than %d characters; shorten it, or give a link", longestReason)
	}
	return reason, nil
}

func (s settings) get(key string) (string, bool) {
	i := slices.IndexFunc(s, func(s storage.Setting) bool { return s.Key == key })
	if i < 0 {
		return "", false
	}
	return s[i].Value, true
}

// amount is 0 if the key was not given.
func (s settings) amount(key string, unit quota.Unit) (quota.Amount, error) {
	text, given := s.get(key)
	if !given {
		return 0, nil
	}
	amount, err := unit.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", key, err)
	}
	const mostThings = 1_000_000_000
	if unit == quota.Count && amount > mostThings {
		return 0, fmt.Errorf("%s: %q is too large; write a number up to a billion", key, text)
	}
	return amount, nil
}

// numbered reads an id such as R12, also as r12, #12 or 12.
func numbered(word, letter string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(word), "#"), letter), 10, 64)
	return n, err == nil && n > 0
}
