package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/snapshot"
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

// identified knows a requester who has been listed since they asked, or they could approve their own request.
func (d *Desk) identified(r storage.Request) storage.Request {
	r.Requester = d.People.Identify(storage.Account(r.Requester))
	return r
}

func (d *Desk) request(ctx context.Context, word string) (storage.Request, Source, error) {
	r, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (storage.Request, error) { return d.readRequest(tx, word) })
	return r, d.sourceOf(r), err
}

// sourceOf gives a request whose source has left the configuration one without reviewers, so that it can still be
// read and withdrawn.
func (d *Desk) sourceOf(r storage.Request) Source {
	s, err := d.Source(r.Source)
	if err != nil {
		return Source{Name: r.Source, Reader: missing{err}}
	}
	return s
}

type missing struct{ err error }

func (m missing) Read(context.Context) (*snapshot.Snapshot, error) { return nil, m.err }

// decide applies a rule to a request and stores the step, in one transaction.
func (d *Desk) decide(ctx context.Context, call Call, word string, rule func(Source, *storage.Request) (storage.Step, error)) (Reply, error) {
	return d.commit(ctx, call, func(tx *storage.Tx) (Reply, error) {
		r, err := d.readRequest(tx, word)
		if err != nil {
			return Reply{}, err
		}
		busy := mustBeIdle(tx, r)
		step, err := rule(d.sourceOf(r), &r)
		if err = cmp.Or(err, busy); err == nil {
			err = advance(tx, &r, step)
		}
		return Reply{Message: notify.Done(d.View(r)), Acted: r.ID}, err
	})
}

// View adds to a request who may approve it.
func (d *Desk) View(r storage.Request) notify.RequestView {
	r = d.identified(r)
	return notify.RequestView{Request: r, Approvers: d.sourceOf(r).approvers(r)}
}

// shown replies to a request or a revision with its card, unless that is in the same place anyway.
func (d *Desk) shown(r storage.Request, call Call) Reply {
	reply, isNew := Reply{Acted: r.ID}, len(r.Steps) == 1
	switch here := call.Place.Destination; {
	case slices.Contains(d.CardDestinations(r), here) && (call.Place.Only == "" || !isNew), !isNew && (call.Overheard || here != "" && here == r.Place.Destination):
		reply.Message = notify.Done(d.View(r))
	case isNew && call.Place.Only != "":
		reply.Message = notify.Filed(d.View(r))
	case !isNew || here == "":
		reply.Message = notify.Card(d.View(r))
	}
	return reply
}
