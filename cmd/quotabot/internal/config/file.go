// Package config reads the configuration file into a struct, and says at which line a fault is. The keys themselves are
// declared in cmd, each beside the code that wires it.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/patch"
)

// largest is in bytes.
const largest = 4 << 20

// File is a configuration that has been read.
type File struct {
	Path string
	Text []byte
	root *patch.Node
}

// Load reads a file's text.
func Load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w; check the path after --config", err)
	}
	defer file.Close()
	text, err := input.Read(file, largest)
	if errors.Is(err, input.ErrTooLarge) {
		err = fmt.Errorf("it is over %d MiB", largest>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("read the configuration %s: %w; check the path after --config", path, err)
	}
	return text, nil
}

// Decode reads a file's text over the defaults that a struct has.
func Decode[Keys any](f *File, text []byte, into *Keys) error {
	// This also refuses aliases that loop or explode, before anything follows them.
	documents, err := patch.Parse(text)
	if err != nil {
		return err
	}
	if second := documents.Get("1"); second != nil {
		return fmt.Errorf(`line %d: a second YAML document begins; remove the "---" before it`, second.Line())
	}
	f.root = documents.Get("0")
	if !f.root.Mapping() {
		return errors.New("it must hold one YAML mapping, with sources in it")
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	keys := shape{top: reflect.TypeFor[Keys]()}
	if err := keys.prepare(document.Content[0], keys.top, "the file"); err != nil {
		return err
	}
	return document.Decode(into)
}

// Resolve takes a path in the configuration from the file's own folder.
func (f File) Resolve(path string) string {
	if filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}
