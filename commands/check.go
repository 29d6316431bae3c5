package commands

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
)

// CheckSource holds a source's configuration against what the source, its files and its tracker have.
func (d *Desk) CheckSource(ctx context.Context, source Source) notify.Checks {
	var checks notify.Checks
	var scopes scopeNames
	state, err := d.open(ctx, source)
	if err != nil {
		checks.Add(notify.Broken, "%v", err)
	} else {
		scopes = scopesIn(state)
		checks.Add(notify.Passed, "it can be read")
		checks = slices.Concat(checks, checkPlatform(ctx, source, state), checkPatterns(source, scopes))
	}
	checks = slices.Concat(checks, d.checkPolicy(source, state, scopes), d.checkFiles(ctx, source, scopes))
	checks = slices.Concat(checks, d.checkPatches(ctx, source, state), d.checkTracker(ctx, source))
	switch {
	case len(source.Reviewers) > 0:
	case !slices.ContainsFunc(source.Policy, PolicyRule.hasReviewers):
		checks.Add(notify.Doubted, "nobody may approve its requests; name someone under reviewers")
	case slices.ContainsFunc(scopes.All, func(scope quota.Scope) bool { return len(source.reviewersFor(part{scope: scope})) == 0 }):
		checks.Add(notify.Doubted, "nobody may approve the requests that no rule under policy has reviewers for; name someone under reviewers")
	}
	return checks
}

func checkPlatform(ctx context.Context, source Source, state platform.State) (checks notify.Checks) {
	if checker, hasChecks := state.(platform.Checker); hasChecks {
		checks = checker.Check(ctx)
	}
	if _, edits := state.(platform.Editor); !edits && len(source.Files) > 0 {
		checks.Add(notify.Broken, "files does nothing for this kind of source, whose requests all become tickets; take it out")
	}
	return checks
}

// checkPatterns only warns, since a namespace or a pool may be yet to come.
func checkPatterns(source Source, scopes scopeNames) (checks notify.Checks) {
	names := input.Strings(scopes.All)
	warn := func(key, pattern string, among []quota.Scope) {
		if pattern != "*" && len(matching(pattern, among)) == 0 {
			hint := input.Hint(pattern, names, `check its spelling, and that * stands for no "/"`)
			checks.Add(notify.Doubted, "%q under %s matches nothing that the source has now; %s", pattern, key, hint)
		}
	}
	for _, owners := range source.Owners {
		warn("owners", owners.Scope, scopes.All)
	}
	for _, rule := range source.Policy {
		warn("policy", cmp.Or(rule.Scope, "*"), scopes.All)
	}
	for _, route := range source.Routes {
		warn("routes", route.Scope, slices.Concat(scopes.All, scopes.Subjects))
	}
	for _, file := range source.Files {
		warn("files", file.Scope, scopes.All)
	}
	return checks
}

// checkFiles only reads, so the right to write shows at the first request.
func (d *Desk) checkFiles(ctx context.Context, source Source, scopes scopeNames) (checks notify.Checks) {
	// A scope belongs to the first entry that matches it, and to those that go with that.
	// Those with a quota are the likeliest to have a file.
	left := slices.Concat(scopes.Limited, slices.DeleteFunc(slices.Clone(scopes.All), scopes.isLimited))
	var own []quota.Scope
	for i, file := range source.Files {
		if i == 0 || !file.GoesWith(source.Files[i-1]) {
			own = matching(file.Scope, left)
		}
		left = slices.DeleteFunc(left, func(scope quota.Scope) bool { return slices.Contains(own, scope) })
		if len(own) == 0 && len(matching(file.Scope, scopes.All)) > 0 {
			checks.Add(notify.Doubted, "%s under files is never used, as earlier entries match all of its scopes; move it up, or take it out", file.Path)
		}
		if strings.Contains(file.Path, platform.ScopeMark) {
			checks = append(checks, d.checkFileOfEach(ctx, file, own, scopes)...)
			continue
		}
		_, err := d.ReadFile(ctx, file)
		checks = append(checks, fileOutcome(file, err)...)
	}
	return checks
}

func fileOutcome(file platform.File, err error) (checks notify.Checks) {
	switch {
	case err != nil && file.Forge == "":
		checks.Add(notify.Broken, "%v; correct the repository and path under files", err)
	case err != nil:
		checks.Add(notify.Broken, "forge %s: %v", file.Forge, err)
	case file.Forge != "":
		checks.Add(notify.Passed, "%s of %s can be read from the forge %s; whether the bot may push shows only at the first approval", prose.Either(file.Path == ".", "the list of files", prose.Text(file.Path)), file.Repository, file.Forge)
	}
	return checks
}

// checkFileOfEach is for a path with {scope} in it. It fails if no namespace has such a file.
func (d *Desk) checkFileOfEach(ctx context.Context, file platform.File, own []quota.Scope, scopes scopeNames) (checks notify.Checks) {
	untried := 0
	if file.Forge == "" {
		// A checkout can be searched, also for namespaces that the source does not have.
		found, _ := fs.Glob(os.DirFS(file.Repository), strings.ReplaceAll(file.Path, platform.ScopeMark, "*")) // a path that is no pattern finds none
		if len(found) == 0 {
			return fileOutcome(file, fmt.Errorf("%s does not exist for any namespace", filepath.Join(file.Repository, file.Path)))
		}
	} else {
		const mostCalls = 20
		untried = max(len(own)-mostCalls, 0)
		own = own[:len(own)-untried]
	}
	var lacking []quota.Scope
	var firstErr error
	found := 0
	for _, scope := range own {
		one := file
		one.Path = strings.ReplaceAll(file.Path, platform.ScopeMark, string(scope))
		_, err := d.ReadFile(ctx, one)
		if err == nil {
			found++
			continue
		}
		if firstErr == nil {
			firstErr = err
		}
		if scopes.isLimited(scope) {
			lacking = append(lacking, scope)
		}
	}
	switch {
	case len(own) == 0:
		checks.Add(notify.Doubted, "%s is not tried, as I know of no namespace that it is for", file.Path)
	case found == 0:
		checks = fileOutcome(file, firstErr)
	case len(lacking) > 0:
		checks.Add(notify.Doubted, "%s cannot be read for %d of the namespaces that have a quota, such as %s, so they get no patch", file.Path, len(lacking), lacking[0])
	default:
		checks = fileOutcome(file, nil)
	}
	if untried > 0 {
		checks.Add(notify.Passed, "%s was tried for %d namespaces, and not for the other %d, to spare the forge", file.Path, len(own), untried)
	}
	return checks
}

// checkTracker only reads, so the right to write shows at the first request.
func (d *Desk) checkTracker(ctx context.Context, source Source) (checks notify.Checks) {
	if tracker := d.Trackers[source.Tracker]; tracker != nil {
		if _, err := tracker.FindTicket(ctx, notify.Proposal{Mark: rand.Text(), TriedAt: time.Now()}); err != nil {
			checks.Add(notify.Broken, "tracker %s: %v", source.Tracker, err)
		} else {
			checks.Add(notify.Passed, "the tracker %s can be searched", source.Tracker)
		}
	}
	return checks
}
