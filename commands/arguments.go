package commands

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/secret"
	"github.com/quotabot/quotabot/storage"
)

const longestReason = 1000

var (
	startsWithKey = regexp.MustCompile(`^[A-Za-z][\w./-]*=`)
	bareSize      = regexp.MustCompile(`^(?i)-?[\d.]+(?:[kmgt]i?b?)?$`)
	taskID        = regexp.MustCompile(`^T\d{1,9}$`)
)

// arguments are what follows a command's name or id: first the settings, and then the reason.
type arguments struct {
	settings platform.Settings
	reason   grammar.Reason
}

// keySet is the keys that a subject takes.
type keySet struct {
	all   []string
	hints []string // those that may be named to the asker
}

// find gives a key in its own spelling.
func (k keySet) find(typed string) (string, bool) {
	i := slices.IndexFunc(k.all, func(key string) bool { return strings.EqualFold(key, typed) })
	if i < 0 {
		return "", false
	}
	return k.all[i], true
}

func (k keySet) unknown(typed string) error {
	const mostNamed = 8
	usual := slices.Clone(k.hints)
	if len(usual) > mostNamed {
		usual = append(usual[:mostNamed], fmt.Sprintf("and %d more", len(usual)-mostNamed))
	}
	return fmt.Errorf("there is no setting %q here; %s", typed, input.Hint(typed, k.hints, "there are "+strings.Join(usual, ", ")))
}

// parseArguments takes settings until the first word of a reason that is not in quotes. A setting after that is left
// in the reason, where it raises a doubt.
func parseArguments(words []grammar.Word, keys keySet) (arguments, error) {
	var a arguments
	for len(words) > 0 {
		word := words[0]
		typedKey, typedValue, isSetting := grammar.CutSetting(word.Text)
		if isReasonKey(word) || !isSetting {
			// As from a script that quotes all of its settings as one word.
			if len(a.settings) == 0 && startsWithKey.MatchString(word.Text) {
				word.Quoted = false
			}
			part := grammar.Reason{asReason(word)}
			a.reason = append(a.reason, part...)
			words = words[1:]
			if !part.Quoted() {
				break
			}
			continue
		}
		key, known := keys.find(typedKey)
		if !known && word.Quoted && len(a.settings) > 0 {
			break
		}
		if !known {
			return arguments{}, keys.unknown(typedKey)
		}
		if _, repeated := a.settings.Get(key); repeated {
			return arguments{}, fmt.Errorf("%s is given twice; give it once", key)
		}
		var value string
		value, words = valueWithUnit(typedValue, words[1:])
		a.settings = append(a.settings, storage.Argument{Key: key, Value: value})
	}
	a.reason = append(a.reason, reasonIn(words)...)
	if task, given := a.settings.Get("task"); given && !taskID.MatchString(task) {
		return arguments{}, fmt.Errorf("task=%q is not a task's id; write it like T123456", task)
	}
	return a, checkLength(a.reason)
}

// valueWithUnit joins the two words of "memory=12 GB", and drops the comma of "memory=12Gi, as it has grown".
func valueWithUnit(value string, following []grammar.Word) (whole string, rest []grammar.Word) {
	const punctuation = ",;:."
	isNumber := strings.Trim(value, "-0123456789.") == ""
	if isNumber && len(following) > 0 && grammar.IsUnit(strings.TrimRight(following[0].Text, punctuation)) {
		value += " " + following[0].Text
		following = following[1:]
	}
	return strings.TrimRight(value, punctuation), following
}

var reasonKey = regexp.MustCompile(`^(?i)-{0,2}reason=`)

func isReasonKey(w grammar.Word) bool { return reasonKey.MatchString(w.Text) }

// asReason takes reason=TEXT for a text in quotes. A form or a shell has no other way to mark one.
func asReason(w grammar.Word) grammar.Word {
	if isReasonKey(w) {
		return grammar.Word{Text: reasonKey.ReplaceAllString(w.Text, ""), Quoted: true}
	}
	return w
}

func reasonIn(words []grammar.Word) grammar.Reason {
	var reason grammar.Reason
	for _, w := range words {
		reason = append(reason, asReason(w))
	}
	return reason
}

func checkLength(reason grammar.Reason) error {
	if utf8.RuneCountInString(reason.Text()) > longestReason {
		return fmt.Errorf("that text is longer than %d characters; shorten it, or give a link", longestReason)
	}
	return nil
}

// stored is a reason as it is kept, shown and published.
func stored(reason grammar.Reason) string {
	return secret.Mask(strings.ToValidUTF8(reason.Text(), "?"))
}
