//go:build goolm

package matrix

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"go.mau.fi/util/dbutil"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto"
	"maunium.net/go/mautrix/crypto/cryptohelper"

	"github.com/quotabot/quotabot/storage"
)

// Encrypts reports whether this build has encryption.
const Encrypts = true

// pickleKey is no secret: one kept beside the file would guard nothing. The file's permissions do.
const pickleKey = "quotabot"

func openKeys(ctx context.Context, client *mautrix.Client, o Options) (keyring, error) {
	if err := keysMatch(ctx, client, o.Keys); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(o.Keys, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; set matrix.keys to a file that the bot may write", err)
	} else if err := file.Close(); err != nil {
		return nil, err
	}
	sqlite, err := storage.OpenSQLite(o.Keys)
	if err != nil {
		return nil, err
	}
	db, err := dbutil.NewWithDB(sqlite, "sqlite")
	var helper *cryptohelper.CryptoHelper
	if err == nil {
		helper, err = cryptohelper.NewCryptoHelper(client, []byte(pickleKey), db)
	}
	if err == nil {
		err = helper.Init(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the keys in %s: %w; if they are another login's, %s", o.Keys, err, freshLogin), sqlite.Close())
	}
	client.Crypto = helper
	if o.RecoveryKey != "" {
		if _, verified, _ := helper.Machine().GetOwnVerificationStatus(ctx); !verified {
			if err := helper.Machine().VerifyWithRecoveryKey(ctx, o.RecoveryKey); err != nil {
				o.Log.Warn("the Matrix device could not be cross-signed; check recovery_key", "error", err)
			}
		}
	}
	return helper, nil
}

// storedFor refuses a file of keys that is another login's. It changes nothing.
func storedFor(ctx context.Context, client *mautrix.Client, path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	sqlite, err := storage.OpenSQLite(path)
	if err != nil {
		return err
	}
	defer sqlite.Close()
	db, err := dbutil.NewWithDB(sqlite, "sqlite")
	if err != nil {
		return err
	}
	device, err := crypto.NewSQLCryptoStore(db, dbutil.NoopLogger, "", "", []byte(pickleKey)).FindDeviceID(ctx)
	if err != nil {
		return fmt.Errorf("read %s: %w; restore it, or %s", path, err, freshLogin)
	} else if device != "" && device != client.DeviceID {
		return fmt.Errorf("%s holds the keys of another login, the device %s; delete it, or go back to that login's token", path, device)
	}
	return nil
}
