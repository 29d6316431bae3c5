package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
)

func TestOnlyADamagedDumpBesideOtherSourcesIsWaitedFor(t *testing.T) {
	const pools = "{name: ci, from: ci}"
	for sources, starts := range map[string]bool{
		"{name: a, from: half.json}, " + pools: true,
		"{name: a, from: half.json}":           false,
		"{name: a, from: gone.json}, " + pools: false,
	} {
		dir := t.TempDir()
		must(t, demo.Write(dir))
		must(t, os.WriteFile(filepath.Join(dir, "half.json"), []byte(`{"apiVersion": "v1", "items": [`), 0o600))
		path := filepath.Join(dir, demo.ConfigFile)
		must(t, os.WriteFile(path, []byte("sources: ["+sources+"]"), 0o600))
		a, err := openApp(t.Context(), path, streams{out: io.Discard, err: io.Discard}, nil)
		must(t, err)
		if err := a.checkFileSources(t.Context(), nil); (err == nil) != starts {
			t.Errorf("%s: got %v", sources, err)
		}
		must(t, a.close())
	}
}
