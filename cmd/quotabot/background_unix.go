//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// keepRunningInBackground makes a read from the terminal fail, where it would stop a "quotabot serve &".
func keepRunningInBackground() { signal.Ignore(syscall.SIGTTIN) }
