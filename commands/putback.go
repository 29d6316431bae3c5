package commands

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// How a return and an undo are opened, where that differs from any other request.

// advanceReturn is advanceOnce for a return. Its patch is made only now, and no reviewer has seen it, so each value
// must be the one that the ended request has set or the one from before.
func (o *opening) advanceReturn(ctx context.Context) (step storage.Step, done bool, err error) {
	now := o.Revision
	if isOut(o.Delivery.Ticket) {
		now.Task = o.Delivery.Ticket.ID
	}
	if others := otherValues(o.state, reversedChanges(o.Request)); len(others) > 0 {
		return o.leaveValues(notify.EndNote(others, nil, 0)), true, nil
	}
	file, err := o.plan(ctx, o.state, &now)
	if errors.Is(err, errNothingToPatch) {
		return o.awaitDeployment(now), true, nil
	}
	if err != nil {
		return step, false, err
	}
	if inFile, differs := otherValueInFile(now); differs {
		return o.leaveValues(inFile), true, nil
	}
	o.Revision = now
	done, err = o.deliver(ctx, file)
	return step, done, err
}

// leaveValues closes a return that would overwrite what someone else has set.
func (o *opening) leaveValues(bothValues string) storage.Step {
	o.State = storage.Closed
	return storage.Step{Caveat: storage.ValuesChanged, Note: bothValues}
}

// otherValueInFile words a value of the file that is not the one which the ended request's patch had set.
func otherValueInFile(rev storage.Revision) (string, bool) {
	if o := rev.Obstacle; o != nil && o.Obstacle == patch.Differs {
		return notify.BothValuesInFile(o.File, o.Name, o.Live, o.InFile), true
	}
	if rev.Patch == nil {
		return "", false
	}
	set := map[string]string{}
	for _, e := range rev.Sequel.Edits {
		set[e.Name] = e.New
	}
	for _, e := range rev.Patch.Edits {
		if set[e.Name] == "" || e.Old == "" || rev.Patch.RecordsTicket(e) {
			continue
		}
		if !sameValue(set[e.Name], e.Old) {
			return notify.BothValuesInFile(rev.Patch.File, e.Name, set[e.Name], e.Old), true
		}
	}
	return "", false
}

// sameValue takes 24Gi for 24576Mi, and 2 for 2000m.
func sameValue(a, b string) bool {
	return a == b || slices.ContainsFunc([]quota.Unit{quota.Bytes, quota.Millicores}, func(unit quota.Unit) bool {
		x, xErr := unit.Parse(a)
		y, yErr := unit.Parse(b)
		return xErr == nil && yErr == nil && x == y
	})
}

// awaitDeployment is for a file that has the old values already, as it does where only the running system was changed.
func (o *opening) awaitDeployment(now storage.Revision) storage.Step {
	o.Revision = now
	if hasAllValues(o.state, now.Changes) {
		o.State = storage.Closed
		return storage.Step{Note: "the old values are back already, so no patch is needed"}
	}
	o.State = storage.Opened
	return storage.Step{Action: storage.Merged, Caveat: storage.OnlyToDeploy}
}

// callOffUndone ends the request that an approved undo takes back, if that is still open or could still be merged. Its
// patch would otherwise bring the values again.
func (d *Desk) callOffUndone(ctx context.Context, undo storage.Request) error {
	return d.Store.Update(ctx, func(tx *storage.Tx) error {
		chain, err := withExtended(tx, undo.Revision.Sequel.Of)
		if err != nil {
			return err
		}
		first := chain[len(chain)-1]
		if first.State != storage.Opened && !couldStillMerge(first) {
			return nil
		}
		step := storage.Step{Note: fmt.Sprintf("%s undoes it", undo.ID)}
		if couldStillMerge(first) {
			step.Person = undo.ApprovedBy() // which has the patch withdrawn
		}
		first.State = storage.Closed
		return advance(tx, &first, step)
	})
}
