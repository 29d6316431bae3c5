//go:build goolm

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/cryptohelper"

	"github.com/quotabot/quotabot/storage"
)

// equip gives a user keys, and keeps their client in sync until the test ends.
func equip(t *testing.T, client *mautrix.Client) {
	t.Helper()
	sqlite, err := storage.OpenSQLite(filepath.Join(t.TempDir(), "keys.db"))
	must(t, err)
	db, err := dbutil.NewWithDB(sqlite, "sqlite")
	must(t, err)
	helper, err := cryptohelper.NewCryptoHelper(client, []byte("example"), db)
	must(t, err)
	must(t, helper.Init(t.Context()))
	client.Crypto = helper
	ended := make(chan error)
	go func() {
		var err error
		// Only keys are taken from a sync; the test reads rooms by itself.
		for since := ""; err == nil; {
			var news *mautrix.RespSync
			if news, err = client.SyncRequest(t.Context(), int(time.Minute.Milliseconds()), since, "", false, ""); err == nil {
				helper.Machine().ProcessSyncResponse(context.WithoutCancel(t.Context()), news, since)
				since = news.NextBatch
			}
		}
		ended <- err
	}()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("%s stopped syncing: %v", client.UserID, err)
		}
		must(t, helper.Close())
	})
}

func TestEncryptedRoomsKeepTheContract(t *testing.T) {
	t.Parallel()
	contract(t, "", func(t *testing.T) chat { return newMatrix(t, homeserver{equip: equip}) })
}

func TestWhatOnlyMatrixHasInEncryptedRooms(t *testing.T) {
	t.Parallel()
	onlyMatrix(t, "", homeserver{equip: equip})
}

func TestACommandWaitsForItsKeyAcrossARestart(t *testing.T) {
	t.Parallel()
	c := newMatrix(t, homeserver{equip: equip})
	s := newScene(t, "", "", c).start()
	c.fake.HoldKeys(true)
	s.say("ana", help, "", "why big-job", toTheBot)
	eventually(t, func() (bool, string) {
		return s.count("cursors WHERE body LIKE '%parked%'") == 1, "the event is not kept"
	})
	s.stop()
	s.start()
	c.fake.HoldKeys(false)
	s.shows(help, "big-job is waiting")

	// One whose key never comes is not passed over in silence.
	c.fake.HoldKeys(true)
	s.say("dana", help, "", "audit", toTheBot)
	eventually(t, func() (bool, string) {
		return s.count("cursors WHERE body LIKE '%parked%'") == 1, "the event is not kept"
	})
	s.stop()
	db, err := storage.OpenSQLite(filepath.Join(s.dir, "quotabot.db"))
	must(t, err)
	_, err = db.ExecContext(t.Context(), `UPDATE cursors SET body = json_set(body, '$.parked[0].since', 1)`)
	must(t, errors.Join(err, db.Close()))
	s.start().shows(help, "I could not decrypt this message")
	c.fake.HoldKeys(false)
}

func TestLostKeysAreNamed(t *testing.T) {
	t.Parallel()
	c := newMatrix(t, homeserver{})
	s := newScene(t, "", "", c).start()
	s.stop()
	keys := filepath.Join(s.dir, "matrix-keys.db")
	if info, err := os.Stat(keys); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the keys are %v, %v", info, err)
	}
	must(t, os.Remove(keys))
	s.checks(0, "warning  Matrix: encrypted rooms cannot be used: this login has keys already")
	s.start().await("only in plain rooms.*log in as the bot once more")
	s.ask("ana", help, "why big-job", "big-job is waiting")
}
