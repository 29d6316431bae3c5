package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/cmd/quotabot/internal/stage"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify/answer"
)

// noteFields adds the names that a type has in JSON, at any depth.
func noteFields(t reflect.Type, names map[string]bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		noteFields(t.Elem(), names)
	case reflect.Struct:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" {
				names[name] = true
				noteFields(field.Type, names)
			}
		}
	default:
	}
}

func TestManualJSONFieldsExist(t *testing.T) {
	names := map[string]bool{}
	noteFields(reflect.TypeFor[answer.Diagnosis](), names)
	page, err := os.ReadFile("../../docs/commands.md")
	must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## JSON\n")
	section, _, _ = strings.Cut(section, "`audit --json`") // whose fields are in its transcript
	firstCells := regexp.MustCompile("(?m)^\\| `[^|]+").FindAllString(section, -1)
	shown := regexp.MustCompile(`\w+`).FindAllString(strings.Join(firstCells, " "), -1)
	if len(shown) < 20 {
		t.Fatalf("the manual shows only the fields %q", shown)
	}
	for _, name := range shown {
		if !names[name] {
			t.Errorf("the manual shows the field %s, which no report has", name)
		}
	}
}

// A transcript cannot show history, since that is of the week before the clock.
func TestTheJSONOfAJobWithHistory(t *testing.T) {
	const golden = "testdata/history.json"
	dir := t.TempDir()
	quotabot(t, "", "demo", "--dir", dir)
	st, err := stage.Set(dir)
	must(t, err)
	a, err := openApp(t.Context(), st.ConfigFile(), streams{out: io.Discard, err: io.Discard}, st.Now)
	must(t, err)
	defer a.close()
	reply, err := a.bot.Desk.Run(t.Context(), commands.Call{Person: "ben", Words: []string{"why", "big-job"}})
	must(t, err)
	got, err := json.MarshalIndent(reply.Report, "", "  ")
	must(t, err)
	if *update {
		must(t, os.WriteFile(golden, append(got, '\n'), 0o600))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if diff := cmp.Diff(string(bytes.TrimSpace(want)), string(got)); diff != "" {
		t.Error(diff)
	}
}
