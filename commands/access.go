package commands

import (
	"slices"

	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Who may see what, and where.

func (s Source) reviews(p storage.Person) bool { return p != "" && slices.Contains(s.Reviewers, p) }

func (s Source) owns(p storage.Person, scope quota.Scope) bool {
	return slices.ContainsFunc(s.Owners, func(o Owners) bool { return matches(o.Scope, scope) && slices.Contains(o.People, p) })
}

// unowned reports whether the source is known to list no owners.
func (s Source) unowned() bool { return len(s.Owners) == 0 && !s.gone }

func (s Source) mayRequestFor(p storage.Person, scope quota.Scope) bool {
	return s.unowned() || s.reviews(p) || s.owns(p, scope)
}

// viewer is who reads an answer.
type viewer struct {
	source   Source
	person   storage.Person
	reviewer bool   // sees every tenant by name
	listed   bool   // under people
	public   bool   // others read along, and not among the source's own alerts
	typed    string // the subject's name as they typed it, which is known to find it
}

// viewer shows a reviewer in a public room no more than anyone. Whoever has the files or the database sees all.
func (d *Desk) viewer(s Source, call Call) viewer {
	v := viewer{source: s, person: call.Person, listed: d.People.Lists(call.Person)}
	v.public = call.Overheard && !slices.Contains(s.Alerts, call.Place.Destination)
	v.reviewer = d.Store == nil || call.Terminal || s.reviews(call.Person) && !v.public
	return v
}

// inPrivate is the same person where nobody reads along.
func (v viewer) inPrivate() viewer {
	v.public = false
	v.reviewer = v.reviewer || v.source.reviews(v.person)
	return v
}

// askingByID is the viewer of one request or incident that they have named, as they might name a scope.
func (v viewer) askingByID() viewer {
	v.public = false
	return v
}

// sees reports whether a tenant may be named in an answer that is about another.
func (v viewer) sees(scope quota.Scope) bool { return v.reviewer || v.source.owns(v.person, scope) }

// mayLookInto reports whether what a scope holds may be listed for someone who names it.
func (v viewer) mayLookInto(scope quota.Scope) bool {
	return v.sees(scope) || v.listed && v.source.unowned()
}

// mayBrowse reports whether a scope's requests, incidents and names may be shown to someone who has not named it.
func (v viewer) mayBrowse(scope quota.Scope) bool {
	return v.sees(scope) || v.mayLookInto(scope) && !v.public
}

func (v viewer) mayRead(r storage.Request) bool {
	return r.IsRequester(v.person) || slices.ContainsFunc(scopesOf(r.Revision), v.mayBrowse)
}

// mayReadIncident lets in those who may browse the incident's scope, or every pool that it has errors from.
func (v viewer) mayReadIncident(i storage.Incident) bool {
	if v.mayBrowse(i.Scope) {
		return true
	}
	hidden := slices.ContainsFunc(i.Lines, func(l storage.Line) bool { return !v.mayBrowse(quota.Scope(l.Subject)) })
	return len(i.Lines) > 0 && !hidden
}

// shown is a request with as much as the viewer may see of it.
func (v viewer) shown(r storage.Request) storage.Request {
	if !v.reviewer {
		r.Revision = r.Revision.ForTenant()
	}
	return r
}

// ShownIn is a request as it may stand in a destination: whole among its source's alerts, where the reviewers are.
func (d *Desk) ShownIn(destination storage.Destination, r storage.Request) storage.Request {
	return viewer{reviewer: slices.Contains(d.sourceOf(r).Alerts, destination)}.shown(r)
}

// scopesOf lists the scope of a revision's subject, and those of its changes.
func scopesOf(rev storage.Revision) []quota.Scope {
	scopes := []quota.Scope{rev.Scope}
	for _, c := range rev.Changes {
		if c.Scope != "" {
			scopes = append(scopes, c.Scope)
		}
	}
	return scopes
}
