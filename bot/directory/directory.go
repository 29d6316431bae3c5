// Package directory finds the people and the channels that a configuration points to, but does not list: the owners
// that a source names, a chat's user groups, and the accounts of e-mail addresses. Whoever cannot be confirmed has no rights.
package directory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Site is what the configuration says of people. Its lists of them may hold groups and e-mail addresses.
type Site struct {
	Sources []commands.Source
	People  notify.People
	// Emails and Users say whose each address is, in lower case, and each name that a source has for a user.
	Emails, Users map[string]storage.Person
	// Rooms are where the bot is in a chat that cannot be asked.
	Rooms []storage.Destination
}

// Directory remembers what was last looked up. It is safe for concurrent use.
type Directory struct {
	workspace notify.Workspace // nil if there is no chat that can be asked
	newcomers *rate.Limiter    // of listing the members for their sake

	answers  atomic.Int64
	members  lookUp[members]
	groups   lookUp[[]notify.Group]
	channels lookUp[[]notify.Channel]

	mu      sync.Mutex // guards tenants
	tenants map[*commands.Tenancy]*lookUp[[]platform.Tenant]
}

// New takes nil for a site without a chat that can be asked.
func New(workspace notify.Workspace) *Directory {
	return &Directory{
		workspace: workspace, newcomers: rate.NewLimiter(rate.Every(10*time.Second), 3),
		tenants: map[*commands.Tenancy]*lookUp[[]platform.Tenant]{},
	}
}

// patience leaves a command that waits for a look-up the time to run.
const patience = 8 * time.Second

// ages says how old each kind of answer may be before it is asked for again.
type ages struct{ tenants, groups, channels, members time.Duration }

// Answers counts those that have come. Complete gives the same for as long as that does not change.
func (d *Directory) Answers() int64 { return d.answers.Load() }

// Refresh asks for what is due, and waits for the answers until ctx ends.
func (d *Directory) Refresh(ctx context.Context, site Site) {
	d.refresh(ctx, site, ages{tenants: 15 * time.Second, groups: time.Minute, channels: 30 * time.Second, members: 5 * time.Minute})
}

// RefreshFor asks again, as far as the rate limits allow, before someone's message is answered.
func (d *Directory) RefreshFor(ctx context.Context, site Site, from storage.Account) {
	wanted := ages{tenants: 0, groups: 4 * time.Second, channels: 4 * time.Second, members: membersLast}
	if d.mayHaveJustJoined(from) {
		wanted.members = 0
	}
	ctx, cancel := context.WithTimeout(ctx, patience+time.Second)
	defer cancel()
	d.refresh(ctx, site, wanted)
}

// mayHaveJustJoined is true of an account that the members lack, as long as it is cheap to list those again.
func (d *Directory) mayHaveJustJoined(from storage.Account) bool {
	known := d.members.latest()
	_, isMember := known.value.byAccount[from]
	if isMember || from.Direct().Chat() != storage.Slack || known.took > 2*quick {
		return false
	}
	return d.newcomers.Allow()
}

func (d *Directory) refresh(ctx context.Context, site Site, age ages) {
	const longestMemberList = 10 * time.Minute
	var awaited []<-chan struct{}
	for _, source := range site.Sources {
		if source.Tenancy != nil {
			tenants := question[[]platform.Tenant]{source.Tenancy.Reader.Tenants, age.tenants, patience, &d.answers}
			awaited = append(awaited, d.tenantsOf(source).refresh(ctx, tenants))
		}
	}
	needs := d.needsOf(site)
	if needs.members {
		awaited = append(awaited, d.members.refresh(ctx, question[members]{d.listMembers, age.members, longestMemberList, &d.answers}))
	}
	if needs.groups {
		awaited = append(awaited, d.groups.refresh(ctx, question[[]notify.Group]{d.workspace.Groups, age.groups, patience, &d.answers}))
	}
	if needs.channels {
		awaited = append(awaited, d.channels.refresh(ctx, question[[]notify.Channel]{d.workspace.Channels, age.channels, patience, &d.answers}))
	}
	for _, answered := range awaited {
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

// tenantsOf gives the look-up of a source's tenants.
func (d *Directory) tenantsOf(source commands.Source) *lookUp[[]platform.Tenant] {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tenants[source.Tenancy] == nil {
		d.tenants[source.Tenancy] = &lookUp[[]platform.Tenant]{}
	}
	return d.tenants[source.Tenancy]
}

// forgetOthers lets go of the sources of an earlier configuration.
func (d *Directory) forgetOthers(site Site) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for tenancy := range d.tenants {
		if !slices.ContainsFunc(site.Sources, func(s commands.Source) bool { return s.Tenancy == tenancy }) {
			delete(d.tenants, tenancy)
		}
	}
}

// needs says what a site has the workspace asked for. Each takes rights of its own.
type needs struct{ members, emails, groups, channels bool }

func (d *Directory) needsOf(site Site) (n needs) {
	if d.workspace == nil {
		return n
	}
	for _, person := range site.Emails {
		id, _ := site.People.ID(person, storage.Slack)
		n.emails = n.emails || id == ""
	}
	for _, source := range site.Sources {
		source.WithPeople(func(entries []storage.Person) []storage.Person {
			n.groups = n.groups || slices.ContainsFunc(entries, IsGroup)
			n.emails = n.emails || slices.ContainsFunc(entries, IsEmail)
			return entries
		})
		if t := source.Tenancy; t != nil {
			n.emails = n.emails || t.Owners
			n.groups = n.groups || t.Groups
			n.channels = n.channels || t.Channels
		}
	}
	n.members = n.emails || n.groups
	return n
}
