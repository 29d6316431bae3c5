package commands

import (
	"context"
	"slices"

	"github.com/quotabot/quotabot/storage"
)

// A person is their accounts. The name under people is only a label, which an admin may change at any time.

// setRequester makes a request the caller's own.
func (d *Desk) setRequester(r *storage.Request, call Call) {
	r.Requester = call.Person
	r.Place = call.Place.Lasting()
	r.Accounts = d.accountsOfRequester(*r)
	if len(r.Accounts) == 0 { // someone who is not listed goes by their account
		r.Accounts = []storage.Account{storage.Account(call.Person)}
	}
	*r = d.identified(*r)
}

// accountsOfRequester goes by the requester's name. Every entry has a system user of its own name unless it gives
// another, so that one is no more than the label, and counts only for a request that did not come from a chat.
func (d *Desk) accountsOfRequester(r storage.Request) []storage.Account {
	accounts := d.People.Accounts(r.Requester)
	if r.Place.Destination.Chat() == "" || len(accounts) < 2 {
		return accounts
	}
	label := storage.System.Account(string(r.Requester))
	return slices.DeleteFunc(accounts, func(a storage.Account) bool { return a == label })
}

// identified gives a request the names that its requester's accounts have today.
func (d *Desk) identified(r storage.Request) storage.Request {
	if len(r.Accounts) == 0 {
		return r
	}
	r.Holders = nil
	for _, account := range r.Accounts {
		r.Holders = append(r.Holders, d.People.Identify(account))
	}
	listed := slices.IndexFunc(r.Accounts, func(a storage.Account) bool { return d.People[a] != "" })
	r.Requester = r.Holders[max(listed, 0)]
	return r
}

// BindRequesters gives the open requests of format 1, which hold only a name, the accounts that have that name now.
// It belongs at the start, before anyone can be renamed.
func (d *Desk) BindRequesters(ctx context.Context) error {
	requests, err := storage.Read(ctx, d.Store, (*storage.Tx).RequestsWithoutAccounts)
	if err != nil {
		return err
	}
	for _, r := range requests {
		accounts := d.accountsOfRequester(r)
		unlisted := storage.Account(r.Requester)
		if unlisted.Direct().Chat() != "" {
			accounts = []storage.Account{unlisted}
		}
		if len(accounts) == 0 {
			continue
		}
		if err := d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.SetAccounts(r.ID, accounts) }); err != nil {
			return err
		}
	}
	return nil
}
