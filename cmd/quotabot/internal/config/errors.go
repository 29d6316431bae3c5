package config

import (
	"errors"
	"fmt"
)

// keyError is about a part of the configuration. Its path goes on in any other that it wraps.
type keyError struct {
	path []string
	err  error
}

func (e keyError) Error() string { return e.err.Error() }
func (e keyError) Unwrap() error { return e.err }

// At says which keys and list positions an error is about, if there is one.
func At(err error, path ...string) error {
	if err == nil {
		return nil
	}
	return keyError{path, err}
}

// Under also names the key in the text.
func Under(key string, err error) error {
	if err == nil {
		return nil
	}
	return At(fmt.Errorf("%s: %w", key, err), key)
}

// Locate puts the file before an error, and the line of its key or, if that is missing, of what should hold it.
func (f File) Locate(err error) error {
	if err == nil {
		return nil
	}
	var path []string
	for e, is := errors.AsType[keyError](err); is; e, is = errors.AsType[keyError](e.err) {
		path = append(path, e.path...)
	}
	if line := f.root.LineOf(path...); line > 0 {
		return fmt.Errorf("%s: line %d: %w", f.Path, line, err)
	}
	return fmt.Errorf("%s: %w", f.Path, err)
}
