package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/storage"
)

// The checks that hold the configuration against what its sources and its database have.

// checkPatterns only warns, since a namespace or a pool may be yet to come.
func checkPatterns(source commands.Source, scopes commands.Scopes) (checks notify.Checks) {
	names := input.Strings(scopes.All)
	warn := func(key, pattern string, among []quota.Scope) {
		if pattern != "*" && len(commands.Matching(pattern, among)) == 0 {
			hint := input.Hint(pattern, names, `check its spelling, and that * stands for no "/"`)
			checks.Add(notify.Doubted, "%q under %s matches nothing that the source has now; %s", pattern, key, hint)
		}
	}
	for _, owners := range source.Owners {
		warn("owners", owners.Scope, scopes.All)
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
func checkFiles(ctx context.Context, desk *commands.Desk, source commands.Source, scopes commands.Scopes) (checks notify.Checks) {
	// A scope belongs to the first entry that matches it. Those with a quota are the likeliest to have a file.
	left := slices.Concat(scopes.Limited, slices.DeleteFunc(slices.Clone(scopes.All), scopes.IsLimited))
	for _, file := range source.Files {
		own := commands.Matching(file.Scope, left)
		left = slices.DeleteFunc(left, func(scope quota.Scope) bool { return slices.Contains(own, scope) })
		if len(own) == 0 && len(commands.Matching(file.Scope, scopes.All)) > 0 {
			checks.Add(notify.Doubted, "%s under files is never used, as earlier entries match all of its scopes; move it up, or take it out", file.Path)
		}
		if strings.Contains(file.Path, platform.ScopeMark) {
			checks = append(checks, checkFileOfEach(ctx, desk, file, own, scopes)...)
			continue
		}
		_, err := desk.ReadFile(ctx, file)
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
		checks.Add(notify.Passed, "%s of %s can be read from the forge %s; whether the bot may push shows only at the first approval", file.Path, file.Repository, file.Forge)
	}
	return checks
}

// checkFileOfEach is for a path with {scope} in it. It fails if no namespace has such a file.
func checkFileOfEach(ctx context.Context, desk *commands.Desk, file platform.File, own []quota.Scope, scopes commands.Scopes) (checks notify.Checks) {
	if file.Forge == "" {
		// A checkout can be searched, also for namespaces that the source does not have.
		found, _ := fs.Glob(os.DirFS(file.Repository), strings.ReplaceAll(file.Path, platform.ScopeMark, "*")) // a path that is no pattern finds none
		if len(found) == 0 {
			return fileOutcome(file, fmt.Errorf("%s does not exist for any namespace", filepath.Join(file.Repository, file.Path)))
		}
	} else {
		const mostCalls = 20
		own = own[:min(len(own), mostCalls)]
	}
	var lacking []quota.Scope
	var firstErr error
	found := 0
	for _, scope := range own {
		one := file
		one.Path = strings.ReplaceAll(file.Path, platform.ScopeMark, string(scope))
		_, err := desk.ReadFile(ctx, one)
		if err == nil {
			found++
			continue
		}
		if firstErr == nil {
			firstErr = err
		}
		if scopes.IsLimited(scope) {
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
	return checks
}

// checkRequests names the open requests whose source has left the configuration.
func (a *app) checkRequests(ctx context.Context) (checks notify.Checks) {
	desk := a.bot.Desk
	open, err := storage.Read(ctx, desk.Store, (*storage.Tx).OpenRequests)
	if err != nil {
		checks.Add(notify.Broken, "%v", err)
	}
	for _, r := range open {
		if _, err := desk.Source(r.Source); err != nil {
			checks.Add(notify.Doubted, "%s is open, but its source %s is gone; put a source of that name back, or end it with: quotabot cancel %[1]s --config %[3]s",
				r.ID, r.Source, prose.Quote(a.config.Path))
		}
	}
	return checks
}
