package forge

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha1" //nolint:gosec // git names its files by it
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/internal/remote"
	"github.com/quotabot/quotabot/quota/patch"
	"github.com/quotabot/quotabot/storage"
)

// The modes of git's tree.
const (
	FileMode       = "100644"
	ExecutableMode = "100755"
	linkMode       = "120000"
)

// AddEntry adds an item of git's tree to a listing, unless it is a folder or a submodule.
func AddEntry(listing *patch.Listing, path, kind, mode, blob string) {
	if kind == "blob" {
		listing.Entries = append(listing.Entries, patch.Entry{Path: path, Link: mode == linkMode, Executable: mode == ExecutableMode, Blob: blob})
	}
}

// Read returns a file of the default branch. Only the tree shows a link on every site: asked for the file, one gives
// the link's target, one the target's text, and below a linked folder all find nothing.
func (f Forge) Read(ctx context.Context, repository, file string) (notify.FileVersion, error) {
	v, err := f.defaultHead(ctx, repository)
	if err != nil {
		return v, err
	}
	v.Listing, err = f.Site.Tree(ctx, repository, v.Commit, file)
	if remote.Is(err, http.StatusNotFound) {
		v.Listing.Partial = true // reading the file says whether anything is really missing
	} else if err != nil {
		return v, failed("list the files of "+repository, err)
	}
	if v.Listing.LinkAt(file) != "" || v.Listing.HasFolder(file) {
		return v, nil
	}
	entry := patch.Entry{Path: file}
	v.Text, entry.Blob, err = f.Site.File(ctx, repository, file, v.Commit)
	if err == nil && !v.Listing.Has(file) {
		v.Listing.Entries = append(v.Listing.Entries, entry)
	}
	return v, failed(fmt.Sprintf("read %s in %s", file, repository), err)
}

func (f Forge) defaultHead(ctx context.Context, repository string) (notify.FileVersion, error) {
	branch, err := f.Site.DefaultBranch(ctx, repository)
	if err != nil {
		return notify.FileVersion{}, failed("look up "+repository, err)
	}
	head, err := f.Site.Head(ctx, repository, branch)
	return notify.FileVersion{Branch: branch, Commit: head.ID}, failed(fmt.Sprintf("look up the branch %s of %s", branch, repository), err)
}

// ReadEntries implements notify.Forge. It takes many files from one archive, and a few with a call each.
func (f Forge) ReadEntries(ctx context.Context, repository, commit string, entries []patch.Entry) ([][]byte, error) {
	const mostCalls, atOnce = 100, 8
	texts := map[string][]byte{}
	missing := f.blobs.take(entries, texts)
	if len(missing) > mostCalls {
		f.unpack(ctx, repository, commit, missing, texts)
		missing = f.blobs.take(entries, texts)
	}
	if len(missing) > mostCalls {
		return nil, patch.ErrTooMany
	}
	var mu sync.Mutex // guards texts
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for blob, name := range missing {
		group.Go(func() error {
			text, err := f.Site.Blob(ctx, repository, blob)
			if err != nil {
				return failed(fmt.Sprintf("read %s in %s", name, repository), err)
			}
			mu.Lock()
			defer mu.Unlock()
			texts[blob] = text
			f.blobs.keep(blob, text)
			return nil
		})
	}
	err := group.Wait()
	inOrder := make([][]byte, len(entries))
	for i, entry := range entries {
		inOrder[i] = texts[entry.Blob]
	}
	return inOrder, err
}

// unpack takes what it can from a commit's archive. A file counts only if its text has the wanted id, since git's
// attributes may have changed it on the way.
func (f Forge) unpack(ctx context.Context, repository, commit string, wanted map[string]string, texts map[string][]byte) {
	const patience = 4 * time.Second // which leaves time to do without
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	archive, err := f.Site.Archive(ctx, repository, commit)
	if err != nil {
		return
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return
	}
	files := tar.NewReader(unzipped)
	for size := 0; size <= patch.MostBytes && ctx.Err() == nil; {
		header, err := files.Next()
		if err != nil {
			return
		}
		text, _ := io.ReadAll(io.LimitReader(files, patch.LargestFile)) // what breaks off has another id
		text = append(text, header.Linkname...)
		if id := blobID(text, len(commit)); wanted[id] != "" {
			texts[id] = text
			f.blobs.keep(id, text)
			size += len(text)
		}
	}
}

// blobID takes the length of the repository's ids.
func blobID(text []byte, length int) string {
	hash := sha1.New() //nolint:gosec // git names its files by it
	if length == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00%s", len(text), text)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// blobCache keeps files by their ids, so that a later commit costs only the calls for what has changed.
type blobCache struct {
	mu    sync.Mutex
	texts map[string][]byte
	size  int
}

// take adds the entries that it has to texts. It returns the paths of those that are in neither, by their ids.
func (c *blobCache) take(entries []patch.Entry, texts map[string][]byte) map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	missing := map[string]string{}
	for _, entry := range entries {
		if text, isKept := c.texts[entry.Blob]; isKept {
			texts[entry.Blob] = text
		}
		if _, isRead := texts[entry.Blob]; !isRead {
			missing[entry.Blob] = entry.Path
		}
	}
	return missing
}

// keep starts afresh when it is full.
func (c *blobCache) keep(blob string, text []byte) {
	const mostBytes = 32 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += len(text); c.size > mostBytes {
		clear(c.texts)
		c.size = len(text)
	}
	c.texts[blob] = text
}

// textsAt reads a patch's files at a commit. One that does not exist has no text.
func (f Forge) textsAt(ctx context.Context, p storage.Patch, commit string) ([][]byte, error) {
	var texts [][]byte
	for _, name := range p.Files() {
		text, _, err := f.Site.File(ctx, p.Repository, name, commit)
		if err != nil && !remote.Is(err, http.StatusNotFound) {
			return nil, failed(fmt.Sprintf("read %s in %s", name, p.Repository), err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// checkUnchanged gives ErrStale unless the default branch has the files as the proposal read them.
func (f Forge) checkUnchanged(ctx context.Context, p notify.Proposal) error {
	now, err := f.defaultHead(ctx, p.Patch.Repository)
	if err != nil || now.Branch == p.Base.Branch && now.Commit == p.Base.Commit {
		return err
	}
	texts, err := f.textsAt(ctx, *p.Patch, now.Commit)
	if err != nil {
		return err
	}
	isAsRead := func(text []byte, c patch.Change) bool { return c.Link || bytes.Equal(text, c.Before) } // each site reads a link in its own way
	if now.Branch != p.Base.Branch || !slices.EqualFunc(texts, p.Changes, isAsRead) {
		return notify.ErrStale
	}
	return nil
}
