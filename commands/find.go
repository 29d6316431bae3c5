package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/quota/condor"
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
	if call.Namespace != "" && name != call.Namespace && !strings.HasPrefix(name, call.Namespace+"/") {
		name = call.Namespace + "/" + name
	}
	sources, local := d.Sources, name
	for _, s := range d.Sources {
		if rest, qualified := strings.CutPrefix(name, string(s.Name)+":"); qualified {
			sources, local = []Source{s}, rest
		}
	}
	var matches []found
	var platforms []platform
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
		platforms = append(platforms, p)
	}
	if atHome := slices.DeleteFunc(slices.Clone(matches), func(m found) bool { return m.scope() != m.viewer.source.Home }); len(atHome) == 1 && sources[0].Home != "" {
		matches = atHome
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return found{}, ambiguous(name, matches)
	case unread != nil:
		return found{}, unread
	}
	var names []string
	otherwise := `check the spelling and that the data includes its kind; "status" lists the jobs that have not started`
	for _, p := range platforms {
		if c, isCluster := p.(cluster); isCluster && c.Live {
			otherwise = c.whyUnseen(d.Store != nil)
		} else if pool, isCondor := p.(condorPool); isCondor && (len(platforms) == 1 || condor.IsJobName(local)) {
			return found{}, pool.unseen(local)
		}
		names = append(names, p.names()...)
	}
	return found{}, fmt.Errorf("no job, pool or namespace is named %q; %s", name, input.Hint(local, names, otherwise))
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
