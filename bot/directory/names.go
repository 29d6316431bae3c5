package directory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

var (
	groupName = regexp.MustCompile(`^slack:(?:@([^\s@]+)|(S[A-Z0-9]+))$`)
	email     = regexp.MustCompile(`^[^\s@:]+@[^\s@:]+\.[^\s@:]+$`)
)

// IsGroup reports whether an entry in a list of people is a user group, as in slack:@admins or slack:S01ADMINS.
func IsGroup(entry storage.Person) bool { return groupName.MatchString(string(entry)) }

// IsEmail reports whether an entry in a list of people is an e-mail address.
func IsEmail(entry storage.Person) bool { return email.MatchString(string(entry)) }

// membersLast is how long the workspace's members serve while they cannot be listed again. They give nobody a right,
// but only say which account an address has, and that hardly ever changes.
const membersLast = time.Hour

// members are a workspace's people.
type members struct {
	byAccount map[storage.Account]notify.Member
	byEmail   map[string]notify.Member // in lower case
}

func (d *Directory) listMembers(ctx context.Context) (members, error) {
	list, err := d.workspace.Members(ctx)
	all := members{byAccount: map[storage.Account]notify.Member{}, byEmail: map[string]notify.Member{}}
	for _, member := range list {
		all.byAccount[member.Account] = member
		if member.Email != "" {
			all.byEmail[strings.ToLower(member.Email)] = member
		}
	}
	return all, err
}

// names turns addresses and groups into people, by the answers of one moment. It adds those whom it finds to people.
type names struct {
	site    Site
	people  notify.People
	members members
	groups  []notify.Group
	// While one of these is set, that kind of name finds nobody.
	membersErr, groupsErr error
}

var errNoEmails = errors.New("the app may not read their addresses; add the scope users:read.email on its page, under OAuth & Permissions, and reinstall it")

func (d *Directory) names(site Site, needs needs) *names {
	n := &names{site: site, people: maps.Clone(site.People)}
	if needs.members {
		n.members, n.membersErr = d.usableMembers(needs)
	}
	if needs.groups {
		groups := d.groups.latest()
		n.groups = groups.value
		if groups.err != nil {
			n.groupsErr = fmt.Errorf("could not look up Slack's user groups: %w", groups.err)
		}
	}
	n.addAccountsOfListed()
	return n
}

func (d *Directory) usableMembers(needs needs) (members, error) {
	known := d.members.latest()
	var err error
	switch {
	case known.err != nil && time.Since(known.valueAt) > membersLast:
		err = known.err
	case needs.emails && len(known.value.byEmail) == 0:
		err = errNoEmails
	default:
		return known.value, nil
	}
	return members{}, fmt.Errorf("could not look up Slack's members: %w", err)
}

// addAccountsOfListed gives a listed person the account of their address, so that they are one person in every chat.
func (n *names) addAccountsOfListed() {
	for address, person := range n.site.Emails {
		member, found := n.members.byEmail[address]
		_, isTaken := n.people[member.Account]
		if found && !isTaken {
			n.people[member.Account] = person
		}
	}
}

// personOf gives a member who is not listed a name.
func (n *names) personOf(member notify.Member) storage.Person {
	if _, isKnown := n.people[member.Account]; !isKnown {
		n.people[member.Account] = member.Name()
	}
	return n.people[member.Account]
}

// byEmail finds a listed person first, and else a member.
func (n *names) byEmail(address string) (storage.Person, bool) {
	address = strings.ToLower(address)
	if person, listed := n.site.Emails[address]; listed {
		return person, true
	}
	member, found := n.members.byEmail[address]
	if !found {
		return "", false
	}
	return n.personOf(member), true
}

// byUser finds whom a source calls by a name. An address counts without the prefix of its identity provider, as in oidc:ana@example.org.
func (n *names) byUser(user string) (storage.Person, bool) {
	if person, listed := n.site.Users[user]; listed {
		return person, true
	}
	return n.byEmail(user[strings.LastIndexAny(user, ":#")+1:])
}

// inGroup takes a handle or an id. It finds nobody without the members, as one of them might be a listed person, who
// could then approve their own request under a second name.
func (n *names) inGroup(name string) (people []storage.Person, found bool) {
	if n.groupsErr != nil || n.membersErr != nil {
		return nil, false
	}
	i := slices.IndexFunc(n.groups, func(g notify.Group) bool { return g.ID == name || strings.EqualFold(g.Handle, name) })
	if i < 0 {
		return nil, false
	}
	for _, account := range n.groups[i].Members {
		member, isActive := n.members.byAccount[account]
		if isActive {
			people = append(people, n.personOf(member))
		}
	}
	return people, true
}

// ofEntry finds the people of one entry of the configuration. Its error is that of the look-up.
func (n *names) ofEntry(entry storage.Person) (people []storage.Person, found bool, err error) {
	switch {
	case IsGroup(entry):
		parts := groupName.FindStringSubmatch(string(entry))
		people, found = n.inGroup(parts[1] + parts[2])
		return people, found, errors.Join(n.groupsErr, n.membersErr)
	case IsEmail(entry):
		person, found := n.byEmail(string(entry))
		if !found {
			return nil, false, n.membersErr
		}
		return []storage.Person{person}, true, nil
	default:
		return []storage.Person{entry}, true, nil
	}
}
