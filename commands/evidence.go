package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// What a card puts before its reviewers: the use, the earlier requests, and the sum of all quotas.

const (
	mostWeighed    = 20 // limits of one revision
	mostPrecedents = 3  // that are named
	mostLookedAt   = 20 // earlier requests
)

// record is what the database has that bears on a revision.
type record struct {
	days      map[quota.Scope][]quota.DayOfUse
	incidents []storage.Incident // that are open
	earlier   []storage.Request
	approved  []storage.Request
}

// evidence weighs a revision. planned has the values that were worked out from a job, by their limit's target.
func (d *Desk) evidence(
	ctx context.Context, r storage.Request, state platform.State, rev storage.Revision, planned map[string]quota.Amount,
) (storage.Evidence, error) {
	var moves []quota.Move
	if witness, testifies := state.(platform.Witness); testifies {
		moves = witness.Moves(rev)
		moves = moves[:min(len(moves), mostWeighed)]
	}
	past, err := d.recordOf(ctx, r, rev, moves)
	if err != nil {
		return storage.Evidence{}, err
	}
	tenant := d.member(d.sourceOf(r), r.Requester)
	e := storage.Evidence{HasRecord: d.Store != nil, Fresh: true}
	e.Private = d.Store != nil && !tenant.MayLookInto(rev.Scope)
	for _, m := range moves {
		m.Planned = max(m.Planned, planned[m.Target])
		m.Refused = m.Refused || m.Waiting == 0 && past.hasRefusals(m.LimitID)
		e.Limits = append(e.Limits, quota.Weigh(m, past.days[m.Scope], d.now()))
	}
	e.Mixed = len(rev.Changes) > 1 && !slices.ContainsFunc(rev.Changes, func(c quota.Change) bool { return c.Kind != quota.PoolCap })
	e.Sums = promiseSums(state, rev.Changes, moves, past.approved)
	addPrecedents(&e, rev, past.earlier)
	return e, nil
}

// recordOf is empty without a database. It leaves the request itself out.
func (d *Desk) recordOf(ctx context.Context, r storage.Request, rev storage.Revision, moves []quota.Move) (record, error) {
	past := record{days: map[quota.Scope][]quota.DayOfUse{}}
	if d.Store == nil {
		return past, nil
	}
	err := d.Store.View(ctx, func(tx *storage.Tx) (err error) {
		for _, m := range moves {
			if _, isRead := past.days[m.Scope]; isRead {
				continue
			}
			past.days[m.Scope], err = tx.UsesOf(r.Source, m.Scope)
			if err != nil {
				return err
			}
		}
		past.incidents, err = tx.OpenIncidentsOf(r.Source)
		if err != nil {
			return err
		}
		past.earlier, err = tx.RequestsAbout(r.Source, rev.Scope, mostLookedAt)
		if err != nil {
			return err
		}
		past.approved, err = tx.ApprovedRequests(r.Source)
		return err
	})
	past.earlier = slices.DeleteFunc(past.earlier, func(other storage.Request) bool {
		return other.ID == r.ID || !slices.Contains(scopesOf(other.Revision), rev.Scope)
	})
	past.approved = slices.DeleteFunc(past.approved, func(other storage.Request) bool { return other.ID == r.ID })
	return past, err
}

// hasRefusals reports whether errors tell of a limit, which they may do of jobs that the source does not show.
func (past record) hasRefusals(limit quota.LimitID) bool {
	return slices.ContainsFunc(past.incidents, func(i storage.Incident) bool {
		return i.Cause == quota.OverQuota && i.Scope == limit.Scope && (i.Resource == "" || i.Resource == limit.Resource.Base())
	})
}

// promiseSums has the sum of all quotas for each resource of the machines' whose limit moves.
func promiseSums(state platform.State, changes []quota.Change, moves []quota.Move, approved []storage.Request) []storage.PromiseSum {
	promiser, promises := state.(platform.Promiser)
	if !promises {
		return nil
	}
	var coming []quota.Change
	for _, other := range approved {
		coming = append(coming, other.Revision.Changes...)
	}
	before := promiser.Promises()
	after := promiser.PromisesAfter(changes)
	atLast := after
	if len(coming) > 0 {
		atLast = promiser.PromisesAfter(append(coming, changes...))
	}
	var sums []storage.PromiseSum
	for _, p := range after {
		isMoved := slices.ContainsFunc(moves, func(m quota.Move) bool { return m.Resource.Base() == p.Resource && m.New != m.Limit })
		if !isMoved {
			continue
		}
		sums = append(sums, storage.PromiseSum{
			Resource: p.Resource, Before: quota.PromiseOf(before, p.Resource).Promised, After: p.Promised,
			WithApproved: quota.PromiseOf(atLast, p.Resource).Promised,
			HeldBy:       tighterLimit(moves, p.Resource), ScopeKind: promiser.ScopeKind(),
			Size: p.Size, Untainted: p.Untainted(), Closed: p.Closed, Unlimited: len(p.Unlimited), Grows: p.Grows, Partial: p.Partial,
		})
	}
	return sums
}

// tighterLimit is one that stays as it is, below a raise of a resource. It is nil if there is none.
func tighterLimit(moves []quota.Move, r quota.Resource) *quota.Bound {
	for _, m := range moves {
		if m.Resource.Base() != r || m.Tighter == nil {
			continue
		}
		movesToo := slices.ContainsFunc(moves, func(other quota.Move) bool {
			return other.Name == m.Tighter.Name && other.Resource == m.Tighter.Resource && other.New != other.Limit
		})
		if !movesToo {
			return m.Tighter
		}
	}
	return nil
}

// addPrecedents takes the earlier requests, oldest first.
func addPrecedents(e *storage.Evidence, rev storage.Revision, earlier []storage.Request) {
	changes := quota.ByTarget(rev.Changes)
	for _, other := range slices.Backward(earlier) {
		step, isNamedSo := other.Last(storage.Action(other.State))
		if !isNamedSo { // as for one that has reached its end
			step = other.Steps[len(other.Steps)-1]
		}
		p := storage.Precedent{ID: other.ID, State: other.State, At: step.At}
		asksNoLess := true
		for _, was := range other.Revision.Changes {
			now, isShared := changes[was.Target()]
			if !isShared || slices.Contains(other.Revision.Withheld, was.Name) {
				continue
			}
			if p.Value == nil {
				p.Value = &was
				p.Same = true
			}
			p.Same = p.Same && now.New == was.New && now.To == was.To
			asksNoLess = asksNoLess && goesAsFar(now, was)
		}
		if e.Denial == nil && other.State == storage.Denied && p.Value != nil && asksNoLess {
			denial := p
			denial.By = step.Person
			denial.Reason = step.Note
			e.Denial = &denial
		}
		if len(e.Earlier) < mostPrecedents {
			e.Earlier = append(e.Earlier, p)
		} else {
			e.Older++
		}
	}
}

// goesAsFar reports whether a change asks for all that an earlier one to the same limit did, and has not got it yet.
func goesAsFar(now, was quota.Change) bool {
	if now.Kind == quota.Setting {
		return now.To == was.To
	}
	return was.MetBy(now.New) && !was.MetBy(now.Old)
}

// plannedBy has the values that an offer worked out from a job, by their limit's target.
func plannedBy(o platform.Offer) map[string]quota.Amount {
	planned := map[string]quota.Amount{}
	for _, c := range o.Needed {
		planned[c.Target()] = c.New
	}
	return planned
}

// supportedSettings gives the settings that revise a request to what the use supports. It weighs that revision too, and
// gives none unless it leaves each limit what it needs and has nothing left to correct.
func (d *Desk) supportedSettings(
	ctx context.Context, r storage.Request, state platform.State, about platform.Subject, rev storage.Revision,
) platform.Settings {
	var instead platform.Settings
	for _, w := range quota.Corrections(rev.Evidence.Limits) {
		instead = append(instead, storage.Argument{Key: w.Key, Value: w.Resource.Unit().Literal(w.Offered())})
	}
	if len(instead) == 0 {
		return nil
	}
	keys := about.Keys(platform.Viewer{})
	all := overlay(rev.Settings, instead, platform.Keys{})
	if slices.ContainsFunc(instead, func(s storage.Argument) bool { return slices.Contains(keys.Afresh, s.Key) }) {
		instead = all
	}
	offer, err := about.Propose(all)
	if err != nil || slices.Equal(offer.Changes, rev.Changes) || !keepsWhatIsNeeded(offer.Changes, rev.Evidence.Limits) {
		return nil
	}
	rev.Changes = offer.Changes
	rev.Settings = offer.Settings
	again, err := d.evidence(ctx, r, state, rev, plannedBy(offer))
	if err != nil || len(quota.Corrections(again.Limits)) > 0 {
		return nil
	}
	return instead
}

// keepsWhatIsNeeded reports whether some changes leave each limit its need, and turn no raise into a cut or the reverse.
func keepsWhatIsNeeded(changes []quota.Change, limits []quota.Weighing) bool {
	revised := quota.ByTarget(changes)
	for _, w := range limits {
		value := w.Limit
		change, isChanged := revised[w.Target]
		if isChanged && change.Kind == quota.Setting { // its amount is the one that was typed
			continue
		}
		if isChanged {
			value = change.New
		}
		fallsShort := value < min(w.Need, w.Supported) && value != w.New
		turnsRound := w.New > w.Limit && value < w.Limit || w.New < w.Limit && value > w.Limit
		if w.Objection != "" && (fallsShort || turnsRound) {
			return false
		}
	}
	return true
}

// reweighed gives a revision the evidence of this moment. It keeps what it has if that cannot be gathered.
func (d *Desk) reweighed(ctx context.Context, r storage.Request, state platform.State) storage.Revision {
	rev := r.Revision
	planned := map[string]quota.Amount{}
	for _, w := range rev.Evidence.Limits {
		planned[w.Target] = w.Planned
	}
	evidence, err := d.evidence(ctx, r, state, rev, planned)
	if err != nil {
		return rev
	}
	rev.Evidence = evidence
	about, exists := subjectOf(state, rev)
	if exists && rev.Sequel.Kind == "" {
		rev.Evidence.Instead = d.supportedSettings(ctx, r, state, about, rev)
	}
	return rev
}

// withPresentEvidence is a request that waits for a decision, as its source stands now. It is only to be shown.
func (d *Desk) withPresentEvidence(ctx context.Context, r storage.Request) storage.Request {
	source := d.sourceOf(r)
	if r.State != storage.Proposed || source.gone {
		return r
	}
	state, err := d.openCurrent(ctx, source)
	if err != nil { // the stored evidence says that it is of an earlier time
		return r
	}
	r.Revision = d.reweighed(ctx, r, state)
	return r
}
