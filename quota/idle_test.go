package quota

import (
	"slices"
	"testing"
	"time"
)

func TestALimitIsIdleOnlyOnEnoughEvidence(t *testing.T) {
	now := time.Date(2026, time.March, 31, 12, 0, 0, 0, time.UTC)
	usual := LimitUse{LimitID: LimitID{Scope: "a", Resource: "limits.memory"}, Limit: 64 * GiB, Used: 10 * GiB}
	with := func(change func(*LimitUse)) LimitUse {
		use := usual
		change(&use)
		return use
	}
	between := func(use LimitUse, from, to int) []DayOfUse {
		return use.During(now.AddDate(0, 0, -from), now.AddDate(0, 0, -to))
	}
	var officeHours []DayOfUse
	for ago := 20; ago > 0; ago-- {
		noon := now.AddDate(0, 0, -ago)
		officeHours = append(officeHours, usual.During(noon.Add(-4*time.Hour), noon.Add(6*time.Hour))...)
	}
	busy := with(func(u *LimitUse) { u.Used = 40 * GiB })
	unused := with(func(u *LimitUse) { u.Used = 0 })
	lower := with(func(u *LimitUse) { u.Limit = 32 * GiB })
	refused := with(func(u *LimitUse) { u.Refused = true })
	month := between(usual, 30, 0)
	for name, c := range map[string]struct {
		use     LimitUse
		days    []DayOfUse
		verdict IdleVerdict
		safe    Amount
	}{
		"four days":            {usual, between(usual, 4, 0), Idle, 13 * GiB},
		"no history":           {usual, nil, ShortHistory, 13 * GiB},
		"two days":             {usual, between(usual, 2, 0), ShortHistory, 13 * GiB},
		"long ago":             {usual, between(usual, 28, 24), PatchyHistory, 13 * GiB},
		"never at night":       {usual, officeHours, PatchyHistory, 13 * GiB},
		"one busy moment":      {usual, slices.Concat(between(busy, 29, 29), between(usual, 28, 0)), InUse, 50 * GiB},
		"busy too long ago":    {usual, slices.Concat(between(busy, 32, 32), month), Idle, 13 * GiB},
		"busy now":             {busy, month, InUse, 50 * GiB},
		"never zero":           {unused, between(unused, 9, 0), Idle, GiB},
		"one job must fit":     {with(func(u *LimitUse) { u.Least = 24 * GiB }), month, Idle, 24 * GiB},
		"one job takes it all": {with(func(u *LimitUse) { u.Least = 60 * GiB }), month, LittleToGain, 60 * GiB},
		"jobs wait":            {with(func(u *LimitUse) { u.Waiting = 2 * GiB }), month, JobsWait, 15 * GiB},
		"refused last week":    {usual, slices.Concat(between(refused, 7, 7), between(usual, 6, 0)), JobsRefused, 13 * GiB},
		"raised two days ago":  {usual, slices.Concat(between(lower, 20, 2), between(usual, 1, 0)), RaisedLately, 13 * GiB},
		"raised a week ago":    {usual, slices.Concat(between(lower, 20, 7), between(usual, 6, 0)), Idle, 13 * GiB},
	} {
		got := JudgeIdle(c.use, c.days, now)
		if got.Verdict != c.verdict || got.Safe != c.safe {
			t.Errorf("%s: %s with %d GiB; want %s with %d", name, got.Verdict, got.Safe/GiB, c.verdict, c.safe/GiB)
		}
	}
}
