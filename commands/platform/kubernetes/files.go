package kubernetes

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/kube/kueue"
)

// FileOf implements platform.Editor.
func (c cluster) FileOf(scope quota.Scope) (platform.File, bool) {
	files := c.filesOf(scope)
	if len(files) == 0 {
		return platform.File{}, false
	}
	return files[0], true
}

// filesOf lists the entries that match a scope and are in the repository of the first, each with the scope filled in.
func (c cluster) filesOf(scope quota.Scope) []platform.File {
	if name, isQueue := kube.QueueOfScope(scope); isQueue {
		return c.filesOfQueue(scope, name)
	}
	return c.matching(func(f platform.File) bool { return platform.Matches(f.Scope, scope) }, string(scope))
}

func (c cluster) matching(matches func(platform.File) bool, name string) []platform.File {
	var files []platform.File
	for _, f := range c.source.Files {
		if !matches(f) || len(files) > 0 && !files[0].Holds(f.Patch()) {
			continue
		}
		// A file whose name has the scope in it is that scope's own.
		if strings.Contains(f.Path, platform.ScopeMark) {
			f.Scope = name
			f.Path = filepath.ToSlash(strings.ReplaceAll(f.Path, platform.ScopeMark, name))
		}
		files = append(files, f)
	}
	return files
}

// filesOfQueue takes the entries that are written for queues, or else those of all scopes, or else those of the one
// namespace which uses the queue.
func (c cluster) filesOfQueue(scope quota.Scope, name kueue.QueueName) []platform.File {
	isForQueues := func(f platform.File) bool {
		return strings.Contains(f.Scope, "/") && platform.Matches(f.Scope, scope) || f.Scope == string(name)
	}
	if files := c.matching(isForQueues, string(name)); len(files) > 0 {
		return files
	}
	isForAll := func(f platform.File) bool {
		return platform.Matches(f.Scope, scope) && !strings.Contains(f.Path, platform.ScopeMark)
	}
	if files := c.matching(isForAll, ""); len(files) > 0 {
		return files
	}
	if feeders := c.Feeders(scope); len(feeders) == 1 {
		return c.filesOf(feeders[0])
	}
	return nil
}

// named lists, for each file of a survey's repository, the namespaces and patterns that the configuration names it for.
func (c cluster) named(s platform.Survey) map[string][]quota.Scope {
	named := map[string][]quota.Scope{}
	add := func(f platform.File) {
		if !strings.Contains(f.Path, platform.ScopeMark) && !slices.Contains(named[f.Path], quota.Scope(f.Scope)) && s.Where.Holds(f.Patch()) {
			named[f.Path] = append(named[f.Path], quota.Scope(f.Scope))
		}
	}
	for _, namespace := range c.Namespaces() {
		for _, f := range c.filesOf(namespace) {
			add(f)
		}
	}
	// A scope may be missing from a dump, or be another cluster's.
	for _, f := range append(s.AllFiles, s.Where) {
		add(f)
	}
	return named
}

// Probes implements platform.Prober. It raises one line of each of a scope's objects.
func (c cluster) Probes() [][]quota.Change {
	var probes [][]quota.Change
	for _, change := range c.SampleRaises() {
		if last := len(probes) - 1; last >= 0 && probes[last][0].Scope == change.Scope {
			probes[last] = append(probes[last], change)
		} else {
			probes = append(probes, []quota.Change{change})
		}
	}
	return probes
}
