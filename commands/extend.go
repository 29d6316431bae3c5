package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/internal/grammar"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

// An extension is a request that opens nothing. Once it is approved, it takes over the values of an earlier request,
// and they are put back at its own end.

// namesRequest reports whether a line starts with a request's id, and no job is found that has this for its name.
func (d *Desk) namesRequest(ctx context.Context, call Call) bool {
	if d.Store == nil || len(call.typed) == 0 || !requestID.MatchString(call.typed[0].Text) {
		return false
	}
	_, err := d.find(ctx, call, call.typed[0].Text)
	return err != nil
}

var requestID = regexp.MustCompile(`^(?i)R\d+$`)

// fileExtension reads "ID for=TIME REASON".
func (d *Desk) fileExtension(ctx context.Context, call Call, flags []string) (Reply, error) {
	line, words, err := lineOnRequest(requestUsage(), call.typed)
	if err != nil {
		return Reply{}, err
	}
	line.flags = flags
	earlier, state, err := d.requestToFollowUp(ctx, call, line.target)
	if err != nil {
		return Reply{}, err
	}
	w, err := d.onlyTerm(&line, words)
	if err != nil {
		return Reply{}, err
	}
	r := d.newRequest(call, d.sourceOf(earlier))
	r.Revision, err = d.extension(ctx, r, state, earlier, w.term, stored(line.reason))
	if err != nil {
		return Reply{}, err
	}
	return d.submit(ctx, call, r, state, line)
}

// onlyTerm gives a line its arguments, which must be a term and at most a reason.
func (d *Desk) onlyTerm(line *typedLine, words []grammar.Word) (w wish, err error) {
	keys := keySet{}.withTermKeys()
	line.arguments, err = parseArguments(words, keys)
	if err != nil {
		return w, err
	}
	if err := line.checkAsking(keys); err != nil {
		return w, err
	}
	w, err = wishIn(line.settings, d.now())
	if err == nil && !w.hasTerm {
		err = fmt.Errorf("say how much longer, as in \"%s %s for=3d\"", line.command, line.target)
	}
	return w, err
}

// requestToFollowUp reads a request that the caller wants to undo or extend, and its source.
func (d *Desk) requestToFollowUp(ctx context.Context, call Call, id string) (storage.Request, platform.State, error) {
	earlier, source, err := d.request(ctx, id)
	if err != nil {
		return earlier, nil, err
	}
	v := d.viewer(source, call)
	if !v.inPrivate().mayRead(earlier) {
		return earlier, nil, anotherTenants(earlier.ID)
	}
	if !d.mayShowHere(earlier, v.askingByID(), call.Place) {
		return earlier, nil, overheard(earlier.ID)
	}
	if err := v.mayRequest(earlier.Revision, nil); err != nil {
		return earlier, nil, err
	}
	state, err := d.openCurrent(ctx, source)
	return earlier, state, err
}

// runningTerm finds the latest request for a subject's scope whose values stand, and have an end.
func (d *Desk) runningTerm(ctx context.Context, f found) (running storage.Request, isRunning bool, err error) {
	if d.Store == nil {
		return running, false, nil
	}
	candidates, err := storage.Read(ctx, d.Store, extensible)
	for _, r := range slices.Backward(candidates) {
		_, begun := r.TookEffectAt()
		isOwn := r.Source == f.viewer.source.Name && slices.Contains(scopesOf(r.Revision), f.Scope())
		if isOwn && begun && f.viewer.askingByID().mayRead(d.identified(r)) && stillStands(f.state, r) {
			return r, true, nil
		}
	}
	return running, false, err
}

// extensible lists the requests whose end is to come, and those whose return can still be called off, oldest first.
func extensible(tx *storage.Tx) ([]storage.Request, error) {
	requests, err := tx.RequestsAwaitingEnd()
	if err != nil {
		return nil, err
	}
	open, err := tx.OpenRequests()
	for _, r := range open {
		if !isUnmergedReturn(r) {
			continue
		}
		ended, err := tx.Request(r.Revision.Sequel.Of)
		if err != nil {
			return nil, err
		}
		requests = append(requests, ended)
	}
	slices.SortFunc(requests, func(a, b storage.Request) int { return cmp.Compare(a.ID, b.ID) })
	return requests, err
}

func isUnmergedReturn(r storage.Request) bool {
	_, merged := r.Last(storage.Merged)
	return r.Revision.Sequel.Kind == storage.Return && !merged
}

// asksForSame reports whether some settings ask for the values that an earlier revision has set.
func asksForSame(f found, values platform.Settings, earlier storage.Revision) bool {
	sameSubject := f.Name() == earlier.Subject
	if len(values) == 0 {
		return sameSubject || f.Name() == string(earlier.Scope)
	}
	return sameSubject && slices.Equal(values, earlier.Settings) || spellsOut(f.Subject, values, earlier.Reversible())
}

// extension works out the revision that keeps an earlier request's values. A length counts from its present end.
func (d *Desk) extension(
	ctx context.Context, r storage.Request, state platform.State, earlier storage.Request, term storage.Term, reason string,
) (storage.Revision, error) {
	if err := d.checkExtensible(ctx, state, earlier); err != nil {
		return storage.Revision{}, err
	}
	end, _ := earlier.EndsAt()
	if term.For > 0 {
		from := end
		if d.now().After(end) { // from the next full hour, so that a preview still holds a moment later
			from = d.now().Truncate(time.Hour).Add(time.Hour)
		}
		term = storage.Term{Until: from.Add(term.For)}
	}
	switch {
	case term.IsZero():
	case !term.Until.After(end):
		return storage.Revision{}, fmt.Errorf("%[1]s lasts until %[2]s already; ask for a later end, or to end it now, write \"undo %[1]s\"", earlier.ID, prose.Moment(end))
	case term.Until.Sub(d.now()) > longestTerm:
		return storage.Revision{}, fmt.Errorf("that would end more than a year from now; ask for less, or write \"request %s for=ever\"", earlier.ID)
	}
	rev := sequelOf(earlier, storage.Extension, earlier.Revision.Reversible())
	rev.Settings = earlier.Revision.Settings
	rev.Title = earlier.Revision.Title
	rev.Reason = reason
	rev.Term = term
	advice := func(v platform.Viewer) prose.Message { return runningAbove(state, earlier, v) }
	return rev, d.advise(ctx, r, state, platform.Offer{Advice: advice}, &rev)
}

func (d *Desk) checkExtensible(ctx context.Context, state platform.State, earlier storage.Request) error {
	candidates, err := storage.Read(ctx, d.Store, extensible)
	if err != nil {
		return err
	}
	isCandidate := slices.ContainsFunc(candidates, func(r storage.Request) bool { return r.ID == earlier.ID })
	_, begun := earlier.TookEffectAt()
	extended, isExtended := earlier.Last(storage.Extended)
	switch {
	case earlier.State == storage.Proposed:
		return fmt.Errorf("%[1]s is still in review; to give it another end, write \"revise %[1]s for=3d\"", earlier.ID)
	case earlier.Revision.Term.IsZero():
		return fmt.Errorf("%[1]s has no end, so there is nothing to extend; to take it back, write \"undo %[1]s\"", earlier.ID)
	case isExtended:
		return fmt.Errorf("%s has been extended %s; name that one in its place", earlier.ID, extended.Note)
	case !begun && earlier.State.Open():
		return fmt.Errorf("%s is not live yet; ask for longer once it is, or cancel it and make a new request", earlier.ID)
	case !begun || !isCandidate || !stillStands(state, earlier):
		return fmt.Errorf("the values of %s do not stand any more, or are being put back; make a new request for them once that is done", earlier.ID)
	}
	return nil
}

// extend carries out an approved extension. If the earlier request has ended meanwhile, it calls off its return.
func (d *Desk) extend(ctx context.Context, r storage.Request) error {
	state, err := d.openCurrent(ctx, d.sourceOf(r))
	if err != nil {
		return errors.Join(err, d.tellDelay(ctx, r, err))
	}
	return d.Store.Update(ctx, func(tx *storage.Tx) error {
		candidates, err := extensible(tx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(candidates, func(c storage.Request) bool { return c.ID == r.Revision.Sequel.Of })
		if i < 0 || !stillStands(state, candidates[i]) {
			r.State = storage.Closed
			return advance(tx, &r, storage.Step{Note: "the values that it would keep do not stand any more; make a new request for them"})
		}
		if err := callOffReturn(tx, candidates[i].ID, r); err != nil {
			return err
		}
		if err := advance(tx, &candidates[i], storage.Step{Action: storage.Extended, Note: "by " + r.ID.String()}); err != nil {
			return err
		}
		if r.Revision.Unwatched {
			r.State = storage.MergedOnly
			return advance(tx, &r, storage.Step{Action: storage.WrittenDown})
		}
		r.State = storage.Live
		return advance(tx, &r, storage.Step{})
	})
}

// callOffReturn ends the return of a request, if it has one, in the name of whoever approved its extension.
func callOffReturn(tx *storage.Tx, ended storage.RequestID, extension storage.Request) error {
	open, err := tx.OpenRequests()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(r storage.Request) bool { return isUnmergedReturn(r) && r.Revision.Sequel.Of == ended })
	if i < 0 {
		return nil
	}
	if err := mustBeIdle(tx, open[i]); err != nil {
		return err
	}
	open[i].State = storage.Cancelled
	return advance(tx, &open[i], storage.Step{Person: extension.ApprovedBy(), Note: fmt.Sprintf("%s keeps the values for longer", extension.ID)})
}
