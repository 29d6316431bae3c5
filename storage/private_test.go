//go:build unix

package storage

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestTheDatabaseIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "quotabot.db")
	files := []string{path, path + "-wal", path + "-shm"}
	// Each store stays open, so that all three files are there.
	opensWith := func(want fs.FileMode) {
		t.Helper()
		store, err := Open(t.Context(), Options{Path: path})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = store.Close() })
		for _, file := range files {
			info, err := os.Stat(file)
			if err != nil {
				t.Fatal(err)
			}
			if got := info.Mode().Perm(); got != want {
				t.Errorf("%s has the mode %o, want %o", filepath.Base(file), got, want)
			}
		}
	}
	opensWith(0o600)
	for before, after := range map[fs.FileMode]fs.FileMode{0o644: 0o600, 0o664: 0o660, 0o640: 0o640, 0o660: 0o660} {
		for _, file := range files {
			if err := os.Chmod(file, before); err != nil {
				t.Fatal(err)
			}
		}
		opensWith(after)
	}
}

func TestAFileThatIsNoDatabaseKeepsItsMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	const shared = 0o644
	if err := os.WriteFile(path, []byte("These are someone's notes, and no database."), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(path, shared); err != nil {
		t.Fatal(err)
	}
	_, openErr := Open(t.Context(), Options{Path: path})
	info, err := os.Stat(path)
	if openErr == nil || err != nil || info.Mode().Perm() != shared {
		t.Errorf("Open gave %v, and Stat %v, %v", openErr, info, err)
	}
}
