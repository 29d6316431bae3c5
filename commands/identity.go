package commands

import (
	"slices"

	"github.com/quotabot/quotabot/storage"
)

// A person is their accounts. The name under people is only a label, which an admin may change at any time.

// setRequester makes a request the caller's own.
func (d *Desk) setRequester(r *storage.Request, call Call) {
	r.Requester = call.Person
	r.Place = call.Place.Lasting()
	r.Accounts = d.People.Accounts(call.Person)
	if len(r.Accounts) == 0 { // someone who is not listed goes by their account
		r.Accounts = []storage.Account{storage.Account(call.Person)}
	}
	*r = d.identified(*r)
}

// identified gives a request the names that its requester's accounts have today.
func (d *Desk) identified(r storage.Request) storage.Request {
	if r.Requester == "" {
		return r
	}
	if len(r.Accounts) == 0 {
		r.Accounts = d.accountsByName(r.Requester)
	}
	r.Holders = nil
	for _, account := range r.Accounts {
		r.Holders = append(r.Holders, d.People.Identify(account))
	}
	listed := slices.IndexFunc(r.Accounts, func(a storage.Account) bool { return d.People[a] != "" })
	if len(r.Holders) > 0 {
		r.Requester = r.Holders[max(listed, 0)]
	}
	return r
}

// accountsByName serves a request of format 1, which holds only a name. It is empty if nobody has that name any more.
func (d *Desk) accountsByName(p storage.Person) []storage.Account {
	if account := storage.Account(p); account.Direct().Chat() != "" {
		return []storage.Account{account}
	}
	return d.People.Accounts(p)
}
