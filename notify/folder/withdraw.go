package folder

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// WithdrawPatch implements notify.Forge.
func (f Folders) WithdrawPatch(_ context.Context, r notify.Retraction) ([]storage.Withdrawn, error) {
	ending := ""
	if r.Patch != nil {
		ending = "---\n" + r.Patch.Diff
	}
	patches := outputFolder{dir: f.Patches, extension: ".patch", noun: notify.PatchFile, ending: r.Identity() + "\n" + ending}
	return patches.withdraw(r)
}

// WithdrawTicket implements notify.Tracker.
func (f Folders) WithdrawTicket(_ context.Context, r notify.Retraction) ([]storage.Withdrawn, error) {
	tickets := outputFolder{dir: f.Tickets, extension: ".txt", noun: notify.TicketFile, ending: r.Identity() + "\n"}
	return tickets.withdraw(r)
}

// outputFolder is one of the two folders.
type outputFolder struct {
	dir, extension, noun string
	ending               string // of the request's file, for one that was written before its digest was kept
}

// withdraw removes each file that is as the request wrote it, also one of an earlier revision. A file of its name with
// another text is told of only if it is the request's item, since it may be another database's.
func (s outputFolder) withdraw(r notify.Retraction) ([]storage.Withdrawn, error) {
	paths, err := s.filesOf(r.Request)
	if err != nil {
		return nil, err
	}
	item := ""
	if r.Item != nil {
		item = r.Item.At
		if !filepath.IsAbs(item) { // from a working folder that is not known
			item = filepath.Join(s.dir, filepath.Base(item))
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return isOneFile(path, item) })
		paths = append(paths, item)
	}
	var results []storage.Withdrawn
	for _, path := range paths {
		result := storage.Withdrawn{Noun: s.noun, At: path}
		result.Disposal, err = s.remove(path, r, path == item)
		if err != nil {
			result.Disposal = storage.Stuck
			result.Trouble = err.Error()
		}
		if path == item || result.Disposal != storage.Altered {
			results = append(results, result)
		}
	}
	return results, nil
}

func (s outputFolder) filesOf(request storage.RequestID) ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	name := regexp.MustCompile(`^` + request.String() + `(-\d+)?` + regexp.QuoteMeta(s.extension) + `$`)
	var paths []string
	for _, entry := range entries {
		if name.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(s.dir, entry.Name()))
		}
	}
	return paths, err
}

func (s outputFolder) remove(path string, r notify.Retraction, isItem bool) (storage.Disposal, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return storage.Missing, nil
	}
	if err != nil {
		return "", err
	}
	isOurs := slices.Contains(r.Written, storage.DigestOf(string(text)))
	if len(r.Written) == 0 {
		isOurs = isItem && strings.HasSuffix(string(text), s.ending)
	}
	if !isOurs {
		return storage.Altered, nil
	}
	return storage.Removed, os.Remove(path)
}
