package commands

import (
	"errors"
	"fmt"
	"slices"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

// What the commands know of the people who are looked up, and not listed. bot/directory finds them.

// Tenancy says what is taken from a source's own record of its tenants.
type Tenancy struct {
	Reader   platform.TenantReader
	Owners   bool
	Groups   bool // a group among the owners is the chat's group of that name
	Channels bool
}

// LookUps is what the latest look-ups for a source have left in doubt. Its zero value has no doubts.
type LookUps struct {
	// Failed says that some people lack their rights, because they could not be confirmed.
	Failed bool
	// FormerOwners are those from before a failure. They are still told of their jobs.
	FormerOwners []Owners
	// RoutesUnknown says that the source has never yet said where its messages go.
	RoutesUnknown bool
}

// WithPeople returns a copy of the source in which each of its lists of people has been replaced.
func (s Source) WithPeople(replace func([]storage.Person) []storage.Person) Source {
	s.Reviewers = replace(s.Reviewers)
	s.Viewers = replace(s.Viewers)
	s.Policy = slices.Clone(s.Policy)
	for i, rule := range s.Policy {
		s.Policy[i].Reviewers = replace(rule.Reviewers)
	}
	s.Owners = slices.Clone(s.Owners)
	for i, owners := range s.Owners {
		s.Owners[i].People = replace(owners.People)
	}
	return s
}

// rulesOfRights are those by which someone is refused for who they are.
var rulesOfRights = []error{errNotOwner, errNotListed, errOthersPools, errNotReviewer, errNoReviewer, errNotParty}

// withLookUpDoubt adds to a refusal that the person might have the right after all. The cause is only for the log.
func (d *Desk) withLookUpDoubt(err error) error {
	isAboutRights := slices.ContainsFunc(rulesOfRights, func(rule error) bool { return errors.Is(err, rule) })
	i := slices.IndexFunc(d.Sources, func(s Source) bool { return s.LookUps.Failed })
	if !isAboutRights || i < 0 {
		return err
	}
	doubt := fmt.Sprintf("just now I cannot look up the owners and reviewers of %s, so try again in a minute, and tell an admin if it lasts", d.Sources[i].Name)
	if errors.Is(err, errNoReviewer) { // its own words would blame the configuration
		return refuse(errNoReviewer, "%s", doubt)
	}
	return fmt.Errorf("%s; as far as I know, %w", doubt, err)
}
