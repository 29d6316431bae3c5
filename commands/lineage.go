package commands

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// lineage is the requests that have given a scope's limits values of their own, in the order in which they took effect.
// It tells whose a value is, which the value alone cannot.
type lineage []storage.Request

// lineageOf is that of a request's scope. It leaves out returns, undos and extensions, whose values are other requests',
// and a request that was undone before any end.
func (d *Desk) lineageOf(ctx context.Context, r storage.Request) (lineage, error) {
	const mostRequests = 200
	all, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.Request, error) {
		return tx.RequestsAbout(r.Source, r.Revision.Scope, mostRequests)
	})
	applied := slices.DeleteFunc(all, func(other storage.Request) bool {
		isExtension := other.Revision.Sequel.Kind == storage.Extension // which has no patch, but can be undone
		return !isExtension && !wasApplied(other)
	})
	var own lineage
	for _, other := range applied {
		_, hasEnded := endOf(other)
		if other.Revision.Sequel.Of == 0 && (hasEnded || !isUndone(other.ID, applied)) {
			own = append(own, other)
		}
	}
	slices.SortFunc(own, byStart)
	return own, err
}

func wasApplied(r storage.Request) bool {
	_, tookEffect := r.TookEffectAt()
	return tookEffect || mayBeInFile(r)
}

// isUndone reports whether a request, or an extension of it, has an undo that still holds.
func isUndone(id storage.RequestID, applied []storage.Request) bool {
	return slices.ContainsFunc(applied, func(other storage.Request) bool {
		switch sequel := other.Revision.Sequel; {
		case sequel.Of != id:
			return false
		case sequel.Kind == storage.Extension:
			return isUndone(other.ID, applied)
		default:
			return sequel.Kind == storage.Undo && !isUndone(other.ID, applied)
		}
	})
}

// startOf is when a request took effect or, where that is not known, when it was made.
func startOf(r storage.Request) time.Time {
	if start, begun := r.TookEffectAt(); begun {
		return start
	}
	return r.Steps[0].At
}

func byStart(a, b storage.Request) int {
	return cmp.Or(startOf(a).Compare(startOf(b)), cmp.Compare(a.ID, b.ID))
}

// endOf is false for a request that has not reached an end.
func endOf(r storage.Request) (time.Time, bool) {
	step, hasEnded := r.Last(storage.Ended)
	return step.At, hasEnded && !r.AwaitsEnd()
}

// changeLike finds a request's change that gives the same limit the same new value as another change.
func changeLike(r storage.Request, c quota.Change) (quota.Change, bool) {
	own, sharesLimit := quota.ByTarget(r.Revision.Changes)[c.Target()]
	return own, sharesLimit && own.New == c.New && own.To == c.To
}

// isSetAgain reports whether a later request, which has not ended, has given a limit the same value as a change of r.
func (l lineage) isSetAgain(r storage.Request, c quota.Change) bool {
	return slices.ContainsFunc(l, func(other storage.Request) bool {
		_, isLike := changeLike(other, c)
		_, hasEnded := endOf(other)
		return isLike && !hasEnded && byStart(other, r) > 0
	})
}

// reversed takes some of a request's changes back.
func (l lineage) reversed(r storage.Request, changes []quota.Change) (reversed []quota.Change) {
	for _, c := range changes {
		reversed = append(reversed, l.pastEndedValues(r, c.Reversed()))
	}
	return reversed
}

// pastEndedValues takes the opposite of a change of r. If that would bring back the value of a request that has ended
// since r began, it goes on to the value from before that one.
func (l lineage) pastEndedValues(r storage.Request, back quota.Change) quota.Change {
	for _, other := range slices.Backward(l) {
		theirs, isLike := changeLike(other, back)
		end, hasEnded := endOf(other)
		wasInForceAtStart := byStart(other, r) < 0 && (!hasEnded || end.After(startOf(r)))
		if !isLike || !wasInForceAtStart {
			continue
		}
		if !hasEnded {
			return back
		}
		back.New, back.To = theirs.Old, theirs.From
		return l.pastEndedValues(other, back)
	}
	return back
}

// reversesOnly reports whether some changes are just the opposite of others, and go no further back.
func reversesOnly(reversed, changes []quota.Change) bool {
	return slices.EqualFunc(reversed, changes, func(back, c quota.Change) bool { return back == c.Reversed() })
}
