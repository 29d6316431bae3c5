package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/kubedump"
)

func TestAnExportKeepsItsCaveatsOnStandardError(t *testing.T) {
	t.Parallel()
	d := kubedump.New(demo.Start)
	d.Node("worker", "8", "16Gi")
	d.Pod("team", "web", "", kubedump.Spec("1", "12Gi"))
	dump := filepath.Join(t.TempDir(), "cluster.json")
	must(t, os.WriteFile(dump, d.JSON(), 0o600))
	for line, want := range map[string]struct {
		code            int
		start, problems string
	}{
		"capacity --csv":        {0, "source,row,", "one namespace only"},
		"capacity --json":       {0, "{", "only with `--config`"},
		"status --csv":          {0, "source,scope,", "has no quotas"},
		"status all --json":     {0, "{", "has no quotas"},
		"status --json --csv":   {1, "", "give one of them"},
		"status nobody --json":  {1, "", "is named"},
		"capacity nobody --csv": {1, "", "of a whole source"},
	} {
		var out, problems bytes.Buffer
		code := run(t.Context(), append(strings.Fields(line), "--from", dump), streams{strings.NewReader(""), &out, &problems})
		isClean := strings.HasPrefix(out.String(), want.start) && (want.start != "" || out.Len() == 0)
		if code != want.code || !isClean || !strings.Contains(problems.String(), want.problems) {
			t.Errorf("%s exits with %d after\n%s\nand\n%s", line, code, &out, &problems)
		}
	}
}
