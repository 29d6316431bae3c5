package commands

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/internal/calendar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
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
	scopes []scopePattern
}

// scopePattern is one of those after scope=.
type scopePattern struct {
	source  storage.SourceName // empty unless it was written SOURCE:SCOPE
	pattern string             // in lower case
}

func (p scopePattern) matches(source storage.SourceName, scope quota.Scope) bool {
	return (p.source == "" || p.source == source) && platform.Matches(p.pattern, quota.Scope(strings.ToLower(string(scope))))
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
		if key != "scope" || strings.HasSuffix(value, ",") {
			value, words = withRestOfValue(value, words)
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

// withRestOfValue joins the words of "since=3 March", or of "scope=a, b".
func withRestOfValue(value string, following []string) (whole string, rest []string) {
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

func (d *Desk) setScopeFilter(f *requestFilter, list string) error {
	f.Scope = list
	for written := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		written = strings.TrimSpace(written)
		sources, within := d.SourcesFor(written)
		scope := scopePattern{pattern: strings.ToLower(within)}
		if within != written {
			scope.source = sources[0].Name
		}
		if _, err := path.Match(scope.pattern, ""); err != nil || within == "" {
			return fmt.Errorf("%q is no name or pattern; write one such as team-a or team-*, or several with commas", list)
		}
		f.scopes = append(f.scopes, scope)
	}
	return nil
}

// inScope goes by each scope that a request changes.
func (f requestFilter) inScope(r storage.Request) bool {
	for _, wanted := range f.scopes {
		if slices.ContainsFunc(scopesOf(r.Revision), func(scope quota.Scope) bool { return wanted.matches(r.Source, scope) }) {
			return true
		}
	}
	return len(f.scopes) == 0
}

// doubtScopes says why a list may be empty: no source has a scope that was asked for. Whoever may not see a source's
// scopes is not told which ones exist.
func (d *Desk) doubtScopes(ctx context.Context, call Call, f requestFilter) prose.Text {
	unknown := slices.Clone(f.scopes)
	var names []string
	for _, s := range d.Sources {
		if len(unknown) == 0 || !d.viewer(s, call).MayBrowse("") {
			return ""
		}
		state, err := d.open(ctx, s)
		if err != nil {
			return ""
		}
		for _, scope := range scopesIn(state).All {
			unknown = slices.DeleteFunc(unknown, func(p scopePattern) bool { return p.matches(s.Name, scope) })
			names = append(names, string(scope))
		}
	}
	if len(unknown) == 0 {
		return ""
	}
	return notify.NoSuchScope(unknown[0].pattern, input.Hint(unknown[0].pattern, names, "check its spelling"))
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
