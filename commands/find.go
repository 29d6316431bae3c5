package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// found is a subject, and where it was found.
type found struct {
	platform.Subject
	state  platform.State
	viewer viewer
	unread []storage.SourceName // that might have the name too
}

// withSource adds which source an answer is from, if another that could not be read might have been meant.
func (f found) withSource(m prose.Message) prose.Message {
	return notify.FromSource(m, f.viewer.source.Name, f.unread)
}

// keySet keeps out of the hints those keys that name other tenants.
func (f found) keySet() keySet {
	keys := f.Keys(f.viewer.Viewer)
	hints := slices.DeleteFunc(slices.Clone(keys.All), func(key string) bool { return slices.Contains(keys.Hidden, key) })
	return keySet{all: keys.All, hints: hints}
}

var errNoSource = errors.New("there is nothing to read; name a dump or a folder with --from PATH, or a configuration with --config FILE")

// search is what the sources have under one name.
type search struct {
	name    string // as it was typed
	local   string // without its source
	matches []found
	read    []found // each source that could be read, without a subject
	unread  []storage.SourceName
	trouble error // with the first of those
}

// find looks a name up across the sources, or in one if it is written SOURCE:NAME. If it is ambiguous, it asks.
func (d *Desk) find(ctx context.Context, call Call, name string) (found, error) {
	if len(d.Sources) == 0 {
		return found{}, errNoSource
	}
	s := d.search(ctx, call, name)
	switch {
	case len(s.matches) > 1:
		return found{}, s.ambiguous()
	case len(s.matches) == 0 && s.trouble != nil:
		return found{}, s.trouble
	case len(s.matches) == 0:
		return found{}, s.unknown()
	}
	match := s.matches[0]
	if s.trouble == nil {
		return match, nil
	}
	qualified := string(match.viewer.source.Name) + ":" + s.local
	if call.Exact {
		return found{}, fmt.Errorf("the source %s cannot be read just now, and may have a %q too; if you mean the one in %s, write %q in its place",
			strings.Join(input.Strings(s.unread), " and "), s.name, match.viewer.source.Name, qualified)
	}
	match.viewer.Typed = qualified
	match.unread = s.unread
	return match, nil
}

// SourcesFor lists the sources that a name is looked up in, and gives the name without its source.
func (d *Desk) SourcesFor(name string) (sources []Source, local string) {
	for _, source := range d.Sources {
		if rest, qualified := strings.CutPrefix(name, string(source.Name)+":"); qualified {
			return []Source{source}, rest
		}
	}
	return d.Sources, name
}

func (d *Desk) search(ctx context.Context, call Call, name string) search {
	name = strings.Trim(strings.TrimRight(name, "?,."), "`*")
	if call.Namespace != "" && name != call.Namespace && !strings.HasPrefix(name, call.Namespace+"/") {
		name = call.Namespace + "/" + name
	}
	sources, local := d.SourcesFor(name)
	s := search{name: name, local: local}
	for _, source := range sources {
		state, err := d.openWithHistory(ctx, source)
		if err != nil {
			if s.trouble == nil {
				s.trouble = err
			}
			s.unread = append(s.unread, source.Name)
			continue
		}
		state = platform.WithLatestErrors(ctx, state, s.local)
		in := found{state: state, viewer: d.viewer(source, call)}
		in.viewer.Typed = name
		s.read = append(s.read, in)
		sought := s.local
		if finder, findsScopes := state.(platform.ScopeFinder); findsScopes && call.namesScope {
			sought = finder.NameOfScope(quota.Scope(s.local))
		}
		for _, about := range state.Subjects(sought) {
			in.Subject = about
			s.matches = append(s.matches, in)
		}
	}
	atHome := slices.DeleteFunc(slices.Clone(s.matches), func(m found) bool { return m.Scope() != m.viewer.source.Home })
	if len(atHome) == 1 && sources[0].Home != "" {
		s.matches = atHome
	}
	return s
}

var errUnknownName = errors.New("nothing has that name")

// unknown offers the nearest names among those that the asker may browse.
func (s search) unknown() error {
	var names []string
	otherwise := `check the spelling, and that a dump was saved with this kind of object; "status" lists the jobs that have not started`
	for _, in := range s.read {
		var notFound platform.NotFound
		if hinter, hints := in.state.(platform.Hinter); hints {
			notFound = hinter.NotFound(s.local, in.viewer.Viewer)
		}
		if notFound.Err != nil && (len(s.read) == 1 || notFound.OwnKind) {
			return notFound.Err
		}
		otherwise = cmp.Or(notFound.Hint, otherwise)
		names = append(names, in.state.NamesFor(in.viewer.Viewer)...)
	}
	return refuse(errUnknownName, "no job, pool or namespace is named %q; %s", s.name, input.Hint(s.local, names, otherwise))
}

// ambiguous lists the choices, but no tenant that the asker has not named and may not browse.
func (s search) ambiguous() error {
	const most = 8
	severalSources := s.matches[0].viewer.source.Name != s.matches[len(s.matches)-1].viewer.source.Name
	var choices []string
	hidden := false
	for _, m := range s.matches {
		choice := m.Name()
		if !m.viewer.MayBrowse(m.Scope()) && !strings.Contains(s.local, string(m.Scope())) {
			choice = s.local
			if !s.aloneInItsSource(m) {
				hidden = true
				continue
			}
		}
		if severalSources {
			choice = string(m.viewer.source.Name) + ":" + choice
		}
		choices = append(choices, choice)
	}
	if len(choices) > most {
		choices = append(choices[:most], fmt.Sprintf("one of %d more", len(choices)-most))
	}
	if hidden {
		choices = append(choices, "NAMESPACE/"+s.local+" with your own namespace or group")
	}
	return fmt.Errorf("%d things are named %q; which do you mean: %s?", len(s.matches), s.name, strings.Join(choices, ", "))
}

func (s search) aloneInItsSource(m found) bool {
	inSource := 0
	for _, other := range s.matches {
		if other.viewer.source.Name == m.viewer.source.Name {
			inSource++
		}
	}
	return inSource == 1
}
