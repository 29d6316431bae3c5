package storage

import (
	"cmp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/patch"
)

// Term is how long a request's values are to last. The zero Term is for good, and no Term has both fields.
type Term struct {
	For   time.Duration `json:"for,omitempty"` // from when they take effect
	Until time.Time     `json:"until,omitzero"`
}

// IsZero reports whether the values are for good.
func (t Term) IsZero() bool { return t.For == 0 && t.Until.IsZero() }

// Equal goes by the moment of Until, and not by its zone.
func (t Term) Equal(other Term) bool { return t.For == other.For && t.Until.Equal(other.Until) }

// SequelKind is what a request does to an earlier one.
type SequelKind string

// The kinds of sequel.
const (
	Undo      SequelKind = "undo"      // asks for the values from before it
	Return    SequelKind = "return"    // puts those back at its end, under its approval
	Extension SequelKind = "extension" // keeps its values for longer, and so opens nothing
)

// Sequel ties a revision to the earlier request that it comes of.
type Sequel struct {
	Kind SequelKind `json:"kind"`
	Of   RequestID  `json:"of"`
	// ApprovedBy is the reviewer whose approval covers a Return.
	ApprovedBy Person `json:"approved_by,omitempty"`
	// Edits are those of the patch that first set the values, so that a file can get its old text back.
	Edits []patch.Edit `json:"edits,omitempty"`
	Diff  string       `json:"diff,omitempty"` // of that patch
}

// Reverts reports whether the revision goes back to the values from before an earlier request.
func (s Sequel) Reverts() bool { return s.Kind == Undo || s.Kind == Return }

// The steps that a request with a Term takes towards its end.
const (
	EndNear      Action = "ending soon"
	EndPostponed Action = "end postponed" // a later request is changing one of its limits
	Extended     Action = "extended"      // a later request answers for its end from now on
	Ended        Action = "ended"
)

// The caveats of Ended.
const (
	ValuesChanged Caveat = "values-changed" // someone has set another value, which stays
	ValuesGone    Caveat = "values-gone"    // there was nothing to put back
)

// PartlyLive is the caveat of Overdue for a request of which some values are live, so that its time counts.
const PartlyLive Caveat = "partly-live"

// OnlyToDeploy is the caveat of Merged for a Return or an Undo whose file had the old values all along.
const OnlyToDeploy Caveat = "only-to-deploy"

// ApprovedBy is the reviewer who answers for a request's values. It is empty while there is none.
func (r Request) ApprovedBy() Person {
	if r.Revision.CounterOffer {
		return r.Revision.ConfirmedBy
	}
	approval, _ := r.Last(Action(Approved))
	return cmp.Or(approval.Person, r.Revision.Sequel.ApprovedBy)
}

// Reversible lists the changes that can be taken back. A provider's grant and a new worker stay.
func (r Revision) Reversible() []quota.Change {
	return slices.DeleteFunc(slices.Clone(r.Changes), func(c quota.Change) bool {
		return c.Kind == quota.CloudQuota || c.Kind == quota.MachineSize
	})
}

// TookEffectAt is when a request was first live or, where its source cannot show that, merged.
func (r Request) TookEffectAt() (time.Time, bool) {
	for _, step := range r.Steps {
		merged := step.Action == Merged && step.Caveat != ValuesMissing
		if step.Action == Action(Live) || step.Action == WrittenDown || step.Caveat == PartlyLive || merged && r.Revision.Unwatched {
			return step.At, true
		}
	}
	return time.Time{}, false
}

// EndsAt is false for a request that is for good, or whose time has not begun to count.
func (r Request) EndsAt() (time.Time, bool) {
	term := r.Revision.Term
	if term.For == 0 {
		return term.Until, !term.Until.IsZero()
	}
	start, begun := r.TookEffectAt()
	return start.Add(term.For), begun
}

// AwaitsEnd reports whether a request may have set values that are still to be put back. That does not go by its
// state, since a patch that is merged stays so when its request is cancelled.
func (r Request) AwaitsEnd() bool {
	if _, extended := r.Last(Extended); extended || r.Revision.Term.IsZero() {
		return false
	}
	last, isOut := r.Last(Action(Opened), Reopened, TicketReopened, Merged, Action(Live), WrittenDown, Ended)
	if !isOut || last.Action == Ended {
		return false
	}
	// Values that come after all, as with a late merge, have yet to end.
	ended, hasEnded := r.Last(Ended)
	return !hasEnded || ended.Caveat == ValuesGone
}

// RequestsAwaitingEnd lists those of which AwaitsEnd holds, oldest first.
func (tx *Tx) RequestsAwaitingEnd() ([]Request, error) { return tx.requests(`awaits_end = 1`) }

// noteEnd keeps the column in step that RequestsAwaitingEnd goes by.
func (tx *Tx) noteEnd(r Request) error {
	if r.Revision.Term.IsZero() && r.Revision.Number == 1 {
		return nil
	}
	awaits := 0
	if r.AwaitsEnd() {
		awaits = 1
	}
	_, err := tx.exec(`UPDATE requests SET awaits_end = $2 WHERE id = $1`, r.ID, awaits)
	return err
}
