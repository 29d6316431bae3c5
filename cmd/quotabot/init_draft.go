package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/bot/directory"
	"github.com/quotabot/quotabot/cmd/quotabot/internal/starter"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/kube/live"
	"github.com/quotabot/quotabot/storage"
)

// firstDraft is a first configuration, with what was found on the way to it.
type firstDraft struct {
	starter.Configuration
	limited []quota.Scope // the namespaces that have a quota
	notes   []string
}

func (d *firstDraft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *firstDraft) nextStep() string {
	switch d.Alerts.Chat() {
	case storage.Slack:
		return "Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and then see whom it finds"
	case storage.Matrix:
		return "Set MATRIX_TOKEN, and then try it"
	default:
		return "It names no chat, so alerts are printed. To try it"
	}
}

func (d *firstDraft) addChat(reviewers []string) error {
	if d.Alerts != "" {
		if _, err := (configuration{}).destinations([]storage.Destination{d.Alerts}); err != nil {
			return fmt.Errorf("--%w", err)
		}
	}
	if d.Alerts.Chat() == storage.Matrix {
		_, server, _ := strings.Cut(d.Alerts.ID(), ":")
		d.Homeserver = "https://" + server
	}
	if len(reviewers) == 0 {
		reviewers = []string{systemUser()}
		d.note("You are the only reviewer, and only in a terminal. Name the others under reviewers, as nobody approves their own request.")
	}
	for _, reviewer := range reviewers {
		reviewer = strings.TrimSpace(reviewer)
		isInSlack := directory.IsGroup(storage.Person(reviewer)) || directory.IsEmail(storage.Person(reviewer))
		if isInSlack && !d.UsesSlack() {
			return fmt.Errorf("%s can only be found in Slack; add --alerts slack:CHANNEL, with the id of the reviewers' channel", reviewer)
		}
		d.addReviewer(reviewer)
	}
	return nil
}

// addReviewer lists a person under people, unless Slack can find them.
func (d *firstDraft) addReviewer(reviewer string) {
	person := starter.Person{Name: reviewer, Key: "system", ID: reviewer}
	switch {
	case matrixUser.MatchString(reviewer):
		person.Name, _, _ = strings.Cut(reviewer[1:], ":")
		person.Key = "matrix"
	case strings.ContainsAny(reviewer, "@:"):
		d.Reviewers = append(d.Reviewers, reviewer)
		return
	case slackID.MatchString(reviewer):
		person.Key = "slack"
	}
	d.People = append(d.People, person)
	d.Reviewers = append(d.Reviewers, person.Name)
}

func (d *firstDraft) addCluster(ctx context.Context, f initFlags) error {
	source, err := live.Open(live.Options{Kubeconfig: f.kubeconfig, Context: f.context})
	if errors.Is(err, live.ErrNoCluster) {
		return fmt.Errorf("%w; name one with --kubeconfig FILE", err)
	}
	if err != nil {
		return err
	}
	cluster, err := source.Read(ctx)
	if err != nil {
		return err
	}
	d.Context = source.Context()
	if f.kubeconfig != "" {
		d.Kubeconfig = folder.Absolute(f.kubeconfig)
	}
	for _, use := range cluster.LimitUses() {
		d.limited = append(d.limited, use.Scope)
	}
	d.limited = slices.Compact(d.limited)
	d.note("The cluster has %s with a quota.", prose.Plain{}.Line(prose.Counted(len(d.limited), "namespace")))
	d.addOwners(ctx, source)
	return nil
}

// addOwners does without what the credentials may not read.
func (d *firstDraft) addOwners(ctx context.Context, source *live.Source) {
	ownership, err := source.Ownership(ctx, true)
	if err != nil {
		d.note("I could not see who owns them: %v.", err)
	}
	d.Tenants = ownership.UsualRules()
	owned := 0
	for _, tenant := range ownership.Tenants(d.Tenants) {
		d.HasGroups = d.HasGroups || len(tenant.Groups) > 0
		if len(tenant.Users)+len(tenant.Groups) > 0 && slices.Contains(d.limited, tenant.Scope) {
			owned++
		}
	}
	switch {
	case len(d.Tenants.Roles) == 0 && d.Tenants.OwnerAnnotation == "":
		d.note("No RoleBinding to admin or edit, and no annotation, names their owners. Until you name some, anyone may request for any of them.")
	case d.UsesSlack():
		d.note("It names owners for %d of them, whom Slack will find by their e-mail addresses.", owned)
	default:
		d.note("It names owners for %d of them. Without Slack, give each of those an entry under people.", owned)
	}
}

func (d *firstDraft) addRepository(repository, configFolder string) error {
	if repository == "" {
		d.note("No repository was named, so each approved request becomes a ticket.")
		return nil
	}
	if info, err := os.Stat(repository); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is no folder; name a checkout of the repository that holds the quotas", repository)
	}
	d.Repository = relativeTo(configFolder, repository)
	d.note("I will look for their quotas in %s. The command check lists the file of each, and those that would get a ticket.", repository)
	return nil
}

// relativeTo gives a path from a folder if it is within that, and else the whole of it.
func relativeTo(base, path string) string {
	relative, err := filepath.Rel(folder.Absolute(base), folder.Absolute(path))
	if err != nil || !fs.ValidPath(filepath.ToSlash(relative)) {
		return folder.Absolute(path)
	}
	return filepath.ToSlash(relative)
}
