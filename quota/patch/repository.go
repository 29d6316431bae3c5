package patch

import "strings"

// Entry is a file or a symbolic link in a repository.
type Entry struct {
	Path string // from the top, with slashes
	Link bool
	Blob string // its id on a forge
}

// Listing is what a repository holds.
type Listing struct {
	Entries []Entry
	Partial bool // there is more than was listed
}

// Find returns the entry that has a path.
func (l Listing) Find(name string) (Entry, bool) {
	for _, entry := range l.Entries {
		if entry.Path == name {
			return entry, true
		}
	}
	return Entry{}, false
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
	return folder == "." || name == folder || strings.HasPrefix(name, folder+"/")
}

// Repository is the files around the one that is patched, which may share or override its values.
type Repository struct {
	Listing
	// MostRead is how many of them one patch may read.
	MostRead int
	// Read gives the text of each entry. A link's text is its target.
	Read func([]Entry) ([][]byte, error)
}
