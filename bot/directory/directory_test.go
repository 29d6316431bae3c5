package directory_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quotabot/quotabot/bot/directory"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// world is a workspace and a cluster, whose answers a test may change between look-ups.
type world struct {
	t         *testing.T
	directory *directory.Directory
	site      directory.Site

	members                []notify.Member
	admins                 []storage.Account
	tenants                []platform.Tenant
	membersErr, tenantsErr error
	hanging                bool
	groupCalls             int
}

func (w *world) Members(context.Context) ([]notify.Member, error) { return w.members, w.membersErr }

func (w *world) Groups(ctx context.Context) ([]notify.Group, error) {
	w.groupCalls++
	if w.hanging {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return []notify.Group{{ID: "S01", Handle: "admins", Members: w.admins}, {ID: "S02", Handle: "devs", Members: []storage.Account{"slack:UDANA"}}}, nil
}

func (*world) Channels(context.Context) ([]notify.Channel, error) {
	return []notify.Channel{{Destination: "slack:C01", Name: "team-a"}}, nil
}

func (w *world) Tenants(context.Context) ([]platform.Tenant, error) { return w.tenants, w.tenantsErr }

// inWorld lists ana with her Matrix id and her address, and ben with his Slack id. cleo and dana are only in Slack.
func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, admins: []storage.Account{"slack:UANA", "slack:UCLEO", "slack:UGONE"}}
		for _, name := range []string{"ana", "ben", "cleo", "dana"} {
			w.members = append(w.members, notify.Member{Account: storage.Slack.Account("U" + strings.ToUpper(name)), Handle: name, Email: name + "@Example.org"})
		}
		w.tenants = []platform.Tenant{
			{Scope: "team-a", Users: []string{"https://id.example.org#ANA@example.org", "ben", "nobody@example.org"}, Channel: "#Team-A"},
			{Scope: "team-b", Users: []string{"oidc:ben"}, Groups: []string{"oidc:/devs"}, Channel: "#typo"},
			{Scope: "team-c", Channel: "#c:example.org"},
		}
		w.directory = directory.New(w)
		w.site = directory.Site{
			People: notify.People{"matrix:@ana:example.org": "ana", "slack:UBEN": "ben"},
			Emails: map[string]storage.Person{"ana@example.org": "ana"}, Users: map[string]storage.Person{"ana": "ana", "ben": "ben"},
			Rooms: []storage.Destination{"matrix:#c:example.org"},
			Sources: []commands.Source{{
				Name: "cluster", Reviewers: []storage.Person{"ben", "slack:@admins"}, Viewers: []storage.Person{"dana@example.org"},
				Policy:  []commands.PolicyRule{{SetsReviewers: true, Reviewers: []storage.Person{"slack:S02"}}},
				Tenancy: &commands.Tenancy{Reader: w, Owners: true, Groups: true, Channels: true},
			}},
		}
		test(w)
	})
}

// after lets time pass, and gives what is found before a message.
func (w *world) after(d time.Duration) directory.Found {
	time.Sleep(d)
	w.directory.RefreshFor(w.t.Context(), w.site, "slack:UBEN")
	return w.directory.Complete(w.site)
}

func is[T any](w *world, what string, got T, want string) {
	w.t.Helper()
	if fmt.Sprint(got) != want {
		w.t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func TestEachNameFindsItsPeople(t *testing.T) {
	inWorld(t, func(w *world) {
		found := w.after(0)
		source := found.Sources[0]
		is(w, "reviewers", source.Reviewers, "[ben ana cleo@slack]")
		is(w, "viewers", source.Viewers, "[dana@slack]")
		is(w, "a rule's reviewers", source.Policy[0].Reviewers, "[dana@slack]")
		is(w, "owners", source.Owners, "[{team-a [ana ben]} {team-b [dana@slack]}]")
		is(w, "routes", source.Routes, "[{team-a [slack:C01]} {team-c [matrix:#c:example.org]}]")
		is(w, "ana's accounts", found.People.Accounts("ana"), "[matrix:@ana:example.org slack:UANA]")
		is(w, "whether someone found counts as listed", found.People.Lists("cleo@slack"), "false")
		is(w, "the configured rule", w.site.Sources[0].Policy[0].Reviewers, "[slack:S02]")
		is(w, "sameness", found.Same(w.after(time.Hour)), "true")
		for _, doubted := range []string{`"nobody@example.org"`, `"oidc:ben"`, `"#typo"`} {
			is(w, "a warning of "+doubted, strings.Contains(fmt.Sprint(found.Checks), doubted), "true")
		}
	})
}

func TestWhoeverLeavesAGroupSoonLosesItsRights(t *testing.T) {
	inWorld(t, func(w *world) {
		w.after(0)
		w.admins = nil
		is(w, "reviewers", w.after(5 * time.Second).Sources[0].Reviewers, "[ben]")
		w.groupCalls = 0
		for range 600 {
			w.after(time.Second / 10)
		}
		is(w, "a minute of messages within Slack's limit", w.groupCalls <= 20, "true")
	})
}

func TestAFailedLookUpGivesNoRightsAndLosesNoMessage(t *testing.T) {
	down := errors.New("down")
	inWorld(t, func(w *world) {
		unasked := w.directory.Complete(w.site).Sources[0]
		is(w, "reviewers before any answer", unasked.Reviewers, "[ben]")
		is(w, "doubts before any answer", unasked.LookUps, "{true [] true}")

		w.after(0)
		w.tenantsErr = down
		source := w.after(time.Second).Sources[0]
		is(w, "owners", source.Owners, "[]")
		is(w, "doubts", source.LookUps, "{true [{team-a [ana ben]} {team-b [dana@slack]}] false}")
		is(w, "routes", len(source.Routes), "2")

		w.tenantsErr, w.hanging = nil, true
		source = w.after(time.Minute).Sources[0]
		is(w, "reviewers while Slack hangs", source.Reviewers, "[ben]")
		is(w, "a rule while Slack hangs", source.Policy[0].SetsReviewers && len(source.Policy[0].Reviewers) == 0, "true")

		w.hanging, w.membersErr = false, down
		is(w, "reviewers without the members", w.after(2 * time.Hour).Sources[0].Reviewers, "[ben]")

		w.membersErr = nil
		found := w.after(time.Minute)
		is(w, "the failure, afterwards", found.Failure, "<nil>")
		is(w, "reviewers, afterwards", found.Sources[0].Reviewers, "[ben ana cleo@slack]")
	})
}

// Else ana could request in Matrix, and approve that in Slack.
func TestAGroupIsNobodyWhileAListedPersonMayHideInIt(t *testing.T) {
	inWorld(t, func(w *world) {
		for i := range w.members {
			w.members[i].Email = ""
		}
		found := w.after(0)
		is(w, "reviewers", found.Sources[0].Reviewers, "[ben]")
		is(w, "the advice", strings.Contains(fmt.Sprint(found.Failure), "users:read.email"), "true")
	})
}

func TestAGroupThatDoesNotExistIsAFailure(t *testing.T) {
	inWorld(t, func(w *world) {
		w.site.Sources[0].Reviewers = []storage.Person{"slack:@admin"}
		found := w.after(0)
		is(w, "the doubt", found.Sources[0].LookUps.Failed, "true")
		is(w, "the hint", strings.Contains(fmt.Sprint(found.Failure), "slack:@admins"), "true")
	})
}
