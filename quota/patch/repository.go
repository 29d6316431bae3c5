package patch

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Entry is a file or a symbolic link in a repository.
type Entry struct {
	Path       string // from the top, with slashes
	Link       bool
	Executable bool
	Blob       string // its id on a forge
}

// Listing is what a repository holds.
type Listing struct {
	Entries []Entry
	Partial bool // there is more than was listed
	// KeepsLinks says that its forge takes no commit which puts a file in the place of a link.
	KeepsLinks bool
}

// Has reports whether a file or a link has this path.
func (l Listing) Has(name string) bool {
	return slices.ContainsFunc(l.Entries, func(e Entry) bool { return e.Path == name })
}

// HasFolder reports whether anything lies below a path.
func (l Listing) HasFolder(name string) bool {
	return name == "." || slices.ContainsFunc(l.Entries, func(e Entry) bool { return e.Path != name && Within(e.Path, name) })
}

// LinkAt returns the link that a path is, or that it leads through, or "".
func (l Listing) LinkAt(name string) string {
	for _, entry := range l.Entries {
		if entry.Link && Within(name, entry.Path) {
			return entry.Path
		}
	}
	return ""
}

// Within reports whether a path is another, or lies below it.
func Within(name, folder string) bool {
	rest, starts := strings.CutPrefix(name, folder)
	return folder == "." || starts && (rest == "" || rest[0] == '/')
}

// MostBytes is how much of a repository is read at once.
const MostBytes = 128 << 20

// ErrTooMany says that so many files cannot be read at once. Fewer may be.
var ErrTooMany = errors.New("there are too many files to read")

// Files is a repository as it is, or as a patch would leave it.
type Files interface {
	// Text follows links, and is false for a file that does not exist or lies outside the repository.
	Text(name string) ([]byte, bool)
	// Resolve gives the path that a name comes to when each link along it is followed.
	Resolve(name string) string
	// Below lists the files and links in a folder and in all of its subfolders, in order.
	Below(folder string) []Entry
}

// Repository is the files of a checkout or a commit. It reads each at most once, and is not safe for concurrent use.
// A file that cannot be read counts as missing, so whoever draws a conclusion must ask Err afterwards.
type Repository struct {
	Listing
	read  func([]Entry) ([][]byte, error)
	texts map[string][]byte // a link's text is its target
	links map[string]bool
	err   error
}

// NewRepository takes a function that gives the text of each entry, or a link's target.
func NewRepository(listing Listing, read func([]Entry) ([][]byte, error)) *Repository {
	listing.Entries = slices.SortedFunc(slices.Values(listing.Entries), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	r := &Repository{Listing: listing, read: read, texts: map[string][]byte{}, links: map[string]bool{}}
	for _, entry := range listing.Entries {
		if entry.Link {
			r.links[entry.Path] = true
		}
	}
	return r
}

// Err is the first failure to read a file that was asked for by name.
func (r *Repository) Err() error { return r.err }

func (r *Repository) search(name string) (int, bool) {
	return slices.BinarySearchFunc(r.Entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
}

// Find returns the entry that has a path. It follows no link.
func (r *Repository) Find(name string) (Entry, bool) {
	i, found := r.search(name)
	if !found {
		return Entry{}, false
	}
	return r.Entries[i], true
}

// Below implements Files.
func (r *Repository) Below(folder string) []Entry {
	if folder == "." {
		return r.Entries
	}
	first, _ := r.search(folder + "/")
	end, _ := r.search(folder + "0") // the character after the slash
	return r.Entries[first:end:end]
}

// Remember notes the text of a file that has been read in another way.
func (r *Repository) Remember(name string, text []byte) { r.texts[name] = text }

// Load reads many entries together, which is quicker than one by one.
func (r *Repository) Load(entries []Entry) error {
	unread := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		_, isRead := r.texts[e.Path]
		return isRead
	})
	if len(unread) == 0 {
		return nil
	}
	texts, err := r.read(unread)
	if err != nil {
		return err
	}
	for i, entry := range unread {
		r.texts[entry.Path] = texts[i]
	}
	return nil
}

// stored follows no link.
func (r *Repository) stored(name string) ([]byte, bool) {
	if text, isRead := r.texts[name]; isRead {
		return text, true
	}
	entry, exists := r.Find(name)
	if !exists || r.err != nil {
		return nil, false
	}
	r.err = r.Load([]Entry{entry})
	return r.texts[name], r.err == nil
}

// Text implements Files.
func (r *Repository) Text(name string) ([]byte, bool) {
	name = r.Resolve(name)
	if r.links[name] { // a loop
		return nil, false
	}
	return r.stored(name)
}

// Resolve implements Files.
func (r *Repository) Resolve(name string) string {
	const mostHops = 40 // where Linux ends a loop
	for range mostHops {
		link := r.firstLink(name)
		if link == "" {
			break
		}
		target, _ := r.stored(link)
		if path.IsAbs(string(target)) {
			return string(target)
		}
		name = path.Join(path.Dir(link), string(target), name[len(link):])
	}
	return name
}

// firstLink is the link that a path is, or that it leads through, or "".
func (r *Repository) firstLink(name string) string {
	for ; len(r.links) > 0 && name != path.Dir(name); name = path.Dir(name) {
		if r.links[name] {
			return name
		}
	}
	return ""
}

// HasSecondName reports whether a link leads to a file or to a folder above it. A link that only points back up to a
// folder that holds it is a shortcut, and no second user.
func (r *Repository) HasSecondName(name string) bool {
	for link := range r.links {
		target := r.Resolve(link)
		if Within(name, target) && !Within(link, target) {
			return true
		}
	}
	return false
}
