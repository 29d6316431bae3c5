package main

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/config"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
)

func (c configuration) limitsFile(sc sourceConfig, f fileConfig) (platform.File, error) {
	file := platform.File{Scope: cmp.Or(f.Scope, "*"), Path: path.Clean(filepath.ToSlash(f.Path)), Values: f.Values}
	if len(f.Values) > 0 && f.Path == "" {
		return file, config.At(errors.New("values needs the file that has those paths; add path"), "values")
	}
	if !filepath.IsLocal(file.Path) {
		return file, config.At(fmt.Errorf("the path %q must name a file within its repository; put the folder in repository", f.Path), "path")
	}
	if err := checkPattern(file.Scope); err != nil {
		return file, config.At(err, "scope")
	}
	if err := c.place(sc, f, &file); err != nil {
		return file, err
	}
	return file, f.idleKey()
}

// place says where a file is, and how patches to it are made.
func (c configuration) place(sc sourceConfig, f fileConfig, file *platform.File) error {
	file.Conventions = notify.Conventions{Title: f.Title, Trailers: f.Trailers, Labels: f.Labels, Reviewers: f.Reviewers, BranchPrefix: f.BranchPrefix, Ticket: f.Ticket}
	for _, text := range append([]string{f.Title}, f.Trailers...) {
		for _, name := range placeholder.FindAllString(text, -1) {
			if known := notify.Placeholders(); !slices.Contains(known, name) {
				return fmt.Errorf("there is no placeholder %s; there are %s", name, strings.Join(known, ", "))
			}
		}
		if strings.Contains(text, "\n") {
			return fmt.Errorf("%q must be one line", text)
		}
	}
	site, known := c.Forges[f.Forge]
	switch {
	case strings.Contains(f.Title, "{ticket") && !f.Ticket:
		return config.At(errors.New("the title names a ticket, so add ticket: true to have one opened"), "title")
	case f.Ticket && sc.Tracker == "":
		return config.At(errors.New("ticket: true needs a tracker for the source; name one"), "ticket")
	case !branchPrefix.MatchString(f.BranchPrefix):
		return config.At(fmt.Errorf("the branch_prefix %q may have only letters, digits, dashes and slashes, like quotabot/", f.BranchPrefix), "branch_prefix")
	case f.Forge == "":
		file.Repository = folder.Checkout(filepath.Dir(c.Path), f.Repository)
		return nil
	case !known:
		return config.At(unknownOutlet("forges", f.Forge, c.Forges), "forge")
	}
	file.Forge = f.Forge
	file.Accounts = site.Kind.accounts()
	file.Repository = f.Repository
	return checkRepository(site.Kind, f.Repository)
}
