//go:build !goolm

package matrix

import (
	"context"

	"maunium.net/go/mautrix"
)

// Encrypts reports whether this build has encryption.
const Encrypts = false

func openKeys(context.Context, *mautrix.Client, Options) (keyring, error) { return nil, nil }

func storedFor(context.Context, *mautrix.Client, string) error { return nil }
