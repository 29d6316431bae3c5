package commands

import (
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
)

// "Live" is said only of what the running system, or a dump of it, shows. A checkout or the configuration can show
// only that a change has been written down.

// sighting is what a source has to say of one change.
type sighting int

const (
	notKnown    sighting = iota
	notWritten           // the files or the configuration do not have it
	writtenDown          // they have it, and the running system cannot be seen
	notInEffect          // the running system has another value
	inEffect
)

func sightingOf(state platform.State, c quota.Change) sighting {
	o := state.Observe(c)
	switch {
	case !o.Known:
		return notKnown
	case o.Running && o.Met:
		return inEffect
	case o.Running:
		return notInEffect
	case o.Met:
		return writtenDown
	default:
		return notWritten
	}
}

func isLive(state platform.State, c quota.Change) bool { return sightingOf(state, c) == inEffect }
