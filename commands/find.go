package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// found is a subject, and where it was found.
type found struct {
	subject
	platform platform
	viewer   viewer
	unread   []storage.SourceName // that might have the name too
}

// withSource adds which source an answer is from, if another that could not be read might have been meant.
func (f found) withSource(m notify.Message) notify.Message {
	return notify.FromSource(m, f.viewer.source.Name, f.unread)
}

// keySet keeps out of the hints those keys that are other tenants' pools.
func (f found) keySet() keySet {
	keys := keySet{all: f.keys(), hints: f.keys()}
	if shared, isShared := f.subject.(sharedQuota); isShared {
		keys.hints = shared.keysFor(f.viewer.mayBrowse)
	}
	return keys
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
		return found{}, s.unknown(d.Store != nil)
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
	match.viewer.typed = qualified
	match.unread = s.unread
	return match, nil
}

func (d *Desk) search(ctx context.Context, call Call, name string) search {
	name = strings.Trim(strings.TrimRight(name, "?,."), "`*")
	if call.Namespace != "" && name != call.Namespace && !strings.HasPrefix(name, call.Namespace+"/") {
		name = call.Namespace + "/" + name
	}
	s := search{name: name, local: name}
	sources := d.Sources
	for _, source := range d.Sources {
		if rest, qualified := strings.CutPrefix(name, string(source.Name)+":"); qualified {
			sources, s.local = []Source{source}, rest
		}
	}
	for _, source := range sources {
		p, err := d.open(ctx, source, true)
		if err != nil {
			if s.trouble == nil {
				s.trouble = err
			}
			s.unread = append(s.unread, source.Name)
			continue
		}
		in := found{platform: p, viewer: d.viewer(source, call)}
		in.viewer.typed = name
		s.read = append(s.read, in)
		for _, about := range p.find(s.local) {
			in.subject = about
			s.matches = append(s.matches, in)
		}
	}
	atHome := slices.DeleteFunc(slices.Clone(s.matches), func(m found) bool { return m.scope() != m.viewer.source.Home })
	if len(atHome) == 1 && sources[0].Home != "" {
		s.matches = atHome
	}
	return s
}

// unknown offers the nearest names among those that the asker may browse.
func (s search) unknown(remembers bool) error {
	var names []string
	otherwise := `check the spelling and that the data includes its kind; "status" lists the jobs that have not started`
	for _, in := range s.read {
		if c, isCluster := in.platform.(cluster); isCluster && c.Live {
			otherwise = c.whyUnseen(remembers)
		}
		if pool, isCondor := in.platform.(condorPool); isCondor && (len(s.read) == 1 || condor.IsJobName(s.local)) {
			return pool.unseen(s.local, in.viewer)
		}
		names = append(names, in.platform.namesFor(in.viewer)...)
	}
	return fmt.Errorf("no job, pool or namespace is named %q; %s", s.name, input.Hint(s.local, names, otherwise))
}

// whyUnseen says what else than a slip may keep a job from being found in a running cluster.
func (c cluster) whyUnseen(remembers bool) string {
	switch {
	case c.Lost != "":
		return "my view of the cluster is stale (" + c.Lost + "), so a new job would be missing from it"
	case c.Only != "":
		return "I may read only the namespace " + string(c.Only) + ", so check that it is the job's"
	case !remembers:
		return `check the spelling and the namespace; a job that has been deleted can be explained only by a bot that was serving when it ended`
	default:
		return `check the spelling; "status" lists the jobs that have not started`
	}
}

// ambiguous lists the choices, but no tenant that the asker has not named and may not browse.
func (s search) ambiguous() error {
	const most = 8
	severalSources := s.matches[0].viewer.source.Name != s.matches[len(s.matches)-1].viewer.source.Name
	var choices []string
	hidden := false
	for _, m := range s.matches {
		choice := m.name()
		if !m.viewer.mayBrowse(m.scope()) && !strings.Contains(s.local, string(m.scope())) {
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
	choices = choices[:min(len(choices), most)]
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
