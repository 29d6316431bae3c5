package commands

import (
	"context"
	"fmt"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/storage"
)

// Collect stores the errors that a polled source has had since the last call. Each page commits with the cursor.
func (d *Desk) Collect(ctx context.Context, s Source) error {
	// Without the source's state, an error could not be told its scope, so it is better left where it is.
	state, err := d.open(ctx, s)
	if err != nil {
		return err
	}
	collector, collects := state.(platform.Collector)
	if !collects {
		return nil
	}
	if err := d.placeAll(ctx, s); err != nil { // or a new error would open a second incident
		return err
	}
	cursorName := fmt.Sprintf("errors/%s/%s", s.Name, collector.ErrorLog())
	cursor, err := storage.Read(ctx, d.Store, func(tx *storage.Tx) (string, error) { return tx.Cursor(cursorName) })
	if err != nil {
		return err
	}
	classifier := platform.Classifier{Platforms: d.Platforms, State: state}
	return collector.PollErrors(ctx, cursor, func(reports []platform.Report, next string) error {
		events := classifier.Events(reports)
		return d.Store.Update(ctx, func(tx *storage.Tx) error {
			if _, err := tx.AddEvents(events); err != nil {
				return err
			}
			return tx.SetCursor(cursorName, next)
		})
	})
}
