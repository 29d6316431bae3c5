package bot_test

import (
	"context"
	"testing"
	"time"

	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/storage"
)

// waitingForge gives no file until the incident's message has been stored.
type waitingForge struct {
	notify.Forge
	store *storage.Store
}

func (f waitingForge) Read(ctx context.Context, repository, file string) (notify.FileVersion, error) {
	for {
		showing, err := storage.Read(ctx, f.store, func(tx *storage.Tx) ([]storage.Destination, error) { return tx.Showing("I1") })
		if err != nil {
			return notify.FileVersion{}, err
		}
		if len(showing) > 0 {
			return f.Forge.Read(ctx, repository, file)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func TestAnAlertDoesNotWaitForItsPatch(t *testing.T) {
	r := rig.New(t)
	r.Desk.Forge = waitingForge{r.Desk.Forge, r.Desk.Store}
	r.Send(cores(0, 2))
	outline(t, r, "I1 I1>R1")
	r.Has(r.Chat.Text("I1"), "R1")
}
