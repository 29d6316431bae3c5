package prose

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
)

func TestOutsideTextCannotFormat(t *testing.T) {
	got := Sayf("See `%s` and `/why %s`: %s", "a`b", quota.Scope("\x03c\n"), "`d` \x01e\x03 \x1b[1m\u202e%s").Spans()
	want := []Span{{PlainWords, "See "}, {CodeSpan, "a`b"}, {PlainWords, " and "}, {CommandSpan, "why c "}, {PlainWords, ": `d` e [1m%s"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFiguresNeverRoundUpToWhatIsNotThere(t *testing.T) {
	for got, want := range map[Text]Text{
		Size(quota.Memory, 6*quota.GiB-1):                    "5.99 GiB",
		Size(quota.Memory, quota.GiB-1):                      "1,023 MiB",
		Size(quota.CPU, 1999):                                "1.999 cores",
		SizeOf("count/cronjobs.batch", 1):                    "1 cronjob",
		Range(quota.Memory, 4*quota.GiB, 6*quota.GiB, "-"):   "4-6 GiB",
		Range(quota.Memory, 512*quota.MiB, 6*quota.GiB, "-"): "512 MiB to 6 GiB",
		Percent(quota.ShareOf(9999, 10000)):                  "99%",
		Percent(quota.ShareOf(30, 7*24*60)):                  "0.3%",
		Percent(quota.ShareOf(1, 1_000_000)):                 "under 0.1%",
		Duration(7*Day - 5*time.Minute):                      "7 days",
		Text(Quote("it's $(x)")):                             `'it'\''s $(x)'`,
	} {
		if got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestWrappingKeepsACommandWhole(t *testing.T) {
	m := New("A first line that is never wrapped.")
	m.Steps(Sayf("Type `/request a b c` now.\nThen wait."), "Or not.")
	want := "A first line that is never wrapped.\n\n1. Type\n   `/quota request a b c`\n   now.\n   Then wait.\n2. Or not.\n"
	if diff := cmp.Diff(want, Plain{Width: 16}.Render(m)); diff != "" {
		t.Error(diff)
	}
}
