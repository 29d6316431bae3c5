package snapshot_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/quotabot/quotabot/quota/snapshot"
)

func TestABrokenDumpIsParsedOnceUntilItChanges(t *testing.T) {
	errCutShort := errors.New("cut short")
	parses := 0
	reader := &snapshot.Reader[string]{Path: filepath.Join(t.TempDir(), "dump.json"), Parse: func(files snapshot.Files) (string, error) {
		parses++
		if string(files.List[0].Text) == "{" {
			return "", errCutShort
		}
		return "whole", nil
	}}
	for i, text := range []string{"{}", "{", "{ }"} {
		if err := os.WriteFile(reader.Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for range 3 {
			_, err := reader.Read(t.Context())
			if errors.Is(err, errCutShort) != (text == "{") || parses != i+1 {
				t.Fatalf("%q gives %v after %d parses", text, err, parses)
			}
		}
	}
}
