package commands_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

// A printing office is a platform that no shared code has heard of. Its teams queue print jobs, and each team may have
// so many pages in the queue. Its dump is a YAML file.

const officeFile = `office:
  pages:
    design: 100
  queue:
    - {name: poster, team: design, pages: 250}
`

type officePlatform struct{}

func (officePlatform) Help() platform.Help {
	return platform.Help{Why: "In a printing office, NAME is a print job."}
}

func (officePlatform) DumpNames() snapshot.Names { return snapshot.Names{} }

func (officePlatform) ParseDump(files snapshot.Files) (platform.Snapshot, error) {
	var saved struct{ Office *printShop }
	if yaml.Unmarshal(files.List[0].Text, &saved) != nil || saved.Office == nil {
		return nil, platform.ErrOtherPlatform
	}
	return saved.Office, nil
}

// printShop is both the snapshot and the state, as nothing is stored of it.
type printShop struct {
	Pages map[quota.Scope]quota.Amount
	Queue []printJob
}

var (
	_ platform.Queue       = &printShop{}
	_ platform.Checker     = &printShop{}
	_ platform.ScopeLister = &printShop{}
)

func (o *printShop) Open(context.Context, platform.Source) (platform.State, error) { return o, nil }

func (*printShop) Stale() error { return nil }

func (*printShop) SavedAt() time.Time { return time.Time{} }

func (o *printShop) Subjects(name string) []platform.Subject {
	var subjects []platform.Subject
	for _, j := range o.Queue {
		if j.Title == name {
			j.allowed = o.Pages[j.Team]
			subjects = append(subjects, j)
		}
	}
	return subjects
}

func (o *printShop) NamesFor(v platform.Viewer) []string {
	var names []string
	for _, j := range o.Queue {
		if v.MayBrowse(j.Team) {
			names = append(names, j.Title)
		}
	}
	return names
}

func (o *printShop) StatusFor(platform.Viewer) prose.Message {
	return prose.New(prose.Sayf("The queue has %s.", prose.Counted(len(o.Queue), "job")))
}

func (o *printShop) Observe(c quota.Change) platform.Observation {
	pages, known := o.Pages[c.Scope]
	return platform.Observation{Known: known, Amount: pages, Met: c.MetBy(pages), Running: true}
}

func (*printShop) TopicOf(platform.Report, quota.Finding) (quota.Scope, quota.Resource) {
	return "", ""
}

func (o *printShop) Assess(i storage.Incident) platform.Assessment {
	for _, line := range i.Waiting() {
		jobs := o.Subjects(line.Subject)
		if len(jobs) == 1 {
			return platform.Assessment{Analysis: jobs[0].StatusFor(platform.Viewer{}), OfJob: true}
		}
	}
	return platform.Assessment{}
}

func (o *printShop) Scopes() []quota.Scope { return slices.Sorted(maps.Keys(o.Pages)) }

func (o *printShop) Waiting(time.Time) []platform.Waiter {
	overQuota := func() platform.WaitReason { return platform.WaitReason{Cause: quota.OverQuota, Resource: "pages"} }
	var waiters []platform.Waiter
	for _, j := range o.Queue {
		if j.Pages > o.Pages[j.Team] {
			waiters = append(waiters, platform.Waiter{Subject: j.Title, Scope: j.Team, Since: demo.Start, Refused: true, Judge: overQuota})
		}
	}
	return waiters
}

func (*printShop) OutcomeOf(string, storage.Incident) storage.Outcome { return storage.JobStarted }

func (o *printShop) Check(context.Context) notify.Checks {
	var checks notify.Checks
	checks.Add(notify.Passed, "it has limits for %d of its teams", len(o.Pages))
	return checks
}

type printJob struct {
	Title string `json:"name"`
	Team  quota.Scope
	Pages quota.Amount

	allowed quota.Amount
}

func (j printJob) Name() string { return j.Title }

func (j printJob) Scope() quota.Scope { return j.Team }

func (printJob) Keys(platform.Viewer) platform.Keys { return platform.Keys{All: []string{"pages"}} }

func (j printJob) Why(_ context.Context, v platform.Viewer, _ bool) (platform.Answer, error) {
	return platform.Answer{Message: j.StatusFor(v)}, nil
}

func (j printJob) StatusFor(platform.Viewer) prose.Message {
	return prose.New(prose.Sayf("%s has %d pages, and %s may print %d.", j.Title, j.Pages, j.Team, j.allowed))
}

func (j printJob) Suggest(v platform.Viewer, _ platform.Settings) (prose.Message, error) {
	return j.StatusFor(v), nil
}

func (j printJob) Propose(s platform.Settings) (platform.Offer, error) {
	pages, err := s.Amount("pages", quota.Count)
	if err != nil {
		return platform.Offer{}, err
	}
	pages = cmp.Or(pages, j.Pages) // a request without a value is for what the job needs
	if pages <= j.allowed {
		return platform.Offer{}, fmt.Errorf("the limits of %s %w", j.Team, platform.ErrAllowed)
	}
	change := quota.Change{Kind: quota.Setting, Scope: j.Team, Name: "pages." + string(j.Team), Rule: "front-desk", Old: j.allowed, New: pages, To: quota.Count.Literal(pages)}
	return platform.Offer{
		Changes:  []quota.Change{change},
		Advice:   j.StatusFor,
		Settings: s,
		Title:    "let " + string(j.Team) + " print more",
		Places:   map[quota.Rule]string{"front-desk": "the front desk"},
	}, nil
}

func newOffice(t *testing.T) *rig.Rig {
	r := rig.New(t)
	r.Must(os.WriteFile(r.Path("office.yaml"), []byte(officeFile), 0o600))
	r.Desk.Platforms = append(platform.List{officePlatform{}}, r.Desk.Platforms...)
	r.Desk.Sources = append(r.Desk.Sources, commands.Source{
		Name:      "office",
		Reader:    r.Desk.Platforms.Dump(r.Path("office.yaml")),
		Live:      &commands.Live{AlertAfter: time.Hour},
		Alerts:    []storage.Destination{"ops"},
		Reviewers: []storage.Person{"ben"},
	})
	return r
}

func TestANewPlatformGetsWhyAndCheck(t *testing.T) {
	r := newOffice(t)
	r.Has(r.Say("ana", "why poster"), "poster has 250 pages, and design may print 100.")
	r.Has(r.Say("ana", "why is poster stuck?"), "poster has 250 pages")
	r.Has(r.Say("ben", "status"), "The queue has 1 job.")

	office := r.Desk.Sources[2]
	office.Routes = []commands.Route{{Scope: "design"}, {Scope: "sales"}}
	var outcomes []notify.Outcome
	for _, check := range r.Desk.CheckSource(t.Context(), office) {
		outcomes = append(outcomes, check.Outcome)
	}
	// It can be read, its own check passes, and it has no team called sales.
	if want := []notify.Outcome{notify.Passed, notify.Passed, notify.Doubted}; !slices.Equal(outcomes, want) {
		t.Errorf("the checks give %v, want %v", outcomes, want)
	}
	if _, err := r.Try("ana", "request poster pages=100"); !errors.Is(err, platform.ErrAllowed) {
		t.Errorf("a request for what it has gives %v", err)
	}
}

func TestANewPlatformGetsAnAlertAndARequest(t *testing.T) {
	r := newOffice(t)
	r.Wait(time.Minute)
	r.Has(r.Say("ben", "show I1"), "I1 in design: poster has 250 pages")

	r.Has(r.Say("ana", "request poster pages=300"), "R1 is waiting for review: let design print more.")
	r.Say("ben", "approve R1")
	r.Has(r.Read("tickets/R1.txt"), "On the front desk: `pages.design = 300`")

	r.Edit("office.yaml", "design: 100", "design: 300")
	r.Wait(time.Minute)
	r.Has(r.Say("ben", "show R1"), "R1 is live")
	r.Has(r.Say("ben", "show I1"), "I1 is resolved: poster has started.")
}

// What a platform leaves out is refused or skipped, and crashes nothing.
func TestANewPlatformMayLackEveryOptionalPart(t *testing.T) {
	r := newOffice(t)
	r.Refuses("ana", "watch poster", "only a job can be watched")
	r.Has(r.Say("ben", "audit"), "N2_CPUS")
	r.Must(r.Desk.Fill(t.Context()))
	uses, err := r.Desk.Uses(t.Context(), r.Desk.Sources[2])
	if err != nil || len(uses) > 0 {
		t.Errorf("it has the uses %v, or fails with: %v", uses, err)
	}
}
