// Package folder is the forge and tracker that needs no account: it reads files from checkouts on disk, and writes
// each patch and ticket to a file. It never changes a checkout.
package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/quotabot/quotabot/notify"
)

// Folders says where patches and tickets go.
type Folders struct {
	Patches, Tickets string
}

// Read implements notify.Forge. The repository is a folder.
func (Folders) Read(_ context.Context, repository, file string) ([]byte, error) {
	if !filepath.IsLocal(file) {
		return nil, fmt.Errorf("%s lies outside the repository %s", file, repository)
	}
	return os.ReadFile(filepath.Join(repository, file))
}

// OpenPatch implements notify.Forge.
func (f Folders) OpenPatch(_ context.Context, p notify.Proposal) (string, error) {
	return write(f.Patches, p, ".patch")
}

// OpenTicket implements notify.Tracker.
func (f Folders) OpenTicket(_ context.Context, p notify.Proposal) (string, error) {
	return write(f.Tickets, p, ".txt")
}

// write finds the file of an earlier attempt, or makes a new one. It overwrites only the same approval's patch.
func write(dir string, p notify.Proposal, extension string) (string, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	text := p.Text()
	path := filepath.Join(dir, p.Marker+extension)
	for n := 2; ; n++ {
		existing, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist), err == nil && string(existing) != text && messageOf(string(existing)) == messageOf(text):
			return path, writeWhole(path, text)
		case err != nil || string(existing) == text:
			return path, err
		}
		path = filepath.Join(dir, fmt.Sprintf("%s-%d%s", p.Marker, n, extension))
	}
}

func messageOf(patch string) string {
	message, _, _ := strings.Cut(patch, "\n---\n")
	return message
}

// writeWhole never leaves half a file under the final name.
func writeWhole(path, text string) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".writing-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.WriteString(text)
	if err = errors.Join(err, temporary.Chmod(0o644), temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
