package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

func (d *Desk) readRequest(tx *storage.Tx, word string) (storage.Request, error) {
	const next = `"requests" lists the open ones`
	id, isID := numbered(word, "R")
	if !isID {
		return storage.Request{}, fmt.Errorf("%q is not a request's id, such as R1; %s", word, next)
	}
	r, err := tx.Request(storage.RequestID(id))
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf("there is no request %s; %s", storage.RequestID(id), next)
	}
	return d.identified(r), err
}

func (d *Desk) request(ctx context.Context, word string) (storage.Request, Source, error) {
	r, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (storage.Request, error) { return d.readRequest(tx, word) })
	return r, d.sourceOf(r), err
}

// decision changes a request and gives the step for that, or refuses.
type decision func(Source, *storage.Request) (storage.Step, error)

// decide applies a rule to a request and stores the step, in one transaction.
func (d *Desk) decide(ctx context.Context, call Call, word string, rule decision) (Reply, error) {
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		r, err := d.takeStep(tx, word, rule)
		if err != nil {
			return Reply{}, err
		}
		return Reply{Message: notify.Done(d.View(r)), Acted: r.ID}, nil
	})
}

func (d *Desk) takeStep(tx *storage.Tx, word string, rule decision) (storage.Request, error) {
	r, err := d.readRequest(tx, word)
	if err != nil {
		return r, err
	}
	before := r
	step, err := rule(d.sourceOf(r), &r)
	if err != nil {
		return r, err
	}
	if err := mustBeIdle(tx, before); err != nil {
		return r, err
	}
	err = advance(tx, &r, step)
	return r, err
}

// advance stores a step, whose action is the request's new state unless it says otherwise.
func advance(tx *storage.Tx, r *storage.Request, step storage.Step) error {
	step.Action = cmp.Or(step.Action, storage.Action(r.State))
	err := tx.Advance(r, step)
	if taken, is := errors.AsType[*storage.TakenError](err); is {
		return fmt.Errorf("%w, and a limit has one open request at most; \"show %s\" says where that stands", taken, taken.By)
	}
	if errors.Is(err, storage.ErrChanged) {
		return fmt.Errorf("%w; read it again with \"show %s\"", err, r.ID)
	}
	return err
}

// View adds to a request who may approve it.
func (d *Desk) View(r storage.Request) notify.RequestView {
	r = d.identified(r)
	source := d.sourceOf(r)
	view := notify.RequestView{Request: r, Approvers: source.approvers(r), Tally: source.tally(r), SeveralSources: len(d.Sources) > 1}
	view.LookUpFailed = source.LookUps.Failed
	if source.gone {
		view.Gone = notify.SourceGone
	}
	return view
}

// shown replies to a request or a revision with its card, unless that is in the same place anyway.
func (d *Desk) shown(r storage.Request, call Call) Reply {
	view := d.View(d.viewer(d.sourceOf(r), call).shown(r))
	here := call.Place.Destination
	isNew := len(r.Steps) == 1
	private := call.Place.Only != ""
	cardIsHere := slices.Contains(d.CardDestinations(r), here)
	askedHere := here != "" && here == r.Place.Destination

	reply := Reply{Acted: r.ID}
	switch {
	case isNew && private:
		reply.Message = notify.Filed(view)
	case cardIsHere, !isNew && (call.Overheard || askedHere):
		reply.Message = notify.Done(view)
	case !isNew || here == "":
		reply.Message = notify.Card(view)
	}
	return reply
}
