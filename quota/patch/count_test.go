package patch

import (
	"strings"
	"testing"
)

func TestValuesAreCountedWithoutParsing(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 200) }
	for _, text := range []string{
		"a: [" + many("1,") + "1]", "{" + many("a,") + "}", many("-\n"), many("- a: 1\n  b: [x, y]\n"), "[" + many("a: 1, ") + "]",
		many("---\n"), many("- [[[[{a}]]]]\n"), many("- [ [], {}, ]\n"), "[" + many(`{"a":"x","b":[1,2]},`) + "1]", many("- it's\n"), "- a: |\n    x\n  b: [" + many("1,") + "]",
		"a: '" + many("x, - y: ") + "'", `a: "\" [` + many("1,") + `"`, "a: |\n" + many("  - b: [1, 2]\n"), "a: x [" + many("1,"),
		"a: 1 # [" + many("1,"), "a: &x !!seq [" + many("1,") + "]", "--- [" + many("1,") + "]", many("- 1\r\n"),
	} {
		root, err := Parse([]byte(text))
		if err != nil {
			t.Fatalf("%.30q: %v", text, err)
		}
		counted := countValues([]byte(text), mostNodes)
		longText := len(text) / bytesPerNode
		if counted > root.size || counted < (root.size-longText)*2/3-4 {
			t.Errorf("%.30q: counted %d of %d", text, counted, root.size)
		}
	}
}

func TestTooManyValuesAreRefusedBeforeTheyAreParsed(t *testing.T) {
	text := []byte("a: [" + strings.Repeat("1,", mostNodes) + "1]")
	var err error
	allocations := testing.AllocsPerRun(1, func() { _, err = Parse(text) })
	if err == nil || !strings.Contains(err.Error(), "values") || allocations > 100 {
		t.Errorf("got %v after %.0f allocations", err, allocations)
	}
}
