package commands

import (
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// Route sends the alerts of the scopes that match a pattern to places of their own.
type Route struct {
	Scope  string
	Alerts []storage.Destination
}

// routed lists the destinations of every route that matches one of the scopes.
func (s Source) routed(scopes ...quota.Scope) []storage.Destination {
	var destinations []storage.Destination
	for _, r := range s.Routes {
		if slices.ContainsFunc(scopes, func(scope quota.Scope) bool { return scope != "" && platform.Matches(r.Scope, scope) }) {
			destinations = append(destinations, r.Alerts...)
		}
	}
	return destinations
}

// IncidentDestinations routes each pool or job that has errors by its own name or the incident's scope. One that no
// route matches goes to the source's alerts.
func (d *Desk) IncidentDestinations(i storage.Incident) []storage.Destination {
	source, _ := d.Source(i.Source) // one that has left the configuration has none
	var destinations []storage.Destination
	for _, line := range i.Lines {
		routed := source.routed(i.Scope, quota.Scope(line.Subject))
		if len(routed) == 0 {
			routed = d.unrouted(source, i)
		}
		destinations = Union(destinations, routed)
	}
	return destinations
}

// unrouted tells a waiting job's owners directly, where the chat can. For anyone else it takes the source's alerts.
func (d *Desk) unrouted(source Source, i storage.Incident) []storage.Destination {
	var direct []storage.Destination
	owners := d.ownersOf(i)
	for _, p := range owners {
		id, _ := d.People.ID(p, storage.Slack)
		if id != "" {
			direct = append(direct, storage.Slack.Account(id).Direct())
		}
	}
	if len(owners) == 0 || len(direct) < len(owners) {
		return append(direct, source.Alerts...)
	}
	return direct
}

// ownersOf lists whose jobs are waiting in an incident, unless those are meant to.
func (d *Desk) ownersOf(i storage.Incident) []storage.Person {
	if i.WaitingSince.IsZero() || d.isMeantToQueue(i) {
		return nil
	}
	source, _ := d.Source(i.Source)
	return source.ownersOf(i.Scope)
}

// ownersOf leaves out an owner of every scope, who is an admin.
func (s Source) ownersOf(scope quota.Scope) (people []storage.Person) {
	for _, o := range slices.Concat(s.Owners, s.LookUps.FormerOwners) {
		if o.Scope != "*" && platform.Matches(o.Scope, scope) {
			people = append(people, o.People...)
		}
	}
	slices.Sort(people)
	return slices.Compact(people)
}

// CardDestinations are the source's alerts, where its reviewers are, and those of the scopes that a request changes.
func (d *Desk) CardDestinations(r storage.Request) []storage.Destination {
	source := d.sourceOf(r)
	return Union(source.Alerts, source.routed(scopesOf(r.Revision)...))
}

// Union lists each destination once, in the order given.
func Union(lists ...[]storage.Destination) []storage.Destination {
	var all []storage.Destination
	for _, d := range slices.Concat(lists...) {
		if d != "" && !slices.Contains(all, d) {
			all = append(all, d)
		}
	}
	return all
}
