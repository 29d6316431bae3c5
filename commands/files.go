package commands

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/condor"
	"github.com/quotabot/quotabot/quota/kube"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// editor is the part of a platform that knows its files.
type editor interface {
	// file says where the limits of a scope are set, if anywhere.
	file(quota.Scope) (File, bool)
	// edit makes a revision's changes in a file, along with the raises that it carries for earlier ones.
	edit(file *patch.File, where File, rev *storage.Revision) ([]patch.Edit, error)
	// vouch refuses an edit that would not have the intended effect, or that cannot be seen to.
	vouch(context.Context, survey) error
}

// File is where the limits of the scopes that match a pattern are set. {scope} in a path stands for the scope.
type File struct {
	Scope       string
	Forge       storage.OutletName
	Accounts    storage.ChatName // the kind of account that people have on the forge
	Conventions notify.Conventions
	Repository  string // OWNER/NAME on a forge, and else a folder
	Path        string
	// Values maps a limit, such as limits.memory or max.memory, to its dotted path in Helm values or the like.
	Values map[string]string
}

const scopeMark = "{scope}"

func (f File) patch() storage.Patch {
	return storage.Patch{Forge: f.Forge, Repository: f.Repository, File: f.Path}
}

// holds reports whether a patch is to this file.
func (f File) holds(p storage.Patch) bool { return sameFile(p, f.patch()) }

// sameFile takes a checkout for one place, however the path to it was spelt when the earlier patch was stored.
func sameFile(earlier, now storage.Patch) bool {
	if earlier.Forge != now.Forge || earlier.File != now.File {
		return false
	}
	return earlier.Repository == now.Repository || now.Forge == "" && folder.IsSame(earlier.Repository, now.Repository)
}

func (f File) valuePaths(scope quota.Scope) kube.ValuePaths {
	return func(key string) []string {
		if f.Values[key] == "" {
			return nil
		}
		return splitPath(f.Values[key], string(scope))
	}
}

func (s Source) file(scope quota.Scope) (File, bool) {
	i := slices.IndexFunc(s.Files, func(f File) bool { return matches(f.Scope, scope) })
	if i < 0 {
		return File{}, false
	}
	return s.Files[i], true
}

func (c cluster) file(scope quota.Scope) (File, bool) {
	f, found := c.source.file(scope)
	// A file whose name has the scope in it is that scope's own.
	if strings.Contains(f.Path, scopeMark) {
		f.Scope, f.Path = string(scope), filepath.ToSlash(strings.ReplaceAll(f.Path, scopeMark, string(scope)))
	}
	return f, found
}

func (c cluster) edit(file *patch.File, where File, rev *storage.Revision) ([]patch.Edit, error) {
	changes := quota.Merge(slices.Concat(rev.Patched(), rev.Carried))
	scope := changes[0].Scope
	ownFile := where.Scope == string(scope)
	switch {
	case len(where.Values) > 0:
		paths := where.valuePaths(scope)
		for _, change := range changes {
			path := paths.Of(change)
			sameForAll := path != nil && slices.Equal(path, where.valuePaths(scopeMark).Of(change))
			if sameForAll && !ownFile {
				return nil, &patch.UnpatchableError{Obstacle: patch.Shared, Name: strings.Join(path, ".")}
			}
		}
		return kube.EditValues(file, changes, paths)
	case kube.IsToolforgeValues(file):
		// One number there sets two limits, and the reviewer must see both.
		rev.Changes = quota.Merge(slices.Concat(rev.Changes, c.TieToolforge(rev.Patched())))
		rev.Patch.Toolforge = true
		return kube.EditToolforge(file, quota.Merge(slices.Concat(rev.Patched(), rev.Carried)), notify.Task(*rev))
	default:
		return kube.EditManifests(file, changes, ownFile)
	}
}

// splitPath cuts a dotted path at its dots, except those written "\.", as Helm's --set does.
func splitPath(dotted, scope string) []string {
	const held = "\x00"
	keys := strings.Split(strings.ReplaceAll(dotted, `\.`, held), ".")
	for i, key := range keys {
		keys[i] = strings.NewReplacer(held, ".", scopeMark, scope).Replace(key)
	}
	return keys
}

// file is the same for every scope, as a setting is the whole pool's.
func (p condorPool) file(quota.Scope) (File, bool) {
	if len(p.source.Files) == 0 {
		return File{}, false
	}
	return p.source.Files[0], true
}

func (condorPool) edit(file *patch.File, _ File, rev *storage.Revision) ([]patch.Edit, error) {
	return condor.EditConfig(file, rev.Patched())
}

// file is, unless the configuration says otherwise, the one that the pools were read from. A running deployment has none.
func (p pools) file(scope quota.Scope) (File, bool) {
	if f, found := p.source.file(scope); found {
		return f, true
	}
	return File{Repository: folder.Absolute(filepath.Dir(p.snapshot.PoolsFile)), Path: filepath.Base(p.snapshot.PoolsFile)}, p.snapshot.PoolsFile != ""
}

func (p pools) edit(file *patch.File, _ File, rev *storage.Revision) ([]patch.Edit, error) {
	return p.snapshot.Pools.SetCaps(file, rev.Patched())
}
