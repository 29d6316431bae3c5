package commands

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

var (
	selections = []notify.Selection{notify.OnlyOpen, notify.EveryState, notify.OnlyApproved, notify.OnlyDenied}
	filterKeys = []string{"since", "until", "scope"}
)

// requestFilter is what was typed after "requests".
type requestFilter struct {
	notify.RequestFilter
	source storage.SourceName // from a scope that is written SOURCE:SCOPE
	within string             // the pattern without that
}

func selectionNamed(word string) (notify.Selection, bool) {
	selection := notify.Selection(strings.TrimPrefix(strings.ToLower(word), "--"))
	return selection, slices.Contains(selections, selection)
}

func (d *Desk) parseRequestFilter(usage notify.Usage, words []string) (requestFilter, error) {
	var f requestFilter
	var given []string
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		selection, isSelection := selectionNamed(word)
		key, value, isSetting := strings.Cut(word, "=")
		key = strings.ToLower(strings.TrimLeft(key, "-"))
		switch {
		case isSelection && f.Selection != "" && f.Selection != notify.EveryState && selection != notify.EveryState:
			return f, misuse(usage, "give one of open, approved and denied")
		case isSelection:
			if f.Selection == "" || selection != notify.EveryState { // "all approved" is "approved"
				f.Selection = selection
			}
			continue
		case !isSetting:
			return f, misuse(usage, fmt.Sprintf("requests takes no name by itself; for the requests of a scope, put scope= before %q", word))
		case !slices.Contains(filterKeys, key):
			return f, fmt.Errorf("there is no setting %q here; %s", key, input.Hint(key, filterKeys, "there are since, until and scope"))
		case slices.Contains(given, key):
			return f, fmt.Errorf("%s is given twice; give it once", key)
		}
		given = append(given, key)
		if key != "scope" {
			value, words = withRestOfDate(value, words)
		}
		if err := d.setFilter(&f, key, value); err != nil {
			return f, fmt.Errorf("%s: %w", key, err)
		}
		f.Settings = append(f.Settings, key+"="+value)
	}
	if f.Selection == "" {
		f.Selection = notify.OnlyOpen
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return f, misuse(usage, "until must be later than since")
	}
	return f, nil
}

// withRestOfDate joins the words of "since=3 March".
func withRestOfDate(value string, following []string) (whole string, rest []string) {
	for len(following) > 0 && !strings.Contains(following[0], "=") {
		if _, isSelection := selectionNamed(following[0]); isSelection {
			break
		}
		value += " " + following[0]
		following = following[1:]
	}
	return strings.TrimSpace(value), following
}

func (d *Desk) setFilter(f *requestFilter, key, value string) error {
	if key == "scope" {
		return d.setScopeFilter(f, value)
	}
	period, err := calendar.PastPeriod(value, d.now())
	if key == "since" {
		f.Since = period.From
	} else {
		f.Until = period.To
	}
	return err
}

func (d *Desk) setScopeFilter(f *requestFilter, pattern string) error {
	f.Scope = pattern
	sources, within := d.SourcesFor(pattern)
	if within != pattern {
		f.source = sources[0].Name
	}
	f.within = strings.ToLower(within)
	_, err := path.Match(f.within, "")
	if err != nil || within == "" {
		return fmt.Errorf("%q is no name or pattern; write one such as team-a or team-*", pattern)
	}
	return nil
}

// inScope goes by each scope that a request changes.
func (f requestFilter) inScope(r storage.Request) bool {
	if f.Scope == "" {
		return true
	}
	matches := func(scope quota.Scope) bool {
		return platform.Matches(f.within, quota.Scope(strings.ToLower(string(scope))))
	}
	return (f.source == "" || f.source == r.Source) && slices.ContainsFunc(scopesOf(r.Revision), matches)
}

// keeps dates an approved or a denied request by that decision, and any other by when it was made.
func (f requestFilter) keeps(r storage.Request) bool {
	at := notify.DateIn(f.Selection, r)
	isOutOfState := at.IsZero() || f.Selection == notify.OnlyOpen && !r.State.Open()
	return !isOutOfState && f.inPeriod(at) && f.inScope(r)
}

func (f requestFilter) inPeriod(at time.Time) bool {
	return !at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until))
}
