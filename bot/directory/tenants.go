package directory

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// withTenants adds the owners and the channels that a source names itself. While it cannot be asked, messages go where
// they went before, and its owners have no rights.
func (c *completion) withTenants(source commands.Source, tenants answer[[]platform.Tenant]) commands.Source {
	tenancy := source.Tenancy
	if tenants.err != nil {
		c.fail(fmt.Errorf("could not look up the tenants of %s: %w", source.Name, tenants.err))
	}
	if tenancy.Owners {
		lacksGroups := tenancy.Groups && c.groupsErr != nil
		source.LookUps.Failed = source.LookUps.Failed || tenants.err != nil || c.membersErr != nil || lacksGroups
		owners := c.owners(source, tenants.value)
		if tenants.err == nil {
			source.Owners = slices.Concat(source.Owners, owners)
		} else {
			source.LookUps.FormerOwners = owners
		}
	}
	if tenancy.Channels {
		source.Routes = slices.Concat(source.Routes, c.routes(tenants.value))
	}
	lacksChannels := tenancy.Channels && c.channels.err != nil && c.channels.valueAt.IsZero()
	source.LookUps.RoutesUnknown = tenants.valueAt.IsZero() || lacksChannels
	return source
}

func (c *completion) owners(source commands.Source, tenants []platform.Tenant) []commands.Owners {
	var all []commands.Owners
	var ownerless []string
	for _, tenant := range tenants {
		people := c.ownersOf(tenant, source.Tenancy.Groups)
		if len(people) == 0 {
			ownerless = append(ownerless, string(tenant.Scope))
			continue
		}
		c.checks.Add(notify.Passed, "%s is owned by %s", tenant.Scope, listed(people))
		all = append(all, commands.Owners{Scope: string(tenant.Scope), People: people})
	}
	switch {
	case source.LookUps.Failed:
	case len(all) == 0:
		c.checks.Add(notify.Doubted, "%s names no owner whom I can find, so only those in the configuration may request; check the roles and the annotation", source.Name)
	case len(ownerless) > 0:
		c.checks.Add(notify.Passed, "%s names no owner for %s", source.Name, some(ownerless))
	}
	return all
}

func (c *completion) ownersOf(tenant platform.Tenant, withGroups bool) (people []storage.Person) {
	for _, user := range tenant.Users {
		person, found := c.byUser(user)
		if found {
			people = appendNew(people, person)
		} else if c.membersErr == nil {
			c.checks.Add(notify.Doubted, "%s names the user %q, whose account I cannot find; give that as an email or a user under people", tenant.Scope, user)
		}
	}
	for _, group := range tenant.Groups {
		if !withGroups {
			c.checks.Add(notify.Doubted, "%s names the group %q, which is not looked up; set owner_groups, or name its people under owners", tenant.Scope, group)
			continue
		}
		members, found := c.inGroup(handleOf(group))
		people = appendNew(people, members...)
		if !found && c.membersErr == nil && c.groupsErr == nil {
			c.checks.Add(notify.Doubted, "%s names the group %q, and Slack has no user group @%s; make one, or name its people under owners", tenant.Scope, group, handleOf(group))
		}
	}
	return people
}

// handleOf takes off what an identity provider puts before a group's name, as in oidc:team-a or /team-a.
func handleOf(group string) string {
	return strings.TrimPrefix(group[strings.LastIndex(group, ":")+1:], "/")
}

// routes has only channels that the bot is in, so that a slip in a name loses no alert.
func (c *completion) routes(tenants []platform.Tenant) []commands.Route {
	joined := map[string]storage.Destination{}
	for _, channel := range c.channels.value {
		for _, name := range []string{channel.Name, "#" + channel.Name, "slack:#" + channel.Name, channel.Destination.ID(), string(channel.Destination)} {
			joined[strings.ToLower(name)] = channel.Destination
		}
	}
	for _, room := range c.site.Rooms {
		joined[strings.ToLower(room.ID())] = room
		joined[strings.ToLower(string(room))] = room
	}
	var routes []commands.Route
	for _, tenant := range tenants {
		destination, isJoined := joined[strings.ToLower(tenant.Channel)]
		switch {
		case tenant.Channel == "":
		case isJoined:
			c.checks.Add(notify.Passed, "%s has the channel %s", tenant.Scope, tenant.Channel)
			routes = append(routes, commands.Route{Scope: string(tenant.Scope), Alerts: []storage.Destination{destination}})
		case c.channels.err == nil:
			c.checks.Add(notify.Doubted, "%s names the channel %q, which the bot is not in, so nothing goes there; in Slack type /invite there, or list a room under matrix.rooms",
				tenant.Scope, tenant.Channel)
		}
	}
	return routes
}

// some names the first of a long list.
func some(names []string) string {
	const most = 10
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
