package prose

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/fixtures/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m, 50) }

func TestFitKeepsTheAnswerAndItsRemedies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := func() string { return strings.Repeat("wörd ", rapid.SampledFrom([]int{1, 30, 600}).Draw(t, "words")) }
		remedies := []Text{Sayf("Ask for less: `memory: 128Gi`"), Sayf("Or ask: `/request big-job workers=256Gi`")}
		m := New("big-job is waiting.")
		for _, kind := range rapid.Permutation([]int{0, 1, 1, 2, 3, 4}).Draw(t, "order") {
			lines := rapid.SampledFrom([]int{1, 20, 200}).Draw(t, "lines")
			switch kind {
			case 0:
				m.Steps(remedies...)
			case 1:
				m.Say(Plainly(filler()))
			case 2:
				m.Verbatim(strings.Repeat("+ a line\n", lines))
			case 3:
				m.Table([]Text{"Pool", "Cap"}, slices.Repeat([][]Text{{"ml/gpu", "4"}}, lines))
			default:
				m.List(Bullets, Plainly(filler()), "another")
			}
		}
		limit, whole := rapid.IntRange(300, 6000).Draw(t, "limit"), Plain{}.Render(m)
		cut := Plain{}.Render(Fit(m, func(m Message) bool { return len(Plain{}.Render(m)) <= limit }))
		if len(cut) > limit || !strings.HasPrefix(cut, "big-job is waiting.\n") || !strings.Contains(cut, Plain{}.Block(Block{Kind: Steps, Items: remedies})) ||
			strings.Contains(cut, "was cut to fit") != (len(whole) > limit) || whole != (Plain{}).Render(m) {
			t.Fatalf("within %d:\n%s", limit, cut)
		}
	})
}

func TestACutNeverShortensAnAmount(t *testing.T) {
	whole := Sayf("%s It needs 1024 GiB, so write `/request big-job memory=1024Gi` now.", strings.Repeat("and ", 40))
	for length := 100; length < len(whole); length++ {
		cut := Plain{}.Line(whole.cut(length))
		if strings.Contains(cut, "`") && !strings.Contains(cut, "memory=1024Gi`") || strings.Contains(cut, "needs 1") && !strings.Contains(cut, "needs 1024 ") {
			t.Errorf("at %d: %s", length, cut)
		}
	}
}

func TestEvenAnEndlessFirstLineFits(t *testing.T) {
	m := Fit(New(Plainly(strings.Repeat("é", 20_000))), func(m Message) bool { return len(Plain{}.Render(m)) <= 1000 })
	if cut := (Plain{}).Render(m); len(cut) > 1000 || !strings.HasPrefix(cut, "ééé") {
		t.Errorf("got %s", cut)
	}
}

func TestFitKeepsATitleWhileAnythingUnderItStays(t *testing.T) {
	m := New("Several sources.")
	for _, name := range strings.Split("abcdefgh", "") {
		m.Say(Sayf("site-%s: a first line that is longer than what follows it.", name))
		m.Blocks[len(m.Blocks)-1].Title = true
		m.Table([]Text{"Namespace", "Memory"}, slices.Repeat([][]Text{{"team", "4 GiB"}}, 10))
		m.Say(Sayf("`/why job-%s`", name))
	}
	for limit := 200; limit < 2000; limit += 100 {
		cut := Plain{}.Render(Fit(m, func(m Message) bool { return len(Plain{}.Render(m)) <= limit }))
		for _, name := range strings.Split("abcdefgh", "") {
			if len(cut) > limit || strings.Contains(cut, "job-"+name) && !strings.Contains(cut, "site-"+name) {
				t.Fatalf("within %d:\n%s", limit, cut)
			}
		}
	}
}
