package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/quota/patch"
)

// Read implements notify.Forge. The repository is a folder.
func (Folders) Read(_ context.Context, repository, file string) (v notify.FileVersion, err error) {
	if !filepath.IsLocal(file) {
		return v, fmt.Errorf("%s lies outside the repository %s", file, repository)
	}
	info, err := os.Stat(filepath.Join(repository, file))
	if err == nil && info.IsDir() {
		return v, nil
	}
	entry := patch.Entry{Path: file}
	for part := file; part != "."; part = path.Dir(part) {
		if isLink(filepath.Join(repository, part)) {
			entry = patch.Entry{Path: part, Link: true}
		}
	}
	if entry.Link && err == nil { // which may lead out of the repository
		v.Listing.Entries = []patch.Entry{entry}
		return v, nil
	}
	v.Text, err = readFile(filepath.Join(repository, file))
	if err == nil {
		v.Listing.Entries = []patch.Entry{entry}
	}
	return v, err
}

// readFile stops just past the size that any parser refuses.
func readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, patch.LargestFile+1))
}

// Stamp changes whenever a file does. It is zero for one that is missing.
type Stamp struct {
	size, changedAt int64
	mode            fs.FileMode
}

// StampOf does not read the file.
func StampOf(name string) Stamp {
	info, err := os.Stat(name)
	if err != nil {
		return Stamp{}
	}
	return Stamp{size: info.Size(), changedAt: info.ModTime().UnixNano(), mode: info.Mode()}
}

// isLink leaves out the links by which Kubernetes mounts a ConfigMap, which are no part of any repository.
func isLink(name string) bool {
	target, err := os.Readlink(name)
	return err == nil && !strings.HasPrefix(target, "..data/")
}

// ReadEntries implements notify.Forge.
func (Folders) ReadEntries(ctx context.Context, repository, _ string, entries []patch.Entry) ([][]byte, error) {
	texts := make([][]byte, len(entries))
	size := 0
	for i, entry := range entries {
		var err error
		texts[i], err = readEntry(filepath.Join(repository, entry.Path), entry.Link)
		if err != nil {
			return nil, err
		}
		if size += len(texts[i]); size > patch.MostBytes {
			return nil, patch.ErrTooMany
		}
	}
	return texts, ctx.Err()
}

func readEntry(name string, isLink bool) ([]byte, error) {
	if !isLink {
		return readFile(name)
	}
	target, err := os.Readlink(name)
	return []byte(filepath.ToSlash(target)), err
}

// List walks a checkout. It leaves out hidden folders, such as .git.
func List(ctx context.Context, repository string) (patch.Listing, error) {
	const mostEntries = 100_000
	var listing patch.Listing
	err := fs.WalkDir(os.DirFS(repository), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // it was removed just now
		case errors.Is(err, fs.ErrPermission):
			listing.Partial = true
		case err != nil:
			return err
		case len(listing.Entries) == mostEntries:
			listing.Partial = true
			return fs.SkipAll
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink:
			listing.Entries = append(listing.Entries, patch.Entry{Path: name, Link: entry.Type() == fs.ModeSymlink && isLink(filepath.Join(repository, name))})
		}
		return ctx.Err()
	})
	if err != nil {
		return listing, fmt.Errorf("list the files of %s: %w", repository, err)
	}
	return listing, nil
}

// Checkout gives the whole path of a repository that a configuration in some folder names.
func Checkout(configFolder, repository string) string {
	if filepath.IsAbs(repository) {
		return repository
	}
	if repository != "" && !filepath.IsLocal(repository) {
		// ".." is the folder above the real one, and not the one above a link to it.
		configFolder = resolved(configFolder)
	}
	return Absolute(filepath.Join(configFolder, repository))
}

// Absolute gives a path that holds in any working folder. The links in it stay, since a tool such as git-sync points
// one at each new checkout.
func Absolute(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	here, _ := os.Getwd() // without one, the path stays as it is
	return filepath.Join(resolved(here), name)
}

// speltLike makes a whole path relative if another is, so that a message can show the two side by side.
func speltLike(other, name string) string {
	relative, err := filepath.Rel(Absolute("."), name)
	if err != nil || filepath.IsAbs(other) || !filepath.IsLocal(relative) {
		return name
	}
	return relative
}

// resolved leaves a path that leads nowhere as it is. Reading from it then says what is wrong.
func resolved(name string) string {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	return target
}

// IsSame reports whether a stored path means the checkout that is now at a whole path. Older requests have a relative
// one, from a working folder that is not known. It counts if it leads to the checkout from here, or from any folder
// above the checkout.
func IsSame(stored, now string) bool {
	if isOneFile(stored, now) {
		return true
	}
	if filepath.IsAbs(stored) {
		return false
	}
	for strings.HasPrefix(stored, "..") && !filepath.IsLocal(stored) {
		stored = filepath.Join(".", strings.TrimPrefix(stored, ".."))
	}
	for above := now; !isOneFile(filepath.Join(above, stored), now); above = filepath.Dir(above) {
		if above == filepath.Dir(above) {
			return false
		}
	}
	return true
}

func isOneFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
