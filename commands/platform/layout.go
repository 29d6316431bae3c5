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
	// FileOf says where the limits of a scope are set, if anywhere.
	FileOf(quota.Scope) (File, bool)
	// OpenFile parses a file, and says which layout it has.
	OpenFile(where File, text []byte) (*patch.File, Layout, error)
}

// Layout is one way of setting limits in a file, such as plain manifests or Helm's values. Where it returns a
// *patch.UnpatchableError, the request becomes a ticket.
type Layout interface {
	// Edit makes a revision's changes in a file, along with the raises that it carries for earlier ones.
	Edit(*patch.File, *storage.Revision) ([]patch.Edit, error)
	// Vouch refuses an edit that would have another effect than the intended one, or whose effect cannot be seen.
	Vouch(context.Context, Survey) error
}

// Survey is what an edit is judged by.
type Survey struct {
	Changes []quota.Change
	Text    []byte      // of the file, as it was read
	File    *patch.File // the same, parsed
	// TrustValues leaves out the comparison of the file's values with the live ones.
	TrustValues bool
	// AllFiles are those that the configuration names, in any source.
	AllFiles []File
	// Repository gives the files around this one.
	Repository func(context.Context) (patch.Repository, error)
	// Drift lists our earlier changes to a limit that may be in the file but not live, and those that may be live but
	// not in the file.
	Drift func(context.Context, quota.Change) (ahead, behind []quota.Change, err error)
}

// Amounts is how a layout reads its limits.
type Amounts struct {
	Read  func(*patch.File, quota.Change) (value quota.Amount, isSet bool)
	KeyOf func(quota.Change) string
}

// CheckAmounts wants each value in the file to be the live one or the new one, unless earlier requests explain why not.
func (s Survey) CheckAmounts(ctx context.Context, state State, amounts Amounts) error {
	if s.TrustValues {
		return nil
	}
	for _, change := range s.Changes {
		inFile, isSet := amounts.Read(s.File, change)
		now := state.Observe(change)
		live := now.Amount
		if !isSet || !now.Known || inFile == live || inFile == change.Old || inFile == change.New {
			continue
		}
		ahead, behind, err := s.Drift(ctx, change)
		if err != nil {
			return err
		}
		if !leads(ahead, live, inFile) && !leads(behind, inFile, live) {
			r := change.Resource
			return &patch.UnpatchableError{Obstacle: patch.Differs, Name: amounts.KeyOf(change), InFile: r.LimitLiteral(inFile), Live: r.LimitLiteral(live)}
		}
	}
	return nil
}

// leads reports whether some changes start at one value and end at another.
func leads(changes []quota.Change, from, to quota.Amount) bool {
	starts := slices.ContainsFunc(changes, func(c quota.Change) bool { return c.Old == from })
	return starts && slices.ContainsFunc(changes, func(c quota.Change) bool { return c.New == to })
}
