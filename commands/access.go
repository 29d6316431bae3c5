package commands

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Who may see what, and where.

func (s Source) reviews(p storage.Person) bool { return p != "" && slices.Contains(s.Reviewers, p) }

// oversees reports whether a person may see every scope.
func (s Source) oversees(p storage.Person) bool {
	return s.reviews(p) || p != "" && slices.Contains(s.Viewers, p)
}

func (s Source) owns(p storage.Person, scope quota.Scope) bool {
	return slices.ContainsFunc(s.Owners, func(o Owners) bool {
		return platform.Matches(o.Scope, scope) && slices.Contains(o.People, p)
	})
}

// unowned reports whether the source is known to list no owners.
func (s Source) unowned() bool {
	namesOwners := s.Tenancy != nil && s.Tenancy.Owners
	return len(s.Owners) == 0 && !namesOwners && !s.gone
}

// viewer is who reads an answer about one source.
type viewer struct {
	platform.Viewer
	source Source
	person storage.Person
}

// member is a person with no more rights than the source gives them by name, where nobody reads along.
func (d *Desk) member(s Source, p storage.Person) viewer {
	v := viewer{source: s, person: p}
	v.Reviews = s.reviews(p)
	if len(s.Policy) > 0 {
		v.ReviewsByRule = func(scope quota.Scope) bool { return s.reviewsByRule(p, scope) }
	}
	v.Listed = d.People.Lists(p)
	v.Unowned = s.unowned()
	for _, o := range s.Owners {
		if slices.Contains(o.People, p) {
			v.Owns = append(v.Owns, o.Scope)
		}
	}
	return v
}

// viewer shows a reviewer in a public room no more than anyone. Whoever has the files or the database sees all.
func (d *Desk) viewer(s Source, call Call) viewer {
	v := d.member(s, call.Person)
	v.Public = call.Overheard && !slices.Contains(s.Alerts, call.Place.Destination)
	hasTheData := d.Store == nil || call.Terminal
	v.Reviewer = hasTheData || s.oversees(call.Person) && !v.Public
	return v
}

// inPrivate is the same person where nobody reads along.
func (v viewer) inPrivate() viewer {
	v.Public = false
	v.Reviewer = v.Reviewer || v.source.oversees(v.person)
	return v
}

// actor is a person with the rights that let them act on what they see. A viewer's do not, nor do a terminal's.
func (d *Desk) actor(s Source, p storage.Person) viewer {
	v := d.member(s, p)
	v.Reviewer = v.Reviews
	return v
}

// askingByID is the viewer of one request or incident that they have named, as they might name a scope.
func (v viewer) askingByID() viewer {
	v.Public = false
	return v
}

func (v viewer) mayRead(r storage.Request) bool {
	return r.IsRequester(v.person) || slices.ContainsFunc(scopesOf(r.Revision), v.MayBrowse) || v.reviewsPartOf(r)
}

// reviewsPartOf reports whether a rule has the viewer decide on a request, and nobody reads along.
func (v viewer) reviewsPartOf(r storage.Request) bool {
	return !v.Public && len(v.source.Policy) > 0 && slices.Contains(v.source.reviewersOf(r), v.person)
}

// mayReadIncident lets in those who may browse the incident's scope, or every pool that it has errors from.
func (v viewer) mayReadIncident(i storage.Incident) bool {
	if v.MayBrowse(i.Scope) {
		return true
	}
	hidden := slices.ContainsFunc(i.Lines, func(l storage.Line) bool { return !v.MayBrowse(quota.Scope(l.Subject)) })
	return len(i.Lines) > 0 && !hidden
}

// shown is a request with as much as the viewer may see of it.
func (v viewer) shown(r storage.Request) storage.Request {
	if v.Reviewer {
		return r
	}
	if v.reviewsPartOf(r) { // nobody approves a value that they cannot see
		r.Revision.Withheld = nil
	}
	r.Revision = r.Revision.ForTenant()
	return r
}

// ShownIn is a request as it may stand in a destination: whole among its source's alerts, where the reviewers are.
func (d *Desk) ShownIn(destination storage.Destination, r storage.Request) storage.Request {
	var v viewer
	v.Reviewer = slices.Contains(d.sourceOf(r).Alerts, destination)
	return v.shown(r)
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
