package prose

import (
	"regexp"
	"strings"
	"testing"
)

func TestColourMarksWhatMattersAndChangesNoWord(t *testing.T) {
	m := New(Sayf("Try `/why %s` now.", "big-job"))
	m.Warn(Sayf("it may not start, unless you write `memory: 4Gi` in its file"))
	m.Say(Sayf("The reason is %s.", "`mine` \x1b[31mred"))
	m.Table([]Text{"Limit", "Now"}, [][]Text{{Sayf("`mem`"), "6"}})
	m.Verbatim("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n same\n")
	m.Verbatim("- name: no diff\n")

	coloured := Plain{Width: 40, Coloured: true}.Render(m)
	for _, want := range []string{
		"\x1b[1mTry \x1b[36m`/quota why big-job`\x1b[0m\x1b[1m now.\x1b[0m\n",
		"\x1b[33mWarning: it may not start, unless you\x1b[0m\n\x1b[33mwrite \x1b[36m`memory: 4Gi`",
		"\nThe reason is `mine` [31mred.\n",
		"\x1b[1m  Limit  Now\x1b[0m\n",
		"\x1b[31m    -old\x1b[0m\n\x1b[32m    +new\x1b[0m\n     same\n",
		"\n    - name: no diff\n",
	} {
		if !strings.Contains(coloured, want) {
			t.Errorf("%q is missing from %q", want, coloured)
		}
	}
	plain := Plain{Width: 40}.Render(m)
	stripped := regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, "")
	if stripped != plain {
		t.Errorf("without its colours it is\n%s\nand not\n%s", stripped, plain)
	}
}
