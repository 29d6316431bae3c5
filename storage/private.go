package storage

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// createPrivate makes an empty database if there is none. SQLite would let all users read it, and gives the -wal and
// -shm files the mode of this one.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// makePrivate closes a database that all users can read, as an earlier version or a copy leaves it.
func makePrivate(path string) error {
	path, err := filepath.EvalSymlinks(path) // SQLite keeps the other files beside the real one
	if err != nil {
		return err
	}
	for _, file := range []string{path, path + "-wal", path + "-shm"} {
		err := closeToOthers(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// closeToOthers keeps the rights of a group that may write, since that is how several people share a database.
func closeToOthers(file string) error {
	const owner, group, groupWrites, others = 0o700, 0o070, 0o020, 0o007
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	switch {
	case mode&others == 0:
		return nil
	case mode&groupWrites != 0:
		return os.Chmod(file, mode&(owner|group))
	default:
		return os.Chmod(file, mode&owner)
	}
}
