package commands

import (
	"context"
	"slices"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// useLook is what the leader remembers of a source's use, so that it stores only what is new.
type useLook struct {
	at          time.Time
	snapshot    platform.Snapshot // the last that was stored; nil for a source whose jobs are followed
	own, shared storedUses        // a platform.Lowerer's and a platform.SharedMeter's, which may be read at different times
}

// storedUses is what has been stored for one quota.UseSlot.
type storedUses struct {
	slot   time.Time
	stored map[quota.LimitID]storedUse
}

// storedUse is the part of a quota.DayOfUse that can change within a slot.
type storedUse struct {
	peak, lowest quota.Amount
	refused      bool
}

func (u storedUse) covers(use quota.LimitUse) bool {
	return use.Demand() <= u.peak && use.Limit >= u.lowest && (u.refused || !use.Refused)
}

// useIsDue looks far more often than room is sampled, since a short job's peak counts as much as a long one's.
func (s Source) useIsDue(last, now time.Time) bool {
	switch {
	case s.Live != nil:
		return s.Live.Sampling != nil && !isRecent(last, now, 20*time.Second)
	case s.Polling != nil && s.Polling.Errors:
		return !isRecent(last, now, s.Polling.Every)
	case s.Polling != nil: // it has no deployment, so a look would only cost calls to the cloud
		return !isRecent(last, now, quota.UseSlot)
	default:
		return true
	}
}

// sampleUse adds a source's use to its history, under the time at which that was read. A stale view adds nothing.
func (d *Desk) sampleUse(ctx context.Context, s Source) error {
	entry, _ := d.looks.LoadOrStore(s.Name, &useLook{})
	look := entry.(*useLook)
	now := d.Store.Now()
	if !s.useIsDue(look.at, now) {
		return nil
	}
	look.at = now
	snap, err := s.Reader.Read(ctx)
	if err != nil {
		return err
	}
	isCurrent := snap.Stale() == nil
	if !isCurrent || sameSnapshot(look.snapshot, snap) {
		return nil
	}
	state, err := snap.Open(ctx, d.platformSource(s))
	if err != nil {
		return err
	}
	if lowerer, hasLimits := state.(platform.Lowerer); hasLimits {
		uses, at := lowerer.LimitUses()
		if err := d.storeUses(ctx, s.Name, &look.own, uses, at); err != nil {
			return err
		}
	}
	if meter, hasShared := state.(platform.SharedMeter); hasShared {
		uses, at := meter.SharedUses()
		if err := d.storeUses(ctx, s.Name, &look.shared, uses, at); err != nil {
			return err
		}
	}
	if s.Live == nil { // an old copy of a large cluster would take much memory
		look.snapshot = snap
	}
	return nil
}

// storeUses writes each limit once in a slot, and again only for a new peak, a lower limit or a refusal.
func (d *Desk) storeUses(ctx context.Context, source storage.SourceName, look *storedUses, uses []quota.LimitUse, at time.Time) error {
	if at.IsZero() {
		return nil
	}
	slot := at.Truncate(quota.UseSlot)
	if !slot.Equal(look.slot) {
		look.slot = slot
		look.stored = make(map[quota.LimitID]storedUse, len(uses))
	}
	news := slices.DeleteFunc(uses, func(use quota.LimitUse) bool {
		stored, known := look.stored[use.LimitID]
		return known && stored.covers(use)
	})
	const batch = 1000 // so that others get their turn at the database
	for some := range slices.Chunk(news, batch) {
		var days []quota.DayOfUse
		for _, use := range some {
			days = append(days, use.During(at, at)...)
		}
		if err := d.Store.Update(ctx, func(tx *storage.Tx) error { return tx.AddUses(source, days) }); err != nil {
			return err
		}
		for _, use := range some {
			look.stored[use.LimitID] = storedUse{use.Demand(), use.Limit, use.Refused}
		}
	}
	return nil
}
