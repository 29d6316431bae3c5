package storage

import (
	"testing"
	"time"

	"github.com/quotabot/quotabot/quota"
)

func TestHistoryIsKeptForThirtyDaysAndLabelsOnlyOnChange(t *testing.T) {
	now := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	s, err := Open(t.Context(), Options{Path: newPath(t), Now: func() time.Time { return now }})
	must(t, err)
	defer s.Close()
	sample := func(visitor quota.MachineID) {
		fleet := &quota.Fleet{Resources: []quota.Resource{quota.Memory}, Machines: []*quota.Profile{{ID: "steady"}, {ID: visitor}}}
		must(t, s.Update(t.Context(), func(tx *Tx) error {
			if err := tx.AddSamples("c", quota.Sample{At: now, Fleet: fleet, Amounts: []quota.Amount{quota.GiB, 2 * quota.GiB}}); err != nil {
				return err
			}
			return tx.pruneHistory()
		}))
		history, err := s.History(t.Context(), "c", KeepHistory)
		must(t, err)
		if series := history.Total(quota.Memory, func(quota.Profile) bool { return true }); series.Enough() && series.Reached(100*quota.Percent) != 3*quota.GiB {
			t.Fatalf("on %s the total is %d", now, series.Reached(100*quota.Percent))
		}
		now = now.Add(6 * time.Hour)
	}
	sample("early")
	for range 4 * 40 {
		sample("late")
	}
	if samples, fleets, profiles := count(t, s, "samples"), count(t, s, "fleets"), count(t, s, "profiles"); samples != 4*30+1 || fleets != 1 || profiles != 2 {
		t.Errorf("%d samples, %d fleets and %d profiles", samples, fleets, profiles)
	}
}

func TestOnlyAHistoryThatIsTooLargeIsThinned(t *testing.T) {
	for machines, want := range map[int64]int{1200: 2016, 5000: 504} {
		week := make([]sampleSize, 2016)
		for i := range week {
			week[i] = sampleSize{time.Unix(int64(i)*300, 0), machines * 5}
		}
		if got := len(thinned(week)); got > want || got < want*3/4 {
			t.Errorf("%d machines: %d samples; want about %d", machines, got, want)
		}
	}
}
