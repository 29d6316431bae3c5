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

	"github.com/google/renameio/v2/maybe"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// Folders says where patches and tickets go.
type Folders struct {
	Patches, Tickets string
}

// OpenPatch implements notify.Forge.
func (f Folders) OpenPatch(_ context.Context, p notify.Proposal) (storage.Item, error) {
	path, err := write(f.Patches, p, ".patch")
	return storage.Item{At: path, Checkout: speltLike(path, p.Patch.Repository)}, err
}

// OpenTicket implements notify.Tracker.
func (f Folders) OpenTicket(_ context.Context, p notify.Proposal) (storage.Item, error) {
	path, err := write(f.Tickets, p, ".txt")
	return storage.Item{At: path}, err
}

// FindPatch finds nothing, since writing the same file again does no harm.
func (Folders) FindPatch(context.Context, notify.Proposal) (*storage.Item, error) { return nil, nil }

// FindTicket finds nothing either.
func (Folders) FindTicket(context.Context, notify.Proposal) (*storage.Item, error) { return nil, nil }

// TicketFate is never known of a file.
func (Folders) TicketFate(context.Context, string) (storage.Fate, error) { return storage.Pending, nil }

// write finds the file of an earlier attempt, or makes a new one. It overwrites only the same approval's patch.
func write(dir string, p notify.Proposal, extension string) (string, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	text := p.Text()
	path := filepath.Join(dir, p.Request.String()+extension)
	for n := 2; ; n++ {
		existing, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return path, writeWhole(path, text)
		case err != nil:
			return path, err
		case string(existing) == text:
			return path, nil
		case messageOf(string(existing)) == messageOf(text):
			return path, writeWhole(path, text)
		}
		path = filepath.Join(dir, fmt.Sprintf("%s-%d%s", p.Request, n, extension))
	}
}

func messageOf(patch string) string {
	message, _, _ := strings.Cut(patch, "\n---\n")
	return message
}

// writeWhole never leaves half a file under the final name.
func writeWhole(path, text string) error {
	const readableByAll = 0o644
	if err := maybe.WriteFile(path, []byte(text), readableByAll); err != nil {
		return err
	}
	return os.Chmod(path, readableByAll) // whatever the umask
}
