package main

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

// at says which keys and list positions an error is about, if there is one.
func at(err error, path ...string) error {
	if err == nil {
		return nil
	}
	return keyError{path, err}
}

// under also names the key in the text.
func under(key string, err error) error {
	if err == nil {
		return nil
	}
	return at(fmt.Errorf("%s: %w", key, err), key)
}

// locate puts the file before an error, and the line of its key or, if that is missing, of what should hold it.
func (c config) locate(err error) error {
	if err == nil {
		return nil
	}
	var path []string
	for e, is := errors.AsType[keyError](err); is; e, is = errors.AsType[keyError](e.err) {
		path = append(path, e.path...)
	}
	if line := c.root.LineOf(path...); line > 0 {
		return fmt.Errorf("%s: line %d: %w", c.file, line, err)
	}
	return fmt.Errorf("%s: %w", c.file, err)
}
