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

func readRequest(tx *storage.Tx, word string) (storage.Request, error) {
	const next = `"requests" lists the open ones`
	id, isID := numbered(word, "R")
	if !isID {
		return storage.Request{}, fmt.Errorf("%q is not a request's id, such as R1; %s", word, next)
	}
	r, err := tx.Request(storage.RequestID(id))
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf("there is no request %s; %s", storage.RequestID(id), next)
	}
	return r, err
}

func (d *Desk) request(ctx context.Context, word string) (storage.Request, Source, error) {
	r, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (storage.Request, error) { return readRequest(tx, word) })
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

func (m missing) Read() (*snapshot.Snapshot, error) { return nil, m.err }

// decide applies a rule to a request and stores the step, in one transaction.
func (d *Desk) decide(ctx context.Context, word string, rule func(Source, *storage.Request) (storage.Step, error)) (Reply, error) {
	var r storage.Request
	err := d.Store.Update(ctx, func(tx *storage.Tx) (err error) {
		if r, err = readRequest(tx, word); err != nil {
			return err
		}
		busy := mustBeIdle(tx, r)
		step, err := rule(d.sourceOf(r), &r)
		if err = cmp.Or(err, busy); err != nil {
			return err
		}
		return advance(tx, &r, step)
	})
	if err != nil {
		return Reply{}, err
	}
	return Reply{Message: notify.Done(d.View(r)), Acted: r.ID}, nil
}

// View adds to a request who may approve it.
func (d *Desk) View(r storage.Request) notify.RequestView {
	return notify.RequestView{Request: r, Approvers: d.sourceOf(r).approvers(r)}
}

// shown replies with the request's card, unless that is about to be posted in the same place.
func (d *Desk) shown(r storage.Request, call Call) Reply {
	if slices.Contains(d.sourceOf(r).Alerts, call.Place) {
		return Reply{Message: notify.Done(d.View(r)), Acted: r.ID}
	}
	return Reply{Message: notify.Card(d.View(r)), Acted: r.ID}
}
