package commands

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// A reviewer who types every value of a counter-offer has agreed to them. A value that the bot worked out, or that an
// earlier revision left, is one that they have yet to see.

// spellsOut reports whether each change has its new value in one of the typed settings.
func spellsOut(about platform.Subject, typed platform.Settings, changes []quota.Change) bool {
	setter, sets := about.(platform.DirectSetter)
	if !sets {
		return false
	}
	for _, change := range changes {
		spelt := slices.ContainsFunc(typed, func(s storage.Argument) bool {
			value, err := typed.Amount(s.Key, change.Resource.Unit())
			return err == nil && value == change.New && setter.Sets(s.Key, change)
		})
		if !spelt {
			return false
		}
	}
	return true
}
