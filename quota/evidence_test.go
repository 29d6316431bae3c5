package quota

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWhatTheUseSupports(t *testing.T) {
	week := func(peak, now Amount) []Amount { return []Amount{now, now, peak, now, now, now, now} }
	for name, c := range map[string]struct {
		peaks     []Amount // under a limit of 100
		to        Amount
		change    func(*Move)
		objection Objection
		offered   Amount
	}{
		"little use":             {week(2, 2), 200, nil, RoomEnough, 100},
		"a peak justifies it":    {week(96, 2), 200, nil, "", 0},
		"a modest raise":         {week(70, 70), 150, nil, "", 0},
		"far above a peak":       {week(96, 2), 1000, nil, FarAbove, 120},
		"a refused job":          {week(2, 2), 200, func(m *Move) { m.Waiting = 150 }, "", 0},
		"far above such a job":   {week(2, 2), 1000, func(m *Move) { m.Waiting = 150 }, FarAbove, 190},
		"an unmeasured refusal":  {week(2, 2), 1000, func(m *Move) { m.Refused = true }, "", 0},
		"a planned job":          {week(2, 2), 500, func(m *Move) { m.Planned = 500 }, "", 0},
		"unknown use":            {week(2, 2), 1000, func(m *Move) { m.Unknown = true }, "", 0},
		"a limit of zero":        {[]Amount{0}, 8, func(m *Move) { m.Limit = 0 }, "", 0},
		"growth":                 {[]Amount{20, 28, 36, 44, 52, 60, 68, 76}, 400, nil, "", 0},
		"ahead, with no history": {[]Amount{2}, 1000, func(m *Move) { m.Ahead = true }, "", 0},
		"lowered below a peak":   {week(40, 2), 10, nil, BelowPeak, 50},
		"lowered to its peak":    {week(40, 2), 40, nil, "", 0},
		"lowered to what works":  {week(40, 2), 10, func(m *Move) { m.Most = 10 }, "", 0},
	} {
		use, days := series(100, c.peaks...)
		m := Move{LimitUse: use, New: c.to}
		if c.change != nil {
			c.change(&m)
		}
		w := Weigh(m, days, noon)
		if w.Objection != c.objection || w.Objection != "" && w.Offered() != c.offered {
			t.Errorf("%s: got %q and %d, want %q and %d", name, w.Objection, w.Offered(), c.objection, c.offered)
		}
	}
}

func TestOneSideOfAQuotaJustifiesBoth(t *testing.T) {
	side := func(r Resource, used Amount) Weighing {
		return Weigh(Move{LimitUse: LimitUse{LimitID: LimitID{Resource: r}, Limit: 64 * GiB, Used: used}, New: 128 * GiB}, nil, noon)
	}
	if got := Objections([]Weighing{side("limits.memory", 60*GiB), side("requests.memory", GiB)}); len(got) != 0 {
		t.Errorf("there are objections: %+v", got)
	}
	if got := Objections([]Weighing{side("limits.memory", GiB), side("requests.memory", GiB)}); len(got) != 1 {
		t.Errorf("want one objection: %+v", got)
	}
}

func TestAnOfferedRaiseCoversTheNeedAndMeetsNoObjection(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4)) //nolint:gosec // seeded test data
	upTo := func(most int) Amount { return Amount(random.IntN(most)) }
	for range 2000 {
		peaks := []Amount{upTo(100), upTo(100), upTo(100), upTo(100)}
		use, days := series(100, peaks...)
		use.Waiting = upTo(2) * upTo(300)
		m := Move{LimitUse: use, New: 101 + upTo(2000), Planned: upTo(2) * upTo(300)}
		w := Weigh(m, days, noon)
		if w.Objection == "" {
			continue
		}
		need := max(slices.Max(peaks), use.Demand(), m.Planned, use.Limit)
		m.New = w.Offered()
		if m.New < need || m.New >= w.New || Weigh(m, days, noon).Objection != "" {
			t.Fatalf("%d is offered for a need of %d: %+v", m.New, need, w)
		}
	}
}
