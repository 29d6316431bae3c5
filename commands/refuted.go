package commands

import (
	"context"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

// ForgetRefuted drops the refuted limits for good, so that they do not count again once the pools are idle.
func (d *Desk) ForgetRefuted(ctx context.Context) error {
	return d.eachSource(func(s Source) error {
		stated, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) ([]storage.StatedLimit, error) { return tx.StatedLimits(s.Name) })
		if err != nil || len(stated) == 0 {
			return err
		}
		state, err := d.open(ctx, s)
		if err != nil {
			return err
		}
		refuter, refutes := state.(platform.Refuter)
		if !refutes || len(refuter.RefutedLimits()) == 0 {
			return nil
		}
		return d.Store.Update(ctx, func(tx *storage.Tx) error {
			for _, l := range refuter.RefutedLimits() {
				if err := tx.ForgetStatedLimit(s.Name, l); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
