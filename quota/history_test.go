package quota_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/quotabot/quotabot/quota"
)

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// hourly makes a point of each value; -1 is a missing sample.
func hourly(values ...quota.Amount) []quota.Point {
	var points []quota.Point
	for i, v := range values {
		if v >= 0 {
			points = append(points, quota.Point{At: monday.Add(time.Duration(i) * time.Hour), Value: v})
		}
	}
	return points
}

func TestOnePeakProvesNothing(t *testing.T) {
	got := quota.NewSeries(hourly(4, 4, 5, 5, 5, 15, 5, 5, 6, 6, 6, 5, 5, 5, 4, 4, 4, 5, 5, 3)).Outlook(12)
	want := quota.Outlook{
		Covered: 20 * time.Hour, Period: 20 * time.Hour, UsualLow: 4, UsualHigh: 6,
		Fitted: 5 * quota.Percent, FittedFor: time.Hour, Windows: 1, LongestWait: 14 * time.Hour,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAGapIsNotAZero(t *testing.T) {
	got := quota.NewSeries(hourly(8, 8, 2, 2, -1, -1, -1, -1, -1, -1, 2, 8, 8, 8)).Outlook(8)
	want := quota.Outlook{
		Covered: 8 * time.Hour, Period: 14 * time.Hour, UsualLow: 2, UsualHigh: 8,
		Fitted: 6250, FittedFor: 5 * time.Hour, Windows: 2, LongestWait: 2 * time.Hour,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFewSamplesAreNoHistory(t *testing.T) {
	if quota.NewSeries(hourly(1, 2, 3)).Enough() || !quota.NewSeries(hourly(make([]quota.Amount, 12)...)).Enough() {
		t.Error("twelve samples are the least")
	}
}

func TestAReplayNeedsEverythingOnOneEligibleMachine(t *testing.T) {
	fleet := &quota.Fleet{Resources: []quota.Resource{quota.CPU, quota.Memory}, Machines: []*quota.Profile{{ID: "no-cpu"}, {ID: "barred"}, {ID: "fine"}}}
	var history quota.History
	for _, p := range hourly(0, 0) {
		history = history.With(quota.Sample{At: p.At, Fleet: fleet, Amounts: []quota.Amount{1, 15 * quota.GiB, 8, 14 * quota.GiB, 4, 5 * quota.GiB}})
	}
	series := history.Roomiest(quota.Memory, both(4, 12*quota.GiB), func(p quota.Profile) bool { return p.ID != "barred" })
	if got := series.Reached(100 * quota.Percent); got != 5*quota.GiB {
		t.Errorf("the roomiest had %d; want 5 GiB", got)
	}
}

func TestWhatWasReachedFittedThatOftenInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) quota.Amount { return amount(t, -1, 9) }), 1, 40).Draw(t, "values")
		points, share := hourly(append(values, 1, 2)...), quota.Share(amount(t, 1, 100))*quota.Percent
		series := quota.NewSeries(points)
		reached := series.Reached(share)
		if series.Outlook(reached).Fitted < share || series.Outlook(reached+1).Fitted >= share {
			t.Fatalf("%d is not the most that fitted %d", reached, share)
		}
		if diff := cmp.Diff(series.Outlook(reached), quota.NewSeries(rapid.Permutation(points).Draw(t, "order")).Outlook(reached)); diff != "" {
			t.Fatal(diff)
		}
	})
}
