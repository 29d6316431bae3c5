package classad_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/quota/condor/internal/classad"
)

func eval(t *testing.T, text string, my, target *classad.Ad) classad.Value {
	t.Helper()
	e, err := classad.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return (&classad.Evaluator{Now: time.Unix(1000, 0)}).Eval(e, my, target)
}

func ad(t *testing.T, text string) *classad.Ad {
	t.Helper()
	ads, err := classad.Read(text)
	if err != nil || len(ads) != 1 {
		t.Fatalf("%d ads and %v in %s", len(ads), err, text)
	}
	return ads[0]
}

// The results in the file are HTCondor's own.
func TestRecordedResults(t *testing.T) {
	text, err := os.ReadFile("testdata/semantics.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		expression, result, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if got, want := eval(t, expression, nil, nil), eval(t, result, nil, nil); got.String() != want.String() {
			t.Errorf("%s is %s, not %s", expression, got, want)
		}
	}
}

func TestNamesAreLookedUpInTheOwnAdAndThenTheOther(t *testing.T) {
	long := ad(t, "Memory = 1\r\nWants = TARGET.Memory + Shared\r\nPath = \"C:\\tmp\\\"\r\nGPU = Capability >= 8 && Memory > 1\r\n")
	for _, job := range []*classad.Ad{long, ad(t, string(long.AppendJSON(nil, long.Names())))} {
		slot := ad(t, `[{"memory": 20, "Shared": "\/Expr(MY.Memory * TARGET.Memory)\/", "Nothing": null, "Sizes": [1, 2.5],
			"G0": {"Capability": 8.6, "Memory": 24}, "G1": {"Capability": 7.0, "Memory": 16}, "GPUs": "/Expr({G0, G1})/"}]`)
		for expression, want := range map[string]string{
			"MEMORY": "1", "target.Memory": "20", "Wants": "40", "MY.Shared": "undefined", `TARGET["memory"]`: "20", "Nothing": "undefined", "Sizes[1] * 2 == 5": "true",
			"Path": `"C:\\tmp\\"`, "CurrentTime - time()": "0", "[Memory = 7; a = Memory + Shared].a": "27", "countMatches(MY.GPU, TARGET.GPUs)": "1",
		} {
			if got := eval(t, expression, job, slot); got.String() != want {
				t.Errorf("%s is %s, not %s", expression, got, want)
			}
		}
	}
}

func TestWhatCannotBeWorkedOutDecidesNothing(t *testing.T) {
	var doubling strings.Builder
	for i := range 60 {
		fmt.Fprintf(&doubling, "A%d = A%d + A%[2]d\nS%[1]d = strcat(S%[2]d, S%[2]d)\n", i, i+1)
	}
	job := ad(t, doubling.String()+"A60 = 1\nS60 = \"abc\"\nLoop = Loop + 1\nBroken = 1 +\n")
	for _, text := range []string{"userHome(Owner)", "A0", "S0", "Loop", "Broken", `regexp("(?<=a)b", "ab")`} {
		for _, form := range []string{"%s", "!%s", "%s =?= true", "isError(%s)", "%s && false", "false || %s", "%s ? 1 : 1", "member(1, {%s})", "(%s ?: 1)"} {
			if got := eval(t, fmt.Sprintf(form, text), job, nil); got.Kind() != classad.Unknown || got.Why() == "" {
				t.Errorf(form+" is %s", text, got)
			}
		}
		if got := eval(t, "false && "+text, job, nil); got.String() != "false" {
			t.Errorf("false && %s is %s", text, got)
		}
	}
	for _, text := range []string{strings.Repeat("(", 1e5), strings.Repeat("-", 1e5) + "1", strings.Repeat("1+", 1e5) + "1", "010", `"a`, "1 2", "a.", ""} {
		if _, err := classad.Parse(text); err == nil {
			t.Errorf("%.20s was read", text)
		}
	}
}

func TestACostlyExpressionIsNotPaidForOnEveryMachine(t *testing.T) {
	var doubling strings.Builder
	for i := range 12 {
		fmt.Fprintf(&doubling, "A%d = A%d + A%[2]d\n", i, i+1)
	}
	job := ad(t, doubling.String()+"A12 = 1\n")
	var ev classad.Evaluator
	answered := 0
	for range 1000 {
		if ev.Attribute("A0", job, nil).Kind() == classad.Integer {
			answered++
		}
	}
	if answered == 0 || answered > 250 {
		t.Errorf("12,000 steps were taken %d times", answered)
	}
	if got := ev.Attribute("A5", job, nil).String(); got != "128" {
		t.Errorf("after those, an ordinary expression gives %s", got)
	}
}

func TestAdsWithOtherAttributesKeepTheirOwnValues(t *testing.T) {
	ads, err := classad.Read("A = 1\nB = 2\n\nB = 3\nA = 4\n\nA = 5\nB = 6\n\nb = 7\nB = 8\n")
	var got []string
	for _, ad := range ads {
		var ev classad.Evaluator
		got = append(got, ev.Attribute("a", ad, nil).String(), ev.Attribute("b", ad, nil).String())
	}
	if want := "1 2 4 3 5 6 undefined 8"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
}

func TestAnExpressionCanBeTakenApartAndMended(t *testing.T) {
	e, _ := classad.Parse(`((Prio > 1) && TARGET.prio == "Prio") && (PrioX || OpSys == "LINUS")`)
	clauses := e.Clauses()
	if got := fmt.Sprint(clauses); got != `[Prio > 1 TARGET.prio == "Prio" PrioX || OpSys == "LINUS"]` {
		t.Error(got)
	}
	if got := e.Renamed("Prio", "P"); got != `((P > 1) && TARGET.P == "Prio") && (PrioX || OpSys == "LINUS")` {
		t.Error(got)
	}
	if _, value, _ := clauses[1].Wants(); e.Replaced(value, "2") != `((Prio > 1) && TARGET.prio == 2) && (PrioX || OpSys == "LINUS")` {
		t.Error(e.Replaced(value, "2"))
	}
}

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	const whole = `[{"A": "x\\\"", "B": [1, {"C": "]"}]}, {"A": 2}]`
	for i := 1; i < len(whole); i++ {
		if ads, err := classad.Read(whole[:i]); err == nil {
			t.Errorf("%s gives %d ads", whole[:i], len(ads))
		}
	}
	if ads, err := classad.Read(whole + "\n" + whole); len(ads) != 4 {
		t.Error(len(ads), err)
	}
}

func FuzzEval(f *testing.F) {
	for _, seed := range []string{`a.b[1] ?: strcat("\101", 1.5e3) =!= {1}`, `[a = 1; b = a].b`, `substr("abc", -9, 9223372036854775807)`, `quantize(3, {2, "4"})`, `countMatches(a, {[a = 1]})`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (*classad.Expr, error){classad.Parse, classad.ParseOld} {
			e, err := parse(text)
			if err != nil {
				continue
			}
			self := (*classad.Ad)(nil).WithExpr("a", e)
			again, err := parse(e.Renamed("a", "A"))
			if ev := new(classad.Evaluator); err != nil || ev.Eval(e, self, nil).Kind() != ev.Eval(again, self, nil).Kind() {
				t.Errorf("%q changes when it is read again: %v", text, err)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(`[{"A": "\/Expr(B + 1)\/", "B": [1, {"C": null}]}]`)
	f.Add("A = B + 1\nB = \"x\\\"\"\n\nC = 1\n")
	f.Fuzz(func(t *testing.T, text string) {
		ads, _ := classad.Read(text)
		for _, ad := range ads {
			for _, name := range ad.Names() {
				new(classad.Evaluator).Attribute(name, ad, ad)
			}
			if again, err := classad.Read(string(ad.AppendJSON(nil, ad.Names()))); err != nil || len(again) != 1 {
				t.Errorf("%q cannot be written and read again: %v", text, err)
			}
		}
	})
}
