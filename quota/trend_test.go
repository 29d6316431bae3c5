package quota

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)

// series makes a day of each peak, the last of them yesterday, and gives the use of the last. A negative one is a gap.
func series(limit Amount, peaks ...Amount) (LimitUse, []DayOfUse) {
	use := LimitUse{LimitID: LimitID{Scope: "team", Resource: "pods"}, Limit: limit}
	var days []DayOfUse
	for i, peak := range peaks {
		if peak >= 0 {
			use.Used = peak
			midnight := noon.Truncate(day).AddDate(0, 0, i-len(peaks))
			days = append(days, use.During(midnight, midnight.Add(day-time.Second))...)
		}
	}
	return use, days
}

func TestOnlyASteadyRiseGetsADate(t *testing.T) {
	steady := []Amount{50, 54, 58, 62, 66, 70, 74, 78}
	for name, c := range map[string]struct {
		peaks []Amount
		want  string
	}{
		"steady":           {steady, "2026-04-05"},
		"flat, then rises": {append(slices.Repeat([]Amount{50}, 15), steady...), "2026-04-05"},
		"a day is missing": {[]Amount{50, 54, 58, -1, 66, 70, 74, 78}, "2026-04-05"},
		"six days":         {steady[2:], ""},
		"flat":             {slices.Repeat([]Amount{90}, 20), ""},
		"falling":          {[]Amount{99, 97, 95, 93, 91, 89, 87, 85}, ""},
		"a spike":          {[]Amount{50, 50, 50, 50, 50, 50, 50, 90}, ""},
		"a step":           {[]Amount{50, 50, 50, 50, 85, 85, 85, 85}, ""},
		"a saw":            {slices.Concat(steady, steady), ""},
		"it has stopped":   {slices.Concat(steady, []Amount{78, 78, 78}), ""},
		"a long gap":       {[]Amount{30, 34, 38, 42, -1, -1, -1, -1, 62, 66, 70, 74}, ""},
		"long ago":         {slices.Concat(steady, []Amount{-1, -1, -1}), ""},
		"too far ahead":    {[]Amount{50, 51, 52, 53, 54, 55, 56, 57}, ""},
		"full already":     {[]Amount{72, 76, 80, 84, 88, 92, 96, 100}, ""},
	} {
		use, days := series(100, c.peaks...)
		f, _ := JudgeFilling(use, days, noon, DefaultNear)
		var got string
		if !f.FullOn.IsZero() {
			got = f.FullOn.Format(time.DateOnly)
		}
		if got != c.want {
			t.Errorf("%s: the date is %q, want %q", name, got, c.want)
		}
	}
}

func TestATrendEndsWithItsLimitOrItsUse(t *testing.T) {
	use, days := series(100, 50, 54, 58, 62, 66, 70, 74, 78)
	raised, emptied := use, use
	raised.Limit = 120
	emptied.Used = 10
	for name, use := range map[string]LimitUse{"raised": raised, "emptied": emptied} {
		if trend, rises := TrendOf(use, days, noon); rises {
			t.Errorf("%s: there is a trend: %+v", name, trend)
		}
	}
}

func TestDatesOfRandomHistories(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded test data
	const limit = 100_000
	for range 500 {
		n := 8 + random.IntN(22)
		slope := Amount(500 + random.IntN(1500))
		daysLeft := Amount(2 + random.IntN(12))
		turn, period := 1+random.IntN(n-1), 2+random.IntN(n/2)
		noise := func(most Amount) Amount { return Amount(random.Int64N(int64(2*most+1))) - most }
		shape := func(peak func(i int) Amount) Filling {
			peaks := make([]Amount, n)
			for i := range peaks {
				peaks[i] = peak(i) + noise(slope/5)
			}
			use, days := series(limit, peaks...)
			f, _ := JudgeFilling(use, days, noon, DefaultNear)
			return f
		}
		rising := shape(func(i int) Amount { return limit - slope*(daysLeft+Amount(n-i)) })
		want := noon.Truncate(day).AddDate(0, 0, int(daysLeft))
		if rising.FullOn.Sub(want).Abs() > 2*day {
			t.Fatalf("%d days at %d a day give %v, want about %v", n, slope, rising.FullOn, want)
		}
		for name, peak := range map[string]func(int) Amount{
			"noise": func(int) Amount { return 85_000 + noise(10_000) },
			"spike": func(i int) Amount { return 60_000 + 30_000*Amount(1-min(max(i-turn, turn-i), 1)) },
			"step":  func(i int) Amount { return 60_000 + 30_000*Amount(min(i/turn, 1)) },
			"saw":   func(i int) Amount { return 60_000 + 30_000*Amount(i%period)/Amount(period) },
		} {
			if f := shape(peak); !f.FullOn.IsZero() {
				t.Fatalf("a %s of %d days (turn %d, period %d) has the date %v", name, n, turn, period, f.FullOn)
			}
		}
	}
}

func TestALimitOfZeroIsAFindingOnlyIfItIsUsed(t *testing.T) {
	for used, want := range map[Amount]bool{0: false, 1: true} {
		if _, got := JudgeFilling(LimitUse{Used: used}, nil, noon, DefaultNear); got != want {
			t.Errorf("%d of 0 is a finding: %t", used, got)
		}
	}
}
