package patch_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota/patch"
)

var entry = patch.Mapping(patch.Field{Key: "v", Value: patch.Literal("1")})

func TestSetChangesTheFewestBytes(t *testing.T) {
	five := patch.Literal("5")
	for name, c := range map[string]struct {
		before, path string
		value        patch.Value
		place        patch.Place
		after        string
	}{
		"a comment stays":          {"a:   400  # why\nb: 400\n", "0/a", five, 0, "a:   5  # why\nb: 400\n"},
		"quotes stay":              {"a: \"16\"\nb: '2'\n", "0/a", five, 0, "a: \"5\"\nb: '2'\n"},
		"an unused anchor stays":   {"a: &x 400\n", "0/a", five, 0, "a: &x 5\n"},
		"an alias gets its own":    {"a: &x 400\nb: *x\n", "0/b", five, 0, "a: &x 400\nb: 5\n"},
		"a merged key is overlaid": {"a: &x {n: 1}\nb:\n  <<: *x\nc: 2\n", "0/b/n", five, 0, "a: &x {n: 1}\nb:\n  <<: *x\n  \"n\": 5\nc: 2\n"},
		"wide characters before":   {"{é: ü, a: 1}\n", "0/a", five, 0, "{é: ü, a: 5}\n"},
		"a later document":         {"a: 1\n---\n# x\na: 1\n", "1/a", five, 0, "a: 1\n---\n# x\na: 5\n"},
		"a mark and CRLF":          {"\ufeffa: 1\r\nc: 2\r\n", "0/b", five, patch.Alphabetical, "\ufeffa: 1\r\nb: 5\r\nc: 2\r\n"},
		"on the marked line":       {"\ufeffa: 1\r\n", "0/a", five, 0, "\ufeffa: 5\r\n"},
		"no final line end":        {"a: 1", "0/b", five, 0, "a: 1\nb: 5"},
		"a scalar becomes a block": {"a: 1 # why\nb: 2\n", "0/a", entry, 0, "a: # why\n  v: 1\nb: 2\n"},
		"an empty key is filled":   {"a:\nb: 2\n", "0/a/x", five, 0, "a:\n  x: 5\nb: 2\n"},
		"an empty scalar":          {"a: # none\n", "0/a", five, 0, "a: 5 # none\n"},
		"an empty flow mapping":    {"a: {}\n", "0/a/x", entry, 0, "a: {x: {v: 1}}\n"},
		"in a list's mapping":      {"- a: 1\n  b: 2\n- c: 3\n", "0/0/z", five, patch.First, "- a: 1\n  b: 2\n  z: 5\n- c: 3\n"},
		"after an unindented list": {"a:\n- 1\n- 2\n", "0/b", five, 0, "a:\n- 1\n- 2\nb: 5\n"},
		"above the next one's comment": {
			"t:\n    a:\n        v: 1\n    # about c\n    c:\n        v: 1\n", "0/t/b", entry, patch.Alphabetical,
			"t:\n    a:\n        v: 1\n    b:\n        v: 1\n    # about c\n    c:\n        v: 1\n",
		},
		"above a closing comment": {
			"t:\n  a:\n    v: 1\n  # keep sorted", "0/t/z", entry, patch.Alphabetical, "t:\n  a:\n    v: 1\n  z:\n    v: 1\n  # keep sorted",
		},
		"text stays text": {"a: 1\n", "0/no", patch.String("x: #y\n"), 0, "a: 1\n\"no\": \"x: #y\\n\"\n"},
	} {
		file, err := patch.Open([]byte(c.before))
		if err == nil {
			err = file.Set(strings.Split(c.path, "/"), c.value, c.place)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(c.after, string(file.Text())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestManyValuesAreSetTogetherOrNotAtAll(t *testing.T) {
	for before, after := range map[string]string{
		"a: {m: 10}\nb: {m: 10}\n":         "a: {m: 5}\nb: {m: 5}\n",
		"{a: {m: 100}, b: {}}":             "{a: {m: 5}, b: {m: 5}}",
		"a:\n  k: 1\nb:\n  k: 1":           "a:\n  k: 1\n  m: 5\nb:\n  k: 1\n  m: 5",
		"c: 1\n":                           "c: 1\na:\n  m: 5\nb:\n  m: 5\n",
		"a: {m: 1}\nb: {m: &x 1}\nc: *x\n": "a: {m: 1}\nb: {m: &x 1}\nc: *x\n",
	} {
		file, err := patch.Open([]byte(before))
		if err != nil {
			t.Fatal(err)
		}
		five := patch.Literal("5")
		err = file.SetAll([]patch.Write{{Path: []string{"0", "a", "m"}, Value: five}, {Path: []string{"0", "b", "m"}, Value: five}})
		if string(file.Text()) != after || (err != nil) != (before == after) {
			t.Errorf("%q became %q: %v", before, file.Text(), err)
		}
	}
}

func TestWhatCannotBePatchedIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		text, path string
		want       patch.Obstacle
	}{
		"an anchor in use":         {"a: &x 400\nb: *x\n", "0/a", patch.Shared},
		"through an alias":         {"a: &x {m: 1}\nb: *x\n", "0/b/m", patch.Shared},
		"a mapping that is merged": {"a: &x\n  m: 1\nb:\n  <<: *x\n", "0/a/m", patch.Shared},
		"a quoted template":        {"a: '{{ .Size }}'\n", "0/a", patch.Generated},
		"a template":               {"{{- if .X }}\na: 1\n{{- end }}\n", "0/a", patch.Generated},
		"a generated file":         {"# Generated. DO NOT EDIT.\na: 1\n", "0/a", patch.Generated},
		"several lines":            {"a: |\n  1\n", "0/a", patch.Generated},
		"below a scalar":           {"a: 1\n", "0/a/b", patch.Absent},
		"UTF-16":                   {"\xff\xfea\x00", "0/a", patch.Encoding},
	} {
		file, err := patch.Open([]byte(c.text))
		if err == nil {
			if err = file.Set(strings.Split(c.path, "/"), patch.Literal("5"), patch.Last); file.Diff("f") != "" {
				t.Errorf("%s: the file changed", name)
			}
		}
		if got, is := errors.AsType[*patch.UnpatchableError](err); !is || got.Obstacle != c.want {
			t.Errorf("%s: got %v; want %s", name, err, c.want)
		}
	}
}

func TestADiffTellsApartPlacesThatLookAlike(t *testing.T) {
	const body = "  a: 1\n  b: 1\n  c: 1\n  d: 1\n  e: 1\n  f: 1\n  g: 1\n  h: 1\n  i: 1\n"
	file, err := patch.Open([]byte("theirs:\n" + body + "ours:\n" + body + "more:\n" + body))
	if err == nil {
		err = file.Set([]string{"0", "ours", "e"}, patch.Literal("5"), patch.Last)
	}
	if diff := file.Diff("f"); err != nil || !strings.Contains(diff, "\n ours:\n") || strings.Contains(diff, "theirs") {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAliasesThatLoopOrExplodeAreRefused(t *testing.T) {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'k'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 9) + "x]\n"
	}
	for text, want := range map[string]string{bomb: "aliases expand", "a: &a [*a]": "contains itself"} {
		if _, err := patch.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func FuzzSetWritesTheValueOrNothing(f *testing.F) {
	for _, seed := range []string{"a: {b: 1}", "a:\n  b: &x 1\nc: *x\n", "a:\r\n  c: 1\r\n", "a:\n", "? a\n: {b}", "a:\r  b: 1\r", "x: \"\u2028\"\na:\n  b: 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := patch.Open([]byte(text))
		if err != nil {
			return
		}
		err = file.Set([]string{"0", "a", "b"}, patch.Literal("5"), patch.Alphabetical)
		if err == nil && file.Root().Get("0", "a", "b").Text() != "5" || err != nil && string(file.Text()) != text {
			t.Errorf("%v, and the file is %q", err, file.Text())
		}
	})
}
