package platform

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// Editor is a State whose limits are set in files. Without one, every request becomes a ticket.
type Editor interface {
	// FileOf says in which repository the limits of a scope are set, if in any, and where to look there.
	FileOf(quota.Scope) (File, bool)
	// Layout is for the repository of a survey. It reads that when it first needs to, and then only once.
	Layout(Survey) Layout
}

// Survey is a repository at one moment.
type Survey struct {
	Where File
	// Named has at least the file that Where names. Whole has all others too, and may take longer to get.
	Named *patch.Repository
	Whole func(context.Context) (*patch.Repository, error)
	// AllFiles are those that the configuration names, in any source.
	AllFiles []File
}

// Layout is the way in which a repository sets limits.
type Layout interface {
	// Edit makes a revision's changes, along with the raises that it carries for earlier ones. It gives a
	// *patch.UnpatchableError unless that has the intended effect and no other, and the request then becomes a ticket.
	Edit(context.Context, *storage.Revision) (Edited, error)
}

// Edited is a patch whose effect is known.
type Edited struct {
	Draft  *patch.Draft
	Edits  []patch.Edit
	Method patch.Method
	// CheckInStep refuses it if the repository's values before it are not the live ones.
	CheckInStep func(Drift) error
}

// Drift lists our earlier changes to a limit that may be in the repository but not live, and those that may be live but
// not in the repository. It is asked only where the two differ.
type Drift func(quota.Change) (ahead, behind []quota.Change, err error)

// Prober is an Editor that can say what to try, to see whether each of its scopes would get a patch.
type Prober interface {
	// Probes has a small raise for each scope that has limits.
	Probes() [][]quota.Change
}

// InRepository is what a repository gives for a limit, and under which name.
type InRepository struct {
	Amount     quota.Amount
	File, Name string
}

// InStep makes a CheckInStep that wants each value to be the live one or the new one, unless earlier requests explain why not.
func InStep(state State, changes []quota.Change, read func(quota.Change) (value InRepository, isSet bool)) func(Drift) error {
	return func(drift Drift) error {
		for _, change := range changes {
			found, isSet := read(change)
			inFile := found.Amount
			now := state.Observe(change)
			live := now.Amount
			if !isSet || !now.Known || inFile == live || inFile == change.Old || inFile == change.New {
				continue
			}
			ahead, behind, err := drift(change)
			if err != nil {
				return err
			}
			if !leads(ahead, live, inFile) && !leads(behind, inFile, live) {
				r := change.Resource
				return &patch.UnpatchableError{Obstacle: patch.Differs, File: found.File, Name: found.Name, InFile: r.LimitLiteral(inFile), Live: r.LimitLiteral(live)}
			}
		}
		return nil
	}
}

// leads reports whether some changes start at one value and end at another.
func leads(changes []quota.Change, from, to quota.Amount) bool {
	starts := slices.ContainsFunc(changes, func(c quota.Change) bool { return c.Old == from })
	return starts && slices.ContainsFunc(changes, func(c quota.Change) bool { return c.New == to })
}
