package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/quotabot/quotabot/quota/input"
)

// found is a subject, and where it was found.
type found struct {
	subject
	platform platform
	viewer   viewer
}

var errNoSource = errors.New("there is nothing to read; name a dump or a folder with --from PATH, or a configuration with --config FILE")

// find looks a name up across the sources, or in one if it is written SOURCE:NAME. If it is ambiguous, it asks.
func (d *Desk) find(ctx context.Context, call Call, name string) (found, error) {
	if len(d.Sources) == 0 {
		return found{}, errNoSource
	}
	name = strings.Trim(strings.TrimRight(name, "?,."), "`*")
	if call.Namespace != "" {
		name = call.Namespace + "/" + name
	}
	sources, local := d.Sources, name
	for _, s := range d.Sources {
		if rest, qualified := strings.CutPrefix(name, string(s.Name)+":"); qualified {
			sources, local = []Source{s}, rest
		}
	}
	var matches []found
	var names []string
	var unread error
	for _, s := range sources {
		p, err := d.open(ctx, s, true)
		if err != nil {
			unread = cmp.Or(unread, err)
			continue
		}
		v := d.viewer(s, call)
		v.typed = name
		for _, subject := range p.find(local) {
			matches = append(matches, found{subject, p, v})
		}
		names = append(names, p.names()...)
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return found{}, ambiguous(name, matches)
	case unread != nil:
		return found{}, unread
	default:
		return found{}, fmt.Errorf("no job, pool or namespace is named %q; %s", name,
			input.Hint(local, names, `check the spelling and that the data includes its kind; "status" lists the jobs that have not started`))
	}
}

func ambiguous(name string, matches []found) error {
	const most = 8
	var choices []string
	for _, m := range matches[:min(len(matches), most)] {
		choice := m.name()
		if matches[0].viewer.source.Name != matches[len(matches)-1].viewer.source.Name {
			choice = string(m.viewer.source.Name) + ":" + choice
		}
		choices = append(choices, choice)
	}
	return fmt.Errorf("%d things are named %q; which do you mean: %s?", len(matches), name, strings.Join(choices, ", "))
}
