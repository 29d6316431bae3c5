package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/quota/input"
)

// largestFile is several times the dump of the largest cluster that Kubernetes supports.
const largestFile = 4 << 30

// Files are a dump: one file, or those of a folder.
type Files struct {
	Path string // as it was named
	List []File

	wrongForms []WrongForm
}

// File is one file of a dump, without any prompt or code fence that was around its data.
type File struct {
	Path    string
	Text    []byte
	SavedAt time.Time
}

// Start is the first bytes of the file, for a test that a large one must not slow down.
func (f File) Start(length int) []byte { return f.Text[:min(len(f.Text), length)] }

// Names says which files belong to a dump, besides those of JSON and YAML.
type Names struct {
	Extensions []string // in lower case, with the dot
	Verbatim   []string // files with a grammar of their own, from which nothing is taken away
	Beside     []string // files that are read even when only their neighbour is named

	// WrongForms are what people bring in place of such a dump.
	WrongForms []WrongForm
}

type entry struct {
	path string
	info fs.FileInfo
}

func (n Names) list(path string) ([]entry, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		siblings, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
		return nil, fmt.Errorf("%s does not exist; %s", path, input.Hint(path, siblings, "check the path"))
	}
	if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	if info.IsDir() {
		return n.listFolder(path)
	}
	entries := []entry{{path, info}}
	for _, name := range n.Beside {
		beside := filepath.Join(filepath.Dir(path), name)
		info, err := os.Stat(beside)
		if err == nil && beside != filepath.Clean(path) {
			entries = append(entries, entry{beside, info})
		}
	}
	return entries, nil
}

func (n Names) listFolder(folder string) ([]entry, error) {
	all, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	var entries []entry
	for _, candidate := range all {
		if !n.includes(candidate.Name()) {
			continue
		}
		path := filepath.Join(folder, candidate.Name())
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			entries = append(entries, entry{path, info})
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s holds no .json or .yaml file; name a dump, or the folder that holds its files", folder)
	}
	return entries, nil
}

func (n Names) includes(name string) bool {
	if strings.HasPrefix(name, ".") {
		return false
	}
	extensions := append([]string{".json", ".yaml", ".yml"}, n.Extensions...)
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) || slices.Contains(n.Verbatim, name)
}

func (n Names) read(path string, entries []entry) (Files, error) {
	files := Files{Path: path, wrongForms: n.WrongForms}
	for _, e := range entries {
		text, err := readText(e.path)
		if err != nil {
			return Files{}, err
		}
		if !slices.Contains(n.Verbatim, filepath.Base(e.path)) {
			if err := input.Unwrap(text); err != nil {
				return Files{}, fmt.Errorf("%s: %w", e.path, err)
			}
		}
		files.List = append(files.List, File{Path: e.path, Text: text, SavedAt: e.info.ModTime().UTC()})
	}
	return files, nil
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	defer f.Close()
	text, err := input.Read(f, largestFile)
	if errors.Is(err, input.ErrTooLarge) {
		err = errors.New("it is over 4 GiB; leave out the kinds that are not needed")
	}
	if err == nil {
		err = input.CheckText(text)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return text, nil
}

// WrongForm is something that people bring in place of a dump.
type WrongForm struct {
	Mark    *regexp.Regexp // matches near the start of such a file
	Problem string         // what it is, and what to do about it
}

// CheckForms names the first file that has a wrong form of any platform.
// It is for files that no other platform has taken.
func (files Files) CheckForms() error {
	const peek = 4 << 10
	for _, f := range files.List {
		for _, form := range files.wrongForms {
			if form.Mark.Match(f.Start(peek)) {
				return fmt.Errorf("%s: %s", f.Path, form.Problem)
			}
		}
	}
	return nil
}

// CheckFilled names the first file that is empty, with some advice on how to save it.
func (files Files) CheckFilled(advice string) error {
	for _, f := range files.List {
		if len(bytes.TrimSpace(f.Text)) == 0 {
			return fmt.Errorf("%s is empty, so what wrote it may have failed; %s", f.Path, advice)
		}
	}
	return nil
}
