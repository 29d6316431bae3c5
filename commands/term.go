package commands

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// A request lasts for good, unless its line has for= or until=.

const (
	forKey   = "for"
	untilKey = "until"

	longestTerm = 366 * calendar.Day
)

var (
	termSetting = regexp.MustCompile(`^(?is)-{0,2}(for|until)=(.*)$`)
	forGood     = regexp.MustCompile(`^(?i)(?:ever|forever|always|permanent(?:ly)?)$`)
)

func isTermKey(a storage.Argument) bool { return a.Key == forKey || a.Key == untilKey }

// withTermKeys adds the keys that every request takes.
func (k keySet) withTermKeys() keySet {
	return keySet{all: append(slices.Clone(k.all), forKey, untilKey), hints: slices.Insert(slices.Clone(k.hints), min(len(k.hints), 3), forKey, untilKey)}
}

// joinTerm makes one word of a term that is typed as several, such as "for=3 days" or "until=April 15, 2026".
func joinTerm(words []grammar.Word, now time.Time) []grammar.Word {
	const mostWords = 6
	i := slices.IndexFunc(words, func(w grammar.Word) bool { return termSetting.MatchString(w.Text) })
	if i < 0 {
		return words
	}
	match := termSetting.FindStringSubmatch(words[i].Text)
	key := strings.ToLower(match[1])
	for end := min(i+mostWords, len(words)); end > i; end-- {
		phrase := strings.Join(append([]string{match[2]}, grammar.Texts(words[i+1:end])...), " ")
		parts := strings.Fields(strings.TrimRight(phrase, ",;:."))
		value := strings.Join(parts, "")
		if key == untilKey {
			value = strings.Join(parts, "-")
		}
		if readsAsTerm(key, value, now) {
			return slices.Concat(words[:i], []grammar.Word{{Text: key + "=" + value}}, words[end:])
		}
	}
	return words
}

// readsAsTerm is also true of a length or a date that will be refused, so that the refusal is of all its words.
func readsAsTerm(key, value string, now time.Time) bool {
	if key == forKey {
		_, err := calendar.Length(value)
		return err == nil || errors.Is(err, calendar.ErrUneven)
	}
	_, err := calendar.Deadline(value, now)
	return !errors.Is(err, calendar.ErrNoDate)
}

// wish is what a line's settings ask for.
type wish struct {
	values  platform.Settings // for the platform
	term    storage.Term
	hasTerm bool // also for one that says "for good"
}

func wishIn(s platform.Settings, now time.Time) (wish, error) {
	length, hasLength := s.Get(forKey)
	date, hasDate := s.Get(untilKey)
	w := wish{hasTerm: hasLength || hasDate}
	w.values = slices.DeleteFunc(slices.Clone(s), isTermKey)
	var err error
	switch {
	case hasLength && hasDate:
		err = errors.New("for= and until= each give the end; give only one of them")
	case hasLength:
		w.term.For, err = readLength(length)
	case hasDate:
		w.term.Until, err = readUntil(date, now)
	}
	return w, err
}

// readLength gives 0 for good.
func readLength(text string) (time.Duration, error) {
	if forGood.MatchString(text) {
		return 0, nil
	}
	length, err := calendar.Length(text)
	switch {
	case err != nil && strings.HasPrefix(text, "0") && strings.Trim(text, "0.smhdw") == "":
		return 0, fmt.Errorf("for=%s is no time at all; write one such as for=3d, or leave it out for a change that stays", text)
	case err != nil:
		return 0, fmt.Errorf("for: %w", err)
	case length > longestTerm:
		return 0, fmt.Errorf("for=%s is longer than a year; write less, or leave it out for a change that stays", text)
	}
	return length, nil
}

func readUntil(text string, now time.Time) (time.Time, error) {
	until, err := calendar.Deadline(text, now)
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("until: %w", err)
	case !until.After(now):
		return time.Time{}, fmt.Errorf("until: %s has passed, as it is now %s; write a later date, or a length such as for=3d", prose.Moment(until), prose.Moment(now))
	case until.Sub(now) > longestTerm:
		return time.Time{}, fmt.Errorf("until: %s is more than a year away; write an earlier date, or leave it out for a change that stays", prose.Moment(until))
	}
	return until, nil
}

var errNoEnd = errors.New("this request can have no end, since I cannot take back a provider's quota or new workers; leave out for= and until=")

// now is the database's clock, or without one the system's.
func (d *Desk) now() time.Time {
	if d.Store == nil {
		return time.Now().UTC()
	}
	return d.Store.Now()
}
