package commands

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota/input"
)

var markup = strings.NewReplacer("*", "", "--", " --")

// read works out what a sentence means in its thread. One that is too long for a question means nothing.
func (t *turn) read(ctx context.Context, text string) sentence.Meaning {
	text = strings.Join(strings.Fields(markup.Replace(input.Plain(text))), " ")
	if len(text) > longestReason {
		return sentence.Meaning{}
	}
	asked := t.before.Asked
	thread := sentence.Thread{Last: t.before.Last, Choices: t.before.Choices, OnRequest: t.before.OnRequest, Offered: t.before.Offer != nil, Asked: asked != "" && asked != isThatIt}
	for _, remedy := range t.before.Remedies {
		thread.Remedies = append(thread.Remedies, prose.Plain{}.Line(remedy.Text))
	}
	return sentence.Read(text, t.world(ctx), thread)
}

// readableSource is a source as one person sees it now.
type readableSource struct {
	state  platform.State
	viewer viewer
}

// readableSources leaves out those that cannot be read just now.
func (t *turn) readableSources(ctx context.Context) []readableSource {
	var readable []readableSource
	for _, s := range t.Sources {
		if state, err := t.open(ctx, s); err == nil {
			readable = append(readable, readableSource{state, t.viewer(s, t.call)})
		}
	}
	return readable
}

// world is what the person's sentences can name. It reads the sources only once it is asked.
func (t *turn) world(ctx context.Context) sentence.World {
	sources := sync.OnceValue(func() []readableSource { return t.readableSources(ctx) })
	subjects := func(name string) (found []platform.Subject) {
		in, local := t.SourcesFor(name)
		for _, s := range sources() {
			if name != "" && slices.ContainsFunc(in, func(other Source) bool { return other.Name == s.viewer.source.Name }) {
				found = append(found, s.state.Subjects(local)...)
			}
		}
		return found
	}
	w := sentence.World{Now: t.now()}
	w.Names = func() (names []string) {
		for _, s := range sources() {
			names = append(names, s.state.NamesFor(s.viewer.Viewer)...)
		}
		return names
	}
	w.Exists = func(name string) bool {
		_, isAddress := t.locatorOf(name)
		return isAddress || len(subjects(name)) > 0
	}
	w.IsJob = func(name string) bool { return slices.ContainsFunc(subjects(name), isJob) }
	w.Defines = func(text string) bool {
		_, isTerm := t.Platforms.Terms().Define(strings.TrimPrefix(text, "explain "))
		return isTerm
	}
	for _, s := range t.Sources {
		w.Sources = append(w.Sources, string(s.Name))
		w.People = append(w.People, input.Strings(s.Reviewers)...)
		for _, owners := range s.Owners {
			w.People = append(w.People, input.Strings(owners.People)...)
		}
	}
	for _, p := range t.People {
		w.People = append(w.People, string(p))
	}
	return w
}

func isJob(s platform.Subject) bool {
	job, mayBeOne := s.(platform.Watchable)
	if !mayBeOne {
		return false
	}
	_, is := job.WatchedAs()
	return is
}
