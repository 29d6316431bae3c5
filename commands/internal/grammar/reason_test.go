package grammar

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/notify"
)

func TestSplitKnowsWhatWasQuoted(t *testing.T) {
	plain := func(text string) Word { return Word{Text: text} }
	quoted := func(text string) Word { return Word{Text: text, Quoted: true} }
	for line, want := range map[string][]Word{
		`it's ana's 'ours really'`:    {plain("it's"), plain("ana's"), quoted("ours really")},
		`'it'\''s odd' 'it's odd'`:    {quoted("it's odd"), quoted("it's odd")},
		`"he said "no" twice". R6`:    {quoted(`he said "no" twice`), plain("R6")},
		`"a" R6 "b"`:                  {quoted("a"), plain("R6"), quoted("b")},
		`memory='12 GiB' "never ends`: {plain("memory=12 GiB"), plain(`"never`), plain("ends")},
		"a\n \"b\nc\"":                {plain("a"), {Text: "b\nc", Quoted: true, StartsLine: true}},
		`""`:                          {quoted("")},
	} {
		if diff := cmp.Diff(want, Split(line)); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func lines(text string) []string { return strings.Split(text, " | ") }

func TestAnOrdinaryReasonRaisesNoDoubt(t *testing.T) {
	both := lines(`too large | no longer needed | not needed | not now | wrong size | split the job | we have asked Google for more | we asked for more quota instead | ` +
		`the input has grown | for the backfill | the monthly import needs it | our jobs have waited all night | to save quota | for the 2027 release | ` +
		`see ticket 4711 | see OPS-123 and T100003 | see #482 | the Q3 report | for the 3D model | the 70b model | https://example.org/a?b=c&id=R5 has the plan | ` +
		`because the cluster is full | it was filed by mistake | please use temporary files | ask again if you still need it | we moved to r5.large | ` +
		`gpu-4 is being retired | don't need it anymore | duplicate | needs a ticket first | please request less | the deadline is this week | ` +
		`for next week's release | keep it up to date | no one uses it | more data came in | it needs more memory | Python 3.12 needs it | the 2027-04-15 deadline | ` +
		`- would be unfair to others | : was granted elsewhere | "up to 20 machines, R6 --help a=b?" | too large "8Gi is enough" | for the night shift | ` +
		"too large\nplease split the job | the job was killed | I can't approve this | to reduce swapping | for the quarterly report | thanks | per our chat | will refile with better numbers | jobs wait for hours | " +
		"the import runs every night | the deadline is on Friday | two teams share it")
	for purpose, reasons := range map[Purpose][]string{
		Ending: append(lines(`never mind`), both...),
		Asking: append(lines(`got killed | keeps failing | after the upgrade it needs that | can't start otherwise`), both...),
	} {
		for _, reason := range reasons {
			if doubt, found := Reason(Split(reason)).Doubt(purpose); found {
				t.Errorf("%q raises %+v", reason, doubt)
			}
		}
	}
}

func TestWhatCouldMeanMoreThanAReasonRaisesADoubt(t *testing.T) {
	for kind, reasons := range map[notify.DoubtKind]string{
		notify.FlagInReason:     `--help | -h | too large --dry-run | (--force) | dry run | just a preview | help | -n team`,
		notify.CommandInReason:  "too large\napprove R2 | too large\nstatus | too large; why big-job | and then approve it | /quota requests | actually approve it | and request big-job",
		notify.IDInReason:       `and R6 | R6 | , r6 | duplicate of R4. | R6,R7 | R6/R7 | (I2) | #6 | and all others | R6-R9 | R-2`,
		notify.SettingInReason:  `for the backfill concurent=3 | memory = 8Gi | for=3d`,
		notify.QuestionInReason: `is that ok? | too large?! | ?`,
		notify.LoweringInReason: `give back | giving it back | we hand some quota back | down to`,
		notify.StepInReason:     `up to 20 machines | more | more please | extra for the import | on top of what we have | each | per job | in total | at least | plus some | double`,
		notify.DurationInReason: `for 2 days only | 3d | 1h30m | for two weeks | for a week | just this week | until Friday | temporarily | temporary | today only | ` +
			`for now | over the weekend | for a few days | a 3-day run | this week | for the next couple of hours | in an hour | starting at noon | every night | on Friday | starting next Monday`,
		notify.AmountInReason: `only 13Gi please | 8 GB is enough | 6 | we run 3 at once | three at once | x3 | 50% | of my 20 machines | make it half of that | 4,5 Go | ~12G | +4Gi | 2030 machines | sixteen would be better | actually make it larger`,
		notify.SentenceInReason: `was a joke | would be harsh | is what I'd type | really wasn't meant | if ana agrees | please, if it is still open | too large unless ana explains | ` +
			`or revise | didn't work | seems harsh | not yet | just kidding | too large, right | but only the memory | oops wrong one | no, wait | import too`,
	} {
		for _, reason := range lines(reasons) {
			for _, purpose := range []Purpose{Asking, Ending} {
				if doubt, _ := Reason(Split(reason)).Doubt(purpose); doubt.Kind != kind {
					t.Errorf("%q raises %+v; want %s", reason, doubt, kind)
				}
			}
		}
	}
	for _, reason := range lines(`failed | has no effect | withdraws it | after the release | when you can | by mistake | looks harsh | can wait | never worked | don't`) {
		if doubt, _ := Reason(Split(reason)).Doubt(Ending); doubt.Kind != notify.SentenceInReason {
			t.Errorf("%q raises %+v after deny or cancel", reason, doubt)
		}
	}
}

func FuzzNothingInQuotesRaisesADoubt(f *testing.F) {
	f.Add("up to 20 machines, and approve R6 --help")
	f.Add(`it's "odd"`)
	f.Fuzz(func(t *testing.T, text string) {
		Reason(Split(text)).Doubt(Ending) // it must not crash
		words := Split("'" + strings.ReplaceAll(text, "'", escapedQuote) + "'")
		if _, found := Reason(words).Doubt(Ending); found || len(words) != 1 || words[0].Text != text {
			t.Errorf("%q was read as %+v", text, words)
		}
	})
}
