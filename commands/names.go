package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/internal/sentence"
	"github.com/quotabot/quotabot/commands/platform"
)

// named returns the words that name something in a source. A job and its namespace count as one name.
func (d *Desk) named(ctx context.Context, words []string) []string {
	states := d.readableStates(ctx)
	names := slices.DeleteFunc(sentence.PossibleNames(words), func(word string) bool { return !d.isName(states, word) })
	// A job that is not there must not turn into a question about its namespace, and so about another job.
	if len(names) == 1 && holdsJobs(states, names[0]) {
		if job, found := sentence.JobIn(names[0], words); found {
			return []string{names[0] + "/" + job}
		}
	}
	if len(names) == 2 {
		for _, both := range []string{names[1] + "/" + names[0], names[0] + "/" + names[1]} {
			if d.isName(states, both) {
				return []string{both}
			}
		}
	}
	return names
}

// readableStates leaves out the sources that cannot be read just now.
func (d *Desk) readableStates(ctx context.Context) []platform.State {
	var states []platform.State
	for _, s := range d.Sources {
		if state, err := d.open(ctx, s); err == nil {
			states = append(states, state)
		}
	}
	return states
}

func (d *Desk) isName(states []platform.State, word string) bool {
	if _, isAddress := d.locatorOf(word); isAddress {
		return true
	}
	return slices.ContainsFunc(states, func(state platform.State) bool { return len(state.Subjects(word)) > 0 })
}

func holdsJobs(states []platform.State, name string) bool {
	for _, state := range states {
		for _, subject := range state.Subjects(name) {
			if holder, mayHold := subject.(platform.Holder); mayHold && holder.HoldsJobs() {
				return true
			}
		}
	}
	return false
}
