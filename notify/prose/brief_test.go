package prose

import (
	"slices"
	"strings"
	"testing"
)

func TestAnAnswerIsOnlyAsShortAsItMustBe(t *testing.T) {
	for filler, want := range map[int]string{
		1:   "It waits, for a long time. It is a detail. First spare. Second spare.",
		109: "It waits. First spare. Second spare. More: `/quota why job details`",
		110: "It waits. First spare. More: `/quota why job details`",
		130: "It waits. More: `/quota why job details`",
	} {
		m := New(Text(strings.Repeat("word ", filler)))
		m.Say(Shorter("It waits.", "It waits, for a long time."), Detail("It is a detail."), Spare("First spare."), Spare("Second spare."))
		brief := m.Brief([]string{"why", "job"})
		if got := (Plain{}).Line(brief.Blocks[1].Items[0]); got != want {
			t.Errorf("after %d words: got %q, want %q", filler, got, want)
		}
	}
}

func TestAShortTableLeavesOutRowsAndColumns(t *testing.T) {
	var m Message
	m.Table([]Text{"Name", Detail("Sum")}, FirstRows([][]Text{{"a", "1"}, {"b", "2"}}, 1))
	m.Say(OnlyInShort("One more."))
	if got := (Plain{}).Render(m.Short()); got != "  Name\n  a\n\nOne more.\n" {
		t.Errorf("the short form is %q", got)
	}
	if got := (Plain{}).Render(m); got != "  Name  Sum\n  a     1\n  b     2\n" {
		t.Errorf("the full form is %q", got)
	}
}

func TestEachRemedyThatIsACommandHasAButton(t *testing.T) {
	m := New("It waits.")
	m.Steps(Sayf("Cap them: `/suggest N2_CPUS`"), Sayf("Run `kubectl delete job/a`"), Sayf("Ask: `/request a max=2`"))
	m.Say(Sayf("More: `/why a details`"))
	var got []string
	for _, a := range m.WithShortcuts(strings.Fields).Actions {
		got = append(got, string(a.Kind)+": "+a.Label)
	}
	if want := []string{"run: Suggest N2_CPUS", "fill: Request max=2…", "run: Details"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
