package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/quota/taskcluster"
	"github.com/quotabot/quotabot/storage"
)

// An edit of a file is not yet a change of a limit. Each platform's vouch looks for signs that it would have another
// effect than the intended one, and gives a *patch.UnpatchableError if there is one.

// survey is what an edit is judged by.
type survey struct {
	desk    *Desk
	where   File
	base    notify.FileVersion
	file    *patch.File // as it was read
	changes []quota.Change
	// trustValues leaves out the comparison of the file's values with the live ones.
	trustValues bool
}

func (c cluster) vouch(ctx context.Context, s survey) error {
	scope := s.changes[0].Scope
	others := slices.DeleteFunc(c.Namespaces(), func(other quota.Scope) bool { return other == scope })
	switch {
	case len(s.where.Values) > 0:
		return c.vouchForValues(ctx, s, others)
	case kube.IsToolforgeValues(s.file):
		return s.checkAmounts(ctx, c, kube.ToolforgeValue)
	default:
		return c.vouchForManifests(ctx, s, others)
	}
}

func (c cluster) vouchForManifests(ctx context.Context, s survey, others []quota.Scope) error {
	if len(c.alsoNamedFor(s, others)) > 0 {
		// The file is not the scope's own after all, so an object must name its namespace.
		if err := kube.CheckNamespaced(s.file, s.changes); err != nil {
			return err
		}
	}
	repository, err := s.desk.repository(ctx, s.where, s.base)
	if err != nil {
		return err
	}
	if err := kube.CheckManifestUsers(repository, s.where.Path, s.file, s.changes); err != nil {
		return err
	}
	return s.checkAmounts(ctx, c, kube.ManifestValue)
}

func (c cluster) vouchForValues(ctx context.Context, s survey, others []quota.Scope) error {
	paths := s.where.valuePaths(s.changes[0].Scope)
	sharers := c.alsoNamedFor(s, others)
	for _, change := range s.changes {
		for scope, theirs := range sharers {
			if slices.Equal(theirs.valuePaths(scope).Of(change), paths.Of(change)) {
				return &patch.UnpatchableError{Obstacle: patch.SharedFile}
			}
		}
		if err := kube.CheckValuesAreOwn(s.where.Path, s.file, change, paths, others); err != nil {
			return err
		}
	}
	repository, err := s.desk.repository(ctx, s.where, s.base)
	if err != nil {
		return err
	}
	if err := kube.CheckValuesHaveLastWord(repository, s.where.Path, s.changes, paths, others); err != nil {
		return err
	}
	return s.checkAmounts(ctx, c, paths.Value)
}

// alsoNamedFor gives the other scopes for which the configuration names the same file, in any source.
func (c cluster) alsoNamedFor(s survey, others []quota.Scope) map[quota.Scope]File {
	own := s.changes[0].Scope
	sharers := map[quota.Scope]File{}
	for _, other := range others {
		theirs, found := c.file(other)
		if found && s.where.holds(theirs.patch()) {
			sharers[other] = theirs
		}
	}
	// A scope may be missing from a dump, or be another cluster's.
	for _, source := range s.desk.Sources {
		for _, theirs := range source.Files {
			if theirs.Scope != string(own) && s.where.holds(theirs.patch()) {
				sharers[quota.Scope(theirs.Scope)] = theirs
			}
		}
	}
	return sharers
}

func (p pools) vouch(ctx context.Context, s survey) error {
	if p.snapshot.PoolsFile != "" {
		return nil // the pools were read from a checkout, so no live value is known
	}
	caps, err := taskcluster.CapsIn(s.file)
	if err != nil {
		return err
	}
	return s.checkAmounts(ctx, p, func(_ *patch.File, change quota.Change) (quota.Amount, bool) {
		value, found := caps[change.Scope]
		return value, found
	})
}

func (p condorPool) vouch(ctx context.Context, s survey) error {
	language := patch.LanguageOfName(s.where.Path)
	if language != patch.Unrecognised {
		return &patch.UnpatchableError{Obstacle: patch.Foreign, Language: language}
	}
	repository, err := s.desk.repository(ctx, s.where, s.base)
	if err != nil {
		return err
	}
	layout, err := condor.ReadLayout(repository, s.where.Path, s.base.Text)
	if err != nil {
		return err
	}
	if err := layout.CheckEffect(p.Config(), s.changes); err != nil || s.trustValues {
		return err
	}
	for _, change := range s.changes {
		ahead, behind, err := s.drift(ctx, change)
		if err != nil {
			return err
		}
		if err := layout.CheckInStep(p.Config(), change, ahead, behind); err != nil {
			return err
		}
	}
	return nil
}

// checkAmounts wants each value in the file to be the live one or the new one, unless earlier requests explain why not.
func (s survey) checkAmounts(ctx context.Context, p platform, read func(*patch.File, quota.Change) (quota.Amount, bool)) error {
	if s.trustValues {
		return nil
	}
	for _, change := range s.changes {
		inFile, isSet := read(s.file, change)
		live, known := p.current(change)
		if !isSet || !known || inFile == live || inFile == change.Old || inFile == change.New {
			continue
		}
		ahead, behind, err := s.drift(ctx, change)
		if err != nil {
			return err
		}
		if !leads(ahead, live, inFile) && !leads(behind, inFile, live) {
			unit := change.Resource.Unit()
			return &patch.UnpatchableError{Obstacle: patch.Differs, Name: limitKey(change), InFile: unit.Literal(inFile), Live: unit.Literal(live)}
		}
	}
	return nil
}

func limitKey(change quota.Change) string {
	switch change.Kind {
	case quota.PoolCap:
		return "maxCapacity of " + string(change.Scope)
	case quota.JobCap:
		return "max." + string(change.Resource)
	default:
		return string(change.Resource)
	}
}

// leads reports whether some changes start at one value and end at another.
func leads(changes []quota.Change, from, to quota.Amount) bool {
	starts := slices.ContainsFunc(changes, func(c quota.Change) bool { return c.Old == from })
	return starts && slices.ContainsFunc(changes, func(c quota.Change) bool { return c.New == to })
}

// drift lists our earlier changes to a limit that may be in the file but not live, and those that may be live but not
// in the file.
func (s survey) drift(ctx context.Context, change quota.Change) (ahead, behind []quota.Change, err error) {
	if s.desk.Store == nil {
		return nil, nil, nil
	}
	earlier, err := storage.Read(ctx, s.desk.Store, func(tx *storage.Tx) ([]storage.Earlier, error) { return tx.EarlierPatches(change) })
	for _, e := range earlier {
		if !s.where.holds(e.Patch) {
			continue
		}
		if e.Opened && e.State != storage.Live {
			ahead = append(ahead, e.Change)
		}
		// An alert advises setting the proposed caps on the live pools at once, whatever becomes of the request.
		isStopgap := e.Change.Kind == quota.PoolCap && e.Change.New < e.Change.Old
		if (e.Opened || isStopgap) && !e.Merged {
			behind = append(behind, e.Change)
		}
	}
	return ahead, behind, err
}
