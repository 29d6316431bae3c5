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

// accountsOfRequester goes by the requester's name.
func (d *Desk) accountsOfRequester(r storage.Request) []storage.Account {
	return d.accountsOf(r.Requester, r.Place)
}

// accountsOf lists a person's accounts. Every entry has a system user of its own name unless it gives another, so that
// one is no more than the label, and counts only for what did not come from a chat.
func (d *Desk) accountsOf(p storage.Person, from storage.Place) []storage.Account {
	accounts := d.People.Accounts(p)
	if from.Destination.Chat() == "" || len(accounts) < 2 {
		return accounts
	}
	label := storage.System.Account(string(p))
	return slices.DeleteFunc(accounts, func(a storage.Account) bool { return a == label })
}

// approvalBy is the caller's word for a revision.
func (d *Desk) approvalBy(call Call) storage.Approval {
	accounts := d.accountsOf(call.Person, call.Place)
	if len(accounts) == 0 {
		accounts = []storage.Account{storage.Account(call.Person)}
	}
	return storage.Approval{Person: call.Person, Accounts: accounts}
}

// identified gives a request the names that its requester's and its approvers' accounts have today.
func (d *Desk) identified(r storage.Request) storage.Request {
	if len(r.Accounts) > 0 {
		r.Requester, r.Holders = d.namesToday(r.Accounts)
	}
	rev := &r.Revision
	rev.Approvals = slices.Clone(rev.Approvals)
	if rev.CounterOffer && rev.ConfirmedBy != "" && len(rev.Approvals) == 0 { // as in format 1
		rev.Approvals = []storage.Approval{{Person: rev.ConfirmedBy}}
	}
	for i, a := range rev.Approvals {
		if len(a.Accounts) > 0 {
			rev.Approvals[i].Person, rev.Approvals[i].Holders = d.namesToday(a.Accounts)
		}
	}
	return r
}

// namesToday gives the holder of each account, and the one to call them by: the first who is listed.
func (d *Desk) namesToday(accounts []storage.Account) (name storage.Person, holders []storage.Person) {
	for _, account := range accounts {
		holders = append(holders, d.People.Identify(account))
	}
	listed := slices.IndexFunc(accounts, func(a storage.Account) bool { return d.People[a] != "" })
	return holders[max(listed, 0)], holders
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
