package directory

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// Found is a site with the people and the channels that its look-ups gave.
type Found struct {
	Sources []commands.Source
	People  notify.People
	// Checks say who was found, and who was not.
	Checks notify.Checks
	// Failure has every look-up that failed.
	Failure error
}

// Same reports whether two results for one site give everyone the same rights and places.
func (f Found) Same(other Found) bool {
	sameSource := func(a, b commands.Source) bool {
		a.Reader, b.Reader = nil, nil // it may hold a function, which equals nothing
		return reflect.DeepEqual(a, b)
	}
	return reflect.DeepEqual(f.People, other.People) && slices.EqualFunc(f.Sources, other.Sources, sameSource)
}

// completion is one call of Complete.
type completion struct {
	*names
	channels answer[[]notify.Channel]
	checks   notify.Checks
	failures []error
}

// Complete goes by the latest answers, and asks nothing.
func (d *Directory) Complete(site Site) Found {
	needs := d.needsOf(site)
	c := &completion{names: d.names(site, needs)}
	c.fail(c.membersErr)
	c.fail(c.groupsErr)
	if needs.channels {
		c.channels = d.channels.latest()
		if c.channels.err != nil {
			c.fail(fmt.Errorf("could not look up Slack's channels: %w", c.channels.err))
		}
	}
	d.forgetOthers(site)
	var sources []commands.Source
	for _, configured := range site.Sources {
		source := c.withPeople(configured)
		if source.Tenancy != nil {
			source = c.withTenants(source, d.tenantsOf(source).latest())
		}
		sources = append(sources, source)
	}
	return Found{Sources: sources, People: c.people, Checks: c.checks, Failure: errors.Join(c.failures...)}
}

func (c *completion) fail(err error) {
	if err != nil {
		c.failures = append(c.failures, err)
		c.checks.Add(notify.Broken, "%v", err)
	}
}

// withPeople puts people in place of the groups and the addresses in a source's lists.
func (c *completion) withPeople(configured commands.Source) commands.Source {
	unconfirmed := false
	source := configured.WithPeople(func(entries []storage.Person) []storage.Person {
		var all []storage.Person
		for _, entry := range entries {
			people, found, err := c.ofEntry(entry)
			if err != nil {
				unconfirmed = true
				continue
			}
			if !found && IsGroup(entry) {
				unconfirmed = true
				c.fail(fmt.Errorf("%s names %s, and Slack has no such user group; %s", configured.Name, entry, c.hintForGroup(entry)))
				continue
			}
			c.noteEntry(configured.Name, entry, people, found)
			all = appendNew(all, people...)
		}
		return all
	})
	source.LookUps.Failed = unconfirmed
	return source
}

func (c *completion) noteEntry(source storage.SourceName, entry storage.Person, people []storage.Person, found bool) {
	switch {
	case !IsGroup(entry) && !IsEmail(entry):
	case !found:
		c.checks.Add(notify.Doubted, "%s names %s, and no account has that address; correct it, or give it as an email under people", source, entry)
	case len(people) == 0:
		c.checks.Add(notify.Doubted, "%s names %s, which has no members", source, entry)
	default:
		c.checks.Add(notify.Passed, "%s names %s, which is %s", source, entry, listed(people))
	}
}

func (c *completion) hintForGroup(entry storage.Person) string {
	var known []string
	for _, group := range c.groups {
		known = append(known, "slack:@"+group.Handle)
	}
	return input.Hint(string(entry), known, "check its handle, and that it is not disabled")
}

func appendNew(list []storage.Person, people ...storage.Person) []storage.Person {
	for _, person := range people {
		if !slices.Contains(list, person) {
			list = append(list, person)
		}
	}
	return list
}

func listed(people []storage.Person) string { return strings.Join(input.Strings(people), ", ") }
