package platform

import (
	"slices"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// File is where the limits of the scopes that match a pattern are set. {scope} in a path stands for the scope.
type File struct {
	Scope       string
	Forge       storage.OutletName
	Accounts    storage.ChatName // the kind of account that people have on the forge
	Conventions notify.Conventions
	Repository  string // OWNER/NAME on a forge, and else a folder
	Path        string // a file, or a folder in which to look; "." is all of the repository
	// Values maps a limit, such as limits.memory or max.memory, to its dotted path in Helm values or the like.
	Values map[string]string
}

// ScopeMark stands for a scope in a path.
const ScopeMark = "{scope}"

// Patch is an empty patch to this file.
func (f File) Patch() storage.Patch {
	return storage.Patch{Forge: f.Forge, Repository: f.Repository, File: f.Path}
}

// Holds reports whether a patch is to this file's repository.
func (f File) Holds(p storage.Patch) bool { return sameRepository(p, f.Patch()) }

// Is reports whether another entry names the same file.
func (f File) Is(other File) bool { return f.Path == other.Path && f.Holds(other.Patch()) }

// GoesWith reports whether it names one more file of another entry's scopes.
func (f File) GoesWith(other File) bool { return f.Scope == other.Scope && f.Holds(other.Patch()) }

// SameFiles reports whether two patches change the same files.
func SameFiles(earlier, now storage.Patch) bool {
	return slices.Equal(earlier.Files(), now.Files()) && sameRepository(earlier, now)
}

// sameRepository takes a checkout for one place, however the path to it was spelt when the earlier patch was stored.
func sameRepository(earlier, now storage.Patch) bool {
	if earlier.Forge != now.Forge {
		return false
	}
	return earlier.Repository == now.Repository || now.Forge == "" && folder.IsSame(earlier.Repository, now.Repository)
}

// FileFor finds the first of the source's files whose pattern matches a scope.
func (s Source) FileFor(scope quota.Scope) (File, bool) {
	i := slices.IndexFunc(s.Files, func(f File) bool { return Matches(f.Scope, scope) })
	if i < 0 {
		return File{}, false
	}
	return s.Files[i], true
}
